#pragma once

#include "plugins/cuda/kernels/elimination.h"
#include "plugins/cuda/kernels/maps.h"
#include "plugins/cuda/kernels/matrices.h"
#include "plugins/cuda/kernels/moves.h"
#include "plugins/cuda/kernels/reductions.h"
#include "plugins/cuda/kernels/segments.h"

namespace td::cuda {

/// A kernel for one type of element.
template <class Given, class Element>
struct Functor {
  static constexpr bool inTeams = requires { &Given::teamSize; };
  Given given;

  TD_ANYWHERE void operator()(std::int64_t index) const { apply<Element>(given, index); }
  TD_ANYWHERE void operator()(std::int64_t index, const Team& team) const {
    apply<Element>(given, index, team);
  }
};

struct alignas(16) SixteenBytes {
  std::uint64_t halves[2];
};

/// Returns `run` of the functor for the kernel's type.
template <class Given, class Run>
cudaError_t withFunctor(const Given& given, const Run& run) {
  const auto [kind, size] = given.type;
  if constexpr (Given::types == Types::bySize) {
    if (size == 1) return run(Functor<Given, std::uint8_t>{given});
    if (size == 2) return run(Functor<Given, std::uint16_t>{given});
    if (size == 4) return run(Functor<Given, std::uint32_t>{given});
    if (size == 8) return run(Functor<Given, std::uint64_t>{given});
    if (size == 16) return run(Functor<Given, SixteenBytes>{given});
  } else {
    if (kind == 'f' && size == 4) return run(Functor<Given, float>{given});
    if (kind == 'f' && size == 8) return run(Functor<Given, double>{given});
  }
  if constexpr (Given::types == Types::fractional || Given::types == Types::withKernels) {
    if (kind == 'c' && size == 8) return run(Functor<Given, math::complex<float>>{given});
    if (kind == 'c' && size == 16) return run(Functor<Given, math::complex<double>>{given});
  }
  if constexpr (Given::types == Types::withKernels) {
    if (kind == 'b') return run(Functor<Given, bool>{given});
    if (kind == 'i' && size == 4) return run(Functor<Given, std::int32_t>{given});
    if (kind == 'i' && size == 8) return run(Functor<Given, std::int64_t>{given});
  }
  return cudaErrorInvalidDeviceFunction;
}

}  // namespace td::cuda
