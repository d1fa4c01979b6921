#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/text.h"
#include "engine/tensor/host_copy.h"
#include "plugins/formats/audio/audio.h"

namespace td {
namespace {

int wholeRate(const Axis& time, const Progress& progress) {
  const double rate = 1 / std::abs(time.samplingInterval() * time.unit.inSeconds().value_or(1));
  const double whole = std::round(rate);
  if (whole < 1 || whole > std::numeric_limits<int>::max())
    throw InputError("audio cannot have a rate of {:g} Hz", rate);
  if (std::abs(whole - rate) > 1e-9 * rate)
    progress.warn(fmt::format("the rate of {:.9g} Hz is saved as {:.0f} Hz", rate, whole));
  return static_cast<int>(whole);
}

}  // namespace

void writeAudio(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
                const Progress& progress) {
  const Description& description = tensor.description();
  const bool flac = extension == ".flac";
  if (!flac && extension != ".wav" && extension != ".rf64")
    throw UnsupportedError("audio is saved as .wav, .rf64 or .flac");
  if (description.rank() > 2 || isComplex(description.type)) {
    throw InputError("audio is real, and time × channel at most; this is {}", summaryText(description));
  }
  const auto time = std::ranges::find_if(description.axes,
                                         [](const Axis& axis) { return axis.unit.inSeconds().has_value(); });
  if (time == description.axes.end())
    throw InputError("audio needs an axis in seconds; calibrate one with fs");
  Array samples = tensor.array().withAxisMoved(static_cast<int>(time - description.axes.begin()), 0);
  if (samples.rank() == 1) samples = samples.withNewAxis(1);
  constexpr std::int64_t mostChannels = 1024;
  if (samples.extent(1) > mostChannels)
    throw InputError("audio has {} channels at most, not {}", mostChannels, samples.extent(1));

  const int encoding =
      fractionalType(description.type) == DType::float32 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE;
  SF_INFO info{};
  info.samplerate = wholeRate(*time, progress);
  info.channels = static_cast<int>(samples.extent(1));
  info.format = flac ? SF_FORMAT_FLAC | SF_FORMAT_PCM_24 : SF_FORMAT_RF64 | encoding;
  Sound sound(sf_open(path.c_str(), SFM_WRITE, &info));
  if (!sound) throw FileError("cannot write: {}", sf_strerror(nullptr));
  // A file that stays under 4 GiB becomes a plain WAV. Without clipping, loud samples would wrap around.
  if (extension == ".wav") sf_command(sound.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
  sf_command(sound.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);

  std::int64_t clipped = 0;
  forEachBlock(samples, DType::float64, progress, [&](const Array& block) {
    const auto* values = block.data<double>();
    if (flac)
      clipped +=
          std::count_if(values, values + block.size(), [](double value) { return !(std::abs(value) <= 1); });
    if (sf_write_double(sound.get(), values, block.size()) != block.size())
      throw FileError("cannot write: {}", sf_strerror(sound.get()));
  });
  if (const int code = sf_close(sound.release())) throw FileError("cannot write: {}", sf_error_number(code));
  if (clipped > 0)
    progress.warn(fmt::format("FLAC holds values within ±1, so {} clipped; .wav keeps all",
                              counted(clipped, "sample")));
}

}  // namespace td
