#include <zip.h>

#include <algorithm>

#include "engine/base/memory.h"
#include "engine/tensor/host_copy.h"
#include "plugins/formats/npy/npy.h"
#include "plugins/formats/shared/entries.h"
#include "plugins/formats/shared/zip_reader.h"

namespace td {
namespace {

constexpr std::string_view arraySuffix = ".npy";
constexpr std::string_view descriptionSuffix = ".tensordesk";

std::string savedDescription(const ZipMember& member) {
  const Reservation textAndValues(elementCount({member.size, 16}));
  std::string text(member.size, '\0');
  member.read(0, member.size, text.data());
  return text;
}

std::vector<FileEntry> entriesOf(const ZipMember& member, const std::string& key) {
  try {
    std::vector<FileEntry> entries = npyEntries(member.read, member.size);
    for (FileEntry& entry : entries) {
      entry.key = nestedKey(key, entry.key);
      if (!member.compressed) continue;
      entry.load = [array = entry.tensor.array()](const Progress& progress) -> Array {
        return packedCopy({array.storage(), array.type(), Layout::packed({array.size()})}, array.type(),
                          progress);
      };
    }
    return entries;
  } catch (const FileError& error) {
    return {unreadableEntry(key, error.what())};
  }
}

/// An array as NPY bytes, which libzip asks for a piece at a time.
class NpyStream {
 public:
  NpyStream(const Array& array, const Progress& progress)
      : blocks_(blocksOf(array)),
        progress_(progress),
        pending_(npyHeader(array)),
        size_(std::ssize(pending_) + byteCount(array.shape(), array.type())) {}

  static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& stream = *static_cast<NpyStream*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_READ: return stream.read(static_cast<char*>(data), length);
      case ZIP_SOURCE_STAT: {
        auto* status = static_cast<zip_stat_t*>(data);
        status->size = stream.size_;
        status->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      case ZIP_SOURCE_ERROR: {
        const zip_error_t error{ZIP_ER_READ, 0, nullptr};
        return zip_error_to_data(&error, data, length);
      }
      default: return 0;
    }
  }

  std::exception_ptr failure;  ///< Kept, since it must not unwind through libzip.

 private:
  zip_int64_t read(char* destination, std::size_t length) {
    try {
      if (position_ == pending_.size() && next_ < blocks_.size()) {
        progress_.report(static_cast<double>(next_) / static_cast<double>(blocks_.size()));
        const Array block = packedCopy(blocks_[next_], blocks_[next_].type(), progress_.quiet());
        pending_.assign(block.data<char>(), byteCount(block.shape(), block.type()));
        position_ = 0;
        ++next_;
      }
      const std::size_t count = pending_.copy(destination, length, position_);
      position_ += count;
      return static_cast<zip_int64_t>(count);
    } catch (...) {
      failure = std::current_exception();
      return -1;
    }
  }

  std::vector<Array> blocks_;
  Progress progress_;
  std::string pending_;
  std::int64_t size_;
  std::size_t position_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

std::vector<FileEntry> readNpz(const std::filesystem::path& path, const Arguments& options,
                               const Progress& progress) {
  const std::vector<ZipMember> members = zipMembers(path);
  std::map<std::string, const ZipMember*> named;
  for (const ZipMember& member : members) named[member.name] = &member;
  const Value& wanted = lookUp(options, "key");
  const bool onlyOne = !wanted.isNone() && named.contains(wanted.text() + std::string(arraySuffix));

  std::vector<FileEntry> entries;
  for (const ZipMember& member : members) {
    progress.check();
    if (!member.name.ends_with(arraySuffix)) continue;
    const std::string key = member.name.substr(0, member.name.size() - arraySuffix.size());
    if (onlyOne && wanted != key) continue;
    std::vector<FileEntry> found = entriesOf(member, key);
    if (const auto saved = named.find(key + std::string(descriptionSuffix));
        saved != named.end() && found.size() == 1)
      restoreDescription(found[0], savedDescription(*saved->second));
    std::ranges::move(found, std::back_inserter(entries));
  }
  return entries;
}

void writeNpz(const std::filesystem::path& path, const std::string& /*extension*/, const Tensor& tensor,
              const Progress& progress) {
  NpyStream stream(tensor.array(), progress);
  const std::string description = descriptionText(tensor.description());
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                                               zip_discard);
  if (!zip) throw FileError("cannot write a zip file there");
  const auto add = [&](std::string_view suffix, zip_source_t* source) {
    const zip_int64_t index = zip_file_add(zip.get(), ("data" + std::string(suffix)).c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    // Stored, so that it can be read by the block.
    return index >= 0 && zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0) == 0;
  };
  if (!add(arraySuffix, zip_source_function(zip.get(), NpyStream::serve, &stream)) ||
      (!description.empty() &&
       !add(descriptionSuffix, zip_source_buffer(zip.get(), description.data(), description.size(), 0))) ||
      zip_close(zip.get()) != 0) {
    if (stream.failure) std::rethrow_exception(stream.failure);
    throw FileError("cannot write: {}", zip_strerror(zip.get()));
  }
  std::ignore = zip.release();  // Closing freed it.
}

}  // namespace td
