#include "engine/workspace/fingerprint.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <chrono>
#include <memory>

#include "engine/base/error.h"
#include "engine/device/device.h"
#include "engine/io/file_format.h"
#include "engine/io/input_file.h"

namespace td {
namespace {

namespace fs = std::filesystem;

// Both are part of the saved format. A recording of any length must open at once, so it cannot all be read.
constexpr std::int64_t blockBytes = 64 << 10;
constexpr std::int64_t blockCount = 256;

bool isSampled(std::int64_t size) {
  return size > blockBytes * blockCount;
}

std::int64_t modificationTime(const fs::path& path, std::error_code& error) {
  const auto time = fs::last_write_time(path, error);
  if (error) return 0;
  return std::chrono::nanoseconds(std::chrono::file_clock::to_sys(time).time_since_epoch()).count();
}

class Hash {
 public:
  Hash() { require(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1); }
  void add(std::string_view bytes) {
    require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
  }
  std::string finish() {
    std::array<unsigned char, 32> digest{};
    require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  static void require(bool works) {
    if (!works) throw FileError("OpenSSL could not compute SHA-256");
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

std::string sampledDigestOf(const InputFile& file) {
  Hash hash;
  for (std::int64_t block = 0; block < blockCount && block * blockBytes < file.size(); ++block) {
    const std::int64_t offset =
        isSampled(file.size()) ? (file.size() - blockBytes) * block / (blockCount - 1) : block * blockBytes;
    hash.add(file.read(offset, std::min(blockBytes, file.size() - offset)));
  }
  return hash.finish();
}

}  // namespace

std::string digestOf(const fs::path& path, const Progress& progress) {
  constexpr std::int64_t bytesPerRead = 1 << 20;
  return withContext(path.string(), [&] {
    const InputFile file(path);
    Hash hash;
    for (std::int64_t offset = 0; offset < file.size(); offset += bytesPerRead) {
      progress.check();
      hash.add(file.read(offset, std::min(bytesPerRead, file.size() - offset)));
    }
    return hash.finish();
  });
}

std::string digestOf(const Array& array, const Progress& progress) {
  Hash hash;
  forEachBlock(
      array.isInFile() ? array : onHost(array, progress.quiet()), array.type(), progress.quiet(),
      [&](const Array& block) {
        hash.add({block.data<char>(), static_cast<std::size_t>(byteCount(block.shape(), block.type()))});
      });
  return hash.finish();
}

Fingerprint Fingerprint::of(const fs::path& path) {
  return withContext(path.string(), [&] {
    const InputFile file(path);
    std::error_code error;
    return Fingerprint{path, file.size(), modificationTime(path, error), sampledDigestOf(file)};
  });
}

bool Fingerprint::isOutdated() const {
  std::error_code error;
  const std::int64_t time = modificationTime(path, error);
  return !error && (time != modified || static_cast<std::int64_t>(fs::file_size(path, error)) != size);
}

std::string changeBetween(const std::vector<Fingerprint>& saved, const std::vector<Fingerprint>& found) {
  for (std::size_t index = 0; index < std::min(saved.size(), found.size()); ++index) {
    const Fingerprint& now = found[index];
    const std::string name = now.path.filename();
    if (now.size != saved[index].size || now.digest != saved[index].digest)
      return name + " has changed since the workspace was saved";
    if (isSampled(now.size) && now.modified != saved[index].modified)
      return name + " was copied or written since the workspace was saved, and is too large to check in full";
  }
  return {};
}

}  // namespace td
