// Factorizations into orthonormal vectors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/operation/declaration.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/linalg/hermitian.h"
#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/linalg/singular.h"

namespace td {
namespace {

const Arguments fallingValues{{"kind", "line"}, {"x", -1}, {"y_scale", "log"}};

struct SingularValues : Recipe {
  MatrixSetting axes;

  void declare(Declaration& d) override {
    d.about("svdvals", "Singular values", "Decompose", "singular", "The singular values alone, falling.");
    d.inputs({{"a"}});
    declareMatrixAxes(d, axes);
    d.plot("result", fallingValues);
    d.report({"result"});
  }

  Plan plan(const Request& request) override {
    request.requireFactorizations();
    const MatrixAxes matrix(request, axes);
    return {matrix.values(matrix.components(matrix.shorter()), {}, 1, realType(matrix.type)),
            [=](const Call& call) {
              return asOutputs(call, {matrix.factorize(Algebra(call), Factorization::singularValues,
                                                       matrix.finiteMatrices(call))[0]});
            }};
  }
};

struct SingularValueDecomposition : MatrixFactorization {
  bool full = false;
  std::optional<std::int64_t> rank;

  void declare(Declaration& d) override {
    d.about("svd", "Singular value decomposition", "Decompose", "svd",
            "A = U·diag(S)·Vh for each matrix, with S falling. The largest element of each column of U is "
            "real and positive.");
    d.alsoCalled({"POD", "low-rank"});
    d.parameter(full, "full_matrices", "Full matrices", "Make U and Vh square.").unlessGiven("rank");
    declareRank(d, rank).unlessGiven("full_matrices");
    declareFactors(d, {"U", "S", "Vh"});
    d.plot("S", fallingValues);
    d.plotWith("U", [](const Description& u, const auto&) {
      return vectorsAsLines(u, u.rank() - 1, Vectors::first);
    });
    d.plotWith("Vh", [](const Description& vh, const auto& all) {
      return vectorsAsLines(vh, all[1].rank() - 1, Vectors::first);
    });
    d.report({"S"});
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix = matrixOf(request);
    if (full && rank) throw InputError(concerning("rank"), "cannot go with full_matrices");
    const bool leading = rank.has_value();
    const std::int64_t kept = keptRank(rank, matrix);
    return {{matrix.factor(matrix.rows, matrix.components(full ? matrix.rowCount : kept)),
             matrix.values(matrix.components(kept), {}, 1, realType(matrix.type)),
             matrix.factor(matrix.components(full ? matrix.columnCount : kept), matrix.columns)},
            [=, this](const Call& call) {
              const Algebra algebra(call);
              const Array input = matrix.finiteMatrices(call);
              const auto [u, s, vh] = leading ? leadingSvd(algebra, input, kept, &call.progress)
                                              : svdOf(algebra, input, full, &call.progress);
              return asOutputs(call, {u, s, vh});
            }};
  }

  Plan rebuild(const Request& parts) override {
    takeParts(parts, 3, parts.inputs.size() == 3 ? parts.inputs[1].rank() - 1 : 0);
    const std::int64_t kept = extentOf(1);
    requireMatrices(0, sizeOf(axesOf(0, 0, 1)), std::max(extentOf(0, -1), kept));
    requireMatrices(1, 1, kept);
    requireMatrices(2, std::max(extentOf(2), kept), sizeOf(axesOf(2, 1)));
    const auto terms = [this, kept](const Call& call) -> Scoring::Terms {
      return {
          Algebra(call).map(Binary::multiply, matricesOf(call, 0).sliced(2, 0, kept), matricesOf(call, 1)),
          matricesOf(call, 2).sliced(1, 0, kept)};
    };
    return rebuilt(axesOf(0, 0, 1), axesOf(2, 1), {kept, terms, 1, true});
  }

  std::vector<Array> orthonormal(const Call& parts) const override {
    return {matricesOf(parts, 0), Algebra(parts).adjoint(matricesOf(parts, 2))};
  }
};

/// For each batch entry, the eigenvalues' positions by rising real part and then imaginary part.
Array risingOrder(const Algebra& algebra, const Array& eigenvalues) {
  const std::vector<double> parts = algebra.values(eigenvalues.parts());
  const std::int64_t side = eigenvalues.extent(1);
  std::vector<std::int64_t> order(eigenvalues.size());
  for (std::int64_t first = 0; first < std::ssize(order); first += side) {
    const auto begin = order.begin() + first;
    std::iota(begin, begin + side, 0);
    std::ranges::stable_sort(begin, begin + side, {}, [&](std::int64_t index) {
      return std::pair(parts[2 * (first + index)], parts[2 * (first + index) + 1]);
    });
  }
  return indexArray(order, eigenvalues.shape());
}

struct Eigendecomposition : MatrixFactorization {
  bool hermitian;
  bool vectors;

  Eigendecomposition(bool symmetric, bool withVectors) : hermitian(symmetric), vectors(withVectors) {}

  void declare(Declaration& d) override {
    d.about(fmt::format("{}{}", vectors ? "eig" : "eigvals", hermitian ? "h" : ""),
            fmt::format("{}{}", vectors ? "Eigenvalues and vectors" : "Eigenvalues",
                        hermitian ? ", Hermitian" : ""),
            "Decompose", "eigen",
            fmt::format("The eigenvalues{}. {}", vectors ? ", with unit eigenvectors as columns" : "",
                        hermitian
                            ? "They are real and rise. The matrix is Hermitian, or its lower triangle alone."
                            : "They are complex, by rising real part and then imaginary part."));
    const std::string values = vectors ? "eigenvalues" : "result";
    d.plot(values, {{"kind", hermitian ? "line" : "scatter"}, {"x", -1}});
    d.report({values});
    if (!vectors) {
      d.inputs({{"a"}});
      return declareMatrixAxes(d, axes);
    }
    declareFactors(d, {values, "eigenvectors"});
    d.plotWith("eigenvectors",
               [shown = hermitian ? Vectors::last : Vectors::first](const Description& data, const auto&) {
                 return vectorsAsLines(data, data.rank() - 1, shown);
               });
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix = matrixOf(request);
    matrix.requireSquare();
    matrix.requireSameOrder();
    const auto components = matrix.components(matrix.rowCount);
    std::vector outputs{matrix.values(components, {}, 1, (hermitian ? realType : complexType)(matrix.type))};
    if (vectors)
      outputs.push_back(
          matrix.factor(matrix.rows, components, {}, hermitian ? matrix.type : complexType(matrix.type)));
    return {outputs, [=, this](const Call& call) { return run(call, matrix); }};
  }

  std::vector<Array> run(const Call& call, const MatrixAxes& matrix) const {
    const Algebra algebra(call);
    const Array input = matrix.finiteMatrices(call);
    if (hermitian) requireHermitian(algebra, matrix, input);
    auto found = matrix.factorize(algebra, hermitian ? Factorization::eigh : Factorization::eig, input,
                                  vectors ? 2 : 1);
    if (!hermitian) {
      const Array sorted = risingOrder(algebra, found[0]);
      found[0] = algebra.take(found[0], sorted);
      if (vectors) found[1] = algebra.take(found[1], sorted.withNewAxis(1));
    }
    if (vectors) removePhases(algebra, found[1]);
    return asOutputs(call, {found.begin(), found.end()});
  }

  Plan rebuild(const Request& parts) override {
    if (!hermitian) parts.requireFactorizations();
    takeParts(parts, 2, parts.inputs[0].rank() - 1);
    requireMatrices(0, 1, extentOf(0));
    requireMatrices(1, extentOf(0), extentOf(0));
    const auto terms = [this](const Call& call) -> Scoring::Terms {
      const Algebra algebra(call);
      const Array basis = call.backend.loadPacked(matricesOf(call, 1), call.outputs[0].type, algebra.quiet);
      if (!hermitian && firstNonFinite(algebra, basis)) throw InputError("the eigenvectors hold NaN or Inf");
      return {algebra.map(Binary::multiply, basis, matricesOf(call, 0)),
              hermitian ? algebra.adjoint(basis) : Array(pseudoInverse(algebra, basis, 0))};
    };
    return rebuilt(axesOf(1, 0, 1), axesOf(1, 0, 1), {extentOf(0), terms, 0, true});
  }

  std::vector<Array> orthonormal(const Call& parts) const override {
    return std::vector(hermitian ? 1 : 0, matricesOf(parts, 1));
  }

  /// A·V − V·Λ, which needs no inverse of V.
  std::optional<Array> misfit(const Call& parts, const Array& data) const override {
    const Algebra algebra(parts);
    const Array basis = matricesOf(parts, 1);
    return algebra.map(Binary::subtract, algebra.product(data, basis),
                       algebra.map(Binary::multiply, basis, matricesOf(parts, 0)));
  }
};

struct QrFactorization : MatrixFactorization {
  void declare(Declaration& d) override {
    d.about(
        "qr", "QR", "Decompose", "qr",
        "A = Q·R, with orthonormal columns in Q, and an upper triangular R whose diagonal is not negative.");
    d.alsoCalled({"Gram-Schmidt", "orthogonalize"});
    declareFactors(d, {"Q", "R"});
    for (const char* factor : {"R", "Q"}) d.plot(factor, {{"kind", "image"}});
    d.report({"R"});
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix = matrixOf(request);
    const auto components = matrix.components(matrix.shorter());
    return {{matrix.factor(matrix.rows, components), matrix.values(components, matrix.columns)},
            [=](const Call& call) {
              const Algebra algebra(call);
              const auto factors = matrix.factorize(algebra, Factorization::qr, matrix.finiteMatrices(call));
              const Array diagonal = factors[1].diagonal();
              const Array phases = algebra.select(algebra.map(Binary::notEqual, diagonal, 0.0),
                                                  algebra.map(Unary::sign, diagonal), 1);
              return asOutputs(call,
                               {algebra.map(Binary::multiply, factors[0], phases.withNewAxis(-2)),
                                algebra.map(Binary::multiplyConjugate, phases.withNewAxis(-1), factors[1])});
            }};
  }

  Plan rebuild(const Request& parts) override {
    takeParts(parts, 2, parts.inputs[0].rank() - 1 - rankOfSide(0));
    requireMatrices(0, sizeOf(axesOf(0, 0, 1)), extentOf(0, -1));
    requireMatrices(1, extentOf(0, -1), sizeOf(axesOf(1, 1)));
    const auto terms = [this](const Call& call) {
      return Scoring::Terms{matricesOf(call, 0), matricesOf(call, 1)};
    };
    return rebuilt(axesOf(0, 0, 1), axesOf(1, 1), {extentOf(0, -1), terms, 1});
  }

  std::vector<Array> orthonormal(const Call& parts) const override { return {matricesOf(parts, 0)}; }
};

const Family factorizations(100, [](OperationRegistry& registry) {
  registry.add(operationOf<SingularValueDecomposition>());
  registry.add(operationOf<SingularValues>());
  for (const bool hermitian : {true, false}) {
    for (const bool vectors : {true, false})
      registry.add(operationOf<Eigendecomposition>(hermitian, vectors));
  }
  registry.add(operationOf<QrFactorization>());
});

}  // namespace
}  // namespace td
