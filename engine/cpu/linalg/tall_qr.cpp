#include "engine/cpu/linalg/tall_qr.h"

#include "engine/base/parallel_blocks.h"

namespace td {
namespace {

/// Each block has at least twice as many rows as columns, unless it is the only one.
std::int64_t blockCount(std::int64_t rows, std::int64_t columns, std::int64_t elementSize) {
  constexpr std::int64_t cachedBytes = 384 << 10;
  const std::int64_t height = std::max(cachedBytes / (columns * elementSize), 12 * columns);
  return std::max<std::int64_t>(rows / height, rows >= 4 * columns ? 2 : 1);
}

}  // namespace

template <class Element>
TallQr<Element>::TallQr(const Matrix<Element>& matrix, const Progress& progress)
    : rows_(matrix.rows),
      blocks_(blockCount(matrix.rows, matrix.columns, sizeof(Element))),
      triangles_(std::ssize(blocks_) * matrix.columns, matrix.columns) {
  const std::int64_t side = matrix.columns;
  parallelForBlocks(std::ssize(blocks_), 1, progress, [&](std::int64_t index, std::int64_t /*count*/) {
    const std::int64_t rows = firstRowOf(index + 1) - firstRowOf(index);
    blocks_[index] = std::make_unique<Block>(rows, side);
    const auto& [vectors, coupling] = *blocks_[index];
    copyMatrix(matrix.tile(firstRowOf(index), 0, rows, side), vectors.view());
    TD_LAPACK(Element, geqrt3_work)(LAPACK_COL_MAJOR, vectors.rows, vectors.columns, vectors.at(),
                                    vectors.pitch, coupling.at(), coupling.pitch);
    for (std::int64_t column = 0; column < side; ++column) {
      Element* triangle = triangles_.at(index * side, column);
      std::fill(std::copy_n(vectors.at(0, column), column + 1, triangle), triangle + side, Element());
      *std::fill_n(vectors.at(0, column), column, Element()) = 1;
      std::fill_n(coupling.at(column + 1, column), side - column - 1, Element());
    }
  });
}

template <class Element>
void TallQr<Element>::expand(const Matrix<Element>& factor, const Matrix<Element>& output,
                             const Progress& progress) const {
  const std::int64_t side = factor.columns;
  parallelForBlocks(std::ssize(blocks_), 1, progress, [&](std::int64_t index, std::int64_t /*count*/) {
    const auto& [vectors, coupling] = *blocks_[index];
    // Q meets a square with zeros beneath it, which saves half of the work.
    const Matrix<Element> square = factor.tile(index * side, 0, side, side);
    const ColumnMajor<Element> first(side, side);
    const ColumnMajor<Element> second(side, side);
    copyMatrix(square, first.view());
    multiply(vectors.view().tile(0, 0, side, side), asAdjoint, first.view(), asItIs, second.view());
    multiply(coupling.view(), asItIs, second.view(), asItIs, first.view());
    constexpr std::int64_t elementsPerBand = 1 << 17;
    const std::int64_t band = std::max(side, elementsPerBand / side);
    for (std::int64_t top = 0; top < vectors.rows; top += band) {
      const ColumnMajor<Element> product(std::min(band, vectors.rows - top), side);
      multiply(vectors.below(top, side), asItIs, first.view(), asItIs, product.view(), {.factor = -1});
      for (std::int64_t column = 0; top == 0 && column < side; ++column) {
        for (std::int64_t row = 0; row < side; ++row) *product.at(row, column) += square(row, column);
      }
      copyMatrix(product.view(), output.tile(firstRowOf(index) + top, 0, product.rows, side));
    }
  });
}

template class TallQr<float>;
template class TallQr<double>;
template class TallQr<std::complex<float>>;
template class TallQr<std::complex<double>>;

}  // namespace td
