#pragma once

#include <atomic>

#include "engine/ops/common/algebra.h"

namespace td {

/// Reduces by halves: on all threads, with pairwise accuracy, and a block at a time from a file.
class Reducer {
 public:
  /// What is reduced for a block, given the part of `beside` that goes with it.
  using Terms = std::function<Array(const Array& block, const Array& beside)>;
  /// Nothing stands for the Euclidean norm, whose squares neither overflow nor underflow.
  using Function = std::optional<Reduction>;

  /// `input` is multiplied by `scale`.
  Reducer(const Call& call, Array input, AxisList axes, bool skipNan = false, double scale = 1);

  /// With the reduced axes kept at length 1. Where NaN is skipped, `neutral` stands in for its terms.
  Array operator()(Function function, DType from, DType to, double neutral, const Terms& terms = {},
                   const std::optional<Array>& beside = {}) const;
  /// How many elements count towards each result.
  Array counts(DType type) const;
  /// These two give a result that fits, although its sums may not.
  Array mean() const;
  /// The root mean square: about the mean, with this many degrees of freedom lost, or else about zero.
  Array spread(std::optional<double> lost = {}) const;

  const Algebra algebra;

 private:
  void reduce(Function function, const Terms& terms, const Array& input, const Array& beside,
              const MutableArray& output, const Progress& progress) const;
  Array plainMean() const;
  Array plainSpread(std::optional<double> lost, bool byNorm) const;
  Array withoutOverflow(const std::function<Array(const Reducer&)>& measure) const;

  const Call& call_;
  Array input_;
  AxisList axes_;
  bool skip_;
  double scale_;
  mutable std::atomic<double> done_ = 0;
};

}  // namespace td
