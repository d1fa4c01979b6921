// Spectra that keep their segments apart, along a last axis of time.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/operation/declaration.h"
#include "engine/operation/execution.h"
#include "engine/operation/fourier_axes.h"
#include "engine/operation/shift.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/spectral/averaging.h"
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

/// Folds `powers`, of the segments from `first`, into their columns of `pool` segments each.
void poolInto(const Call& call, const Segments& segments, const Array& powers, std::int64_t first,
              std::int64_t pool, bool peak, const MutableArray& columns) {
  const Progress quiet = call.progress.quiet();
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
  } else if (!isSound(call, segments.type, {columns.selected(-1, 0)})) {
    requireSound(call, segments, {Algebra(call).flattened(columns)}, spoilsSpectra);
  }
  return arrangedColumns(segments, columns);
}

struct ShortTimeSpectra : Recipe, Segmenting {
  static void declarePlot(Declaration& d) {
    d.plot("result", {{"kind", "image"}, {"x", -1}, {"y_scale", "db"}});
  }

  /// About as many columns as bins, which the default segment, made for averaging, would not give.
  void suggest(const Request& request) override {
    AxisSetting along = axis;
    const std::int64_t samples = Signals(request.inputs, along).length();
    const auto balanced = std::bit_floor(static_cast<std::uint64_t>(4 * std::sqrt(samples)));
    if (samples >= 256) size = std::min<std::int64_t>(static_cast<std::int64_t>(balanced), 2048);
  }
};

struct Spectrogram : ShortTimeSpectra {
  std::optional<std::int64_t> mostColumns;
  bool peak = true;

  void declare(Declaration& d) override {
    d.about("spectrogram", "Spectrogram", "Transform", "waterfall",
            "The power spectrum of each segment, at the time of its centre.");
    d.alsoCalled({"waterfall", "sonogram", "time-frequency"});
    declareSegments(d);
    declarePowerScaling(d);
    declareAxis(d, axis);
    d.parameter(
         mostColumns, "max_columns", "Most columns",
         "Neighbouring segments are pooled to stay within this. A plot computes them again as it zooms in.")
        .atLeast(1)
        .folded();
    d.choice(peak, "pool", "Pooling", "How pooled segments combine. The peak keeps short bursts.",
             {{"peak", true}, {"mean", false}})
        .whenGiven("max_columns")
        .folded();
    declarePlot(d);
  }

  void suggest(const Request& request) override {
    ShortTimeSpectra::suggest(request);
    mostColumns = 4096;
  }

  Plan plan(const Request& request) override {
    const Segments segments(request, *this);
    const std::int64_t pool = mostColumns ? divideRoundingUp(segments.count, *mostColumns) : 1;
    Description output = segments.describeSpectrum(request, realType(segments.type));
    appendTimeAxis(output, segments, divideRoundingUp(segments.count, pool),
                   static_cast<double>(segments.size + (pool - 1) * segments.hop) / 2, pool * segments.hop);
    output.unit = segments.powerUnit(request.inputs[0].unit.power(2));
    Kind::power().writeTo(output);
    output.attributes["averages"] = pool;
    Plan plan(output, [=, this](const Call& call) { return run(call, segments, pool); });
    if (pool > 1) plan.detail = [=, this](const Call& call) { return detailOf(call, segments); };
    return plan;
  }

  /// The same segments of a part of the input.
  Detail detailOf(const Call& call, const Segments& segments) const {
    const Operation& operation = operationNamed("spectrogram");
    const Arguments arguments = operation.argumentsOf(*this, {});
    Description input = call.inputs[0];
    input.device = call.arrays[0].storage()->device;
    const int along = input.axisIndex(axis.reference);
    const double interval = segments.sampled[0].samplingInterval();
    const double spacing = static_cast<double>(segments.hop) * interval;
    const double firstCentre =
        segments.sampled[0].coordinate(0) + static_cast<double>(segments.size) / 2 * interval;
    const auto within = [=, &operation, samples = call.arrays[0], device = call.backend.name()](
                            double low, double high, std::int64_t count, const Progress& progress) {
      const auto [from, to] = std::minmax({(low - firstCentre) / spacing, (high - firstCentre) / spacing});
      const auto held = [&](double place) {
        return std::llround(std::clamp(place, 0.0, static_cast<double>(segments.count - 1)));
      };
      const std::int64_t first = held(from - 1) * segments.hop;
      const std::int64_t length = held(to + 1) * segments.hop + segments.size - first;
      Description part = input;
      part.axes[along] = segments.sampled[0].sliced(first, length, 1);
      if (!segments.sampled[0].isCalibrated()) part.axes[along].first = first;  // Or it would count afresh.
      return execute(operation, {Tensor(samples.sliced(along, first, length), part)},
                     overlaid(arguments, {{"max_columns", count}, {"fs", {}}}), device, progress)[0];
    };
    return {call.outputs[0].rank() - 1, within};
  }

  Array run(const Call& call, const Segments& segments, std::int64_t pool) const {
    const SegmentSpectra spectra(call, segments, segments.lines(call));
    return filledColumns(
        call, segments, pool, [&](std::int64_t first, std::int64_t count, const MutableArray& columns) {
          if (pool == 1) return spectra.orderedPowers(first, columns.sliced(-2, first, count));
          const MutableArray powers =
              call.backend.allocate(segments.batchShape({count, segments.bins()}), columns.type());
          spectra.orderedPowers(first, powers);
          poolInto(call, segments, powers, first, pool, peak, columns);
        });
  }
};

/// Half a segment of zeros goes before the signal, and enough after it to complete the last segment, as in
/// SciPy.
std::int64_t paddedCount(std::int64_t samples, std::int64_t size, std::int64_t hop) {
  return divideRoundingUp(samples - size % 2, hop) + 1;
}

Array stft(const Call& call, Segments segments) {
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

const Value::List scalings{"spectrum", "density", "psd"};

struct Stft : ShortTimeSpectra {
  std::string scaling = "spectrum";

  Stft() { trend = Trend::none; }

  void declare(Declaration& d) override {
    d.about("stft", "Short-time Fourier transform", "Transform/Short-time", "frames",
            "The complex spectrum of each segment. The first is centred on the first sample.");
    declareSegments(d);
    d.parameter(
         scaling, "scaling", "Scaling",
         "Whether a squared bin is a power (spectrum), or a power per unit of frequency (density or psd).")
        .among(scalings);
    declareAxis(d, axis);
    declarePlot(d);
  }

  Plan plan(const Request& request) override {
    density = scaling != "spectrum";
    const Segments segments(request, *this);
    Description output = segments.describeSpectrum(request, complexType(segments.type));
    appendTimeAxis(output, segments, paddedCount(segments.length(), segments.size, segments.hop), 0,
                   segments.hop);
    output.unit = request.inputs[0].unit * segments.powerUnit({}).power(0.5);
    Kind::of(derivedFrom(request.inputs[0], output.type)).writeTo(output);
    output.attributes = overlaid(output.attributes, {{"averages", 1},
                                                     {"window", window},
                                                     {"noverlap", segments.size - segments.hop},
                                                     {"nfft", segments.transformLength},
                                                     {"scaling", scaling},
                                                     {"input_onesided", segments.oneSided},
                                                     {"samples", segments.length()}});
    return {output, [=](const Call& call) { return stft(call, segments); }};
  }
};

/// Where an stft has it, if the axes say that it lies elsewhere.
AxisList timeLast(const Description& input) {
  AxisList order(input.axes.size());
  std::iota(order.begin(), order.end(), 0);
  if (input.rank() < 2 || input.axes.back().isTime()) return order;
  std::ranges::stable_sort(order, {}, [&](int axis) { return input.axes[axis].isTime(); });
  return order;
}

struct Istft : Recipe {
  std::optional<double> rate;
  Value window;
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> overlap;
  std::optional<std::int64_t> transformLength;
  std::optional<bool> oneSided;
  std::optional<std::string> scaling;
  AxisSetting axis;

  void declare(Declaration& d) override {
    d.about("istft", "Inverse short-time Fourier transform", "Transform/Short-time", "inverse",
            "The signal whose stft is nearest to the input, with its length and axis restored.");
    const char* remembered = "As it was in stft, whose result remembers it.";
    declareRate(d, rate);
    declareWindow(d, window);
    d.parameter(size, "nperseg", "Segment", remembered).atLeast(1);
    d.parameter(overlap, "noverlap", "Overlap", remembered).atLeast(0).folded();
    d.parameter(transformLength, "nfft", "FFT length", remembered).atLeast(1).folded();
    d.parameter(oneSided, "input_onesided", "One-sided", remembered);
    d.parameter(scaling, "scaling", "Scaling", remembered).among(scalings);
    d.parameter(axis, "axis", "Axis", "The axis of frequency.");
  }
  void suggest(const Request& /*request*/) override { axis = {}; }  // Its plot has time across.
  Plan plan(const Request& request) override;
};

/// The terms of an stft: as given, or else as its result remembers them, or else SciPy's defaults.
struct Inversion {
  Inversion(const Description& given, Istft& settings)
      : order(timeLast(given)), input(permuted(given, order)) {
    if (input.rank() < 2 || !isComplex(input.type))
      throw InputError("needs the complex frequency × time result of stft, not {}", summaryText(input));
    const auto found = std::find_if(input.axes.begin(), input.axes.end() - 2,
                                    [](const Axis& each) { return each.isFrequency(); });
    if (!settings.axis.isGiven()) settings.axis = {given.axisReference(order[found - input.axes.begin()])};
    axis = static_cast<int>(std::ranges::find(order, settings.axis.in(given)) - order.begin());
    if (axis == input.rank() - 1)
      throw InputError(concerning("axis"), "{} is time; name the one of frequency",
                       literal(input.axisReference(axis)));

    const auto term = [&]<class Setting>(Setting& setting, const char* attribute, const Value& usual,
                                         bool vital = true) {
      Value value = Codec<Setting>::write(setting);
      if (value.isNone()) value = lookUp(input.attributes, attribute);
      if (value.isNone() && vital && input.attributes.contains("samples"))
        throw InputError("the input combines transforms that differ in {0}; give {0}", attribute);
      auto resolved = Codec<Setting>::read(value.isNone() ? usual : value);
      setting = resolved;
      return resolved;
    };
    const std::int64_t bins = input.axes[axis].size;
    oneSided = term(settings.oneSided, "input_onesided", true, false);
    window = term(settings.window, "window", "hann");
    const std::int64_t evenLength = oneSided ? 2 * (bins - 1) : bins;
    size = term(settings.size, "nperseg",
                Window(window).fixedLength() > 0 ? Window(window).fixedLength() : evenLength);
    hop = size - term(settings.overlap, "noverlap", size / 2);
    density = term(settings.scaling, "scaling", "spectrum") != "spectrum";
    transformLength = term(settings.transformLength, "nfft", std::max(size, evenLength), false);
    Window(window).requireLength(size);
    columns = input.axes.back().size;
    if (size < 1 || hop < 1 || hop > size || transformLength < size || columns < 1 ||
        bins != (oneSided ? transformLength / 2 + 1 : transformLength)) {
      throw InputError("{} bins in {} columns do not fit nperseg={}, noverlap={} and nfft={}", bins, columns,
                       size, size - hop, transformLength);
    }
    const std::int64_t remembered =
        input.attributes.contains("samples") ? input.attributes.at("samples").integer() : 0;
    samples = remembered > 0 && paddedCount(remembered, size, hop) == columns
                  ? remembered
                  : (columns - 1) * hop + size % 2;

    const Axis& times = input.axes.back();
    time = {.name = times.name, .size = samples, .unit = times.unit, .base = times.coordinate(0)};
    if (times.isCalibrated()) time.spacing = times.samplingInterval() / static_cast<double>(hop);
    if (settings.rate) time = time.sampledAt(*settings.rate);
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

Array istft(const Call& call, const Inversion& terms) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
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

Plan Istft::plan(const Request& request) {
  const Inversion terms(request.inputs[0], *this);
  return {terms.describe(), [=](const Call& call) { return istft(call, terms); }};
}

const Family shortTimeSpectra(20, [](OperationRegistry& registry) {
  registry.add(operationOf<Spectrogram>());
  registry.add(operationOf<Stft>());
  registry.add(operationOf<Istft>());
});

}  // namespace
}  // namespace td
