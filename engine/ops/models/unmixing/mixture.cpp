#include "engine/ops/models/unmixing/mixture.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/common/conventions.h"
#include "engine/ops/linalg/matrix_factorization.h"

namespace td {
namespace {

/// Of the first few along `components`, each with colours of its own.
std::vector<Arguments> componentMaps(const Description& data, int components) {
  constexpr std::int64_t mostMaps = 4;
  std::vector<Arguments> maps;
  maps.reserve(mostMaps);
  for (std::int64_t index = 0; index < std::min(data.axes[components].size, mostMaps); ++index)
    maps.push_back(mapOf(data, components, index));
  return maps;
}

std::vector<Arguments> scoresPlots(const Description& scores, const std::vector<Description>& /*outputs*/) {
  const int last = scores.rank() - 1;
  if (last > 1) return componentMaps(scores, last);
  if (scores.axes[0].isTime() || scores.axes[last].size == 1)
    return {vectorsAsLines(scores, last, Vectors::first)};
  return {overlaid(vectorsAsLines(scores, last, Vectors::all), {{"kind", "scatter"}})};
}

std::vector<Arguments> componentsPlots(const Description& data, const std::vector<Description>& /*outputs*/) {
  if (data.rank() > 2) return componentMaps(data, 0);
  return {vectorsAsLines(data, 0, data.axes[0].size > mostChannels ? Vectors::first : Vectors::all)};
}

}  // namespace

Description describeShares(const MatrixAxes& matrix, const std::vector<Axis>& components) {
  Description shares = matrix.factor(components, {}, {}, realType(matrix.type));
  Kind::ratio(2).writeTo(shares);
  return shares;
}

void MixtureModel::declareSamples(Declaration& d) {
  d.parameter(samples, "axis", "Samples", "The axis of the samples, or several, such as those of an image.")
      .oneOrSeveral(ParameterType::axis);
}

void MixtureModel::declareMixture(Declaration& d, std::vector<std::string> outputs,
                                  const std::vector<std::string>& parts) {
  d.model({.parts = parts, .arrangement = "axis"});
  d.plotSeveral(parts[0], scoresPlots);
  d.plotSeveral(parts[1], componentsPlots);
  d.outputs(std::move(outputs));
  d.unpacks(0);
}

Value::List MixtureModel::matrixAxes(const Description& data) const {
  const AxisList rows = data.axisIndices(samples.references);
  return {Value::listOf(rows), Value::listOf(allBut(rows, data.rank()))};
}

void MixtureModel::suggest(const Request& request) {
  const Description& input = request.inputs[0];
  Value::List sides;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (roleOf(input.axes[axis]) == Role::space) sides.push_back(input.axisReference(axis));
  }
  if (sides.size() > 1 && std::ssize(sides) < input.rank() && likelySamples(input) == 0 &&
      input.axes[0].name != "sample" && !input.axes[0].isTime())
    samples.references = sides;
}

MatrixAxes MixtureModel::matrixOf(const Request& request, int leastRank) const {
  request.requireFactorizations();
  MatrixSetting axes = matrixAxes(request.inputs[0]);
  MatrixAxes matrix(request, axes, leastRank);
  if (matrix.rowCount < 2) throw InputError("needs at least 2 samples, not {}", matrix.rowCount);
  return matrix;
}

Plan MixtureModel::rebuild(const Request& parts) {
  const std::vector<Description>& given = parts.inputs;
  if (given.size() < 2 || given.size() > 4 || given[0].rank() < 2 || given[1].rank() < 1)
    throw InputError("these are not the parts of such a model");
  const int last = given[0].rank() - 1;
  Contraction product{{counting(last + 1), counting(given[1].rank(), last)},
                      counting(last + given[1].rank())};
  std::erase(product.output, last);
  Plan plan = contractionOf(parts, product);
  Description& output = plan.outputs[0];
  for (std::size_t part = 2; part < given.size(); ++part) {
    if (given[part].shape() != Description{.axes = {output.axes.begin() + last, output.axes.end()}}.shape())
      throw InputError("the {} does not fit the components", part == 2 ? "mean" : "scale");
  }
  if (given.size() > 3 && !given[3].unit.empty()) output.unit = given[3].unit;
  return {plan.outputs, [mixed = plan.run](const Call& call) {
            Array values = mixed(call)[0];
            if (call.arrays.size() > 3) values = Algebra(call).map(Binary::multiply, values, call.arrays[3]);
            return call.arrays.size() > 2 ? Algebra(call).map(Binary::add, values, call.arrays[2]) : values;
          }};
}

Scoring MixtureModel::scoring(const Request& parts, int /*axis*/) {
  const Description& scores = parts.inputs[0];
  const auto terms = [](const Call& call) {
    const Algebra algebra(call);
    const Array basis = unfolding(algebra, call.arrays[1], 0).selected(0, 0);
    const auto flat = [&](std::size_t part) {
      return part < call.arrays.size() ? std::optional(algebra.reshape(call.arrays[part], {basis.extent(1)}))
                                       : std::nullopt;
    };
    return Scoring::Terms{
        unfolding(algebra, call.arrays[0], call.arrays[0].rank() - 1).selected(0, 0).transposed(), basis,
        flat(2), flat(3)};
  };
  return {counting(scores.rank() - 1), scores.axes.back(), scores.unit, terms,
          scores.attributes.contains("non_negative")};
}

}  // namespace td
