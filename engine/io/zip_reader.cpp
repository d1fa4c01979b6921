#include "engine/io/zip_reader.h"

#include <zip.h>

#include <mutex>
#include <utility>

namespace td {
namespace {

/// Keeps one member open at a time, so that a thousand members do not hold a thousand decompressors.
class Archive {
 public:
  Archive(const std::filesystem::path& path, const char* kind) : file_(path) {
    int code = 0;
    zip.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
    if (zip) return;
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    throw FileError("it is cut off, damaged or not a {}: {}", kind, reason);
  }

  void read(const zip_stat_t& member, std::int64_t offset, std::int64_t count, void* destination) {
    const std::scoped_lock lock(mutex_);
    file_.requireUnchanged();
    moveTo(member, offset);
    take(count, destination);
    char beyond = 0;  // libzip tests the checksum when it meets the end.
    if (std::cmp_equal(position_, member.size) && zip_fread(open_.get(), &beyond, 1) != 0) fail();
    file_.requireUnchanged();
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> zip{nullptr, zip_discard};

 private:
  [[noreturn]] void fail() {
    const std::string reason = open_ ? zip_file_strerror(open_.get()) : zip_strerror(zip.get());
    const bool silent = open_ && zip_error_code_zip(zip_file_get_error(open_.get())) == ZIP_ER_OK;
    open_.reset();
    throw FileError("the file is cut off or damaged: {}", silent ? "a member has the wrong length" : reason);
  }

  void moveTo(const zip_stat_t& member, std::int64_t offset) {
    if (!open_ || index_ != member.index || offset < position_) {
      open_.reset(zip_fopen_index(zip.get(), member.index, 0));
      if (!open_) fail();
      index_ = member.index;
      position_ = 0;
    }
    if (member.comp_method == ZIP_CM_STORE && offset > position_) {
      if (zip_fseek(open_.get(), offset, SEEK_SET) != 0) fail();
      position_ = offset;
    }
    constexpr std::int64_t bytesPerSkip = 1 << 16;
    for (std::string skipped; position_ < offset; take(std::ssize(skipped), skipped.data()))
      skipped.resize(std::min(offset - position_, bytesPerSkip));
  }

  void take(std::int64_t count, void* destination) {
    if (zip_fread(open_.get(), destination, count) != count) fail();
    position_ += count;
  }

  InputFile file_;
  std::mutex mutex_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> open_{nullptr, zip_fclose};
  zip_uint64_t index_ = 0;
  std::int64_t position_ = 0;
};

}  // namespace

std::vector<ZipMember> zipMembers(const std::filesystem::path& path, const char* kind) {
  const auto archive = std::make_shared<Archive>(path, kind);
  std::vector<ZipMember> members;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive->zip.get(), 0); ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive->zip.get(), index, 0, &status) != 0 ||
        !std::in_range<std::int64_t>(status.size))
      throw FileError("its list of members is damaged");
    members.push_back({status.name, static_cast<std::int64_t>(status.size),
                       status.comp_method != ZIP_CM_STORE,
                       [archive, status](std::int64_t offset, std::int64_t count, void* destination) {
                         archive->read(status, offset, count, destination);
                       },
                       status.crc});
  }
  return members;
}

}  // namespace td
