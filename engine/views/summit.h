#pragma once

#include "engine/views/samples.h"

namespace td {

struct Summit {
  double place;
  double value;  ///< In the unit of the samples' values.
};

/// Finds the top of a peak between its samples.
class SummitFinder {
 public:
  SummitFinder(const Description& data, const ViewPlan& plan);

  /// The sample itself, unless it stands above both neighbours on an even axis.
  Summit around(const Samples& samples, std::int64_t row, std::int64_t column) const;

 private:
  bool isSpectrum_;
  bool inDecibels_;
  double exponent_;  ///< From a value to an amplitude.
  Value window_;
  double noiseBandwidth_ = 0;  ///< In bins, which padding makes narrower. 0 if it is not known.
};

}  // namespace td
