#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/matched_products.h"
#include "engine/ops/models/multiway.h"

namespace td {
namespace {

struct Fit {
  std::vector<Array> factors;  ///< Of the scaled data, with the weights in the last.
  std::vector<double> errors = {};
  bool converged = false;
};

/// The relative error of a fit, carried from one iteration to the next by what each update gained. Measuring
/// it costs as much as the iteration, and is done only when rounding could have added up.
class ErrorTracker {
 public:
  ErrorTracker(const Algebra& algebra, DType type)
      : algebra_(algebra), gain_(algebra.filled({}, type)), doubt_(gain_) {}

  /// For the normal equations `grams`·x = `targets`, whose unknowns moved from `before` to `after`.
  void add(const Array& grams, const Array& targets, const Array& before, const Array& after) {
    const auto flat = [&](const Array& array) { return algebra_.reshape(array, {array.size()}); };
    const Array change = flat(algebra_.map(Binary::subtract, after, before));
    const Array reached = algebra_.product(grams, algebra_.map(Binary::add, before, after));
    const Array slope = algebra_.map(Binary::subtract, algebra_.map(Binary::add, targets, targets), reached);
    gain_ =
        algebra_.map(Binary::add, gain_,
                     algebra_.reduce(Reduction::sum, algebra_.map(Binary::multiply, change, flat(slope))));
    const Array size = algebra_.map(Binary::add, algebra_.norms(flat(after)), 1.0);
    doubt_ = algebra_.map(Binary::add, doubt_, algebra_.map(Binary::multiply, algebra_.norms(change), size));
  }

  double error(const std::function<double()>& measure) {
    // In roundings of the squared error. A small error, which may decide convergence, is always measured.
    constexpr double mostDoubt = 128;
    const double error = std::sqrt(measured_ * measured_ - algebra_.values(gain_)[0]);
    if (algebra_.values(doubt_)[0] < mostDoubt * error && error > std::sqrt(epsilonOf(gain_.type())) &&
        2 * error > measured_)
      return error;
    gain_ = doubt_ = algebra_.filled({}, gain_.type());
    return measured_ = measure();
  }

 private:
  const Algebra& algebra_;
  double measured_ = std::nan("");
  Array gain_;
  Array doubt_;
};

struct FitSettings : Iterating {
  bool nonNegative = false;
  bool startsFromSvd = true;
  std::int64_t starts = 1;
  std::int64_t seed = 0;

  FitSettings() : Iterating{1000} {}

  void declareFit(Declaration& d) {
    d.parameter(nonNegative, "non_negative", "Non-negative", "Keep every factor at or above zero.");
    d.choice(startsFromSvd, "init", "First start", "Later starts are random.",
             {{"svd", true}, {"random", false}})
        .folded();
    d.parameter(starts, "n_starts", "Starts", "The best of this many fits is kept.").atLeast(1);
    d.parameter(seed, "seed", "Seed", "The same seed gives the same starts.").atLeast(0).folded();
    declareIterations(d);
  }
};

/// Alternating least squares, in double precision where the device has it.
class Fitter {
 public:
  Fitter(const Call& call, const FitSettings& settings)
      : call_(call),
        settings_(settings),
        algebra_(call),
        type_(call.backend.widestReal()),
        negligible_(type_ == DType::float64 ? 1e-12 : 1e-5),
        data_(call.backend.loadPacked(call.arrays[0], type_, algebra_.quiet)) {
    size_ = algebra_.norm(data_);
    if (std::isnan(size_)) {
      const Array present = algebra_.map(Binary::equal, data_, data_);
      observed_ = call.backend.load(present, type_, algebra_.quiet);
      data_ = algebra_.select(present, data_, 0);
      observedCount_ = std::pow(algebra_.norm(*observed_), 2);
      if (observedCount_ == 0) throw InputError("every element is missing");
      size_ = algebra_.norm(data_);
    }
    if (!std::isfinite(size_)) throw InputError("the input holds Inf; only NaN counts as missing");
    if (size_ > 0) data_ = algebra_.map(Binary::divide, data_, size_);
  }

  /// The best of all starts. `show` sees each iteration.
  Fit best(std::int64_t rank, const Progress& progress, const std::function<void(const Fit&)>& show) const {
    // Holes that hold zeros can lead the SVD astray, so it has a second start, on which they are filled.
    const std::int64_t again = observed_ && rank > 1 && settings_.startsFromSvd ? 1 : 0;
    const std::int64_t starts = again + settings_.starts;
    const std::int64_t most = std::max<std::int64_t>(settings_.mostIterations, 1);
    Fit best;
    for (std::int64_t start = 0; start < starts; ++start) {
      const Array seen = again == 1 && start == 1
                             ? filledBy(improved(firstFactors(data_, 1, 0), 3, [](const Fit&) {}))
                             : data_;
      const Fit fit = improved(
          firstFactors(seen, rank, std::max<std::int64_t>(start - again, 0)), most, [&](const Fit& current) {
            show(current);
            progress.report((static_cast<double>(start) +
                             static_cast<double>(current.errors.size()) / static_cast<double>(most)) /
                            static_cast<double>(starts));
          });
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
    const Array filled = filledBy(fit);
    const std::vector<double> diagonal = algebra_.values(algebra_.reduce(
        Reduction::sum,
        algebra_.map(Binary::multiply, matchedProduct(algebra_, filled, inverses, 0), inverses[0])
            .transposed()));
    const double distance = std::pow(algebra_.norm(modeProducts(algebra_, filled, roots)), 2) -
                            2 * std::accumulate(diagonal.begin(), diagonal.end(), 0.0) +
                            static_cast<double>(rank);
    return 100 * (1 - std::max(distance, 0.0) / static_cast<double>(rank));
  }

  /// Two large components that nearly cancel are the sign that no best fit of this rank exists.
  void warnOfTrouble(const Fit& fit) const {
    const std::vector<Array> parts = standardForm(fit);
    const std::int64_t rank = parts[0].size();
    if (!fit.converged && settings_.tolerance > 0)
      call_.progress.warn(
          Code::notConverged,
          fmt::format("rank {} did not converge in {} iterations; raise max_iter", rank, fit.errors.size()),
          "max_iter");
    const std::vector<double> congruences = algebra_.values(gramOf({parts.begin() + 1, parts.end()}, -1));
    const auto worst = std::ranges::min_element(congruences) - congruences.begin();
    if (congruences[worst] > -0.85) return;
    call_.progress.warn(
        Code::illConditioned,
        fmt::format("components {} and {} of rank {} are degenerate, with a congruence of {:.2f}; try a "
                    "lower rank, or non_negative",
                    worst / rank, worst % rank, rank, congruences[worst]),
        "rank");
  }

 private:
  Fit improved(std::vector<Array> factors, std::int64_t most,
               const std::function<void(const Fit&)>& show) const {
    Fit fit{std::move(factors)};
    MatchedProducts matched(algebra_, data_);
    ErrorTracker tracker(algebra_, type_);
    for (int axis = 1; axis + 1 < data_.rank(); ++axis) moveWeights(fit.factors, axis, 0);
    while (!fit.converged && std::ssize(fit.errors) < most) {
      for (int axis = 0; axis < data_.rank(); ++axis) update(fit, axis, matched, tracker);
      fit.errors.push_back(tracker.error([&] { return errorOf(fit); }));
      fit.converged = hasSettled(fit.errors, settings_.tolerance, epsilonOf(type_));
      show(fit);
    }
    return fit;
  }

  /// The data, with the model's values where they are missing.
  Array filledBy(const Fit& fit) const {
    if (!observed_) return data_;
    const Array guessed = algebra_.select(algebra_.map(Binary::equal, *observed_, 0.0),
                                          sumOfOuterProducts(algebra_, fit.factors), 0);
    return algebra_.map(Binary::add, data_, guessed);
  }

  std::vector<Array> firstFactors(const Array& seen, std::int64_t rank, std::int64_t start) const {
    std::vector<Array> factors;
    for (int axis = 0; axis < data_.rank(); ++axis) {
      const std::uint64_t seed =
          (static_cast<std::uint64_t>(settings_.seed) << 24) + start * highestRank + axis;
      MutableArray factor = algebra_.copy(algebra_.gaussian({data_.extent(axis), rank}, type_, seed));
      if (start == 0 && settings_.startsFromSvd) {
        const Array matrix = unfolding(algebra_, seen, axis);
        const std::int64_t count = std::min({rank, matrix.extent(1), matrix.extent(2)});
        call_.backend.copy(leadingSvd(algebra_, matrix, count).u.selected(0, 0), factor.sliced(1, 0, count),
                           algebra_.quiet);
      }
      factors.emplace_back(settings_.nonNegative ? algebra_.map(Unary::absolute, factor) : factor);
    }
    return factors;
  }

  /// The distance of the model from the observed data, a block at a time.
  double errorOf(const Fit& fit) const {
    const std::int64_t length = data_.extent(0);
    const std::int64_t block = divideRoundingUp(call_.backend.blockScale() << 19, data_.size() / length);
    const int last = data_.rank() - 1;
    Contraction leading{{}, counting(data_.rank())};
    for (int axis = 0; axis < last; ++axis) leading.operands.push_back({axis, last});
    std::vector<Array> factors(fit.factors.begin(), fit.factors.end() - 1);
    double error = 0;
    for (std::int64_t first = 0; first < length; first += block) {
      const auto part = [&](const Array& array) {
        return array.sliced(0, first, std::min(block, length - first));
      };
      const Array given = part(data_);
      factors[0] = part(fit.factors[0]);
      const Array rows = algebra_.reshape(leading.run(algebra_, factors),
                                          {given.size() / given.extent(-1), factors[0].extent(1)});
      const MutableArray difference =
          algebra_.product(rows, fit.factors[last].transposed()).reshaped(given.shape());
      call_.backend.map(Binary::subtract, difference, given, difference, algebra_.quiet);
      if (observed_)
        call_.backend.map(Binary::multiply, difference, part(*observed_), difference, algebra_.quiet);
      error = std::hypot(error, algebra_.norm(difference));
    }
    return error;
  }

  Array gramOf(const std::vector<Array>& factors, int except) const {
    const auto own = [&](int axis) { return algebra_.product(factors[axis].transposed(), factors[axis]); };
    const int first = except == 0 ? 1 : 0;
    Array gram = own(first);
    for (int axis = first + 1; axis < std::ssize(factors); ++axis) {
      if (axis != except) gram = algebra_.map(Binary::multiply, gram, own(axis));
    }
    return gram;
  }

  /// With missing elements, each row has normal equations of its own.
  Array observedGrams(const Array& observed, const std::vector<Array>& factors, int axis) const {
    const std::int64_t rank = factors[0].extent(1);
    const MutableArray grams = call_.backend.allocate({data_.extent(axis), rank, rank}, type_);
    for (std::int64_t column = 0; column < rank; ++column) {
      std::vector<Array> pairs = factors;
      for (Array& pair : pairs) pair = algebra_.map(Binary::multiply, pair, pair.sliced(1, column, 1));
      call_.backend.copy(matchedProduct(algebra_, observed, pairs, axis), grams.selected(1, column),
                         algebra_.quiet);
    }
    return grams;
  }

  /// Leaves factor `from` with unit columns, so that the normal equations of the others are well scaled.
  void moveWeights(std::vector<Array>& factors, int from, int to) const {
    const Array lengths = algebra_.norms(factors[from].transposed());
    factors[to] = algebra_.map(Binary::multiply, factors[to], lengths);
    // A component that has died starts again from an even column, with no weight.
    factors[from] = algebra_.select(algebra_.map(Binary::notEqual, lengths, 0.0),
                                    algebra_.map(Binary::divide, factors[from], lengths),
                                    1 / std::sqrt(data_.extent(from)));
  }

  /// Rows of unknowns, as the columns that the normal matrices multiply.
  template <class Rows>
  Rows asColumns(const Rows& rows) const {
    return observed_ ? rows.withNewAxis(-1) : rows.transposed().withNewAxis(0);
  }

  /// The weight with which missing elements count as zeros, where an observed one has 1. Without any, a
  /// loading that is seen only where its component has faded fits the noise there, and becomes a spike. It
  /// follows the noise, so exact data keeps its exact fit, and is worth a few observations for each loading,
  /// so the others hardly move.
  double weightOfMissing(const Fit& fit) const {
    constexpr std::int64_t observationsPerLoading = 32;
    const auto worth = static_cast<double>(observationsPerLoading * fit.factors[0].extent(1) *
                                           std::ranges::max(data_.shape()));
    const double noise = fit.errors.empty() ? 1 : std::min(fit.errors.back(), 1.0);
    return noise * noise * std::min(worth, observedCount_) / static_cast<double>(data_.size());
  }

  void update(Fit& fit, int axis, MatchedProducts& matched, ErrorTracker& tracker) const {
    std::vector<Array>& factors = fit.factors;
    moveWeights(factors, (axis + data_.rank() - 1) % data_.rank(), axis);
    const Array whole = gramOf(factors, axis).withNewAxis(0);
    const Array grams = observed_ ? observedGrams(*observed_, factors, axis) : whole;
    const MutableArray weighted =
        observed_ ? algebra_.map(Binary::add, grams,
                                 algebra_.map(Binary::multiply, algebra_.map(Binary::subtract, whole, grams),
                                              weightOfMissing(fit)))
                  : algebra_.copy(grams);
    const Array targets = call_.backend.loadPacked(matched(factors, axis), type_, algebra_.quiet);
    const MutableArray factor = algebra_.copy(factors[axis]);
    settings_.nonNegative ? call_.backend.descend(weighted, targets, factor, algebra_.quiet)
                          : step(weighted, targets, factor);
    tracker.add(grams, asColumns(targets), asColumns(factors[axis]), asColumns(factor));
    factors[axis] = factor;
  }

  /// A slight pull towards the present values keeps a singular system solvable.
  void step(const MutableArray& grams, const Array& targets, const MutableArray& factor) const {
    const Backend& backend = call_.backend;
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
  const FitSettings& settings_;
  Algebra algebra_;
  DType type_;
  double negligible_;  // Beside 1, and still well above the rounding of a sum.
  Array data_;         // Of norm 1, with zeros where they are missing.
  std::optional<Array> observed_;
  double observedCount_ = 0;
  double size_ = 0;
};

void requireRealMultiway(const Request& request) {
  requireMultiway(request);
  if (isComplex(request.inputs[0].type))
    throw InputError("needs real values; tucker and tensor_train take complex ones");
}

std::vector<Description> describeCp(const Request& request, std::int64_t rank) {
  const Description& input = request.inputs[0];
  requireRealMultiway(request);
  const Axis components{.name = input.unusedAxisName("component"), .size = rank};
  requireWithinMemoryLimit(8 * std::pow(static_cast<double>(components.size), 2));
  const DType type = fractionalType(input.type);
  std::vector<Description> outputs = describeFitReport(request, "iteration");
  outputs.insert(outputs.begin(), {.type = type, .axes = {components}, .unit = input.unit});
  outputs.push_back({.type = request.backend.widestReal(), .unit = Unit("%")});
  for (const Axis& axis : input.axes) outputs.push_back({.type = type, .axes = {axis, components}});
  return outputs;
}

std::vector<Array> cp(const Call& call, const FitSettings& settings, std::int64_t rank) {
  const Algebra algebra(call);
  const Fitter fitter(call, settings);
  const auto outputsOf = [&](const Fit& fit, double consistency) {
    std::vector<Array> outputs = fitter.standardForm(fit);
    std::vector<Array> report = fitReport(algebra, fit.errors, fit.converged);
    report.emplace_back(algebra.filled({}, call.backend.widestReal(), consistency));
    outputs.insert(outputs.begin() + 1, report.begin(), report.end());
    return asOutputs(call, outputs);
  };
  const Fit fit = fitter.best(rank, call.progress, [&](const Fit& current) {
    if (call.wantsPartial()) call.publishPartial(outputsOf(current, std::nan("")));
  });
  fitter.warnOfTrouble(fit);
  return outputsOf(fit, fitter.coreConsistency(fit));
}

std::vector<Description> describeSweep(const Request& request, const Shape& tried) {
  requireRealMultiway(request);
  const Axis ranks = Axis::withCoordinates("rank", std::vector<double>(tried.begin(), tried.end()), {});
  if (ranks.size == 0) throw InputError(concerning("ranks"), "give at least one");
  const DType type = request.backend.widestReal();
  return {{.type = type, .axes = {ranks}},
          {.type = type, .axes = {ranks}, .unit = Unit("%")},
          {.type = DType::boolean, .axes = {ranks}}};
}

std::vector<Array> sweep(const Call& call, const FitSettings& settings, const Shape& ranks) {
  const Algebra algebra(call);
  const Fitter fitter(call, settings);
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

struct CanonicalPolyadic : Model, FitSettings {
  std::int64_t rank = 3;

  void declare(Declaration& d) override {
    d.about("cp", "CP (PARAFAC)", "Decompose", "cp",
            "A weighted sum of outer products, by alternating least squares. NaN counts as missing. The "
            "factors have unit columns, by falling weight.");
    d.alsoCalled({"PARAFAC", "CANDECOMP", "canonical polyadic", "trilinear"});
    d.parameter(rank, "rank", "Rank", "The number of components.").atLeast(1);
    declareFit(d);
    d.outputs({"weights", "explained", "errors", "converged", "core_consistency"}, "factors");
    d.model({.parts = {"weights", "factors"}, .isRecord = true});
    d.plot("errors", {{"y_scale", "log"}});
    d.plotWith("factors", loadingsAsLines);
    d.report({"weights", "explained", "converged", "core_consistency"});
  }

  Plan plan(const Request& request) override {
    return {describeCp(request, rank), [this](const Call& call) { return cp(call, *this, rank); }};
  }

  bool recognizes(const std::vector<Description>& parts) const override {
    return parts.size() > 2 && parts[0].rank() == 1 && restHaveRank(parts, 2);
  }

  Plan rebuild(const Request& parts) override {
    requireParts(*this, parts);
    const auto count = static_cast<int>(parts.inputs.size()) - 1;
    Contraction contraction{{{count}}, counting(count)};
    for (int axis = 0; axis < count; ++axis) contraction.operands.push_back({axis, count});
    return contractionOf(parts, contraction);
  }
};

struct RankSweep : Recipe, FitSettings {
  Shape ranks{1, 2, 3, 4, 5};

  void declare(Declaration& d) override {
    d.about("cp_sweep", "CP over several ranks", "Decompose", "sweep",
            "The explained share and the core consistency of a CP fit at each rank, to choose one by.");
    d.alsoCalled({"CORCONDIA", "number of components"});
    d.parameter(ranks, "ranks", "Ranks", "The ranks to try.").atLeast(1);
    declareFit(d);
    d.outputs({"explained", "core_consistency", "converged"});
    for (const char* measure : {"explained", "core_consistency"}) d.plot(measure);
    d.report({"explained", "core_consistency", "converged"});
  }

  Plan plan(const Request& request) override {
    return {describeSweep(request, ranks), [this](const Call& call) { return sweep(call, *this, ranks); }};
  }
};

const Family canonicalPolyadic(120, [](OperationRegistry& registry) {
  registry.add(operationOf<CanonicalPolyadic>());
  registry.add(operationOf<RankSweep>());
});

}  // namespace
}  // namespace td
