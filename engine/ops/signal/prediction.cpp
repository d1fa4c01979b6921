#include "engine/ops/signal/prediction.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/ops/signal/sliding.h"

namespace td {
namespace {

/// Burg's method. The lattice stays stable where the coefficients of its polynomial would not.
void predictByLattice(std::span<const double> past, std::span<double> future) {
  constexpr std::int64_t highestOrder = 32;
  const auto count = std::ssize(past);
  const double mean = std::reduce(past.begin(), past.end()) / static_cast<double>(count);
  const auto [lowest, highest] = std::ranges::minmax(past);
  const double scale = highest > lowest ? highest - lowest : 1;
  std::vector<double> forward(count);
  std::ranges::transform(past, forward.begin(), [&](double value) { return (value - mean) / scale; });
  std::vector<double> backward = forward;
  std::vector<double> reflections;
  std::vector<double> delayed;
  for (std::int64_t order = 1; order <= std::min(highestOrder, count / 2); ++order) {
    double cross = 0;
    double energy = 0;
    for (std::int64_t index = order; index < count; ++index) {
      cross += forward[index] * backward[index - 1];
      energy += forward[index] * forward[index] + backward[index - 1] * backward[index - 1];
    }
    if (energy <= 1e-26 * static_cast<double>(count)) break;
    const double reflection = reflections.emplace_back(-2 * cross / energy);
    delayed.push_back(backward.back());
    for (std::int64_t index = count - 1; index >= order; --index) {
      backward[index] = backward[index - 1] + reflection * forward[index];
      forward[index] += reflection * backward[index - 1];
    }
  }
  delayed.push_back(0);
  for (double& next : future) {
    double value = 0;
    for (auto stage = std::ssize(reflections) - 1; stage >= 0; --stage) {
      value -= reflections[stage] * delayed[stage];
      delayed[stage + 1] = delayed[stage] + reflections[stage] * value;
    }
    // What has died away would go on in subnormal numbers, which are slow.
    if (std::abs(value) < 1e-100) std::ranges::fill(delayed, value = 0);
    delayed[0] = value;
    next = mean + scale * value;
  }
}

/// How far to each side of a signal's end `cancelDrift` looks.
constexpr std::int64_t nearEnd = 240;

/// `line` has nothing slow in it, but for a trace where its prediction takes over, which is in the middle. An
/// integral would make drift of that. Two bumps in the prediction cancel its area and its first moment.
void cancelDrift(std::span<double> line) {
  double area = 0;
  double moment = 0;
  for (std::int64_t index = 0; index < 2 * nearEnd; ++index) {
    const auto place = static_cast<double>(index - nearEnd);
    const double term = line[index] * std::erfc((std::abs(place) - 130) / 24) / 2;
    area += term;
    moment += term * place;
  }
  constexpr double centre = 25;
  constexpr double width = 5;
  for (std::int64_t index = 0; index < nearEnd; ++index) {
    const double offset = (static_cast<double>(index) - centre) / width;
    const double bump = std::exp(-offset * offset / 2) / (width * std::sqrt(2 * std::numbers::pi));
    line[nearEnd + index] -= bump * (area + (moment - area * centre) * offset / width);
  }
}

}  // namespace

/// A few coefficients cannot tell a slow tone from drift. So the lowest band is continued in the same way at
/// half the rate, and only the rest at this one.
void predictLine(std::span<const double> past, std::span<double> future) {
  constexpr std::int64_t step = 2;
  constexpr std::int64_t half = 32;
  const auto count = std::ssize(past);
  if (count < 6 * half) return predictByLattice(past, future);
  // It stops 190 dB, since a second integral may raise what leaks by nearly as much.
  static const std::vector<double> taps = windowedSinc(half, 0.15, Value::List{"kaiser", 20});
  const double mean = std::reduce(past.begin(), past.end()) / static_cast<double>(count);
  const std::int64_t known = (count - 1 - 2 * half) / step + 1;
  const std::int64_t first = (count - 1 - 2 * half) % step;
  std::vector<double> slow(known + (2 * half + std::ssize(future)) / step + 1);
  for (std::int64_t index = 0; index < known; ++index)
    slow[index] = std::inner_product(taps.begin(), taps.end(), &past[first + step * index], -mean);
  predictLine(std::span(slow).first(known), std::span(slow).subspan(known));

  const auto slowAt = [&](std::int64_t place) {
    double sum = 0;
    for (std::int64_t tap = (place - first) % step; tap <= 2 * half; tap += step)
      sum += taps[tap] * slow[(place - first - tap) / step];
    return mean + step * sum;
  };
  std::vector<double> rest;
  for (std::int64_t place = first + 2 * half; place < count; ++place)
    rest.push_back(past[place] - slowAt(place));
  const auto end = std::ssize(rest);
  rest.resize(end + std::max(std::ssize(future), nearEnd));
  predictByLattice(std::span(rest).first(end), std::span(rest).subspan(end));
  if (end >= nearEnd) cancelDrift(std::span(rest).subspan(end - nearEnd));
  for (std::int64_t index = 0; index < std::ssize(future); ++index)
    future[index] = slowAt(count + index) + rest[end + index];
}

}  // namespace td
