// A recorder writes a WAV file's sizes now and then, or last of all, so a power cut leaves them too small.
#include <algorithm>

#include "engine/base/text.h"
#include "plugins/formats/audio/audio.h"

namespace td {
namespace {

constexpr std::int64_t chunkHeaderBytes = 8;

class Riff {
 public:
  explicit Riff(const InputFile& file) : file_(file), kind_(textAt(0)) {}

  bool isWave() const {
    return (kind_ == "RIFF" || kind_ == "RIFX" || kind_ == "RF64") && textAt(8) == "WAVE";
  }

  std::string textAt(std::int64_t offset) const {
    std::string text(4, '\0');
    file_.readSome(offset, 4, text.data());
    return text;
  }

  std::int64_t sizeAt(std::int64_t offset) const {
    std::uint32_t size = 0;
    file_.readSome(offset, 4, &size);
    return kind_ == "RIFX" ? __builtin_bswap32(size) : size;
  }

  /// A chunk, or the tag that music players append.
  bool hasMetadataAt(std::int64_t offset) const {
    constexpr std::int64_t largestCutOff = 1 << 24;
    const std::string name = textAt(offset);
    const auto isPlain = [](char each) {
      return isLetter(each) || isDigit(each) || each == ' ' || each == '_';
    };
    return name.starts_with("ID3") || name.starts_with("TAG") ||
           (std::ranges::all_of(name, isPlain) &&
            sizeAt(offset + 4) <= std::max(file_.size() - offset, largestCutOff));
  }

  /// As where a recorder took more room than it needed.
  bool isBlankFrom(std::int64_t offset) const {
    constexpr std::int64_t bytesPerRead = 1 << 16;
    for (; offset < file_.size(); offset += bytesPerRead) {
      if (file_.read(offset, std::min(bytesPerRead, file_.size() - offset)).find_first_not_of('\0') !=
          std::string::npos)
        return false;
    }
    return true;
  }

 private:
  const InputFile& file_;
  std::string kind_;
};

}  // namespace

std::optional<std::int64_t> startOfUnfinishedSamples(const InputFile& file) {
  const Riff riff(file);
  if (!riff.isWave()) return std::nullopt;
  std::int64_t start = 12 + chunkHeaderBytes;
  while (start <= file.size() && riff.textAt(start - chunkHeaderBytes) != "data")
    start += (riff.sizeAt(start - 4) + 1) / 2 * 2 + chunkHeaderBytes;
  // RF64 keeps the size in its first chunk.
  const bool isWide = riff.textAt(12) == "ds64";
  const std::int64_t size =
      isWide ? riff.sizeAt(28) + ((riff.sizeAt(32) & 0xffffff) << 32) : riff.sizeAt(start - 4);
  const std::int64_t end = start + size;
  if (end + chunkHeaderBytes > file.size() || riff.hasMetadataAt(end) || riff.hasMetadataAt(end + 1) ||
      (size > 0 && riff.isBlankFrom(end)))
    return std::nullopt;
  return start;
}

}  // namespace td
