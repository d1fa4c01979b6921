#include "engine/ops/spectral/averaging.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/ops/common/quantile_finder.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The expected median of `count` exponential variables of mean 1.
double medianBias(std::int64_t count) {
  double bias = 1;
  for (std::int64_t even = 2; even < count; even += 2)
    bias += 1 / static_cast<double>(even + 1) - 1 / static_cast<double>(even);
  return bias;
}

/// The segments that are left out, since they touch a sample that is not finite.
class Gaps {
 public:
  Gaps(const Call& call, const Segments& segments)
      : call_(call), algebra_(call), segments_(segments), lost_(elementCount(segments.batchShape())) {}

  /// Counts those among some segments. Returns whether there are any.
  bool find(std::int64_t first, std::int64_t count) {
    // Each sample is counted with one block.
    const std::int64_t end =
        first + count == segments_.count ? segments_.length() : (first + count) * segments_.hop;
    for (std::size_t input = 0; input < call_.arrays.size(); ++input) {
      const Array lines = segments_.lines(call_, input);
      const double repeats =
          static_cast<double>(lines.size()) / static_cast<double>(call_.arrays[input].size());
      samples_ += countNonFinite(call_.backend,
                                 algebra_.backend.load(
                                     lines.sliced(-1, first * segments_.hop, end - first * segments_.hop),
                                     segments_.type, algebra_.quiet),
                                 algebra_.quiet) /
                  repeats;
    }
    const Array ones = algebra_.select(whole(first, count), algebra_.filled({}, DType::float32, 1), 0);
    const std::vector<double> kept = algebra_.values(algebra_.reduce(Reduction::sum, ones));
    for (std::size_t line = 0; line < lost_.size(); ++line) {
      lost_[line] += count - std::llround(kept[line]);
      if (std::llround(kept[line]) < count) blocks_.insert(first);
    }
    return blocks_.contains(first);
  }

  /// With `standIn` for the segments that are left out.
  Array masked(const Array& term, std::int64_t first, double standIn) const {
    if (!blocks_.contains(first)) return term;
    const MutableArray kept = call_.backend.allocate(term.shape(), term.type());
    call_.backend.select(whole(first, term.extent(-2)).withNewAxis(-1).withNewAxis(-1), term.parts(),
                         algebra_.filled({}, realType(term.type()), standIn), kept.parts(), algebra_.quiet);
    return kept;
  }

  /// For each line, of the segments before `end`.
  std::vector<std::int64_t> kept(std::int64_t end) const {
    std::vector<std::int64_t> counts = lost_;
    for (std::int64_t& count : counts) count = end - count;
    return counts;
  }

  void report() const {
    if (blocks_.empty()) return;
    const auto [fewest, most] = std::ranges::minmax(lost_);
    call_.findings["averages"] = segments_.count - most;
    if (const Value& freedom = lookUp(call_.outputs[0].attributes, "freedom"); freedom.isNumber())
      call_.findings["freedom"] =
          freedom.real() * (1 - static_cast<double>(most) / static_cast<double>(segments_.count));
    warnOfNonFiniteSamples(
        call_, samples_,
        fmt::format("so {}{} of the {} segments {} left out", fewest < most ? "up to " : "", most,
                    segments_.count, most == 1 ? "is" : "are"));
  }

 private:
  /// (batch…, segments)
  Array whole(std::int64_t first, std::int64_t count) const {
    Array all = algebra_.filled({}, DType::boolean, 1);
    for (std::size_t input = 0; input < call_.arrays.size(); ++input) {
      const Array samples =
          segments_.lines(call_, input)
              .sliced(-1, first * segments_.hop, (count - 1) * segments_.hop + segments_.size);
      const Array present =
          algebra_.map(Unary::isFinite, call_.backend.load(samples, segments_.type, algebra_.quiet));
      all =
          algebra_.map(Binary::minimum, all,
                       algebra_.reduce(Reduction::minimum, present.segmented(segments_.size, segments_.hop)));
    }
    return all;
  }

  const Call& call_;
  Algebra algebra_;
  const Segments& segments_;
  std::vector<std::int64_t> lost_;
  std::set<std::int64_t> blocks_;  ///< By their first segments.
  double samples_ = 0;
};

/// `array`, as (batch…, bins), over a number for each line.
Array dividedBy(const Algebra& algebra, const Array& array, const std::vector<double>& divisors) {
  const MutableArray quotient = algebra.backend.allocate(array.shape(), array.type());
  const Array each = arrayOf(divisors).reshaped(withExtent(array.shape(), -1, 1)).withNewAxis(-1);
  algebra.backend.map(Binary::divide, array.parts(),
                      algebra.backend.load(each, realType(array.type()), algebra.quiet), quotient.parts(),
                      algebra.quiet);
  return quotient;
}

/// Of the first quantity, whose mean is `mean`.
Array median(const Call& call, const Segments& segments, const BlockTerms& terms, const Gaps& gaps,
             const Array& mean, Progress progress) {
  const Algebra algebra(call);
  std::vector<std::int64_t> counts;
  std::vector<double> biases;
  for (const std::int64_t count : gaps.kept(segments.count)) {
    counts.insert(counts.end(), mean.extent(-1) * mean.parts().extent(-1), count);
    biases.push_back(medianBias(count));
  }
  QuantileFinder finder(counts, 0.5);
  do {
    for (std::int64_t first = 0; first < segments.count; first += segments.perBlock()) {
      const std::int64_t count = std::min(segments.perBlock(), segments.count - first);
      const Array term = gaps.masked(terms(first, count, false)[0], first, std::nan(""));
      const Array rows = call.backend.download(term, algebra.quiet).withAxisMoved(-2, 0).parts();
      finder.add(packedCopy(rows, DType::float64, algebra.quiet).data<double>(), count);
      progress.report(0.4 * static_cast<double>(first + count) / static_cast<double>(segments.count));
    }
    progress = progress.part(0.4, 1);
  } while (!finder.endPass());
  const MutableArray result = call.backend.allocate(mean.shape(), mean.type());
  call.backend.copy(arrayOf(finder.quantiles()).reshaped(result.parts().shape()), result.parts(),
                    algebra.quiet);
  return dividedBy(algebra, result, biases);
}

}  // namespace

BlockTerms powersOf(const SegmentSpectra& spectra) {
  return [&spectra](std::int64_t first, std::int64_t count, bool mayPool) {
    return std::vector{mayPool ? spectra.partSums(first, count) : Array(spectra.powers(first, count))};
  };
}

std::vector<Array> averaged(const Call& call, const Segments& segments, Average average,
                            const BlockTerms& terms, const Finish& finish) {
  const Algebra algebra(call);
  const Backend& backend = call.backend;
  const bool peak = average == Average::peak;
  const double share = average == Average::median ? 0.25 : 1;
  Gaps gaps(call, segments);
  const auto combined = [&](std::int64_t first, std::int64_t count, bool mayPool) {
    std::vector<Array> all = terms(first, count, mayPool);
    for (Array& term : all)
      term = algebra.reduce(peak ? Reduction::maximum : Reduction::sum,
                            gaps.masked(term, first, 0).withAxisMoved(-2, -1));
    return all;
  };
  std::vector<MutableArray> totals;
  const auto averagesOf = [&](std::int64_t end) {
    std::vector<double> divisors;
    for (const std::int64_t count : gaps.kept(end))
      divisors.push_back(static_cast<double>(peak ? std::min<std::int64_t>(count, 1) : count));
    std::vector<Array> averages;
    averages.reserve(totals.size());
    for (const MutableArray& total : totals) averages.push_back(dividedBy(algebra, total, divisors));
    return averages;
  };

  for (std::int64_t first = 0; first < segments.count; first += segments.perBlock()) {
    const std::int64_t end = std::min(first + segments.perBlock(), segments.count);
    std::vector<Array> parts = combined(first, end - first, !peak);
    // One bad sample spoils every bin, so one bin tells whether to look at the samples.
    if (countNonFinite(backend, parts[0].selected(-1, 0), algebra.quiet) > 0 && gaps.find(first, end - first))
      parts = combined(first, end - first, false);
    for (std::size_t index = 0; index < parts.size(); ++index) {
      // Millions of single-precision additions would stall, so totals are double where the device has it.
      const DType wide = algebra.wide(parts[index].type());
      if (first == 0) totals.push_back(algebra.filled(parts[index].shape(), wide));
      backend.map(peak ? Binary::maximum : Binary::add, totals[index],
                  backend.load(parts[index], wide, algebra.quiet), totals[index], algebra.quiet);
    }
    if ((end < segments.count || share < 1) && call.wantsPartial())
      call.publishPartial(finish(averagesOf(end)));
    call.progress.report(share * static_cast<double>(end) / static_cast<double>(segments.count));
  }

  const std::vector<Array> means = averagesOf(segments.count);
  requireSound(call, segments.type, segments.allLines(call), means);
  gaps.report();
  return finish(share < 1
                    ? std::vector{median(call, segments, terms, gaps, means[0], call.progress.part(share, 1))}
                    : means);
}

void requireWholeSegment(const Call& call, const Array& averages) {
  if (averages.size() > 0 &&
      countNonFinite(call.backend, averages, call.progress.quiet()) == static_cast<double>(averages.size()))
    throw InputError(
        settledBy("nperseg"),
        "every segment has a NaN or an infinite sample; give a shorter nperseg, or take lomb_scargle");
}

Description describePower(const Request& request, const Segments& segments) {
  const bool cross = request.inputs.size() == 2;
  Description output =
      segments.describeSpectrum(request, cross ? complexType(segments.type) : realType(segments.type));
  output.unit = segments.powerUnit(request.inputs.front().unit * request.inputs.back().unit);
  Kind::power(cross ? Kind::Form::cross : Kind::Form::plain).writeTo(output);
  return output;
}

Array asOutput(const Call& call, const Segments& segments, const Array& bins, double twinFactor) {
  return segments.arranged(orderedBins(call, segments, bins, call.outputs[0].type, twinFactor));
}

void warnIfSpoiled(const Call& call, const Array& result) {
  if (countNonFinite(call.backend, result, call.progress.quiet()) > 0)
    warnOfNonFiniteSamples(call, spoilsSpectra);
}

}  // namespace td
