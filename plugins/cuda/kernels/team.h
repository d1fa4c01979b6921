#pragma once

#include "plugins/cuda/kernels/elements.h"

namespace td::cuda {

struct alignas(16) Slot {
  std::byte bytes[stateBytes];
};

/// Threads that compute one index together, in phases. What lies between phases is run by all of them on a
/// card and once on the host, so it must not write. All teams of a kernel must have the same number of
/// phases.
struct Team {
  int size;     ///< A power of two, up to `threadsPerBlock`.
  Slot* slots;  ///< One for each member.
  bool idle;    ///< It only fills up the last block.

  /// Calls `phase` for each member, and waits for all.
  template <class Phase>
  TD_ANYWHERE void each(const Phase& phase) const {
#ifdef __CUDA_ARCH__
    if (!idle) phase(static_cast<int>(threadIdx.x) & (size - 1));
    size > warpSize ? __syncthreads() : __syncwarp();
#else
    for (int turn = 0; turn < size; ++turn) phase(static_cast<int>(shuffled(turn, size)));
#endif
  }

  /// Merges what `own` gives for each member.
  template <class Fold, class Own>
  TD_ANYWHERE typename Fold::State merge(const Fold& fold, const Own& own) const {
    using State = typename Fold::State;
    static_assert(sizeof(State) <= stateBytes);
    auto* states = reinterpret_cast<State*>(slots);
    each([&](int member) { states[member] = own(member); });
    for (int half = size / 2; half > 0; half /= 2) {
      each([&](int member) {
        if (member < half) states[member] = fold.merged(states[member], states[member + half]);
      });
    }
    const State total = states[0];
    each([](int) {});  // All have read it before the slots are used again.
    return total;
  }

  /// Threads run in no order, so on the host a kernel that relies on one goes wrong in the odd or the even.
  TD_ANYWHERE static std::int64_t shuffled(std::int64_t turn, std::int64_t count) {
    return 2 * turn < count ? 2 * turn : 2 * (count - turn) - 1;
  }
};

/// Every `step`th element of a line, from `first`.
template <class Element>
struct Share {
  const void* input;
  std::int64_t start;
  std::int64_t stride;
  std::int64_t length;
  std::int64_t first;
  std::int64_t step;

  /// Calls `visit` with each element and its place. It loads several ahead, as each takes long to arrive.
  template <class Visit>
  TD_ANYWHERE void forEach(const Visit& visit) const {
    constexpr int ahead = sizeof(Element) <= 4 ? 8 : 4;
    std::int64_t place = first;
    for (; place + (ahead - 1) * step < length; place += ahead * step) {
      Element values[ahead];
      for (int turn = 0; turn < ahead; ++turn) values[turn] = at(place + turn * step);
      for (int turn = 0; turn < ahead; ++turn) visit(values[turn], place + turn * step);
    }
    for (; place < length; place += step) visit(at(place), place);
  }

  /// A fold has a State for no elements, makes one of an element and its place, and merges two.
  template <class Fold>
  TD_ANYWHERE typename Fold::State folded(const Fold& fold) const {
    typename Fold::State state = fold.none();
    forEach([&](Element value, std::int64_t place) { state = fold.merged(state, fold.of(value, place)); });
    return state;
  }

  TD_ANYWHERE Element at(std::int64_t place) const { return load<Element>(input, start + place * stride); }
};

}  // namespace td::cuda
