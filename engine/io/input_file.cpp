#include "engine/io/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/error.h"

namespace td {
namespace {

thread_local int growingScopes = 0;

int openForReading(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw FileError("{}", error.message());
  // Opening a pipe would wait for ever.
  if (!is_regular_file(status))
    throw FileError("this is {}, not a file", is_directory(status) ? "a folder" : "a device or pipe");
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw FileError("{}", std::generic_category().message(errno));
  return descriptor;
}

}  // namespace

GrowingFiles::GrowingFiles() {
  ++growingScopes;
}

GrowingFiles::~GrowingFiles() {
  --growingScopes;
}

InputFile::InputFile(const std::filesystem::path& path) : InputFile(openForReading(path), path.filename()) {}

InputFile::InputFile(int descriptor, std::string name)
    : name_(std::move(name)),
      descriptor_(descriptor),
      stamp_(currentStamp()),
      isGrowing_(growingScopes > 0) {}

InputFile::~InputFile() {
  ::close(descriptor_);
}

InputFile::Stamp InputFile::currentStamp() const {
  struct stat status{};
  ::fstat(descriptor_, &status);
  return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

std::int64_t InputFile::readSome(std::int64_t offset, std::int64_t count, void* destination) const noexcept {
  std::int64_t done = 0;
  while (done < count) {
    const auto got =
        ::pread(descriptor_, static_cast<char*>(destination) + done, count - done, offset + done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    done += got;
  }
  return done;
}

void InputFile::read(std::int64_t offset, std::int64_t count, void* destination) const {
  const std::int64_t done = readSome(offset, count, destination);
  requireUnchanged();
  if (done < count) {
    throw FileError("the file is cut off or unreadable at byte {}, and should reach {}", offset + done,
                    offset + count);
  }
}

std::string InputFile::read(std::int64_t offset, std::int64_t count) const {
  std::string bytes(count, '\0');
  read(offset, count, bytes.data());
  return bytes;
}

void InputFile::requireUnchanged() const {
  if (isGrowing_ ? currentStamp().size < size() : currentStamp() != stamp_)
    throw FileError("{} has changed since it was opened; open it again", name_);
}

}  // namespace td
