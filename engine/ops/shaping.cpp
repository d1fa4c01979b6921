// Operations that see the same elements in another arrangement.
#include <algorithm>

#include "engine/base/literal.h"
#include "engine/ops/blocks.h"
#include "engine/ops/contraction.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_axes.h"
#include "engine/ops/pairing.h"

namespace td {
namespace {

AxisList axesOrAll(const Request& request, const std::string& name) {
  return request[name].isNone() ? counting(request.inputs[0].rank())
                                : request.inputs[0].axisIndices(request[name]);
}

AxisList transposition(const Request& request) {
  AxisList order = axesOrAll(request, "axes");
  if (request["axes"].isNone()) std::ranges::reverse(order);
  if (std::ssize(order) != request.inputs[0].rank())
    throw InputError("axes: {} given for the shape {}", order.size(), shapeText(request.inputs[0].shape()));
  return order;
}

Description describeSqueezed(const Request& request) {
  const Description& input = request.inputs[0];
  AxisList kept = counting(input.rank());
  for (const int axis : axesOrAll(request, "axis")) {
    if (input.axes[axis].size != 1 && !request["axis"].isNone())
      throw InputError("axis {} has length {}, not 1", literal(input.axisReference(axis)),
                       input.axes[axis].size);
    if (input.axes[axis].size == 1) std::erase(kept, axis);
  }
  return permuted(input, kept);
}

/// Axes that stay whole at either end keep their calibration.
Description reshapedTo(const Description& input, Shape shape) {
  const std::int64_t count = elementCount(input.shape());
  const std::string wanted = shapeText(shape);
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    if (std::ranges::count(shape, -1) == 0 && elementCount(shape) > 0) *free = count / elementCount(shape);
  }
  if (std::ranges::count(shape, -1) > 0 || elementCount(shape) != count)
    throw InputError("the shape {} cannot become {}", shapeText(input.shape()), wanted);
  Description output = input;
  output.axes = Description::plain(shape, input.type).axes;
  const int shared = std::min(input.rank(), output.rank());
  int front = 0;
  for (; front < shared && input.axes[front].size == shape[front]; ++front)
    output.axes[front] = input.axes[front];
  for (int back = 1; back <= shared - front && input.axes.end()[-back].size == shape.end()[-back]; ++back)
    output.axes.end()[-back] = input.axes.end()[-back];
  return output;
}

Description describeBroadcast(const Request& request) {
  const Description& input = request.inputs[0];
  const Shape shape = request["shape"].isNone() ? input.shape() : request["shape"].integers();
  Description output = input;
  output.axes = Description::plain(shape, input.type).axes;
  for (int back = 1; back <= input.rank(); ++back) {
    const Axis& axis = input.axes.end()[-back];
    if (back > output.rank() || (axis.size != 1 && axis.size != shape.end()[-back]))
      throw InputError("the shape {} does not broadcast to {}", shapeText(input.shape()), shapeText(shape));
    output.axes.end()[-back] =
        axis.size == shape.end()[-back] ? axis : Axis{.name = axis.name, .size = shape.end()[-back]};
  }
  return output;
}

Description describeDiagonal(const Request& request) {
  const MatrixAxes matrix(request);
  matrix.requireSameOrder();
  const std::int64_t top = -std::clamp<std::int64_t>(request["offset"].integer(), -matrix.rowCount, 0);
  const std::int64_t length = std::min(
      matrix.rowCount - top,
      matrix.columnCount - std::clamp<std::int64_t>(request["offset"].integer(), 0, matrix.columnCount));
  return matrix.values(
      {matrix.rows.size() == 1 ? matrix.rows[0].sliced(top, length, 1) : Axis{.size = length}}, {}, 1,
      matrix.input.type);
}

Description describeUnfolded(const Request& request) {
  Description output = request.inputs[0];
  Shape others = output.shape();
  const int axis = output.axisIndex(request["axis"]);
  others[axis] = 1;
  output.axes = {Axis(output.axes[axis]), {.size = elementCount(others)}};
  return output;
}

Description describeFolded(const Request& request) {
  const Description& input = request.inputs[0];
  Description output = input;
  if (!request["shape"].isNone())
    output.axes = Description::plain(request["shape"].integers(), input.type).axes;
  const int axis = output.axisIndex(request["axis"]);
  if (input.rank() != 2 || input.axes[0].size != output.axes[axis].size ||
      elementCount(input.shape()) != elementCount(output.shape())) {
    throw InputError("the shape {} is no unfolding of {} along axis {}", shapeText(input.shape()),
                     shapeText(output.shape()), axis);
  }
  output.axes[axis] = input.axes[0];
  return output;
}

Array folded(const Call& call) {
  const int axis = call.outputs[0].axisIndex(call["axis"]);
  Shape shape = call.outputs[0].shape();
  std::rotate(shape.begin(), shape.begin() + axis, shape.begin() + axis + 1);
  return Algebra(call).reshape(call.arrays[0], shape).withAxisMoved(0, axis);
}

Description describeWindow(const Request& request) {
  Description output = request.inputs[0];
  const Shape sizes = request["sizes"].isNone() ? output.shape() : request["sizes"].integers();
  const Shape starts = clampedStarts(request["starts"], sizes, output.shape());
  for (int axis = 0; axis < output.rank(); ++axis)
    output.axes[axis] = output.axes[axis].sliced(starts[axis], sizes[axis], 1);
  return output;
}

}  // namespace

void addShaping(OperationRegistry& registry) {
  using enum ParameterType;
  const auto add = [&](const char* name, const char* title, const char* description, Parameters parameters,
                       const std::function<Description(const Request&)>& describe,
                       const std::function<Array(const Call&)>& view,
                       const std::function<Arguments(const Request&)>& suggest = {}) {
    registry.add({.name = name,
                  .title = title,
                  .menu = "Compute/Structure",
                  .description = description,
                  .parameters = std::move(parameters),
                  .stepName = "arranged",
                  .returnsViews = true,
                  .suggest = suggest,
                  .infer = one(describe),
                  .run = one(view)});
  };
  const auto toOutput = [](const Call& call, const Array& array) {
    return Algebra(call).reshape(array, call.outputs[0].shape());
  };
  const auto reshaped = [toOutput](const Call& call) { return toOutput(call, call.arrays[0]); };
  add(
      "transpose", "Transpose", "The axes in another order.",
      {{"axes", "Order", axes, "Every axis once. By default, reversed."}},
      [](const Request& request) { return permuted(request.inputs[0], transposition(request)); },
      [](const Call& call) { return call.arrays[0].permuted(transposition(call)); });
  add(
      "reshape", "Reshape", "The elements in row-major order, under another shape.",
      {{"shape", "Shape", integers, "One extent may be −1.", Value::List(1, -1), {}, -1}},
      [](const Request& request) { return reshapedTo(request.inputs[0], request["shape"].integers()); },
      reshaped);
  add("squeeze", "Squeeze", "Without axes of length 1.", {{"axis", "Axes", axes, "By default all such."}},
      describeSqueezed, reshaped, [](const Request&) { return Arguments{{"axis", {}}}; });
  add("broadcast_to", "Broadcast", "Repeated to a shape, without a copy.",
      {{"shape", "Shape", integers, "Matched from the last axis.", {}, {}, 0}}, describeBroadcast,
      [](const Call& call) { return call.arrays[0].broadcastTo(call.outputs[0].shape()); });
  add(
      "flip", "Flip", "Reversed, with its coordinates.", {{"axis", "Axes", axes, "By default all."}},
      [](const Request& request) {
        Description output = request.inputs[0];
        for (const int index : axesOrAll(request, "axis"))
          output.axes[index] =
              output.axes[index].sliced(output.axes[index].size - 1, output.axes[index].size, -1);
        return output;
      },
      [](const Call& call) {
        Array view = call.arrays[0];
        for (const int index : axesOrAll(call, "axis")) view = view.flipped(index);
        return view;
      });
  add("diagonal", "Diagonal", "A diagonal of each matrix.",
      {{"offset", "Offset", integer, "Above the main diagonal, or below it if negative.", 0},
       matrixAxesParameter()},
      describeDiagonal, [toOutput](const Call& call) {
        return toOutput(call, MatrixAxes(call).matrices(call).diagonal(call["offset"].integer()));
      });
  add("unfold", "Unfold", "A matrix with one axis as its rows, and all others in order as its columns.",
      {{"axis", "Rows", axis, "The axis that stays.", 0}}, describeUnfolded, [toOutput](const Call& call) {
        return toOutput(call, call.arrays[0].withAxisMoved(call.inputs[0].axisIndex(call["axis"]), 0));
      });
  add("fold", "Fold", "The tensor whose unfolding this is.",
      {{"axis", "Rows", integer, "The position of the rows' axis in the result.", 0},
       {"shape", "Shape", integers, "That of the result.", {}, {}, 0}},
      describeFolded, folded);
  add("dynamic_slice", "Slice of a given size",
      "A block of these sizes. Its starts are moved as far as is needed for it to fit.",
      {{"starts", "Starts", integers, "A position for each axis."},
       {"sizes", "Sizes", integers, "A length for each axis.", {}, {}, 0}},
      describeWindow, [](const Call& call) {
        return blockAt(call.arrays[0],
                       clampedStarts(call["starts"], call.outputs[0].shape(), call.arrays[0].shape()),
                       call.outputs[0].shape());
      });
}

}  // namespace td
