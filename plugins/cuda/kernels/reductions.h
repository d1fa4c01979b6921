#pragma once

#include "plugins/cuda/kernels/elements.h"

namespace td::cuda {

// A fold makes a State of an element and its place, merges two, and stores the last one.

template <class Element>
struct Accumulation {
  using State = typename Traits<Element>::Wide;
  bool multiplies;

  TD_ANYWHERE State of(Element value, std::int64_t /*place*/) const { return static_cast<State>(value); }
  TD_ANYWHERE State merged(State one, State other) const { return multiplies ? one * other : one + other; }
  TD_ANYWHERE void finish(void* output, std::int64_t place, State total) const {
    store(output, place, static_cast<Element>(total));
  }
};

template <class Element>
struct NonFiniteCount {
  using State = std::int64_t;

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

  TD_ANYWHERE State of(Element value, std::int64_t place) const { return {value, place}; }
  TD_ANYWHERE State merged(State one, State other) const {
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

template <class Element, class Fold>
TD_ANYWHERE void reducePart(const Reduce& kernel, std::int64_t index, Fold fold) {
  using State = typename Fold::State;
  static_assert(sizeof(State) <= 16);
  const std::int64_t line = kernel.acrossLines ? index % kernel.lines : index / kernel.parts;
  const std::int64_t part = kernel.acrossLines ? index / kernel.lines : index % kernel.parts;
  const auto at = kernel.walk(line);
  State state{};
  for (std::int64_t place = part; place < kernel.length; place += kernel.parts) {
    const State next = kernel.earlier
                           ? load<State>(kernel.earlier, place * kernel.lines + line)
                           : fold.of(load<Element>(kernel.input, at.of[1] + place * kernel.stride), place);
    state = place == part ? next : fold.merged(state, next);
  }
  kernel.partials ? store(kernel.partials, part * kernel.lines + line, state)
                  : fold.finish(kernel.output, at.of[0], state);
}

template <class Element>
TD_ANYWHERE void apply(const Reduce& kernel, std::int64_t index) {
  if (kernel.function <= Reduction::product)
    return reducePart<Element>(kernel, index, Accumulation<Element>{kernel.function == Reduction::product});
  if constexpr (!std::is_integral_v<Element>) {
    if (kernel.function == Reduction::countNonFinite)
      return reducePart<Element>(kernel, index, NonFiniteCount<Element>{});
  }
  if constexpr (!hasTwoParts<Element>) reducePart<Element>(kernel, index, Extreme<Element>{kernel.function});
}

}  // namespace td::cuda
