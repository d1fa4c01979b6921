#include "plugins/formats/table/text_file.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <limits>

#include "engine/base/literal.h"
#include "engine/io/input_file.h"

namespace td::table {
namespace {

/// The first `size` bytes of the file as UTF-8, kept in `text`.
std::string_view decoded(const InputFile& file, std::int64_t size, const std::string& encoding,
                         std::unique_ptr<Buffer>& text) {
  const Buffer bytes(size);
  file.read(0, size, bytes.data());
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const char* marked =
      ucnv_detectUnicodeSignature(bytes.data<char>(), static_cast<std::int32_t>(size), &mark, &status);
  // Pages that are never written cost nothing.
  const auto room = static_cast<std::int32_t>(std::min<std::int64_t>(4 * size, 2 * largestText));
  text = std::make_unique<Buffer>(room);
  const std::int32_t length =
      ucnv_convert("utf-8", marked ? marked : encoding.c_str(), text->data<char>(), room,
                   bytes.data<char>() + mark, static_cast<std::int32_t>(size - mark), &status);
  if (status == U_BUFFER_OVERFLOW_ERROR) throw FileError("decoded, it passes 2 GB; save the data as NPY");
  if (U_FAILURE(status)) throw InputError("encoding: {} is not known", literal(encoding));
  return {text->data<char>(), narrowFullWidthForms(text->data<char>(), length)};
}

}  // namespace

std::size_t narrowFullWidthForms(char* bytes, std::size_t size) {
  const std::string_view text(bytes, size);
  std::size_t length = std::min(text.find('\xef'), size);
  for (std::size_t index = length; index < size; ++index) {
    const bool candidate = text[index] == '\xef' && index + 2 < size;
    const int code = candidate ? 0xf000 | (text[index + 1] & 0x3f) << 6 | (text[index + 2] & 0x3f) : 0;
    const bool wide = code >= 0xff01 && code <= 0xff5e;
    bytes[length++] = wide ? static_cast<char>(code - 0xfee0) : text[index];
    if (wide) index += 2;
  }
  return length;
}

std::int64_t lastLineWanted(const Arguments& options) {
  const Value& most = options.at("max_rows");
  std::int64_t last = 0;
  return most.isNone() || __builtin_add_overflow(options.at("skiprows").integer(), most.integer(), &last)
             ? std::numeric_limits<std::int64_t>::max()
             : last;
}

TextFile::TextFile(const std::filesystem::path& path, const Arguments& options, const Progress& progress) {
  const InputFile file(path);
  const std::string& encoding = options.at("encoding").text();
  constexpr std::int64_t firstPart = 1 << 18;
  std::string_view text;
  for (std::int64_t size = options.at("max_rows").isNone() ? file.size() : firstPart;; size *= 4) {
    size = std::min(size, file.size());
    if (size > largestText)
      throw FileError("text tables are read up to 1 GB; give max_rows=, or save the data as NPY");
    text = decoded(file, size, encoding, text_);
    if (text.find('\0') != npos)
      throw FileError("it is not text in {}; give encoding= if it is text in another", encoding);
    const std::size_t whole = text.size();
    lines_ = splitLines(text, options.at("skiprows").integer(), lastLineWanted(options), progress);
    // The margin lets a quoted cell in the last line close.
    if (size == file.size() || text.size() + longestQuotedCell < whole) break;
  }
  if (text.find("\ufffd") != npos) {
    progress.warn(fmt::format(
        "some characters are not {}; the numbers are intact, and encoding= will mend the names", encoding));
  }
}

}  // namespace td::table
