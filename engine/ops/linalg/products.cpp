#include <algorithm>
#include <numeric>

#include "engine/operation/declaration.h"
#include "engine/ops/common/contraction.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/common/whole_numbers.h"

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

Description describeProduct(const Request& request, Alignment& batch) {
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
  Description output{.type = kernelType(promote(left.type, right.type))};
  batch = align(request.inputs, 2);
  for (const Axis& axis : batch.axes) appendAxis(output, axis);
  if (left.rank() > 1) appendAxis(output, left.axes[left.rank() - 2]);
  if (right.rank() > 1) appendAxis(output, right.axes.back());
  multiplyAll(output, request.inputs);
  return output;
}

Array multiply(const Call& call, const Alignment& batch, bool exact) {
  const DType type = call.outputs[0].type;
  Array left = call.backend.load(call.arrays[0], type, call.progress.quiet());
  Array right = call.backend.load(call.arrays[1], type, call.progress.quiet());
  left = batch.apply(0, left.rank() == 1 ? left.withNewAxis(0) : left);
  right = batch.apply(1, right.rank() == 1 ? right.withNewAxis(1) : right);
  Shape shape = left.shape();
  shape.back() = right.extent(-1);
  const MutableArray output = call.allocateOutput();
  call.backend.gemm(left, right, output.reshaped(shape), call.progress, exact);
  return output;
}

/// The axes of a and b that a parameter pairs up, given as ([…], […]).
std::array<AxisList, 2> pairedAxes(const Request& request, const Value::List& sides, const char* name) {
  if (sides.size() != 2)
    throw InputError(concerning(name), "give the axes of a and those of b, as ([…], […])");
  std::array<AxisList, 2> axes{request.inputs[0].axisIndices(sides[0]),
                               request.inputs[1].axisIndices(sides[1])};
  if (axes[0].size() != axes[1].size())
    throw InputError(concerning(name), "{} axes of a meet {} of b", axes[0].size(), axes[1].size());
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

void mergeWithNext(Description& description, int axis) {
  const Shape both{description.axes[axis].size, description.axes[axis + 1].size};
  description.axes.erase(description.axes.begin() + axis);
  description.axes[axis] = {.size = elementCount(both)};
}

constexpr const char* productsMenu = "Compute/Products";

struct MatrixProduct : Recipe {
  bool exact = false;
  Alignment batch;

  void declare(Declaration& d) override {
    d.about("matmul", "Matrix product", productsMenu, "product",
            "The product of the last two axes of each input, as in NumPy. Other axes broadcast, and units "
            "multiply.");
    d.alsoCalled({"dot", "GEMM"});
    d.inputs({{"a"}, {"b"}});
    d.parameter(exact, "exact", "Exact order",
                "Sum in rising order without fused multiply-adds: slower, and the same bits for any layout.");
  }

  Plan plan(const Request& request) override {
    Plan plan(describeProduct(request, batch),
              [this](const Call& call) { return multiply(call, batch, exact); });
    request.requireOfDevice(!exact || request.backend.multipliesExactly(), "fix the order of a sum");
    const auto terms = static_cast<double>(request.inputs[0].axes.back().size);
    plan.cost = [work = 2 * terms * static_cast<double>(elementCount(plan.outputs[0].shape()))] {
      return work;
    };
    return withoutWrapping(
        request, std::move(plan), [terms](const auto& sizes) { return productOf(sizes) * terms; },
        Widening::toInt64);
  }
};

struct Contracting : Recipe {
  Contraction contraction;

  virtual Contraction contractionFor(const Request& request) = 0;
  virtual void mergeAxes(Description& /*output*/, const Request& /*request*/) const {}

  static void declareProduct(Declaration& d, const char* name, const char* title, const char* description) {
    d.about(name, title, productsMenu, "product", description);
    d.inputs({{"a"}, {"b"}});
  }

  Plan plan(const Request& request) final {
    contraction = contractionFor(request);
    Description output = contraction.describe(request.inputs);
    mergeAxes(output, request);
    multiplyAll(output, request.inputs);
    Plan plan(std::move(output), [this](const Call& call) {
      const Algebra algebra(call);
      std::vector<Array> arrays = call.arrays;
      for (Array& array : arrays) array = call.backend.load(array, call.outputs[0].type, algebra.quiet);
      return algebra.reshape(contraction.run(algebra, arrays, &call.progress), call.outputs[0].shape());
    });
    plan.cost = [&] { return contraction.cost(shapesOf(request)); };
    const auto bound = [&](const auto& sizes) {
      return productOf(sizes) * contraction.terms(shapesOf(request));
    };
    return withoutWrapping(request, std::move(plan), bound, Widening::toInt64);
  }
};

struct EinsteinSum : Contracting {
  std::string subscripts = "...,...";

  void declare(Declaration& d) override {
    declareProduct(d, "einsum", "Einstein sum",
                   "A sum of products in NumPy's notation, such as ij,jk->ik. The order of the products is "
                   "chosen for you.");
    d.alsoCalled({"contraction"});
    d.inputs({{"operands"}}, Arity::spread);
    d.parameter(subscripts, "subscripts", "Subscripts", "A letter for each axis of each operand.");
  }
  Contraction contractionFor(const Request& request) override {
    return parseSubscripts(subscripts, request.inputs);
  }
};

struct TensorDot : Contracting {
  Value axes = 2;

  void declare(Declaration& d) override {
    declareProduct(d, "tensordot", "Tensor product with sums",
                   "Sums products over pairs of axes; the others of a come before those of b.");
    d.parameter(axes, "axes", "Axes", "How many of the last axes of a meet the first of b, or ([…], […]).");
  }
  Contraction contractionFor(const Request& request) override {
    if (!axes.is<std::int64_t>()) return pairing(request, pairedAxes(request, axes.list(), "axes"));
    const int rank = request.inputs[0].rank();
    if (axes.integer() < 0 || axes.integer() > std::min(rank, request.inputs[1].rank()))
      throw InputError(concerning("axes"), "the inputs do not both have {} axes", axes.integer());
    const auto count = static_cast<int>(axes.integer());
    return pairing(request, {counting(count, rank - count), counting(count)});
  }
};

struct GeneralProduct : Contracting {
  Value::List summed{Value::List(), Value::List()};
  Value::List batch = summed;

  void declare(Declaration& d) override {
    declareProduct(d, "dot_general", "General product",
                   "Sums products over pairs of axes. The result has the batch axes, then the others of a, "
                   "then those of b.");
    d.parameter(summed, "contract", "Summed", "The axes of a and of b to sum over, as ([…], […]).");
    d.parameter(batch, "batch", "Batch", "The axes of a and of b that run together.");
  }
  Contraction contractionFor(const Request& request) override {
    return pairing(request, pairedAxes(request, summed, "contract"), pairedAxes(request, batch, "batch"));
  }
};

struct ModeProduct : Contracting {
  AxisSetting along{0};

  void declare(Declaration& d) override {
    declareProduct(d, "mode_product", "Mode product",
                   "A matrix times each line along an axis, which its rows replace.");
    d.inputs({{"x"}, {"matrix"}});
    d.parameter(along, "axis", "Axis", "The axis that meets the matrix's columns.");
  }
  Contraction contractionFor(const Request& request) override {
    const int axis = along.in(request.inputs[0]);
    const int matrixRank = request.inputs[1].rank();
    if (matrixRank != 1 && matrixRank != 2)
      throw InputError(concerning("matrix"), "needs one or two axes, not the shape {}",
                       shapeText(request.inputs[1].shape()));
    Contraction product = pairing(request, {{{axis}, {matrixRank - 1}}});
    if (matrixRank == 2)
      std::rotate(product.output.begin() + axis, product.output.end() - 1, product.output.end());
    return product;
  }
};

struct OuterProduct : Contracting {
  void declare(Declaration& d) override {
    declareProduct(d, "outer", "Outer product", "Each element of a times each of b, with the axes of both.");
  }
  Contraction contractionFor(const Request& request) override { return pairing(request, {}); }
};

struct KroneckerProduct : Contracting {
  void declare(Declaration& d) override {
    declareProduct(d, "kron", "Kronecker product", "A block for each element of a: that element times b.");
  }
  Contraction contractionFor(const Request& request) override { return interleaved(request); }
  void mergeAxes(Description& output, const Request& request) const override {
    const int pairs = std::min(request.inputs[0].rank(), request.inputs[1].rank());
    for (int done = 0; done < pairs; ++done) mergeWithNext(output, output.rank() - 2 - done);
  }
};

struct KhatriRaoProduct : Contracting {
  void declare(Declaration& d) override {
    declareProduct(d, "khatri_rao", "Khatri–Rao product",
                   "The Kronecker product of each column of a with the same column of b.");
  }
  Contraction contractionFor(const Request& request) override {
    if (request.inputs[0].rank() != 2 || request.inputs[1].rank() != 2)
      throw InputError("needs two matrices");
    Contraction product = pairing(request, {}, {{{1}, {1}}});
    std::ranges::rotate(product.output, product.output.begin() + 1);
    return product;
  }
  void mergeAxes(Description& output, const Request& /*request*/) const override { mergeWithNext(output, 0); }
};

const Family products(170, [](OperationRegistry& registry) {
  registry.add(operationOf<MatrixProduct>());
  registry.add(operationOf<EinsteinSum>());
  registry.add(operationOf<TensorDot>());
  registry.add(operationOf<GeneralProduct>());
  registry.add(operationOf<ModeProduct>());
  registry.add(operationOf<OuterProduct>());
  registry.add(operationOf<KroneckerProduct>());
  registry.add(operationOf<KhatriRaoProduct>());
});

}  // namespace
}  // namespace td
