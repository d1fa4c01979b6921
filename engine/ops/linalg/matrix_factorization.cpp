#include "engine/ops/linalg/matrix_factorization.h"

#include "engine/ops/common/contraction.h"
#include "engine/ops/common/conventions.h"

namespace td {

std::int64_t sizeOf(const std::vector<Axis>& axes) {
  return elementCount(Description{.axes = axes}.shape());
}

Declared declareRank(Declaration& d, std::optional<std::int64_t>& rank) {
  return d
      .parameter(rank, "rank", "Rank",
                 "Keep only this many components, which is much cheaper if they are few.")
      .atLeast(1);
}

std::int64_t keptRank(std::optional<std::int64_t>& rank, const MatrixAxes& matrix) {
  const std::int64_t kept = rank.value_or(matrix.shorter());
  if (kept > matrix.shorter())
    throw InputError(concerning("rank"), "a {}×{} matrix has {} singular values, not {}", matrix.rowCount,
                     matrix.columnCount, matrix.shorter(), kept);
  rank = kept;
  return kept;
}

Arguments vectorsAsLines(const Description& data, int components, Vectors shown) {
  constexpr std::int64_t few = 4;
  const int last = data.rank() - 1;
  if (last < 1) return {};
  Arguments options{{"kind", "line"},
                    {"x", data.axisReference(components == last ? last - 1 : last)},
                    {"y", data.axisReference(components)}};
  const std::int64_t count = data.axes[components].size;
  if (shown == Vectors::all || count <= few) return options;
  Value::List chosen;
  for (std::int64_t index = 0; index < few; ++index)
    chosen.emplace_back(shown == Vectors::last ? count - 1 - index : index);
  options["show"] = chosen;
  return options;
}

void MatrixFactorization::declareFactors(Declaration& d, std::vector<std::string> outputs) {
  d.inputs({{"a"}});
  declareMatrixAxes(d, axes);
  d.model({outputs, "axes"});
  d.outputs(std::move(outputs));
}

MatrixAxes MatrixFactorization::matrixOf(const Request& request) {
  request.requireFactorizations();
  return {request, axes};
}

int MatrixFactorization::rankOfSide(std::size_t side) const {
  const bool several = axes && side < axes->size() && (*axes)[side].is<Value::List>();
  return several ? static_cast<int>((*axes)[side].list().size()) : 1;
}

void MatrixFactorization::takeParts(const Request& parts, std::size_t count, int batchRank) {
  if (parts.inputs.size() != count) throw InputError("needs {} factors, not {}", count, parts.inputs.size());
  parts_ = parts.inputs;
  shapes_.resize(count);
  for (const Description& part : parts_) {
    if (batchRank < 0 || part.rank() < batchRank)
      throw InputError("a factor of shape {} has too few axes", shapeText(part.shape()));
  }
  batch_.assign(parts_[0].axes.begin(), parts_[0].axes.begin() + batchRank);
}

std::vector<Axis> MatrixFactorization::axesOf(std::size_t part, int withoutFirst, int withoutLast) const {
  const std::vector<Axis>& all = parts_[part].axes;
  if (std::ssize(batch_) + withoutFirst + withoutLast >= std::ssize(all))
    throw InputError("a factor of shape {} has too few axes", shapeText(parts_[part].shape()));
  return {all.begin() + std::ssize(batch_) + withoutFirst, all.end() - withoutLast};
}

std::int64_t MatrixFactorization::extentOf(std::size_t part, int axis) const {
  return axis < 0 ? axesOf(part).back().size : axesOf(part).front().size;
}

void MatrixFactorization::requireMatrices(std::size_t part, std::int64_t rows, std::int64_t columns) {
  shapes_[part] = {sizeOf(batch_), rows, columns};
  const std::vector<Axis>& own = parts_[part].axes;
  const auto sameSize = [](const Axis& one, const Axis& other) { return one.size == other.size; };
  if (sizeOf(own) != elementCount(shapes_[part]) ||
      !std::equal(batch_.begin(), batch_.end(), own.begin(), sameSize))
    throw InputError("a factor has the shape {}, where the others need {}×{} for each matrix",
                     shapeText(parts_[part].shape()), rows, columns);
}

Array MatrixFactorization::matricesOf(const Call& parts, std::size_t part) const {
  const Algebra algebra(parts);
  return algebra.reshape(algebra.load(parts.arrays[part]), shapes_[part]);
}

Scoring MatrixFactorization::scoring(const Request& /*parts*/, int /*axis*/) {
  if (!batch_.empty()) throw InputError("needs the factors of one matrix, and these are a batch");
  return scoring_;
}

Plan MatrixFactorization::rebuilt(const std::vector<Axis>& rows, const std::vector<Axis>& columns,
                                  const Sides& sides) {
  const Description& carrier = parts_[sides.carrier];
  Description output{.type = fractionalType(carrier.type), .axes = batch_};
  for (const Description& part : parts_) {
    if (part.type == fractionalType(part.type)) output.type = promote(output.type, part.type);
  }
  for (const Axis& axis : rows) appendAxis(output, axis);
  for (const Axis& axis : columns) appendAxis(output, axis);
  raiseUnit(output, carrier, sides.exponent);
  scoring_ = {counting(static_cast<int>(rows.size())),
              {.name = "component", .size = sides.inner},
              sides.carriedByScores ? carrier.unit : Unit(),
              [sides](const Call& call) {
                const Scoring::Terms terms = sides.terms(call);
                return Scoring::Terms{terms.scores.selected(0, 0), terms.basis.selected(0, 0)};
              }};
  return {output, [sides](const Call& call) {
            const Scoring::Terms terms = sides.terms(call);
            return asOutputs(call, {Algebra(call).product(terms.scores, terms.basis)});
          }};
}

}  // namespace td
