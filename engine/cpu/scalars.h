#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "engine/tensor/dtype.h"

namespace td {

/// The type to compute in so that an integer overflow wraps around, as in NumPy, and is not undefined.
template <class Element>
using Wrapping = std::conditional_t<std::is_integral_v<Element>, std::uint64_t, Element>;

/// As std::abs, which for a complex value is several times as slow for its care of overflow.
template <class Element>
auto absoluteOf(Element value) {
  if constexpr (isComplexElement<Element>) {
    const double square = double{value.real()} * value.real() + double{value.imag()} * value.imag();
    if (square > 1e-290 && square < 1e290) return static_cast<RealOf<Element>>(std::sqrt(square));
  }
  return std::abs(value);
}

}  // namespace td
