// The data that a model stands for, and how well it does.
#include <cmath>

#include "engine/base/literal.h"
#include "engine/operation/execution.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/on_model.h"

namespace td {
namespace {

struct Reconstruct : OnModel {
  void declare(Declaration& d) override {
    d.about(
        "reconstruct", "Reconstruct", "Decompose", "model",
        "The tensor that a model or a factorization stands for, with the axes in the order of its parts.");
    d.alsoCalled({"rebuild", "approximation"});
    d.inputs({{"model"}}, Arity::model);
    declareModel(d);
  }

  Plan plan(const Request& request) override {
    findModel(request.inputs);
    return model->rebuild(request);
  }
};

struct Evidence : OnModel {
  std::vector<Description> parts;

  Evidence() { maker = "svd"; }

  void declare(Declaration& d) override {
    d.about("evidence", "Check a model or factorization", "Decompose", "evidence",
            "Called as evidence(a, factors). The relative residual and the loss of orthogonality, in the "
            "Frobenius norm, and the condition number of a. Each is the worst in the batch. NaN in a counts "
            "as missing.");
    d.alsoCalled({"residual", "verify"});
    d.inputs({{"inputs"}}, Arity::dataAndModel);
    declareModel(d);
    d.outputs({"residual", "orthogonality", "condition"});
    d.report({"residual", "orthogonality", "condition"});
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    parts.assign(request.inputs.begin() + 1, request.inputs.end());
    if (parts.empty()) throw InputError("needs the data and the parts of their model");
    findModel(parts);
    MatrixSetting sides = model->matrixAxes(request.inputs[0]);
    const MatrixAxes matrix(request, sides, 1);
    const Plan rebuilding = model->rebuild({parts, request.backend});
    if (!rebuilding.outputs[0].isOpaque) requireFit(matrix, rebuilding.outputs[0].shape());
    for (std::size_t axis = 0; axis < std::min(matrix.batch.size(), rebuilding.outputs[0].axes.size());
         ++axis) {
      const auto& [own, theirs] = std::tie(matrix.batch[axis].name, rebuilding.outputs[0].axes[axis].name);
      if (!own.empty() && !theirs.empty() && own != theirs)
        throw InputError(settledBy("axes"),
                         "the parts are a batch along {}, not {}; give the axes= that made them",
                         literal(theirs), literal(own));
    }
    return {std::vector(3, Description{.type = realType(matrix.type)}),
            [=, this](const Call& call) { return measure(call, matrix, rebuilding); }};
  }

  static void requireFit(const MatrixAxes& matrix, const Shape& rebuilt) {
    Shape merged = Description{.axes = matrix.batch}.shape();
    merged.insert(merged.end(), {matrix.rowCount, matrix.columnCount});
    if (const Shape shape = permuted(matrix.input, matrix.order).shape();
        rebuilt != shape && rebuilt != merged)
      throw InputError("the parts give the shape {}, and the data have {}", shapeText(rebuilt),
                       shapeText(shape));
  }

  std::vector<Array> measure(const Call& call, const MatrixAxes& matrix, const Plan& rebuilding) const {
    const Algebra algebra(call);
    Array a = call.backend.loadPacked(matrix.matrices(call), matrix.type, algebra.quiet);
    Array loss = algebra.filled({}, realType(matrix.type));
    if (a.size() == 0) return {loss, loss, algebra.filled({}, loss.type(), 1)};
    std::optional<Array> present;
    if (firstNonFinite(algebra, a)) {
      present = algebra.map(Binary::equal, a, a);
      a = algebra.select(*present, a, 0);
      matrix.requireFinite(algebra, a);
    }

    const std::vector<Array> arrays(call.arrays.begin() + 1, call.arrays.end());
    const Call ofParts{{parts, call.backend}, arrays, rebuilding.outputs, algebra.quiet};
    std::optional<Array> difference = present ? std::nullopt : model->misfit(ofParts, a);
    if (!difference) {
      const Array rebuilt = carriedOut(rebuilding, ofParts)[0].array();
      requireFit(matrix, rebuilt.shape());
      difference = algebra.map(Binary::subtract, a, algebra.reshape(rebuilt, a.shape()));
    }
    const auto sizes = [&](const Array& matrices) { return algebra.norms(algebra.flattened(matrices)); };
    const auto worst = [&](const Array& each) { return algebra.reduce(Reduction::maximum, each); };
    const Array misfit = sizes(present ? Array(algebra.select(*present, *difference, 0)) : *difference);
    for (const Array& vectors : model->orthonormal(ofParts)) {
      const Array identity = algebra.identity({vectors.extent(2), vectors.extent(2)}, vectors.type());
      const Array gram = algebra.product(algebra.adjoint(vectors), vectors);
      loss = algebra.map(Binary::maximum, loss, worst(sizes(algebra.map(Binary::subtract, gram, identity))));
    }
    const Array residuals = algebra.select(algebra.map(Binary::notEqual, misfit, 0.0),
                                           algebra.map(Binary::divide, misfit, sizes(a)), 0);
    return asOutputs(
        call, {worst(residuals), loss,
               present ? algebra.filled({}, loss.type(), std::nan(""))
                       : worst(conditionsOf(
                             algebra, matrix.factorize(algebra, Factorization::singularValues, a)[0]))});
  }
};

const Family wholeModels(140, [](OperationRegistry& registry) {
  registry.add(operationOf<Reconstruct>());
  registry.add(operationOf<Evidence>());
});

}  // namespace
}  // namespace td
