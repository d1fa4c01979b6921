#include "plugins/formats/shared/characters.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>

namespace td {
namespace {

template <class Number>
std::optional<Number> numberFrom(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string validText(std::string_view bytes) {
  std::string text;
  icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
  return text;
}

bool looksLikeText(std::string_view opening) {
  // In UTF-16, half of a character may be any byte. A sample of −257 looks like its mark, but ends no line.
  using namespace std::string_view_literals;
  if ((opening.starts_with("\xff\xfe") && opening.find("\n\0"sv) != std::string_view::npos) ||
      (opening.starts_with("\xfe\xff") && opening.find("\0\n"sv) != std::string_view::npos)) {
    return true;
  }
  // Instruments leave the odd control character in their text. In samples, about one byte in ten is one.
  const auto controls = std::ranges::count_if(opening, [](char character) {
    constexpr char endOfFile = 0x1a;
    return character == 0x7f || (character > 0 && character < ' ' && (character < '\t' || character > '\r') &&
                                 character != endOfFile);
  });
  return 30 * controls < std::ssize(opening) && opening.find("\0\0"sv) == std::string_view::npos;
}

std::optional<double> realFrom(std::string_view text) {
  return numberFrom<double>(text);
}

std::optional<std::int64_t> integerFrom(std::string_view text) {
  return numberFrom<std::int64_t>(text);
}

}  // namespace td
