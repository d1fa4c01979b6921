#include "engine/ops/segments.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/ops/conventions.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

// The block and its spectra stay in the cache from one primitive to the next.
constexpr std::int64_t samplesPerBlock = 1 << 17;

std::int64_t defaultLength(std::int64_t samples) {
  constexpr std::uint64_t longest = 8192;
  if (samples < 16) return samples;  // An eighth would be a single sample, which has no spectrum.
  return static_cast<std::int64_t>(
      std::min(std::bit_floor(static_cast<std::uint64_t>(samples / 8)), longest));
}

Shape leadingShape(const Array& array, const Shape& tail) {
  Shape shape(array.shape().begin(), array.shape().end() - 1);
  shape.insert(shape.end(), tail.begin(), tail.end());
  return shape;
}

/// The unit vector that rises evenly through zero at its middle.
std::vector<double> unitRamp(std::int64_t length) {
  const auto count = static_cast<double>(length);
  const double norm = std::sqrt(count * (count * count - 1) / 12);
  std::vector<double> ramp(length);
  for (std::int64_t index = 0; index < length; ++index)
    ramp[index] = (static_cast<double>(index) - (count - 1) / 2) / norm;
  return ramp;
}

}  // namespace

Parameters segmentParameters() {
  using enum ParameterType;
  return {
      {"fs", "Sample rate", positiveReal, "In hertz, for an axis that is not calibrated."},
      windowParameter(),
      {"nperseg",
       "Segment",
       integer,
       "Samples per segment. By default the largest power of two within N/8 and 8192.",
       {},
       {},
       1},
      {"noverlap",
       "Overlap",
       integer,
       "Samples that neighbouring segments share. By default half.",
       {},
       {},
       0},
      {"nfft", "FFT length", integer, "Each segment is padded with zeros to this length.", {}, {}, 1},
      {"detrend",
       "Detrend",
       choice,
       "What is removed from each segment: its mean, its best line, or nothing.",
       "constant",
       {"constant", "linear", false}},
  };
}

Segments::Segments(const Request& request)
    : axis(signalAxis(request.inputs[0], request["axis"])),
      sampled(request.inputs[0].axes[axis]),
      window(request["window"]),
      oneSided(!isComplex(request.inputs[0].type)) {
  const auto integerOr = [&](const std::string& name, std::int64_t fallback) {
    return request[name].isNone() ? fallback : request[name].integer();
  };
  if (!request["fs"].isNone()) sampled = sampled.sampledAt(request["fs"].real());
  if (sampled.size == 0) throw InputError("the input has no samples");
  const std::int64_t fixed = window.fixedLength();
  length = integerOr("nperseg", fixed > 0 ? fixed : defaultLength(sampled.size));
  if (fixed > 0 && length != fixed)
    throw InputError("nperseg: {} differs from the window's {} weights", length, fixed);
  if (length > sampled.size) {
    throw InputError("nperseg: a segment of {} is longer than the {} samples of the input", length,
                     sampled.size);
  }
  hop = length - integerOr("noverlap", length / 2);
  if (hop < 1) throw InputError("noverlap: {} must be less than the segment of {}", length - hop, length);
  transformLength = integerOr("nfft", length);
  if (transformLength < length)
    throw InputError("nfft: {} is less than the segment of {}", transformLength, length);
  count = (sampled.size - length) / hop + 1;
}

void forEachSpectrumBlock(const Call& call, const Segments& segments, const std::vector<double>& weights,
                          const std::function<void(const Array&, std::int64_t)>& visit) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const Array signal = call.arrays[0].withAxisMoved(segments.axis, -1);
  const DType type = fractionalType(signal.type());
  const std::int64_t length = segments.length;
  const std::int64_t perBlock = std::clamp<std::int64_t>(
      samplesPerBlock / elementCount(leadingShape(signal, {segments.transformLength})), 1, segments.count);

  const MutableArray allPadded =
      backend.allocate(leadingShape(signal, {perBlock, segments.transformLength}), type);
  const MutableArray allSpectra =
      backend.allocate(leadingShape(signal, {perBlock, segments.bins()}), complexType(type));
  const MutableArray allTrends = backend.allocate(leadingShape(signal, {perBlock}), type);
  if (segments.transformLength > length) backend.fill(allPadded, 0, quiet);
  const Array taper = backend.load(arrayOf(weights), type, quiet);
  const bool linear = call["detrend"] == "linear" && length > 1;
  const Array ramp = backend.load(arrayOf(unitRamp(linear ? length : 0)), type, quiet);

  for (std::int64_t first = 0; first < segments.count; first += perBlock) {
    const std::int64_t count = std::min(perBlock, segments.count - first);
    const Array samples = signal.sliced(-1, first * segments.hop, (count - 1) * segments.hop + length);
    Array frames = backend.load(samples, type, quiet).segmented(length, segments.hop);
    const MutableArray padded = allPadded.sliced(-2, 0, count);
    const MutableArray prepared = padded.sliced(-1, 0, length);
    const MutableArray trends = allTrends.sliced(-1, 0, count);

    if (call["detrend"] != false) {
      backend.reduce(Reduction::sum, frames, trends, quiet);
      backend.map(Binary::multiply, trends, 1 / static_cast<double>(length), trends, quiet);
      backend.map(Binary::subtract, frames, trends.withNewAxis(-1), prepared, quiet);
      frames = prepared;
    }
    if (linear) {
      const MutableArray product = backend.allocate(prepared.shape(), type);
      backend.map(Binary::multiply, prepared, ramp, product, quiet);
      backend.reduce(Reduction::sum, product, trends, quiet);
      backend.map(Binary::multiply, trends.withNewAxis(-1), ramp, product, quiet);
      backend.map(Binary::subtract, prepared, product, prepared, quiet);
    }
    backend.map(Binary::multiply, frames, taper, prepared, quiet);
    const MutableArray spectra = allSpectra.sliced(-2, 0, count);
    backend.fft({segments.oneSided ? FftKind::realToComplex : FftKind::forward, {padded.rank() - 1}}, padded,
                spectra, quiet);
    visit(spectra, first);
    call.progress.report(static_cast<double>(first + count) / static_cast<double>(segments.count));
  }
}

void warnOfNonFiniteSamples(const Call& call, int axis) {
  const Progress quiet = call.progress.quiet();
  const Array signal = call.arrays[0].withAxisMoved(axis, -1);
  const DType type = fractionalType(signal.type());
  const MutableArray counts = call.backend.allocate(leadingShape(signal, {}), realType(type));
  const std::int64_t perBlock = std::max<std::int64_t>(samplesPerBlock / counts.size(), 1);
  double total = 0;
  for (std::int64_t first = 0; first < signal.extent(-1); first += perBlock) {
    const Array block = signal.sliced(-1, first, std::min(perBlock, signal.extent(-1) - first));
    call.backend.reduce(Reduction::countNonFinite, call.backend.load(block, type, quiet), counts, quiet);
    const std::vector<double> each = valuesOf(call.backend.download(counts, quiet));
    total = std::accumulate(each.begin(), each.end(), total);
  }
  if (total > 0) {
    call.progress.warn(
        fmt::format("{:.0f} of the {} samples {} NaN or infinite, and so is each spectrum that includes one",
                    total, signal.size(), total == 1 ? "is" : "are"));
  }
}

}  // namespace td
