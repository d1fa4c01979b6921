// Operations that see the same elements in another arrangement.
#include <algorithm>

#include "engine/base/literal.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/blocks.h"
#include "engine/ops/common/contraction.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/common/pairing.h"

namespace td {
namespace {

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

void declareShaping(Declaration& d, const char* name, const char* title, const char* description) {
  d.about(name, title, "Compute/Structure", "arranged", description);
  d.returnsViews();
}

Array inShapeOfOutput(const Call& call, const Array& array) {
  return Algebra(call).reshape(array, call.outputs[0].shape());
}

Array reshapedInput(const Call& call) {
  return inShapeOfOutput(call, call.arrays[0]);
}

struct Transpose : Recipe {
  AxesSetting axes;

  void declare(Declaration& d) override {
    declareShaping(d, "transpose", "Transpose", "The axes in another order.");
    d.alsoCalled({"permute", "swap axes"});
    d.parameter(axes, "axes", "Order", "Every axis once. By default, reversed.");
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    const AxisList all = counting(input.rank());
    const AxisList order = axes.in(input, AxisList(all.rbegin(), all.rend()));
    if (order.size() != all.size())
      throw InputError(concerning("axes"), "{} given for the shape {}", order.size(),
                       shapeText(input.shape()));
    return {permuted(input, order), [=](const Call& call) { return call.arrays[0].permuted(order); }};
  }
};

struct Reshape : Recipe {
  Shape shape{-1};

  void declare(Declaration& d) override {
    declareShaping(d, "reshape", "Reshape", "The elements in row-major order, under another shape.");
    d.alsoCalled({"flatten"});
    d.parameter(shape, "shape", "Shape", "One extent may be −1.").atLeast(-1);
  }

  Plan plan(const Request& request) override {
    const Description output = reshapedTo(request.inputs[0], shape);
    shape = output.shape();
    return {output, reshapedInput};
  }
};

struct Squeeze : Recipe {
  AxesSetting axes;

  void declare(Declaration& d) override {
    declareShaping(d, "squeeze", "Squeeze", "Without axes of length 1.");
    d.parameter(axes, "axis", "Axes", "By default all such.");
  }
  void suggest(const Request& /*request*/) override { axes = {}; }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    AxisList kept = counting(input.rank());
    AxisList single = kept;
    std::erase_if(single, [&](int axis) { return input.axes[axis].size != 1; });
    for (const int axis : axes.in(input, single)) {
      if (input.axes[axis].size != 1)
        throw InputError("axis {} has length {}, not 1", literal(input.axisReference(axis)),
                         input.axes[axis].size);
      std::erase(kept, axis);
    }
    return {permuted(input, kept), reshapedInput};
  }
};

struct BroadcastTo : Recipe {
  std::optional<Shape> wanted;

  void declare(Declaration& d) override {
    declareShaping(d, "broadcast_to", "Broadcast", "Repeated to a shape, without a copy.");
    d.parameter(wanted, "shape", "Shape", "Matched from the last axis.").atLeast(0);
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    const Shape shape = wanted.emplace(wanted.value_or(input.shape()));
    Description output = input;
    output.axes = Description::plain(shape, input.type).axes;
    for (int back = 1; back <= input.rank(); ++back) {
      const Axis& axis = input.axes.end()[-back];
      if (back > output.rank() || (axis.size != 1 && axis.size != shape.end()[-back]))
        throw InputError("the shape {} does not broadcast to {}", shapeText(input.shape()), shapeText(shape));
      output.axes.end()[-back] =
          axis.size == shape.end()[-back] ? axis : Axis{.name = axis.name, .size = shape.end()[-back]};
    }
    return {output, [=](const Call& call) { return call.arrays[0].broadcastTo(shape); }};
  }
};

struct Flip : Recipe {
  AxesSetting axes;

  void declare(Declaration& d) override {
    declareShaping(d, "flip", "Flip", "Reversed, with its coordinates.");
    d.alsoCalled({"reverse", "mirror"});
    d.parameter(axes, "axis", "Axes", "By default all.");
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    const AxisList flipped = axes.in(output);
    for (const int index : flipped)
      output.axes[index] =
          output.axes[index].sliced(output.axes[index].size - 1, output.axes[index].size, -1);
    return {output, [=](const Call& call) {
              Array view = call.arrays[0];
              for (const int index : flipped) view = view.flipped(index);
              return view;
            }};
  }
};

struct Diagonal : Recipe {
  std::int64_t offset = 0;
  MatrixSetting axes;

  void declare(Declaration& d) override {
    declareShaping(d, "diagonal", "Diagonal", "A diagonal of each matrix.");
    declareDiagonal(d, offset, "offset");
    declareMatrixAxes(d, axes);
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix(request, axes);
    matrix.requireSameOrder();
    const std::int64_t top = -std::clamp<std::int64_t>(offset, -matrix.rowCount, 0);
    const std::int64_t length = std::min(
        matrix.rowCount - top, matrix.columnCount - std::clamp<std::int64_t>(offset, 0, matrix.columnCount));
    const Axis along = matrix.rows.size() == 1 ? matrix.rows[0].sliced(top, length, 1) : Axis{.size = length};
    return {matrix.values({along}, {}, 1, matrix.input.type), [=, this](const Call& call) {
              return inShapeOfOutput(call, matrix.matrices(call).diagonal(offset));
            }};
  }
};

struct Unfold : Recipe {
  AxisSetting rows{0};

  void declare(Declaration& d) override {
    declareShaping(d, "unfold", "Unfold",
                   "A matrix with one axis as its rows, and all others in order as its columns.");
    d.alsoCalled({"matricize"});
    d.parameter(rows, "axis", "Rows", "The axis that stays.");
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    const int axis = rows.in(output);
    output.axes = {Axis(output.axes[axis]), {.size = elementCount(withExtent(output.shape(), axis, 1))}};
    return {output,
            [=](const Call& call) { return inShapeOfOutput(call, call.arrays[0].withAxisMoved(axis, 0)); }};
  }
};

struct Fold : Recipe {
  std::int64_t rows = 0;
  std::optional<Shape> wanted;

  void declare(Declaration& d) override {
    declareShaping(d, "fold", "Fold", "The tensor whose unfolding this is.");
    d.parameter(rows, "axis", "Rows", "The position of the rows' axis in the result.");
    d.parameter(wanted, "shape", "Shape", "That of the result.").atLeast(0);
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    Description output = input;
    if (wanted) output.axes = Description::plain(*wanted, input.type).axes;
    Shape shape = wanted.emplace(output.shape());
    const int axis = output.axisIndex(rows);
    if (input.rank() != 2 || input.axes[0].size != shape[axis] ||
        elementCount(input.shape()) != elementCount(shape))
      throw InputError("the shape {} is no unfolding of {} along axis {}", shapeText(input.shape()),
                       shapeText(shape), axis);
    output.axes[axis] = input.axes[0];
    std::rotate(shape.begin(), shape.begin() + axis, shape.begin() + axis + 1);
    return {output, [=](const Call& call) {
              return Algebra(call).reshape(call.arrays[0], shape).withAxisMoved(0, axis);
            }};
  }
};

struct SizedSlice : Recipe {
  std::optional<Shape> starts;
  std::optional<Shape> sizes;

  void declare(Declaration& d) override {
    declareShaping(d, "dynamic_slice", "Slice of a given size",
                   "A block of these sizes. Its starts are moved as far as is needed for it to fit.");
    d.parameter(starts, "starts", "Starts", "A position for each axis.");
    d.parameter(sizes, "sizes", "Sizes", "A length for each axis.").atLeast(0);
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    const Shape extents = sizes.emplace(sizes.value_or(output.shape()));
    const Shape corner = clampedStarts(starts, extents, output.shape());
    for (int axis = 0; axis < output.rank(); ++axis)
      output.axes[axis] = output.axes[axis].sliced(corner[axis], extents[axis], 1);
    return {output, [=](const Call& call) { return blockAt(call.arrays[0], corner, extents); }};
  }
};

const Family shaping(240, [](OperationRegistry& registry) {
  registry.add(operationOf<Transpose>());
  registry.add(operationOf<Reshape>());
  registry.add(operationOf<Squeeze>());
  registry.add(operationOf<BroadcastTo>());
  registry.add(operationOf<Flip>());
  registry.add(operationOf<Diagonal>());
  registry.add(operationOf<Unfold>());
  registry.add(operationOf<Fold>());
  registry.add(operationOf<SizedSlice>());
});

}  // namespace
}  // namespace td
