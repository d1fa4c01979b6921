#pragma once

#include "engine/ops/common/matrix_axes.h"

namespace td {

/// An LU factorization whose row i and column j are the matrix's `rows[i]` and `columns[j]`.
struct Lu {
  Array factors;  ///< L below the diagonal, and U from it upwards.
  Array rows;     ///< int64, on the host.
  Array columns;
  Array swaps;  ///< Of partial pivoting, as SciPy has them.
};

Lu luOf(const Algebra& algebra, const MatrixAxes& matrix, const Array& matrices, bool fullPivoting);

/// The order of `count` rows after successive swaps. Throws InputError for one that is out of range.
Array orderAfter(const Algebra& algebra, const Array& swaps, std::int64_t count);
Array inverseOrder(const Array& order);
/// ±1, as int32: the sign that the pivoting gives the determinant.
Array parityOf(const Algebra& algebra, const Lu& lu);

}  // namespace td
