#include <cmath>

#include "engine/ops/common/contraction.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/multiway.h"

namespace td {
namespace {

std::vector<Array> principalComponents(const Call& call, const MatrixAxes& matrix, std::int64_t rank,
                                       bool center) {
  const Algebra algebra(call);
  const Array input = matrix.finiteMatrices(call);
  const auto samples = static_cast<double>(matrix.rowCount);
  const Array mean =
      center ? algebra.map(Binary::divide, algebra.reduce(Reduction::sum, input.transposed()), samples)
             : algebra.filled({1, matrix.columnCount}, matrix.type);
  const Array centred = algebra.map(Binary::subtract, input, mean);
  // Of the transpose, so that the sign convention falls on the components and not on the scores.
  const auto [u, s, vh] = leadingSvd(algebra, centred.transposed(), rank, &call.progress);
  const double largest = s.size() > 0 ? algebra.values(s)[0] : 0;
  const bool single = s.type() == DType::float32;
  if (largest > 0 && !(single ? std::isnormal(static_cast<float>(largest * largest / samples)) &&
                                    std::isnormal(static_cast<float>(largest * largest))
                              : std::isnormal(largest * largest / samples)))
    throw InputError("the variances are beyond the range of {}; {}", nameOf(s.type()),
                     single ? R"(convert with astype(x, "float64"))" : "scale the input");
  const Array shares = algebra.ratioOrZero(s, algebra.norms(algebra.flattened(centred)).withNewAxis(-1));
  return asOutputs(call, {algebra.map(Binary::multiply, vh.transposed(), s), u.transposed(), mean,
                          algebra.map(Binary::divide, algebra.map(Unary::absoluteSquared, s), samples - 1),
                          algebra.map(Unary::absoluteSquared, shares)});
}

struct PrincipalComponents : Model {
  std::optional<std::int64_t> rank;
  AxisSetting samples{0};
  bool center = true;

  void declare(Declaration& d) override {
    d.about("pca", "Principal components", "Decompose", "pca",
            "x ≈ mean + scores·components, by falling variance. The components have the input's other axes.");
    d.alsoCalled({"EOF", "Karhunen–Loève"});
    declareRank(d, rank);
    d.parameter(samples, "axis", "Samples", "The axis of the samples.");
    d.parameter(center, "center", "Centre", "Remove the mean over the samples.");
    d.outputs({"scores", "components", "mean", "variance", "explained"});
    d.model({.parts = {"scores", "components", "mean"}, .arrangement = "axis", .isRecord = true});
    d.plot("explained");
    d.plotWith("scores", [](const Description& scores, const auto&) {
      return overlaid(vectorsAsLines(scores, 1, Vectors::all),
                      {{"kind", scores.axes[1].size > 1 ? "scatter" : "line"}});
    });
    d.plotWith("components",
               [](const Description& data, const auto&) { return vectorsAsLines(data, 0, Vectors::first); });
    d.report({"variance", "explained"});
  }

  Value::List matrixAxes(const Description& data) const override {
    const int rows = data.axisIndex(samples.reference);
    AxisList others = counting(data.rank());
    std::erase(others, rows);
    return {rows, Value::listOf(others)};
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    MatrixSetting axes = matrixAxes(request.inputs[0]);
    const MatrixAxes matrix(request, axes);
    if (matrix.rowCount < 2) throw InputError("needs at least 2 samples, not {}", matrix.rowCount);
    const std::int64_t kept = keptRank(rank, matrix);
    const auto components = matrix.components(kept);
    Description shares = matrix.factor(components, {}, {}, realType(matrix.type));
    Kind::ratio(2).writeTo(shares);
    Description scores = matrix.values(matrix.rows, components);
    if (center) markAsDifference(scores);
    return {{scores, matrix.factor(components, matrix.columns), matrix.values(matrix.columns, {}),
             matrix.values(components, {}, 2, realType(matrix.type)), shares},
            [=, this](const Call& call) { return principalComponents(call, matrix, kept, center); }};
  }

  bool recognizes(const std::vector<Description>& parts) const override {
    return parts.size() == 3 && parts[0].rank() == 2 && parts[1].rank() == parts[2].rank() + 1;
  }

  Plan rebuild(const Request& parts) override {
    requireParts(*this, parts);
    const int width = parts.inputs[1].rank();
    Contraction product{{{0, 1}, counting(width, 1)}, counting(width, 1)};
    product.output[0] = 0;
    Plan plan = contractionOf(parts, product);
    const std::vector<Axis>& axes = plan.outputs[0].axes;
    if (parts.inputs[2].shape() != Description{.axes = {axes.begin() + 1, axes.end()}}.shape())
      throw InputError("the mean does not fit the components");
    return {plan.outputs, [centred = plan.run](const Call& call) {
              return Algebra(call).map(Binary::add, centred(call)[0], call.arrays[2]);
            }};
  }

  std::vector<Array> orthonormal(const Call& parts) const override {
    return {unfolding(Algebra(parts), parts.arrays[1], 0).transposed()};
  }
};

const Family principalComponentAnalysis(115, [](OperationRegistry& registry) {
  registry.add(operationOf<PrincipalComponents>());
});

}  // namespace
}  // namespace td
