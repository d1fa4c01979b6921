#pragma once

// The inner loops of a recursive filter.

#include <array>
#include <span>

#include "engine/ops/filters/design.h"

namespace td {

using SectionState = std::array<double, 2>;

/// Each sample waits for the last, so this many stretches take no longer than one.
inline constexpr std::int64_t stretchesAtOnce = 4;

/// Filters in place, where `step` is 1 or −1: one stretch, or `stretchesAtOnce` whose length is a multiple of
/// that. The states of one follow those of another.
void runSections(std::span<const Section> sections, SectionState* states, std::span<double* const> starts,
                 std::int64_t count, std::int64_t step);

/// How many of the first samples are finite.
std::int64_t finiteLength(std::span<const double> samples);

}  // namespace td
