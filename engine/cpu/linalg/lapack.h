#pragma once

#include <complex>
#include <limits>
#include <tuple>

#include "engine/base/error.h"

#include "engine/base/lapacke.h"

namespace td {

inline void requireLapackSize(std::int64_t rows, std::int64_t columns, std::int64_t largestArray) {
  if (largestArray > std::numeric_limits<int>::max())
    throw UnsupportedError("a {}×{} matrix is beyond LAPACK's 32-bit sizes", rows, columns);
}

/// The room for a matrix that LAPACK reduces in place. OpenBLAS's complex gemv reads one step beyond the end
/// of a strided vector, which for a row is a whole column further on.
constexpr std::int64_t withSpareColumn(std::int64_t rows, std::int64_t columns) {
  return rows * (columns + 1);
}

/// The one of LAPACK's s, d, c and z routines that takes `Element`.
template <class Element, class... Routines>
constexpr auto routineFor(Routines... routines) {
  constexpr bool real = std::is_floating_point_v<Element>;
  constexpr bool single = std::is_same_v<decltype(std::real(Element{})), float>;
  return std::get<(real ? 0 : 2) + (single ? 0 : 1)>(std::tuple(routines...));
}

}  // namespace td

#define TD_LAPACK(Element, name)                                                                  \
  td::routineFor<Element>(LAPACKE_s##name##_work, LAPACKE_d##name##_work, LAPACKE_c##name##_work, \
                          LAPACKE_z##name##_work)
