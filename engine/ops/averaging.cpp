#include "engine/ops/averaging.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/ops/algebra.h"
#include "engine/ops/median_finder.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

constexpr std::string_view spoilsSpectra = "and so is each spectrum that includes one";

/// The expected median of `count` exponential variables of mean 1.
double medianBias(std::int64_t count) {
  double bias = 1;
  for (std::int64_t even = 2; even < count; even += 2)
    bias += 1 / static_cast<double>(even + 1) - 1 / static_cast<double>(even);
  return bias;
}

/// Of the first quantity, whose mean is `mean`.
Array median(const Call& call, const Segments& segments, const BlockTerms& terms, const Array& mean,
             Progress progress) {
  const Progress quiet = progress.quiet();
  MedianFinder finder(segments.count, mean.parts().size());
  do {
    for (std::int64_t first = 0; first < segments.count; first += segments.perBlock()) {
      const std::int64_t count = std::min(segments.perBlock(), segments.count - first);
      const Array rows = call.backend.download(terms(first, count)[0], quiet).withAxisMoved(-2, 0).parts();
      finder.add(packedCopy(rows, DType::float64, quiet).data<double>(), count);
      progress.report(0.4 * static_cast<double>(first + count) / static_cast<double>(segments.count));
    }
    progress = progress.part(0.4, 1);
  } while (!finder.endPass());
  const MutableArray result = call.backend.allocate(mean.shape(), mean.type());
  call.backend.copy(arrayOf(finder.medians()).reshaped(result.parts().shape()), result.parts(), quiet);
  call.backend.map(Binary::divide, result.parts(), medianBias(segments.count), result.parts(), quiet);
  return result;
}

/// The size of each line of each quantity, in one download.
std::vector<double> peaksOf(const Call& call, const std::vector<Array>& powers) {
  const Algebra algebra(call);
  const Shape batch = powers[0].selected(-1, 0).shape();
  const MutableArray peaks =
      call.backend.allocate({std::ssize(powers), elementCount(batch)}, realType(powers[0].type()));
  for (std::int64_t index = 0; index < std::ssize(powers); ++index) {
    const Array& power = powers[index];
    call.backend.copy(
        isComplex(power.type()) ? algebra.norms(power) : algebra.reduce(Reduction::maximum, power),
        peaks.selected(0, index).reshaped(batch), algebra.quiet);
  }
  return algebra.values(peaks);
}

/// Under a peak this low, the weaker bins of a spectrum lose their digits. A ratio needs those of every bin,
/// and is held to that where it can start again in double precision.
double lowestPeak(const Call& call, const Segments& segments, bool ratio) {
  if (realType(segments.type) == DType::float64) return 1024 * std::numeric_limits<double>::min();
  const double margin =
      ratio && call.backend.supports(DType::float64) ? std::pow(epsilonOf(segments.type), -2) : 1024;
  return margin * std::numeric_limits<float>::min();
}

bool areSound(const std::vector<double>& peaks, double lowest) {
  return std::ranges::all_of(peaks, [&](double peak) { return peak >= lowest && std::isfinite(peak); });
}

}  // namespace

bool isSound(const Call& call, const Segments& segments, const std::vector<Array>& powers) {
  return areSound(peaksOf(call, powers), lowestPeak(call, segments, powers.size() > 1));
}

void requireSound(const Call& call, const Segments& segments, const std::vector<Array>& powers) {
  const bool ratio = powers.size() > 1;
  const std::vector<double> peaks = peaksOf(call, powers);
  const double lowest = lowestPeak(call, segments, ratio);
  if (areSound(peaks, lowest)) return;

  // Silence, a constant and NaN all give such a spectrum, and rightly.
  const Algebra algebra(call);
  std::vector<std::vector<double>> levels;
  for (std::size_t input = 0; input < call.arrays.size(); ++input) {
    Array lines = segments.lines(call, input);
    if (!call.backend.supports(fractionalType(lines.type())))
      lines = call.backend.load(lines, segments.type, algebra.quiet);
    levels.push_back(algebra.values(
        execute(operationNamed("rms"), {Tensor(lines)}, {{"axis", -1}}, call.backend.name(), algebra.quiet)[0]
            .array()));
  }
  bool spoiled = false;
  for (std::size_t index = 0; index < peaks.size(); ++index) {
    const double x = levels.front()[index % levels[0].size()];
    const double y = levels.back()[index % levels[0].size()];
    spoiled |= !std::isfinite(x) || !std::isfinite(y);
    if (!std::isfinite(x) || !std::isfinite(y)) continue;
    const double level = ratio ? std::min(x, y) : std::sqrt(x) * std::sqrt(y);
    const bool tiny =
        peaks[index] < lowest && level > 0 && level < std::sqrt(lowest) / epsilonOf(segments.type);
    if (!tiny && std::isfinite(peaks[index])) continue;
    throw BeyondRange("the power of values around {:.0e} is too {} for {}; {} first",
                      tiny ? level : std::max(x, y), tiny ? "small" : "large",
                      nameOf(realType(segments.type)),
                      realType(segments.type) == DType::float32 ? R"(convert them with astype(x, "float64"))"
                                                                : "scale them with with_unit");
  }
  if (spoiled) warnOfNonFiniteSamples(call, spoilsSpectra);
}

Array averaged(const Call& call, const Segments& segments, const BlockTerms& terms, const Finish& finish) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const bool peak = call["average"] == "peak";
  const double share = call["average"] == "median" ? 0.25 : 1;
  const Shape shape = segments.batchShape({segments.bins()});
  std::vector<MutableArray> totals;
  const auto averagesOf = [&](std::int64_t count) {
    std::vector<Array> averages;
    for (const MutableArray& total : totals) {
      const MutableArray average = backend.allocate(shape, total.type());
      backend.map(Binary::divide, total.parts(), peak ? 1 : static_cast<double>(count), average.parts(),
                  quiet);
      averages.emplace_back(average);
    }
    return averages;
  };

  for (std::int64_t first = 0; first < segments.count; first += segments.perBlock()) {
    const std::int64_t end = std::min(first + segments.perBlock(), segments.count);
    std::size_t index = 0;
    for (const Array& term : terms(first, end - first)) {
      const MutableArray reduced = backend.allocate(shape, term.type());
      backend.reduce(peak ? Reduction::maximum : Reduction::sum, term.withAxisMoved(-2, -1), reduced, quiet);
      // Millions of single-precision additions would stall, so totals are double where the device has it.
      const DType wide =
          backend.supports(DType::float64) ? promote(term.type(), DType::float64) : term.type();
      if (first == 0) {
        totals.push_back(backend.copyOf(reduced, wide, quiet));
        continue;
      }
      const MutableArray& total = totals[index++];
      backend.map(peak ? Binary::maximum : Binary::add, total, backend.load(reduced, wide, quiet), total,
                  quiet);
    }
    if ((end < segments.count || share < 1) && call.wantsPartial())
      call.publishPartial({finish(averagesOf(end))});
    call.progress.report(share * static_cast<double>(end) / static_cast<double>(segments.count));
  }

  const std::vector<Array> means = averagesOf(segments.count);
  requireSound(call, segments, means);
  return finish(share < 1 ? std::vector{median(call, segments, terms, means[0], call.progress.part(share, 1))}
                          : means);
}

void warnIfSpoiled(const Call& call, const Array& result) {
  if (countNonFinite(call.backend, result, call.progress.quiet()) > 0)
    warnOfNonFiniteSamples(call, spoilsSpectra);
}

}  // namespace td
