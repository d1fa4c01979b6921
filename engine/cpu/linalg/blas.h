#pragma once

// BLAS and LAPACK on matrices whose columns are contiguous.

#include <limits>

#include "engine/base/error.h"
#include "engine/base/machine/openblas.h"
#include "engine/cpu/linalg/matrix.h"

namespace td {

inline void requireLapackSize(std::int64_t rows, std::int64_t columns, std::int64_t largestArray) {
  if (largestArray > std::numeric_limits<int>::max())
    throw UnsupportedError("a {}×{} matrix is beyond LAPACK's 32-bit sizes", rows, columns);
}

/// BLAS takes a complex factor by its address.
template <class Element>
auto blasFactor(const Element& value) {
  if constexpr (isComplexElement<Element>) {
    return &value;
  } else {
    return value;
  }
}

/// output = factor·product + kept·output
struct Update {
  int factor = 1;
  int kept = 0;
};
inline constexpr Update subtracting{-1, 1};

inline constexpr CBLAS_TRANSPOSE asItIs = CblasNoTrans;
inline constexpr CBLAS_TRANSPOSE asAdjoint = CblasConjTrans;

template <class Element>
void multiply(const Matrix<Element>& left, CBLAS_TRANSPOSE leftForm, const Matrix<Element>& right,
              CBLAS_TRANSPOSE rightForm, const Matrix<Element>& output, Update update = {}) {
  const auto pitchOf = [](const Matrix<Element>& each) {
    return static_cast<int>(std::max<std::int64_t>(each.columnStride, 1));
  };
  TD_BLAS(Element, gemm)(
      CblasColMajor, leftForm, rightForm, static_cast<int>(output.rows), static_cast<int>(output.columns),
      static_cast<int>(leftForm == asItIs ? left.columns : left.rows),
      blasFactor(static_cast<Element>(update.factor)), left.start, pitchOf(left), right.start, pitchOf(right),
      blasFactor(static_cast<Element>(update.kept)), output.start, pitchOf(output));
}

/// An empty matrix leaves the output as it is.
template <class Element>
void multiply(const Matrix<Element>& matrix, CBLAS_TRANSPOSE form, const Element* vector, Element* output,
              Update update = {}) {
  TD_BLAS(Element, gemv)(CblasColMajor, form, static_cast<int>(matrix.rows), static_cast<int>(matrix.columns),
                         blasFactor(static_cast<Element>(update.factor)), matrix.start,
                         static_cast<int>(matrix.columnStride), vector, 1,
                         blasFactor(static_cast<Element>(update.kept)), output, 1);
}

template <class Element>
void addMultiple(Element factor, const Element* values, Element* output, std::int64_t count) {
  TD_BLAS(Element, axpy)(static_cast<int>(count), blasFactor(factor), values, 1, output, 1);
}

template <class Element>
void scaleBy(Element factor, Element* values, std::int64_t count) {
  TD_BLAS(Element, scal)(static_cast<int>(count), blasFactor(factor), values, 1);
}

}  // namespace td
