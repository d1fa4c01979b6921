#pragma once

#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"

namespace td {

/// (rows, columns), each an axis or a list of them. Nothing stands for the last two axes.
using MatrixSetting = std::optional<Value::List>;
void declareMatrixAxes(Declaration& d, MatrixSetting& axes);

/// An operation's first input as a batch of matrices. Several axes may merge into the rows or the columns.
struct MatrixAxes {
  /// Throws InputError.
  MatrixAxes(const Request& request, MatrixSetting& axes, int leastRank = 2);

  const Description& input;
  AxisList order;  ///< Batch, rows, columns.
  std::vector<Axis> batch;
  std::vector<Axis> rows;
  std::vector<Axis> columns;
  std::int64_t rowCount;
  std::int64_t columnCount;
  DType type;  ///< With fractions.

  std::int64_t shorter() const { return std::min(rowCount, columnCount); }
  void requireSquare() const;
  /// For work that sets each row against the column of the same position. Throws InputError if the two have
  /// the same labels or coordinates in different orders.
  void requireSameOrder() const;
  std::vector<Axis> components(std::int64_t count) const {
    return {{.name = input.unusedAxisName("component"), .size = count}};
  }
  /// The batch, and then these axes.
  Description factor(const std::vector<Axis>& first, const std::vector<Axis>& second, const Unit& unit = {},
                     std::optional<DType> otherType = {}) const;
  /// The same, with the unit and kind of the input raised to `exponent`.
  Description values(const std::vector<Axis>& first, const std::vector<Axis>& second, double exponent = 1,
                     std::optional<DType> otherType = {}) const;
  /// "the matrix", or "batch entry (1, 2)".
  std::string entryName(std::int64_t entry) const;

  /// The input as (batch, rows, columns), with one batch axis.
  Array matrices(const Call& call) const;
  /// The same, packed and with fractions. Throws InputError, naming the batch entry, if a value is NaN or
  /// infinite: LAPACK may never return from those.
  Array finiteMatrices(const Call& call) const;
  void requireFinite(const Algebra& algebra, const Array& matrices) const;
  /// Throws LinAlgError with `failure`, naming the batch entry. `count` limits the outputs.
  std::vector<MutableArray> factorize(const Algebra& algebra, Factorization kind, const Array& matrices,
                                      std::size_t count = 3,
                                      std::string_view failure = "did not converge") const;
};

std::vector<MutableArray> allocateFactors(const Backend& backend, Factorization kind, const Array& matrices,
                                          std::size_t count = 3);

/// Each array in the shape of its output.
std::vector<Array> asOutputs(const Call& call, std::vector<Array> arrays);

/// The position of the first true or non-zero element, if any.
std::optional<std::int64_t> firstSet(const Algebra& algebra, const Array& flags);
/// The first of the (batch, m, n) on the device that holds NaN or Inf.
std::optional<std::int64_t> firstNonFinite(const Algebra& algebra, const Array& matrices);

}  // namespace td
