// What measurements share: reading lines on the host, and giving figures for each.
#pragma once

#include <cmath>
#include <limits>

#include "engine/ops/signal/signals.h"

namespace td {

inline constexpr double noNumber = std::numeric_limits<double>::quiet_NaN();

/// Of (batch…, samples), or with `coreRank` axes after the batch, counted in row-major order.
template <class Lines>
Lines lineAt(Lines lines, std::int64_t index, int coreRank = 1) {
  for (int axis = lines.rank() - 1 - coreRank; axis >= 0; --axis) {
    const std::int64_t extent = lines.extent(axis);
    lines = lines.selected(axis, index % extent);
    index /= extent;
  }
  return lines;
}

std::int64_t lineCount(const Array& lines);

/// Gets the stretches of each line in order, and several lines at once. A complex sample counts as its
/// magnitude.
using StretchVisitor =
    std::function<void(std::int64_t line, std::int64_t first, std::span<const double> samples)>;
/// Memory does not grow with the lines, which may stay in their file.
void forEachStretch(const Array& lines, const Progress& progress, const StretchVisitor& visit);

/// Of the samples that are finite.
struct Moments {
  long double count = 0;
  long double mean = 0;
  long double second = 0;  ///< Sums of powers about the mean.
  long double third = 0;
  long double fourth = 0;
  double least = noNumber;
  double most = noNumber;

  void add(std::span<const double> samples);
  double meanSquare() const { return static_cast<double>(mean * mean + second / count); }
};
std::vector<Moments> momentsOf(const Array& lines, const Progress& progress);
/// Warns of the samples that they left out.
void warnOfLeftOut(const Call& call, const Signals& signals, const std::vector<Moments>& moments);

/// One number for each line, in the input's unit to the power `exponent`.
Description describeFigure(const Request& request, const Signals& signals, double exponent);
/// The same in a unit that has nothing to do with the input's.
Description describeFigure(const Signals& signals, Unit unit, Kind kind);
/// The outputs of a call, from the values of each in row-major order.
std::vector<Array> figuresOf(const Call& call, const std::vector<std::vector<double>>& values);

/// Throws InputError with `reason` if no line `succeeded`, and warns if only some did.
void requireSome(const Call& call, const std::vector<char>& succeeded, const std::string& reason);
/// Throws InputError unless the signals are real samples, and if `inSeconds`, along time with a unit.
void requireWaveform(const Request& request, const Signals& signals, bool inSeconds);

/// Another operation on (batch…, samples) that lie along `axis`.
std::vector<Tensor> appliedToLines(const char* operation, const Array& lines, Axis axis, Arguments arguments,
                                   const Progress& progress);

}  // namespace td
