#pragma once

// What resampling needs to know to continue a signal beyond its ends.

#include <cstdint>
#include <span>

namespace td {

struct Chord {
  double level = 0;  ///< At sample 0.
  double slope = 0;  ///< For each sample.
};

/// The straight line from where the signal starts to where it ends, without what is too quick for samples
/// that lie `stretch` apart. Samples at the ends that are not finite are passed over.
/// `head` and `tail` are the first and the last of its `length` samples.
Chord chordOf(std::span<const double> head, std::span<const double> tail, std::int64_t length,
              double stretch);

/// Whether the ends lie much farther apart than any two neighbours, be they samples or the means of runs of
/// them. Any other signal passes for periodic.
bool drifts(std::span<const double> samples);

}  // namespace td
