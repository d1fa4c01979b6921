// One number for each matrix.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/whole_numbers.h"
#include "engine/ops/linalg/pivoting.h"
#include "engine/ops/linalg/singular.h"

namespace td {
namespace {

std::vector<Array> determinant(const Call& call, const MatrixAxes& matrix, bool logarithm) {
  const Algebra algebra(call);
  const Lu lu = luOf(algebra, matrix, matrix.finiteMatrices(call), false);
  const Array diagonal = lu.factors.diagonal();
  const Array parity = call.backend.load(parityOf(algebra, lu), matrix.type, algebra.quiet);
  const auto signedProduct = [&](const Array& factors) {
    return algebra.map(Binary::multiply, algebra.reduce(Reduction::product, factors), parity);
  };
  const auto signs = [&] { return signedProduct(algebra.map(Unary::sign, diagonal)); };
  const auto logarithms = [&] {
    return algebra.reduce(Reduction::sum, algebra.map(Unary::log, algebra.map(Unary::absolute, diagonal)));
  };
  if (logarithm) return asOutputs(call, {signs(), logarithms()});

  const bool single = realType(matrix.type) == DType::float32;
  const double lowest = single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const double highest = single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const auto fits = [&](double size) { return size >= lowest && size <= highest; };
  const Array product = signedProduct(diagonal);
  const Array sizes = algebra.map(Unary::absolute, product);
  if (std::ranges::all_of(algebra.values(sizes), fits)) return asOutputs(call, {product});

  // A matrix is singular, or the product has left the range on its way or for good.
  const Array exponents = logarithms();
  const std::vector<double> each = algebra.values(exponents);
  const auto beyond = std::ranges::find_if(
      each, [&](double exponent) { return std::isfinite(exponent) && !fits(std::exp(exponent)); });
  if (beyond != each.end()) {
    throw InputError(
        "the determinant of {} is about 1e{:.0f}, beyond the range of {}; slogdet gives its logarithm",
        matrix.entryName(beyond - each.begin()), *beyond / std::numbers::ln10, nameOf(realType(matrix.type)));
  }
  const Array sound = algebra.map(Binary::multiply, algebra.map(Unary::isFinite, sizes),
                                  algebra.map(Binary::less, algebra.filled({}, sizes.type(), lowest), sizes));
  const MutableArray result = call.backend.allocate(product.shape(), product.type());
  call.backend.select(sound, product,
                      algebra.map(Binary::multiply, signs(), algebra.map(Unary::exp, exponents)), result,
                      algebra.quiet);
  return asOutputs(call, {result});
}

Array singularValuesOf(const Call& call, const MatrixAxes& matrix) {
  return matrix.factorize(Algebra(call), Factorization::singularValues, matrix.finiteMatrices(call))[0];
}

struct MatrixMeasure : Recipe {
  MatrixSetting axes;

  void declareMeasure(Declaration& d, const char* name, const char* title, const char* description) {
    d.about(name, title, "Compute/Matrix measures", name, description);
    d.inputs({{"a"}});
    declareMatrixAxes(d, axes);
  }
};

Array sizesOf(const Algebra& algebra, const Array& array) {
  return algebra.map(Unary::absolute,
                     algebra.backend.load(array, fractionalType(array.type()), algebra.quiet));
}

Array vectorNorms(const Algebra& algebra, const Array& lines, double order) {
  if (order == 2) return algebra.norms(lines);
  const Array sizes = sizesOf(algebra, lines);
  if (order == 1 || order == HUGE_VAL)
    return algebra.reduce(order == 1 ? Reduction::sum : Reduction::maximum, sizes);
  const Array largest = algebra.reduce(Reduction::maximum, sizes);
  const Array sum = algebra.reduce(
      Reduction::sum, algebra.map(Binary::power, algebra.ratioOrZero(sizes, largest.withNewAxis(-1)), order));
  return algebra.map(Binary::multiply, algebra.map(Binary::power, sum, 1 / order), largest);
}

struct NormOf : MatrixMeasure {
  static constexpr double frobenius = 0;
  static constexpr double nuclear = -1;
  Value order;

  void declare(Declaration& d) override {
    d.parameter(order, "ord", "Order", "By default Frobenius, or 2 for a vector.")
        .among({"fro", "nuc", 1, 2, "inf"});
    declareMeasure(d, "norm", "Norm", "The norm of each matrix, or of each vector where there is one axis.");
  }

  double powerFor(bool vector) {
    if (order.isNone()) order = vector ? Value(2) : Value("fro");
    if (order == "fro") return vector ? 2 : frobenius;
    if (order == "nuc" && !vector) return nuclear;
    const double power = order == "inf" ? HUGE_VAL : (order.isNumber() ? order.real() : 0);
    if (vector ? power >= 1 : power == 1 || power == 2 || power == HUGE_VAL) return power;
    throw InputError(concerning("ord"), "choose {}, not {}",
                     vector ? "a number from 1 to inf" : R"("fro", "nuc", 1, 2 or inf)", briefLiteral(order));
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    const bool vector = axes ? axes->size() == 1 : input.rank() == 1;
    const double power = powerFor(vector);
    Description output{.type = realType(fractionalType(input.type)), .axes = input.axes};
    if (vector) {
      const int axis = axes ? input.axisIndex(axes->front()) : 0;
      raiseUnit(output, input, 1);
      output.axes.erase(output.axes.begin() + axis);
      return {output, [=](const Call& call) {
                return asOutputs(call,
                                 {vectorNorms(Algebra(call), call.arrays[0].withAxisMoved(axis, -1), power)});
              }};
    }
    if (power == 2 || power == nuclear) request.requireFactorizations();
    const MatrixAxes matrix(request, axes);
    return {matrix.values({}, {}, 1, output.type),
            [=](const Call& call) { return asOutputs(call, {matrixNorms(call, matrix, power)}); }};
  }

  static Array matrixNorms(const Call& call, const MatrixAxes& matrix, double power) {
    const Algebra algebra(call);
    if (power == 2 || power == nuclear)
      return algebra.reduce(power == 2 ? Reduction::maximum : Reduction::sum, singularValuesOf(call, matrix));
    const Array sizes = sizesOf(algebra, matrix.matrices(call));
    if (power == frobenius) return algebra.norms(algebra.flattened(sizes));
    return algebra.reduce(Reduction::maximum,
                          algebra.reduce(Reduction::sum, power == 1 ? sizes.transposed() : sizes));
  }
};

struct ConditionNumber : MatrixMeasure {
  void declare(Declaration& d) override {
    declareMeasure(d, "cond", "Condition number", "The largest singular value over the smallest.");
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const MatrixAxes matrix(request, axes);
    if (matrix.shorter() == 0) throw InputError("an empty matrix has no condition number");
    return {matrix.factor({}, {}, {}, realType(matrix.type)), [=](const Call& call) {
              return asOutputs(call, {conditionsOf(Algebra(call), singularValuesOf(call, matrix))});
            }};
  }
};

struct MatrixRank : MatrixMeasure {
  std::optional<double> tolerance;

  void declare(Declaration& d) override {
    d.parameter(tolerance, "tol", "Tolerance",
                "By default the largest, times the precision and the longer side.")
        .in(Quantity::value)
        .folded();
    declareMeasure(d, "matrix_rank", "Rank", "The number of singular values above a tolerance.");
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const MatrixAxes matrix(request, axes);
    return {matrix.factor({}, {}, {}, DType::int64), [=, this](const Call& call) {
              const Algebra algebra(call);
              const Array values = singularValuesOf(call, matrix);
              const double cutoff =
                  epsilonOf(matrix.type) * static_cast<double>(std::max(matrix.rowCount, matrix.columnCount));
              const Array floor =
                  tolerance
                      ? algebra.filled({}, values.type(), *tolerance)
                      : algebra.map(Binary::multiply, algebra.reduce(Reduction::maximum, values), cutoff)
                            .withNewAxis(-1);
              const Array above =
                  call.backend.load(algebra.map(Binary::less, floor, values), DType::int64, algebra.quiet);
              return asOutputs(call, {algebra.reduce(Reduction::sum, above)});
            }};
  }
};

struct Trace : MatrixMeasure {
  std::int64_t offset = 0;

  void declare(Declaration& d) override {
    declareDiagonal(d, offset, "offset");
    declareMeasure(d, "trace", "Trace", "The sum along a diagonal.");
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix(request, axes);
    matrix.requireSameOrder();
    const auto sum = [=, this](const Call& call) {
      const Array diagonal = call.backend.load(matrix.matrices(call).diagonal(offset), call.outputs[0].type,
                                               call.progress.quiet());
      return asOutputs(call, {Algebra(call).reduce(Reduction::sum, diagonal)});
    };
    return withoutWrapping(
        request, {matrix.values({}, {}, 1, summedType(matrix.input.type)), sum},
        [terms = static_cast<double>(matrix.shorter())](const auto& sizes) { return sizes[0] * terms; });
  }
};

struct Determinant : MatrixMeasure {
  bool logarithm;

  explicit Determinant(bool ofLogarithm) : logarithm(ofLogarithm) {}

  void declare(Declaration& d) override {
    if (!logarithm)
      return declareMeasure(d, "det", "Determinant",
                            "The determinant. slogdet gives one that is beyond the range of the type.");
    declareMeasure(d, "slogdet", "Log-determinant",
                   "The sign of the determinant, and the natural logarithm of its magnitude.");
    d.outputs({"sign", "logabsdet"});
    d.plot("logabsdet");
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const MatrixAxes matrix(request, axes);
    matrix.requireSquare();
    matrix.requireSameOrder();
    return {logarithm ? std::vector{matrix.factor({}, {}), matrix.factor({}, {}, {}, realType(matrix.type))}
                      : std::vector{matrix.values({}, {}, static_cast<double>(matrix.rowCount))},
            [=, this](const Call& call) { return determinant(call, matrix, logarithm); }};
  }
};

const Family matrixMeasures(160, [](OperationRegistry& registry) {
  registry.add(operationOf<NormOf>());
  registry.add(operationOf<ConditionNumber>());
  registry.add(operationOf<MatrixRank>());
  registry.add(operationOf<Trace>());
  for (const bool logarithm : {false, true}) registry.add(operationOf<Determinant>(logarithm));
});

}  // namespace
}  // namespace td
