#pragma once

#include <memory>
#include <vector>

#include "engine/cpu/linalg/column_major.h"

namespace td {

/// Householder QR of each block of rows of a tall matrix, in parallel and within the cache. The blocks'
/// triangles, one above the other, make a far shorter matrix with the same R and the same singular values.
template <class Element>
class TallQr {
 public:
  /// Of a matrix with at least as many rows as columns.
  TallQr(const Matrix<Element>& matrix, const Progress& progress);

  /// The caller may overwrite it.
  Matrix<Element> triangles() const { return triangles_.view(); }
  /// Turns a left factor of `triangles`, of the same shape, into that of the whole matrix.
  void expand(const Matrix<Element>& factor, const Matrix<Element>& output, const Progress& progress) const;

 private:
  /// Its Q is I − vectors·coupling·vectorsᴴ.
  struct Block {
    Block(std::int64_t rows, std::int64_t columns) : vectors(rows, columns), coupling(columns, columns) {}
    ColumnMajor<Element> vectors;
    ColumnMajor<Element> coupling;
  };

  std::int64_t firstRowOf(std::int64_t block) const { return block * rows_ / std::ssize(blocks_); }

  std::int64_t rows_;
  std::vector<std::unique_ptr<Block>> blocks_;
  ColumnMajor<Element> triangles_;
};

}  // namespace td
