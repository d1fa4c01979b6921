#pragma once

#include "engine/cpu/linalg/matrix.h"

namespace td {

/// Two products with a matrix for one reading of it, which is what they cost. Its columns are contiguous.
template <class Element>
struct ColumnPasses {
  /// dots = Aᴴ·with, then weights += factor·dots, then total += A·weights.
  void (*thereAndBack)(const Matrix<Element>& matrix, const Element* with, Element* dots, Element factor,
                       Element* weights, Element* total);
  /// total += H·with, for the part of a Hermitian H that lies in these first columns of its lower triangle,
  /// and in their mirror image.
  void (*hermitian)(const Matrix<Element>& columns, const Element* with, Element* total);
};

template <class Element>
const ColumnPasses<Element>& columnPasses();

/// Σ weights/(poles − at), and its derivative.
std::pair<double, double> sumOfFractions(const double* weights, const double* poles, double at,
                                         std::int64_t count);

}  // namespace td
