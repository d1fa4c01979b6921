#pragma once

#include <functional>
#include <optional>
#include <span>

#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"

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
  /// An input as (batch…, samples), not yet loaded.
  Array lines(const Call& call, std::size_t operand = 0) const;
  /// (batch…, samples) in the order of `describe`.
  Array arranged(const Array& lines) const {
    return lines.withAxisMoved(static_cast<int>(batch.axes.size()), position);
  }

 private:
  AxisList axes_;
};

/// It reads by the block.
double countNonFinite(const Backend& backend, const Array& array, const Progress& progress);
/// Warns with the number of samples that are NaN or infinite, if there are any.
void warnOfNonFiniteSamples(const Call& call, std::string_view consequence);

/// Removes the mean from the last axis, and the best straight line against `along` if that is given. `output`
/// may be `input`.
void removeTrend(const Backend& backend, const Array& input, const MutableArray& output,
                 const std::optional<Axis>& along, const Progress& progress);

/// For host-only operations: hands `kernel` each line of the first input in double precision, with room for
/// `length` results. The real and imaginary parts of a complex line come one after the other.
using LineKernel = std::function<void(std::span<const double> input, std::span<double> output)>;
Array mapLines(const Call& call, const Signals& signals, std::int64_t length, const LineKernel& kernel);
/// The same for any (batch…, samples) with fractions, whose order of axes the result keeps.
MutableArray mapLines(const Call& call, const Array& lines, std::int64_t length, const LineKernel& kernel);

}  // namespace td
