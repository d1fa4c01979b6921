#include "engine/ops/spectral/averaging.h"

#include <algorithm>

#include "engine/ops/spectral/median_finder.h"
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

}  // namespace

Array averaged(const Call& call, const Segments& segments, Average average, const BlockTerms& terms,
               const Finish& finish) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const bool peak = average == Average::peak;
  const double share = average == Average::median ? 0.25 : 1;
  const Shape shape = segments.batchShape({segments.bins()});
  std::vector<MutableArray> totals;
  const auto averagesOf = [&](std::int64_t count) {
    std::vector<Array> averages;
    for (const MutableArray& total : totals) {
      const MutableArray quotient = backend.allocate(shape, total.type());
      backend.map(Binary::divide, total.parts(), peak ? 1 : static_cast<double>(count), quotient.parts(),
                  quiet);
      averages.emplace_back(quotient);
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
  requireSound(call, segments, means, spoilsSpectra);
  return finish(share < 1 ? std::vector{median(call, segments, terms, means[0], call.progress.part(share, 1))}
                          : means);
}

void warnIfSpoiled(const Call& call, const Array& result) {
  if (countNonFinite(call.backend, result, call.progress.quiet()) > 0)
    warnOfNonFiniteSamples(call, spoilsSpectra);
}

}  // namespace td
