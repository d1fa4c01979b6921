#include "engine/ops/models/polyadic/halves.h"

namespace td {

std::pair<Array, bool> halfCongruences(const Algebra& device, const Array& data, int samples,
                                       const PolyadicSettings& settings,
                                       const std::vector<Constraint>& constraints, const Loadings& whole,
                                       const Progress& progress) {
  const Algebra host = device.onHost();
  const std::int64_t rank = whole[0].extent(0);
  const MutableArray congruences = allocateOnHost({splitCount, data.rank() - 1, rank}, DType::float64);
  const auto reordered = [&](Loadings loadings, const Loadings& model) {
    const Array order = indexArray(counterparts(host, model, loadings, samples), {rank});
    for (Array& each : loadings) each = host.take(each.transposed(), order).transposed();
    return loadings;
  };
  bool converged = true;
  for (std::int64_t split = 0; split < splitCount; ++split) {
    std::vector<Loadings> halves;
    for (const bool isFirst : {true, false}) {
      std::vector<std::int64_t> chosen;
      for (std::int64_t sample = 0; sample < data.extent(samples); ++sample) {
        if ((sample % 4 == 0 || sample % 4 == split + 1) == isFirst) chosen.push_back(sample);
      }
      const Array half =
          device.take(data.withAxisMoved(samples, -1), indexArray(chosen, {std::ssize(chosen)}))
              .withAxisMoved(-1, samples);
      const PolyadicFitter fitter(device, half, settings, constraints);
      // What one half would warn of shows in the congruences.
      const PolyadicFit fit = fitter.best(rank, {}, [&](const PolyadicFit&) { progress.check(); });
      converged &= fit.converged;
      halves.push_back(reordered(fitter.componentsOf(fit).loadings, isFirst ? whole : halves[0]));
      progress.report(static_cast<double>(2 * split + std::ssize(halves)) / (2 * splitCount));
    }
    for (int axis = 0, place = 0; axis < data.rank(); ++axis) {
      if (axis == samples) continue;
      const Array cosines =
          host.reduce(Reduction::sum, host.map(Binary::multiply, halves[0][axis], halves[1][axis]));
      host.backend.map(Unary::absolute, cosines, congruences.selected(0, split).selected(0, place++),
                       host.quiet);
    }
  }
  return {congruences, converged};
}

}  // namespace td
