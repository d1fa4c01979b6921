#include "engine/cpu/linalg/secular.h"

#include <cmath>
#include <numeric>

#include "engine/base/parallel_blocks.h"
#include "engine/cpu/vector/column_passes.h"

namespace td {

Secular::Secular(std::vector<double> poles, std::vector<double> z, bool squares)
    : poles_(std::move(poles)),
      z_(std::move(z)),
      squares_(squares),
      origins_(z_.size()),
      offsets_(z_.size()) {
  constexpr std::int64_t rootsPerTask = 64;
  std::vector<double> weights = z_;
  for (double& weight : weights) weight *= weight;
  parallelForBlocks(std::ssize(z_), rootsPerTask, {}, [&](std::int64_t first, std::int64_t count) {
    std::vector<double> gaps(z_.size());
    for (std::int64_t index = first; index < first + count; ++index) findRoot(index, weights, gaps);
  });
  parallelForBlocks(std::ssize(z_), 2 * rootsPerTask, {},
                    [&](std::int64_t first, std::int64_t count) { matchToRoots(first, first + count); });
}

double Secular::root(std::int64_t index) const {
  const double origin = origins_[index];
  if (!squares_) return origin + offsets_[index];
  return origin + offsets_[index] / (origin + std::sqrt(origin * origin + offsets_[index]));
}

void Secular::vectorOf(std::int64_t index, double* entries) const {
  const auto [origin, offset] = std::pair(origins_[index], offsets_[index]);
  for (std::size_t row = 0; row < z_.size(); ++row)
    entries[row] = z_[row] / (gap(poles_[row], origin) - offset);
}

/// Of 1 + Σ weights/(gaps − x), which rises from −∞ to ∞ between this pole and the next. Each step takes the
/// root of a function with only those two poles, and the same value and slope from either side (Li, 1993).
void Secular::findRoot(std::int64_t index, const std::vector<double>& weights, std::vector<double>& gaps) {
  constexpr double rounding = std::numeric_limits<double>::epsilon();
  constexpr int mostSteps = 200;  // It takes about four. Halving alone would do it in these.
  const std::int64_t count = std::ssize(poles_);
  const std::int64_t next = index + 1;
  const auto measureFrom = [&](double origin) {
    origins_[index] = origin;
    for (std::int64_t each = 0; each < count; ++each) gaps[each] = gap(poles_[each], origin);
  };
  measureFrom(poles_[index]);
  double low = 0;
  double high = next < count ? gaps[next] / 2 : std::reduce(weights.begin(), weights.end());
  double x = high;
  for (int step = 0; step < mostSteps; ++step) {
    const auto [below, slopeBelow] = sumOfFractions(weights.data(), gaps.data(), x, next);
    const auto [above, slopeAbove] =
        sumOfFractions(weights.data() + next, gaps.data() + next, x, count - next);
    const double value = 1 + below + above;
    if (std::abs(value) <= rounding * (1 - below + above)) break;
    if (step == 0 && value < 0 && next < count) {
      measureFrom(poles_[next]);
      x = -std::exchange(high, 0);
    }
    (value < 0 ? low : high) = x;
    double better = slopeBelow * x * x / (value + slopeBelow * x);
    if (next < count) {
      const double far = gaps[index] + gaps[next];  // One of them is zero.
      const auto [nearSlope, farSlope] =
          far > 0 ? std::pair(slopeBelow, slopeAbove) : std::pair(slopeAbove, slopeBelow);
      const double constant = value + nearSlope * x - farSlope * (far - x);
      const double nearWeight = nearSlope * x * x;
      const double middle = constant * far + nearWeight + farSlope * (far - x) * (far - x);
      const double spread = std::sqrt(std::abs(middle * middle - 4 * constant * nearWeight * far));
      better = middle > 0 ? 2 * nearWeight * far / (middle + spread) : (middle - spread) / (2 * constant);
    }
    if (std::min(std::abs(better - x), high - low) <= 2 * rounding * std::abs(x)) break;
    x = better > low && better < high ? better : (low + high) / 2;
  }
  offsets_[index] = x;
}

/// Replaces z by the one for which the roots are exact. The vectors are then orthogonal, however close the
/// roots.
void Secular::matchToRoots(std::int64_t first, std::int64_t end) {
  std::vector<double> products(end - first, 1.0);
  for (std::int64_t index = 0; index < std::ssize(z_); ++index) {
    const double origin = origins_[index];
    const double offset = offsets_[index];
    const double own = poles_[index];
    const auto multiplyRows = [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t row = from; row < to; ++row)
        products[row - first] *= (gap(poles_[row], origin) - offset) / gap(poles_[row], own);
    };
    multiplyRows(first, std::min(index, end));
    multiplyRows(std::max(first, index + 1), end);
    if (index >= first && index < end) products[index - first] *= offset - gap(own, origin);
  }
  for (std::int64_t row = first; row < end; ++row)
    z_[row] = std::copysign(std::sqrt(products[row - first]), z_[row]);
}

}  // namespace td
