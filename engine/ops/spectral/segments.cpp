#include "engine/ops/spectral/segments.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/device/device.h"
#include "engine/operation/fourier_axes.h"
#include "engine/operation/shift.h"

namespace td {
namespace {

std::int64_t defaultSize(std::int64_t samples) {
  constexpr std::uint64_t longest = 8192;
  if (samples < 16) return samples;  // An eighth would be a single sample, which has no spectrum.
  return static_cast<std::int64_t>(
      std::min(std::bit_floor(static_cast<std::uint64_t>(samples / 8)), longest));
}

/// Of signals that have one rate and length. An offset would pass for a delay between them.
void requireSameTimes(const Axis& first, const Axis& second) {
  const double scale =
      first.unit.empty() || second.unit.empty() ? 1 : sizeOfUnit(second.unit) / sizeOfUnit(first.unit);
  const double slack = (first.uneven || second.uneven ? 0.5 : 1e-3) * std::abs(first.samplingInterval()) +
                       1e-15 * std::abs(first.coordinate(0));
  if (std::abs(first.coordinate(0) - second.coordinate(0) * scale) > slack ||
      first.samplingInterval() * second.samplingInterval() < 0) {
    throw InputError(
        "the signals cover different ranges ({}; {}); select the same one of both, or calibrate the start",
        summaryText(first), summaryText(second));
  }
}

Array scaledTaper(const Call& call, const Segments& segments) {
  const Reservation room(bytesFor<double>(segments.size));
  std::vector<double> weights = segments.window.weights(segments.size);
  const double divisor = windowDivisor(weights, segments.density, segments.rate());
  for (double& weight : weights) weight /= divisor;
  return call.backend.load(arrayOf(weights), segments.fused ? realType(segments.type) : segments.type,
                           call.progress.quiet());
}

}  // namespace

void Segmenting::declareSegments(Declaration& d) {
  declareRate(d, rate);
  declareWindow(d, window);
  d.parameter(size, "nperseg", "Segment",
              "Samples per segment. By default the largest power of two within N/8 and 8192.")
      .atLeast(1)
      .in(Quantity::samples);
  d.parameter(overlap, "noverlap", "Overlap", "Samples that neighbouring segments share. By default half.")
      .atLeast(0)
      .in(Quantity::samples)
      .folded();
  d.parameter(transformLength, "nfft", "FFT length", "Each segment is padded with zeros to this length.")
      .atLeast(1)
      .in(Quantity::samples)
      .folded();
  declareTrend(d);
}

void Segmenting::declareTrend(Declaration& d) {
  d.choice(trend, "detrend", "Detrend",
           std::string("What is removed from each segment: its mean, its best line, or nothing.") +
               (trend ? ""
                      : " By default the mean, but nothing from complex samples, where that is the carrier."),
           {{"constant", Trend::constant}, {"linear", Trend::linear}, {false, Trend::none}})
      .folded();
}

void Segmenting::declarePowerScaling(Declaration& d) {
  d.choice(
      density, "scaling", "Scaling",
      "Power per unit of frequency (density, for noise), or the power in each bin (spectrum, for tones).",
      {{"density", true}, {"spectrum", false}});
}

Segments::Segments(const Request& request, Segmenting& settings, bool whole)
    : Signals(request.inputs, settings.axis, settings.rate),
      window(settings.window),
      windowName(window.fixedLength() > 0 ? Value("custom") : settings.window),
      trend(settings.trend.value_or(isComplex(type) ? Trend::none : Trend::constant)),
      size(whole ? length()
                 : settings.size.value_or(window.fixedLength() > 0 ? window.fixedLength()
                                                                   : defaultSize(length()))),
      hop(size - settings.overlap.value_or(size / 2)),
      transformLength(settings.transformLength.value_or(size)),
      oneSided(!isComplex(type)),
      density(settings.density),
      blockScale(request.backend.blockScale()) {
  if (std::ranges::any_of(request.inputs, &Description::isLevel))
    throw InputError("the input is in decibels; take the spectrum of the signal itself");
  if (sampled.back().size != length())
    throw InputError("the signals have {} and {} samples; slice them to the same length", length(),
                     sampled.back().size);
  if (sampled.size() == 2) {
    requireSameCarrier(request.inputs[0], request.inputs[1]);
    if (calibrated[0] && calibrated[1]) requireSameTimes(sampled[0], sampled[1]);
  }
  window.requireLength(size);
  if (size > length())
    throw InputError(concerning("nperseg"), "a segment of {} is longer than the {} samples of the input",
                     size, length());
  if (hop < 1)
    throw InputError(concerning("noverlap"), "{} must be less than the segment of {}", size - hop, size);
  if (transformLength < size)
    throw InputError(concerning("nfft"), "{} is less than the segment of {}", transformLength, size);
  count = (length() - size) / hop + 1;
  fused = request.backend.fused() && transformLength <= FusedKernels::longestSegment &&
          elementCount(batchShape()) > 0;
  std::tie(settings.size, settings.overlap, settings.transformLength, settings.trend) =
      std::tuple(size, size - hop, transformLength, trend);
}

std::int64_t Segments::perBlock() const {
  // The block and its spectra stay in the cache from one primitive to the next. In one pass, a block only
  // has to be long enough to share out.
  const std::int64_t samplesPerBlock = blockScale << (fused ? 19 : 17);
  return std::clamp<std::int64_t>(
      samplesPerBlock / std::max<std::int64_t>(elementCount(batchShape({transformLength})), 1), 1, count);
}

Description Segments::describeSpectrum(const Request& request, DType resultType) const {
  Axis frequency{.name = frequencyName(sampled[0]),
                 .size = bins(),
                 .unit = frequencyUnit(sampled[0]),
                 .spacing = binSpacing(sampled[0], transformLength)};
  if (!oneSided) {
    const Value::Map attributes = sharedAttributes(request.inputs);
    frequency.first = -(frequency.size / 2);
    const Value& carrier = lookUp(attributes, "carrier");
    if (carrier.isNumber() && frequency.unit.inHertz()) frequency.base = carrier.real();
  }
  const Window::Sums sums = window.sums(size);
  if ((density ? sums.squares : sums.weights) == 0)
    throw InputError(concerning("window"), "its weights sum to zero");
  Description output = describe(request, frequency, resultType);
  output.attributes.insert(
      {{"resolution", frequency.spacing},
       {"enbw", rate() * sums.squares / (sums.weights * sums.weights)},
       {"averages", count},
       {"window", windowName},
       {"detrend",
        trend == Trend::none ? Value(false) : Value(trend == Trend::linear ? "linear" : "constant")},
       {"nperseg", size}});
  return output;
}

Unit Segments::powerUnit(const Unit& product) const {
  return density ? product / frequencyUnit(sampled[0]) : product;
}

double windowDivisor(const std::vector<double>& weights, bool density, double rate) {
  // In extended precision, since a window may be as long as the recording.
  if (!density) return static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
  return std::sqrt(
      rate * static_cast<double>(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0L)));
}

SegmentSpectra::SegmentSpectra(const Call& call, const Segments& segments, Array lines)
    : call_(call), segments_(segments), lines_(std::move(lines)), taper_(scaledTaper(call, segments)) {}

Array SegmentSpectra::samples(std::int64_t start, std::int64_t length) const {
  // A block fits the cache, and so is too short to read well, or to decompress on several cores.
  constexpr std::int64_t bytesPerRead = 8 << 20;
  const std::int64_t wanted =
      bytesPerRead / std::max<std::int64_t>(byteCount(segments_.batchShape(), lines_.type()), 1);
  if (!lines_.isInFile() || wanted < 2 * length) return lines_.sliced(-1, start, length);
  if (!stretch_ || start < stretchStart_ || start + length > stretchStart_ + stretch_->extent(-1)) {
    stretch_.reset();
    stretch_ =
        onHost(lines_.sliced(-1, start, std::min(wanted, lines_.extent(-1) - start)), call_.progress.quiet());
    stretchStart_ = start;
  }
  return stretch_->sliced(-1, start - stretchStart_, length);
}

Array SegmentSpectra::frames(std::int64_t first, std::int64_t count) const {
  return call_.backend
      .load(samples(first * segments_.hop, (count - 1) * segments_.hop + segments_.size), segments_.type,
            call_.progress.quiet())
      .segmented(segments_.size, segments_.hop);
}

void SegmentSpectra::fuse(const Array& frames, std::int64_t pool, double twinFactor,
                          const MutableArray& output) const {
  call_.backend.fused()->transformSegments(
      frames, {segments_.trend, taper_, segments_.transformLength, pool, twinFactor}, output,
      call_.progress.quiet());
}

Array SegmentSpectra::transform(std::int64_t first, std::int64_t count) const {
  const Backend& backend = call_.backend;
  const Progress quiet = call_.progress.quiet();
  Array samples = frames(first, count);
  const MutableArray spectra =
      backend.allocate(segments_.batchShape({count, segments_.bins()}), complexType(segments_.type));
  if (segments_.fused) {
    fuse(samples, 1, 1, spectra);
    return spectra;
  }
  const MutableArray padded =
      backend.allocate(segments_.batchShape({count, segments_.transformLength}), segments_.type);
  if (segments_.transformLength > segments_.size) backend.fill(padded, 0, quiet);
  const MutableArray prepared = padded.sliced(-1, 0, segments_.size);
  if (segments_.trend != Trend::none) {
    removeTrend(backend, samples, prepared,
                segments_.trend == Trend::linear ? std::optional(Axis{.size = segments_.size}) : std::nullopt,
                quiet);
    samples = prepared;
  }
  backend.map(Binary::multiply, samples, taper_, prepared, quiet);
  backend.fft({segments_.oneSided ? FftKind::realToComplex : FftKind::forward, {padded.rank() - 1}}, padded,
              spectra, quiet);
  return spectra;
}

MutableArray SegmentSpectra::powers(std::int64_t first, std::int64_t count) const {
  MutableArray power =
      call_.backend.allocate(segments_.batchShape({count, segments_.bins()}), realType(segments_.type));
  if (segments_.fused) {
    fuse(frames(first, count), 1, 1, power);
  } else {
    call_.backend.map(Unary::absoluteSquared, transform(first, count), power, call_.progress.quiet());
  }
  return power;
}

Array SegmentSpectra::partSums(std::int64_t first, std::int64_t count) const {
  if (!segments_.fused) return powers(first, count);
  // Enough rows to share out, and few enough that adding them up is little work.
  constexpr std::int64_t wantedRows = 16;
  const std::int64_t pool = divideRoundingUp(count, wantedRows);
  const std::int64_t whole = count / pool;
  const Array all = frames(first, count);
  const MutableArray sums = call_.backend.allocate(
      segments_.batchShape({divideRoundingUp(count, pool), segments_.bins()}), realType(segments_.type));
  fuse(all, pool, 1, sums.sliced(-2, 0, whole));
  if (count % pool > 0)
    fuse(all.sliced(-2, whole * pool, count % pool), count % pool, 1, sums.sliced(-2, whole, 1));
  return sums;
}

void SegmentSpectra::orderedPowers(std::int64_t first, const MutableArray& output) const {
  const std::int64_t count = output.extent(-2);
  if (segments_.fused && segments_.oneSided) return fuse(frames(first, count), 1, 2, output);
  call_.backend.copy(orderedBins(call_, segments_, powers(first, count), output.type(), 2), output,
                     call_.progress.quiet());
}

MutableArray orderedBins(const Call& call, const Segments& segments, const Array& bins, DType type,
                         double twinFactor) {
  const Progress quiet = call.progress.quiet();
  if (!segments.oneSided) return shifted(call.backend, bins, type, {bins.rank() - 1}, false, quiet);
  MutableArray ordered = call.backend.copyOf(bins, type, quiet);
  // Zero has no twin, nor has the Nyquist bin of an even length.
  const MutableArray twinned = ordered.sliced(-1, 1, (segments.transformLength - 1) / 2).parts();
  if (twinFactor != 1) call.backend.map(Binary::multiply, twinned, twinFactor, twinned, quiet);
  return ordered;
}

}  // namespace td
