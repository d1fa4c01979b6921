#include <algorithm>

#include <cmath>
#include "engine/device/fused_kernels.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/pairing.h"
#include "engine/ops/pivoting.h"
#include "engine/ops/singular.h"

namespace td {
namespace {

/// A·x = b, with A the first input and b the last, and their batches broadcast.
struct System {
  explicit System(const Request& request)
      : matrix(request),
        b(request.inputs.back()),
        vector(b.rank() == 1),
        fromRight(request["left"] == false) {
    if (b.rank() == 0) throw InputError("b: needs a vector or a matrix, not a scalar");
    const Axis& equations = b.axes[vector || fromRight ? b.rank() - 1 : b.rank() - 2];
    if (equations.size != matrix.rowCount) {
      throw InputError("b of shape {} does not fit a of shape {}", shapeText(b.shape()),
                       shapeText(matrix.input.shape()));
    }
    const std::vector<Axis>& met = (request["transpose"] == true) != fromRight ? matrix.columns : matrix.rows;
    if (met.size() == 1 && met[0].size == equations.size) paired(met[0], equations);
    batch = align(
        {matrix.factor({matrix.input.axes[matrix.order.back()]}, {matrix.input.axes[matrix.order.back()]}),
         b},
        2);
    type = fractionalType(promote(matrix.input.type, b.type));
    matrix.type = type;
  }

  Description describe(const std::vector<Axis>& unknowns, DType resultType) const {
    Description output{.type = resultType};
    multiplyUnits(output, b, matrix.input, -1);
    for (const Axis& axis : batch.axes) appendAxis(output, axis);
    if (!vector && fromRight) appendAxis(output, b.axes[b.rank() - 2]);
    for (const Axis& axis : unknowns) appendAxis(output, axis);
    if (!vector && !fromRight) appendAxis(output, b.axes.back());
    return output;
  }

  /// Something that has one batch axis for A's entries, with the common batch instead.
  Array spread(const Array& perMatrix) const {
    Shape shape = Description{.axes = matrix.batch}.shape();
    shape.insert(shape.end(), perMatrix.shape().begin() + 1, perMatrix.shape().end());
    return batch.apply(0, perMatrix.reshaped(shape));
  }

  /// b as (batch…, rows, sides).
  Array sides(const Call& call) const {
    const Array given = call.backend.load(call.arrays.back(), type, call.progress.quiet());
    return batch.apply(1, vector ? given.withNewAxis(-1) : (fromRight ? given.transposed() : given));
  }

  void requireFiniteSides(const Call& call) const {
    const Algebra algebra(call);
    const Array given = call.backend.loadPacked(call.arrays.back(), type, algebra.quiet);
    if (firstNonFinite(algebra, given.reshaped({1, 1, given.size()})))
      throw InputError("b holds NaN or Inf; replace those elements, or slice their rows away");
  }

  MatrixAxes matrix;
  const Description& b;
  bool vector;
  bool fromRight;
  Alignment batch;
  DType type;
};

Description describeSolution(const Request& request) {
  const System system(request);
  system.matrix.requireSquare();
  if (request.inputs.size() == 3) {
    const Description& pivots = request.inputs[1];
    if (kindOf(pivots.type) != 'i' ||
        pivots.shape() != system.matrix.factor(system.matrix.rows, {}).shape()) {
      throw InputError("pivots: {} does not fit lu of shape {}", summaryText(pivots),
                       shapeText(request.inputs[0].shape()));
    }
  }
  const bool byRows = (request["transpose"] == true) != system.fromRight;
  return system.describe(byRows ? system.matrix.rows : system.matrix.columns, system.type);
}

void requireRegular(const Algebra& algebra, const MatrixAxes& matrix, const Array& triangles) {
  if (const auto entry = firstSet(
          algebra,
          algebra.reduce(Reduction::maximum, algebra.map(Binary::equal, triangles.diagonal(), 0.0)))) {
    throw LinAlgError("{} is singular; lstsq gives a least-squares solution", matrix.entryName(*entry));
  }
}

using Spread = std::function<Array(const Array&)>;
/// Solves for (…, n, k), with the matrices or their transposes. `spread` gives their batch that of the
/// values.
using Solver = std::function<Array(const Array& values, bool transposed, const Spread& spread)>;

Solver luSolver(const Algebra& algebra, const Lu& lu) {
  return [&algebra, lu](const Array& values, bool transposed, const Spread& spread) {
    const auto reordered = [&](const Array& rows, const Array& order) {
      return algebra.take(rows.transposed(), spread(order).withNewAxis(-2)).transposed();
    };
    const Array factors = spread(algebra.backend.loadPacked(transposed ? lu.factors.transposed() : lu.factors,
                                                            values.type(), algebra.quiet));
    const MutableArray solution = algebra.copy(reordered(values, transposed ? lu.columns : lu.rows));
    algebra.backend.solveTriangular(factors, true, !transposed, solution, algebra.quiet);
    algebra.backend.solveTriangular(factors, false, transposed, solution, algebra.quiet);
    return reordered(solution, inverseOrder(transposed ? lu.rows : lu.columns));
  };
}

void warnOfConditions(const Algebra& algebra, const MatrixAxes& matrix,
                      const std::vector<double>& conditions) {
  const double doubtful = 0.1 / epsilonOf(matrix.type);
  const auto worst =
      std::ranges::find_if(conditions, [&](double condition) { return !(condition < doubtful); });
  if (worst == conditions.end()) return;
  algebra.quiet.warn(fmt::format(
      "{} is nearly singular, with a condition number of about {:.0e}; the result may have no correct digits",
      matrix.entryName(worst - conditions.begin()), *worst));
}

/// Estimates the condition number by one round of inverse iteration, which costs only two more solves.
void warnIfNearlySingular(const Algebra& algebra, const MatrixAxes& matrix, const Array& matrices,
                          const Solver& solve) {
  if (matrices.size() == 0) return;
  const Array size =
      algebra.reduce(Reduction::maximum, algebra.norms(matrices)).withNewAxis(-1).withNewAxis(-1);
  Array probe = algebra.gaussian({matrix.rowCount, 1}, matrices.type(), 0)
                    .broadcastTo({matrices.extent(0), matrix.rowCount, 1});
  for (const bool transposed : {false, true}) {
    probe = algebra.map(Binary::divide, algebra.map(Unary::conjugate, probe),
                        algebra.norms(probe.transposed()).withNewAxis(-1));
    probe = solve(algebra.map(Binary::multiply, probe, size), transposed, std::identity());
  }
  warnOfConditions(algebra, matrix, algebra.values(algebra.norms(probe.transposed())));
}

/// Small systems in one pass, where the device can. Empty also if a matrix is singular to rounding or
/// a value is not finite, since the general way tells which it is.
std::optional<Array> solvedInOnePass(const Algebra& algebra, const MatrixAxes& matrix, const Array& matrices,
                                     const Array& sides) {
  const Backend& backend = algebra.backend;
  const auto [count, side] = std::pair(matrices.extent(0), matrices.extent(1));
  const Shape shape{count, side, sides.extent(-1)};
  if (!backend.fused() || sides.size() == 0 || sides.size() != elementCount(shape) ||
      std::max(isComplex(matrix.type) ? 2 * side : side, shape.back()) > FusedKernels::largestSystem) {
    return std::nullopt;
  }
  MutableArray solutions = backend.allocate(shape, matrix.type);
  const MutableArray estimates = backend.allocate({count}, realType(matrix.type));
  if (!backend.fused()->solve(backend.load(matrices, matrix.type, algebra.quiet),
                              algebra.reshape(sides, shape), algebra.gaussian({side}, matrix.type, 0),
                              solutions, estimates, algebra.reporting))
    return std::nullopt;
  // NaN or Inf in the sides shows in the solutions.
  if (!backend.fused()->isFinite(solutions, algebra.quiet)) return std::nullopt;
  const std::vector<double> conditions = algebra.values(estimates);
  const double hopeless = 1 / epsilonOf(matrix.type);
  if (!std::ranges::all_of(conditions, [&](double condition) { return condition < hopeless; }))
    return std::nullopt;
  warnOfConditions(algebra, matrix, conditions);
  return solutions;
}

std::vector<Array> solved(const Call& call, const System& system, const Array& matrices,
                          const Solver& solve) {
  const Algebra algebra(call);
  system.requireFiniteSides(call);
  warnIfNearlySingular(algebra, system.matrix, matrices, solve);
  const Array solution = solve(system.sides(call), (call["transpose"] == true) != system.fromRight,
                               [&](const Array& each) { return system.spread(each); });
  return asOutputs(call, {system.fromRight ? solution.transposed() : solution});
}

std::vector<Array> solveByLu(const Call& call, bool fullPivoting) {
  const Algebra algebra(call);
  const System system(call);
  if (!fullPivoting && system.matrix.rowCount <= FusedKernels::largestSystem) {
    if (const auto solution =
            solvedInOnePass(algebra, system.matrix, system.matrix.matrices(call), system.sides(call)))
      return asOutputs(call, {*solution});
  }
  const Array matrices = system.matrix.finiteMatrices(call);
  const Lu lu = luOf(algebra, system.matrix, matrices, fullPivoting);
  requireRegular(algebra, system.matrix, lu.factors);
  return solved(call, system, matrices, luSolver(algebra, lu));
}

std::vector<Array> solveWithFactors(const Call& call) {
  const Algebra algebra(call);
  const System system(call);
  Array factors = system.matrix.finiteMatrices(call);
  if (call["conjugate"].boolean()) factors = algebra.map(Unary::conjugate, factors);
  requireRegular(algebra, system.matrix, factors);
  const Array swaps = algebra.reshape(algebra.load(call.arrays[1]), {factors.extent(0), factors.extent(1)});
  const Lu lu{factors, orderAfter(algebra, swaps, swaps.extent(1)),
              orderAfter(algebra, swaps.sliced(1, 0, 0), swaps.extent(1)), swaps};
  return solved(call, system, algebra.triangle(factors, false), luSolver(algebra, lu));
}

std::vector<Array> solveTriangle(const Call& call) {
  const Algebra algebra(call);
  const System system(call);
  const bool lower = call["lower"].boolean();
  const MutableArray triangles =
      call.backend.copyOf(algebra.triangle(system.matrix.matrices(call), lower), system.type, algebra.quiet);
  if (call["unit_diagonal"].boolean()) call.backend.fill(triangles.diagonal(), 1, algebra.quiet);
  system.matrix.requireFinite(algebra, triangles);
  requireRegular(algebra, system.matrix, triangles);
  return solved(call, system, triangles, [&](const Array& values, bool transposed, const Spread& spread) {
    const MutableArray solution = algebra.copy(values);
    call.backend.solveTriangular(spread(transposed ? algebra.copy(triangles.transposed()) : triangles),
                                 lower != transposed, false, solution, algebra.quiet);
    return Array(solution);
  });
}

Description describeInverse(const Request& request, bool square) {
  const MatrixAxes matrix(request);
  if (square) matrix.requireSquare();
  return matrix.values(matrix.columns, matrix.rows, -1);
}

std::vector<Array> inverse(const Call& call) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
  const Array matrices = matrix.finiteMatrices(call);
  if (matrix.rowCount <= FusedKernels::largestSystem) {
    const Array identity = algebra.identity({matrix.rowCount, matrix.rowCount}, matrix.type);
    if (const auto inverses =
            solvedInOnePass(algebra, matrix, matrices, identity.broadcastTo(matrices.shape())))
      return asOutputs(call, {*inverses});
  }
  const Lu lu = luOf(algebra, matrix, matrices, false);
  requireRegular(algebra, matrix, lu.factors);
  warnIfNearlySingular(algebra, matrix, matrices, luSolver(algebra, lu));
  return asOutputs(
      call, {luSolver(algebra, lu)(algebra.identity(matrices.shape(), matrix.type), false, std::identity())});
}

double cutoffFor(const Request& request, const MatrixAxes& matrix) {
  return request["rcond"].isNone()
             ? epsilonOf(matrix.type) * static_cast<double>(std::max(matrix.rowCount, matrix.columnCount))
             : request["rcond"].real();
}

std::vector<Description> describeFit(const Request& request) {
  const System system(request);
  Description residuals = system.describe({}, realType(system.type));
  raiseUnit(residuals, system.b, 2);
  return {system.describe(system.matrix.columns, system.type), residuals,
          system.matrix.factor({}, {}, {}, DType::int64)};
}

std::vector<Array> leastSquares(const Call& call) {
  const Algebra algebra(call);
  const System system(call);
  const MatrixAxes& matrix = system.matrix;
  const Array a = matrix.finiteMatrices(call);
  system.requireFiniteSides(call);
  // Columns of equal length, so that the units of the unknowns do not decide the rank.
  const Array lengths = algebra.norms(a.transposed());
  const Array scales = algebra.select(algebra.map(Binary::notEqual, lengths, 0.0), lengths, 1);
  const Svd svd =
      svdOf(algebra, algebra.map(Binary::divide, a, scales.withNewAxis(-2)), false, &call.progress);
  const Array inverted = invertedValues(algebra, svd.s, cutoffFor(call, matrix));
  const Array kept = algebra.map(Binary::notEqual, inverted, 0.0);
  const Array ranks = algebra.reduce(Reduction::sum, call.backend.load(kept, DType::int64, algebra.quiet));
  const Array back = algebra.map(
      Binary::divide, algebra.map(Binary::multiply, algebra.adjoint(svd.vh), inverted.withNewAxis(-2)),
      scales.withNewAxis(-1));
  const auto fit = [&](const Array& values) {
    return algebra.product(system.spread(back),
                           algebra.product(system.spread(algebra.adjoint(svd.u)), values));
  };
  const auto misfit = [&](const Array& x) {
    return algebra.map(Binary::subtract, system.sides(call), algebra.product(system.spread(a), x));
  };
  Array solution = fit(system.sides(call));
  solution = algebra.map(Binary::add, solution,
                         fit(misfit(solution)));  // One refinement wins back the SVD's own rounding.

  const std::vector<double> each = algebra.values(ranks);
  if (const auto lost = std::ranges::find_if(
          each, [&](double rank) { return rank < static_cast<double>(matrix.shorter()); });
      lost != each.end()) {
    call.progress.warn(fmt::format("{} has rank {} of {}; the solution is the shortest of many",
                                   matrix.entryName(lost - each.begin()), *lost, matrix.shorter()));
  }
  if (std::ranges::any_of(each,
                          [&](double rank) { return rank < static_cast<double>(matrix.columnCount); })) {
    // The shortest solution in the unscaled unknowns is the one within the row space of A.
    const Array basis = orthonormalized(
        algebra, algebra.map(Binary::multiply, algebra.adjoint(svd.vh), scales.withNewAxis(-1)));
    const Array rowSpace = algebra.select(kept.withNewAxis(-2), basis, 0);
    solution = algebra.product(system.spread(rowSpace),
                               algebra.product(system.spread(algebra.adjoint(rowSpace)), solution));
  }
  return asOutputs(
      call,
      {solution, algebra.map(Unary::absoluteSquared, algebra.norms(misfit(solution).transposed())), ranks});
}

}  // namespace

void addSolves(OperationRegistry& registry) {
  using enum ParameterType;
  const Parameter transpose{"transpose", "Transpose", boolean, "Solve with the transpose of the matrix.",
                            false};
  const Parameter cutoff{"rcond", "Cut-off", real,
                         "Singular values below this share of the largest count as zero. By default, the "
                         "precision times the longer side."};
  const Parameter sides = matrixAxesParameter();
  const char* menu = "Compute/Solve";
  registry.add({.name = "solve",
                .title = "Solve",
                .menu = menu,
                .description = "x with a·x = b. b is a vector only if it has one axis.",
                .inputs = {"a", "b"},
                .parameters = {sides},
                .stepName = "solution",
                .factorizes = true,
                .infer = one(describeSolution),
                .run = [](const Call& call) { return solveByLu(call, false); }});
  registry.add({.name = "lstsq",
                .title = "Least squares",
                .menu = menu,
                .description = "The shortest x that brings a·x nearest to b, each sum of squared residuals, "
                               "and the rank of a with its columns scaled.",
                .inputs = {"a", "b"},
                .parameters = {cutoff, sides},
                .outputs = {"solution", "residuals", "rank"},
                .stepName = "fit",
                .factorizes = true,
                .infer = describeFit,
                .run = leastSquares});
  registry.add(
      {.name = "solve_triangular",
       .title = "Solve with a triangle",
       .menu = menu,
       .description = "x with a·x = b, from one triangle of a.",
       .inputs = {"a", "b"},
       .parameters = {{"lower", "Lower", boolean, "Use the lower triangle, not the upper.", false},
                      transpose,
                      {"unit_diagonal", "Unit diagonal", boolean, "Take the diagonal as ones.", false},
                      {"left", "From the left", boolean, "Without it, solve x·a = b.", true},
                      sides},
       .stepName = "solution",
       .factorizes = true,
       .infer = one(describeSolution),
       .run = solveTriangle});
  registry.add(
      {.name = "lu_solve",
       .title = "Solve with packed LU",
       .menu = menu,
       .description = "x with a·x = b, from the result of lu_factor(a).",
       .inputs = {"lu", "pivots", "b"},
       .parameters = {transpose,
                      {"conjugate", "Conjugate", boolean, "Solve with the conjugate of the matrix.", false}},
       .stepName = "solution",
       .factorizes = true,
       .infer = one(describeSolution),
       .run = solveWithFactors});
  registry.add({.name = "full_piv_lu_solve",
                .title = "Solve with complete pivoting",
                .menu = menu,
                .description = "x with a·x = b: slower than solve, and safe where its pivots would grow.",
                .inputs = {"a", "b"},
                .parameters = {transpose, sides},
                .stepName = "solution",
                .factorizes = true,
                .infer = one(describeSolution),
                .run = [](const Call& call) { return solveByLu(call, true); }});
  registry.add({.name = "inv",
                .title = "Inverse",
                .menu = menu,
                .description = "The inverse of each matrix.",
                .inputs = {"a"},
                .parameters = {sides},
                .stepName = "inverse",
                .factorizes = true,
                .infer = one([](const Request& request) { return describeInverse(request, true); }),
                .run = inverse});
  registry.add({.name = "pinv",
                .title = "Pseudo-inverse",
                .menu = menu,
                .description = "The Moore–Penrose inverse of each matrix.",
                .inputs = {"a"},
                .parameters = {cutoff, sides},
                .stepName = "inverse",
                .factorizes = true,
                .infer = one([](const Request& request) { return describeInverse(request, false); }),
                .run = [](const Call& call) {
                  const MatrixAxes matrix(call);
                  return asOutputs(call, {pseudoInverse(Algebra(call), matrix.finiteMatrices(call),
                                                        cutoffFor(call, matrix))});
                }});
}

}  // namespace td
