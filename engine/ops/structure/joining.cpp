// Several tensors as one.
#include <algorithm>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"
#include "engine/tensor/annotations.h"
#include "engine/tensor/computed.h"

namespace td {
namespace {

/// Pairs each axis of `output` but `except` with that of `input`. Returns `input` in the same order.
Description fittedTo(Description& output, const Request& request, const Description& input, int except) {
  requireSameCarrier(request.inputs[0], input);
  Description ordered = permuted(input, orderLike(request.inputs[0], input));
  const auto without = [&](const Description& each) {
    return except < 0 || except >= each.rank() ? each.shape() : withExtent(each.shape(), except, 0);
  };
  if (without(output) != without(ordered))
    throw InputError("the shapes {} and {} do not fit together", shapeText(output.shape()),
                     shapeText(input.shape()));
  for (int axis = 0; axis < output.rank(); ++axis) {
    if (axis != except) output.axes[axis] = paired(output.axes[axis], ordered.axes[axis]);
  }
  return ordered;
}

Description describeJoined(const Request& request, int index) {
  Description output = combined(request.inputs);
  const Axis first = output.axes[index];
  std::vector<Axis> parts;
  Axis joined{.name = first.name};
  for (const Description& input : request.inputs) {
    parts.push_back(fittedTo(output, request, input, index).axes[index]);
    const Unit& unit = parts.back().unit;
    if (!unit.empty() && !first.unit.empty() && unit != first.unit) {
      throw InputError("axis {} is in {} in one input and in {} in another; calibrate them alike",
                       literal(first.name), first.unit.text(), unit.text());
    }
    if (__builtin_add_overflow(joined.size, parts.back().size, &joined.size))
      throw InputError("the length overflows 64 bits");
  }
  const auto all = [&](auto test) { return std::ranges::all_of(parts, test); };
  const bool sameUnit = all([&](const Axis& part) { return part.isCalibrated() && part.unit == first.unit; });
  if (sameUnit && all([&](const Axis& part) {
        return part.isEven() && std::abs(part.spacing / first.spacing - 1) < 1e-9;
      })) {
    // Recordings that each start from zero run on; only real gaps between the parts need their own
    // coordinates.
    std::int64_t before = 0;
    const bool gaps = std::ranges::any_of(parts, [&](const Axis& part) {
      return (part.coordinate(0) - first.coordinate(std::exchange(before, before + part.size))) /
                 first.spacing >
             1e-6;
    });
    if (!gaps)
      joined = {.name = first.name,
                .size = joined.size,
                .unit = first.unit,
                .base = first.coordinate(0),
                .spacing = first.spacing};
  }
  if (sameUnit && !joined.isCalibrated()) {
    requireWithinMemoryLimit(24 * static_cast<double>(joined.size));
    std::vector<double> coordinates;
    for (const Axis& part : parts) std::ranges::copy(part.coordinates(), std::back_inserter(coordinates));
    joined = Axis::withCoordinates(first.name, coordinates, first.unit);
  }
  if (all([](const Axis& part) { return part.labels != nullptr; })) {
    std::vector<std::string> labels;
    for (const Axis& part : parts) std::ranges::copy(*part.labels, std::back_inserter(labels));
    joined.labels = Axis::withLabels({}, labels).labels;
  }
  if (all([](const Axis& part) { return part.units != nullptr; })) {
    std::vector<Unit> units;
    for (const Axis& part : parts) std::ranges::copy(*part.units, std::back_inserter(units));
    joined.units = std::make_shared<std::vector<Unit>>(std::move(units));
  }
  // Pieces of one spectrum are still scaled as it was.
  if (first.origin && !first.madeByInverse) {
    joined.rememberAs(first);
    if (!all([&](const Axis& part) { return part.origin == first.origin; })) joined.origin = nullptr;
    if (!all([&](const Axis& part) { return !part.origin || part.norm == first.norm; }))
      joined.norm = Norm::mixed;
  }
  output.axes[index] = joined;
  Value::List annotations;
  for (std::int64_t before = 0; const Description& input : request.inputs) {
    const int own = orderLike(request.inputs[0], input)[index];
    if (input.attributes.contains("annotations") && own == annotatedAxis(input))
      std::ranges::move(movedAnnotations(input, joined, before), std::back_inserter(annotations));
    before += input.axes[own].size;
  }
  if (!annotations.empty()) output.attributes["annotations"] = annotations;
  return output;
}

Array joinedAlong(const Call& call, int axis, bool stacked) {
  std::vector<Array> parts;
  for (const Array& array : call.arrays) {
    const Array ordered = array.permuted(orderLike(call.inputs[0], call.inputs[parts.size()]));
    parts.push_back(stacked ? ordered.withNewAxis(axis) : ordered);
  }
  if (call.outputs[0].isLazy) return joinedArray(std::move(parts), axis, call.outputs[0].type);
  const MutableArray output = call.allocateOutput();
  std::int64_t start = 0;
  for (const Array& part : parts) {
    call.backend.copy(part,
                      output.sliced(axis, std::exchange(start, start + part.extent(axis)), part.extent(axis)),
                      call.progress.quiet());
  }
  return output;
}

struct Concatenate : Recipe {
  AxisSetting along{0};

  void declare(Declaration& d) override {
    d.about("concatenate", "Concatenate", "Compute/Structure", "joined",
            "The inputs one after another along an axis.");
    d.alsoCalled({"join", "append"});
    d.inputs({{"tensors"}}, Arity::list);
    declarePosition(d, along);
    d.streams();
  }

  /// Columns that are set beside a table's bring their units.
  void harmonize(Operands& operands) override {
    std::vector<Description>& inputs = operands.inputs;
    const auto axisOf = [&](Description& input) -> Axis* {
      const int axis = along.in(inputs[0]);
      return input.rank() == inputs[0].rank() ? &input.axes[orderLike(inputs[0], input)[axis]] : nullptr;
    };
    const auto hasLabels = [&](Description& input) { return axisOf(input) && axisOf(input)->labels; };
    const auto hasUnits = [&](Description& input) { return axisOf(input)->units != nullptr; };
    if (!std::ranges::all_of(inputs, hasLabels) || std::ranges::none_of(inputs, hasUnits))
      return operands.shareUnit();
    for (Description& input : inputs) {
      Axis& axis = *axisOf(input);
      if (!axis.units)
        axis.units = std::make_shared<std::vector<Unit>>(axis.size, std::exchange(input.unit, {}));
    }
  }

  Plan plan(const Request& request) override {
    const int axis = along.in(request.inputs[0]);
    return {describeJoined(request, axis), [=](const Call& call) { return joinedAlong(call, axis, false); }};
  }
};

struct StackOf : Recipe {
  Value along = 0;

  void declare(Declaration& d) override {
    d.about("stack", "Stack", "Compute/Structure", "stacked", "The inputs along a new axis.");
    d.inputs({{"tensors"}}, Arity::list);
    d.parameter(along, "axis", "New axis", "Its position, or a name for a new first axis.");
    d.streams();
  }

  void harmonize(Operands& operands) override { operands.shareUnit(); }

  Plan plan(const Request& request) override {
    Description output = combined(request.inputs);
    for (const Description& input : request.inputs) fittedTo(output, request, input, -1);
    const bool named = along.is<std::string>();
    const int axis = named ? 0 : Description::plain(Shape(output.rank() + 1), output.type).axisIndex(along);
    output.axes.insert(output.axes.begin() + axis,
                       {.name = named ? along.text() : "", .size = std::ssize(request.inputs)});
    return {output, [=](const Call& call) { return joinedAlong(call, axis, true); }};
  }
};

const Family joining(250, [](OperationRegistry& registry) {
  registry.add(operationOf<Concatenate>());
  registry.add(operationOf<StackOf>());
});

}  // namespace
}  // namespace td
