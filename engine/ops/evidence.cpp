#include <algorithm>

#include "engine/ops/families.h"
#include "engine/ops/pivoting.h"
#include "engine/ops/singular.h"

namespace td {
namespace {

std::vector<Description> describeEvidence(const Request& request) {
  const MatrixAxes matrix(request);
  const Operation& factorization = operationNamed(request["of"].text());
  if (request.inputs.size() != factorization.outputs.size() + 1) {
    throw InputError("needs the matrix and the {} outputs of {}, not {} inputs", factorization.outputs.size(),
                     factorization.name, request.inputs.size());
  }
  Arguments arguments{{"axes", request["axes"]}};
  if (factorization.name == "svd" && request.inputs[2].rank() > 0 && request.inputs[1].rank() > 0 &&
      request.inputs[3].rank() > std::ssize(matrix.batch)) {
    const std::int64_t kept = request.inputs[2].axes.back().size;
    if (kept > 0 && kept < matrix.shorter()) arguments["rank"] = kept;
    arguments["full_matrices"] = request.inputs[1].axes.back().size != kept ||
                                 request.inputs[3].axes[matrix.batch.size()].size != kept;
  }
  const std::vector<Description> expected = infer(factorization, {matrix.input}, arguments, hostDevice);
  for (std::size_t index = 0; index < expected.size(); ++index) {
    if (request.inputs[index + 1].shape() == expected[index].shape()) continue;
    throw InputError("{} has the shape {}, and {} of this matrix gives {}", factorization.outputs[index],
                     shapeText(request.inputs[index + 1].shape()), factorization.name,
                     shapeText(expected[index].shape()));
  }
  return std::vector(3, Description{.type = realType(matrix.type)});
}

/// The two sides of a factorization's equation, and its factors that should have orthonormal columns.
struct Claim {
  Array left;
  Array right;
  std::vector<Array> orthonormal = {};
};

Claim claimOf(const Call& call, const Array& a) {
  const Algebra algebra(call);
  const auto [batch, m, n] = std::tuple(a.extent(0), a.extent(1), a.extent(2));
  const auto factor = [&, batch = batch](std::size_t index, std::int64_t rows) {
    const Array& given = call.arrays[index + 1];
    return algebra.reshape(algebra.load(given), {batch, rows, given.size() / batch / rows});
  };
  const std::int64_t k = std::min(m, n);
  const std::string& name = call["of"].text();
  if (name == "svd") {
    const Array s = factor(1, 1);
    const Array u = factor(0, m);
    const Array vh = factor(2, call.arrays[3].size() / batch / n);
    return {a,
            algebra.product(algebra.map(Binary::multiply, u.sliced(2, 0, s.extent(2)), s),
                            vh.sliced(1, 0, s.extent(2))),
            {u, algebra.adjoint(vh)}};
  }
  if (name == "qr") return {a, algebra.product(factor(0, m), factor(1, k)), {factor(0, m)}};
  if (name == "cholesky") return {a, algebra.product(factor(0, m), algebra.adjoint(factor(0, m)))};
  if (name == "eig" || name == "eigh") {
    const Array vectors = factor(1, m);
    return {algebra.product(a, vectors), algebra.map(Binary::multiply, vectors, factor(0, 1)),
            std::vector(name == "eigh" ? 1 : 0, vectors)};
  }
  if (name == "lu_factor") {
    const MutableArray lower = algebra.triangle(factor(0, m).sliced(2, 0, k), true);
    call.backend.fill(lower.diagonal(), 1, algebra.quiet);
    return {algebra.take(a.transposed(), orderAfter(algebra, factor(1, 1), m)).transposed(),
            algebra.product(lower, algebra.triangle(factor(0, m).sliced(1, 0, k), false))};
  }
  const Array permuted = algebra.product(factor(0, m), a);
  return {name == "lu" ? permuted : Array(algebra.product(permuted, factor(3, n).transposed())),
          algebra.product(factor(1, m), factor(2, k))};
}

std::vector<Array> evidence(const Call& call) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
  const Array a = matrix.finiteMatrices(call);
  Array loss = algebra.filled({}, realType(matrix.type));
  if (a.size() == 0) return {loss, loss, algebra.filled({}, loss.type(), 1)};
  const auto sizes = [&](const Array& matrices) { return algebra.norms(algebra.flattened(matrices)); };
  const auto worst = [&](const Array& each) { return algebra.reduce(Reduction::maximum, each); };
  const Claim claim = claimOf(call, a);
  const Array misfit = sizes(algebra.map(Binary::subtract, claim.left, claim.right));
  for (const Array& vectors : claim.orthonormal) {
    const Array identity = algebra.identity({vectors.extent(2), vectors.extent(2)}, vectors.type());
    loss = algebra.map(Binary::maximum, loss,
                       worst(sizes(algebra.map(
                           Binary::subtract, algebra.product(algebra.adjoint(vectors), vectors), identity))));
  }
  return asOutputs(
      call,
      {worst(algebra.select(algebra.map(Binary::notEqual, misfit, 0.0),
                            algebra.map(Binary::divide, misfit, sizes(a)), 0)),
       loss, worst(conditionsOf(algebra, matrix.factorize(algebra, Factorization::singularValues, a)[0]))});
}

}  // namespace

void addEvidence(OperationRegistry& registry) {
  Value::List names;
  for (const Operation* operation : registry.all()) {
    if (operation->hasEvidence) names.emplace_back(operation->name);
  }
  registry.add(
      {.name = "evidence",
       .title = "Check a factorization",
       .menu = "Decompose",
       .description = "Called as evidence(a, factors). The relative residual and the loss of orthogonality, "
                      "in the Frobenius norm, and the condition "
                      "number of a. Each is the worst in the batch.",
       .inputs = {"inputs"},
       .parameters = {{"of", "Factorization", ParameterType::choice, "What made the factors.", "svd", names},
                      matrixAxesParameter()},
       .outputs = {"residual", "orthogonality", "condition"},
       .stepName = "evidence",
       .factorizes = true,
       .arity = Operation::Arity::list,
       .infer = describeEvidence,
       .run = evidence});
}

}  // namespace td
