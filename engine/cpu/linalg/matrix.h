#pragma once

#include <algorithm>

#include "engine/tensor/strided_loop.h"

namespace td {

/// Unlike std::conj, it leaves a real value real.
template <class Element>
Element conjugateOf(Element value) {
  if constexpr (isComplexElement<Element>) value = std::conj(value);
  return value;
}

/// One matrix of a batch, where it lies.
template <class Element>
struct Matrix {
  Element* start;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t rowStride;
  std::int64_t columnStride;

  Element& operator()(std::int64_t row, std::int64_t column) const {
    return start[row * rowStride + column * columnStride];
  }
  Matrix transposed() const { return {start, columns, rows, columnStride, rowStride}; }
  Matrix tile(std::int64_t top, std::int64_t left, std::int64_t height, std::int64_t width) const {
    return {&(*this)(top, left), std::min(height, rows - top), std::min(width, columns - left), rowStride,
            columnStride};
  }
};

/// The matrix in the last two axes of `array`, which is operand number `operand` of the run.
template <class Element>
Matrix<Element> matrixIn(const Run& run, std::size_t operand, std::int64_t entry, const Array& array) {
  return {run.start<Element>(operand, entry), array.extent(-2), array.extent(-1), array.stride(-2),
          array.stride(-1)};
}

}  // namespace td
