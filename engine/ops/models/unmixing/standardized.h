#pragma once

#include "engine/ops/common/matrix_axes.h"
#include "engine/tensor/computed.h"

namespace td {

enum class Scaling : std::uint8_t { none, unit, poisson };

/// Samples as the rows of a matrix, centred and scaled by what is not NaN. Data that stay in their file are
/// read a block at a time, along the longer side.
class StandardizedSamples {
 public:
  /// Throws InputError for an infinity. Only with `streams` are there several blocks.
  StandardizedSamples(const Call& call, const MatrixAxes& matrix, bool centers, Scaling scaling,
                      bool streams);

  bool hasGaps() const { return hasGaps_; }
  bool isInBlocks() const { return !whole_; }
  bool blocksAreRows() const { return matrix_.rowCount >= matrix_.columnCount; }
  /// What was taken from each column, and what it was then divided by. NaN where a mean is of nothing.
  const Array& mean() const { return mean_; }
  const Array& scale() const { return scale_; }
  /// What each row was divided by, as (rows, 1).
  const std::optional<Array>& rowScale() const { return rowScale_; }

  using Visit = std::function<void(const Array& block, Span rows, Span columns)>;
  void forEachBlock(const Progress& progress, const Visit& visit) const;
  Array all() const;

 private:
  void forEachRawBlock(const Progress& progress, const Visit& visit) const;
  Array standardized(const Array& block, Span rows, Span columns) const;
  Array deviations(const Array& mean, const Array& counts) const;

  const Call& call_;
  const MatrixAxes& matrix_;
  Algebra algebra_;
  DType type_;
  bool scales_;
  std::optional<Array> whole_;
  bool hasGaps_ = false;
  Array mean_;
  Array scale_;
  std::optional<Array> rowScale_;
};

template <class Line>
Line partOf(const Line& line, Span span, int axis = 0) {
  return line.sliced(axis, span.first, span.size());
}

}  // namespace td
