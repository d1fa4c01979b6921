// Spectra of two signals.
#include <utility>

#include "engine/operation/declaration.h"
#include "engine/ops/spectral/averaging.h"

namespace td {
namespace {

enum class Estimate { cross, coherence, transfer, response };
enum class Estimator { h1, h2, hv };

struct SpectrumOfPair : Recipe, Segmenting {
  Estimate estimate;
  Average average = Average::mean;
  Estimator estimator = Estimator::h1;

  explicit SpectrumOfPair(Estimate wanted) : estimate(wanted) {}

  void declare(Declaration& d) override {
    const char* menu = "Transform/Two signals";
    d.inputs({{"x"}, {"y"}});
    declareSegments(d);
    if (estimate == Estimate::cross) declarePowerScaling(d);
    declareAxis(d, axis);
    if (estimate == Estimate::coherence) {
      d.about("coherence", "Coherence", menu, "coherence",
              "|Pxy|²/(Pxx·Pyy): the share of y's power that follows linearly from x, from 0 to 1.");
      return d.alsoCalled({"mscohere"});
    }
    if (estimate != Estimate::response) d.plot("result", {{"y_scale", "db"}});
    if (estimate == Estimate::cross) {
      d.about("csd", "Cross spectrum", menu, "cross",
              "Pxy: the average of conj(X)·Y over overlapping windowed segments.");
      d.alsoCalled({"cross spectral density", "CPSD"});
      d.choice(average, "average", "Average", aboutAverages,
               {{"mean", Average::mean}, {"median", Average::median}})
          .folded();
      return;
    }
    d.choice(
        estimator, "estimator", "Estimator",
        "H1 = Pxy/Pxx is unbiased by noise on y, and H2 = Pyy/Pyx by noise on x. Hv is their geometric mean.",
        {{"H1", Estimator::h1}, {"H2", Estimator::h2}, {"Hv", Estimator::hv}});
    if (estimate == Estimate::transfer) {
      d.about("transfer_function", "Transfer function", menu, "transfer", "The gain and phase from x to y.");
      return d.alsoCalled({"H1", "H2", "Hv", "tfestimate"});
    }
    d.about("frequency_response", "Frequency response", menu, "frf",
            "The transfer function from x to y with its coherence, drawn as magnitude, phase and coherence "
            "on one linked axis.");
    d.alsoCalled({"FRF", "Bode"});
    d.outputs({"response", "coherence"});
    d.plot("response", {{"y_scale", "db"}, {"linked", true}});
    d.plot("response", {{"part", "phase"}, {"linked", true}});
    d.plot("coherence", {{"y_range", Value::List{0, 1.05}}, {"y_label", "coherence"}, {"linked", true}});
  }

  bool givesCoherence() const { return estimate == Estimate::coherence || estimate == Estimate::response; }
  bool needsCoherence() const { return givesCoherence() || estimator != Estimator::h1; }

  Plan plan(const Request& request) override {
    const bool sizeIsGiven = size.has_value();
    const Segments segments(request, *this);
    if (needsCoherence() && !sizeIsGiven && segments.count == 1)
      throw InputError("the coherence of a single segment is 1 by construction; give a shorter nperseg");
    const Description cross = describePower(request, segments);
    const auto ratio = [&](DType type, const Unit& unit, int order) {
      Description output = cross;
      std::tie(output.type, output.unit) = std::pair(type, unit);
      Kind::ratio(order).writeTo(output);
      return output;
    };
    std::vector<Description> outputs;
    if (estimate == Estimate::cross) outputs = {cross};
    if (estimate >= Estimate::transfer)
      outputs = {ratio(cross.type, request.inputs[1].unit / request.inputs[0].unit, 1)};
    if (givesCoherence()) outputs.push_back(ratio(realType(cross.type), {}, 2));
    return {outputs, [=, this](const Call& call) { return compare(call, segments); }};
  }

  std::vector<Array> compare(const Call& call, Segments segments) const {
    if (needsCoherence() && segments.count == 1)
      call.progress.warn(Code::illConditioned,
                         "the coherence of a single segment is 1 by construction; use a shorter nperseg",
                         "nperseg");
    try {
      return estimated(call, segments);
    } catch (const InputError& error) {
      if (error.code() != Code::beyondRange) throw;
      // A ratio fits in single precision even where its terms do not.
      const DType wide = promote(segments.type, call.backend.widestReal());
      if (estimate == Estimate::cross || std::exchange(segments.type, wide) == wide) throw;
      return estimated(call, segments);
    }
  }

  std::vector<Array> estimated(const Call& call, const Segments& segments) const {
    const Algebra algebra(call);
    const SegmentSpectra first(call, segments, segments.lines(call, 0));
    const SegmentSpectra second(call, segments, segments.lines(call, 1));
    const auto realProduct = [&](const Array& left, const Array& right) -> Array {
      return algebra.map(Binary::multiplyConjugate, left, right).parts().selected(-1, 0);
    };
    const auto terms = [&](std::int64_t start, std::int64_t count, bool /*mayPool*/) {
      const Array x = first.transform(start, count);
      const Array y = second.transform(start, count);
      std::vector<Array> all{algebra.map(Binary::multiplyConjugate, x, y)};
      if (estimate != Estimate::cross) all.push_back(realProduct(x, x));
      if (needsCoherence()) all.push_back(realProduct(y, y));
      return all;
    };
    const auto over = [&](const Array& complex, const Array& real) {
      MutableArray ratio = call.backend.allocate(real.shape(), complex.type());
      call.backend.map(Binary::divide, complex.parts(), real.withNewAxis(-1), ratio.parts(), algebra.quiet);
      return ratio;
    };
    return averaged(
        call, segments, average, terms, [&](const std::vector<Array>& averages) -> std::vector<Array> {
          if (estimate == Estimate::cross) return {asOutput(call, segments, averages[0], 2)};
          Array transfer = over(averages[0], averages[1]);
          if (!needsCoherence()) return {asOutput(call, segments, transfer, 1)};
          // As (Pxy/Pxx)·conj(Pxy/Pyy), in which no fourth power can overflow.
          const Array coherence = realProduct(transfer, over(averages[0], averages[2]));
          if (estimator != Estimator::h1)
            transfer =
                over(transfer, estimator == Estimator::h2 ? coherence : algebra.map(Unary::sqrt, coherence));
          std::vector<Array> results;
          if (estimate != Estimate::coherence) results = {asOutput(call, segments, transfer, 1)};
          if (givesCoherence())
            results.push_back(
                segments.arranged(orderedBins(call, segments, coherence, call.outputs.back().type, 1)));
          return results;
        });
  }
};

const Family spectraOfPairs(12, [](OperationRegistry& registry) {
  for (const auto estimate : {Estimate::cross, Estimate::coherence, Estimate::transfer, Estimate::response})
    registry.add(operationOf<SpectrumOfPair>(estimate));
});

}  // namespace
}  // namespace td
