// Not through libsndfile, which estimates the length of a file without a Xing header and stops there.
#include <mpg123.h>

#include <mutex>

#include "engine/base/memory.h"
#include "engine/io/input_file.h"
#include "engine/tensor/source.h"
#include "plugins/formats/audio/audio.h"

namespace td {
namespace {

struct MpegStream {
  explicit MpegStream(const std::filesystem::path& path) : file(path) {
    mpg123_param(handle.get(), MPG123_ADD_FLAGS, MPG123_QUIET | MPG123_FORCE_FLOAT, 0);
    // At the lowest bit rates, a frame takes its bits from many before it.
    mpg123_param(handle.get(), MPG123_PREFRAMES, 64, 0);
    int encoding = 0;
    if (mpg123_open(handle.get(), path.c_str()) != MPG123_OK ||
        mpg123_getformat(handle.get(), &rate, &channels, &encoding) != MPG123_OK ||
        mpg123_scan(handle.get()) != MPG123_OK || encoding != MPG123_ENC_FLOAT_32 ||
        mpg123_length(handle.get()) <= 0)
      throw FileError("it is cut off, damaged or not MP3");
    frames = mpg123_length(handle.get());
  }

  InputFile file;
  std::unique_ptr<mpg123_handle, void (*)(mpg123_handle*)> handle{mpg123_new(nullptr, nullptr),
                                                                  mpg123_delete};
  long rate = 0;
  int channels = 0;
  std::int64_t frames = 0;
};

class MpegSource : public SequentialSource {
 public:
  explicit MpegSource(std::unique_ptr<MpegStream> stream)
      : SequentialSource(DType::float32, elementCount({stream->frames, stream->channels})),
        stream_(std::move(stream)) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    const std::int64_t skipped = first % stream_->channels;
    const std::int64_t firstFrame = first / stream_->channels;
    const std::int64_t frames = (skipped + count - 1) / stream_->channels + 1;
    const auto bytes = static_cast<std::size_t>(frames * stream_->channels * sizeOf(type()));
    const Buffer whole(static_cast<std::int64_t>(bytes));
    const std::scoped_lock lock(mutex_);
    mpg123_handle* handle = stream_->handle.get();
    std::size_t done = 0;
    if (mpg123_tell(handle) == firstFrame || mpg123_seek(handle, firstFrame, SEEK_SET) == firstFrame)
      mpg123_read(handle, whole.data(), bytes, &done);
    stream_->file.requireUnchanged();
    if (done < bytes)
      throw FileError("the file is cut off, damaged or changes its rate after sample {}", firstFrame);
    std::copy_n(whole.data() + skipped * sizeOf(type()), count * sizeOf(type()), destination);
  }

  std::unique_ptr<MpegStream> stream_;
  mutable std::mutex mutex_;
};

}  // namespace

std::vector<FileEntry> readMpeg(const std::filesystem::path& path, const Arguments& /*options*/,
                                const Progress& /*progress*/) {
  auto stream = std::make_unique<MpegStream>(path);
  const Description description =
      recordingOf(DType::float32, stream->frames, static_cast<double>(stream->rate), stream->channels);
  return {{"", Tensor(lazyArray(std::make_shared<MpegSource>(std::move(stream)), description.shape()),
                      description)}};
}

}  // namespace td
