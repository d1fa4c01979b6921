#include "engine/workspace/fingerprint.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <chrono>
#include <memory>

#include "engine/base/error.h"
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

std::string digestOf(const InputFile& file) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool works = hash && EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr) == 1;
  for (std::int64_t block = 0; works && block < blockCount && block * blockBytes < file.size(); ++block) {
    const std::int64_t offset =
        isSampled(file.size()) ? (file.size() - blockBytes) * block / (blockCount - 1) : block * blockBytes;
    const std::string bytes = file.read(offset, std::min(blockBytes, file.size() - offset));
    works = EVP_DigestUpdate(hash.get(), bytes.data(), bytes.size()) == 1;
  }
  std::array<unsigned char, 32> digest{};
  if (!works || EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr) != 1)
    throw FileError("OpenSSL could not compute SHA-256");
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

Fingerprint Fingerprint::of(const fs::path& path) {
  return withContext(path.string(), [&] {
    const InputFile file(path);
    std::error_code error;
    return Fingerprint{path, file.size(), modificationTime(path, error), digestOf(file)};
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
