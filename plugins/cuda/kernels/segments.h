#pragma once

#include "plugins/cuda/kernels/reductions.h"

namespace td::cuda {

/// The sum of each element's height above `mean`, times its distance from the `middle` place.
template <class Element>
struct Moment : Accumulation<Element, false> {
  using State = typename Traits<Element>::Wide;
  State mean;
  double middle;

  TD_ANYWHERE State of(Element value, std::int64_t place) const {
    return (static_cast<State>(value) - mean) * (static_cast<double>(place) - middle);
  }
};

template <class Element>
TD_ANYWHERE void apply(const Taper& kernel, std::int64_t segment, const Team& team) {
  using Wide = typename Traits<Element>::Wide;
  const auto at = kernel.walk(segment);
  const auto shareOf = [&](int member) {
    return Share<Element>{kernel.input, at.of[1], kernel.stride, kernel.length, member, team.size};
  };
  const auto total = [&](auto fold) {
    return team.merge(fold, [&](int member) { return shareOf(member).folded(fold); });
  };
  const auto count = static_cast<double>(kernel.length);
  const double middle = (count - 1) / 2;
  const Wide mean = kernel.removesMean ? total(Accumulation<Element, false>{}) / count : Wide();
  const auto write = [&](auto detrended) {
    team.each([&](int member) {
      shareOf(member).forEach([&](Element value, std::int64_t place) {
        store(kernel.output, at.of[0] + place,
              detrended(value, place) * load<PartOf<Element>>(kernel.weights, place));
      });
      for (std::int64_t place = kernel.length + member; place < kernel.paddedLength; place += team.size)
        store(kernel.output, at.of[0] + place, Element());
    });
  };
  if (!kernel.removesSlope)
    return write([level = static_cast<Element>(mean)](Element value, std::int64_t) { return value - level; });
  const Wide slope = total(Moment<Element>{{}, mean, middle}) / (count * (count * count - 1) / 12);
  write([&](Element value, std::int64_t place) {
    return static_cast<Element>(static_cast<Wide>(value) - mean -
                                slope * (static_cast<double>(place) - middle));
  });
}

template <class Real>
TD_ANYWHERE void apply(const SumPowers& kernel, std::int64_t index) {
  using Complex = math::complex<Real>;
  const std::int64_t bins = kernel.bins.value;
  const std::int64_t sum = kernel.bins.quotientOf(index);
  const std::int64_t bin = index - sum * bins;
  const auto at = kernel.walk(sum);
  double total = 0;
  Share<Complex>{kernel.spectra, at.of[0] + bin, bins, kernel.pool, 0, 1}.forEach(
      [&](Complex value, std::int64_t) {
        total += value.real() * value.real() + value.imag() * value.imag();
      });
  const double factor = bin > 0 && bin <= kernel.lastTwinned ? kernel.twinFactor : 1;
  store(kernel.output, at.of[1] + bin, static_cast<Real>(total * factor));
}

}  // namespace td::cuda
