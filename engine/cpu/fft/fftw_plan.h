#pragma once

#include <memory>
#include <string>

#include "engine/device/backend.h"
#include "engine/device/plan_cache.h"

namespace td {

std::string fftwVersion();

/// FFTW's vector code needs no more, and it treats all such addresses alike.
inline constexpr std::int64_t fftwAlignment = 16;

/// `count` out-of-place transforms of contiguous lines, the first of which is aligned on both sides.
struct LineTransform {
  FftKind kind;
  DType precision;  ///< float32 or float64.
  std::int64_t length;
  std::int64_t count;
  std::int64_t inputDistance;  ///< Between lines, in elements.
  std::int64_t outputDistance;
  int threads;
};

class FftwPlan : public CachedPlan {
 public:
  /// Safe from several threads at once. A complex-to-real transform destroys `input`; the others leave it.
  virtual void execute(void* input, void* output) const = 0;
};

/// From the plan cache.
std::shared_ptr<const FftwPlan> planFor(const LineTransform& transform);

}  // namespace td
