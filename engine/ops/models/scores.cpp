// What a model says of single samples.
#include <algorithm>
#include <cmath>

#include "engine/device/device.h"
#include "engine/operation/execution.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/on_model.h"
#include "engine/ops/models/polyadic/alternation.h"

namespace td {
namespace {

/// Its inputs are the parts, and then the data.
struct OnModelAndData : OnModel {
  AxesSetting along;
  std::vector<Description> parts;
  std::optional<Plan> rebuilding;

  void declareData(Declaration& d, const char* description) {
    d.inputs({{"model"}}, Arity::modelAndData);
    d.parameter(along, "axis", "Axis", description).oneOrSeveral(ParameterType::axis);
    declareModel(d);
  }

  /// What the model stands for.
  const Description& takeModel(const std::vector<Description>& inputs, const Backend& backend) {
    if (inputs.size() < 2) throw InputError("needs a model and data");
    parts.assign(inputs.begin(), inputs.end() - 1);
    findModel(parts);
    return rebuilding.emplace(model->rebuild({parts, backend})).outputs[0];
  }

  void harmonize(Operands& operands) override {
    const Unit unit = takeModel(operands.inputs, backendNamed(hostDevice)).unit;
    const Description& data = operands.inputs.back();
    if (!unit.empty() && !data.unit.empty()) operands.convert(parts.size(), {unit}, zeroOf(data));
  }

  /// Runs `work` on a call that has the parts alone.
  template <class Work>
  auto withParts(const Call& call, const Work& work) const {
    const std::vector<Array> arrays(call.arrays.begin(), call.arrays.end() - 1);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the plan has made it.
    return work(Call{{parts, call.backend}, arrays, rebuilding.value().outputs, call.progress.quiet()});
  }

  /// Throws InputError unless the axes of `data` in this order are the `wanted` ones.
  static void requireSameAxes(const Description& data, const AxisList& order,
                              const std::vector<Axis>& wanted) {
    const Description model{.axes = wanted};
    Shape shape;
    for (const int axis : order) shape.push_back(data.axes[axis].size);
    if (shape != model.shape())
      throw InputError("the model has {} there, and the data have {}", shapeText(model.shape()),
                       shapeText(shape));
    for (std::size_t place = 0; place < order.size(); ++place) paired(wanted[place], data.axes[order[place]]);
  }
};

/// The positions in `data` of the namesakes of `axes`, if it has them all.
std::optional<AxisList> namesakesIn(const Description& data, const std::vector<Axis>& axes) {
  AxisList found;
  for (const Axis& axis : axes) {
    const auto namesake = std::ranges::find(data.axes, axis.name, &Axis::name);
    if (axis.name.empty() || namesake == data.axes.end()) return std::nullopt;
    found.push_back(static_cast<int>(namesake - data.axes.begin()));
  }
  return found;
}

/// Least squares over what is observed of each row.
Array bestScores(const Algebra& algebra, const Array& rows, const Array& basis, bool nonNegative) {
  if (const Array first = basis.sliced(0, 0, 1);
      basis.size() > 0 && firstNonFinite(algebra, first.withNewAxis(0))) {
    // What the model never saw is missing from the rows too.
    const Array gaps = algebra.map(Binary::subtract, first, first);
    return bestScores(algebra, algebra.map(Binary::add, rows, gaps),
                      algebra.select(algebra.map(Binary::equal, gaps, gaps), basis, 0), nonNegative);
  }
  const Array lengths = algebra.norms(basis);
  const Array units = algebra.ratioOrZero(basis, lengths.withNewAxis(-1));
  if (!nonNegative && !firstNonFinite(algebra, rows.withNewAxis(0))) {
    const Array inverse = pseudoInverse(algebra, units.withNewAxis(0), 100 * epsilonOf(basis.type()));
    return algebra.ratioOrZero(algebra.product(rows, inverse.selected(0, 0)), lengths);
  }
  if (isComplex(rows.type()) || isComplex(basis.type()))
    throw InputError("the data hold NaN or Inf, and only real ones can have gaps");
  const Algebra host = algebra.onHost();
  const Observations data(algebra, rows);
  const Array known =
      host.backend.load(algebra.backend.download(units, host.quiet), DType::float64, host.quiet);
  const Alternation alternation(data,
                                {nonNegative ? Constraint::nonNegative : Constraint::none, Constraint::none});
  const Array solved =
      algebra.backend.load(alternation.solved({known, known}, 0), rows.type(), algebra.quiet);
  const Array scores = algebra.ratioOrZero(solved.transposed(), lengths);
  const Array missing = algebra.reduce(Reduction::countNonFinite, rows).withNewAxis(-1);
  return algebra.select(
      algebra.map(Binary::lessEqual, missing, static_cast<double>(rows.extent(1) - basis.extent(0))), scores,
      std::nan(""));
}

struct Project : OnModelAndData {
  void declare(Declaration& d) override {
    d.about("project", "Score new samples", "Decompose", "scores",
            "The scores with which a model comes nearest to each sample of x, under its constraint. Those of "
            "cp and svd include their "
            "weights. NaN counts as missing.");
    d.alsoCalled({"transform", "predict"});
    declareData(d, "That of the samples, for cp, tucker and tensor_train. By default as for split_half.");
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const Description& whole = takeModel(request.inputs, request.backend);
    const Description& data = request.inputs.back();
    const bool isMultiway = dynamic_cast<ProductModel*>(model.get()) != nullptr;
    const Scoring scoring =
        model->scoring({parts, request.backend},
                       isMultiway && along.isGiven() ? along.in(whole).at(0) : likelySamples(whole));
    std::vector<Axis> features;
    for (const int axis : allBut(scoring.samples, whole.rank())) features.push_back(whole.axes[axis]);
    const auto byPosition = [&] {
      if (data.rank() <= std::ssize(features)) return counting(data.rank());
      return allBut(isMultiway
                        ? scoring.samples
                        : data.axisIndices(along.isGiven() ? along.references : model->matrixAxes(data)[0]),
                    data.rank());
    };
    const std::optional<AxisList> named = namesakesIn(data, features);
    const AxisList columns = named ? *named : byPosition();
    requireSameAxes(data, columns, features);

    AxisList order = allBut(columns, data.rank());
    Description output{.type = fractionalType(data.type), .unit = scoring.unit};
    for (const Description& part : parts) {
      if (part.type == fractionalType(part.type)) output.type = promote(output.type, part.type);
    }
    for (const int axis : order) appendAxis(output, data.axes[axis]);
    const Shape shape{elementCount(output.shape()), elementCount(Description{.axes = features}.shape())};
    appendAxis(output, scoring.components);
    markAsDifference(output);
    order.insert(order.end(), columns.begin(), columns.end());
    return {output, [=, this](const Call& call) -> Array {
              const Algebra algebra(call);
              if (elementCount(shape) == 0) return algebra.filled(output.shape(), output.type);
              const Scoring::Terms terms = withParts(call, scoring.terms);
              Array rows = call.backend.loadPacked(algebra.reshape(call.arrays.back().permuted(order), shape),
                                                   output.type, algebra.quiet);
              if (terms.offset) rows = algebra.map(Binary::subtract, rows, *terms.offset);
              if (terms.scale) rows = algebra.map(Binary::divide, rows, *terms.scale);
              return asOutputs(call, {bestScores(algebra, rows, terms.basis, scoring.nonNegative)})[0];
            }};
  }
};

struct Diagnose : OnModelAndData {
  void declare(Declaration& d) override {
    d.about("diagnose", "Leverage and residuals", "Decompose", "diagnosis",
            "For each element of an axis of the data that a model was made from: how much it pulls on the "
            "model, and its sum of squared "
            "residuals. influence has both side by side, and residuals is x less the model.");
    d.alsoCalled({"outliers", "influence", "residual map", "Hotelling", "Q statistic"});
    declareData(d, "By default that of the samples.");
    d.outputs({"leverage", "residual", "influence", "residuals"});
    d.unpacks(2);
    d.plotWith("influence", [](const Description& data, const auto&) {
      const int last = data.rank() - 1;
      if (last > 1) return Arguments{{"at", Value::Map{{data.axes[last].name, "residual"}}}};
      return Arguments{{"kind", "scatter"}, {"x", data.axisReference(0)}, {"y", data.axisReference(1)}};
    });
    d.plotWith("residuals", [](const Description& data, const std::vector<Description>& all) {
      const bool hasPlanes = data.rank() == 3 && all[0].rank() == 1 && !all[0].axes[0].name.empty();
      return hasPlanes ? Arguments{{"at", Value::Map{{all[0].axes[0].name, 0}}}, {"color_map", "coolwarm"}}
                       : Arguments();
    });
    d.report({});
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const Description& whole = takeModel(request.inputs, request.backend);
    const Description& data = request.inputs.back();
    const Value::List sides = model->matrixAxes(data);
    AxisList order = data.axisIndices(sides[0]);
    std::ranges::copy(data.axisIndices(sides[1]), std::back_inserter(order));
    if (data.rank() == whole.rank()) order = namesakesIn(data, whole.axes).value_or(order);
    const auto placeOf = [&](int axis) {
      return static_cast<int>(std::ranges::find(order, axis) - order.begin());
    };
    AxisList wanted = along.isGiven() ? along.in(data) : AxisList();
    std::ranges::transform(wanted, wanted.begin(), placeOf);
    requireSameAxes(data, order, whole.axes);
    if (std::ssize(order) != data.rank())
      throw InputError("the model has {} axes, and the data have {}", order.size(), data.rank());
    const Scoring scoring =
        model->scoring({parts, request.backend}, wanted.empty() ? likelySamples(whole) : wanted[0]);
    if (wanted.empty()) wanted = scoring.samples;
    const bool ofSamples = std::ranges::count(scoring.samples, wanted[0]) > 0;
    const AxisList side = ofSamples ? scoring.samples : allBut(scoring.samples, whole.rank());
    if (!std::ranges::all_of(wanted, [&](int axis) { return std::ranges::count(side, axis) > 0; }))
      throw InputError(concerning("axis"), "give axes of the samples or of the components, and not of both");

    const DType type = fractionalType(promote(data.type, whole.type));
    Description leverage{.type = realType(type)};
    for (const int axis : wanted) leverage.axes.push_back(data.axes[order[axis]]);
    Description residual = leverage;
    raiseUnit(residual, data, 2);
    Description influence = leverage;
    appendAxis(influence, Axis::withLabels("measure", {"leverage", "residual"}));
    influence.axes.back().units = std::make_shared<std::vector<Unit>>(std::vector{Unit(), residual.unit});
    Description residuals = derivedFrom(data, type);
    markAsDifference(residuals);
    return {
        {leverage, residual, influence, residuals}, [=, this](const Call& call) -> std::vector<Array> {
          const Algebra algebra(call);
          const Scoring::Terms terms = withParts(call, scoring.terms);
          const Array rebuilt = withParts(call, rebuilding.value().run)[0];
          const Array missed = algebra.map(Binary::subtract, call.arrays.back().permuted(order), rebuilt);
          const MutableArray both = call.backend.allocate({elementCount(leverage.shape()), 2}, leverage.type);
          const auto linesOf = [&](const Array& values) {
            AxisList first = wanted;
            std::ranges::copy(allBut(wanted, values.rank()), std::back_inserter(first));
            return algebra.reshape(
                values.permuted(first),
                {both.extent(0), values.size() / std::max<std::int64_t>(both.extent(0), 1)});
          };
          const auto sumInto = [&](int column, const Array& values) {
            Array sums = algebra.reduce(Reduction::sum, linesOf(values));
            if (missed.size() > 0) sums = unlessUnseen(algebra, sums, linesOf(missed));
            call.backend.copy(sums, both.selected(1, column), algebra.quiet);
          };
          Shape shape(order.size(), 1);
          for (const int axis : side) shape[axis] = missed.extent(axis);
          sumInto(0,
                  leverageOf(algebra, ofSamples ? terms.scores : terms.basis.transposed()).reshaped(shape));
          sumInto(1, algebra.map(Unary::absoluteSquared, withoutGaps(algebra, missed)));
          return asOutputs(call,
                           {both.selected(1, 0), both.selected(1, 1), both, missed.permuted(undoing(order))});
        }};
  }
};

const Family sampleScores(142, [](OperationRegistry& registry) {
  registry.add(operationOf<Project>());
  registry.add(operationOf<Diagnose>());
});

}  // namespace
}  // namespace td
