#include <charconv>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {
namespace {

void appendAsUtf8(std::uint32_t code, std::string& text) {
  const int following = code < 0x80 ? 0 : (code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3));
  text += static_cast<char>(following == 0 ? code : 0xff80U >> following | code >> 6 * following);
  for (int left = following - 1; left >= 0; --left)
    text += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
}

/// Appends what the escape after a backslash stands for, and returns its length.
std::size_t appendEscaped(std::string_view escape, std::string& text) {
  const char letter = escape[0];
  const std::size_t digits = letter == 'x' ? 2 : (letter == 'u' ? 4 : (letter == 'U' ? 8 : 0));
  if (digits == 0) {
    text += letter == 'n' ? '\n' : (letter == 't' ? '\t' : (letter == 'r' ? '\r' : letter));
    return 1;
  }
  const std::string_view hex = escape.substr(1, digits);
  std::uint32_t code = 0;
  if (hex.size() < digits || std::from_chars(hex.begin(), hex.end(), code, 16).ptr != hex.end() ||
      code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
    throw InputError("\\{}{} stands for no character", letter, hex);
  }
  appendAsUtf8(code, text);
  return 1 + digits;
}

class Parser {
 public:
  Parser(std::string_view source, bool loose) : rest_(source), loose_(loose) {}

  Value whole() {
    Value value = loose_ ? entry() : atom();
    if (!atEnd()) fail();
    return value;
  }

 private:
  static constexpr int deepestNesting = 32;

  bool atEnd() {
    rest_ = trimmed(rest_);
    return rest_.empty();
  }

  bool nextIsOneOf(std::string_view characters) {
    return !atEnd() && characters.find(rest_[0]) != std::string_view::npos;
  }

  bool take(char character) {
    if (!nextIsOneOf({&character, 1})) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[noreturn]] void fail() const {
    if (rest_.empty()) throw InputError("the text ends too early");
    throw InputError("cannot read {}", briefLiteral(std::string(rest_)));
  }

  Value entry() {
    Value::List items;
    Value::Map named;
    bool comma = false;
    while (!atEnd()) {
      Value value = atomOrSlice();
      if (take('=')) {
        named[value.text()] = atomOrSlice();
      } else {
        items.push_back(std::move(value));
      }
      if (!take(',')) break;
      comma = true;
    }
    if (!named.empty() && !items.empty()) throw InputError("give every entry as name=value, or none");
    if (!named.empty()) return named;
    if (comma) return items;
    return items.empty() ? Value() : items[0];
  }

  Value atomOrSlice() {
    Value::List bounds{nextIsOneOf(":") ? Value() : atom()};
    while (bounds.size() < 3 && take(':')) bounds.push_back(atEnd() || nextIsOneOf(":,") ? Value() : atom());
    if (bounds.size() == 1) return bounds[0];
    bounds.resize(3);
    return Value::Slice{bounds};
  }

  Value atom() {
    if (++depth_ > deepestNesting) throw InputError("brackets nest more than {} deep", deepestNesting);
    Value value = take('(')            ? sequence(')')
                  : take('[')          ? sequence(']')
                  : take('{')          ? dictionary()
                  : nextIsOneOf("'\"") ? string()
                                       : word();
    --depth_;
    return value;
  }

  template <class Reader>
  void readUntil(char closing, Reader readItem) {
    while (!take(closing)) {
      readItem();
      if (!take(',') && !nextIsOneOf({&closing, 1})) fail();
    }
  }

  Value sequence(char closing) {
    Value::List items;
    readUntil(closing, [&] { items.push_back(atom()); });
    return items;
  }

  Value dictionary() {
    Value::Map entries;
    readUntil('}', [&] {
      const Value key = atom();
      if (!take(':')) fail();
      entries[key.text()] = atom();
    });
    return entries;
  }

  Value string() {
    const char quote = rest_[0];
    std::string text;
    for (std::size_t index = 1; index < rest_.size(); ++index) {
      if (rest_[index] == quote) {
        rest_.remove_prefix(index + 1);
        return text;
      }
      if (rest_[index] == '\\' && index + 1 < rest_.size()) {
        index += appendEscaped(rest_.substr(index + 1), text);
      } else {
        text += rest_[index];
      }
    }
    throw InputError("a quotation mark is not closed");
  }

  template <class Number>
  static bool read(std::string_view text, Number& number) {
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end();
  }

  Value word() {
    const std::string_view raw = rest_.substr(0, rest_.find_first_of(",:=()[]{}'\""));
    const std::string_view text = trimmed(raw);
    if (text.empty()) fail();
    std::int64_t integer = 0;
    double real = 0;
    Value value;
    if (text == "True" || text == "False") {
      value = text == "True";
    } else if (text == "...") {
      value = Value::Ellipsis{};
    } else if (read(text.substr(0, text.size() - (text.ends_with('L') ? 1 : 0)), integer)) {
      value = integer;  // Python 2 wrote long integers with an L, and NPY headers still hold them.
    } else if (read(text, real)) {
      value = real;
    } else if (text != "None") {
      if (!loose_) fail();
      value = std::string(text);
    }
    rest_.remove_prefix(raw.size());
    return value;
  }

  std::string_view rest_;
  bool loose_;
  int depth_ = 0;
};

}  // namespace

Value parseLiteral(std::string_view source) {
  return Parser(source, false).whole();
}

Value parseEntry(std::string_view source) {
  return Parser(source, true).whole();
}

}  // namespace td
