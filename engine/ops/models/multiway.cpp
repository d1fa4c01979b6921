#include "engine/ops/models/multiway.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/linalg/singular.h"

namespace td {

void requireMultiway(const Request& request) {
  request.requireFactorizations();
  const Description& input = request.inputs[0];
  if (input.rank() < 2 || elementCount(input.shape()) == 0)
    throw InputError("needs elements along at least two axes, and the shape is {}", shapeText(input.shape()));
}

void Iterating::declareIterations(Declaration& d) {
  d.parameter(mostIterations, "max_iter", "Most iterations", "It stops here, converged or not.")
      .atLeast(0)
      .folded();
  d.parameter(tolerance, "tol", "Tolerance",
              "It has converged once the error changes by less than this share of itself.")
      .folded();
}

void requireParts(const Model& model, const Request& parts) {
  if (std::ssize(parts.inputs) > highestRank + 1)
    throw InputError("a model has at most {} parts", highestRank + 1);
  if (!model.recognizes(parts.inputs)) throw InputError("these are not the parts of such a model");
}

bool restHaveRank(const std::vector<Description>& parts, int rank) {
  return std::all_of(parts.begin() + 1, parts.end(),
                     [&](const Description& part) { return part.rank() == rank; });
}

Plan contractionOf(const Request& parts, const Contraction& contraction) {
  const auto count = std::ssize(contraction.operands);
  Description output = contraction.describe({parts.inputs.begin(), parts.inputs.begin() + count});
  output.type = fractionalType(promote(output.type, parts.inputs.back().type));
  return {output, [=](const Call& call) {
            const Algebra algebra(call);
            std::vector<Array> arrays(call.arrays.begin(), call.arrays.begin() + count);
            arrays[0] = call.backend.load(arrays[0], call.outputs[0].type, algebra.quiet);
            return contraction.run(algebra, arrays, &call.progress);
          }};
}

Arguments loadingsAsLines(const Description& factor, const std::vector<Description>& /*outputs*/) {
  return vectorsAsLines(factor, factor.rank() - 1, Vectors::all);
}

std::vector<Description> describeFitReport(const Request& request, const char* stepAxis) {
  const DType type = request.backend.widestReal();
  return {{.type = type},
          {.type = type, .axes = {{.name = stepAxis, .size = unknownExtent}}},
          {.type = DType::boolean}};
}

std::vector<Array> fitReport(const Algebra& algebra, const std::vector<double>& errors, bool converged) {
  const DType type = algebra.backend.widestReal();
  return {algebra.filled({}, type, 1 - errors.back() * errors.back()),
          algebra.backend.load(arrayOf(errors), type, algebra.quiet),
          algebra.filled({}, DType::boolean, converged ? 1 : 0)};
}

bool hasSettled(const std::vector<double>& errors, double tolerance, double epsilon) {
  if (errors.back() <= 100 * epsilon) return tolerance > 0;
  return tolerance > 0 && errors.size() > 1 &&
         std::abs(errors.end()[-2] - errors.back()) <= tolerance * errors.back();
}

Array unfolding(const Algebra& algebra, const Array& tensor, int axis) {
  return algebra.reshape(tensor.withAxisMoved(axis, 0),
                         {1, tensor.extent(axis), tensor.size() / tensor.extent(axis)});
}

Array modeProducts(const Algebra& algebra, const Array& tensor, const std::vector<Array>& matrices,
                   int except) {
  Contraction contraction{{counting(tensor.rank())}, counting(tensor.rank())};
  std::vector<Array> arrays{tensor};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (axis == except) continue;
    contraction.output[axis] += tensor.rank();
    contraction.operands.push_back({contraction.output[axis], axis});
    arrays.push_back(matrices[axis]);
  }
  return contraction.run(algebra, arrays);
}

Array sketchedVectors(const Algebra& algebra, const Array& matrix, std::int64_t count) {
  constexpr std::int64_t spare = 5;
  constexpr int rounds = 4;
  const std::int64_t rows = matrix.extent(1);
  Array basis = algebra.gaussian({1, rows, std::min(count + spare, rows)}, matrix.type(), 0);
  // A basis of the whole space has nothing to find.
  for (int round = basis.extent(2) == rows ? rounds : 0;; ++round) {
    basis = orthonormalized(algebra, basis);
    const MutableArray shares = algebra.product(basis.transposed(), matrix);
    // So that their squares do not overflow.
    if (const double size = algebra.norm(shares); size > 0)
      algebra.backend.map(Binary::divide, shares, size, shares, algebra.quiet);
    if (round == rounds) {
      const Array turn = svdOf(algebra, algebra.product(shares, shares.transposed())).u.sliced(2, 0, count);
      return algebra.product(turn.transposed(), basis.transposed()).selected(0, 0);
    }
    basis = algebra.product(matrix, shares.transposed());
  }
}

bool solvePositive(const Algebra& algebra, const Array& matrices, double ridge, const MutableArray& sides) {
  const Backend& backend = algebra.backend;
  const MutableArray raised = algebra.copy(matrices);
  backend.map(Binary::add, raised.diagonal(), ridge, raised.diagonal(), algebra.quiet);
  const MutableArray lower = backend.allocate(raised.shape(), raised.type());
  if (backend.factorize(Factorization::cholesky, raised, {lower}, algebra.quiet)) return false;
  backend.solveTriangular(lower, true, false, sides, algebra.quiet);
  backend.solveTriangular(algebra.copy(lower.transposed()), false, false, sides, algebra.quiet);
  return true;
}

}  // namespace td
