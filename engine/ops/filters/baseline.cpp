// The slow background under peaks.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/operation/declaration.h"
#include "engine/ops/filters/polynomials.h"
#include "engine/ops/signal/signals.h"

namespace td {
namespace {

using Line = std::span<const double>;

bool hasSettled(Line before, Line after) {
  constexpr double tolerance = 1e-3;
  double change = 0;
  for (std::size_t index = 0; index < before.size(); ++index)
    change += std::pow(after[index] - before[index], 2);
  return change <=
         tolerance * tolerance * std::inner_product(before.begin(), before.end(), before.begin(), 0.0);
}

/// Whittaker's smoother: the z with the least Σ w·(y − z)² + stiffness·Σ (second difference of z)². Its five
/// diagonals are factorized as L·D·Lᵀ on the way.
void penalizedFit(Line values, Line weights, double stiffness, std::span<double> fitted) {
  const auto count = std::ssize(values);
  struct Row {
    double pivot = 0;
    double next = 0;
    double afterNext = 0;
    double side = 0;
  };
  std::vector<Row> rows(count + 2);  // After two that stand for nothing.
  const auto differenceAt = [&](std::int64_t centre) {
    return centre >= 1 && centre + 1 < count ? stiffness : 0;
  };
  for (std::int64_t index = 0; index < count; ++index) {
    const Row& second = rows[index];
    const Row& last = rows[index + 1];
    Row& row = rows[index + 2];
    row.pivot = weights[index] + differenceAt(index - 1) + 4 * differenceAt(index) + differenceAt(index + 1) -
                last.next * last.next * last.pivot - second.afterNext * second.afterNext * second.pivot;
    row.next =
        (-2 * (differenceAt(index) + differenceAt(index + 1)) - last.next * last.afterNext * last.pivot) /
        row.pivot;
    row.afterNext = differenceAt(index + 1) / row.pivot;
    row.side = (weights[index] > 0 ? weights[index] * values[index] : 0) - last.next * last.side -
               second.afterNext * second.side;
  }
  for (std::int64_t index = count - 1; index >= 0; --index) {
    const Row& row = rows[index + 2];
    fitted[index] = row.side / row.pivot - (index + 1 < count ? row.next * fitted[index + 1] : 0) -
                    (index + 2 < count ? row.afterNext * fitted[index + 2] : 0);
  }
}

/// Baek and others, 2015: what lies above the fit loses its weight, by the spread of what lies below.
void arplsBaseline(double stiffness, const Progress& progress, Line values, std::span<double> baseline) {
  constexpr int mostRounds = 50;
  const Reservation room(bytesFor<double>(8 * std::ssize(values)));
  std::vector<double> weights(values.size());
  std::ranges::transform(values, weights.begin(), [](double value) { return std::isfinite(value) ? 1 : 0; });
  for (int round = 0; round <= mostRounds; ++round) {
    progress.check();
    penalizedFit(values, weights, stiffness, baseline);
    std::vector<double> below;
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (std::isfinite(values[index]) && values[index] < baseline[index])
        below.push_back(values[index] - baseline[index]);
    }
    if (below.size() < 2) return;
    const auto count = static_cast<double>(below.size());
    const double mean = std::reduce(below.begin(), below.end()) / count;
    double squares = 0;
    for (const double residual : below) squares += std::pow(residual / mean - 1, 2);
    const double spread = -mean * std::sqrt(squares / (count - 1));
    if (spread == 0) return;
    std::vector<double> next(values.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
      const double excess = values[index] - baseline[index] - (2 * spread - mean);
      next[index] = std::isfinite(excess) ? 1 / (1 + std::exp(2 * excess / spread)) : 0;
    }
    if (hasSettled(std::exchange(weights, next), next)) return;
  }
}

/// Lieber and Mahadevan-Jansen, 2003: what lies above the fit is cut down to it, and the fit is made again.
void polynomialBaseline(const PolynomialFit& fit, const Progress& progress, Line values,
                        std::span<double> baseline) {
  constexpr int mostRounds = 250;
  std::vector<double> clipped(values.begin(), values.end());
  fit(clipped, baseline);
  for (int round = 0; round < mostRounds; ++round) {
    progress.check();
    const std::vector<double> before(baseline.begin(), baseline.end());
    std::ranges::transform(clipped, before, clipped.begin(), std::ranges::min);
    fit(clipped, baseline);
    if (hasSettled(before, baseline)) return;
  }
}

struct Baseline : Recipe {
  bool polynomial = false;
  double stiffness = 1e5;
  std::int64_t order = 2;
  AxisSetting axis;

  void declare(Declaration& d) override {
    d.about(
        "baseline", "Baseline", "Signal", "baseline",
        "The slow background under peaks that point up. Subtract it to leave the peaks. NaN is passed over.");
    d.alsoCalled({"background", "arPLS", "fluorescence", "continuum"});
    d.choice(polynomial, "method", "Method", "A stiff curve that peaks do not lift (arpls), or a polynomial.",
             {{"arpls", false}, {"polynomial", true}});
    d.parameter(stiffness, "lam", "Stiffness",
                "Of arpls. Twice the width of the peaks wants 16 times as much.")
        .positive()
        .whenAmong("method", {Value(), "arpls"});
    d.parameter(order, "order", "Order", "Of the polynomial.")
        .atLeast(0)
        .atMost(32)
        .whenAmong("method", {"polynomial"});
    declareAxis(d, axis);
    d.hostOnly();
  }

  Plan plan(const Request& request) override {
    constexpr double stiffest = 1e14;  // Beyond this, the weights are lost in rounding.
    const Signals signals(request.inputs, axis);
    requireOrder(signals.type);
    if (stiffness > stiffest) throw InputError(concerning("lam"), "must be at most {:g}", stiffest);
    if (signals.sampled[0].direction() == 0)
      throw InputError("the axis is not in order; fftshift puts a spectrum in order");
    return {signals.describe(request), [=, this](const Call& call) { return run(call, signals); }};
  }

  Array run(const Call& call, const Signals& signals) const {
    const Reservation room(polynomial ? bytesFor<double>((order + 4) * signals.length()) : 0);
    const std::vector<double> places = polynomial ? signals.sampled[0].coordinates() : std::vector{0.0};
    const PolynomialFit whole(places, order);
    return mapLines(call, signals, signals.length(), [&](Line values, std::span<double> baseline) {
      std::vector<bool> present(values.size());
      std::transform(values.begin(), values.end(), present.begin(),
                     [](double value) { return std::isfinite(value); });
      const auto count = std::ranges::count(present, true);
      if (count < 2) {
        std::ranges::copy(values, baseline.begin());
      } else if (!polynomial) {
        arplsBaseline(stiffness, call.progress, values, baseline);
      } else if (count == std::ssize(values)) {
        polynomialBaseline(whole, call.progress, values, baseline);
      } else {
        polynomialBaseline(PolynomialFit(places, order, present), call.progress, values, baseline);
      }
    });
  }
};

const Family baselines(54, [](OperationRegistry& registry) { registry.add(operationOf<Baseline>()); });

}  // namespace
}  // namespace td
