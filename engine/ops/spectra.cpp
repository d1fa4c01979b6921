#include <numbers>

#include "engine/ops/averaging.h"
#include "engine/ops/families.h"

namespace td {
namespace {

enum class Estimate { cross, coherence, transfer };

Description describePower(const Request& request) {
  const Segments segments(request);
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

Array welch(const Call& call) {
  const Segments segments(call);
  const SegmentSpectra spectra(call, segments, segments.lines(call));
  return averaged(
      call, segments,
      [&](std::int64_t first, std::int64_t count) {
        return std::vector{call["average"] == "mean" ? spectra.partSums(first, count)
                                                     : Array(spectra.powers(first, count))};
      },
      [&](const std::vector<Array>& averages) { return asOutput(call, segments, averages[0], 2); });
}

bool isAmplitude(const Request& request) {
  return request["scaling"] == "amplitude" || request["scaling"] == "rms";
}

Description describeSpectrum(const Request& request) {
  Description output = describePower(request);
  if (!isAmplitude(request)) return output;
  const Unit& unit = request.inputs[0].unit;
  output.unit = request["scaling"] == "rms" && !unit.empty() ? Unit(unit.text() + " rms") : unit;
  Kind kind = Kind::of(derivedFrom(request.inputs[0], output.type));
  kind.stated = true;
  kind.writeTo(output);
  return output;
}

Array spectrum(const Call& call) {
  const Segments segments(call);
  const Array bins = SegmentSpectra(call, segments, segments.lines(call)).transform(0, 1).selected(-2, 0);
  const MutableArray magnitudes = call.backend.allocate(bins.shape(), call.outputs[0].type);
  call.backend.map(isAmplitude(call) ? Unary::absolute : Unary::absoluteSquared, bins, magnitudes,
                   call.progress.quiet());
  if (isAmplitude(call)) warnIfSpoiled(call, magnitudes);
  if (!isAmplitude(call)) requireSound(call, segments, {magnitudes}, spoilsSpectra);
  return asOutput(call, segments, magnitudes, call["scaling"] == "rms" ? std::numbers::sqrt2 : 2);
}

Description describePair(Estimate estimate, const Request& request) {
  Description output = describePower(request);
  if (estimate == Estimate::cross) return output;
  output.unit = estimate == Estimate::transfer ? request.inputs[1].unit / request.inputs[0].unit : Unit();
  Kind::ratio(estimate == Estimate::transfer ? 1 : 2).writeTo(output);
  if (estimate == Estimate::coherence && request["nperseg"].isNone() && Segments(request).count == 1)
    throw InputError("the coherence of a single segment is 1 by construction; give a shorter nperseg");
  if (estimate == Estimate::coherence) output.type = realType(output.type);
  return output;
}

Array estimateOfPair(Estimate estimate, const Call& call, const Segments& segments) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const SegmentSpectra first(call, segments, segments.lines(call, 0));
  const SegmentSpectra second(call, segments, segments.lines(call, 1));
  const auto product = [&](const Array& left, const Array& right) {
    MutableArray result = backend.allocate(left.shape(), left.type());
    backend.map(Binary::multiplyConjugate, left, right, result, quiet);
    return result;
  };
  const auto terms = [&](std::int64_t start, std::int64_t count) {
    const Array x = first.transform(start, count);
    const Array y = second.transform(start, count);
    std::vector<Array> all{product(x, y)};
    if (estimate != Estimate::cross) all.emplace_back(product(x, x).parts().selected(-1, 0));
    if (estimate == Estimate::coherence) all.emplace_back(product(y, y).parts().selected(-1, 0));
    return all;
  };
  return averaged(call, segments, terms, [&](const std::vector<Array>& averages) {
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

Array comparePair(Estimate estimate, const Call& call) {
  Segments segments(call);
  if (estimate == Estimate::coherence && segments.count == 1)
    call.progress.warn("the coherence of a single segment is 1 by construction; use a shorter nperseg");
  try {
    return estimateOfPair(estimate, call, segments);
  } catch (const BeyondRange&) {
    // A ratio fits in single precision even where its terms do not.
    const DType wide = promote(segments.type, call.backend.widestReal());
    if (estimate == Estimate::cross || std::exchange(segments.type, wide) == wide) throw;
    return estimateOfPair(estimate, call, segments);
  }
}

Operation pairOperation(Estimate estimate, Operation operation) {
  operation.menu = "Transform/Two signals";
  operation.inputs = {"x", "y"};
  if (operation.parameters.empty()) operation.parameters = segmentParameters({}, {axisParameter()});
  if (estimate != Estimate::coherence) operation.plotOptions = {{"y_scale", "db"}};
  operation.infer = [estimate](const Request& request) {
    return std::vector{describePair(estimate, request)};
  };
  operation.run = [estimate](const Call& call) { return std::vector{comparePair(estimate, call)}; };
  return operation;
}

Parameter averageParameter(Value::List choices) {
  return {"average",
          "Average",
          ParameterType::choice,
          "How segments combine. The median resists bursts, and reads the input several times.",
          "mean",
          std::move(choices)};
}

}  // namespace

void addSpectra(OperationRegistry& registry) {
  registry.add({
      .name = "welch",
      .title = "Welch spectrum",
      .menu = "Transform",
      .description =
          "The power spectrum, averaged over overlapping windowed segments. One-sided for real input; "
          "two-sided, in rising frequency, for complex input.",
      .parameters = segmentParameters(
          {}, {powerScalingParameter(), axisParameter(), averageParameter({"mean", "median", "peak"})}),
      .stepName = "psd",
      .plotOptions = {{"y_scale", "db"}},
      .infer = [](const Request& request) { return std::vector{describePower(request)}; },
      .run = [](const Call& call) { return std::vector{welch(call)}; },
  });
  registry.add({
      .name = "spectrum",
      .title = "Amplitude spectrum",
      .menu = "Transform",
      .description =
          "The spectrum of the whole signal under one window, corrected so that a tone shows its own level.",
      .parameters = {windowParameter(),
                     {"scaling",
                      "Scaling",
                      ParameterType::choice,
                      "A tone's peak (V) or RMS value (V rms), its power (V²), or the power per unit of "
                      "frequency (V²/Hz).",
                      "amplitude",
                      {"amplitude", "rms", "power", "density"}},
                     {"nfft",
                      "FFT length",
                      ParameterType::integer,
                      "The signal is padded with zeros to this length.",
                      {},
                      {},
                      1},
                     detrendParameter(false),
                     axisParameter(),
                     rateParameter()},
      .stepName = "spectrum",
      .infer = [](const Request& request) { return std::vector{describeSpectrum(request)}; },
      .run = [](const Call& call) { return std::vector{spectrum(call)}; },
  });
  registry.add(pairOperation(
      Estimate::cross, {.name = "csd",
                        .title = "Cross spectrum",
                        .menu = {},
                        .description = "Pxy: the average of conj(X)·Y over overlapping windowed segments.",
                        .parameters = segmentParameters({}, {powerScalingParameter(), axisParameter(),
                                                             averageParameter({"mean", "median"})}),
                        .stepName = "cross"}));
  registry.add(pairOperation(
      Estimate::coherence,
      {.name = "coherence",
       .title = "Coherence",
       .menu = {},
       .description = "|Pxy|²/(Pxx·Pyy): the share of y's power that follows linearly from x, from 0 to 1.",
       .stepName = "coherence"}));
  registry.add(pairOperation(
      Estimate::transfer, {.name = "transfer_function",
                           .title = "Transfer function",
                           .menu = {},
                           .description = "Pxy/Pxx: the gain and phase from x to y, unbiased by noise on y.",
                           .stepName = "transfer"}));
}

}  // namespace td
