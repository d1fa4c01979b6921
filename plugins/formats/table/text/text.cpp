#include "plugins/formats/table/text/text.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"

namespace td::table {
namespace {

constexpr std::int64_t bytesPerPiece = 1 << 18;  // With its lines, it stays in a core's cache.

/// East Asian keyboards type full-width digits and brackets, U+FF01 to U+FF5E. Returns the new length.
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

/// The two characters that end lines, as the bytes of an encoding.
struct LineEnds {
  std::string feed;
  std::string carriageReturn;

  /// The length of `bytes` up to their last line end but `skipped`, or 0.
  std::size_t lengthUpTo(std::string_view bytes, std::int64_t skipped) const {
    const std::size_t width = feed.size();
    for (std::size_t end = width == 0 ? 0 : bytes.size() / width * width; end > 0; end -= width) {
      const std::string_view character = bytes.substr(end - width, width);
      if ((character == feed || character == carriageReturn) && skipped-- == 0) return end;
    }
    return 0;
  }
};

std::int64_t numbersIn(std::string_view text) {
  std::int64_t count = 0;
  for (std::size_t index = 1; index < text.size(); ++index)
    count += isDigit(text[index - 1]) && isEdge(text[index]) ? 1 : 0;
  return count;
}

}  // namespace

std::int64_t lastLineWanted(const Arguments& options) {
  const Value& most = options.at("max_rows");
  std::int64_t last = 0;
  return most.isNone() || __builtin_add_overflow(options.at("skiprows").integer(), most.integer(), &last)
             ? std::numeric_limits<std::int64_t>::max()
             : last;
}

void requireRoomForNumbers(double count) {
  const double bytes = 2 * sizeof(double) * count;
  const auto room = static_cast<double>(memoryLimit() - memoryInUse());
  if (bytes > room) {
    throw InputError(settledBy("skiprows"),
                     "reading it needs about {} of memory, and {} is free; read a part with skiprows= and "
                     "max_rows=",
                     byteText(bytes), byteText(room));
  }
}

std::string Text::bytesAt(std::int64_t offset, std::int64_t count) const {
  std::string bytes(count, '\0');
  read_(offset, count, bytes.data());
  return bytes;
}

std::string_view Text::decode(std::string_view bytes, Piece& piece) const {
  const auto room = static_cast<std::int32_t>(std::min<std::int64_t>(4 * std::ssize(bytes), 2 * largestText));
  piece.characters = std::make_unique_for_overwrite<char[]>(room);
  UErrorCode status = U_ZERO_ERROR;
  const std::int32_t length = ucnv_convert("utf-8", encoding_.c_str(), piece.characters.get(), room,
                                           bytes.data(), static_cast<std::int32_t>(bytes.size()), &status);
  if (status == U_BUFFER_OVERFLOW_ERROR) throw FileError("decoded, one of its lines passes 2 GB");
  if (U_FAILURE(status)) throw InputError(concerning("encoding"), "{} is not known", literal(encoding_));
  return {piece.characters.get(), narrowFullWidthForms(piece.characters.get(), length)};
}

Text::Text(std::int64_t bytes, Read read, std::string encoding, const Arguments& options,
           const Progress& progress)
    : read_(std::move(read)),
      encoding_(std::move(encoding)),
      wanted_{options.at("skiprows").integer(), lastLineWanted(options)} {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const std::string opening = bytesAt(0, std::min<std::int64_t>(bytes, 8));
  if (const char* marked = ucnv_detectUnicodeSignature(
          opening.data(), static_cast<std::int32_t>(opening.size()), &mark, &status))
    encoding_ = marked;

  Piece piece;
  LineEnds ends;
  using namespace std::string_literals;
  for (const std::string& feed : {"\n"s, "\n\0"s, "\0\n"s, "\n\0\0\0"s, "\0\0\0\n"s}) {
    if (decode(feed, piece) == "\n") ends = {feed, feed};
  }
  std::ranges::replace(ends.carriageReturn, '\n', '\r');

  bool damaged = false;
  Place place{mark, bytesPerPiece, 1};
  while (place.offset < bytes && place.firstNumber <= wanted_.last) {
    progress.report(static_cast<double>(place.offset) / static_cast<double>(bytes));
    const bool isLast = place.bytes >= bytes - place.offset;
    if (place.bytes > largestText) throw FileError("line {} is longer than 500 MB", place.firstNumber);
    if (place.bytes > bytesPerPiece) requireWithinMemoryLimit(4 * static_cast<double>(place.bytes));
    const std::string window = bytesAt(place.offset, std::min(place.bytes, bytes - place.offset));
    const std::string_view text = decode(window, piece);
    const Split split = splitLines(text, place.firstNumber, wanted_, isLast, piece.lines);
    const std::string_view taken = text.substr(0, split.length == 0 ? npos : split.length);
    if (taken.find('\0') != npos)
      throw FileError(settledBy("encoding"), "it is not text in {}; give encoding= if it is text in another",
                      encoding_);
    const auto endsLeft = std::ranges::count_if(
        text.substr(split.length), [](char character) { return character == '\n' || character == '\r'; });
    const auto length = static_cast<std::int64_t>(isLast ? window.size() : ends.lengthUpTo(window, endsLeft));
    if (length == 0) {
      place.bytes *= 2;
      continue;
    }
    damaged = damaged || taken.find("\ufffd") != npos;
    if (!piece.lines.empty()) {
      const auto linesLeft = static_cast<double>(wanted_.last - wanted_.skipped);
      const auto bytesLeft = static_cast<double>(bytes - (places_.empty() ? place : places_[0]).offset);
      const double pieces = std::min(bytesLeft / static_cast<double>(length),
                                     linesLeft / static_cast<double>(piece.lines.size()));
      // Later lines may be longer, and a decimal comma counts twice, so this refuses only the hopeless.
      if (places_.empty() && static_cast<double>(bytes) > static_cast<double>(memoryLimit()) / 8) {
        const double numbers =
            pieces * static_cast<double>(numbersIn(taken.substr(piece.lines[0].text.data() - text.data())));
        if (4 * numbers > static_cast<double>(memoryLimit())) requireRoomForNumbers(numbers);
      }
      addToSample(piece.lines, std::max(pieces, 1.0));
      places_.push_back({place.offset, length, place.firstNumber});
      starts_.push_back(size() + piece.lines.size());
    }
    place = {place.offset + length, bytesPerPiece, split.nextNumber};
  }
  if (damaged) {
    progress.warn(
        Code::guessed,
        fmt::format("some characters are not {}; the numbers are intact, and encoding= will mend the names",
                    encoding_),
        "encoding");
  }
}

void Text::addToSample(const std::vector<Line>& lines, double pieces) {
  std::size_t characters = 0;
  for (const Line& line : lines) characters += line.text.size();
  const auto inAll = [&](std::size_t count) {
    return static_cast<std::size_t>(pieces * static_cast<double>(count));
  };
  const std::size_t count = inAll(lines.size());
  const std::size_t stride = std::min(std::max(count / 2000, inAll(characters) >> 18), count / 8) + 1;
  for (std::size_t index = (stride - size() % stride) % stride; index < lines.size(); index += stride) {
    if (!lines[index].isComment() && std::ranges::any_of(lines[index].text, isDigit))
      sample_.emplace_back(lines[index].text, lines[index].number);
  }
}

std::vector<Line> Text::sample() const {
  std::vector<Line> lines;
  lines.reserve(sample_.size());
  for (const auto& [text, number] : sample_) lines.push_back({text, number});
  return lines;
}

std::shared_ptr<const Piece> Text::load(std::size_t index) const {
  const Place& place = places_[index];
  const auto piece = std::make_shared<Piece>();
  piece->lines.reserve(starts_[index + 1] - starts_[index]);
  splitLines(decode(bytesAt(place.offset, place.bytes), *piece), place.firstNumber, wanted_, true,
             piece->lines);
  if (narrow_) {
    for (Line& line : piece->lines) line.text = narrow_(line.text);
    std::erase_if(piece->lines, [](const Line& line) { return !isFilled(line.text); });
  }
  // An encoding that carries its state from line to line may give other lines when it starts afresh.
  if (piece->lines.size() != starts_[index + 1] - starts_[index])
    throw FileError("it cannot be read in pieces as {}; save it as UTF-8", encoding_);
  return piece;
}

HeldLine Text::operator[](std::size_t position) const {
  const auto index =
      static_cast<std::size_t>(std::ranges::upper_bound(starts_, position) - starts_.begin() - 1);
  const auto known = std::ranges::find_if(recent_, [&](const auto& each) { return each.first == index; });
  const std::shared_ptr<const Piece> piece = known == recent_.end() ? load(index) : known->second;
  if (known == recent_.end()) {
    // The first stays, since the header in it is compared with lines all over the text.
    if (recent_.size() == 2) recent_.pop_back();
    recent_.emplace_back(index, piece);
  }
  return {piece->lines[position - starts_[index]], piece};
}

void Text::forEachPiece(const Progress& progress,
                        const std::function<void(std::size_t, const std::vector<Line>&)>& visit) const {
  std::atomic<double> done = 0;
  parallelFor(std::ssize(places_), [&](std::int64_t index) {
    visit(index, load(index)->lines);
    progress.report((done += 1) / static_cast<double>(places_.size()));
  });
}

Text Text::narrowed(Narrow narrow, const Progress& progress) const {
  Text part = *this;
  forEachPiece(progress, [&](std::size_t index, const std::vector<Line>& lines) {
    part.starts_[index + 1] =
        std::ranges::count_if(lines, [&](const Line& line) { return isFilled(narrow(line.text)); });
  });
  std::partial_sum(part.starts_.begin(), part.starts_.end(), part.starts_.begin());
  part.narrow_ = std::move(narrow);
  part.recent_.clear();
  return part;
}

}  // namespace td::table
