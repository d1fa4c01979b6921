#pragma once

// Work on (batch…, samples), a block of lines at a time.

#include <span>

#include "engine/ops/common/algebra.h"
#include "engine/tensor/computed.h"

namespace td {

/// A part of a result that is to be written.
struct LineBlock {
  Algebra algebra;
  Array lines;  ///< Those of the block's batch, at their whole length, and not yet loaded.
  Span span;    ///< Of the result.
  const Shape& start;
  const MutableArray& result;

  void write(const Array& values) const { algebra.backend.copy(values, result, algebra.quiet); }
};

/// What a result needs of its input: so many samples on each side, and so many for each of its own.
struct Reach {
  std::int64_t samples = 0;
  double density = 1;
};

/// Lines of `length` and `type`, which on the host are computed as they are read. `work` owns what it uses.
Array alongLines(const Algebra& algebra, const Array& lines, std::int64_t length, DType type, Reach reach,
                 std::function<void(const LineBlock&)> work);

/// For host-only operations: gets each line in double precision, with room for its result. The real and
/// imaginary parts of a complex line come one after the other.
using LineKernel = std::function<void(std::span<const double> input, std::span<double> output)>;
/// Both have one type with fractions, and are in memory.
void forEachLine(const Array& lines, const MutableArray& results, const Progress& progress,
                 const LineKernel& kernel);
/// The same into new lines of `length`.
MutableArray mapLines(const Algebra& algebra, const Array& lines, std::int64_t length,
                      const LineKernel& kernel);

/// It reads by the block.
double countNonFinite(const Backend& backend, const Array& array, const Progress& progress);

/// `lines` times exp(2πi·`frequency`·n) and `gain`, as the complex `type`.
Array mixed(const Algebra& algebra, const Array& lines, DType type, double frequency, double gain = 1);

}  // namespace td
