#pragma once

// How kernels reach memory, and what they know of an element's type.

#include <cuda/std/cmath>
#include <cuda/std/complex>
#include <type_traits>

#include "plugins/cuda/kernels/kernels.h"

namespace td::cuda {

namespace math = ::cuda::std;

#ifdef __CUDACC__
TD_ANYWHERE inline void* reach(const void* address, std::int64_t, std::int64_t, bool) {
  return const_cast<void*>(address);
}
#else
/// Whoever runs the kernels on the host defines this, and so sees each access.
void* reach(const void* address, std::int64_t bytes, std::int64_t alignment, bool writes);
#endif

template <class Element>
TD_ANYWHERE Element* reachRun(const void* start, std::int64_t place, std::int64_t count) {
  constexpr auto size = static_cast<std::int64_t>(sizeof(Element));
  const auto* first = static_cast<const char*>(start) + place * size;
  return static_cast<Element*>(reach(first, count * size, alignof(Element), !std::is_const_v<Element>));
}

template <class Element>
TD_ANYWHERE Element load(const void* start, std::int64_t place) {
  return *reachRun<const Element>(start, place, 1);
}

template <class Element>
TD_ANYWHERE void store(void* start, std::int64_t place, Element value) {
  *reachRun<Element>(start, place, 1) = value;
}

template <class Element>
struct Traits {
  using Real = Element;
  /// What sums are accumulated in. Whole numbers wrap around.
  using Wide = std::conditional_t<std::is_integral_v<Element>, std::uint64_t, double>;
};

template <class Part>
struct Traits<math::complex<Part>> {
  using Real = Part;
  using Wide = math::complex<double>;
};

template <class Element>
using PartOf = typename Traits<Element>::Real;
template <class Element>
inline constexpr bool hasTwoParts = !std::is_same_v<PartOf<Element>, Element>;
/// The type to compute in so that an integer overflow wraps around, and is not undefined.
template <class Element>
using Wrapped = std::conditional_t<std::is_integral_v<Element>, std::uint64_t, Element>;

template <class Element>
TD_ANYWHERE Element conjugated(Element value) {
  if constexpr (hasTwoParts<Element>) value = math::conj(value);
  return value;
}

template <class Element>
TD_ANYWHERE bool isFinite(Element value) {
  return math::isfinite(math::real(value)) && math::isfinite(math::imag(value));
}

template <class Element>
TD_ANYWHERE bool isNaN(Element value) {
  if constexpr (std::is_floating_point_v<Element>) {
    return math::isnan(value);
  } else {
    return false;
  }
}

}  // namespace td::cuda
