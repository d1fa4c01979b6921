#include <algorithm>
#include <numeric>

#include "engine/ops/contraction.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/pairing.h"
#include "engine/ops/whole_numbers.h"

namespace td {
namespace {

/// Gives `output` the unit and kind of the product of `inputs`, and their carrier.
void multiplyAll(Description& output, const std::vector<Description>& inputs) {
  Description product = inputs[0];
  for (std::size_t index = 1; index < inputs.size(); ++index) {
    multiplyUnits(product, product, inputs[index]);
    if (isBare(product) && !isBare(inputs[index])) product.axes = inputs[index].axes;
  }
  const Value::Map attributes = sharedAttributes(inputs);
  if (attributes.contains("carrier")) output.attributes["carrier"] = attributes.at("carrier");
  output.unit = product.unit;
  // A number from plain vectors is their energy, but a matrix from plain matrices may be anything.
  Kind::of(output.rank() == 0 ? product : derivedFrom(product, product.type)).writeTo(output);
}

double productOf(const std::vector<double>& magnitudes) {
  return std::accumulate(magnitudes.begin(), magnitudes.end(), 1.0, std::multiplies());
}

std::vector<Shape> shapesOf(const Request& request) {
  std::vector<Shape> shapes(request.inputs.size());
  std::ranges::transform(request.inputs, shapes.begin(), &Description::shape);
  return shapes;
}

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
  paired(left.axes.back(), right.axes[std::max(right.rank() - 2, 0)]);
  request.requireOfDevice(request["exact"] != true || request.target().multipliesExactly(),
                          "fix the order of a sum");
  Description output{.type = kernelType(promote(left.type, right.type))};
  for (const Axis& axis : align(request.inputs, 2).axes) appendAxis(output, axis);
  if (left.rank() > 1) appendAxis(output, left.axes[left.rank() - 2]);
  if (right.rank() > 1) appendAxis(output, right.axes.back());
  multiplyAll(output, request.inputs);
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
  call.backend.gemm(left, right, output.reshaped(shape), call.progress, call["exact"].boolean());
  return output;
}

/// The axes of a and b that a parameter pairs up, given as ([…], […]).
std::array<AxisList, 2> pairedAxes(const Request& request, const std::string& name) {
  const Value::List& sides = request[name].list();
  if (sides.size() != 2) throw InputError("{}: give the axes of a and those of b, as ([…], […])", name);
  std::array<AxisList, 2> axes{request.inputs[0].axisIndices(sides[0]),
                               request.inputs[1].axisIndices(sides[1])};
  if (axes[0].size() != axes[1].size())
    throw InputError("{}: {} axes of a meet {} of b", name, axes[0].size(), axes[1].size());
  return axes;
}

/// The batch axes, then the free axes of a, then those of b.
Contraction pairing(const Request& request, const std::array<AxisList, 2>& summed,
                    const std::array<AxisList, 2>& batch = {}) {
  const Description& a = request.inputs[0];
  const Description& b = request.inputs[1];
  Contraction contraction{{counting(a.rank()), counting(b.rank(), a.rank())}, batch[0]};
  AxisList& right = contraction.operands[1];
  for (const auto& [ofA, ofB] : {summed, batch}) {
    for (std::size_t index = 0; index < ofA.size(); ++index) {
      if (right[ofB[index]] < a.rank() || std::ranges::count(right, ofA[index]) > 0)
        throw InputError("an axis cannot be both summed and a batch");
      if (a.axes[ofA[index]].size != b.axes[ofB[index]].size) {
        throw InputError("the shapes {} and {} do not fit: axes of {} and {} meet", shapeText(a.shape()),
                         shapeText(b.shape()), a.axes[ofA[index]].size, b.axes[ofB[index]].size);
      }
      right[ofB[index]] = ofA[index];
    }
  }
  std::ranges::copy_if(contraction.operands[0], std::back_inserter(contraction.output),
                       [&](int label) { return std::ranges::count(right, label) == 0; });
  std::ranges::copy_if(right, std::back_inserter(contraction.output),
                       [&](int label) { return label >= a.rank(); });
  return contraction;
}

Contraction tensordot(const Request& request) {
  if (!request["axes"].is<std::int64_t>()) return pairing(request, pairedAxes(request, "axes"));
  const int rank = request.inputs[0].rank();
  const std::int64_t count = request["axes"].integer();
  if (count < 0 || count > std::min(rank, request.inputs[1].rank()))
    throw InputError("axes: the inputs do not both have {} axes", count);
  return pairing(request, {counting(static_cast<int>(count), rank - static_cast<int>(count)),
                           counting(static_cast<int>(count))});
}

Contraction modeProduct(const Request& request) {
  const int rank = request.inputs[0].rank();
  const int axis = request.inputs[0].axisIndex(request["axis"]);
  const int matrixRank = request.inputs[1].rank();
  if (matrixRank != 1 && matrixRank != 2)
    throw InputError("matrix: needs one or two axes, not the shape {}", shapeText(request.inputs[1].shape()));
  Contraction contraction = pairing(request, {{{axis}, {matrixRank - 1}}});
  if (matrixRank == 2)
    std::rotate(contraction.output.begin() + axis, contraction.output.begin() + rank - 1,
                contraction.output.end());
  return contraction;
}

/// The axes of a and b in turn, matched from the last.
Contraction interleaved(const Request& request) {
  Contraction contraction = pairing(request, {});
  const auto& [left, right] = std::tie(contraction.operands[0], contraction.operands[1]);
  contraction.output.clear();
  for (std::size_t back = std::max(left.size(), right.size()); back > 0; --back) {
    if (back <= left.size()) contraction.output.push_back(left[left.size() - back]);
    if (back <= right.size()) contraction.output.push_back(right[right.size() - back]);
  }
  return contraction;
}

Contraction columnwise(const Request& request) {
  if (request.inputs[0].rank() != 2 || request.inputs[1].rank() != 2) throw InputError("needs two matrices");
  Contraction contraction = pairing(request, {}, {{{1}, {1}}});
  std::ranges::rotate(contraction.output, contraction.output.begin() + 1);
  return contraction;
}

void mergeWithNext(Description& description, int axis) {
  const Shape both{description.axes[axis].size, description.axes[axis + 1].size};
  description.axes.erase(description.axes.begin() + axis);
  description.axes[axis] = {.size = elementCount(both)};
}

Operation contracting(Operation operation, Contraction (*contractionFor)(const Request&),
                      void (*merge)(Description&, const Request&) = nullptr) {
  operation.menu = "Compute/Products";
  operation.stepName = "product";
  if (operation.inputs.size() == 1 && operation.arity == Operation::Arity::fixed)
    operation.inputs = {"a", "b"};
  operation.infer = one([=](const Request& request) {
    Description output = contractionFor(request).describe(request.inputs);
    if (merge) merge(output, request);
    multiplyAll(output, request.inputs);
    return output;
  });
  operation.cost = [=](const Request& request) { return contractionFor(request).cost(shapesOf(request)); };
  operation.run = one([=](const Call& call) {
    std::vector<Array> arrays = call.arrays;
    for (Array& array : arrays) array = call.backend.load(array, call.outputs[0].type, call.progress.quiet());
    return Algebra(call).reshape(contractionFor(call).run(Algebra(call), arrays, &call.progress),
                                 call.outputs[0].shape());
  });
  const auto bound = [=](const Request& request, const std::vector<double>& magnitudes) {
    return productOf(magnitudes) * contractionFor(request).terms(shapesOf(request));
  };
  return withoutWrapping(operation, bound, Widening::toInt64);
}

}  // namespace

void addProducts(OperationRegistry& registry) {
  using enum ParameterType;
  const Operation matmul{
      .name = "matmul",
      .title = "Matrix product",
      .menu = "Compute/Products",
      .description =
          "The product of the last two axes of each input, as in NumPy. Other axes broadcast, and "
          "units multiply.",
      .inputs = {"a", "b"},
      .parameters =
          {{"exact", "Exact order", boolean,
            "Sum in rising order without fused multiply-adds: slower, and the same bits for any layout.",
            false}},
      .stepName = "product",
      .cost =
          [](const Request& request) {
            return 2.0 * static_cast<double>(elementCount(describeProduct(request).shape())) *
                   static_cast<double>(request.inputs[0].axes.back().size);
          },
      .infer = one(describeProduct),
      .run = one(multiply),
  };
  const auto bound = [](const Request& request, const std::vector<double>& magnitudes) {
    return productOf(magnitudes) * static_cast<double>(request.inputs[0].axes.back().size);
  };
  registry.add(withoutWrapping(matmul, bound, Widening::toInt64));
  registry.add(contracting(
      {.name = "einsum",
       .title = "Einstein sum",
       .menu = {},
       .description = "A sum of products in NumPy's notation, such as ij,jk->ik. The order of the products "
                      "is chosen for you.",
       .inputs = {"operands"},
       .parameters = {{"subscripts", "Subscripts", text, "A letter for each axis of each operand.",
                       "...,..."}},
       .arity = Operation::Arity::spread},
      [](const Request& request) { return parseSubscripts(request["subscripts"].text(), request.inputs); }));
  registry.add(
      contracting({.name = "tensordot",
                   .title = "Tensor product with sums",
                   .menu = {},
                   .description = "Sums products over pairs of axes; the others of a come before those of b.",
                   .parameters = {{"axes", "Axes", any,
                                   "How many of the last axes of a meet the first of b, or ([…], […]).", 2}}},
                  tensordot));
  const Value none = Value::List{Value::List{}, Value::List{}};
  registry.add(contracting(
      {.name = "dot_general",
       .title = "General product",
       .menu = {},
       .description = "Sums products over pairs of axes. The result has the batch axes, then the others of "
                      "a, then those of b.",
       .parameters = {{"contract", "Summed", list, "The axes of a and of b to sum over, as ([…], […]).",
                       none},
                      {"batch", "Batch", list, "The axes of a and of b that run together.", none}}},
      [](const Request& request) {
        return pairing(request, pairedAxes(request, "contract"), pairedAxes(request, "batch"));
      }));
  registry.add(
      contracting({.name = "mode_product",
                   .title = "Mode product",
                   .menu = {},
                   .description = "A matrix times each line along an axis, which its rows replace.",
                   .inputs = {"x", "matrix"},
                   .parameters = {{"axis", "Axis", axis, "The axis that meets the matrix's columns.", 0}}},
                  modeProduct));
  registry.add(contracting({.name = "outer",
                            .title = "Outer product",
                            .menu = {},
                            .description = "Each element of a times each of b, with the axes of both."},
                           [](const Request& request) { return pairing(request, {}); }));
  registry.add(contracting({.name = "kron",
                            .title = "Kronecker product",
                            .menu = {},
                            .description = "A block for each element of a: that element times b."},
                           interleaved, [](Description& output, const Request& request) {
                             const int pairs = std::min(request.inputs[0].rank(), request.inputs[1].rank());
                             for (int done = 0; done < pairs; ++done)
                               mergeWithNext(output, output.rank() - 2 - done);
                           }));
  registry.add(
      contracting({.name = "khatri_rao",
                   .title = "Khatri–Rao product",
                   .menu = {},
                   .description = "The Kronecker product of each column of a with the same column of b."},
                  columnwise, [](Description& output, const Request&) { mergeWithNext(output, 0); }));
}

}  // namespace td
