#pragma once

#include "engine/ops/signal/power_range.h"
#include "engine/ops/spectral/segments.h"

namespace td {

/// For `count` segments from `first`, each quantity to average as (batch…, segments, bins).
/// If it `mayPool`, a row may be the sum of several segments. The first quantity depends on every input.
using BlockTerms = std::function<std::vector<Array>(std::int64_t first, std::int64_t count, bool mayPool)>;
BlockTerms powersOf(const SegmentSpectra& spectra);
/// Makes the call's results from the average of each quantity, as (batch…, bins).
using Finish = std::function<std::vector<Array>(const std::vector<Array>& averages)>;

enum class Average { mean, median, peak };

/// Combines the segments that touch no gap, and streams the estimate as it settles.
/// The median is of real and imaginary parts apart, and corrected for its bias, as in SciPy.
std::vector<Array> averaged(const Call& call, const Segments& segments, Average average,
                            const BlockTerms& terms, const Finish& finish);

/// Throws InputError if no line of `averages` has a segment without a gap.
void requireWholeSegment(const Call& call, const Array& averages);
/// Of the power of one input, or the cross power of two.
Description describePower(const Request& request, const Segments& segments);
/// `orderedBins` as the call's first output.
Array asOutput(const Call& call, const Segments& segments, const Array& bins, double twinFactor);

inline constexpr const char* aboutAverages =
    "How segments combine. The median resists bursts, and reads the input several times.";
inline constexpr std::string_view spoilsSpectra = "and so is each spectrum that includes one";

/// Counts the bad samples in a warning, if any reached `result`. That saves a pass over a good recording.
void warnIfSpoiled(const Call& call, const Array& result);

}  // namespace td
