#include "engine/ops/families.h"
#include "engine/ops/hermitian.h"
#include "engine/ops/pivoting.h"

namespace td {
namespace {

Description describeCholesky(const Request& request) {
  const MatrixAxes matrix(request);
  matrix.requireSquare();
  matrix.requireSameOrder();
  return matrix.values(matrix.rows, matrix.columns, 0.5);
}

std::vector<Array> cholesky(const Call& call) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
  const Array input = matrix.finiteMatrices(call);
  requireHermitian(algebra, matrix, input);
  return asOutputs(call, {algebra.triangle(matrix.factorize(algebra, Factorization::cholesky, input, 1,
                                                            "is not positive definite")[0],
                                           true)});
}

std::vector<Description> describeLu(const Request& request, bool fullPivoting) {
  const MatrixAxes matrix(request);
  const std::vector<Axis> rows{{.name = matrix.input.unusedAxisName("pivot_row"), .size = matrix.rowCount}};
  const std::vector<Axis> columns{
      {.name = matrix.input.unusedAxisName("pivot_column"), .size = matrix.columnCount}};
  const auto components = matrix.components(matrix.shorter());
  std::vector outputs{matrix.factor(rows, matrix.rows), matrix.factor(rows, components),
                      matrix.values(components, fullPivoting ? columns : matrix.columns)};
  if (fullPivoting) outputs.push_back(matrix.factor(columns, matrix.columns));
  outputs.push_back(matrix.factor({}, {}, {}, DType::int32));
  return outputs;
}

std::vector<Array> lu(const Call& call, bool fullPivoting) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
  const Lu found = luOf(algebra, matrix, matrix.finiteMatrices(call), fullPivoting);
  const auto permutation = [&](const Array& order) {
    return algebra
        .take(algebra.identity({order.extent(1), order.extent(1)}, matrix.type), order.withNewAxis(1))
        .transposed();
  };
  const MutableArray lower = algebra.triangle(found.factors.sliced(2, 0, matrix.shorter()), true);
  call.backend.fill(lower.diagonal(), 1, algebra.quiet);
  std::vector<Array> outputs{permutation(found.rows), lower,
                             algebra.triangle(found.factors.sliced(1, 0, matrix.shorter()), false)};
  if (fullPivoting) outputs.emplace_back(permutation(found.columns));
  outputs.push_back(parityOf(algebra, found));
  return asOutputs(call, outputs);
}

std::vector<Description> describePackedLu(const Request& request) {
  const MatrixAxes matrix(request);
  // Both sides are merged, since lu_solve takes the last two axes.
  const auto merged = [](const std::vector<Axis>& axes, std::int64_t size) {
    return axes.size() == 1 ? axes : std::vector<Axis>{{.size = size}};
  };
  return {matrix.values(merged(matrix.rows, matrix.rowCount), merged(matrix.columns, matrix.columnCount)),
          matrix.factor(matrix.components(matrix.shorter()), {}, {}, DType::int32),
          matrix.factor({}, {}, {}, DType::int32)};
}

std::vector<Array> packedLu(const Call& call) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
  const Lu found = luOf(algebra, matrix, matrix.finiteMatrices(call), false);
  return asOutputs(call, {found.factors, found.swaps, parityOf(algebra, found)});
}

}  // namespace

void addTriangularFactors(OperationRegistry& registry) {
  const auto add = [&](Operation operation) {
    operation.inputs = {"a"};
    operation.parameters = {matrixAxesParameter()};
    operation.factorizes = operation.hasEvidence = true;
    registry.add(std::move(operation));
  };
  add({.name = "cholesky",
       .title = "Cholesky",
       .menu = "Decompose",
       .description = "The lower triangular L with A = L·Lᴴ, for a Hermitian, positive definite A.",
       .stepName = "cholesky",
       .infer = one(describeCholesky),
       .run = cholesky});
  add({.name = "lu",
       .title = "LU",
       .menu = "Decompose",
       .description = "P·A = L·U, with ones on the diagonal of L. parity is the determinant of P.",
       .outputs = {"P", "L", "U", "parity"},
       .stepName = "lu",
       .mainOutput = 2,
       .infer = [](const Request& request) { return describeLu(request, false); },
       .run = [](const Call& call) { return lu(call, false); }});
  add({.name = "lu_factor",
       .title = "LU, packed",
       .menu = "Decompose",
       .description = "L and U in one matrix, and the row that each was swapped with, for lu_solve.",
       .outputs = {"lu", "pivots", "parity"},
       .stepName = "packed",
       .infer = describePackedLu,
       .run = packedLu});
  add({.name = "full_piv_lu",
       .title = "LU with complete pivoting",
       .menu = "Decompose",
       .description = "P·A·Qᵀ = L·U, which reveals the rank. parity is the determinant of P·Q.",
       .outputs = {"P", "L", "U", "Q", "parity"},
       .stepName = "lu",
       .mainOutput = 2,
       .infer = [](const Request& request) { return describeLu(request, true); },
       .run = [](const Call& call) { return lu(call, true); }});
}

}  // namespace td
