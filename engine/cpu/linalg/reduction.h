#pragma once

#include <vector>

#include "engine/cpu/linalg/column_major.h"

namespace td {

/// Householder's reduction of a matrix to two diagonals, on all threads. The reflectors take the matrix's
/// place, as LAPACK leaves them.
template <class Element>
struct Reduced {
  /// Of a matrix that is not wide. It becomes an upper one.
  static Reduced toBidiagonal(const ColumnMajor<Element>& matrix, const Progress& progress);
  /// Of the lower triangle of a Hermitian one. What lies above must be finite.
  static Reduced toTridiagonal(const ColumnMajor<Element>& matrix, const Progress& progress);

  explicit Reduced(std::int64_t side) : diagonal(side), beside(side), leftFactors(side), rightFactors(side) {}

  std::vector<double> diagonal;
  std::vector<double> beside;
  std::vector<Element> leftFactors;
  std::vector<Element> rightFactors;
};

}  // namespace td
