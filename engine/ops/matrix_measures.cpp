// One number for each matrix.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/pivoting.h"
#include "engine/ops/singular.h"
#include "engine/ops/whole_numbers.h"

namespace td {
namespace {

std::vector<Description> describeDeterminant(const Request& request, bool logarithm) {
  request.requireFactorizations();
  const MatrixAxes matrix(request);
  matrix.requireSquare();
  matrix.requireSameOrder();
  if (logarithm) return {matrix.factor({}, {}), matrix.factor({}, {}, {}, realType(matrix.type))};
  return {matrix.values({}, {}, static_cast<double>(matrix.rowCount))};
}

std::vector<Array> determinant(const Call& call, bool logarithm) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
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

Array rankOf(const Call& call) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
  const Array values = singularValuesOf(call, matrix);
  const double cutoff =
      epsilonOf(matrix.type) * static_cast<double>(std::max(matrix.rowCount, matrix.columnCount));
  const Array floor =
      call["tol"].isNone()
          ? algebra.map(Binary::multiply, algebra.reduce(Reduction::maximum, values), cutoff).withNewAxis(-1)
          : algebra.filled({}, values.type(), call["tol"].real());
  return algebra.reduce(Reduction::sum, call.backend.load(algebra.map(Binary::less, floor, values),
                                                          DType::int64, algebra.quiet));
}

bool isVectorNorm(const Request& request) {
  return request["axes"].isNone() ? request.inputs[0].rank() == 1 : request["axes"].list().size() == 1;
}

int vectorAxis(const Request& request) {
  return request["axes"].isNone() ? 0 : request.inputs[0].axisIndex(request["axes"].list()[0]);
}

/// 0 stands for Frobenius and −1 for the nuclear norm.
double orderOf(const Request& request) {
  const Value& order = request["ord"];
  const bool vector = isVectorNorm(request);
  if (order.isNone() || order == "fro") return vector ? 2 : 0;
  if (order == "nuc" && !vector) return -1;
  const double power = order == "inf" ? HUGE_VAL : (order.isNumber() ? order.real() : 0);
  if (vector ? power >= 1 : power == 1 || power == 2 || power == HUGE_VAL) return power;
  throw InputError("ord: choose {}, not {}",
                   vector ? "a number from 1 to inf" : R"("fro", "nuc", 1, 2 or inf)", briefLiteral(order));
}

Description describeNorm(const Request& request) {
  const double order = orderOf(request);
  if (!isVectorNorm(request) && (order == 2 || order == -1)) request.requireFactorizations();
  const Description& input = request.inputs[0];
  Description output{.type = realType(fractionalType(input.type)), .axes = input.axes};
  if (!isVectorNorm(request)) return MatrixAxes(request).values({}, {}, 1, output.type);
  raiseUnit(output, input, 1);
  output.axes.erase(output.axes.begin() + vectorAxis(request));
  return output;
}

Array norm(const Call& call) {
  const Algebra algebra(call);
  const double order = orderOf(call);
  const auto sizesOf = [&](const Array& array) {
    return algebra.map(Unary::absolute,
                       call.backend.load(array, fractionalType(array.type()), algebra.quiet));
  };
  if (isVectorNorm(call)) {
    const Array lines = call.arrays[0].withAxisMoved(vectorAxis(call), -1);
    if (order == 2) return algebra.norms(lines);
    const Array sizes = sizesOf(lines);
    if (order == 1 || order == HUGE_VAL)
      return algebra.reduce(order == 1 ? Reduction::sum : Reduction::maximum, sizes);
    const Array largest = algebra.reduce(Reduction::maximum, sizes);
    const Array sum = algebra.reduce(
        Reduction::sum,
        algebra.map(Binary::power, algebra.ratioOrZero(sizes, largest.withNewAxis(-1)), order));
    return algebra.map(Binary::multiply, algebra.map(Binary::power, sum, 1 / order), largest);
  }
  const MatrixAxes matrix(call);
  if (order == 2 || order == -1)
    return algebra.reduce(order == 2 ? Reduction::maximum : Reduction::sum, singularValuesOf(call, matrix));
  const Array sizes = sizesOf(matrix.matrices(call));
  if (order == 0) return algebra.norms(algebra.flattened(sizes));
  return algebra.reduce(Reduction::maximum,
                        algebra.reduce(Reduction::sum, order == 1 ? sizes.transposed() : sizes));
}

}  // namespace

void addMatrixMeasures(OperationRegistry& registry) {
  using enum ParameterType;
  const Parameter sides = matrixAxesParameter();
  const auto add = [&](const char* name, const char* title, const char* description, Parameters parameters,
                       const std::function<Description(const Request&)>& describe,
                       const std::function<Array(const Call&)>& measure) {
    const Operation operation{
        .name = name,
        .title = title,
        .menu = "Compute/Matrix measures",
        .description = description,
        .inputs = {"a"},
        .parameters = std::move(parameters),
        .stepName = name,
        .infer = one(describe),
        .run = [measure](const Call& call) { return asOutputs(call, {measure(call)}); }};
    const auto bound = [](const Request& request, const std::vector<double>& sizes) {
      return sizes[0] * static_cast<double>(MatrixAxes(request).shorter());
    };
    registry.add(operation.name == "trace" ? withoutWrapping(operation, bound) : operation);
  };
  add("norm", "Norm", "The norm of each matrix, or of each vector where there is one axis.",
      {{"ord", "Order", any, "By default Frobenius, or 2 for a vector.", {}, {"fro", "nuc", 1, 2, "inf"}},
       sides},
      describeNorm, norm);
  add(
      "cond", "Condition number", "The largest singular value over the smallest.", {sides},
      [](const Request& request) {
        request.requireFactorizations();
        const MatrixAxes matrix(request);
        if (matrix.shorter() == 0) throw InputError("an empty matrix has no condition number");
        return matrix.factor({}, {}, {}, realType(matrix.type));
      },
      [](const Call& call) { return conditionsOf(Algebra(call), singularValuesOf(call, MatrixAxes(call))); });
  add(
      "matrix_rank", "Rank", "The number of singular values above a tolerance.",
      {{"tol", "Tolerance", real, "By default the largest, times the precision and the longer side."}, sides},
      [](const Request& request) {
        request.requireFactorizations();
        return MatrixAxes(request).factor({}, {}, {}, DType::int64);
      },
      rankOf);
  add(
      "trace", "Trace", "The sum along a diagonal.",
      {{"offset", "Offset", integer, "Above the main diagonal, or below it if negative.", 0}, sides},
      [](const Request& request) {
        const MatrixAxes matrix(request);
        matrix.requireSameOrder();
        return matrix.values({}, {}, 1, summedType(matrix.input.type));
      },
      [](const Call& call) {
        const Array diagonal = MatrixAxes(call).matrices(call).diagonal(call["offset"].integer());
        return Algebra(call).reduce(Reduction::sum,
                                    call.backend.load(diagonal, call.outputs[0].type, call.progress.quiet()));
      });
  add(
      "det", "Determinant", "The determinant. slogdet gives one that is beyond the range of the type.",
      {sides}, [](const Request& request) { return describeDeterminant(request, false)[0]; },
      [](const Call& call) { return determinant(call, false)[0]; });
  registry.add({.name = "slogdet",
                .title = "Log-determinant",
                .menu = "Compute/Matrix measures",
                .description = "The sign of the determinant, and the natural logarithm of its magnitude.",
                .inputs = {"a"},
                .parameters = {sides},
                .outputs = {"sign", "logabsdet"},
                .stepName = "slogdet",
                .mainOutput = 1,
                .infer = [](const Request& request) { return describeDeterminant(request, true); },
                .run = [](const Call& call) { return determinant(call, true); }});
}

}  // namespace td
