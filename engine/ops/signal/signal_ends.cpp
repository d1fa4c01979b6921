#include "engine/ops/signal/signal_ends.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace td {
namespace {

/// The first value of a polynomial fit, up to a cubic. A term counts only if it stands out of what is left,
/// so a smooth signal is followed closely, and noise or hum is averaged away.
double smoothedStart(std::vector<double> rest) {
  constexpr int terms = 4;
  constexpr double standsOut = 9;
  const auto count = static_cast<double>(rest.size());
  if (rest.size() <= terms) return rest[0];
  const auto dot = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const double first = rest[0];
  double start = first;
  // The discrete Chebyshev polynomials, which are orthogonal on these samples.
  std::vector<double> before(rest.size());
  std::vector<double> basis(rest.size(), 1);
  for (int degree = 0; degree < terms; ++degree) {
    const double share = dot(rest, basis) / dot(basis, basis);
    for (std::size_t index = 0; index < rest.size(); ++index) rest[index] -= share * basis[index];
    if (degree == 0 || share * share * dot(basis, basis) > standsOut * dot(rest, rest) / (count - degree - 1))
      start = first - rest[0];
    const double squared = degree * degree;
    const double weight = squared * (count * count - squared) / (4 * (4 * squared - 1));
    for (std::size_t index = 0; index < rest.size(); ++index)
      before[index] = (static_cast<double>(index) - (count - 1) / 2) * basis[index] - weight * before[index];
    std::swap(before, basis);
  }
  return std::isfinite(start) ? start : first;
}

}  // namespace

Chord chordOf(std::span<const double> head, std::span<const double> tail, std::int64_t length,
              double stretch) {
  const auto isFinite = [](double value) { return std::isfinite(value); };
  const auto first = std::ranges::find_if(head, isFinite);
  const auto last = std::find_if(tail.rbegin(), tail.rend(), isFinite);
  const std::ptrdiff_t before = first - head.begin();
  const std::ptrdiff_t between = length - before - (last - tail.rbegin());
  const std::ptrdiff_t reach = std::min(stretch > 1 ? std::lround(2 * stretch) + 2 : 1, between);
  const auto levelAt = [&](const auto& from, const auto& end) {
    return smoothedStart({from, from + std::min(reach, end - from)});
  };
  if (first == head.end()) return {last == tail.rend() ? 0 : levelAt(last, tail.rend())};
  const double start = levelAt(first, head.end());
  if (last == tail.rend() || between == 1) return {start};
  const double slope = (levelAt(last, tail.rend()) - start) / static_cast<double>(between - 1);
  return {start - slope * static_cast<double>(before), slope};
}

bool drifts(std::span<const double> samples) {
  constexpr std::size_t fewestRuns = 16;
  for (std::size_t run = 1; run == 1 || run * fewestRuns <= samples.size(); run *= 8) {
    const auto sumFrom = [&](std::size_t first) {
      const std::span part = samples.subspan(first, run);
      return std::reduce(part.begin(), part.end());
    };
    double largestStep = 0;
    double previous = sumFrom(0);
    for (std::size_t first = run; first + run <= samples.size(); first += run) {
      const double sum = sumFrom(first);
      largestStep = std::max(largestStep, std::abs(sum - std::exchange(previous, sum)));
    }
    if (std::abs(sumFrom(samples.size() - run) - sumFrom(0)) > 2 * largestStep) return true;
  }
  return false;
}

}  // namespace td
