// Elements among zeros: padding, diagonals and triangles.
#include <algorithm>
#include <cmath>

#include "engine/base/memory.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_axes.h"

namespace td {
namespace {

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

/// The new elements get empty ones.
auto paddedLabels(const std::vector<std::string>& labels, const Padding& padding) {
  requireWithinMemoryLimit(static_cast<double>(sizeof(std::string)) * static_cast<double>(padding.length));
  std::vector<std::string> padded(padding.length);
  for (std::int64_t index = 0; index < std::ssize(labels); ++index) {
    const std::int64_t place = padding.before + index * padding.step;
    if (place >= 0 && place < padding.length) padded[place] = labels[index];
  }
  return Axis::withLabels({}, std::move(padded)).labels;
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
    padded.rememberAs(*axis);
    if (padded.unit.empty() || step != 1 || padded.madeByInverse) padded.origin = nullptr;
    if (axis->labels) padded.labels = paddedLabels(*axis->labels, {before, step, length});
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

}  // namespace

void addEmbedding(OperationRegistry& registry) {
  using enum ParameterType;
  const char* menu = "Compute/Structure";
  const Parameter offset{"offset", "Offset", integer, "Above the main diagonal, or below it if negative.", 0};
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
                    Description output = MatrixAxes(request).input;
                    output.type = kernelType(output.type);
                    return output;
                  }),
                  .run = [lower](const Call& call) {
                    const Algebra algebra(call);
                    const MatrixAxes matrix(call);
                    AxisList back(matrix.order.size());
                    for (int axis = 0; axis < std::ssize(back); ++axis) back[matrix.order[axis]] = axis;
                    const Array triangles =
                        algebra.triangle(matrix.matrices(call), lower, call["k"].integer());
                    return std::vector{
                        triangles.reshaped(call.arrays[0].permuted(matrix.order).shape()).permuted(back)};
                  }});
  }
}

}  // namespace td
