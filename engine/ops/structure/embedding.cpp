// Elements among zeros: padding, diagonals and triangles.
#include <algorithm>
#include <cmath>

#include "engine/base/memory.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/matrix_axes.h"

namespace td {
namespace {

struct Padding {
  std::int64_t before;
  std::int64_t step;
  std::int64_t length;
};

std::vector<Padding> paddingsOf(const Description& input, const Value::List& widths,
                                const Value::List& interior) {
  const bool forAll = std::ranges::all_of(widths, &Value::isNumber);
  const auto entry = [&](const Value::List& list, int axis, const char* name) {
    if (list.size() != 1 && std::ssize(list) != input.rank())
      throw InputError(concerning(name), "{} given for the shape {}", list.size(), shapeText(input.shape()));
    return list[list.size() == 1 ? 0 : axis];
  };
  std::vector<Padding> paddings;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const Shape ends = (forAll ? Value(widths) : entry(widths, axis, "widths")).integers();
    if (ends.empty() || ends.size() > 2)
      throw InputError(concerning("widths"), "give a number, (before, after), or such a pair for each axis");
    const std::int64_t size = input.axes[axis].size;
    const double length =
        static_cast<double>(size) +
        static_cast<double>(std::max<std::int64_t>(size - 1, 0)) * entry(interior, axis, "interior").real() +
        static_cast<double>(ends.front()) + static_cast<double>(ends.back());
    if (length < 0 || std::max({length, std::abs(static_cast<double>(ends.front())),
                                entry(interior, axis, "interior").real()}) > 1e15) {
      throw InputError(concerning("widths"), "axis {} of the shape {} would have length {:g}", axis,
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

Description describePadded(Description output, const std::vector<Padding>& paddings) {
  auto axis = output.axes.begin();
  for (const auto& [before, step, length] : paddings) {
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

Array padded(const Call& call, const std::vector<Padding>& paddings) {
  const MutableArray output = Algebra(call).filled(call.outputs[0].shape(), call.outputs[0].type);
  Array from = call.arrays[0];
  MutableArray to = output;
  int axis = 0;
  for (const auto& [before, step, length] : paddings) {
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

struct Pad : Recipe {
  Value::List widths = Value::List(1, 0);
  Shape interior{0};

  void declare(Declaration& d) override {
    d.about("pad", "Pad", "Compute/Structure", "padded",
            "With zeros at the ends and between the elements. A negative width crops.");
    d.alsoCalled({"zero-pad", "zero-fill"});
    d.parameter(widths, "widths", "Widths", "A number, (before, after), or such a pair for each axis.")
        .in(Quantity::samples);
    d.parameter(interior, "interior", "Between", "Zeros between neighbours: a number, or one for each axis.")
        .atLeast(0)
        .in(Quantity::samples);
  }

  Plan plan(const Request& request) override {
    const auto paddings = paddingsOf(request.inputs[0], widths, Value::listOf(interior).list());
    return {describePadded(request.inputs[0], paddings),
            [=](const Call& call) { return padded(call, paddings); }};
  }
};

struct DiagonalMatrix : Recipe {
  std::int64_t offset = 0;

  void declare(Declaration& d) override {
    d.about("diag_embed", "Diagonal matrix", "Compute/Structure", "diagonal",
            "A matrix of zeros with the last axis along a diagonal.");
    declareDiagonal(d, offset, "offset");
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    if (output.axes.empty()) throw InputError("needs a vector, not a scalar");
    const std::int64_t margin = std::abs(std::clamp<std::int64_t>(offset, -(1LL << 40), 1LL << 40));
    if (margin != 0)
      output.axes.back() = {.name = output.axes.back().name, .size = output.axes.back().size + margin};
    appendAxis(output, output.axes.back());
    return {output, [this](const Call& call) {
              MutableArray matrices = Algebra(call).filled(call.outputs[0].shape(), call.outputs[0].type);
              call.backend.copy(call.arrays[0], matrices.diagonal(offset), call.progress);
              return matrices;
            }};
  }
};

struct Triangle : Recipe {
  bool lower;
  std::int64_t offset = 0;
  MatrixSetting axes;

  explicit Triangle(bool below) : lower(below) {}

  void declare(Declaration& d) override {
    d.about(lower ? "tril" : "triu", lower ? "Lower triangle" : "Upper triangle", "Compute/Structure",
            "triangle", "Each matrix with zeros beyond a diagonal.");
    declareDiagonal(d, offset, "k");
    declareMatrixAxes(d, axes);
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix(request, axes);
    Description output = matrix.input;
    output.type = kernelType(output.type);
    return {output, [=, this](const Call& call) {
              AxisList back(matrix.order.size());
              for (int axis = 0; axis < std::ssize(back); ++axis) back[matrix.order[axis]] = axis;
              const Array triangles = Algebra(call).triangle(matrix.matrices(call), lower, offset);
              return triangles.reshaped(call.arrays[0].permuted(matrix.order).shape()).permuted(back);
            }};
  }
};

const Family embedding(260, [](OperationRegistry& registry) {
  registry.add(operationOf<Pad>());
  registry.add(operationOf<DiagonalMatrix>());
  for (const bool lower : {true, false}) registry.add(operationOf<Triangle>(lower));
});

}  // namespace
}  // namespace td
