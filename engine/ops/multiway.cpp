#include "engine/ops/multiway.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_axes.h"
#include "engine/ops/singular.h"

namespace td {
namespace {

Array finiteInput(const Call& call) {
  const Algebra algebra(call);
  Array input = call.backend.loadPacked(call.arrays[0], fractionalType(call.arrays[0].type()), algebra.quiet);
  if (firstSet(algebra, algebra.reduce(Reduction::countNonFinite, input.reshaped({input.size()}))))
    throw InputError("the input holds NaN or Inf; only cp takes NaN as missing");
  return input;
}

/// `count` of them, from one number for all or one for each.
Shape ranksFrom(const Value& given, int count) {
  Shape ranks = given.integers();
  if (ranks.size() == 1) ranks.resize(count, ranks[0]);
  if (std::ssize(ranks) != count) throw InputError("rank: give one number, or {}", count);
  return ranks;
}

Shape tuckerRanks(const Request& request) {
  const Shape shape = request.inputs[0].shape();
  Shape ranks = ranksFrom(request["rank"], request.inputs[0].rank());
  for (std::size_t axis = 0; axis < ranks.size(); ++axis) {
    if (ranks[axis] > shape[axis] && request["rank"].list().size() > 1)
      throw InputError("rank: {} does not fit in the shape {}", shapeText(ranks), shapeText(shape));
    ranks[axis] = std::min(ranks[axis], shape[axis]);
  }
  return ranks;
}

std::vector<Description> describeTucker(const Request& request) {
  const Description& input = request.inputs[0];
  requireMultiway(input);
  const Shape ranks = tuckerRanks(request);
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
  return leadingSvd(algebra, matrix, count).u.selected(0, 0);
}

std::vector<Array> tucker(const Call& call) {
  const Algebra algebra(call);
  const Array input = finiteInput(call);
  const double size = algebra.norm(input);
  const Shape ranks = tuckerRanks(call);
  std::vector<Array> factors;
  std::vector<Array> adjoints;
  for (int axis = 0; axis < input.rank(); ++axis) {
    factors.push_back(leadingVectors(algebra, input, axis, ranks[axis]));
    adjoints.push_back(algebra.adjoint(factors.back()));
  }
  const std::int64_t most = call["max_iter"].integer();
  for (std::vector<double> errors;;) {
    const Array core = modeProducts(algebra, input, adjoints);
    errors.push_back(
        size == 0 ? 0
                  : algebra.norm(algebra.map(Binary::subtract, input, modeProducts(algebra, core, factors))) /
                        size);
    const bool converged = hasSettled(errors, call["tol"].real(), epsilonOf(input.type()));
    std::vector<Array> outputs = fitReport(algebra, errors, converged);
    outputs.insert(outputs.begin(), core);
    outputs.insert(outputs.end(), factors.begin(), factors.end());
    if (!converged && most > 0 && std::ssize(errors) > most)
      call.progress.warn(fmt::format("no convergence in {} iterations; raise max_iter", most));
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
Shape bondLimits(const Request& request) {
  const Shape shape = request.inputs[0].shape();
  const int count = request.inputs[0].rank() - 1;
  const Shape given =
      request["rank"].isNone() ? Shape(count, elementCount(shape)) : ranksFrom(request["rank"], count);
  Shape bonds{1};
  for (int axis = 0; axis < count; ++axis)
    bonds.push_back(std::min(
        {given[axis], bonds.back() * shape[axis], elementCount({shape.begin() + axis + 1, shape.end()})}));
  bonds.push_back(1);
  return bonds;
}

std::vector<Description> describeTrain(const Request& request) {
  const Description& input = request.inputs[0];
  requireMultiway(input);
  Shape bonds = bondLimits(request);
  if (!request["tol"].isNone()) std::fill(bonds.begin() + 1, bonds.end() - 1, unknownExtent);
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

std::vector<Array> tensorTrain(const Call& call) {
  const Algebra algebra(call);
  const Array input = finiteInput(call);
  const double size = algebra.norm(input);
  const Shape limits = bondLimits(call);
  const double tolerance = call["tol"].isNone() ? 0 : call["tol"].real();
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
    const Svd svd = svdOf(algebra, matrix);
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
    rest = algebra.map(Binary::multiply, svd.vh.sliced(1, 0, kept), svd.s.sliced(1, 0, kept).withNewAxis(-1))
               .selected(0, 0);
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
    call.progress.warn(fmt::format("at this rank the error is {:.3g}, which is above tol", errors.back()));
  return outputsWith(cores, true);
}

/// The parts of a model tell by their shapes which kind it is.
struct Model {
  explicit Model(const std::vector<Description>& parts) {
    const auto count = static_cast<int>(parts.size());
    const auto restHave = [&](int rank) {
      return std::all_of(parts.begin() + 1, parts.end(),
                         [&](const Description& part) { return part.rank() == rank; });
    };
    const int first = parts[0].rank();
    if (count > highestRank + 1) throw InputError("a model has at most {} parts", highestRank + 1);
    if (first == 3 && restHave(3) && parts[0].axes[0].size == 1 && parts.back().axes[2].size == 1) {
      for (int axis = 0; axis < count; ++axis)
        contraction.operands.push_back({count + axis, axis, count + axis + 1});
      contraction.output = counting(count);
    } else if (count > 2 && restHave(2) && (first == 1 || first == count - 1)) {
      contraction = {{counting(first, count)}, counting(count - 1)};
      for (int axis = 0; axis + 1 < count; ++axis)
        contraction.operands.push_back({axis, first == 1 ? count : count + axis});
    } else if (count == 3 && first == 2 && parts[1].rank() == parts[2].rank() + 1) {
      withMean = true;
      contraction = {{{0, 1}, counting(parts[1].rank(), 1)}, counting(parts[1].rank(), 1)};
      contraction.output[0] = 0;
    } else {
      throw InputError("needs the result of cp, tucker, tensor_train or pca");
    }
  }

  Contraction contraction;
  bool withMean = false;
};

Description describeReconstruction(const Request& request) {
  const Model model(request.inputs);
  Description output =
      model.contraction.describe({request.inputs.begin(), request.inputs.end() - (model.withMean ? 1 : 0)});
  output.type = fractionalType(promote(output.type, request.inputs.back().type));
  if (model.withMean &&
      request.inputs[2].shape() != Description{.axes = {output.axes.begin() + 1, output.axes.end()}}.shape())
    throw InputError("the mean does not fit the components");
  return output;
}

Array reconstruction(const Call& call) {
  const Model model(call.inputs);
  const Algebra algebra(call);
  std::vector<Array> parts(call.arrays.begin(), call.arrays.end() - (model.withMean ? 1 : 0));
  parts[0] = call.backend.load(parts[0], call.outputs[0].type, algebra.quiet);
  Array sum = model.contraction.run(algebra, parts, &call.progress);
  return model.withMean ? Array(algebra.map(Binary::add, sum, call.arrays[2])) : sum;
}

}  // namespace

void requireMultiway(const Description& input) {
  if (input.rank() < 2 || elementCount(input.shape()) == 0)
    throw InputError("needs elements along at least two axes, and the shape is {}", shapeText(input.shape()));
}

Parameter iterationsParameter(std::int64_t fallback) {
  return {
      "max_iter", "Most iterations", ParameterType::integer, "It stops here, converged or not.", fallback, {},
      0};
}

Parameter toleranceParameter() {
  return {"tol", "Tolerance", ParameterType::real,
          "It has converged once the error changes by less than this share of itself.", 1e-8};
}

std::vector<Description> describeFitReport(const Request& request, const char* stepAxis) {
  const DType type = request.target().widestReal();
  return {{.type = type},
          {.type = type, .axes = {{.name = stepAxis, .size = unknownExtent}}},
          {.type = DType::boolean}};
}

std::vector<Array> fitReport(const Algebra& algebra, const std::vector<double>& errors, bool converged) {
  const DType type = algebra.backend.widestReal();
  return {algebra.filled({}, type, 1 - errors.back() * errors.back()),
          algebra.backend.load(arrayOf(errors), type, algebra.quiet),
          algebra.filled({}, DType::boolean, converged ? 1 : 0)};
}

bool hasSettled(const std::vector<double>& errors, double tolerance, double epsilon) {
  if (errors.back() <= 100 * epsilon) return tolerance > 0;
  return tolerance > 0 && errors.size() > 1 &&
         std::abs(errors.end()[-2] - errors.back()) <= tolerance * errors.back();
}

Array unfolding(const Algebra& algebra, const Array& tensor, int axis) {
  return algebra.reshape(tensor.withAxisMoved(axis, 0),
                         {1, tensor.extent(axis), tensor.size() / tensor.extent(axis)});
}

Array modeProducts(const Algebra& algebra, const Array& tensor, const std::vector<Array>& matrices,
                   int except) {
  Contraction contraction{{counting(tensor.rank())}, counting(tensor.rank())};
  std::vector<Array> arrays{tensor};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (axis == except) continue;
    contraction.output[axis] += tensor.rank();
    contraction.operands.push_back({contraction.output[axis], axis});
    arrays.push_back(matrices[axis]);
  }
  return contraction.run(algebra, arrays);
}

Array sumOfOuterProducts(const Algebra& algebra, const std::vector<Array>& factors) {
  const auto count = static_cast<int>(factors.size());
  Contraction contraction{{}, counting(count)};
  for (int axis = 0; axis < count; ++axis) contraction.operands.push_back({axis, count});
  return contraction.run(algebra, factors);
}

void addMultiway(OperationRegistry& registry) {
  using enum ParameterType;
  const Arguments falling{{"y_scale", "log"}};
  registry.add({.name = "tucker",
                .title = "Tucker",
                .menu = "Decompose",
                .description = "A small core times an orthonormal factor for each axis: the HOSVD, improved "
                               "by orthogonal iteration unless max_iter is 0.",
                .parameters = {{"rank",
                                "Rank",
                                integers,
                                "The core's length: a number, or one for each axis.",
                                Value::List(1, 3),
                                {},
                                1},
                               iterationsParameter(100),
                               toleranceParameter()},
                .outputs = {"core", "explained", "errors", "converged"},
                .stepName = "tucker",
                .mainOutput = 2,
                .plotOptions = falling,
                .factorizes = true,
                .outputPerAxis = "factors",
                .modelOutputs = {"core", "factors"},
                .infer = describeTucker,
                .run = tucker});
  registry.add(
      {.name = "tensor_train",
       .title = "Tensor train",
       .menu = "Decompose",
       .description = "A chain of three-way cores, one for each axis, by successive SVDs.",
       .parameters = {{"rank", "Rank", integers, "The largest bond: a number, or one for each.", {}, {}, 1},
                      {"tol", "Tolerance", positiveReal, "The relative error that the bonds may be cut to."}},
       .outputs = {"explained", "errors", "converged"},
       .stepName = "train",
       .mainOutput = 1,
       .factorizes = true,
       .outputPerAxis = "cores",
       .modelOutputs = {"cores"},
       .suggest = [](const Request&) { return Arguments{{"tol", 0.01}}; },
       .infer = describeTrain,
       .run = tensorTrain});
  registry.add({.name = "reconstruct",
                .title = "Reconstruct",
                .menu = "Decompose",
                .description = "The tensor that a model from cp, tucker, tensor_train or pca stands for.",
                .inputs = {"model"},
                .stepName = "model",
                .arity = Operation::Arity::list,
                .infer = one(describeReconstruction),
                .run = one(reconstruction)});
}

}  // namespace td
