#include <numbers>

#include "engine/operation/declaration.h"
#include "engine/ops/spectral/averaging.h"
#include "engine/tensor/confidence.h"

namespace td {
namespace {

struct Welch : Recipe, Segmenting {
  Average average = Average::mean;

  void declare(Declaration& d) override {
    d.about("welch", "Welch spectrum", "Transform", "psd",
            "The power spectrum, averaged over overlapping windowed segments. One-sided for real input; "
            "two-sided, in rising frequency, for complex input.");
    d.alsoCalled({"PSD", "power spectral density", "periodogram", "autospectrum", "pwelch"});
    declareSegments(d);
    declarePowerScaling(d);
    declareAxis(d, axis);
    d.choice(average, "average", "Average", aboutAverages,
             {{"mean", Average::mean}, {"median", Average::median}, {"peak", Average::peak}})
        .folded();
    d.plot("result", {{"y_scale", "db"}});
  }

  Plan plan(const Request& request) override {
    const Segments segments(request, *this);
    Description output = describePower(request, segments);
    if (average == Average::mean)
      output.attributes["freedom"] = segments.window.freedom(segments.size, segments.hop, segments.count);
    return {output, [=, this](const Call& call) {
              const SegmentSpectra spectra(call, segments, segments.lines(call));
              return averaged(call, segments, average, powersOf(spectra),
                              [&](const std::vector<Array>& averages) {
                                return std::vector{asOutput(call, segments, averages[0], 2)};
                              });
            }};
  }
};

struct AmplitudeSpectrum : Recipe, Segmenting {
  enum class Scaling { amplitude, rms, power, density } scaling = Scaling::amplitude;

  AmplitudeSpectrum() { trend = Trend::none; }

  void declare(Declaration& d) override {
    d.about(
        "spectrum", "Amplitude spectrum", "Transform", "spectrum",
        "The spectrum of the whole signal under one window, corrected so that a tone shows its own level.");
    d.alsoCalled({"magnitude spectrum", "linear spectrum"});
    declareWindow(d, window);
    d.choice(
        scaling, "scaling", "Scaling",
        "A tone's peak (V) or RMS value (V rms), its power (V²), or the power per unit of frequency (V²/Hz).",
        {{"amplitude", Scaling::amplitude},
         {"rms", Scaling::rms},
         {"power", Scaling::power},
         {"density", Scaling::density}});
    d.parameter(transformLength, "nfft", "FFT length", "The signal is padded with zeros to this length.")
        .atLeast(1)
        .in(Quantity::samples)
        .folded();
    declareTrend(d);
    declareAxis(d, axis);
    declareRate(d, rate);
  }

  Plan plan(const Request& request) override {
    density = scaling == Scaling::density;
    const Segments segments(request, *this, true);
    Description output = describePower(request, segments);
    const bool amplitude = scaling <= Scaling::rms;
    if (amplitude) {
      const Unit& unit = request.inputs[0].unit;
      output.unit = scaling == Scaling::rms ? unit.withRms() : unit;
      output.attributes["scaling"] = scaling == Scaling::rms || !segments.oneSided ? "rms" : "amplitude";
      if (request.inputs[0].isPower()) output.attributes["of_power"] = true;
      markAsDifference(output);
      Kind kind = Kind::of(derivedFrom(request.inputs[0], output.type));
      kind.stated = true;
      kind.writeTo(output);
    }
    return {output, [=, this](const Call& call) {
              const Array bins =
                  SegmentSpectra(call, segments, segments.lines(call)).transform(0, 1).selected(-2, 0);
              const MutableArray magnitudes = call.backend.allocate(bins.shape(), call.outputs[0].type);
              call.backend.map(amplitude ? Unary::absolute : Unary::absoluteSquared, bins, magnitudes,
                               call.progress.quiet());
              amplitude ? warnIfSpoiled(call, magnitudes)
                        : requireSound(call, segments, {magnitudes}, spoilsSpectra);
              return asOutput(call, segments, magnitudes, scaling == Scaling::rms ? std::numbers::sqrt2 : 2);
            }};
  }
};

struct Confidence : Recipe {
  double level = 0.95;

  void declare(Declaration& d) override {
    d.about("confidence", "Confidence band", "Measure", "band",
            "The ends of the interval that holds the true spectrum of noise, around an averaged one.");
    d.alsoCalled({"error bars", "uncertainty", "chi-square"});
    d.parameter(level, "level", "Level", "The probability that it does so at each frequency.").positive();
    d.outputs({"low", "high"});
  }

  Plan plan(const Request& request) override {
    const auto ends = confidenceEnds(request.inputs[0], level);
    Description output = request.inputs[0];
    output.type = fractionalType(output.type);
    output.attributes.erase("freedom");
    return {{output, output}, [=](const Call& call) {
              const Binary function = call.inputs[0].isLevel() ? Binary::add : Binary::multiply;
              return std::vector<Array>{Algebra(call).map(function, call.arrays[0], ends.first),
                                        Algebra(call).map(function, call.arrays[0], ends.second)};
            }};
  }
};

const Family spectra(10, [](OperationRegistry& registry) {
  registry.add(operationOf<Welch>());
  registry.add(operationOf<AmplitudeSpectrum>());
});
const Family confidenceBands(96,
                             [](OperationRegistry& registry) { registry.add(operationOf<Confidence>()); });

}  // namespace
}  // namespace td
