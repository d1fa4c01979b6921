#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <utility>

#include "engine/base/memory.h"
#include "engine/io/input_file.h"
#include "engine/tensor/source.h"
#include "plugins/formats/audio/audio.h"

namespace td {
namespace {

/// libsndfile reading an InputFile from `start`, after which it is told there are `length` bytes. `bare`
/// describes samples without a header.
class Decoder {
 public:
  Decoder(const InputFile& file, std::int64_t length, std::int64_t start = 0, const SF_INFO& bare = {})
      : info(bare), file_(file), start_(start), length_(length) {
    SF_VIRTUAL_IO access{
        .get_filelen = [](void* self) -> sf_count_t { return static_cast<Decoder*>(self)->length_; },
        .seek = [](sf_count_t offset, int whence,
                   void* self) { return static_cast<Decoder*>(self)->seek(offset, whence); },
        .read = [](void* bytes, sf_count_t count,
                   void* self) { return static_cast<Decoder*>(self)->read(bytes, count); },
        .write = nullptr,
        .tell = [](void* self) -> sf_count_t { return static_cast<Decoder*>(self)->tell(); },
    };
    static std::mutex openMutex;  // The reason for a failed open is kept in a global.
    const std::scoped_lock lock(openMutex);
    sound.reset(sf_open_virtual(&access, SFM_READ, &info, this));
    if (!sound) failure = sf_strerror(nullptr);
    if (std::exchange(tellsLeft_, std::numeric_limits<std::int64_t>::max()) < 0) {
      sound.reset();
      failure = "its chunks lead in a circle";
    }
  }

  SF_INFO info;
  Sound sound;
  std::string failure;

 private:
  /// A damaged chunk can send libsndfile round the header for ever, with more memory each time. It stops once
  /// it is told that it is at the end.
  sf_count_t tell() { return --tellsLeft_ < 0 ? length_ : position_; }

  sf_count_t seek(sf_count_t offset, int whence) {
    position_ = offset + (whence == SEEK_SET ? 0 : (whence == SEEK_CUR ? position_ : length_));
    return position_;
  }

  sf_count_t read(void* bytes, sf_count_t count) {
    const std::int64_t done = file_.readSome(start_ + position_, count, bytes);
    position_ += done;
    return done;
  }

  const InputFile& file_;
  std::int64_t start_;
  std::int64_t length_;
  std::int64_t position_ = 0;
  std::int64_t tellsLeft_ = 100'000;  ///< While it opens.
};

/// Whether the data chunk's length is one of the huge placeholders that a recorder writes to a pipe.
bool lengthIsPlaceholder(SNDFILE* sound) {
  constexpr unsigned smallestPlaceholder = 0x7f000000;
  for (const char* name : {"data", "SSND"}) {
    SF_CHUNK_INFO chunk{};
    std::memcpy(chunk.id, name, 4);
    chunk.id_size = 4;
    if (const auto* found = sf_get_chunk_iterator(sound, &chunk)) {
      return sf_get_chunk_size(found, &chunk) == 0 && chunk.datalen >= smallestPlaceholder;
    }
  }
  return false;
}

/// The length of the whole file, where the header of a W64 or AU file states it.
std::uint64_t statedLength(const InputFile& file, int container) {
  if (container == SF_FORMAT_W64) {
    std::uint64_t length = 0;
    file.read(16, sizeof length, &length);
    constexpr std::uint64_t smallestPlaceholder = std::uint64_t{1} << 62;
    return length < smallestPlaceholder ? length : 0;
  }
  std::array<std::uint32_t, 2> words{};  // Where the data start, and how long they are.
  file.read(4, sizeof words, words.data());
  if (file.read(0, 4) == ".snd") words = {__builtin_bswap32(words[0]), __builtin_bswap32(words[1])};
  constexpr std::uint32_t unknown = 0xffffffff;
  return words[1] == unknown ? 0 : std::uint64_t{words[0]} + words[1];
}

/// libsndfile silently shortens a recording to what its file holds. Told that the file is huge, it reports
/// what the header promises.
void requireWhole(const InputFile& file, const SF_INFO& info) {
  const int container = info.format & SF_FORMAT_TYPEMASK;
  if (container == SF_FORMAT_W64 || container == SF_FORMAT_AU) {
    if (const std::uint64_t length = statedLength(file, container); std::cmp_greater(length, file.size()))
      throw FileError("the file is cut off: its header promises {} bytes, and {} are there", length,
                      file.size());
  }
  const bool riff = container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX || container == SF_FORMAT_AIFF;
  if (!riff && container != SF_FORMAT_RF64) return;
  const Decoder promised(file, std::int64_t{1} << 50);
  // An unfinished header promises nothing, and the decoder then counts the pretended length.
  const bool unfinished = promised.info.frames > (std::int64_t{1} << 36);
  if (promised.sound && promised.info.frames > info.frames && !unfinished &&
      !(riff && lengthIsPlaceholder(promised.sound.get()))) {
    throw FileError("the file is cut off: its header promises {} samples, and {} are there",
                    promised.info.frames, info.frames);
  }
}

/// All the samples from `start`, encoded as the header before them says.
std::unique_ptr<Decoder> decoderOfRest(const InputFile& file, std::int64_t start) {
  auto header = std::make_unique<Decoder>(file, start);
  if (!header->sound) return header;
  SF_INFO bare = header->info;
  bare.format = SF_FORMAT_RAW | (bare.format & SF_FORMAT_SUBMASK) |
                (file.read(0, 4) == "RIFX" ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
  return std::make_unique<Decoder>(file, file.size() - start, start, bare);
}

DType sampleType(const SF_INFO& info) {
  const int encoding = info.format & SF_FORMAT_SUBMASK;
  return encoding == SF_FORMAT_PCM_32 || encoding == SF_FORMAT_DOUBLE ? DType::float64 : DType::float32;
}

class AudioSource : public SequentialSource {
 public:
  AudioSource(std::unique_ptr<InputFile> file, std::unique_ptr<Decoder> decoder)
      : SequentialSource(sampleType(decoder->info),
                         elementCount({decoder->info.frames, decoder->info.channels})),
        file_(std::move(file)),
        decoder_(std::move(decoder)) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    const std::int64_t channels = decoder_->info.channels;
    const std::int64_t firstFrame = first / channels;
    const std::int64_t frames = (first + count - 1) / channels + 1 - firstFrame;
    const Buffer whole(frames * channels * sizeOf(type()));  // libsndfile reads whole frames only.

    const std::scoped_lock lock(mutex_);
    SNDFILE* sound = decoder_->sound.get();
    std::int64_t done = 0;
    // Some codecs cannot seek, and those are still read from start to end.
    if (firstFrame == nextFrame_ || sf_seek(sound, firstFrame, SEEK_SET) == firstFrame) {
      done = type() == DType::float32 ? sf_readf_float(sound, whole.data<float>(), frames)
                                      : sf_readf_double(sound, whole.data<double>(), frames);
    }
    nextFrame_ = done == frames ? firstFrame + done : -1;
    file_->requireUnchanged();
    if (done < frames) {
      throw FileError("the file is cut off or damaged at sample {} of {}", firstFrame + done,
                      decoder_->info.frames);
    }
    std::copy_n(whole.data() + first % channels * sizeOf(type()), count * sizeOf(type()), destination);
  }

  std::unique_ptr<InputFile> file_;
  std::unique_ptr<Decoder> decoder_;
  mutable std::mutex mutex_;
  mutable std::int64_t nextFrame_ = 0;
};

}  // namespace

Description recordingOf(DType type, std::int64_t frames, double rate, std::int64_t channels) {
  Description description{.type = type};
  description.axes.push_back({.name = "time", .size = frames, .unit = Unit("s"), .spacing = 1 / rate});
  if (channels > 1) description.axes.push_back({.name = "channel", .size = channels});
  return description;
}

std::vector<FileEntry> readAudio(const std::filesystem::path& path, const Arguments& /*options*/,
                                 const Progress& /*progress*/) {
  auto file = std::make_unique<InputFile>(path);
  const std::optional<std::int64_t> unfinished = startOfUnfinishedSamples(*file);
  auto decoder =
      unfinished ? decoderOfRest(*file, *unfinished) : std::make_unique<Decoder>(*file, file->size());
  if (!decoder->sound) throw FileError("it is cut off, damaged or not audio: {}", decoder->failure);
  const SF_INFO info = decoder->info;
  if (info.frames == SF_COUNT_MAX) throw FileError("it does not state its length; it may be cut off");
  const bool isGrowing = file->isGrowing();
  if (!isGrowing) requireWhole(*file, info);
  if (info.frames == 0) throw FileError("it holds no samples; it may be cut off");

  const Description description = recordingOf(sampleType(info), info.frames, info.samplerate, info.channels);
  const Array array =
      lazyArray(std::make_shared<AudioSource>(std::move(file), std::move(decoder)), description.shape());
  FileEntry entry{"", Tensor(array, description)};
  if (unfinished && !isGrowing)
    entry.warnings = {
        {Code::guessed, "its header was never finished, so all that follows it is taken as samples"}};
  return {entry};
}

}  // namespace td
