#pragma once

#include <cuda/std/limits>

#include "plugins/cuda/kernels/maps.h"
#include "plugins/cuda/kernels/team.h"

namespace td::cuda {

template <class Element, bool multiplies>
struct Accumulation {
  using State = typename Traits<Element>::Wide;

  TD_ANYWHERE State none() const { return State(multiplies ? 1 : 0); }
  TD_ANYWHERE State of(Element value, std::int64_t /*place*/) const { return static_cast<State>(value); }
  TD_ANYWHERE State merged(State one, State other) const {
    if (!multiplies) return one + other;
    // A complex 1 times infinity would have a part that is NaN.
    if (hasTwoParts<Element> && (one == none() || other == none())) return one == none() ? other : one;
    return one * other;
  }
  TD_ANYWHERE void finish(void* output, std::int64_t place, State total) const {
    store(output, place, static_cast<Element>(total));
  }
};

template <class Element>
struct NonFiniteCount {
  using State = std::int64_t;

  TD_ANYWHERE State none() const { return 0; }
  TD_ANYWHERE State of(Element value, std::int64_t /*place*/) const { return isFinite(value) ? 0 : 1; }
  TD_ANYWHERE State merged(State one, State other) const { return one + other; }
  TD_ANYWHERE void finish(void* output, std::int64_t place, State count) const {
    store(output, place, static_cast<PartOf<Element>>(count));
  }
};

template <class Element>
struct Extreme {
  struct State {
    Element value;
    std::int64_t place;
  };
  Reduction function;

  TD_ANYWHERE State none() const { return {Element(), -1}; }
  TD_ANYWHERE State of(Element value, std::int64_t place) const { return {value, place}; }
  TD_ANYWHERE State merged(State one, State other) const {
    if (one.place < 0 || other.place < 0) return one.place < 0 ? other : one;
    if (isNaN(one.value) != isNaN(other.value)) return isNaN(one.value) ? one : other;
    if (isNaN(one.value) || one.value == other.value) return one.place < other.place ? one : other;
    const bool largest = function == Reduction::maximum || function == Reduction::placeOfMaximum;
    return (one.value > other.value) == largest ? one : other;
  }
  TD_ANYWHERE void finish(void* output, std::int64_t place, State best) const {
    function >= Reduction::placeOfMaximum ? store(output, place, best.place)
                                          : store(output, place, best.value);
  }
};

/// Blue's method: the squares of tiny and of huge values have sums of their own, at other scales.
template <class Element>
struct Norm {
  struct State {
    double tiny;
    double middle;
    double huge;
  };

  TD_ANYWHERE State none() const { return {}; }
  TD_ANYWHERE State of(Element value, std::int64_t /*place*/) const {
    if constexpr (hasTwoParts<Element>) {
      return merged(squared(value.real()), squared(value.imag()));
    } else {
      return squared(value);
    }
  }
  TD_ANYWHERE State merged(State one, State other) const {
    if constexpr (isSingle) return {0, one.middle + other.middle, 0};
    return {one.tiny + other.tiny, one.middle + other.middle, one.huge + other.huge};
  }
  TD_ANYWHERE void finish(void* output, std::int64_t place, State sums) const {
    const double middle = math::sqrt(sums.middle);
    const double others = math::hypot(math::sqrt(sums.tiny) / scale, math::sqrt(sums.huge) * scale);
    store(output, place, static_cast<PartOf<Element>>(isNaN(middle) ? middle : math::hypot(middle, others)));
  }

 private:
  static constexpr bool isSingle = sizeof(PartOf<Element>) == 4;
  static constexpr double scale = 0x1p600;

  TD_ANYWHERE static State squared(double part) {
    const double size = math::abs(part);
    if (!isSingle && size < 0x1p-480) return {size * scale * (size * scale), 0, 0};
    if (!isSingle && size > 0x1p480) return {0, 0, size / scale * (size / scale)};
    return {0, size * size, 0};
  }
};

template <class Element, class Fold>
TD_ANYWHERE void reducePart(const Reduce& kernel, std::int64_t index, const Team& team, Fold fold) {
  using State = typename Fold::State;
  const std::int64_t lines = kernel.lines.value;
  const std::int64_t part = kernel.lines.quotientOf(index);
  const std::int64_t line = index - part * lines;
  const std::int64_t step = kernel.parts * team.size;
  const auto at = kernel.walk(line);
  const State total = team.merge(fold, [&](int member) {
    const std::int64_t first = part * team.size + member;
    if (!kernel.earlier)
      return Share<Element>{kernel.input, at.of[1], kernel.stride, kernel.length, first, step}.folded(fold);
    State state = fold.none();
    for (std::int64_t place = first; place < kernel.length; place += step)
      state = fold.merged(state, load<State>(kernel.earlier, place * lines + line));
    return state;
  });
  team.each([&](int member) {
    if (member > 0) return;
    kernel.partials ? store(kernel.partials, index, total) : fold.finish(kernel.output, at.of[0], total);
  });
}

template <class Element>
TD_ANYWHERE void apply(const Reduce& kernel, std::int64_t index, const Team& team) {
  const auto with = [&](auto fold) { reducePart<Element>(kernel, index, team, fold); };
  if constexpr (!std::is_integral_v<Element>) {
    if (kernel.isNorm) return with(Norm<Element>{});
    if (kernel.function == Reduction::countNonFinite) return with(NonFiniteCount<Element>{});
  }
  if (kernel.function == Reduction::sum) return with(Accumulation<Element, false>{});
  if (kernel.function == Reduction::product) return with(Accumulation<Element, true>{});
  if constexpr (!hasTwoParts<Element>) with(Extreme<Element>{kernel.function});
}

/// The first of the largest magnitudes, where all from `ceiling` count as that.
template <class Element>
struct LargestMagnitude : Extreme<PartOf<Element>> {
  PartOf<Element> ceiling;

  TD_ANYWHERE auto of(Element value, std::int64_t place) const {
    const auto size = math::abs(value);
    return Extreme<PartOf<Element>>::of(size > ceiling ? ceiling : size, place);
  }
};

template <class Element>
TD_ANYWHERE void apply(const FindPhase& kernel, std::int64_t line, const Team& team) {
  using Real = PartOf<Element>;
  const auto at = kernel.walk(line);
  const auto shareOf = [&](int member) {
    return Share<Element>{kernel.input, at.of[1], kernel.stride, kernel.length, member, team.size};
  };
  const auto largestUpTo = [&](Real ceiling) {
    const LargestMagnitude<Element> fold{{Reduction::maximum}, ceiling};
    return team.merge(fold, [&](int member) { return shareOf(member).folded(fold); });
  };
  const Real largest = largestUpTo(math::numeric_limits<Real>::infinity()).value;
  const std::int64_t leader = largestUpTo(largest * static_cast<Real>(kernel.share)).place;
  team.each([&](int member) {
    if (member > 0) return;
    store(kernel.output, at.of[0],
          largest == 0 ? Element(1) : ofFraction(Unary::sign, shareOf(0).at(leader)));
  });
}

}  // namespace td::cuda
