#pragma once

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/cpu/linalg/blas.h"

namespace td {

/// Scratch in LAPACK's order.
template <class Element>
class ColumnMajor {
 public:
  ColumnMajor(std::int64_t rowCount, std::int64_t columnCount)
      : rows(static_cast<int>(rowCount)),
        columns(static_cast<int>(columnCount)),
        // Columns a large power of two apart would share their cache sets.
        pitch(rows % 128 == 0 ? rows + 16 : rows),
        buffer_(bytesFor<Element>(std::int64_t{pitch} * columns)) {}

  Element* at(std::int64_t row = 0, std::int64_t column = 0) const {
    return buffer_.data<Element>() + column * pitch + row;
  }
  Matrix<Element> view() const { return {at(), rows, columns, 1, pitch}; }
  /// Its first `count` columns, from the row `top` down.
  Matrix<Element> below(std::int64_t top, std::int64_t count) const {
    return {at(top), rows - top, count, 1, pitch};
  }

  const int rows;
  const int columns;
  const int pitch;

 private:
  Buffer buffer_;
};

/// In tiles, so that a change of order stays in the cache. Whatever `to` has beyond `from` becomes zero.
template <class From, class To>
void copyMatrix(const Matrix<From> from, const Matrix<To> to, bool conjugate = false) {
  if (to.rowStride < to.columnStride) return copyMatrix(from.transposed(), to.transposed(), conjugate);
  const auto copyTile = [=](std::int64_t top, std::int64_t left, std::int64_t height, std::int64_t width) {
    const Matrix<To> tile = to.tile(top, left, height, width);
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      To* target = &tile(row, 0);
      const std::int64_t given = top + row < from.rows ? std::min(tile.columns, from.columns - left) : 0;
      std::int64_t column = 0;
      for (; column < given; ++column) {
        const To value = from(top + row, left + column);
        target[column * to.columnStride] = conjugate ? conjugateOf(value) : value;
      }
      for (; column < tile.columns; ++column) target[column * to.columnStride] = 0;
    }
  };
  // Lines a power of two apart share a cache set, which holds eight.
  const std::int64_t width = from.columnStride == 1 ? to.columns : 8;
  const std::int64_t height = to.rows > to.columns ? 8 : 64;
  constexpr std::int64_t elementsPerTask = 1 << 17;
  const std::int64_t band = height * divideRoundingUp(elementsPerTask, height * to.columns);
  parallelFor(divideRoundingUp(to.rows, band), [&](std::int64_t task) {
    for (std::int64_t top = task * band; top < std::min(to.rows, (task + 1) * band); top += height) {
      for (std::int64_t left = 0; left < to.columns; left += width) copyTile(top, left, height, width);
    }
  });
}

template <class Element>
void setIdentity(const Matrix<Element>& square) {
  copyMatrix(Matrix<Element>{}, square);
  for (std::int64_t index = 0; index < square.rows; ++index) square(index, index) = 1;
}

}  // namespace td
