#pragma once

#include "engine/ops/models/polyadic/fitter.h"

namespace td {

/// The samples are dealt into four quarters in turn, which make two halves in three ways.
inline constexpr std::int64_t splitCount = 3;

/// For each split, each axis but that of the `samples`, and each of the `whole` fit's components: the
/// congruence of the two halves' loadings. On the host, and with whether all converged.
std::pair<Array, bool> halfCongruences(const Algebra& device, const Array& data, int samples,
                                       const PolyadicSettings& settings,
                                       const std::vector<Constraint>& constraints, const Loadings& whole,
                                       const Progress& progress);

}  // namespace td
