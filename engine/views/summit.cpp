#include "engine/views/summit.h"

#include <algorithm>

namespace td {
namespace {

/// The lobe of a window sin²ʰ is 1/(Γ(h+1+δ)·Γ(h+1−δ)) at δ bins from a tone: Hann's has h = 1, no window has
/// h = 0, and a large h gives a Gaussian. The neighbours' amplitudes, over the highest, settle both h and δ.
struct Lobe {
  Lobe(double before, double after)
      : order((before + after + 2 * before * after) / (2 * (1 - before * after))),
        offset((after - before) / (2 * (1 - before * after))) {}

  double gain() const {
    if (order > 50) return std::exp(offset * offset / (order + 0.5));
    return std::tgamma(order + 1 + offset) * std::tgamma(order + 1 - offset) /
           std::pow(std::tgamma(order + 1), 2);
  }

  double order;
  double offset;
};

}  // namespace

SummitFinder::SummitFinder(const Description& data, const ViewPlan& plan)
    : isSpectrum_(plan.x >= 0 && data.axes[plan.x].isFrequency() &&
                  (plan.part == Part::magnitude || !isComplex(data.type))),
      inDecibels_(data.isLevel() || plan.valueScale == Scale::decibels),
      exponent_(data.isPower() ? 0.5 : 1),
      window_(lookUp(data.attributes, "window")) {}

Summit SummitFinder::around(const Samples& samples, std::int64_t row, std::int64_t column) const {
  const Axis& axis = samples.columns();
  const auto valueAt = [&](std::int64_t offset) {
    return column + offset < 0 || column + offset >= axis.size ? gap : samples.valueAt(row, column + offset);
  };
  const auto [before, top, after] = std::array{valueAt(-1), valueAt(0), valueAt(1)};
  const double place = axis.coordinate(column);
  if (!axis.isEven() || axis.labels || !(before <= top && after <= top) || (before == top && after == top))
    return {place, top};
  if (!isSpectrum_ || (!inDecibels_ && std::min(before, after) < 0)) {
    const double offset = (after - before) / (2 * (2 * top - before - after));
    const double value = top + offset * (after - before) / 4;
    return std::isfinite(value) ? Summit{place + offset * axis.spacing, value} : Summit{place, top};
  }

  const auto relative = [&](double value) {
    return inDecibels_ ? std::pow(10, (value - top) / 20) : std::pow(value / top, exponent_);
  };
  if (window_ == "flattop") {
    // Its top is level already, and too flat to place the tone, which lies at the centre of its power.
    double power = 0;
    double moment = 0;
    for (int offset = -5; offset <= 5; ++offset) {
      const double share = std::fmax(std::pow(relative(valueAt(offset)), 2), 0);
      power += share;
      moment += share * offset;
    }
    return {place + std::clamp(moment / power, -1.0, 1.0) * axis.spacing, top};
  }
  Lobe lobe(relative(before), relative(after));
  // Without a window or padding, the lower neighbour lies on a side lobe, whose sign is the opposite.
  const Lobe bare(relative(before) * (before < after ? -1 : 1), relative(after) * (before < after ? 1 : -1));
  if ((window_.isNone() || window_ == "boxcar") && std::abs(bare.order) < 0.05) lobe = bare;
  return {place + lobe.offset * axis.spacing,
          inDecibels_ ? top + 20 * std::log10(lobe.gain()) : top * std::pow(lobe.gain(), 1 / exponent_)};
}

}  // namespace td
