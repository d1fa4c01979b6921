#include "engine/ops/models/polyadic/fitter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/polyadic/small_algebra.h"
#include "engine/tensor/host_copy.h"

namespace td {

void PolyadicSettings::declareFit(Declaration& d) {
  d.parameter(nonNegative, "non_negative", "Non-negative",
              "Keep every factor at or above zero, or those of a list of axes.")
      .oneOrSeveral(ParameterType::boolean);
  declareStarts(d);
}

void PolyadicSettings::declareStarts(Declaration& d) {
  d.choice(startsFromSvd, "init", "First start", "Later starts are random.",
           {{"svd", true}, {"random", false}})
      .folded();
  declareSeeds(d, starts, seed);
  declareIterations(d);
}

void PolyadicSettings::declareUnimodal(Declaration& d) {
  d.parameter(unimodal, "unimodal", "One peak",
              "Keep every factor to one peak and at or above zero, or those of a list of axes.")
      .oneOrSeveral(ParameterType::boolean);
}

std::vector<Constraint> PolyadicSettings::constraintsOf(const Description& input) const {
  std::vector constraints(input.rank(), Constraint::none);
  const auto apply = [&](const char* name, const Value& axes, Constraint constraint) {
    if (axes.is<bool>()) {
      if (axes.boolean()) std::ranges::fill(constraints, constraint);
      return;
    }
    for (const int axis : withParameter(name, [&] { return input.axisIndices(axes); }))
      constraints[axis] = constraint;
  };
  apply("non_negative", nonNegative, Constraint::nonNegative);
  apply("unimodal", unimodal, Constraint::unimodal);
  return constraints;
}

void requireRealMultiway(const Request& request) {
  requireMultiway(request);
  if (isComplex(request.inputs[0].type))
    throw InputError("needs real values; pca, tucker and tensor_train take complex ones");
}

std::vector<std::int64_t> counterparts(const Algebra& host, const Loadings& loadings, const Loadings& others,
                                       int except) {
  const std::int64_t rank = loadings[0].extent(0);
  std::vector<double> likeness =
      valuesOf(host.map(Unary::absolute, overlaps(host, loadings, others, except)));
  std::vector<std::int64_t> found(rank);
  for (std::int64_t turn = 0; turn < rank; ++turn) {
    const auto [row, column] = std::lldiv(std::ranges::max_element(likeness) - likeness.begin(), rank);
    found[row] = column;
    for (std::int64_t other = 0; other < rank; ++other)
      likeness[row * rank + other] = likeness[other * rank + column] = -1;
  }
  return found;
}

PolyadicFitter::PolyadicFitter(const Algebra& device, const Array& data, const PolyadicSettings& settings,
                               std::vector<Constraint> constraints)
    : settings_(settings),
      constraints_(std::move(constraints)),
      data_(device, data),
      alternation_(data_, constraints_),
      host_(device.onHost()) {}

PolyadicFit PolyadicFitter::best(std::int64_t rank, const Progress& progress, const ShowFit& show) const {
  // Holes that hold zeros can lead the SVD astray, so it has a second try, on which they are filled.
  const std::int64_t again = data_.hasHoles() && rank > 1 && settings_.startsFromSvd ? 1 : 0;
  const std::int64_t tries = again + settings_.starts;
  const auto most = static_cast<double>(std::max<std::int64_t>(settings_.mostIterations, 1));
  const auto errorOf = [](const PolyadicFit& fit) { return fit.errors.back(); };
  std::vector<PolyadicFit> fits;
  for (std::int64_t tried = 0; tried < tries; ++tried) {
    Array seen = data_.values();
    if (again == 1 && tried == 1)
      seen = data_.filledBy(
          alternation_.improved(startFrom(seen, 1, 0), {3}, [](const PolyadicFit&) {}).loadings);
    const Loadings start =
        startFrom(std::exchange(seen, data_.values()), rank, std::max<std::int64_t>(tried - again, 0));
    fits.push_back(alternation_.improved(start, settings_, [&](const PolyadicFit& current) {
      show(current);
      progress.report((static_cast<double>(tried) + static_cast<double>(current.errors.size()) / most) /
                      static_cast<double>(tries));
    }));
    if (again == 1 && tried == 1) fits = {std::ranges::min(fits, {}, errorOf)};
  }

  PolyadicFit best = std::ranges::min(fits, {}, errorOf);
  warnUnlessConverged(progress, settings_, {rank}, best.converged);
  if (fits.size() > 1)
    warnUnlessAgreed(progress, rank,
                     std::ranges::count_if(fits, [&](const PolyadicFit& each) { return agree(best, each); }),
                     settings_.starts);
  return best;
}

bool PolyadicFitter::agree(const PolyadicFit& one, const PolyadicFit& other) const {
  const Loadings first = componentsOf(one).loadings;
  const Loadings second = componentsOf(other).loadings;
  const std::vector<std::int64_t> order = counterparts(host_, first, second);
  const Array congruences =
      host_.take(overlaps(host_, first, second), indexArray(order, {std::ssize(order), 1}));
  return std::ranges::min(valuesOf(congruences)) > 0.95;
}

Components PolyadicFitter::componentsOf(const PolyadicFit& fit) const {
  const std::int64_t rank = fit.loadings[0].extent(0);
  const MutableArray weights = host_.filled({rank, 1}, DType::float64, data_.norm());
  Components found{weights.selected(1, 0), {}};
  // The last axis without a constraint takes the signs of the others.
  Array signs = host_.filled({}, DType::float64, 1);
  for (auto constraint = constraints_.begin(); const Array& loading : fit.loadings) {
    MutableArray unit = host_.copy(loading);
    moveLengths(unit, weights);
    if (*constraint++ == Constraint::none) {
      if (std::find(constraint, constraints_.end(), Constraint::none) == constraints_.end()) {
        unit = host_.map(Binary::multiply, unit, signs.withNewAxis(-1));
      } else {
        signs = host_.map(Binary::multiply, signs, removePhases(host_, unit.transposed()));
      }
    }
    found.loadings.emplace_back(unit);
  }
  const Array order = fallingOrder(valuesOf(found.weights));
  found.weights = host_.take(found.weights, order);
  for (Array& each : found.loadings) each = host_.take(each.transposed(), order).transposed();
  return found;
}

double PolyadicFitter::coreConsistency(const PolyadicFit& fit) const {
  const Algebra& device = data_.device();
  const auto [weights, loadings] = componentsOf(fit);
  const auto rank = static_cast<double>(weights.size());
  const double size = data_.norm() > 0 ? data_.norm() : 1;
  const Array shares = host_.map(Binary::power, host_.map(Binary::divide, weights, size),
                                 1 / static_cast<double>(loadings.size()));
  // With P = pinv(F), the squared distance is ⟨G, G⟩ − 2·trace(G) + rank, for which the core need not be
  // formed where it would be larger than the data.
  std::vector<Array> roots;
  std::vector<Array> duals;  // Of the inverses, in the bases of the roots.
  for (const Array& loading : loadings) {
    const Array factor = host_.map(Binary::multiply, loading.transposed(), shares).withNewAxis(0);
    const Array inverse = pseudoInverse(host_, factor, 1e-12);
    const Array basis = orthonormalized(host_, inverse);
    roots.push_back(device.backend.load(host_.product(basis.transposed(), inverse).selected(0, 0),
                                        data_.values().type(), device.quiet));
    duals.push_back(basis.selected(0, 0).transposed());
  }
  const Array core = host_.map(
      Binary::divide,
      device.backend.download(modeProducts(device, data_.filledBy(fit.loadings), roots), device.quiet), size);
  const std::vector<double> diagonal =
      valuesOf(host_.map(Binary::multiply, matchedProduct(host_, core, duals, 0), duals[0]));
  const double distance =
      std::pow(host_.norm(core), 2) - 2 * std::reduce(diagonal.begin(), diagonal.end()) + rank;
  return 100 * (1 - std::max(distance, 0.0) / rank);
}

void PolyadicFitter::warnIfDegenerate(const PolyadicFit& fit) const {
  const Loadings loadings = componentsOf(fit).loadings;
  const std::int64_t rank = loadings[0].extent(0);
  const std::vector<double> congruences = valuesOf(overlaps(host_, loadings, loadings));
  const auto worst = std::ranges::min_element(congruences) - congruences.begin();
  if (congruences[worst] > -0.85) return;
  host_.quiet.warn(
      Code::illConditioned,
      fmt::format("components {} and {} of rank {} are degenerate, with a congruence of {:.2f}; try a "
                  "lower rank, or non_negative",
                  worst / rank, worst % rank, rank, congruences[worst]),
      "rank");
}

Loadings PolyadicFitter::startFrom(const Array& seen, std::int64_t rank, std::int64_t start) const {
  const Algebra& device = data_.device();
  const bool constrained = std::ranges::max(constraints_) != Constraint::none;
  Loadings loadings;
  for (int axis = 0; axis < seen.rank(); ++axis) {
    const std::uint64_t seed =
        (static_cast<std::uint64_t>(settings_.seed) << 24) + start * highestRank + axis;
    const MutableArray loading =
        host_.copy(host_.gaussian({seen.extent(axis), rank}, DType::float64, seed).transposed());
    // The first update solves for the first axis outright, unless that has a constraint.
    if (start == 0 && settings_.startsFromSvd && (axis > 0 || constraints_[0] != Constraint::none)) {
      const Array matrix = unfolding(device, seen, axis);
      const std::int64_t count = std::min({rank, matrix.extent(1), matrix.extent(2)});
      // Many factors fit a matrix equally well, so there the start is the answer, and must be exact.
      const Array vectors = seen.rank() == 2 ? leadingSvd(device, matrix, count).u.selected(0, 0).transposed()
                                             : sketchedVectors(device, matrix, count);
      host_.backend.copy(device.backend.download(vectors, device.quiet), loading.sliced(0, 0, count),
                         host_.quiet);
    }
    loadings.emplace_back(constrained ? host_.map(Unary::absolute, loading) : loading);
  }
  return loadings;
}

}  // namespace td
