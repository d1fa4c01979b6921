#include "engine/ops/matrix_axes.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

Shape extentsOf(const Description& input, const AxisList& axes) {
  Shape extents;
  for (const int axis : axes) extents.push_back(input.axes[axis].size);
  return extents;
}

std::string entryName(const Shape& batchShape, std::int64_t entry) {
  if (batchShape.empty()) return "the matrix";
  Value::List position;
  for (const std::int64_t stride : Layout::packed(batchShape).strides) {
    position.emplace_back(entry / stride);
    entry %= stride;
  }
  return "batch entry " + literal(position.size() == 1 ? position[0] : Value(position));
}

}  // namespace

Parameter matrixAxesParameter() {
  return {"axes", "Axes", ParameterType::list,
          "The rows and the columns, by default the last two axes. Either may be several axes, in brackets. "
          "Every "
          "other axis is a batch."};
}

MatrixAxes::MatrixAxes(const Description& input, const Value& given) {
  if (input.rank() < 2)
    throw InputError("needs a matrix, and the input has the shape {}", shapeText(input.shape()));
  const Value::List pair = given.isNone() ? Value::List{-2, -1} : given.list();
  if (pair.size() != 2) throw InputError("axes: give (rows, columns), not {}", briefLiteral(given));
  rows = input.axisIndices(pair[0]);
  columns = input.axisIndices(pair[1]);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const auto uses = std::ranges::count(rows, axis) + std::ranges::count(columns, axis);
    if (uses > 1) throw InputError("axes: {} is both rows and columns", literal(input.axisReference(axis)));
    if (uses == 0) batch.push_back(axis);
  }
  batchCount = elementCount(extentsOf(input, batch));
  rowCount = elementCount(extentsOf(input, rows));
  columnCount = elementCount(extentsOf(input, columns));
}

Array MatrixAxes::finiteMatrices(const Call& call) const {
  const Progress quiet = call.progress.quiet();
  AxisList order = batch;
  order.insert(order.end(), rows.begin(), rows.end());
  order.insert(order.end(), columns.begin(), columns.end());
  const Array packed =
      call.backend.loadPacked(call.arrays[0].permuted(order), fractionalType(call.arrays[0].type()), quiet);

  const MutableArray counts = call.backend.allocate({batchCount}, realType(packed.type()));
  call.backend.reduce(Reduction::countNonFinite, packed.reshaped({batchCount, rowCount * columnCount}),
                      counts, quiet);
  const std::vector<double> each = valuesOf(call.backend.download(counts, quiet));
  const auto bad = std::ranges::find_if(each, [](double count) { return count > 0; });
  if (bad != each.end()) {
    throw InputError("{} holds NaN or Inf in {:.0f} of its elements; replace them, or slice them away",
                     entryName(extentsOf(call.inputs[0], batch), bad - each.begin()), *bad);
  }
  return packed.reshaped({batchCount, rowCount, columnCount});
}

}  // namespace td
