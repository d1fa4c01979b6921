#include <algorithm>

#include "engine/ops/conventions.h"
#include "engine/ops/families.h"

namespace td {
namespace {

Description describeProduct(const Request& request) {
  const Description& left = request.inputs[0];
  const Description& right = request.inputs[1];
  if (left.rank() == 0 || right.rank() == 0) throw InputError("needs vectors or matrices, not a scalar");
  const std::int64_t columns = left.axes.back().size;
  const std::int64_t rows = right.axes[std::max(right.rank() - 2, 0)].size;
  if (columns != rows) {
    throw InputError("cannot multiply {} by {}: {} columns meet {} rows", shapeText(left.shape()),
                     shapeText(right.shape()), columns, rows);
  }
  Description output{.type = kernelType(promote(left.type, right.type)), .unit = left.unit * right.unit};
  for (const Axis& axis : align(request.inputs, 2).axes) appendAxis(output, axis);
  if (left.rank() > 1) appendAxis(output, left.axes[left.rank() - 2]);
  if (right.rank() > 1) appendAxis(output, right.axes.back());
  return output;
}

Array multiply(const Call& call) {
  const DType type = call.outputs[0].type;
  Array left = call.backend.load(call.arrays[0], type, call.progress.quiet());
  Array right = call.backend.load(call.arrays[1], type, call.progress.quiet());
  const Alignment batch = align(call.inputs, 2);
  left = batch.apply(0, left.rank() == 1 ? left.withNewAxis(0) : left);
  right = batch.apply(1, right.rank() == 1 ? right.withNewAxis(1) : right);
  Shape shape = left.shape();
  shape.back() = right.extent(-1);
  const MutableArray output = call.allocateOutput();
  call.backend.gemm(left, right, output.reshaped(shape), call.progress);
  return output;
}

}  // namespace

void addProducts(OperationRegistry& registry) {
  registry.add({
      .name = "matmul",
      .title = "Matrix product",
      .menu = "Compute",
      .description = "The product of the last two axes of each input, as in NumPy. Other axes broadcast, and "
                     "units multiply.",
      .inputs = {"a", "b"},
      .stepName = "product",
      .infer = [](const Request& request) { return std::vector{describeProduct(request)}; },
      .run = [](const Call& call) { return std::vector{multiply(call)}; },
  });
}

}  // namespace td
