#pragma once

#include "engine/base/memory.h"
#include "engine/cpu/fft/fft_lines.h"
#include "engine/cpu/vector/lane_fft.h"
#include "engine/device/plan_cache.h"

namespace td {

/// For many lines at once, of a length with no prime factor above 13.
template <class Real>
class LanePlan final : public CachedPlan {
 public:
  /// For complex lines of `length`, or real ones of twice that. Null where FFTW is the better.
  static std::shared_ptr<const LanePlan> of(std::int64_t length);

  explicit LanePlan(std::int64_t length);
  std::int64_t bytes() const override { return bytesFor<std::complex<Real>>(2 * schedule_.length); }

  /// Real lines must be contiguous.
  template <class In, class Out>
  void run(FftKind kind, Lines<In> from, std::int64_t given, Lines<Out> to, std::int64_t count,
           Real scale = 1, bool streamed = false) const {
    const std::int64_t length = schedule_.length;
    transformInLanes<Real>(
        schedule_,
        {kind, pairLinesOf(from, kind == FftKind::complexToReal ? given : length),
         pairLinesOf(to, length + (kind == FftKind::realToComplex ? 1 : 0)), count, scale, streamed});
  }

 private:
  template <class Element>
  static PairLines<Real> pairLinesOf(Lines<Element> lines, std::int64_t length) {
    return {reinterpret_cast<Real*>(lines.start), (isComplexElement<Element> ? 2 : 1) * lines.distance,
            2 * lines.stride, length};
  }

  LaneSchedule<Real> schedule_;
};

}  // namespace td
