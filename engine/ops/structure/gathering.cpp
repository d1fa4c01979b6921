// Elements taken from, or put at, given positions.
#include <algorithm>
#include <numeric>
#include <span>

#include "engine/device/device.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/blocks.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/common/whole_numbers.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

Description describeGathered(const Request& request, int axis) {
  const Description& indices = request.inputs[1];
  if (kindOf(indices.type) != 'i' && kindOf(indices.type) != 'u')
    throw InputError(concerning("indices"), "must be whole numbers, not {}", nameOf(indices.type));
  Description output = request.inputs[0];
  request.backend.requireSupport(DType::int64);
  const std::string name = output.axes[axis].name;
  output.axes.erase(output.axes.begin() + axis);
  for (int index = 0; index < indices.rank(); ++index) {
    Axis added = indices.axes[index];
    added.name = output.unusedAxisName(added.name.empty() && indices.rank() == 1 ? name : added.name);
    output.axes.insert(output.axes.begin() + axis + index, added);
  }
  return output;
}

/// Flat, and counted from the start.
Array checkedIndices(const Call& call, int axis) {
  const MutableArray indices =
      packedCopy(call.arrays[1].storage()->device == hostDevice ? call.arrays[1]
                                                                : call.backend.download(call.arrays[1], {}),
                 DType::int64);
  const std::int64_t length = call.arrays[0].extent(axis);
  for (std::int64_t& index : std::span(indices.data<std::int64_t>(), indices.size())) {
    if (index < -length || index >= length) {
      throw InputError("index {}, among indices of shape {}, is outside axis {} of the shape {}", index,
                       shapeText(indices.shape()), axis, shapeText(call.arrays[0].shape()));
    }
    if (index < 0) index += length;
  }
  return indices.reshaped({indices.size()});
}

/// Where a mask along the axis holds.
std::vector<std::int64_t> positionsInMask(const Call& call) {
  const Array mask = packedCopy(onHost(call.arrays[1]), DType::boolean);
  std::vector<std::int64_t> positions;
  for (std::int64_t index = 0; index < mask.size(); ++index) {
    if (mask.data<bool>()[index]) positions.push_back(index);
  }
  return positions;
}

Plan byMask(const Request& request, int axis) {
  const Description& mask = request.inputs[1];
  Description output = request.inputs[0];
  if (mask.shape() != Shape{output.axes[axis].size})
    throw InputError(concerning("indices"),
                     "a mask of {} does not fit an axis of length {}; td.mask sets elements to NaN instead",
                     shapeText(mask.shape()), output.axes[axis].size);
  paired(output.axes[axis], mask.axes[0]);
  output.axes[axis] = {.name = output.axes[axis].name, .size = unknownExtent, .unit = output.axes[axis].unit};
  Plan plan(output, [=](const Call& call) {
    const std::vector<std::int64_t> positions = positionsInMask(call);
    return Algebra(call)
        .take(call.arrays[0].withAxisMoved(axis, -1), indexArray(positions, {std::ssize(positions)}))
        .withAxisMoved(-1, axis);
  });
  plan.complete = [=](const Call& call, std::vector<Description>& outputs) {
    outputs[0].axes[axis] = call.inputs[0].axes[axis].picked(positionsInMask(call));
  };
  return plan;
}

struct Gather : Recipe {
  AxisSetting along{0};

  void declare(Declaration& d) override {
    d.about("gather", "Gather", "Compute/Structure", "gathered",
            "The elements at these positions of an axis, as NumPy's take, or where a mask along it holds. "
            "They keep their labels and coordinates.");
    d.alsoCalled({"take", "reorder"});
    d.inputs({{"x"}, {"indices", Input::Constant::number, 0}});
    declarePosition(d, along);
  }

  Plan plan(const Request& request) override {
    const int axis = along.in(request.inputs[0]);
    if (request.inputs[1].type == DType::boolean) return byMask(request, axis);
    Plan plan(describeGathered(request, axis), [=](const Call& call) {
      const Array lines =
          Algebra(call).take(call.arrays[0].withAxisMoved(axis, -1), checkedIndices(call, axis));
      return asOutputs(call, {lines.withAxisMoved(-1, axis)});
    });
    const Axis& source = request.inputs[0].axes[axis];
    if (source.units && request.inputs[1].rank() == 0) {
      plan.complete = [=](const Call& call, std::vector<Description>& outputs) {
        outputs[0].unit = source.units->at(*checkedIndices(call, axis).data<std::int64_t>());
      };
    }
    if (request.inputs[1].rank() != 1 || !isBare(request.inputs[1]) ||
        !request.inputs[0].axes[axis].isMarked())
      return plan;
    // The result has the labels and coordinates of the elements that are taken.
    plan.outputs[0].axes[axis].size = unknownExtent;
    plan.complete = [=](const Call& call, std::vector<Description>& outputs) {
      const Array indices = checkedIndices(call, axis);
      outputs[0].axes[axis] = call.inputs[0].axes[axis].picked(
          {indices.data<std::int64_t>(), indices.data<std::int64_t>() + indices.size()});
    };
    return plan;
  }
};

/// The updates, broadcast to what `gather` would take.
Alignment updatesOf(const Request& request, int axis) {
  const Description taken = describeGathered(request, axis);
  Alignment alignment = withParameter("updates", [&] { return align({taken, request.inputs[2]}); });
  if (Description{.axes = alignment.axes}.shape() != taken.shape()) {
    throw InputError(concerning("updates"), "the shape {} does not broadcast to {}",
                     shapeText(request.inputs[2].shape()), shapeText(taken.shape()));
  }
  return alignment;
}

/// Sorts the updates by position, and sums each run of equal positions in steps that double. No two of a
/// GPU's threads then add to one element, and the order of the sums is the same on every run.
void scatterOnDevice(const Algebra& algebra, const Array& indices, const Array& updates,
                     const MutableArray& lines) {
  const std::span places(indices.data<std::int64_t>(), indices.size());
  const std::int64_t count = indices.size();
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t index) { return places[index]; });
  std::vector<std::int64_t> ends(lines.extent(-1));
  std::vector<std::int64_t> repeats(lines.extent(-1));
  for (std::int64_t index = 0; index < count; ++index) {
    ends[places[order[index]]] = index;
    ++repeats[places[order[index]]];
  }
  const Array sorting = algebra.load(indexArray(order, {count}));
  const Array sorted = algebra.take(indices, sorting);
  const MutableArray sums = algebra.take(updates, sorting);
  for (std::int64_t step = 1, longest = std::ranges::max(repeats); step < longest; step *= 2) {
    const std::int64_t rest = count - step;
    const Array inRun = algebra.map(Binary::equal, sorted.sliced(0, step, rest), sorted.sliced(0, 0, rest));
    const MutableArray later = sums.sliced(-1, step, rest);
    algebra.backend.map(Binary::add, later, algebra.select(inRun, sums.sliced(-1, 0, rest), 0), later,
                        algebra.quiet);
  }
  const Shape line{lines.extent(-1)};
  const Array added = algebra.select(algebra.map(Binary::notEqual, indexArray(repeats, line), 0.0),
                                     algebra.take(sums, indexArray(ends, line)), 0);
  algebra.backend.map(Binary::add, lines, added, lines, algebra.quiet);
}

Array scattered(const Call& call, int axis, const Alignment& alignment) {
  const Algebra algebra(call);
  const Array indices = checkedIndices(call, axis);
  const MutableArray output = call.backend.copyOf(call.arrays[0], call.outputs[0].type, algebra.quiet);
  const Array updates =
      algebra
          .reshape(alignment.apply(1, call.backend.load(call.arrays[2], output.type(), algebra.quiet)),
                   withExtent(output.shape(), axis, indices.size()))
          .withAxisMoved(axis, -1);
  const MutableArray lines = output.withAxisMoved(axis, -1);
  if (!call.backend.isHost()) {
    if (updates.size() > 0) scatterOnDevice(algebra, indices, updates, lines);
    return output;
  }
  visitKernelType(output.type(), [&]<class Element>(Element) {
    using Sum = std::conditional_t<std::is_integral_v<Element>, std::uint64_t, Element>;
    forEachRun(lines, {updates}, {.coreRank = 1, .work = indices.size()}, call.progress, [&](const Run& run) {
      for (std::int64_t index = 0; index < indices.extent(0); ++index) {
        const std::int64_t place = indices.data<std::int64_t>()[index] * lines.stride(-1);
        for (std::int64_t line = 0; line < run.count; ++line) {
          Element& target = run.start<Element>(0, line)[place];
          target = static_cast<Element>(static_cast<Sum>(target) + static_cast<Sum>(run.start<Element>(
                                                                       1, line)[index * updates.stride(-1)]));
        }
      }
    });
  });
  return output;
}

struct Scatter : Recipe {
  AxisSetting along{0};

  void declare(Declaration& d) override {
    d.about("scatter", "Scatter", "Compute/Structure", "scattered",
            "A copy with the updates added at these positions of an axis. Repeated positions add up.");
    d.inputs({{"x"}, {"indices", Input::Constant::number, 0}, {"updates", Input::Constant::number, 1}});
    declarePosition(d, along);
  }

  void harmonize(Operands& operands) override { operands.shareUnit({0, 2}); }

  Plan plan(const Request& request) override {
    const int axis = along.in(request.inputs[0]);
    const Alignment alignment = updatesOf(request, axis);
    Description output = combined({request.inputs[0], request.inputs[2]});
    output.type = kernelType(output.type);
    const auto count = static_cast<double>(elementCount(request.inputs[1].shape()));
    return withoutWrapping(request,
                           {output, [=](const Call& call) { return scattered(call, axis, alignment); }},
                           [count](const auto& sizes) { return sizes[0] + sizes[2] * count; });
  }
};

struct ReplaceBlock : Recipe {
  std::optional<Shape> starts;

  void declare(Declaration& d) override {
    d.about("dynamic_update_slice", "Replace a block", "Compute/Structure", "updated",
            "A copy with a block replaced. Its starts are moved as far as is needed for it to fit.");
    d.inputs({{"x"}, {"update"}});
    d.parameter(starts, "starts", "Starts", "A position for each axis.");
  }

  void harmonize(Operands& operands) override { operands.shareUnit(); }

  Plan plan(const Request& request) override {
    const Description& x = request.inputs[0];
    const AxisList order = orderLike(x, request.inputs[1]);
    const Description update = permuted(request.inputs[1], order);
    const Shape corner = clampedStarts(starts, update.shape(), x.shape());
    for (int axis = 0; axis < x.rank(); ++axis) {
      // A block is placed by `starts`, but along an axis that it spans, or by labels, it has its own place.
      const Axis& along = update.axes[axis];
      if (along.size == x.axes[axis].size || (along.labels && along.size > 1))
        paired(x.axes[axis].sliced(corner[axis], along.size, 1), along);
    }
    return {combined(request.inputs), [=](const Call& call) {
              MutableArray output = call.backend.copyOf(call.arrays[0], call.outputs[0].type, call.progress);
              const Array block = call.arrays[1].permuted(order);
              call.backend.copy(block, blockAt(output, corner, block.shape()), call.progress);
              return output;
            }};
  }
};

const Family gathering(270, [](OperationRegistry& registry) {
  registry.add(operationOf<Gather>());
  registry.add(operationOf<Scatter>());
  registry.add(operationOf<ReplaceBlock>());
});

}  // namespace
}  // namespace td
