#include "engine/io/zip_writer.h"

#include <zip.h>

#include "engine/io/file_format.h"
#include "engine/io/npy_header.h"
#include "engine/tensor/host_copy.h"

namespace td {

/// An array as NPY bytes, which libzip asks for a piece at a time.
class ZipWriter::NpyStream {
 public:
  NpyStream(const Array& array, const Progress& progress)
      : blocks_(blocksOf(array)),
        progress_(progress),
        pending_(npyHeader(array.shape(), array.type())),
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

ZipWriter::ZipWriter(const std::filesystem::path& path)
    : zip_(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr)) {
  if (!zip_) throw FileError("cannot write a zip file there");
}

ZipWriter::~ZipWriter() {
  zip_discard(zip_);
}

void ZipWriter::add(const std::string& name, zip_source* source, int method) {
  const zip_int64_t index = source ? zip_file_add(zip_, name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  if (index < 0 || zip_set_file_compression(zip_, index, method, 0) != 0)
    throw FileError("cannot write: {}", zip_strerror(zip_));
}

void ZipWriter::add(const std::string& name, std::string text) {
  const std::string& kept = texts_.emplace_back(std::move(text));
  add(name, zip_source_buffer(zip_, kept.data(), kept.size(), 0), ZIP_CM_DEFLATE);
}

void ZipWriter::add(const std::string& name, const Array& array, const Progress& progress) {
  add(name, zip_source_function(zip_, NpyStream::serve, &streams_.emplace_back(array, progress)),
      ZIP_CM_STORE);
}

void ZipWriter::close() {
  if (zip_close(zip_) == 0) {
    zip_ = nullptr;
    return;
  }
  for (const NpyStream& stream : streams_) {
    if (stream.failure) std::rethrow_exception(stream.failure);
  }
  throw FileError("cannot write: {}", zip_strerror(zip_));
}

}  // namespace td
