#pragma once

#include "engine/ops/operation.h"

namespace td {

Parameter matrixAxesParameter();

/// A tensor seen as a batch of matrices. Several axes may merge into the rows or the columns.
struct MatrixAxes {
  /// `given` is None, for the last two axes, or (rows, columns). Throws InputError.
  MatrixAxes(const Description& input, const Value& given);

  AxisList batch;
  AxisList rows;
  AxisList columns;
  std::int64_t batchCount;
  std::int64_t rowCount;
  std::int64_t columnCount;

  /// The call's input as packed (batch, rows, columns) on its backend. Throws InputError, naming the batch
  /// entry, if a value is NaN or infinite: LAPACK may never return from those.
  Array finiteMatrices(const Call& call) const;
};

}  // namespace td
