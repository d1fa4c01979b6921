#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>

#include "plugins/formats/mat/helper/helper.h"

namespace td::mat {
namespace {

constexpr std::int64_t headerBytes = 128;
constexpr std::int64_t tagBytes = 8;

class Bytes {
 public:
  explicit Bytes(const std::string& path)
      : stream_(path, std::ios::binary), swapped_(at(headerBytes - 2, 2) == "MI") {}

  std::string at(std::int64_t offset, std::int64_t count) {
    std::string bytes(count, '\0');
    stream_.clear();
    bytes.resize(stream_.seekg(offset).read(bytes.data(), count).gcount());
    return bytes;
  }

  /// Zero beyond the end.
  std::uint32_t word(std::string_view bytes, std::size_t offset) const {
    std::uint32_t value = 0;
    if (offset + 4 <= bytes.size()) std::memcpy(&value, bytes.data() + offset, 4);
    return swapped_ ? __builtin_bswap32(value) : value;
  }

  /// Hands over the inflated bytes while `visit` returns true. Returns whether the stream ended well.
  bool inflate(const Frame& frame, const std::function<bool(std::string_view)>& visit) {
    z_stream stream{};
    int status = inflateInit(&stream);
    std::string input;
    std::string output(1 << 16, '\0');
    for (std::int64_t done = 0; status == Z_OK;) {
      if (stream.avail_in == 0) {
        input = at(frame.offset + tagBytes + done, std::min<std::int64_t>(frame.bytes - done, 1 << 16));
        done += std::ssize(input);
        stream.next_in = reinterpret_cast<Bytef*>(input.data());
        stream.avail_in = input.size();
      }
      stream.next_out = reinterpret_cast<Bytef*>(output.data());
      stream.avail_out = output.size();
      status = ::inflate(&stream, Z_NO_FLUSH);
      if (!visit({output.data(), output.size() - stream.avail_out})) break;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
  }

 private:
  std::ifstream stream_;
  bool swapped_;
};

}  // namespace

std::vector<Frame> framesOf(const std::string& path) {
  Bytes file(path);
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path));
  std::vector<Frame> frames;
  for (std::int64_t offset = headerBytes; offset < size; offset += tagBytes + frames.back().bytes) {
    const std::string tag = file.at(offset, tagBytes);
    const std::int64_t bytes = file.word(tag, 4);
    frames.push_back(
        {offset, bytes, file.word(tag, 0) == MAT_T_COMPRESSED, offset + tagBytes + bytes > size});
    if (bytes == 0) break;
  }
  return frames;
}

void requireChecksum(const std::string& path, const Frame& frame) {
  if (frame.compressed && !Bytes(path).inflate(frame, [](std::string_view) { return true; }))
    throw FileError("its compressed data are damaged");
}

std::string nameOfObject(const std::string& path, const Frame& frame) {
  constexpr std::size_t enough = 256;
  Bytes file(path);
  std::string start = frame.compressed ? "" : file.at(frame.offset, enough);
  if (frame.compressed)
    file.inflate(frame, [&](std::string_view more) { return start.append(more).size() < enough; });
  // The name follows the matrix's tag and its flags. One of up to four letters lies within its own tag.
  constexpr std::size_t nameTag = 24;
  const std::uint32_t first = file.word(start, nameTag);
  const bool small = first >> 16 != 0;
  return start.substr(std::min(start.size(), nameTag + (small ? 4 : 8)),
                      small ? first >> 16 : file.word(start, nameTag + 4));
}

}  // namespace td::mat
