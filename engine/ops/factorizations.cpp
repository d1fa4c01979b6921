// Factorizations into orthonormal vectors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/hermitian.h"
#include "engine/ops/singular.h"

namespace td {
namespace {

std::int64_t keptRank(const Request& request, std::int64_t rows, std::int64_t columns) {
  if (request["rank"].isNone()) return std::min(rows, columns);
  if (request["rank"].integer() > std::min(rows, columns)) {
    throw InputError("rank: a {}×{} matrix has {} singular values, not {}", rows, columns,
                     std::min(rows, columns), request["rank"].integer());
  }
  return request["rank"].integer();
}

std::vector<Description> describeSvd(const Request& request) {
  const MatrixAxes matrix(request);
  const bool full = request["full_matrices"] == true;
  if (full && !request["rank"].isNone()) throw InputError("rank: cannot go with full_matrices");
  const std::int64_t kept = keptRank(request, matrix.rowCount, matrix.columnCount);
  const Description values = matrix.values(matrix.components(kept), {}, 1, realType(matrix.type));
  return {matrix.factor(matrix.rows, matrix.components(full ? matrix.rowCount : kept)), values,
          matrix.factor(matrix.components(full ? matrix.columnCount : kept), matrix.columns)};
}

std::vector<Array> svd(const Call& call) {
  const Algebra algebra(call);
  const Array input = MatrixAxes(call).finiteMatrices(call);
  const auto [u, s, vh] = call["rank"].isNone()
                              ? svdOf(algebra, input, call["full_matrices"].boolean(), &call.progress)
                              : leadingSvd(algebra, input, call["rank"].integer(), &call.progress);
  return asOutputs(call, {u, s, vh});
}

std::vector<Array> singularValues(const Call& call) {
  const MatrixAxes matrix(call);
  return asOutputs(
      call, {matrix.factorize(Algebra(call), Factorization::singularValues, matrix.finiteMatrices(call))[0]});
}

std::vector<Description> describeQr(const Request& request) {
  const MatrixAxes matrix(request);
  return {matrix.factor(matrix.rows, matrix.components(matrix.shorter())),
          matrix.values(matrix.components(matrix.shorter()), matrix.columns)};
}

std::vector<Array> qr(const Call& call) {
  const Algebra algebra(call);
  const MatrixAxes matrix(call);
  const auto factors = matrix.factorize(algebra, Factorization::qr, matrix.finiteMatrices(call));
  const Array diagonal = factors[1].diagonal();
  const Array phases =
      algebra.select(algebra.map(Binary::notEqual, diagonal, 0.0), algebra.map(Unary::sign, diagonal), 1);
  return asOutputs(call, {algebra.map(Binary::multiply, factors[0], phases.withNewAxis(-2)),
                          algebra.map(Binary::multiplyConjugate, phases.withNewAxis(-1), factors[1])});
}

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

Operation eigenOperation(bool hermitian, bool vectors) {
  const std::string order =
      hermitian ? "They are real and rise. The matrix is Hermitian, or its lower triangle alone."
                : "They are complex, by rising real part and then imaginary part.";
  return {
      .name = std::string(vectors ? "eig" : "eigvals") + (hermitian ? "h" : ""),
      .title = fmt::format("{}{}", vectors ? "Eigenvalues and vectors" : "Eigenvalues",
                           hermitian ? ", Hermitian" : ""),
      .menu = "Decompose",
      .description =
          (vectors ? "The eigenvalues, with unit eigenvectors as columns. " : "The eigenvalues. ") + order,
      .inputs = {"a"},
      .parameters = {matrixAxesParameter()},
      .outputs = vectors ? std::vector<std::string>{"eigenvalues", "eigenvectors"}
                         : std::vector<std::string>{"result"},
      .stepName = "eigen",
      .plotOptions = {{"kind", "line"}, {"x", -1}},
      .factorizes = true,
      .hasEvidence = vectors,
      .infer =
          [=](const Request& request) {
            const MatrixAxes matrix(request);
            matrix.requireSquare();
            matrix.requireSameOrder();
            const auto components = matrix.components(matrix.rowCount);
            std::vector outputs{
                matrix.values(components, {}, 1, (hermitian ? realType : complexType)(matrix.type))};
            if (vectors)
              outputs.push_back(matrix.factor(matrix.rows, components, {},
                                              hermitian ? matrix.type : complexType(matrix.type)));
            return outputs;
          },
      .run =
          [=](const Call& call) {
            const Algebra algebra(call);
            const MatrixAxes matrix(call);
            const Array input = matrix.finiteMatrices(call);
            if (hermitian) requireHermitian(algebra, matrix, input);
            auto found = matrix.factorize(algebra, hermitian ? Factorization::eigh : Factorization::eig,
                                          input, vectors ? 2 : 1);
            if (!hermitian) {
              const Array sorted = risingOrder(algebra, found[0]);
              found[0] = algebra.take(found[0], sorted);
              if (vectors) found[1] = algebra.take(found[1], sorted.withNewAxis(1));
            }
            if (vectors) removePhases(algebra, found[1]);
            return asOutputs(call, {found.begin(), found.end()});
          },
  };
}

/// Samples × all else.
Arguments samplesAsRows(const Request& request) {
  const Description& input = request.inputs[0];
  const int samples = input.axisIndex(request["axis"]);
  Value::List others;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axis != samples) others.emplace_back(axis);
  }
  return {{"axes", Value::List{samples, others}}};
}

std::vector<Description> describePca(const Request& request) {
  const Arguments arguments = samplesAsRows(request);
  const MatrixAxes matrix({request.inputs, arguments});
  if (matrix.rowCount < 2) throw InputError("needs at least 2 samples, not {}", matrix.rowCount);
  const auto components = matrix.components(keptRank(request, matrix.rowCount, matrix.columnCount));
  Description shares = matrix.factor(components, {}, {}, realType(matrix.type));
  Kind::ratio(2).writeTo(shares);
  return {matrix.values(matrix.rows, components), matrix.factor(components, matrix.columns),
          matrix.values(matrix.columns, {}), matrix.values(components, {}, 2, realType(matrix.type)), shares};
}

std::vector<Array> pca(const Call& call) {
  const Algebra algebra(call);
  const Arguments arguments = samplesAsRows(call);
  const MatrixAxes matrix({call.inputs, arguments});
  const Array input = matrix.finiteMatrices(call);
  const auto samples = static_cast<double>(matrix.rowCount);
  const Array mean =
      call["center"].boolean()
          ? algebra.map(Binary::divide, algebra.reduce(Reduction::sum, input.transposed()), samples)
          : algebra.filled({1, matrix.columnCount}, matrix.type);
  const Array centred = algebra.map(Binary::subtract, input, mean);
  // Of the transpose, so that the sign convention falls on the components and not on the scores.
  const auto [u, s, vh] = leadingSvd(algebra, centred.transposed(),
                                     keptRank(call, matrix.rowCount, matrix.columnCount), &call.progress);
  const double largest = s.size() > 0 ? algebra.values(s)[0] : 0;
  const bool single = s.type() == DType::float32;
  if (largest > 0 && !(single ? std::isnormal(static_cast<float>(largest * largest / samples)) &&
                                    std::isnormal(static_cast<float>(largest * largest))
                              : std::isnormal(largest * largest / samples)))
    throw InputError("the variances are beyond the range of {}; {}", nameOf(s.type()),
                     single ? R"(convert with astype(x, "float64"))" : "scale the input");
  const Array shares = algebra.ratioOrZero(s, algebra.norms(algebra.flattened(centred)).withNewAxis(-1));
  return asOutputs(call, {algebra.map(Binary::multiply, vh.transposed(), s), u.transposed(), mean,
                          algebra.map(Binary::divide, algebra.map(Unary::absoluteSquared, s), samples - 1),
                          algebra.map(Unary::absoluteSquared, shares)});
}

}  // namespace

void addFactorizations(OperationRegistry& registry) {
  using enum ParameterType;
  const Parameter rank{
      "rank", "Rank", integer, "Keep only this many components, which is much cheaper if they are few.",
      {},     {},     1};
  const Arguments falling{{"kind", "line"}, {"x", -1}, {"y_scale", "log"}};
  registry.add({.name = "svd",
                .title = "Singular value decomposition",
                .menu = "Decompose",
                .description = "A = U·diag(S)·Vh for each matrix, with S falling. The largest element of "
                               "each column of U is real and positive.",
                .inputs = {"a"},
                .parameters = {{"full_matrices", "Full matrices", boolean, "Make U and Vh square.", false},
                               rank,
                               matrixAxesParameter()},
                .outputs = {"U", "S", "Vh"},
                .stepName = "svd",
                .mainOutput = 1,
                .plotOptions = falling,
                .factorizes = true,
                .hasEvidence = true,
                .infer = describeSvd,
                .run = svd});
  registry.add({.name = "svdvals",
                .title = "Singular values",
                .menu = "Decompose",
                .description = "The singular values alone, falling.",
                .inputs = {"a"},
                .parameters = {matrixAxesParameter()},
                .stepName = "singular",
                .plotOptions = falling,
                .factorizes = true,
                .infer = one([](const Request& request) { return describeSvd(request)[1]; }),
                .run = singularValues});
  registry.add(
      {.name = "pca",
       .title = "Principal components",
       .menu = "Decompose",
       .description =
           "x ≈ mean + scores·components, by falling variance. The components have the input's other axes.",
       .parameters = {rank,
                      {"axis", "Samples", axis, "The axis of the samples.", 0},
                      {"center", "Centre", boolean, "Remove the mean over the samples.", true}},
       .outputs = {"scores", "components", "mean", "variance", "explained"},
       .stepName = "pca",
       .mainOutput = 4,
       .factorizes = true,
       .modelOutputs = {"scores", "components", "mean"},
       .infer = describePca,
       .run = pca});
  for (const bool hermitian : {true, false}) {
    for (const bool vectors : {true, false}) registry.add(eigenOperation(hermitian, vectors));
  }
  registry.add({.name = "qr",
                .title = "QR",
                .menu = "Decompose",
                .description = "A = Q·R, with orthonormal columns in Q, and an upper triangular R whose "
                               "diagonal is not negative.",
                .inputs = {"a"},
                .parameters = {matrixAxesParameter()},
                .outputs = {"Q", "R"},
                .stepName = "qr",
                .mainOutput = 1,
                .factorizes = true,
                .hasEvidence = true,
                .infer = describeQr,
                .run = qr});
}

}  // namespace td
