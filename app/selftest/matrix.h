#pragma once

#include <cmath>

#include "app/selftest/trial.h"

namespace td::selftest {

/// Plain row-major matrices, for references and residuals.
struct Matrix {
  std::int64_t rows;
  std::int64_t columns;
  Numbers values = Numbers(rows * columns);

  Number& operator()(std::int64_t row, std::int64_t column) { return values[row * columns + column]; }
  Number operator()(std::int64_t row, std::int64_t column) const { return values[row * columns + column]; }

  static Matrix of(std::int64_t rows, std::int64_t columns,
                   const std::function<Number(std::int64_t, std::int64_t)>& element) {
    Matrix matrix{rows, columns};
    for (std::int64_t index = 0; index < rows * columns; ++index)
      matrix.values[index] = element(index / columns, index % columns);
    return matrix;
  }

  /// Number `entry` of a batch that has `values` and `shape`.
  static Matrix in(const Numbers& values, const Shape& shape, std::int64_t entry) {
    const auto [rows, columns] = std::pair(shape[shape.size() - 2], shape.back());
    const auto start = values.begin() + entry * rows * columns;
    return {rows, columns, {start, start + rows * columns}};
  }

  Matrix adjoint() const {
    return of(columns, rows, [this](auto row, auto column) { return std::conj((*this)(column, row)); });
  }

  Matrix triangle(bool lower, bool unitDiagonal = false) const {
    return of(rows, columns, [&](auto row, auto column) -> Number {
      if (row == column) return unitDiagonal ? 1 : (*this)(row, column);
      return (row > column) == lower ? (*this)(row, column) : 0;
    });
  }

  Matrix operator*(const Matrix& right) const {
    Matrix product{rows, right.columns};
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t inner = 0; inner < columns; ++inner) {
        const Number factor = (*this)(row, inner);
        for (std::int64_t column = 0; column < right.columns; ++column)
          product(row, column) += factor * right(inner, column);
      }
    }
    return product;
  }
};

}  // namespace td::selftest
