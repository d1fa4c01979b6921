#include <algorithm>

#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_axes.h"

namespace td {
namespace {

std::vector<Description> describeSvd(const Request& request) {
  const Description& input = request.inputs[0];
  const MatrixAxes matrix(input, request["axes"]);
  const bool full = request["full_matrices"].boolean();
  std::int64_t kept = std::min(matrix.rowCount, matrix.columnCount);
  if (!request["rank"].isNone()) {
    if (full) throw InputError("rank: cannot go with full_matrices");
    if (request["rank"].integer() > kept) {
      throw InputError("rank: a {}×{} matrix has {} singular values, not {}", matrix.rowCount,
                       matrix.columnCount, kept, request["rank"].integer());
    }
    kept = request["rank"].integer();
  }

  const auto append = [&](Description& factor, const AxisList& axes) {
    for (const int axis : axes) factor.axes.push_back(input.axes[axis]);
  };
  const auto components = [&](std::int64_t count) {
    return Axis{.name = input.unusedAxisName("component"), .size = count};
  };
  Description u{.type = fractionalType(input.type)};
  append(u, matrix.batch);
  Description s = u;
  Description vh = u;
  append(u, matrix.rows);
  u.axes.push_back(components(full ? matrix.rowCount : kept));
  s.axes.push_back(components(kept));
  s.type = realType(s.type);
  s.unit = input.unit;
  if (input.isPower()) s.attributes["kind"] = "power";
  vh.axes.push_back(components(full ? matrix.columnCount : kept));
  append(vh, matrix.columns);
  return {u, s, vh};
}

/// Turns each column of `vectors` so that its leading element is real and positive. Returns the phases that
/// were taken out.
Array removePhases(const Backend& backend, const MutableArray& vectors, const Progress& progress) {
  const MutableArray phases = backend.allocate({vectors.extent(0), vectors.extent(2)}, vectors.type());
  const MutableArray opposite = backend.allocate(phases.shape(), phases.type());
  backend.reduce(Reduction::leadingPhase, vectors.withAxisMoved(1, -1), phases, progress);
  backend.map(Unary::conjugate, phases, opposite, progress);
  backend.map(Binary::multiply, vectors, opposite.withNewAxis(1), vectors, progress);
  return phases;
}

std::vector<Array> svd(const Call& call) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const MatrixAxes matrix(call.inputs[0], call["axes"]);
  const Array input = matrix.finiteMatrices(call);
  const bool full = call["full_matrices"].boolean();
  const auto [batch, rows, columns] = std::tuple(matrix.batchCount, matrix.rowCount, matrix.columnCount);
  const std::int64_t shorter = std::min(rows, columns);

  MutableArray u = backend.allocate({batch, rows, full ? rows : shorter}, input.type());
  MutableArray s = backend.allocate({batch, shorter}, realType(input.type()));
  MutableArray vh = backend.allocate({batch, full ? columns : shorter, columns}, input.type());
  backend.svd(input, u, s, vh, call.progress);

  const Array phases = removePhases(backend, u, quiet).sliced(1, 0, shorter);
  const MutableArray paired = vh.sliced(1, 0, shorter);
  backend.map(Binary::multiply, paired, phases.withNewAxis(-1), paired, quiet);
  removePhases(backend, vh.sliced(1, shorter, vh.extent(1) - shorter).withAxisMoved(1, -1), quiet);

  if (const Value& rank = call["rank"]; !rank.isNone()) {
    u = backend.copyOf(u.sliced(2, 0, rank.integer()), u.type(), quiet);
    s = backend.copyOf(s.sliced(1, 0, rank.integer()), s.type(), quiet);
    vh = backend.copyOf(vh.sliced(1, 0, rank.integer()), vh.type(), quiet);
  }
  return {u.reshaped(call.outputs[0].shape()), s.reshaped(call.outputs[1].shape()),
          vh.reshaped(call.outputs[2].shape())};
}

}  // namespace

void addFactorizations(OperationRegistry& registry) {
  registry.add({
      .name = "svd",
      .title = "Singular value decomposition",
      .menu = "Decompose",
      .description =
          "A = U·diag(S)·Vh for each matrix, with S falling. The largest element of each column of U is "
          "real and positive.",
      .inputs = {"a"},
      .parameters = {{"full_matrices", "Full matrices", ParameterType::boolean, "Make U and Vh square.",
                      false},
                     {"rank", "Rank", ParameterType::integer, "Keep only this many components.", {}, {}, 1},
                     matrixAxesParameter()},
      .outputs = {"U", "S", "Vh"},
      .stepName = "svd",
      .mainOutput = 1,
      .plotOptions = {{"kind", "line"}, {"x", -1}, {"y_scale", "log"}},
      .infer = describeSvd,
      .run = svd,
  });
}

}  // namespace td
