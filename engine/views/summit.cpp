#include "engine/views/summit.h"

#include <algorithm>
#include <numbers>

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

/// Without a window the lobe is a sinc, `width` bins from its top to its first zero. Gives the distance of
/// the tone towards the higher neighbour, and the gain.
std::pair<double, double> topOfSinc(double neighbour, double width) {
  const auto sinc = [&](double bins) {
    return bins == 0 ? 1 : std::sin(std::numbers::pi * bins / width) / (std::numbers::pi * bins / width);
  };
  double offset = 0.25;
  for (int halving = 3; halving < 40; ++halving)
    offset += std::ldexp(sinc(1 - offset) / sinc(offset) < neighbour ? 1 : -1, -halving);
  return {offset, 1 / sinc(offset)};
}

}  // namespace

SummitFinder::SummitFinder(const Description& data, const ViewPlan& plan)
    : isSpectrum_(plan.x >= 0 && data.axes[plan.x].isFrequency() &&
                  (plan.part == Part::magnitude || !isComplex(data.type))),
      inDecibels_(data.isLevel() || plan.valueScale == Scale::decibels),
      exponent_(data.isPower() ? 0.5 : 1),
      window_(lookUp(data.attributes, "window")) {
  if (const Value& width = lookUp(data.attributes, "enbw"); isSpectrum_ && width.isNumber())
    noiseBandwidth_ = std::clamp(width.real() / std::abs(data.axes[plan.x].spacing), 1.0, 256.0);
}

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
    const auto reach = static_cast<int>(std::ceil(1.4 * std::max(noiseBandwidth_, 3.5)));
    for (int offset = -reach; offset <= reach; ++offset) {
      const double share = std::fmax(std::pow(relative(valueAt(offset)), 2), 0);
      power += share;
      moment += share * offset;
    }
    return {place + std::clamp(moment / power, -reach / 5.0, reach / 5.0) * axis.spacing, top};
  }
  const Lobe lobe(relative(before), relative(after));
  auto [offset, gain] = std::pair(lobe.offset, lobe.gain());
  // A plain FFT says nothing of itself. Unpadded, its lower neighbour lies on a side lobe of the opposite
  // sign.
  const auto [lower, higher] = std::minmax({relative(before), relative(after)});
  if (window_ == "boxcar" || (window_.isNone() && std::abs(Lobe(-lower, higher).order) < 0.05)) {
    std::tie(offset, gain) = topOfSinc(higher, std::max(noiseBandwidth_, 1.0));
    if (before > after) offset = -offset;
  }
  return {place + offset * axis.spacing,
          inDecibels_ ? top + 20 * std::log10(gain) : top * std::pow(gain, 1 / exponent_)};
}

}  // namespace td
