#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include <fstream>
#include "engine/base/text.h"
#include "engine/io/atomic_write.h"
#include "plugins/formats/audio/audio.h"
#include "plugins/formats/shared/exactness.h"

namespace td {
namespace {

int wholeRate(const Axis& time) {
  const double rate = 1 / (time.samplingInterval() * time.unit.inSeconds().value_or(1));
  const double whole = std::round(rate);
  // As closely as a rate that is given must agree with an axis, since coordinates from text are rounded.
  const double tolerance = time.uneven ? 1e-3 : 1e-6;
  if (whole < 1 || whole > std::numeric_limits<int>::max() || std::abs(whole - rate) > tolerance * rate) {
    throw InputError(
        "audio cannot have a rate of {:.9g} Hz; resample it to a whole number, or save it as .h5", rate);
  }
  return static_cast<int>(whole);
}

/// FLAC holds 24-bit fractions of full scale, so it would clip a loud signal and round a faint one away.
void requireFitForFlac(const Array& samples, const Progress& progress) {
  constexpr double steps = 1 << 23;
  constexpr double coarsest = 1e-3;  // Of the peak.
  double peak = 0;
  double rounding = 0;
  forEachBlock(samples, DType::float64, progress.quiet(), [&](const Array& block) {
    for (const double value : std::span(block.data<double>(), block.size())) {
      if (!(std::abs(value) <= 1))
        throw InputError("FLAC holds values within ±1, not {:g}; scale them, or save them as .wav", value);
      peak = std::max(peak, std::abs(value));
      rounding = std::max(rounding, std::abs(value - std::round(value * steps) / steps));
    }
  });
  if (rounding > coarsest * peak)
    throw InputError("FLAC's 24 bits are too coarse for a peak of {:g}; scale it, or save it as .wav", peak);
}

/// libsndfile overlooks a write that fails while it closes a file. A stream remembers it.
Sound soundOn(std::ostream& stream, SF_INFO& info) {
  static constexpr auto streamOf = [](void* user) { return static_cast<std::ostream*>(user); };
  SF_VIRTUAL_IO calls{.get_filelen = [](void* user) -> sf_count_t {
                        const auto place = streamOf(user)->tellp();
                        const auto end = streamOf(user)->seekp(0, std::ios::end).tellp();
                        streamOf(user)->seekp(place);
                        return end;
                      },
                      .seek = [](sf_count_t offset, int whence, void* user) -> sf_count_t {
                        const auto from = whence == SEEK_SET
                                              ? std::ios::beg
                                              : (whence == SEEK_CUR ? std::ios::cur : std::ios::end);
                        return streamOf(user)->seekp(offset, from).tellp();
                      },
                      .read = [](void*, sf_count_t, void*) -> sf_count_t { return 0; },
                      .write = [](const void* bytes, sf_count_t count, void* user) -> sf_count_t {
                        return streamOf(user)->write(static_cast<const char*>(bytes), count) ? count : 0;
                      },
                      .tell = [](void* user) -> sf_count_t { return streamOf(user)->tellp(); }};
  Sound sound(sf_open_virtual(&calls, SFM_WRITE, &info, &stream));
  if (!sound) throw FileError("cannot write: {}", sf_strerror(nullptr));
  return sound;
}

int timeAxisOf(const Description& description) {
  if (description.rank() > 2 || isComplex(description.type))
    throw InputError("audio is real, and time × channel at most; this is {}", summaryText(description));
  const auto time = std::ranges::find_if(description.axes,
                                         [](const Axis& axis) { return axis.unit.inSeconds().has_value(); });
  if (time == description.axes.end())
    throw InputError("audio needs an axis in seconds; calibrate one with fs");
  return static_cast<int>(time - description.axes.begin());
}

SF_INFO infoFor(const Description& description) {
  constexpr std::int64_t mostChannels = 1024;
  const int time = timeAxisOf(description);
  const std::int64_t channels = description.rank() == 1 ? 1 : description.axes[1 - time].size;
  if (channels > mostChannels)
    throw InputError("audio has {} channels at most, not {}", mostChannels, channels);
  SF_INFO info{};
  info.samplerate = wholeRate(description.axes[time]);
  info.channels = static_cast<int>(channels);
  info.format = SF_FORMAT_RF64 |
                (fractionalType(description.type) == DType::float32 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE);
  return info;
}

void writeSamples(SNDFILE* sound, const std::ostream& stream, const Array& samples,
                  const Progress& progress) {
  forEachBlock(samples, DType::float64, progress, [&](const Array& block) {
    if (sf_write_double(sound, block.data<double>(), block.size()) != block.size())
      throw FileError("cannot write: {}",
                      stream ? sf_strerror(sound) : std::generic_category().message(errno));
  });
}

}  // namespace

void writeAudio(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
                const Progress& progress) {
  const Description& description = tensor.description();
  const bool flac = extension == ".flac";
  if (!flac && extension != ".wav" && extension != ".rf64")
    throw UnsupportedError("audio is saved as .wav, .rf64 or .flac");
  const Array samples = tensor.array().withAxisMoved(timeAxisOf(description), 0);
  if (samples.size() == 0) throw InputError("audio needs samples; this is {}", summaryText(description));
  SF_INFO info = infoFor(description);
  if (flac) info.format = SF_FORMAT_FLAC | SF_FORMAT_PCM_24;
  flac ? requireFitForFlac(samples, progress) : requireExactAsFloat64(samples, progress);
  writeStream(path, [&](std::ostream& stream) {
    Sound sound = soundOn(stream, info);
    // A file that stays under 4 GiB becomes a plain WAV. Without clipping, a sample of 1 would wrap around.
    if (extension == ".wav") sf_command(sound.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
    sf_command(sound.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
    writeSamples(sound.get(), stream, samples, progress);
    if (const int code = sf_close(sound.release()))
      throw FileError("cannot write: {}", sf_error_number(code));
  });
}

FileFormat::Append recordAudio(const std::filesystem::path& path, const Description& data) {
  if (lowerCase(path.extension().string()) != ".wav") throw UnsupportedError("audio is recorded as .wav");
  SF_INFO info = infoFor(data);
  struct Recording {
    std::ofstream stream;
    Sound sound;
  };
  const auto file = std::make_shared<Recording>();
  file->stream.open(path, std::ios::binary);
  if (!file->stream) throw FileError("cannot write: {}", std::generic_category().message(errno));
  file->sound = soundOn(file->stream, info);
  sf_command(file->sound.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
  return [file](const Array& rows) {
    requireExactAsFloat64(rows, {});
    writeSamples(file->sound.get(), file->stream, rows, {});
    // The header comes last, so that it never promises more than is there.
    if (file->stream.flush()) sf_command(file->sound.get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
    if (!file->stream.flush()) throw FileError("cannot write: {}", std::generic_category().message(errno));
  };
}

}  // namespace td
