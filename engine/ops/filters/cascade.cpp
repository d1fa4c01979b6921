#include "engine/ops/filters/cascade.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"

namespace td {

Cascade::Cascade(Sections sections, bool bothWays) : sections_(std::move(sections)), bothWays_(bothWays) {
  // Three times the filter's length, as in SciPy.
  const auto unused = std::min(std::ranges::count(sections_, 0.0, &Section::b2),
                               std::ranges::count(sections_, 0.0, &Section::a2));
  padding_ = bothWays ? 3 * (2 * std::ssize(sections_) + 1 - unused) : 0;
  const double radius = std::ranges::max(sections_ | std::views::transform(&Section::radius));
  const auto count = static_cast<double>(sections_.size());
  // Poles that lie together ring for longer than one.
  memory_ = std::ceil((36 + 2 * count) / -std::log(radius)) + 2 * count;
}

Cascade::State Cascade::settledAt(double level) const {
  State state;
  for (const auto& [b0, b1, b2, a1, a2] : sections_) {
    const double next = level * (b0 + b1 + b2) / (1 + a1 + a2);
    state.push_back({next - b0 * level, b2 * level - a2 * next});
    level = next;
  }
  return state;
}

void Cascade::run(State& state, double* samples, std::int64_t count, std::int64_t step) const {
  // Stretches that are a whole number of pages apart would share their cache sets.
  std::int64_t length = count / stretchesAtOnce / stretchesAtOnce * stretchesAtOnce;
  if (length > 4096 && (length + 16) % 512 <= 32) length -= 48;
  if (memory_ > 0 && memory_ + stretchesAtOnce <= static_cast<double>(length)) {
    // Each stretch but the first finds its state from a copy of the samples before it.
    const std::int64_t runUp =
        stretchesAtOnce * divideRoundingUp(static_cast<std::int64_t>(memory_), stretchesAtOnce);
    const Buffer copies(bytesFor<double>(stretchesAtOnce * runUp));
    std::array<double*, stretchesAtOnce> starts{};
    State states;
    for (std::int64_t stretch = 0; stretch < stretchesAtOnce; ++stretch) {
      const double* from = samples + (std::max<std::int64_t>(stretch, 1) * length - runUp) * step;
      starts[stretch] = copies.data<double>() + stretch * runUp;
      for (std::int64_t index = 0; index < runUp; ++index) starts[stretch][index] = from[index * step];
      std::ranges::copy(settledAt(*from), std::back_inserter(states));
    }
    runSections(sections_, states.data(), starts, runUp, 1);
    std::ranges::copy(state, states.begin());
    for (std::int64_t stretch = 0; stretch < stretchesAtOnce; ++stretch)
      starts[stretch] = samples + stretch * length * step;
    runSections(sections_, states.data(), starts, length, step);
    state.assign(states.end() - std::ssize(state), states.end());
    samples += stretchesAtOnce * length * step;
    count -= stretchesAtOnce * length;
  }
  runSections(sections_, state.data(), {&samples, 1}, count, step);
}

void Cascade::sweep(std::span<const double> samples, Span part, double* output, Crossing& crossing,
                    bool forwardOnly) const {
  const auto isFinite = [](double value) { return std::isfinite(value); };
  const Crossing entering = std::exchange(crossing, {});
  std::int64_t written = part.first;
  for (auto next = samples.begin(); (next = std::find_if(next, samples.end(), isFinite)) != samples.end();) {
    const auto begin = std::exchange(next, next + finiteLength({next, samples.end()}));
    const Span stretch{begin - samples.begin(), next - samples.begin()};
    const Span inside{std::max(stretch.first, part.first), std::min(stretch.end, part.end)};
    if (inside.size() <= 0) continue;
    double* const values = output + (inside.first - part.first);
    std::fill(output + (std::exchange(written, inside.end) - part.first), values, std::nan(""));
    std::ranges::copy(samples.subspan(inside.first, inside.size()), values);

    // Each runs outwards from an end.
    std::vector<double> mirror(std::min(padding_, stretch.size() - 1) + 1);
    const auto count = std::ssize(mirror) - 1;
    const auto reflect = [&](std::int64_t end, std::int64_t inwards) {
      for (std::int64_t distance = 0; distance <= count; ++distance)
        mirror[distance] = 2 * samples[end] - samples[end + inwards * distance];
    };
    const auto approach = [&] {
      State state = settledAt(mirror.back());
      run(state, &mirror.back(), count, -1);
      return state;
    };
    const bool starts = stretch.first == inside.first;
    const bool ends = stretch.end == inside.end;
    if (starts && bothWays_) reflect(stretch.first, 1);
    State state = starts ? approach() : (entering.forward.empty() ? settledAt(values[0]) : entering.forward);
    run(state, values, inside.size(), 1);
    if (!ends) crossing.forward = state;
    if (!bothWays_ || forwardOnly) continue;

    double* const last = values + inside.size() - 1;
    if (ends) {
      reflect(stretch.end - 1, -1);
      mirror[0] = *last;
      run(state, mirror.data() + 1, count, 1);
    }
    state = ends ? approach() : (entering.backward.empty() ? settledAt(*last) : entering.backward);
    run(state, last, inside.size(), -1);
    if (!starts) crossing.backward = state;
  }
  std::fill(output + (written - part.first), output + part.size(), std::nan(""));
}

}  // namespace td
