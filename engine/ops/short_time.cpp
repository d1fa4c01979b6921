// Spectra that keep their segments apart, along a last axis of time.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/ops/algebra.h"
#include "engine/ops/averaging.h"
#include "engine/ops/families.h"
#include "engine/ops/fourier_axes.h"
#include "engine/ops/shift.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Columns that start `offset` samples into the signal, and lie `hop` samples apart.
void appendTimeAxis(Description& output, const Segments& segments, std::int64_t count, double offset,
                    std::int64_t hop) {
  const Axis& time = segments.sampled[0];
  appendAxis(output, {.name = time.name.empty() ? "time" : time.name,
                      .size = count,
                      .unit = time.unit,
                      .base = time.coordinate(0) + offset * time.samplingInterval(),
                      .spacing = static_cast<double>(hop) * time.samplingInterval()});
}

/// (batch…, columns, bins), which is how they are computed, in the order of the output.
Array arrangedColumns(const Segments& segments, const Array& columns) {
  return segments.arranged(columns.withAxisMoved(-2, -1));
}

/// Segments per column.
std::int64_t poolSize(const Request& request, const Segments& segments) {
  return request["max_columns"].isNone() ? 1
                                         : divideRoundingUp(segments.count, request["max_columns"].integer());
}

Description describeSpectrogram(const Request& request) {
  const Segments segments(request);
  const std::int64_t pool = poolSize(request, segments);
  Description output = segments.describeSpectrum(request, realType(segments.type));
  appendTimeAxis(output, segments, divideRoundingUp(segments.count, pool),
                 static_cast<double>(segments.size + (pool - 1) * segments.hop) / 2, pool * segments.hop);
  output.unit = segments.powerUnit(request.inputs[0].unit.power(2));
  Kind::power().writeTo(output);
  output.attributes["averages"] = pool;
  return output;
}

/// Folds `powers`, of the segments from `first`, into their columns.
void poolInto(const Call& call, const Segments& segments, const Array& powers, std::int64_t first,
              const MutableArray& columns) {
  const Progress quiet = call.progress.quiet();
  const std::int64_t pool = poolSize(call, segments);
  const bool peak = call["pool"] == "peak";
  const std::int64_t end = first + powers.extent(-2);
  for (std::int64_t start = first; start < end;) {
    // Either some whole columns, or the part of one that lies in this block.
    const std::int64_t column = start / pool;
    const std::int64_t taken = std::min(end, (column + 1) * pool) - start;
    const std::int64_t count = taken == pool ? (end - start) / pool : 1;
    const MutableArray target = columns.sliced(-2, column, count).withAxisMoved(-2, -1);
    const MutableArray reduced = call.backend.allocate(target.shape(), target.type());
    const Array groups =
        powers.withAxisMoved(-2, -1).sliced(-1, start - first, count * taken).segmented(taken, taken);
    call.backend.reduce(peak ? Reduction::maximum : Reduction::sum, groups, reduced, quiet);
    if (!peak)
      call.backend.map(Binary::divide, reduced,
                       static_cast<double>(std::min(pool, segments.count - column * pool)), reduced, quiet);
    call.backend.map(peak ? Binary::maximum : Binary::add, target, reduced, target, quiet);
    start += count * taken;
  }
}

/// Runs `fill` on each block of segments, and streams the columns so far, with NaN for those to come.
Array filledColumns(
    const Call& call, const Segments& segments, std::int64_t pool,
    const std::function<void(std::int64_t first, std::int64_t count, const MutableArray& columns)>& fill) {
  const Progress quiet = call.progress.quiet();
  const std::int64_t width = call.outputs[0].axes.back().size;
  const MutableArray columns =
      call.backend.allocate(segments.batchShape({width, segments.bins()}), call.outputs[0].type);
  if (pool > 1) call.backend.fill(columns, 0, quiet);
  for (std::int64_t first = 0; first < segments.count; first += segments.perBlock()) {
    const std::int64_t end = std::min(first + segments.perBlock(), segments.count);
    fill(first, end - first, columns);
    call.progress.report(static_cast<double>(end) / static_cast<double>(segments.count));
    // A snapshot is a second copy, which must not be what exhausts the memory.
    const bool room = byteCount(columns.shape(), columns.type()) < (memoryLimit() - memoryInUse()) / 4;
    if (end == segments.count || end < pool || !room || !call.wantsPartial()) continue;
    const MutableArray snapshot = call.backend.allocate(columns.shape(), columns.type());
    call.backend.copy(columns.sliced(-2, 0, end / pool), snapshot.sliced(-2, 0, end / pool), quiet);
    call.backend.fill(snapshot.sliced(-2, end / pool, width - end / pool),
                      std::numeric_limits<double>::quiet_NaN(), quiet);
    call.publishPartial({arrangedColumns(segments, snapshot)});
  }
  // One bad sample spoils every bin of its column, so one bin tells whether to look further.
  if (isComplex(columns.type())) {
    warnIfSpoiled(call, columns.selected(-1, 0));
  } else if (!isSound(call, segments, {columns.selected(-1, 0)})) {
    requireSound(call, segments, {Algebra(call).flattened(columns)}, spoilsSpectra);
  }
  return arrangedColumns(segments, columns);
}

Array spectrogram(const Call& call) {
  const Segments segments(call);
  const SegmentSpectra spectra(call, segments, segments.lines(call));
  const std::int64_t pool = poolSize(call, segments);
  return filledColumns(
      call, segments, pool, [&](std::int64_t first, std::int64_t count, const MutableArray& columns) {
        if (pool == 1) return spectra.orderedPowers(first, columns.sliced(-2, first, count));
        const MutableArray powers =
            call.backend.allocate(segments.batchShape({count, segments.bins()}), columns.type());
        spectra.orderedPowers(first, powers);
        poolInto(call, segments, powers, first, columns);
      });
}

/// Half a segment of zeros goes before the signal, and enough after it to complete the last segment, as in
/// SciPy.
std::int64_t paddedCount(std::int64_t samples, std::int64_t size, std::int64_t hop) {
  return divideRoundingUp(samples - size % 2, hop) + 1;
}

Description describeStft(const Request& request) {
  const Segments segments(request);
  Description output = segments.describeSpectrum(request, complexType(segments.type));
  appendTimeAxis(output, segments, paddedCount(segments.length(), segments.size, segments.hop), 0,
                 segments.hop);
  output.unit = request.inputs[0].unit * segments.powerUnit({}).power(0.5);
  Kind::of(derivedFrom(request.inputs[0], output.type)).writeTo(output);
  output.attributes = overlaid(output.attributes, {{"averages", 1},
                                                   {"window", request["window"]},
                                                   {"noverlap", segments.size - segments.hop},
                                                   {"nfft", segments.transformLength},
                                                   {"scaling", request["scaling"]},
                                                   {"input_onesided", segments.oneSided},
                                                   {"samples", segments.length()}});
  return output;
}

Array stft(const Call& call) {
  Segments segments(call);
  segments.count = paddedCount(segments.length(), segments.size, segments.hop);
  const MutableArray padded = call.backend.allocate(
      segments.batchShape({(segments.count - 1) * segments.hop + segments.size}), segments.type);
  call.backend.fill(padded, 0, call.progress.quiet());
  call.backend.copy(segments.lines(call), padded.sliced(-1, segments.size / 2, segments.length()),
                    call.progress.quiet());
  const SegmentSpectra spectra(call, segments, padded);
  return filledColumns(
      call, segments, 1, [&](std::int64_t first, std::int64_t count, const MutableArray& columns) {
        call.backend.copy(orderedBins(call, segments, spectra.transform(first, count), columns.type(), 1),
                          columns.sliced(-2, first, count), call.progress.quiet());
      });
}

/// Where an stft has it, if the axes say that it lies elsewhere.
AxisList timeLast(const Description& input) {
  AxisList order(input.axes.size());
  std::iota(order.begin(), order.end(), 0);
  if (input.rank() < 2 || input.axes.back().isTime()) return order;
  std::ranges::stable_sort(order, {}, [&](int axis) { return input.axes[axis].isTime(); });
  return order;
}

/// The terms of an stft: as given, or else as its result remembers them, or else SciPy's defaults.
struct Inversion {
  explicit Inversion(const Request& request)
      : order(timeLast(request.inputs[0])), input(permuted(request.inputs[0], order)) {
    const auto term = [&](const std::string& name, const Value& fallback) {
      const Value& value = request[name].isNone() ? lookUp(input.attributes, name) : request[name];
      return value.isNone() ? fallback : value;
    };
    if (input.rank() < 2 || !isComplex(input.type))
      throw InputError("needs the complex frequency × time result of stft, not {}", summaryText(input));
    const auto found = std::find_if(input.axes.begin(), input.axes.end() - 2,
                                    [](const Axis& each) { return each.isFrequency(); });
    axis = static_cast<int>(request["axis"].isNone()
                                ? found - input.axes.begin()
                                : std::ranges::find(order, request.inputs[0].axisIndex(request["axis"])) -
                                      order.begin());
    if (axis == input.rank() - 1)
      throw InputError("axis: {} is time; name the one of frequency", literal(input.axisReference(axis)));
    for (const char* name : {"window", "nperseg", "noverlap", "scaling"}) {
      if (input.attributes.contains("samples") && term(name, {}).isNone())
        throw InputError("the input combines transforms that differ in {0}; give {0}", name);
    }
    const std::int64_t bins = input.axes[axis].size;
    oneSided = term("input_onesided", true).boolean();
    density = term("scaling", "spectrum") != "spectrum";
    window = term("window", "hann");
    const std::int64_t evenLength = oneSided ? 2 * (bins - 1) : bins;
    size = term("nperseg", Window(window).fixedLength() > 0 ? Window(window).fixedLength() : evenLength)
               .integer();
    hop = size - term("noverlap", size / 2).integer();
    transformLength = term("nfft", std::max(size, evenLength)).integer();
    Window(window).requireLength(size);
    columns = input.axes.back().size;
    if (size < 1 || hop < 1 || hop > size || transformLength < size || columns < 1 ||
        bins != (oneSided ? transformLength / 2 + 1 : transformLength)) {
      throw InputError("{} bins in {} columns do not fit nperseg={}, noverlap={} and nfft={}", bins, columns,
                       size, size - hop, transformLength);
    }
    const std::int64_t remembered = term("samples", 0).integer();
    samples = remembered > 0 && paddedCount(remembered, size, hop) == columns
                  ? remembered
                  : (columns - 1) * hop + size % 2;

    const Axis& times = input.axes.back();
    time = {.name = times.name, .size = samples, .unit = times.unit, .base = times.coordinate(0)};
    if (times.isCalibrated()) time.spacing = times.samplingInterval() / static_cast<double>(hop);
    if (!request["fs"].isNone()) time = time.sampledAt(request["fs"].real());
    const Axis& frequencies = input.axes[axis];
    if (times.isCalibrated() && frequencies.isCalibrated() &&
        std::abs(binSpacing(time, transformLength) / frequencies.samplingInterval() - 1) > 1e-6) {
      throw InputError("the columns are not {} samples apart, as nperseg={} and noverlap={} would have them",
                       hop, size, size - hop);
    }
  }

  Description describe() const {
    Description output = derivedFrom(input, oneSided ? realType(input.type) : input.type);
    output.axes.pop_back();
    output.axes[axis] = time;
    const Kind kind = Kind::of(output);
    if (density) output.unit = input.unit * frequencyUnit(time).power(0.5);
    kind.writeTo(output);
    return output;
  }

  AxisList order;
  Description input;
  int axis;
  bool oneSided;
  bool density;
  Value window;
  std::int64_t size;
  std::int64_t hop;
  std::int64_t transformLength;
  std::int64_t columns;
  std::int64_t samples;
  Axis time;
};

/// The sum of (…, columns, size) frames, each `hop` after the last, without the padding at the ends.
MutableArray overlapped(const Backend& backend, const Array& frames, const Inversion& terms,
                        const Progress& progress) {
  Shape shape = frames.selected(-1, 0).shape();
  const std::int64_t reach = (terms.columns - 1) * terms.hop;
  shape.back() = reach + terms.size;
  const MutableArray sum = backend.allocate(shape, frames.type());
  backend.fill(sum, 0, progress);
  // Pieces no longer than the hop do not overlap one another, so each can be added to all frames at once.
  for (std::int64_t offset = 0; offset < terms.size; offset += terms.hop) {
    const std::int64_t piece = std::min(terms.hop, terms.size - offset);
    const MutableArray target = sum.sliced(-1, offset, reach + piece).segmented(piece, terms.hop);
    backend.map(Binary::add, target, frames.sliced(-1, offset, piece), target, progress);
  }
  return sum.sliced(-1, terms.size / 2, terms.samples);
}

Array istft(const Call& call) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const Inversion terms(call);
  const DType type = call.outputs[0].type;
  const std::vector<double> weights = Window(terms.window).weights(terms.size);
  std::vector<double> squares = weights;
  for (double& weight : squares) weight *= weight;
  const Array coverage = overlapped(
      backend, backend.load(arrayOf(squares), realType(type), quiet).broadcastTo({terms.columns, terms.size}),
      terms, quiet);
  if (std::ranges::any_of(valuesOf(backend.download(coverage, quiet)),
                          [](double each) { return each < 1e-10; })) {
    throw InputError(
        "with noverlap={}, this window gives some samples no weight, so they are lost; overlap more",
        terms.size - terms.hop);
  }

  Array spectra = backend.load(call.arrays[0], call.arrays[0].type(), quiet)
                      .permuted(terms.order)
                      .withAxisMoved(terms.axis, -1);
  const int last = spectra.rank() - 1;
  if (const Axis& bins = terms.input.axes[terms.axis]; bins.isCalibrated() && bins.direction() <= 0)
    spectra = Algebra(call).take(spectra, indexArray(bins.risingOrder(), {bins.size}));
  if (!terms.oneSided) spectra = shifted(backend, spectra, spectra.type(), {last}, true, quiet);
  Shape shape = spectra.shape();
  shape.back() = terms.transformLength;
  const MutableArray padded = backend.allocate(shape, type);
  const double scale = windowDivisor(weights, terms.density, binSpacing(terms.time, 1)) /
                       static_cast<double>(terms.transformLength);
  backend.fft({terms.oneSided ? FftKind::complexToReal : FftKind::inverse, {last}, scale}, spectra, padded,
              call.progress.part(0, 0.7));
  const MutableArray frames = padded.sliced(-1, 0, terms.size);
  backend.map(Binary::multiply, frames, backend.load(arrayOf(weights), type, quiet), frames, quiet);
  const MutableArray signal = overlapped(backend, frames, terms, quiet);
  backend.map(Binary::divide, signal.parts(), coverage.withNewAxis(-1), signal.parts(), quiet);
  warnOfNonFiniteSamples(call, "and so is each segment that includes one");
  return signal.withAxisMoved(-1, terms.axis);
}

/// About as many columns as bins, which the default segment, made for averaging, would not give.
Arguments balancedSegment(const Request& request) {
  const std::int64_t samples = Signals(request).length();
  const auto balanced = std::bit_floor(static_cast<std::uint64_t>(4 * std::sqrt(samples)));
  return samples < 256
             ? Arguments()
             : Arguments{{"nperseg", static_cast<std::int64_t>(std::min<std::uint64_t>(balanced, 2048))}};
}

}  // namespace

void addShortTimeSpectra(OperationRegistry& registry) {
  using enum ParameterType;
  const Arguments waterfall{{"kind", "image"}, {"x", -1}, {"y_scale", "db"}};
  const Parameter scaling{
      "scaling",
      "Scaling",
      choice,
      "Whether a squared bin is a power (spectrum), or a power per unit of frequency (density or psd).",
      "spectrum",
      {"spectrum", "density", "psd"}};
  registry.add({
      .name = "spectrogram",
      .title = "Spectrogram",
      .menu = "Transform",
      .description = "The power spectrum of each segment, at the time of its centre.",
      .parameters = segmentParameters({}, {powerScalingParameter(),
                                           axisParameter(),
                                           {"max_columns",
                                            "Most columns",
                                            integer,
                                            "Neighbouring segments are pooled to stay within this.",
                                            {},
                                            {},
                                            1},
                                           {"pool",
                                            "Pooling",
                                            choice,
                                            "How pooled segments combine. The peak keeps short bursts.",
                                            "peak",
                                            {"peak", "mean"}}}),
      .stepName = "waterfall",
      .plotOptions = waterfall,
      .suggest =
          [](const Request& request) { return overlaid(balancedSegment(request), {{"max_columns", 4096}}); },
      .infer = [](const Request& request) { return std::vector{describeSpectrogram(request)}; },
      .run = [](const Call& call) { return std::vector{spectrogram(call)}; },
  });
  registry.add({
      .name = "stft",
      .title = "Short-time Fourier transform",
      .menu = "Transform/Short-time",
      .description = "The complex spectrum of each segment. The first is centred on the first sample.",
      .parameters = segmentParameters(false, {scaling, axisParameter()}),
      .stepName = "frames",
      .plotOptions = waterfall,
      .suggest = balancedSegment,
      .infer = [](const Request& request) { return std::vector{describeStft(request)}; },
      .run = [](const Call& call) { return std::vector{stft(call)}; },
  });

  Parameters remembered = segmentParameters(
      {},
      {{"input_onesided", "One-sided", choice, "Whether the signal was real.", {}, {true, false}}, scaling});
  std::erase_if(remembered, [](const Parameter& each) { return each.name == "detrend"; });
  for (Parameter& each : remembered) {
    each.fallback = {};
    if (each.name != "fs") each.description = "As it was in stft, whose result remembers it.";
  }
  remembered.push_back({"axis", "Axis", axis, "The axis of frequency."});
  registry.add({
      .name = "istft",
      .title = "Inverse short-time Fourier transform",
      .menu = "Transform/Short-time",
      .description = "The signal whose stft is nearest to the input, with its length and axis restored.",
      .parameters = remembered,
      .stepName = "inverse",
      .suggest = [](const Request&) { return Arguments{{"axis", {}}}; },  // Its plot has time across.
      .infer = [](const Request& request) { return std::vector{Inversion(request).describe()}; },
      .run = [](const Call& call) { return std::vector{istft(call)}; },
  });
}

}  // namespace td
