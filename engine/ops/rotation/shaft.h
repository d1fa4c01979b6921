#pragma once

#include "engine/ops/measure/measuring.h"

namespace td {

/// How far a shaft has turned at each sample of the first input, from the speed that is the second.
class Shaft {
 public:
  /// Throws InputError if the descriptions cannot go together.
  static void check(const Request& request, const Signals& signals);
  /// It covers the time that both inputs have, without a standstill at either end. Throws InputError.
  Shaft(const Call& call, const Signals& signals);

  struct Moment {
    double place;  ///< In samples.
    double speed;  ///< In turns per sample.
  };
  /// When it has made so many turns.
  Moment at(double turns) const;

  double turns() const { return end_ - start_; }
  double topSpeed() const { return topSpeed_; }

 private:
  struct Knot {
    double place;
    double speed;
    double turns;
  };

  void readKnots(const Call& call, const Signals& signals);
  double turnsAt(double place) const;

  std::vector<Knot> knots_;  ///< The speed is linear between them.
  double start_ = 0;
  double end_ = 0;
  double topSpeed_ = 0;
};

/// Of the rate, the share that resampling leaves unchanged.
inline constexpr double passedShare = 0.39;

/// `lines` at `perTurn` even steps of each turn, without the orders that would alias. They are computed as
/// they are read.
Array linesByAngle(const Algebra& algebra, const Array& lines, DType type,
                   const std::shared_ptr<const Shaft>& shaft, std::int64_t perTurn);

}  // namespace td
