#include "engine/ops/common/matrix_axes.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/device/fused_kernels.h"
#include "engine/ops/common/conventions.h"

namespace td {
namespace {

Shape shapeOf(const std::vector<Axis>& axes) {
  return Description{.axes = axes}.shape();
}

}  // namespace

void declareMatrixAxes(Declaration& d, MatrixSetting& axes) {
  d.parameter(axes, "axes", "Axes",
              "The rows and the columns, by default the last two axes. Either may be several axes, in "
              "brackets. Every other axis is a batch.");
}

MatrixAxes::MatrixAxes(const Request& request, MatrixSetting& axes, int leastRank)
    : input(request.inputs[0]), type(fractionalType(input.type)) {
  if (input.rank() < leastRank)
    throw InputError("needs a matrix, and the input has the shape {}", shapeText(input.shape()));
  if (!axes) axes = {-2, -1};
  const Value::List& pair = *axes;
  if (pair.size() != 2)
    throw InputError(concerning("axes"), "give (rows, columns), not {}", briefLiteral(pair));
  const AxisList rowAxes = input.axisIndices(pair[0]);
  const AxisList columnAxes = input.axisIndices(pair[1]);
  const auto place = [&](int axis, std::vector<Axis>& group) {
    order.push_back(axis);
    group.push_back(input.axes[axis]);
  };
  for (int axis = 0; axis < input.rank(); ++axis) {
    const auto uses = std::ranges::count(rowAxes, axis) + std::ranges::count(columnAxes, axis);
    if (uses > 1)
      throw InputError(concerning("axes"), "{} is both rows and columns", literal(input.axisReference(axis)));
    if (uses == 0) place(axis, batch);
  }
  for (const int axis : rowAxes) place(axis, rows);
  for (const int axis : columnAxes) place(axis, columns);
  rowCount = elementCount(shapeOf(rows));
  columnCount = elementCount(shapeOf(columns));
}

void MatrixAxes::requireSquare() const {
  if (rowCount != columnCount) throw InputError("needs a square matrix, not {}×{}", rowCount, columnCount);
}

void MatrixAxes::requireSameOrder() const {
  if (rows.size() != 1 || columns.size() != 1 || rowCount != columnCount) return;
  const auto [down, across] = std::tie(rows[0], columns[0]);
  const auto isShuffled = [](auto first, auto second) {
    if (first == second) return false;
    std::ranges::sort(first);
    std::ranges::sort(second);
    return first == second;
  };
  if (down.labels && across.labels
          ? isShuffled(*down.labels, *across.labels)
          : down.isCalibrated() && across.isCalibrated() && down.unit == across.unit &&
                isShuffled(down.coordinates(), across.coordinates()))
    throw InputError(
        "the rows and the columns are the same things in different orders; gather can match them");
}

Description MatrixAxes::values(const std::vector<Axis>& first, const std::vector<Axis>& second,
                               double exponent, std::optional<DType> otherType) const {
  Description output = factor(first, second, {}, otherType);
  raiseUnit(output, input, exponent);
  return output;
}

Description MatrixAxes::factor(const std::vector<Axis>& first, const std::vector<Axis>& second,
                               const Unit& unit, std::optional<DType> otherType) const {
  Description output{.type = otherType.value_or(type), .axes = batch, .unit = unit};
  for (const Axis& axis : first) appendAxis(output, axis);
  for (const Axis& axis : second) appendAxis(output, axis);
  return output;
}

std::string MatrixAxes::entryName(std::int64_t entry) const {
  if (batch.empty()) return "the matrix";
  Value::List position;
  for (const std::int64_t stride : Layout::packed(shapeOf(batch)).strides) {
    position.emplace_back(entry / stride);
    entry %= stride;
  }
  return "batch entry " + literal(position.size() == 1 ? position[0] : Value(position));
}

Array MatrixAxes::matrices(const Call& call) const {
  return Algebra(call).reshape(call.arrays[0].permuted(order),
                               {elementCount(shapeOf(batch)), rowCount, columnCount});
}

Array MatrixAxes::finiteMatrices(const Call& call) const {
  const Algebra algebra(call);
  Array packed = call.backend.loadPacked(matrices(call), type, algebra.quiet);
  requireFinite(algebra, packed);
  return packed;
}

void MatrixAxes::requireFinite(const Algebra& algebra, const Array& matrices) const {
  if (const auto entry = firstNonFinite(algebra, matrices)) {
    throw InputError("{} holds NaN or Inf; replace those elements, or slice them away", entryName(*entry));
  }
}

std::vector<MutableArray> allocateFactors(const Backend& backend, Factorization kind, const Array& matrices,
                                          std::size_t count) {
  std::vector<MutableArray> outputs;
  for (const auto& [shape, type] : factorShapes(kind, matrices.shape(), matrices.type())) {
    if (outputs.size() < count) outputs.push_back(backend.allocate(shape, type));
  }
  return outputs;
}

std::vector<MutableArray> MatrixAxes::factorize(const Algebra& algebra, Factorization kind,
                                                const Array& matrices, std::size_t count,
                                                std::string_view failure) const {
  std::vector<MutableArray> outputs = allocateFactors(algebra.backend, kind, matrices, count);
  if (const auto entry = algebra.backend.factorize(kind, matrices, outputs, algebra.reporting))
    throw LinAlgError("{} {}", entryName(*entry), failure);
  return outputs;
}

std::vector<Array> asOutputs(const Call& call, std::vector<Array> arrays) {
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const Description& output = call.outputs.at(index);
    arrays[index] = call.backend.load(arrays[index], output.type, call.progress.quiet());
    if (output.isKnown()) arrays[index] = Algebra(call).reshape(arrays[index], output.shape());
  }
  return arrays;
}

std::optional<std::int64_t> firstNonFinite(const Algebra& algebra, const Array& matrices) {
  const FusedKernels* fused = algebra.backend.fused();
  if (fused && matrices.size() > 0 && matrices.layout().isPacked() &&
      fused->isFinite(matrices, algebra.quiet))
    return std::nullopt;
  return firstSet(algebra, algebra.reduce(Reduction::countNonFinite, algebra.flattened(matrices)));
}

std::optional<std::int64_t> firstSet(const Algebra& algebra, const Array& flags) {
  const std::vector<double> values = algebra.values(flags);
  const auto found = std::ranges::find_if(values, [](double value) { return value != 0; });
  return found == values.end() ? std::nullopt : std::optional(found - values.begin());
}

}  // namespace td
