#pragma once

#include <optional>

#include "engine/ops/common/algebra.h"

namespace td {

/// Anderson's acceleration of an iteration, on float64 vectors on the host.
class Extrapolation {
 public:
  Extrapolation(const Algebra& host, std::int64_t length);

  /// Where to go on from, after the iteration has led from `start` to `end`. Nothing while it knows too
  /// little.
  std::optional<Array> after(const Array& start, const Array& end);
  void forget() { count_ = -1; }

 private:
  static constexpr std::int64_t depth = 5;

  Algebra host_;
  /// From each round to the next, the change of its end and of its move. The rows are used in turn.
  MutableArray endChanges_;
  MutableArray moveChanges_;
  Array end_;
  Array move_;
  std::int64_t count_ = -1;
};

}  // namespace td
