// Operations that put elements together in a new array.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/ops/blocks.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_axes.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

/// The first input, in the type and unit that all of `inputs` share.
Description combined(const std::vector<Description>& inputs) {
  Description output = inputs[0];
  for (const Description& input : inputs) {
    output.unit = commonUnit(output, input);
    output.type = promote(output.type, input.type);
  }
  if (std::ranges::any_of(inputs, [&](const Description& input) { return input.type != output.type; }))
    output.type = kernelType(output.type);
  return output;
}

void requireSameAxes(const Description& first, const Description& other, int except) {
  const auto without = [&](const Description& input) {
    return except < 0 || except >= input.rank() ? input.shape() : withExtent(input.shape(), except, 0);
  };
  if (without(first) != without(other))
    throw InputError("the shapes {} and {} do not fit together", shapeText(first.shape()),
                     shapeText(other.shape()));
  for (int axis = 0; axis < first.rank(); ++axis) {
    const Axis& one = first.axes[axis];
    const Axis& two = other.axes[axis];
    const bool named = !one.name.empty() && one.name == two.name && one.isCalibrated() && two.isCalibrated();
    if (axis != except && named && !one.hasCoordinatesOf(two))
      throw InputError("the inputs have different coordinates on axis {}", literal(one.name));
  }
}

Description describeJoined(const Request& request) {
  Description output = combined(request.inputs);
  const int index = output.axisIndex(request["axis"]);
  const Axis first = output.axes[index];
  std::vector<Axis> parts;
  Axis joined{.name = first.name};
  for (const Description& input : request.inputs) {
    requireSameAxes(request.inputs[0], input, index);
    parts.push_back(input.axes[index]);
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
  output.axes[index] = joined;
  return output;
}

int stackedPosition(const Request& request) {
  const int rank = request.inputs[0].rank() + 1;
  return request["axis"].is<std::string>()
             ? 0
             : Description::plain(Shape(rank), DType::boolean).axisIndex(request["axis"]);
}

Description describeStacked(const Request& request) {
  Description output = combined(request.inputs);
  for (const Description& input : request.inputs) requireSameAxes(request.inputs[0], input, -1);
  output.axes.insert(output.axes.begin() + stackedPosition(request),
                     {.name = request["axis"].is<std::string>() ? request["axis"].text() : "",
                      .size = std::ssize(request.inputs)});
  return output;
}

Array joined(const Call& call, bool stacked) {
  const MutableArray output = call.allocateOutput();
  const int axis = stacked ? stackedPosition(call) : call.inputs[0].axisIndex(call["axis"]);
  std::int64_t start = 0;
  for (const Array& array : call.arrays) {
    const Array part = stacked ? array.withNewAxis(axis) : array;
    call.backend.copy(part,
                      output.sliced(axis, std::exchange(start, start + part.extent(axis)), part.extent(axis)),
                      call.progress.quiet());
  }
  return output;
}

struct Padding {
  std::int64_t before;
  std::int64_t step;
  std::int64_t length;
};

std::vector<Padding> paddingsOf(const Request& request) {
  const Description& input = request.inputs[0];
  const Value::List& widths = request["widths"].list();
  const Value::List& interior = request["interior"].list();
  const bool forAll = std::ranges::all_of(widths, &Value::isNumber);
  const auto entry = [&](const Value::List& list, int axis, const char* name) {
    if (list.size() != 1 && std::ssize(list) != input.rank())
      throw InputError("{}: {} given for the shape {}", name, list.size(), shapeText(input.shape()));
    return list[list.size() == 1 ? 0 : axis];
  };
  std::vector<Padding> paddings;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const Shape ends = (forAll ? Value(widths) : entry(widths, axis, "widths")).integers();
    if (ends.empty() || ends.size() > 2)
      throw InputError("widths: give a number, (before, after), or such a pair for each axis");
    const std::int64_t size = input.axes[axis].size;
    const double length =
        static_cast<double>(size) +
        static_cast<double>(std::max<std::int64_t>(size - 1, 0)) * entry(interior, axis, "interior").real() +
        static_cast<double>(ends.front()) + static_cast<double>(ends.back());
    if (length < 0 || std::max({length, std::abs(static_cast<double>(ends.front())),
                                entry(interior, axis, "interior").real()}) > 1e15) {
      throw InputError("widths: axis {} of the shape {} would have length {:g}", axis,
                       shapeText(input.shape()), length);
    }
    paddings.push_back(
        {ends.front(), entry(interior, axis, "interior").integer() + 1, static_cast<std::int64_t>(length)});
  }
  return paddings;
}

Description describePadded(const Request& request) {
  Description output = request.inputs[0];
  auto axis = output.axes.begin();
  for (const auto& [before, step, length] : paddingsOf(request)) {
    Axis padded{.name = axis->name, .size = length};
    if (axis->isCalibrated() && axis->isEven())
      padded = {.name = axis->name,
                .size = length,
                .unit = axis->unit,
                .base = axis->coordinate(0),
                .spacing = axis->spacing / static_cast<double>(step),
                .first = -before};
    if (step == 1 && before <= 0 && length - before <= axis->size) padded = axis->sliced(-before, length, 1);
    *axis++ = padded;
  }
  return output;
}

Array padded(const Call& call) {
  const MutableArray output = Algebra(call).filled(call.outputs[0].shape(), call.outputs[0].type);
  Array from = call.arrays[0];
  MutableArray to = output;
  int axis = 0;
  for (const auto& [before, step, length] : paddingsOf(call)) {
    const std::int64_t first = before >= 0 ? 0 : (step - 1 - before) / step;
    const std::int64_t end =
        length > before ? std::min(from.extent(axis), (length - 1 - before) / step + 1) : 0;
    from = from.sliced(axis, first, std::max<std::int64_t>(end - first, 0));
    to = to.sliced(axis, before + first * step, from.extent(axis), step);
    ++axis;
  }
  call.backend.copy(from, to, call.progress);
  return output;
}

Description describeGathered(const Request& request) {
  const Description& indices = request.inputs[1];
  if (kindOf(indices.type) != 'i' && kindOf(indices.type) != 'u')
    throw InputError("indices: must be whole numbers, not {}", nameOf(indices.type));
  Description output = request.inputs[0];
  request.target().requireSupport(DType::int64);
  const int axis = output.axisIndex(request["axis"]);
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

std::vector<Array> gathered(const Call& call) {
  const int axis = call.inputs[0].axisIndex(call["axis"]);
  return asOutputs(call, {Algebra(call)
                              .take(call.arrays[0].withAxisMoved(axis, -1), checkedIndices(call, axis))
                              .withAxisMoved(-1, axis)});
}

Description describeScattered(const Request& request) {
  const Shape wanted = describeGathered(request).shape();
  withContext("updates", [&] {
    return arrayOf({0}).selected(0, 0).broadcastTo(request.inputs[2].shape()).broadcastTo(wanted);
  });
  Description output = combined({request.inputs[0], request.inputs[2]});
  output.type = kernelType(output.type);
  return output;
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

Array scattered(const Call& call) {
  const Algebra algebra(call);
  const int axis = call.inputs[0].axisIndex(call["axis"]);
  const Array indices = checkedIndices(call, axis);
  const MutableArray output = call.backend.copyOf(call.arrays[0], call.outputs[0].type, algebra.quiet);
  const Array updates = algebra
                            .reshape(call.backend.load(call.arrays[2], output.type(), algebra.quiet)
                                         .broadcastTo(describeGathered(call).shape()),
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

Description describeEmbedded(const Request& request) {
  Description output = request.inputs[0];
  if (output.axes.empty()) throw InputError("needs a vector, not a scalar");
  const std::int64_t offset =
      std::abs(std::clamp<std::int64_t>(request["offset"].integer(), -(1LL << 40), 1LL << 40));
  if (offset != 0)
    output.axes.back() = {.name = output.axes.back().name, .size = output.axes.back().size + offset};
  appendAxis(output, output.axes.back());
  return output;
}

template <class To, class From>
To convertedExactly(From value) {
  if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && std::is_floating_point_v<From>) {
    const auto [lowest, highest] = std::pair(static_cast<From>(std::numeric_limits<To>::min()),
                                             static_cast<From>(std::numeric_limits<To>::max()));
    if (!(std::trunc(value) >= lowest && value < highest + 1))
      throw InputError("{:g} does not fit that type; clip the values first", value);
  }
  return static_cast<To>(value);
}

/// Whether `Backend::copy` makes the conversion: no value then needs a check.
bool isPlainCopy(DType from, DType to) {
  return to == from || to == fractionalType(to) ||
         (to == kernelType(to) && to != DType::boolean && kindOf(from) != 'f');
}

Description describeConverted(const Request& request) {
  const DType from = request.inputs[0].type;
  Description output = request.inputs[0];
  output.type = typeNamed(request["dtype"].text());
  if (isComplex(from) && !isComplex(output.type))
    throw InputError("that would drop the imaginary part; take real or abs first");
  if (isPlainCopy(from, output.type)) return output;
  request.requireOfDevice(request.target().isHost() || output.type == DType::boolean,
                          fmt::format("convert {} to {}", nameOf(from), nameOf(output.type)));
  request.target().requireSupport(kernelType(from));
  return output;
}

Array converted(const Call& call) {
  const DType type = call.outputs[0].type;
  if (isPlainCopy(call.arrays[0].type(), type)) return call.backend.load(call.arrays[0], type, call.progress);
  if (type == DType::boolean) return Algebra(call).map(Binary::notEqual, call.arrays[0], 0.0);
  const bool fractions = kindOf(call.arrays[0].type()) == 'f' || type == DType::float16;
  const Array wide =
      call.backend.load(call.arrays[0], fractions ? DType::float64 : DType::int64, call.progress.quiet());
  const MutableArray output = call.allocateOutput();
  visitAnyType(type, [&]<class To>(To) {
    if constexpr (!isComplexElement<To>) {
      forEachRun(output, {wide}, {}, call.progress, [fractions](const Run& run) {
        for (std::int64_t index = 0; index < run.count; ++index) {
          *run.start<To>(0, index) = fractions ? convertedExactly<To>(*run.start<double>(1, index))
                                               : convertedExactly<To>(*run.start<std::int64_t>(1, index));
        }
      });
    }
  });
  return output;
}

}  // namespace

void addAssembly(OperationRegistry& registry) {
  using enum ParameterType;
  const char* menu = "Compute/Structure";
  const Parameter along{"axis", "Axis", axis, "The axis, by name or position.", 0};
  const Parameter offset{"offset", "Offset", integer, "Above the main diagonal, or below it if negative.", 0};
  registry.add({.name = "concatenate",
                .title = "Concatenate",
                .menu = menu,
                .description = "The inputs one after another along an axis.",
                .inputs = {"tensors"},
                .parameters = {along},
                .stepName = "joined",
                .arity = Operation::Arity::list,
                .infer = one(describeJoined),
                .run = one([](const Call& call) { return joined(call, false); })});
  registry.add({.name = "stack",
                .title = "Stack",
                .menu = menu,
                .description = "The inputs along a new axis.",
                .inputs = {"tensors"},
                .parameters = {{"axis", "New axis", any, "Its position, or a name for a new first axis.", 0}},
                .stepName = "stacked",
                .arity = Operation::Arity::list,
                .infer = one(describeStacked),
                .run = one([](const Call& call) { return joined(call, true); })});
  registry.add(
      {.name = "pad",
       .title = "Pad",
       .menu = menu,
       .description = "With zeros at the ends and between the elements. A negative width crops.",
       .parameters = {{"widths", "Widths", list, "A number, (before, after), or such a pair for each axis.",
                       Value::List(1, 0)},
                      {"interior",
                       "Between",
                       integers,
                       "Zeros between neighbours: a number, or one for each axis.",
                       Value::List(1, 0),
                       {},
                       0}},
       .stepName = "padded",
       .infer = one(describePadded),
       .run = one(padded)});
  const auto firstOnly = [](const Description&) { return Arguments{{"indices", 0}}; };
  registry.add({.name = "gather",
                .title = "Gather",
                .menu = menu,
                .description = "The elements at these positions of an axis, as NumPy's take.",
                .inputs = {"x", "indices"},
                .parameters = {along},
                .stepName = "gathered",
                .numberInputs = {"indices"},
                .suggest = firstOnly,
                .infer = one(describeGathered),
                .run = gathered});
  registry.add({.name = "scatter",
                .title = "Scatter",
                .menu = menu,
                .description =
                    "A copy with the updates added at these positions of an axis. Repeated positions add up.",
                .inputs = {"x", "indices", "updates"},
                .parameters = {along},
                .stepName = "scattered",
                .numberInputs = {"indices", "updates"},
                .suggest = [](const Description&) { return Arguments{{"indices", 0}, {"updates", 1}}; },
                .infer = one(describeScattered),
                .run = one(scattered)});
  registry.add(
      {.name = "dynamic_update_slice",
       .title = "Replace a block",
       .menu = menu,
       .description = "A copy with a block replaced. Its starts are moved as far as is needed for it to fit.",
       .inputs = {"x", "update"},
       .parameters = {{"starts", "Starts", integers, "A position for each axis."}},
       .stepName = "updated",
       .infer = one([](const Request& request) {
         clampedStarts(request["starts"], request.inputs[1].shape(), request.inputs[0].shape());
         return combined(request.inputs);
       }),
       .run = one([](const Call& call) {
         MutableArray output = call.backend.copyOf(call.arrays[0], call.outputs[0].type, call.progress);
         const Shape& sizes = call.arrays[1].shape();
         call.backend.copy(call.arrays[1],
                           blockAt(output, clampedStarts(call["starts"], sizes, output.shape()), sizes),
                           call.progress);
         return output;
       })});
  registry.add({.name = "diag_embed",
                .title = "Diagonal matrix",
                .menu = menu,
                .description = "A matrix of zeros with the last axis along a diagonal.",
                .parameters = {offset},
                .stepName = "diagonal",
                .infer = one(describeEmbedded),
                .run = one([](const Call& call) {
                  MutableArray output = Algebra(call).filled(call.outputs[0].shape(), call.outputs[0].type);
                  call.backend.copy(call.arrays[0], output.diagonal(call["offset"].integer()), call.progress);
                  return output;
                })});
  for (const bool lower : {true, false}) {
    registry.add({.name = lower ? "tril" : "triu",
                  .title = lower ? "Lower triangle" : "Upper triangle",
                  .menu = menu,
                  .description = "Each matrix with zeros beyond a diagonal.",
                  .parameters = {{"k", "Offset", integer, offset.description, 0}, matrixAxesParameter()},
                  .stepName = "triangle",
                  .infer = one([](const Request& request) {
                    const MatrixAxes matrix(request);
                    return matrix.factor(matrix.rows, matrix.columns, matrix.input.unit,
                                         kernelType(matrix.input.type));
                  }),
                  .run = [lower](const Call& call) {
                    return asOutputs(call, {Algebra(call).triangle(MatrixAxes(call).matrices(call), lower,
                                                                   call["k"].integer())});
                  }});
  }
  registry.add({.name = "astype",
                .title = "Convert the type",
                .menu = menu,
                .description = "The values in another type. Fractions are cut towards zero.",
                .parameters = {typeParameter(true)},
                .stepName = "converted",
                .infer = one(describeConverted),
                .run = one(converted)});
}

}  // namespace td
