#include "engine/ops/fitting/voigt.h"

#include <cerf.h>
#include <algorithm>
#include <complex>
#include <numbers>

namespace td {

VoigtProfile::VoigtProfile(double shape)
    : shape_(std::clamp(shape, 0.0, mostLorentzian)), centre_(unscaled(0)) {
  // The half width lies between 0.8 and 1, from where Newton's method needs no more than this.
  for (int round = 0; round < 6; ++round) {
    const Point point = ofUnitHeight(halfWidth_);
    halfWidth_ -= (point.value - 0.5) / point.byPlace;
    halfWidthByShape_ = -point.byShape / point.byPlace;
  }
}

VoigtProfile::Point VoigtProfile::unscaled(double place) const {
  using namespace std::complex_literals;
  const double scale = std::sqrt(std::numbers::ln2) / (1 - shape_);
  const std::complex<double> z(place * scale, shape_ * scale);
  const std::complex<double> w(re_w_of_z(z.real(), z.imag()), im_w_of_z(z.real(), z.imag()));
  const std::complex<double> slope = 2.0 * (1i * std::numbers::inv_sqrtpi - z * w);
  return {w.real(), slope.real() * scale, (slope * (1i * scale + z / (1 - shape_))).real()};
}

VoigtProfile::Point VoigtProfile::ofUnitHeight(double place) const {
  const Point point = unscaled(place);
  const double value = point.value / centre_.value;
  return {value, point.byPlace / centre_.value, (point.byShape - value * centre_.byShape) / centre_.value};
}

VoigtProfile::Point VoigtProfile::operator()(double place) const {
  const Point point = ofUnitHeight(2 * place * halfWidth_);
  return {point.value, 2 * halfWidth_ * point.byPlace,
          point.byShape + 2 * place * halfWidthByShape_ * point.byPlace};
}

}  // namespace td
