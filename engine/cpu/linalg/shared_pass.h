#pragma once

#include <cmath>

#include "engine/cpu/linalg/column_major.h"
#include "engine/cpu/vector/line_kernels.h"

namespace td {

template <class Element>
double lengthOf(const Element* values, std::int64_t count) {
  using Real = RealOf<Element>;
  return std::sqrt(lineKernels<Real>().sumOfSquares(reinterpret_cast<const Real*>(values),
                                                    isComplexElement<Element> ? 2 * count : count));
}

/// Whether a matrix of this norm can be squared without a thought for overflow or underflow.
template <class Element>
bool isOfOrdinaryScale(double norm) {
  const double bound = std::is_same_v<RealOf<Element>, float> ? 1e9 : 1e100;
  return norm < bound && norm > 1 / bound;
}

/// Vectors are loaded fastest from a multiple of this.
inline constexpr std::int64_t alignedElements = 8;

/// Calls `work(share, first, end)` for equal shares of the columns of a matrix, or of its lower triangle, and
/// returns their number. Each thread has one, which it is likely to find in its cache the next time.
template <class Element, class Work>
std::int64_t shareColumns(const Matrix<Element>& matrix, bool triangle, std::int64_t most, const Work& work) {
  constexpr std::int64_t leastBytes = 128 << 10;
  const std::int64_t shares = std::clamp<std::int64_t>(
      bytesFor<Element>(matrix.rows * matrix.columns) / (triangle ? 2 : 1) / leastBytes, 1, most);
  const auto edge = [&](std::int64_t share) {
    const double part = static_cast<double>(share) / static_cast<double>(shares);
    const double column = static_cast<double>(matrix.columns) * (triangle ? 1 - std::sqrt(1 - part) : part);
    return std::min(matrix.columns,
                    alignedElements * divideRoundingUp(std::llround(column), alignedElements));
  };
  parallelFor(shares, [&](std::int64_t share) { work(share, edge(share), edge(share + 1)); });
  return shares;
}

/// A product of a matrix and a vector, to which each share of the columns adds in a place of its own.
template <class Element>
class SharedPass {
 public:
  explicit SharedPass(std::int64_t rows)
      : totals_(alignedElements * divideRoundingUp(rows, alignedElements), threadCount()) {}

  /// `work(first, end, total)` adds the part of some columns. The sum lasts until the next pass.
  template <class Work>
  Element* run(const Matrix<Element>& matrix, bool triangle, const Work& work) const {
    const std::int64_t shares = shareColumns(matrix, triangle, totals_.columns,
                                             [&](std::int64_t share, std::int64_t first, std::int64_t end) {
                                               std::fill_n(totals_.at(0, share), matrix.rows, Element());
                                               if (first < end) work(first, end, totals_.at(0, share));
                                             });
    for (std::int64_t share = 1; share < shares; ++share)
      addMultiple<Element>(1, totals_.at(0, share), totals_.at(), matrix.rows);
    return totals_.at();
  }

 private:
  ColumnMajor<Element> totals_;
};

}  // namespace td
