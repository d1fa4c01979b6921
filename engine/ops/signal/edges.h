#pragma once

// What a signal is taken to do beyond its ends, and within its gaps.

#include "engine/ops/signal/line_blocks.h"

namespace td {

enum class Edge {
  zeros,
  mirrored,       ///< c b a | a b c
  pointMirrored,  ///< Through the last sample, which keeps its level and slope.
  wrapped,
  predicted,
};

/// Where `position` lands among `length` mirrored samples.
inline std::int64_t mirroredPosition(std::int64_t position, std::int64_t length) {
  const std::int64_t folded = (position % (2 * length) + 2 * length) % (2 * length);
  return folded < length ? folded : 2 * length - 1 - folded;
}

/// `span` of (batch…, samples), on the device and as `type`. It must overlap them, and lie within `reach` of
/// their ends.
Array extended(const Algebra& algebra, const Array& lines, Span span, DType type, Edge edge,
               std::int64_t reach);

/// With straight lines in place of what is not finite. The ends of a line are held.
Array bridged(const Algebra& algebra, const Array& lines);

/// NaN where `present` is not set.
inline Array withGaps(const Algebra& algebra, const Array& present, const Array& values) {
  return algebra.select(present, values, std::numeric_limits<double>::quiet_NaN());
}

}  // namespace td
