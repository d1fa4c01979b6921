#include <numbers>

#include "engine/operation/declaration.h"
#include "engine/ops/spectral/averaging.h"

namespace td {
namespace {

enum class Estimate { cross, coherence, transfer };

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

constexpr const char* aboutAverages =
    "How segments combine. The median resists bursts, and reads the input several times.";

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
    return {describePower(request, segments), [=, this](const Call& call) {
              const SegmentSpectra spectra(call, segments, segments.lines(call));
              return averaged(call, segments, average, powersOf(spectra),
                              [&](const std::vector<Array>& averages) {
                                return asOutput(call, segments, averages[0], 2);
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

Array estimateOfPair(Estimate estimate, Average average, const Call& call, const Segments& segments) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const SegmentSpectra first(call, segments, segments.lines(call, 0));
  const SegmentSpectra second(call, segments, segments.lines(call, 1));
  const auto product = [&](const Array& left, const Array& right) {
    MutableArray result = backend.allocate(left.shape(), left.type());
    backend.map(Binary::multiplyConjugate, left, right, result, quiet);
    return result;
  };
  const auto terms = [&](std::int64_t start, std::int64_t count, bool /*mayPool*/) {
    const Array x = first.transform(start, count);
    const Array y = second.transform(start, count);
    std::vector<Array> all{product(x, y)};
    if (estimate != Estimate::cross) all.emplace_back(product(x, x).parts().selected(-1, 0));
    if (estimate == Estimate::coherence) all.emplace_back(product(y, y).parts().selected(-1, 0));
    return all;
  };
  return averaged(call, segments, average, terms, [&](const std::vector<Array>& averages) {
    if (estimate == Estimate::cross) return asOutput(call, segments, averages[0], 2);
    const auto over = [&](const Array& power) {
      MutableArray ratio = backend.allocate(power.shape(), averages[0].type());
      backend.map(Binary::divide, averages[0].parts(), power.withNewAxis(-1), ratio.parts(), quiet);
      return ratio;
    };
    // Coherence as (Pxy/Pxx)·conj(Pxy/Pyy), in which no fourth power can overflow.
    const Array transfer = over(averages[1]);
    return asOutput(call, segments,
                    estimate == Estimate::transfer
                        ? transfer
                        : product(transfer, over(averages[2])).parts().selected(-1, 0),
                    1);
  });
}

Array comparePair(Estimate estimate, Average average, const Call& call, Segments segments) {
  if (estimate == Estimate::coherence && segments.count == 1)
    call.progress.warn(Code::illConditioned,
                       "the coherence of a single segment is 1 by construction; use a shorter nperseg",
                       "nperseg");
  try {
    return estimateOfPair(estimate, average, call, segments);
  } catch (const InputError& error) {
    if (error.code() != Code::beyondRange) throw;
    // A ratio fits in single precision even where its terms do not.
    const DType wide = promote(segments.type, call.backend.widestReal());
    if (estimate == Estimate::cross || std::exchange(segments.type, wide) == wide) throw;
    return estimateOfPair(estimate, average, call, segments);
  }
}

struct SpectrumOfPair : Recipe, Segmenting {
  Estimate estimate;
  Average average = Average::mean;

  explicit SpectrumOfPair(Estimate wanted) : estimate(wanted) {}

  void declare(Declaration& d) override {
    const char* menu = "Transform/Two signals";
    d.inputs({{"x"}, {"y"}});
    declareSegments(d);
    if (estimate == Estimate::cross) declarePowerScaling(d);
    declareAxis(d, axis);
    if (estimate != Estimate::coherence) d.plot("result", {{"y_scale", "db"}});
    if (estimate == Estimate::cross) {
      d.about("csd", "Cross spectrum", menu, "cross",
              "Pxy: the average of conj(X)·Y over overlapping windowed segments.");
      d.alsoCalled({"cross spectral density", "CPSD"});
      d.choice(average, "average", "Average", aboutAverages,
               {{"mean", Average::mean}, {"median", Average::median}})
          .folded();
    } else if (estimate == Estimate::coherence) {
      d.about("coherence", "Coherence", menu, "coherence",
              "|Pxy|²/(Pxx·Pyy): the share of y's power that follows linearly from x, from 0 to 1.");
      d.alsoCalled({"mscohere"});
    } else {
      d.about("transfer_function", "Transfer function", menu, "transfer",
              "Pxy/Pxx: the gain and phase from x to y, unbiased by noise on y.");
      d.alsoCalled({"FRF", "frequency response", "H1", "Bode", "tfestimate"});
    }
  }

  Plan plan(const Request& request) override {
    const bool sizeIsGiven = size.has_value();
    const Segments segments(request, *this);
    Description output = describePower(request, segments);
    if (estimate != Estimate::cross) {
      output.unit = estimate == Estimate::transfer ? request.inputs[1].unit / request.inputs[0].unit : Unit();
      Kind::ratio(estimate == Estimate::transfer ? 1 : 2).writeTo(output);
    }
    if (estimate == Estimate::coherence && !sizeIsGiven && segments.count == 1)
      throw InputError("the coherence of a single segment is 1 by construction; give a shorter nperseg");
    if (estimate == Estimate::coherence) output.type = realType(output.type);
    return {output, [=, this](const Call& call) { return comparePair(estimate, average, call, segments); }};
  }
};

const Family spectra(10, [](OperationRegistry& registry) {
  registry.add(operationOf<Welch>());
  registry.add(operationOf<AmplitudeSpectrum>());
  for (const auto estimate : {Estimate::cross, Estimate::coherence, Estimate::transfer})
    registry.add(operationOf<SpectrumOfPair>(estimate));
});

}  // namespace
}  // namespace td
