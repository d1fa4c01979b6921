#pragma once

#include <optional>

#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/signal/line_blocks.h"

namespace td {

void declareRate(Declaration& d, std::optional<double>& rate);

/// An operation's inputs as lines along an axis, with their other axes broadcast to one batch.
struct Signals {
  /// `rate` overrules that of the axis. Throws InputError if two signals have different rates.
  Signals(const std::vector<Description>& inputs, AxisSetting& setting, std::optional<double> rate = {},
          Role preferred = Role::time);

  /// The axis of each input. One without calibration takes the spacing of the other.
  std::vector<Axis> sampled;
  std::vector<bool> calibrated;  ///< Whether each was, as it came.
  Alignment batch;
  /// Where that axis lies among those of the batch.
  int position;
  /// The common type, with fractions.
  DType type;

  std::int64_t length() const { return sampled[0].size; }
  /// Samples per second, or per unit of another axis. Throws InputError if the axis has gaps.
  double rate() const;
  Shape batchShape(const Shape& tail = {}) const;

  /// The batch with `along` in the place of the signals' axis, and the first input's unit and kind.
  Description describe(const Request& request, Axis along, DType resultType) const;
  /// The same for a result whose samples stay where they are.
  Description describe(const Request& request) const;
  /// An input as (batch…, samples), not yet loaded.
  Array lines(const Call& call, std::size_t operand = 0) const;
  std::vector<Array> allLines(const Call& call) const;
  /// (batch…, samples) in the order of `describe`.
  Array arranged(const Array& lines) const {
    return lines.withAxisMoved(static_cast<int>(batch.axes.size()), position);
  }

 private:
  AxisList axes_;
};

/// Warns with the number of samples that are NaN or infinite, if there are any. A lazy result has not seen
/// them.
void warnOfNonFiniteSamples(const Call& call, std::string_view consequence);
void warnOfNonFiniteSamples(const Call& call, double count, std::string_view consequence);

/// The frequency that zero stands for, in complex samples.
double carrierOf(const Request& request, const Signals& signals);

/// The coordinates less their mean, as a unit vector. Positions stand in for those of an even axis.
Array unitRamp(const Axis& axis);

/// Removes the mean from the last axis, and the best straight line against `along` if that is given. `output`
/// may be `input`.
void removeTrend(const Backend& backend, const Array& input, const MutableArray& output,
                 const std::optional<Axis>& along, const Progress& progress);

/// Adds whole periods, so that no step exceeds half of one. It is carried across what is not finite.
void unwrapLine(double period, std::span<const double> input, std::span<double> output);

/// Hands `kernel` each line of the first input, with room for `length` results.
Array mapLines(const Call& call, const Signals& signals, std::int64_t length, const LineKernel& kernel);

}  // namespace td
