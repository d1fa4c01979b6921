#pragma once

#include <cstdint>
#include <type_traits>

namespace td {

/// The type to compute in so that an integer overflow wraps around, as in NumPy, and is not undefined.
template <class Element>
using Wrapping = std::conditional_t<std::is_integral_v<Element>, std::uint64_t, Element>;

}  // namespace td
