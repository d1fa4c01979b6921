#include <algorithm>

#include <cmath>
#include "engine/device/fused_kernels.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/linalg/pivoting.h"
#include "engine/ops/linalg/singular.h"

namespace td {
namespace {

/// A·x = b, with A the first input and b the last, and their batches broadcast.
struct System {
  System(const Request& request, MatrixSetting& axes, bool transpose = false, bool left = true)
      : matrix(request, axes),
        b(request.inputs.back()),
        vector(b.rank() == 1),
        fromRight(!left),
        transposed(transpose != fromRight) {
    if (b.rank() == 0) throw InputError(concerning("b"), "needs a vector or a matrix, not a scalar");
    const Axis& equations = b.axes[vector || fromRight ? b.rank() - 1 : b.rank() - 2];
    if (equations.size != matrix.rowCount) {
      throw InputError("b of shape {} does not fit a of shape {}", shapeText(b.shape()),
                       shapeText(matrix.input.shape()));
    }
    const std::vector<Axis>& met = transposed ? matrix.columns : matrix.rows;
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
  bool transposed;  ///< Whether it is solved with the transpose of the matrix.
  Alignment batch;
  DType type;
};

Description describeSolution(const Request& request, const System& system) {
  system.matrix.requireSquare();
  if (request.inputs.size() == 3) {
    const Description& pivots = request.inputs[1];
    if (kindOf(pivots.type) != 'i' ||
        pivots.shape() != system.matrix.factor(system.matrix.rows, {}).shape()) {
      throw InputError(concerning("pivots"), "{} does not fit lu of shape {}", summaryText(pivots),
                       shapeText(request.inputs[0].shape()));
    }
  }
  return system.describe(system.transposed ? system.matrix.rows : system.matrix.columns, system.type);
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
  algebra.quiet.warn(Code::illConditioned, fmt::format("{} is nearly singular, with a condition number of "
                                                       "about {:.0e}; the result may have no correct digits",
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
  const Array solution =
      solve(system.sides(call), system.transposed, [&](const Array& each) { return system.spread(each); });
  return asOutputs(call, {system.fromRight ? solution.transposed() : solution});
}

std::vector<Array> solveByLu(const Call& call, const System& system, bool fullPivoting) {
  const Algebra algebra(call);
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

std::vector<Array> solveWithFactors(const Call& call, const System& system, bool conjugate) {
  const Algebra algebra(call);
  Array factors = system.matrix.finiteMatrices(call);
  if (conjugate) factors = algebra.map(Unary::conjugate, factors);
  requireRegular(algebra, system.matrix, factors);
  const Array swaps = algebra.reshape(algebra.load(call.arrays[1]), {factors.extent(0), factors.extent(1)});
  const Lu lu{factors, orderAfter(algebra, swaps, swaps.extent(1)),
              orderAfter(algebra, swaps.sliced(1, 0, 0), swaps.extent(1)), swaps};
  return solved(call, system, algebra.triangle(factors, false), luSolver(algebra, lu));
}

std::vector<Array> solveTriangle(const Call& call, const System& system, bool lower, bool unitDiagonal) {
  const Algebra algebra(call);
  const MutableArray triangles =
      call.backend.copyOf(algebra.triangle(system.matrix.matrices(call), lower), system.type, algebra.quiet);
  if (unitDiagonal) call.backend.fill(triangles.diagonal(), 1, algebra.quiet);
  system.matrix.requireFinite(algebra, triangles);
  requireRegular(algebra, system.matrix, triangles);
  return solved(call, system, triangles, [&](const Array& values, bool transposed, const Spread& spread) {
    const MutableArray solution = algebra.copy(values);
    call.backend.solveTriangular(spread(transposed ? algebra.copy(triangles.transposed()) : triangles),
                                 lower != transposed, false, solution, algebra.quiet);
    return Array(solution);
  });
}

std::vector<Array> inverted(const Call& call, const MatrixAxes& matrix) {
  const Algebra algebra(call);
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

std::vector<Array> leastSquares(const Call& call, const System& system, double cutoff) {
  const Algebra algebra(call);
  const MatrixAxes& matrix = system.matrix;
  const Array a = matrix.finiteMatrices(call);
  system.requireFiniteSides(call);
  // Columns of equal length, so that the units of the unknowns do not decide the rank.
  const Array lengths = algebra.norms(a.transposed());
  const Array scales = algebra.select(algebra.map(Binary::notEqual, lengths, 0.0), lengths, 1);
  const Svd svd =
      svdOf(algebra, algebra.map(Binary::divide, a, scales.withNewAxis(-2)), false, &call.progress);
  const Array reciprocals = invertedValues(algebra, svd.s, cutoff);
  const Array kept = algebra.map(Binary::notEqual, reciprocals, 0.0);
  const Array ranks = algebra.reduce(Reduction::sum, call.backend.load(kept, DType::int64, algebra.quiet));
  const Array back = algebra.map(
      Binary::divide, algebra.map(Binary::multiply, algebra.adjoint(svd.vh), reciprocals.withNewAxis(-2)),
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
    call.progress.warn(Code::illConditioned,
                       fmt::format("{} has rank {} of {}; the solution is the shortest of many",
                                   matrix.entryName(lost - each.begin()), *lost, matrix.shorter()),
                       "rcond");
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

constexpr const char* solveMenu = "Compute/Solve";

struct Solve : Recipe {
  enum class Method { lu, triangle, packedLu, completePivoting } method;
  MatrixSetting axes;
  bool transpose = false;
  bool conjugate = false;
  bool lower = false;
  bool unitDiagonal = false;
  bool left = true;

  explicit Solve(Method chosen) : method(chosen) {}

  void declare(Declaration& d) override {
    if (method == Method::triangle)
      d.parameter(lower, "lower", "Lower", "Use the lower triangle, not the upper.");
    if (method != Method::lu)
      d.parameter(transpose, "transpose", "Transpose", "Solve with the transpose of the matrix.");
    switch (method) {
      case Method::lu:
        d.about("solve", "Solve", solveMenu, "solution",
                "x with a·x = b. b is a vector only if it has one axis.");
        d.alsoCalled({"linear system", "backslash"});
        break;
      case Method::triangle:
        d.about("solve_triangular", "Solve with a triangle", solveMenu, "solution",
                "x with a·x = b, from one triangle of a.");
        d.parameter(unitDiagonal, "unit_diagonal", "Unit diagonal", "Take the diagonal as ones.");
        d.parameter(left, "left", "From the left", "Without it, solve x·a = b.");
        break;
      case Method::completePivoting:
        d.about("full_piv_lu_solve", "Solve with complete pivoting", solveMenu, "solution",
                "x with a·x = b: slower than solve, and safe where its pivots would grow.");
        break;
      case Method::packedLu:
        d.about("lu_solve", "Solve with packed LU", solveMenu, "solution",
                "x with a·x = b, from the result of lu_factor(a).");
        d.parameter(conjugate, "conjugate", "Conjugate", "Solve with the conjugate of the matrix.")
            .whenComplex();
        return d.inputs({{"lu"}, {"pivots"}, {"b"}});
    }
    d.inputs({{"a"}, {"b"}});
    declareMatrixAxes(d, axes);
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const System system(request, axes, transpose, left);
    return {describeSolution(request, system), [=, this](const Call& call) {
              if (method == Method::triangle) return solveTriangle(call, system, lower, unitDiagonal);
              if (method == Method::packedLu) return solveWithFactors(call, system, conjugate);
              return solveByLu(call, system, method == Method::completePivoting);
            }};
  }
};

struct WithCutoff : Recipe {
  std::optional<double> cutoff;
  MatrixSetting axes;

  void declareCutoff(Declaration& d) {
    d.parameter(cutoff, "rcond", "Cut-off",
                "Singular values below this share of the largest count as zero. By default, the precision "
                "times the longer side.")
        .folded();
  }

  double cutoffFor(const MatrixAxes& matrix) {
    return cutoff.emplace(cutoff.value_or(
        epsilonOf(matrix.type) * static_cast<double>(std::max(matrix.rowCount, matrix.columnCount))));
  }
};

struct LeastSquares : WithCutoff {
  void declare(Declaration& d) override {
    d.about("lstsq", "Least squares", solveMenu, "fit",
            "The shortest x that brings a·x nearest to b, each sum of squared residuals, and the rank of a "
            "with its columns scaled.");
    d.alsoCalled({"linear regression"});
    d.inputs({{"a"}, {"b"}});
    declareCutoff(d);
    declareMatrixAxes(d, axes);
    d.outputs({"solution", "residuals", "rank"});
    d.plot("solution");
    d.report({"solution", "residuals", "rank"});
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const System system(request, axes);
    Description residuals = system.describe({}, realType(system.type));
    raiseUnit(residuals, system.b, 2);
    return {{system.describe(system.matrix.columns, system.type), residuals,
             system.matrix.factor({}, {}, {}, DType::int64)},
            [system, least = cutoffFor(system.matrix)](const Call& call) {
              return leastSquares(call, system, least);
            }};
  }
};

struct Inverse : WithCutoff {
  bool pseudo;

  explicit Inverse(bool moorePenrose) : pseudo(moorePenrose) {}

  void declare(Declaration& d) override {
    d.about(pseudo ? "pinv" : "inv", pseudo ? "Pseudo-inverse" : "Inverse", solveMenu, "inverse",
            pseudo ? "The Moore–Penrose inverse of each matrix." : "The inverse of each matrix.");
    d.inputs({{"a"}});
    if (pseudo) declareCutoff(d);
    declareMatrixAxes(d, axes);
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const MatrixAxes matrix(request, axes);
    if (!pseudo) matrix.requireSquare();
    return {matrix.values(matrix.columns, matrix.rows, -1),
            [=, this, least = cutoffFor(matrix)](const Call& call) {
              return pseudo
                         ? asOutputs(call, {pseudoInverse(Algebra(call), matrix.finiteMatrices(call), least)})
                         : inverted(call, matrix);
            }};
  }
};

const Family solves(150, [](OperationRegistry& registry) {
  using enum Solve::Method;
  registry.add(operationOf<Solve>(lu));
  registry.add(operationOf<LeastSquares>());
  for (const auto method : {triangle, packedLu, completePivoting}) registry.add(operationOf<Solve>(method));
  for (const bool pseudo : {false, true}) registry.add(operationOf<Inverse>(pseudo));
});

}  // namespace
}  // namespace td
