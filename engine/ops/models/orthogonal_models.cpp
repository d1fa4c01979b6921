// Tucker's model and the tensor train, whose factors come from SVDs.
#include <algorithm>
#include <cmath>

#include "engine/base/parallel.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/multiway.h"

namespace td {
namespace {

Array finiteInput(const Call& call) {
  const Algebra algebra(call);
  Array input = call.backend.loadPacked(call.arrays[0], fractionalType(call.arrays[0].type()), algebra.quiet);
  if (firstSet(algebra, algebra.reduce(Reduction::countNonFinite, input.reshaped({input.size()}))))
    throw InputError("the input holds NaN or Inf; cp and tucker take NaN as missing");
  return input;
}

/// `count` of them, from one number for all or one for each.
Shape ranksFrom(Shape ranks, int count) {
  if (ranks.size() == 1) ranks.resize(count, ranks[0]);
  if (std::ssize(ranks) != count) throw InputError(concerning("rank"), "give one number, or {}", count);
  return ranks;
}

Shape tuckerRanks(const Shape& given, const Shape& shape) {
  Shape ranks = ranksFrom(given, static_cast<int>(shape.size()));
  for (std::size_t axis = 0; axis < ranks.size(); ++axis) {
    if (ranks[axis] > shape[axis] && given.size() > 1)
      throw InputError(concerning("rank"), "{} does not fit in the shape {}", shapeText(ranks),
                       shapeText(shape));
    ranks[axis] = std::min(ranks[axis], shape[axis]);
  }
  return ranks;
}

std::vector<Description> describeTucker(const Request& request, const Shape& ranks) {
  const Description& input = request.inputs[0];
  std::vector<Description> outputs = describeFitReport(request, "iteration");
  Description core{.type = fractionalType(input.type), .unit = input.unit};
  for (int axis = 0; axis < input.rank(); ++axis) {
    const std::string& name = input.axes[axis].name;
    appendAxis(core, {.name = name.empty() ? "" : name + "_component", .size = ranks[axis]});
    outputs.push_back({.type = core.type, .axes = {input.axes[axis], core.axes.back()}});
  }
  outputs.insert(outputs.begin(), core);
  return outputs;
}

/// Orthonormal columns, also where the unfolding has fewer columns than are wanted.
Array leadingVectors(const Algebra& algebra, const Array& tensor, int axis, std::int64_t count) {
  Array matrix = unfolding(algebra, tensor, axis);
  if (matrix.extent(2) < count) {
    const MutableArray wider = algebra.filled({1, matrix.extent(1), count}, matrix.type());
    algebra.backend.copy(matrix, wider.sliced(2, 0, matrix.extent(2)), algebra.quiet);
    matrix = wider;
  }
  if (const std::optional<Svd> few = fewComponents(algebra, matrix, count)) return few->u.selected(0, 0);
  return algebra.copy(svdOf(algebra, narrowed(algebra, matrix)).u.selected(0, 0).sliced(1, 0, count));
}

/// Puts the `model` where the `data` are not `present`, for the next iteration to take as data. Returns their
/// distance.
double withModelInGaps(const Algebra& algebra, Array& data, const std::optional<Array>& present,
                       const Array& model) {
  if (present) {
    const MutableArray filled = algebra.backend.allocate(data.shape(), data.type());
    algebra.backend.select(*present, data, model, filled, algebra.quiet);
    data = filled;
  }
  const std::int64_t block = divideRoundingUp(data.extent(0), 8);
  double distance = 0;
  for (std::int64_t first = 0; first < data.extent(0); first += block) {
    const std::int64_t count = std::min(block, data.extent(0) - first);
    distance = std::hypot(distance, algebra.norm(algebra.map(Binary::subtract, data.sliced(0, first, count),
                                                             model.sliced(0, first, count))));
  }
  return distance;
}

std::vector<Array> tucker(const Call& call, const Shape& ranks, const Iterating& iterating) {
  const Algebra algebra(call);
  Array input = call.backend.loadPacked(call.arrays[0], fractionalType(call.arrays[0].type()), algebra.quiet);
  std::optional<Array> present;
  if (std::isnan(algebra.norm(input))) {
    present = algebra.map(Binary::equal, input, input);
    if (!firstSet(algebra, algebra.reduce(Reduction::maximum, present->reshaped({input.size()}))))
      throw InputError("every element is missing");
    input = algebra.select(*present, input, 0);
  }
  const double size = algebra.norm(input);
  if (!std::isfinite(size)) throw InputError("the input holds Inf; only NaN counts as missing");
  std::vector<Array> factors;
  std::vector<Array> adjoints;
  for (int axis = 0; axis < input.rank(); ++axis) {
    factors.push_back(leadingVectors(algebra, input, axis, ranks[axis]));
    adjoints.push_back(algebra.adjoint(factors.back()));
  }
  const std::int64_t most = iterating.mostIterations;
  for (std::vector<double> errors;;) {
    const Array core = modeProducts(algebra, input, adjoints);
    const double missed = withModelInGaps(algebra, input, present, modeProducts(algebra, core, factors));
    errors.push_back(size == 0 ? 0 : missed / size);
    const bool converged = hasSettled(errors, iterating.tolerance, epsilonOf(input.type()));
    std::vector<Array> outputs = fitReport(algebra, errors, converged);
    outputs.insert(outputs.begin(), core);
    std::ranges::copy(present ? withoutUnseenSamples(call, factors) : factors, std::back_inserter(outputs));
    if (most > 0 && std::ssize(errors) > most)
      warnUnlessConverged(call.progress, iterating, ranks, converged);
    if (converged || std::ssize(errors) > most) return outputs;
    if (call.wantsPartial()) call.publishPartial(outputs);
    call.progress.report(static_cast<double>(errors.size()) / static_cast<double>(most + 1));
    for (int axis = 0; axis < input.rank(); ++axis) {
      factors[axis] =
          leadingVectors(algebra, modeProducts(algebra, input, adjoints, axis), axis, ranks[axis]);
      adjoints[axis] = algebra.adjoint(factors[axis]);
    }
  }
}

/// The largest that each of the bonds may be, with a 1 at either end.
Shape bondLimits(const Request& request, const std::optional<Shape>& ranks) {
  const Shape shape = request.inputs[0].shape();
  const int count = request.inputs[0].rank() - 1;
  const Shape given = ranks ? ranksFrom(*ranks, count) : Shape(count, elementCount(shape));
  Shape bonds{1};
  for (int axis = 0; axis < count; ++axis)
    bonds.push_back(std::min(
        {given[axis], bonds.back() * shape[axis], elementCount({shape.begin() + axis + 1, shape.end()})}));
  bonds.push_back(1);
  return bonds;
}

std::vector<Description> describeTrain(const Request& request, Shape bonds, bool byTolerance) {
  const Description& input = request.inputs[0];
  if (byTolerance) std::fill(bonds.begin() + 1, bonds.end() - 1, unknownExtent);
  std::vector<Description> outputs = describeFitReport(request, "bond");
  for (int axis = 0; axis < input.rank(); ++axis) {
    outputs.push_back({.type = fractionalType(input.type),
                       .axes = {{.name = input.unusedAxisName("left"), .size = bonds[axis]},
                                input.axes[axis],
                                {.name = input.unusedAxisName("right"), .size = bonds[axis + 1]}}});
  }
  outputs.back().unit = input.unit;
  return outputs;
}

std::vector<Array> tensorTrain(const Call& call, const Shape& limits, double tolerance) {
  const Algebra algebra(call);
  const Array input = finiteInput(call);
  const double size = algebra.norm(input);
  std::vector<Array> cores;
  std::vector<double> errors;
  const auto outputsWith = [&](const std::vector<Array>& all, bool finished) {
    std::vector<Array> outputs =
        fitReport(algebra, errors, finished && (tolerance == 0 || errors.back() <= tolerance));
    outputs.insert(outputs.end(), all.begin(), all.end());
    return outputs;
  };
  Array rest = input.withNewAxis(0);
  double lost = 0;  // The squared relative error so far.
  for (int axis = 0; axis + 1 < input.rank(); ++axis) {
    const std::int64_t rows = rest.extent(0) * input.extent(axis);
    const Array matrix = algebra.reshape(rest, {1, rows, rest.size() / rows});
    const Svd svd = svdOf(algebra, narrowed(algebra, matrix));
    const std::vector<double> values = algebra.values(svd.s);
    // Each bond may spend an equal share of what is left of the tolerance.
    const double allowed = lost + (tolerance * tolerance - lost) / (input.rank() - 1 - axis);
    auto kept = std::ssize(values);
    for (; kept > 1; --kept) {
      const double next = lost + (size == 0 ? 0 : std::pow(values[kept - 1] / size, 2));
      if (kept <= limits[axis + 1] && (tolerance == 0 || next > allowed)) break;
      lost = next;
    }
    errors.push_back(std::sqrt(lost));
    cores.emplace_back(
        algebra.copy(svd.u.sliced(2, 0, kept)).reshaped({rest.extent(0), input.extent(axis), kept}));
    rest = algebra.product(algebra.adjoint(svd.u.sliced(2, 0, kept)), matrix).selected(0, 0);
    call.progress.report(static_cast<double>(axis + 1) / input.rank());
    if (!call.wantsPartial()) continue;
    std::vector<Array> partial = cores;
    for (int later = axis + 1; later < input.rank(); ++later) {
      Shape shape = call.outputs[call.outputs.size() - input.rank() + later].shape();
      std::ranges::replace(shape, unknownExtent, 1);
      partial.emplace_back(algebra.filled({}, input.type(), std::nan("")).broadcastTo(shape));
    }
    call.publishPartial(outputsWith(partial, false));
  }
  cores.push_back(rest.withNewAxis(-1));
  if (tolerance > 0 && errors.back() > tolerance)
    call.progress.warn(Code::notConverged,
                       fmt::format("at this rank the error is {:.3g}, which is above tol", errors.back()),
                       "rank");
  return outputsWith(cores, true);
}

struct Tucker : ProductModel, Iterating {
  Shape ranks{3};

  Tucker() : Iterating{100} {}

  void declare(Declaration& d) override {
    d.about("tucker", "Tucker", "Decompose", "tucker",
            "A small core times an orthonormal factor for each axis: the HOSVD, improved by orthogonal "
            "iteration unless max_iter is 0. NaN counts as missing.");
    d.alsoCalled({"HOSVD", "HOOI", "multilinear SVD"});
    d.parameter(ranks, "rank", "Rank", "The core's length: a number, or one for each axis.").atLeast(1);
    declareIterations(d);
    d.outputs({"core", "explained", "errors", "converged"}, "factors");
    d.model({.parts = {"core", "factors"}});
    d.unpacks(0);
    d.plot("errors", {{"y_scale", "log"}});
    d.plot("core", {{"kind", "image"}});
    d.plotWith("factors", loadingsAsLines);
    d.report({"explained", "converged"});
  }

  Plan plan(const Request& request) override {
    requireMultiway(request);
    ranks = tuckerRanks(ranks, request.inputs[0].shape());
    return {describeTucker(request, ranks), [this](const Call& call) { return tucker(call, ranks, *this); }};
  }

  bool recognizes(const std::vector<Description>& parts) const override {
    return parts.size() > 2 && parts[0].rank() + 1 == std::ssize(parts) && restHaveRank(parts, 2);
  }

  Contraction productOf(const Request& parts) const override {
    const int rank = parts.inputs[0].rank();
    Contraction contraction{{counting(rank, rank)}, counting(rank)};
    for (int axis = 0; axis < rank; ++axis) contraction.operands.push_back({axis, rank + axis});
    return contraction;
  }

  std::vector<Array> orthonormal(const Call& parts) const override {
    std::vector<Array> factors(parts.arrays.begin() + 1, parts.arrays.end());
    for (Array& factor : factors) factor = factor.withNewAxis(0);
    return factors;
  }
};

struct TensorTrain : ProductModel {
  std::optional<Shape> ranks;
  std::optional<double> tolerance;

  void declare(Declaration& d) override {
    d.about("tensor_train", "Tensor train", "Decompose", "train",
            "A chain of three-way cores, one for each axis, by successive SVDs.");
    d.alsoCalled({"TT-SVD", "matrix product state", "MPS"});
    d.parameter(ranks, "rank", "Rank", "The largest bond: a number, or one for each.").atLeast(1);
    d.parameter(tolerance, "tol", "Tolerance", "The relative error that the bonds may be cut to.")
        .positive()
        .folded();
    d.outputs({"explained", "errors", "converged"}, "cores");
    d.model({.parts = {"cores"}});
    d.unpacks(0);
    d.plot("errors");
    d.plotWith("cores", loadingsAsLines);
    d.report({"explained", "errors", "converged"});
  }

  void suggest(const Request& /*request*/) override { tolerance = 0.01; }

  Plan plan(const Request& request) override {
    requireMultiway(request);
    const Shape limits = bondLimits(request, ranks);
    ranks.emplace(limits.begin() + 1, limits.end() - 1);
    return {describeTrain(request, limits, tolerance.has_value()),
            [=, this](const Call& call) { return tensorTrain(call, limits, tolerance.value_or(0)); }};
  }

  bool recognizes(const std::vector<Description>& parts) const override {
    return parts[0].rank() == 3 && restHaveRank(parts, 3) && parts[0].axes[0].size == 1 &&
           parts.back().axes[2].size == 1;
  }

  Contraction productOf(const Request& parts) const override {
    const auto count = static_cast<int>(parts.inputs.size());
    Contraction contraction{{}, counting(count)};
    for (int axis = 0; axis < count; ++axis)
      contraction.operands.push_back({count + axis, axis, count + axis + 1});
    return contraction;
  }
};

const Family orthogonalModels(130, [](OperationRegistry& registry) {
  registry.add(operationOf<Tucker>());
  registry.add(operationOf<TensorTrain>());
});

}  // namespace
}  // namespace td
