#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_axes.h"
#include "engine/ops/multiway.h"
#include "engine/ops/singular.h"

namespace td {
namespace {

struct Fit {
  std::vector<Array> factors;  ///< Of the scaled data, with the weights in the last.
  std::vector<double> errors = {};
  bool converged = false;
};

/// Alternating least squares, in double precision where the device has it. Each update is exact over the
/// observed elements, so the error never rises.
class Fitter {
 public:
  explicit Fitter(const Call& call)
      : call_(call),
        algebra_(call),
        type_(call.backend.widestReal()),
        negligible_(type_ == DType::float64 ? 1e-12 : 1e-5),
        data_(call.backend.loadPacked(call.arrays[0], type_, algebra_.quiet)) {
    const Array present = algebra_.map(Binary::equal, data_, data_);
    if (algebra_.values(algebra_.reduce(Reduction::minimum, present.reshaped({present.size()})))[0] == 0) {
      observed_ = call.backend.load(present, type_, algebra_.quiet);
      data_ = algebra_.select(present, data_, 0);
      if (algebra_.norm(*observed_) == 0) throw InputError("every element is missing");
    }
    size_ = algebra_.norm(data_);
    if (!std::isfinite(size_)) throw InputError("the input holds Inf; only NaN counts as missing");
    if (size_ > 0) data_ = algebra_.map(Binary::divide, data_, size_);
  }

  /// The best of all starts. `show` sees each iteration.
  Fit best(std::int64_t rank, const Progress& progress, const std::function<void(const Fit&)>& show) const {
    const std::int64_t starts = call_["n_starts"].integer();
    const std::int64_t most = std::max<std::int64_t>(call_["max_iter"].integer(), 1);
    Fit best;
    for (std::int64_t start = 0; start < starts; ++start) {
      Fit fit{firstFactors(rank, start)};
      while (!fit.converged && std::ssize(fit.errors) < most) {
        for (int axis = 0; axis < data_.rank(); ++axis) update(fit.factors, axis);
        fit.errors.push_back(algebra_.norm(misfit(fit)));
        fit.converged = hasSettled(fit.errors, call_["tol"].real(), epsilonOf(type_));
        show(fit);
        progress.report((static_cast<double>(start) +
                         static_cast<double>(fit.errors.size()) / static_cast<double>(most)) /
                        static_cast<double>(starts));
      }
      if (start == 0 || fit.errors.back() < best.errors.back()) best = fit;
    }
    return best;
  }

  /// The weights, and then the factors with unit columns, by falling weight.
  std::vector<Array> standardForm(const Fit& fit) const {
    std::vector<Array> parts{algebra_.filled({fit.factors[0].extent(1)}, type_, size_)};
    Array signs = algebra_.filled({}, type_, 1);
    for (const Array& factor : fit.factors) {
      const Array lengths = algebra_.norms(factor.transposed());
      const MutableArray unit =
          algebra_.select(algebra_.map(Binary::notEqual, lengths, 0.0),
                          algebra_.map(Binary::divide, factor, lengths), 1 / std::sqrt(factor.extent(0)));
      parts[0] = algebra_.map(Binary::multiply, parts[0], lengths);
      if (&factor != &fit.factors.back())
        signs = algebra_.map(Binary::multiply, signs, removePhases(algebra_, unit));
      parts.emplace_back(unit);
    }
    parts.back() = algebra_.map(Binary::multiply, parts.back(), signs);
    const std::vector<double> weights = algebra_.values(parts[0]);
    std::vector<std::int64_t> order(weights.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t index) { return weights[index]; });
    for (Array& part : parts) part = algebra_.take(part, indexArray(order, {std::ssize(order)}));
    return parts;
  }

  /// Bro and Kiers's diagnostic, in percent: how near the best Tucker core for these factors is to the
  /// model's own.
  double coreConsistency(const Fit& fit) const {
    const std::vector<Array> parts = standardForm(fit);
    const std::int64_t rank = parts[0].size();
    const Array shares = algebra_.map(
        Binary::power, algebra_.map(Binary::divide, parts[0], size_ > 0 ? size_ : 1), 1.0 / data_.rank());
    // With P = pinv(F), the squared distance is ⟨G, G⟩ − 2·trace(G) + rank, for which the core need not be
    // formed where it would be larger than the data.
    std::vector<Array> roots;
    std::vector<Array> inverses;
    for (int axis = 0; axis < data_.rank(); ++axis) {
      const Array inverse = pseudoInverse(
          algebra_, algebra_.map(Binary::multiply, parts[axis + 1], shares).withNewAxis(0), negligible_);
      inverses.push_back(inverse.selected(0, 0).transposed());
      roots.emplace_back(
          algebra_.product(orthonormalized(algebra_, inverse).transposed(), inverse).selected(0, 0));
    }
    const Array filled =
        algebra_.map(Binary::subtract, sumOfOuterProducts(algebra_, fit.factors), misfit(fit));
    const std::vector<double> diagonal = algebra_.values(algebra_.reduce(
        Reduction::sum,
        algebra_.map(Binary::multiply, matched(filled, inverses, 0), inverses[0]).transposed()));
    const double distance = std::pow(algebra_.norm(modeProducts(algebra_, filled, roots)), 2) -
                            2 * std::accumulate(diagonal.begin(), diagonal.end(), 0.0) +
                            static_cast<double>(rank);
    return 100 * (1 - std::max(distance, 0.0) / static_cast<double>(rank));
  }

  /// Two large components that nearly cancel are the sign that no best fit of this rank exists.
  void warnOfTrouble(const Fit& fit) const {
    const std::vector<Array> parts = standardForm(fit);
    const std::int64_t rank = parts[0].size();
    if (!fit.converged && call_["tol"].real() > 0)
      call_.progress.warn(
          fmt::format("rank {} did not converge in {} iterations; raise max_iter", rank, fit.errors.size()));
    const std::vector<double> congruences = algebra_.values(gramOf({parts.begin() + 1, parts.end()}, -1));
    const auto worst = std::ranges::min_element(congruences) - congruences.begin();
    if (congruences[worst] > -0.85) return;
    call_.progress.warn(
        fmt::format("components {} and {} of rank {} are degenerate, with a congruence of {:.2f}; try a "
                    "lower rank, or non_negative",
                    worst / rank, worst % rank, rank, congruences[worst]));
  }

 private:
  std::vector<Array> firstFactors(std::int64_t rank, std::int64_t start) const {
    std::vector<Array> factors;
    for (int axis = 0; axis < data_.rank(); ++axis) {
      const std::uint64_t seed =
          (static_cast<std::uint64_t>(call_["seed"].integer()) << 24) + start * highestRank + axis;
      MutableArray factor = algebra_.copy(algebra_.gaussian({data_.extent(axis), rank}, type_, seed));
      if (start == 0 && call_["init"] == "svd") {
        const Array matrix = unfolding(algebra_, data_, axis);
        const std::int64_t count = std::min({rank, matrix.extent(1), matrix.extent(2)});
        call_.backend.copy(leadingSvd(algebra_, matrix, count).u.selected(0, 0), factor.sliced(1, 0, count),
                           algebra_.quiet);
      }
      factors.emplace_back(call_["non_negative"].boolean() ? algebra_.map(Unary::absolute, factor) : factor);
    }
    return factors;
  }

  /// The model less the data, where they were observed.
  Array misfit(const Fit& fit) const {
    const MutableArray difference =
        algebra_.map(Binary::subtract, sumOfOuterProducts(algebra_, fit.factors), data_);
    if (observed_) call_.backend.map(Binary::multiply, difference, *observed_, difference, algebra_.quiet);
    return difference;
  }

  /// The unfolding along `axis` times the Khatri–Rao product of the other factors, which is never formed
  /// whole.
  Array matched(const Array& tensor, const std::vector<Array>& factors, int axis) const {
    Contraction contraction{{counting(tensor.rank())}, {axis, tensor.rank()}};
    std::vector<Array> arrays{tensor};
    for (int other = 0; other < tensor.rank(); ++other) {
      if (other == axis) continue;
      contraction.operands.push_back({other, tensor.rank()});
      arrays.push_back(factors[other]);
    }
    return contraction.run(algebra_, arrays);
  }

  Array gramOf(const std::vector<Array>& factors, int except) const {
    Array gram = algebra_.filled({}, type_, 1);
    for (int axis = 0; axis < std::ssize(factors); ++axis) {
      if (axis != except)
        gram =
            algebra_.map(Binary::multiply, gram, algebra_.product(factors[axis].transposed(), factors[axis]));
    }
    return gram;
  }

  /// The normal equations' matrix: one for all rows, or with missing elements one for each.
  MutableArray normalMatrices(const std::vector<Array>& factors, int axis) const {
    if (!observed_) return algebra_.copy(gramOf(factors, axis).withNewAxis(0));
    const std::int64_t rank = factors[0].extent(1);
    MutableArray grams = call_.backend.allocate({data_.extent(axis), rank, rank}, type_);
    for (std::int64_t column = 0; column < rank; ++column) {
      std::vector<Array> pairs = factors;
      for (Array& pair : pairs) pair = algebra_.map(Binary::multiply, pair, pair.sliced(1, column, 1));
      call_.backend.copy(matched(*observed_, pairs, axis), grams.selected(1, column), algebra_.quiet);
    }
    return grams;
  }

  void update(std::vector<Array>& factors, int axis) const {
    // The other factors take unit columns, so that the normal equations are well scaled.
    for (int other = 0; other < data_.rank(); ++other) {
      if (other == axis) continue;
      const Array lengths = algebra_.norms(factors[other].transposed());
      factors[axis] = algebra_.map(Binary::multiply, factors[axis], lengths);
      // A component that has died starts again from an even column, with no weight.
      factors[other] = algebra_.select(algebra_.map(Binary::notEqual, lengths, 0.0),
                                       algebra_.map(Binary::divide, factors[other], lengths),
                                       1 / std::sqrt(data_.extent(other)));
    }
    const MutableArray grams = normalMatrices(factors, axis);
    const Array targets = algebra_.copy(matched(data_, factors, axis));
    const MutableArray factor = algebra_.copy(factors[axis]);
    call_["non_negative"].boolean() ? call_.backend.descend(grams, targets, factor, algebra_.quiet)
                                    : step(grams, targets, factor);
    factors[axis] = factor;
  }

  /// A slight pull towards the present values keeps a singular system solvable.
  void step(const MutableArray& grams, const Array& targets, const MutableArray& factor) const {
    const Backend& backend = call_.backend;
    const auto asColumns = [&](const auto& rows) {
      return observed_ ? rows.withNewAxis(-1) : rows.transposed().withNewAxis(0);
    };
    const MutableArray change =
        algebra_.map(Binary::subtract, asColumns(targets), algebra_.product(grams, asColumns(factor)));
    backend.map(Binary::add, grams.diagonal(), negligible_, grams.diagonal(), algebra_.quiet);
    const MutableArray lower = backend.allocate(grams.shape(), type_);
    if (backend.factorize(Factorization::cholesky, grams, {lower}, algebra_.quiet))
      throw LinAlgError("the fit broke down; try a lower rank");
    backend.solveTriangular(lower, true, false, change, algebra_.quiet);
    backend.solveTriangular(algebra_.copy(lower.transposed()), false, false, change, algebra_.quiet);
    backend.map(Binary::add, asColumns(factor), change, asColumns(factor), algebra_.quiet);
  }

  const Call& call_;
  Algebra algebra_;
  DType type_;
  double negligible_;  // Beside 1, and still well above the rounding of a sum.
  Array data_;         // Of norm 1, with zeros where they are missing.
  std::optional<Array> observed_;
  double size_ = 0;
};

void requireReal(const Description& input) {
  requireMultiway(input);
  if (isComplex(input.type)) throw InputError("needs real values; tucker and tensor_train take complex ones");
}

std::vector<Description> describeCp(const Request& request) {
  const Description& input = request.inputs[0];
  requireReal(input);
  const Axis components{.name = input.unusedAxisName("component"), .size = request["rank"].integer()};
  requireWithinMemoryLimit(8 * std::pow(static_cast<double>(components.size), 2));
  const DType type = fractionalType(input.type);
  std::vector<Description> outputs = describeFitReport(request, "iteration");
  outputs.insert(outputs.begin(), {.type = type, .axes = {components}, .unit = input.unit});
  outputs.push_back({.type = request.target().widestReal(), .unit = Unit("%")});
  for (const Axis& axis : input.axes) outputs.push_back({.type = type, .axes = {axis, components}});
  return outputs;
}

std::vector<Array> cp(const Call& call) {
  const Algebra algebra(call);
  const Fitter fitter(call);
  const auto outputsOf = [&](const Fit& fit, double consistency) {
    std::vector<Array> outputs = fitter.standardForm(fit);
    std::vector<Array> report = fitReport(algebra, fit.errors, fit.converged);
    report.emplace_back(algebra.filled({}, call.backend.widestReal(), consistency));
    outputs.insert(outputs.begin() + 1, report.begin(), report.end());
    return asOutputs(call, outputs);
  };
  const Fit fit = fitter.best(call["rank"].integer(), call.progress, [&](const Fit& current) {
    if (call.wantsPartial()) call.publishPartial(outputsOf(current, std::nan("")));
  });
  fitter.warnOfTrouble(fit);
  return outputsOf(fit, fitter.coreConsistency(fit));
}

std::vector<Description> describeSweep(const Request& request) {
  requireReal(request.inputs[0]);
  const Axis ranks = Axis::withCoordinates("rank", request["ranks"].reals(), {});
  if (ranks.size == 0) throw InputError("ranks: give at least one");
  const DType type = request.target().widestReal();
  return {{.type = type, .axes = {ranks}},
          {.type = type, .axes = {ranks}, .unit = Unit("%")},
          {.type = DType::boolean, .axes = {ranks}}};
}

std::vector<Array> sweep(const Call& call) {
  const Algebra algebra(call);
  const Fitter fitter(call);
  const Shape ranks = call["ranks"].integers();
  std::vector<double> explained(ranks.size(), std::nan(""));
  std::vector<double> consistency = explained;
  std::vector<std::int64_t> converged(ranks.size());
  const auto outputs = [&] {
    return asOutputs(call,
                     {arrayOf(explained), arrayOf(consistency), indexArray(converged, {std::ssize(ranks)})});
  };
  const auto count = static_cast<double>(ranks.size());
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const auto show = [&](const Fit& current) {
      explained[index] = 1 - std::pow(current.errors.back(), 2);
      if (call.wantsPartial()) call.publishPartial(outputs());
    };
    const Fit fit = fitter.best(
        ranks[index],
        call.progress.part(static_cast<double>(index) / count, static_cast<double>(index + 1) / count), show);
    show(fit);
    fitter.warnOfTrouble(fit);
    consistency[index] = fitter.coreConsistency(fit);
    converged[index] = fit.converged ? 1 : 0;
  }
  return outputs();
}

Parameters fitParameters(Parameter rank) {
  using enum ParameterType;
  return {std::move(rank),
          {"non_negative", "Non-negative", boolean, "Keep every factor at or above zero.", false},
          {"init", "First start", choice, "Later starts are random.", "svd", {"svd", "random"}},
          {"n_starts", "Starts", integer, "The best of this many fits is kept.", 1, {}, 1},
          {"seed", "Seed", integer, "The same seed gives the same starts.", 0, {}, 0},
          iterationsParameter(1000),
          toleranceParameter()};
}

}  // namespace

void addCanonicalPolyadic(OperationRegistry& registry) {
  registry.add({.name = "cp",
                .title = "CP (PARAFAC)",
                .menu = "Decompose",
                .description = "A weighted sum of outer products, by alternating least squares. NaN counts "
                               "as missing. The factors have unit columns, by falling weight.",
                .parameters = fitParameters(
                    {"rank", "Rank", ParameterType::integer, "The number of components.", 3, {}, 1}),
                .outputs = {"weights", "explained", "errors", "converged", "core_consistency"},
                .stepName = "cp",
                .mainOutput = 2,
                .plotOptions = {{"y_scale", "log"}},
                .factorizes = true,
                .outputPerAxis = "factors",
                .modelOutputs = {"weights", "factors"},
                .infer = describeCp,
                .run = cp});
  registry.add(
      {.name = "cp_sweep",
       .title = "CP over several ranks",
       .menu = "Decompose",
       .description =
           "The explained share and the core consistency of a CP fit at each rank, to choose one by.",
       .parameters = fitParameters({"ranks",
                                    "Ranks",
                                    ParameterType::integers,
                                    "The ranks to try.",
                                    Value::List{1, 2, 3, 4, 5},
                                    {},
                                    1}),
       .outputs = {"explained", "core_consistency", "converged"},
       .stepName = "sweep",
       .factorizes = true,
       .infer = describeSweep,
       .run = sweep});
}

}  // namespace td
