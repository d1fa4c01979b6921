#include "engine/live/audible.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "engine/device/device.h"
#include "engine/operation/execution.h"
#include "engine/tensor/computed.h"
#include "engine/tensor/default_axis.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The rows of `array` in double precision: all, or `budget` of them from places spread over it.
std::vector<MutableArray> samplesOf(const Array& array, std::int64_t budget, const Progress& progress) {
  const std::int64_t length = array.extent(0);
  const std::int64_t places = length <= budget ? 1 : 16;
  const std::int64_t count = std::min(length, budget) / places;
  std::vector<MutableArray> samples;
  samples.reserve(places);
  for (std::int64_t place = 0; place < places; ++place)
    samples.push_back(packedCopy(
        array.sliced(0, (length - count) / places * place + (length - count) / (2 * places), count),
        DType::float64, progress.quiet()));
  return samples;
}

/// Of the finite values in each column.
std::vector<double> offsetsOf(const Array& columns, const Progress& progress) {
  const std::int64_t width = columns.extent(1);
  std::vector<double> means(width);
  std::vector<double> counts(width);
  for (const MutableArray& rows :
       samplesOf(columns, std::max<std::int64_t>((1 << 20) / width, 16), progress)) {
    for (std::int64_t index = 0; index < rows.size(); ++index) {
      const double value = rows.data<double>()[index];
      double& mean = means[index % width];
      if (std::isfinite(value)) mean += (value - mean) / ++counts[index % width];
    }
  }
  return means;
}

/// Each real column, or each part of a complex one, goes to the side of its turn.
Array mixed(const Array& lines, const Progress& progress) {
  const DType wide = isComplex(lines.type()) ? DType::complex128 : DType::float64;
  const std::int64_t width = lines.extent(1) * (isComplex(wide) ? 2 : 1);
  const std::int64_t sides = width == 2 || isComplex(wide) ? 2 : 1;
  const auto widen = [=](const Shape& start, const MutableArray& block, const Progress& reading) {
    const Array rows = packedCopy(lines.sliced(0, start[0], block.extent(0)), wide, reading);
    copyOnHost(rows.parts().reshaped({block.extent(0), width}).sliced(1, start[1], block.extent(1)), block);
  };
  const Array columns =
      isComplex(wide) ? computedArray({lines.extent(0), width}, DType::float64, {widen, {}}) : lines;
  const auto mix = [=, offsets = offsetsOf(columns, progress)](const Shape& start, const MutableArray& block,
                                                               const Progress& reading) {
    const Array rows = packedCopy(columns.sliced(0, start[0], block.extent(0)), DType::float64, reading);
    const MutableArray sums = allocateOnHost({block.extent(0), sides}, DType::float64);
    std::fill_n(sums.data<double>(), sums.size(), 0.0);
    for (std::int64_t row = 0; row < block.extent(0); ++row) {
      for (std::int64_t column = 0; column < width; ++column) {
        const double value = rows.data<double>()[row * width + column];
        if (std::isfinite(value))
          sums.data<double>()[row * sides + (column & (sides - 1))] += value - offsets[column];
      }
    }
    copyOnHost(sums.sliced(1, start[1], block.extent(1)), block);
  };
  const auto density = static_cast<double>(width) / static_cast<double>(sides);
  return computedArray({lines.extent(0), sides}, DType::float64, {mix, {columns}, 0, 0, density});
}

/// A factor near `ratio`, or as far toward it as one short filter goes.
std::pair<double, double> stageToward(double ratio) {
  constexpr double largestTerm = 4096;
  const double wanted = std::max(ratio, 1 / ratio);
  std::pair best(wanted > 256 ? 64 : std::round(wanted), 1.0);
  for (int below = 2; wanted <= 256 && wanted * below <= largestTerm; ++below) {
    const double above = std::round(wanted * below);
    if (std::abs(above / below - wanted) < std::abs(best.first / best.second - wanted) - 1e-12)
      best = {above, below};
  }
  return ratio > 1 ? best : std::pair(best.second, best.first);
}

double gainFor(const std::vector<MutableArray>& samples) {
  const double level = 0.1 / std::numbers::sqrt2;
  double peak = 0;
  for (const MutableArray& rows : samples) {
    for (const double value : std::span(rows.data<double>(), rows.size()))
      peak = std::max(peak, std::abs(value));
  }
  // Whatever lies between the places that were read is then left to the limiter.
  if (!std::isnormal(peak)) return 1e100;
  double squares = 0;
  double count = 0;
  for (const MutableArray& rows : samples) {
    for (const double value : std::span(rows.data<double>(), rows.size()))
      squares += (value / peak) * (value / peak);
    count += static_cast<double>(rows.size());
  }
  return std::min(level / std::sqrt(squares / count), soundCeiling) / peak;
}

}  // namespace

int waveformAxis(const Description& data) {
  if (data.rank() < 1 || data.rank() > 2 || !data.isKnown()) return -1;
  for (int axis = 0; axis < data.rank(); ++axis) {
    const Role other = data.rank() == 1 ? Role::none : roleOf(data.axes[1 - axis]);
    if (data.axes[axis].unit.inSeconds() && (other == Role::none || other == Role::channel)) return axis;
  }
  return -1;
}

Audible audible(const Tensor& data, double rate, double speed, std::optional<std::pair<double, double>> part,
                const Progress& progress) {
  const int axis = waveformAxis(data.description());
  if (axis < 0)
    throw InputError(
        "only a waveform can be played, which is time or time × channel, and this is {}; samples without a "
        "rate take fs=",
        summaryText(data.description()));
  if (!std::isnormal(speed) || speed < 0)
    throw InputError(concerning("speed"), "must be above 0, not {}", speed);
  const Axis& time = data.axis(axis);
  const double unit = time.unit.inSeconds().value_or(1);
  const double step = time.samplingInterval() * unit;
  if (step <= 0) throw InputError("its time must rise");
  const std::int64_t first = part ? time.countBefore(part->first / unit) : 0;
  const std::int64_t end = part ? time.countBefore(part->second / unit) : time.size;
  Array lines = (data.array().isInFile() ? data.array() : onHost(data.array(), progress.quiet()))
                    .withAxisMoved(axis, 0);
  if (lines.rank() == 1) lines = lines.withNewAxis(1);
  if (end <= first || lines.size() == 0) throw InputError("there are no samples to play");

  const double ratio = rate * step / speed;
  const double seconds = static_cast<double>(end - first) * step / speed;
  if (seconds * rate < 2 || seconds > 1e9)
    throw InputError(concerning("speed"), "at this one it would last {:.3g} s", seconds);
  Array frames = mixed(lines.sliced(0, first, end - first), progress);
  double reached = 1;
  // A fifth of a cent is near enough.
  while (std::abs(ratio / reached - 1) > 1.3e-4) {
    const auto [up, down] = stageToward(ratio / reached);
    const Description before{
        .axes = {{.name = "time", .size = frames.extent(0), .unit = Unit("s"), .spacing = 1 / down},
                 {.name = "channel", .size = frames.extent(1)}},
        .isLazy = frames.isInFile()};
    frames = execute(operationNamed("resample"), {Tensor(frames, before)}, {{"fs", up}, {"extend", false}},
                     {}, progress.quiet())[0]
                 .array();
    reached *= up / down;
  }
  const auto budget =
      static_cast<std::int64_t>(std::clamp((1 << 22) * ratio, 1024.0, static_cast<double>(1 << 19)));
  return {frames, time.coordinate(first) * unit, step / reached,
          gainFor(samplesOf(frames, budget, progress))};
}

}  // namespace td
