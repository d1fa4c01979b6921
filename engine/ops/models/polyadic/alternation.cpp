#include "engine/ops/models/polyadic/alternation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/models/polyadic/extrapolation.h"
#include "engine/ops/models/polyadic/small_algebra.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

constexpr double slightPull = 1e-12;  // Beside 1, and still well above the rounding of a sum.

/// Loadings as the columns that their normal matrices multiply: one for each, or all for one that is shared.
template <class Rows>
Rows columnsFor(const Array& grams, const Rows& rows) {
  return grams.extent(0) == 1 ? rows.withNewAxis(0) : rows.transposed().withNewAxis(-1);
}

}  // namespace

Array overlaps(const Algebra& host, const Loadings& loadings, const Loadings& others, int except) {
  const auto along = [&](int axis) { return host.product(loadings[axis], others[axis].transposed()); };
  const int first = except == 0 ? 1 : 0;
  Array all = along(first);
  for (int axis = first + 1; axis < std::ssize(loadings); ++axis) {
    if (axis != except) all = host.map(Binary::multiply, all, along(axis));
  }
  return all;
}

Alternation::Alternation(const Observations& data, std::vector<Constraint> constraints)
    : data_(data),
      constraints_(std::move(constraints)),
      host_(data.device().onHost()),
      shape_(data.values().shape()) {}

PolyadicFit Alternation::improved(Loadings start, const Iterating& iterating, const ShowFit& show) const {
  PolyadicFit fit{std::move(start)};
  // After so many sweeps the kept product is used up, so a leap then wastes none.
  const auto sweepsPerRound = std::ssize(shape_) - 1;
  Extrapolation extrapolation(host_, joined(fit.loadings).size());
  MatchedProducts products(data_.device(), data_.values());
  std::optional<Array> roundStart;
  std::optional<Loadings> leap;
  for (std::int64_t sweeps = 0;
       !fit.converged && std::ssize(fit.errors) < std::max<std::int64_t>(iterating.mostIterations, 1);) {
    const double before = fit.errors.empty() ? 1 : fit.errors.back();
    Loadings loadings = leap.value_or(fit.loadings);
    const double error = sweep(loadings, products, before, iterating.tolerance);
    const bool failed = std::exchange(leap, std::nullopt) && !(error <= before);
    fit.errors.push_back(failed ? before : error);
    if (failed) {
      extrapolation.forget();
      products.forget();
      roundStart = joined(fit.loadings);
    } else {
      fit.loadings = std::move(loadings);
      fit.converged = hasSettled(fit.errors, iterating.tolerance, epsilonOf(data_.values().type()));
      if (sweeps++ % sweepsPerRound == 0) {
        const Array end = joined(fit.loadings);
        const std::optional<Array> next = roundStart ? extrapolation.after(*roundStart, end) : std::nullopt;
        if (next) {
          leap = parted(*next);
          products.forget();
        }
        roundStart = leap ? joined(*leap) : end;
      }
    }
    show(fit);
  }
  fit.errors.back() = data_.distance(fit.loadings);
  return fit;
}

Array Alternation::solved(const Loadings& loadings, int axis) const {
  constexpr int mostRounds = 100;
  MatchedProducts products(data_.device(), data_.values());
  const Equations equations = equationsOf(loadings, axis, products, 0);
  MutableArray loading = host_.filled(equations.targets.shape(), DType::float64);
  for (int round = 0; round < mostRounds; ++round) {
    const Array before = host_.copy(loading);
    update(equations, loading, axis);
    if (host_.norm(host_.map(Binary::subtract, loading, before)) <= slightPull * host_.norm(loading)) break;
  }
  return host_.map(Binary::multiply, loading, data_.norm());
}

double Alternation::sweep(Loadings& loadings, MatchedProducts& products, double lastError,
                          double tolerance) const {
  const int last = static_cast<int>(shape_.size()) - 1;
  const double weight = weightOfMissing(loadings[0].extent(0), lastError);
  std::vector<MutableArray> own;
  own.reserve(loadings.size());
  for (Array& each : loadings) each = own.emplace_back(host_.copy(each));
  // All but the axis that is updated have unit rows, so that its normal equations are well scaled.
  for (int axis = 1; axis < last; ++axis) moveLengths(own[axis], own[0]);
  const auto visit = [&](int axis) {
    moveLengths(own[axis == 0 ? last : axis - 1], own[axis]);
    Equations equations = equationsOf(loadings, axis, products, weight);
    update(equations, own[axis], axis);
    return equations;
  };
  for (int axis = 0; axis < last; ++axis) visit(axis);

  // The equations give the error for nothing, but as a difference from 1, which a small one does not survive.
  const auto [grams, targets, weighted] = visit(last);
  const Array columns = columnsFor(grams, loadings[last]);
  const std::vector<double> values = valuesOf(columns);
  const auto dot = [&](const std::vector<double>& other) {
    return std::transform_reduce(values.begin(), values.end(), other.begin(), 0.0);
  };
  const double squared =
      1 - 2 * dot(valuesOf(columnsFor(grams, targets))) + dot(valuesOf(host_.product(grams, columns)));
  const double doubt = 16 * epsilonOf(data_.values().type()) * (1 + dot(values));
  const double allowed = std::min(tolerance > 0 ? tolerance / 8 : 1, 1e-9);
  return data_.norm() > 0 && doubt < allowed * squared ? std::sqrt(squared) : data_.distance(loadings);
}

Alternation::Equations Alternation::equationsOf(const Loadings& loadings, int axis, MatchedProducts& products,
                                                double weightOfMissing) const {
  const Array targets = data_.targets(products, loadings, axis);
  const Array whole = overlaps(host_, loadings, loadings, axis).withNewAxis(0);
  if (!data_.hasHoles()) return {whole, targets, whole};
  const Array grams = data_.grams(loadings, axis);
  const Array missing = host_.map(Binary::subtract, whole, grams);
  return {grams, targets,
          host_.map(Binary::add, grams, host_.map(Binary::multiply, missing, weightOfMissing))};
}

void Alternation::update(const Equations& equations, const MutableArray& loading, int axis) const {
  const Array& grams = equations.weighted;
  if (constraints_[axis] >= Constraint::nonNegative) {
    // As many sweeps as cost less than the product with the data did.
    const std::int64_t sweeps = std::clamp<std::int64_t>(data_.values().size() / loading.size() / 8, 10, 100);
    descend(constraints_[axis], host_.copy(grams.withAxisMoved(0, -1)), equations.targets, loading, sweeps,
            host_.quiet);
    return;
  }
  // A slight pull towards the present values keeps a singular system solvable.
  const std::int64_t held = constraints_[axis] == Constraint::firstIsFlat ? 1 : 0;
  const auto free = [&](const auto& array, int side) {
    return array.sliced(side, held, array.extent(side) - held);
  };
  const MutableArray columns = columnsFor(grams, loading);
  const MutableArray change = host_.map(Binary::subtract, free(columnsFor(grams, equations.targets), 1),
                                        host_.product(free(grams, 1), columns));
  if (!solvePositive(free(free(grams, 1), 2), slightPull, change))
    throw LinAlgError("the fit broke down; try a lower rank");
  host_.backend.map(Binary::add, free(columns, 1), change, free(columns, 1), host_.quiet);
}

/// Without any, a loading that is seen only where its component has faded fits the noise there, and becomes a
/// spike. It follows the noise, so exact data keeps its exact fit, and is worth a few observations for each
/// loading, so the others hardly move.
double Alternation::weightOfMissing(std::int64_t rank, double error) const {
  constexpr std::int64_t observationsPerLoading = 32;
  const auto worth = static_cast<double>(observationsPerLoading * rank * std::ranges::max(shape_));
  return std::pow(std::min(error, 1.0), 2) * std::min(worth, data_.count()) /
         static_cast<double>(data_.values().size());
}

Array Alternation::joined(const Loadings& loadings) const {
  const MutableArray all =
      allocateOnHost({loadings[0].extent(0), std::reduce(shape_.begin(), shape_.end())}, DType::float64);
  std::int64_t first = 0;
  for (const Array& each : loadings) {
    host_.backend.copy(each, all.sliced(1, first, each.extent(1)), host_.quiet);
    first += each.extent(1);
  }
  return all.reshaped({all.size()});
}

Loadings Alternation::parted(const Array& vector) const {
  const std::int64_t length = std::reduce(shape_.begin(), shape_.end());
  Loadings loadings;
  std::int64_t first = 0;
  for (std::size_t axis = 0; axis < shape_.size(); first += shape_[axis++]) {
    const Array own = vector.reshaped({vector.size() / length, length}).sliced(1, first, shape_[axis]);
    loadings.push_back(constraints_[axis] < Constraint::nonNegative ? own
                                                                    : host_.map(Binary::maximum, own, 0.0));
  }
  return loadings;
}

}  // namespace td
