// The continuous wavelet transform.
#include <algorithm>
#include <bit>
#include <numbers>

#include "engine/base/parallel.h"
#include "engine/device/device.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/measure/measuring.h"
#include "engine/ops/signal/edges.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The radians that Morlet's wavelet turns through in one deviation of its Gaussian.
constexpr double morletRadians = 6;
/// Gains fall off over this share of the rate around the Nyquist frequency, or a tone would beat with its
/// image.
constexpr double nyquistEdge = 0.0125;

/// The rows of one line's transform, by overlapping segments that are short enough to stay in the cache.
template <class Real>
class MorletRows {
 public:
  using Complex = std::complex<Real>;

  /// `result` is (rows, span), for `frequencies` that are rising fractions of the rate.
  static void fill(const Algebra& algebra, const Array& line, std::span<const double> frequencies, Span span,
                   const MutableArray& result) {
    // An octave shares the transforms of the signal.
    std::vector<Span> octaves;
    for (std::int64_t row = 0; row < std::ssize(frequencies); ++row) {
      if (octaves.empty() || frequencies[row] >= 2 * frequencies[octaves.back().first])
        octaves.push_back({row, row});
      ++octaves.back().end;
    }
    std::atomic<double> done = 0;
    for (const Span rows : octaves) {
      const MorletRows octave(algebra, line, reachOf(frequencies[rows.first]), span);
      parallelFor(rows.size(), [&](std::int64_t index) {
        withoutHelpers(
            [&] { octave.fillRow(frequencies[rows.first + index], result.selected(0, rows.first + index)); });
        algebra.reporting.report((done += 1) / static_cast<double>(frequencies.size()));
      });
    }
    const Array samples = algebra.backend.loadPacked(line.sliced(0, span.first, span.size()),
                                                     realType(result.type()), algebra.quiet);
    for (std::int64_t index = 0; index < span.size(); ++index) {
      if (!std::isfinite(samples.data<Real>()[index]))
        algebra.backend.fill(result.selected(1, index), noNumber, algebra.quiet);
    }
  }

  static std::int64_t reachOf(double frequency) {
    return std::llround(deviations / std::numbers::pi *
                        std::hypot(morletRadians / 2 / frequency, 1 / (std::numbers::sqrt2 * nyquistEdge)));
  }

 private:
  /// Beyond so many, a Gaussian is lost in rounding.
  static constexpr double deviations = sizeof(Real) == 4 ? 5.5 : 8.5;
  static constexpr DType type = sizeof(Real) == 4 ? DType::float32 : DType::float64;

  MorletRows(const Algebra& algebra, const Array& line, std::int64_t reach, Span span)
      : algebra_(algebra),
        reach_(reach),
        length_(std::min(static_cast<std::int64_t>(std::bit_ceil(
                             static_cast<std::uint64_t>(std::max<std::int64_t>(10 * reach, 1024)))),
                         quickLength(span.size() + 2 * reach))),
        hop_(length_ - 2 * reach),
        spectra_(spectraOf(line, span)) {}

  Array spectraOf(const Array& line, Span span) const {
    const Span window{span.first - reach_, span.first + divideRoundingUp(span.size(), hop_) * hop_ + reach_};
    const Array samples = bridged(algebra_, extended(algebra_, line, window, type, Edge::mirrored, 0));
    return transformOfLines(algebra_.backend, samples.segmented(length_, hop_), length_, type,
                            algebra_.quiet);
  }

  void fillRow(double frequency, const MutableArray& row) const {
    const auto length = static_cast<double>(length_);
    const double centre = frequency * length;
    const double deviation = centre / morletRadians;
    const auto lowest = static_cast<std::int64_t>(std::ceil(centre - deviations * deviation));
    std::vector<Real> gains;
    for (std::int64_t bin = lowest; static_cast<double>(bin) < centre + deviations * deviation; ++bin)
      gains.push_back(
          static_cast<Real>(std::erfc((static_cast<double>(bin) / length - 0.5) / nyquistEdge) / length *
                            std::exp(-0.5 * std::pow((static_cast<double>(bin) - centre) / deviation, 2))));
    const std::int64_t together = std::clamp<std::int64_t>((1 << 14) / length_, 1, spectra_.extent(0));
    const MutableArray products = allocateOnHost({together, length_}, row.type());
    const MutableArray waves = allocateOnHost(products.shape(), row.type());
    for (std::int64_t first = 0; first < spectra_.extent(0); first += together) {
      const std::int64_t count = std::min(together, spectra_.extent(0) - first);
      for (std::int64_t segment = 0; segment < count; ++segment)
        multiply(spectra_.data<Complex>() + (first + segment) * spectra_.stride(0), gains, lowest,
                 products.data<Complex>() + segment * length_);
      algebra_.backend.fft({FftKind::inverse, {1}}, products.sliced(0, 0, count), waves.sliced(0, 0, count),
                           algebra_.quiet);
      for (std::int64_t segment = 0; segment < count; ++segment) {
        const std::int64_t start = (first + segment) * hop_;
        const std::int64_t taken = std::min(hop_, row.size() - start);
        copyOnHost(waves.selected(0, segment).sliced(0, reach_, taken), row.sliced(0, start, taken));
      }
    }
  }

  /// The gains start at bin `lowest`, and may wrap around. `half` has the bins of a real signal up to the
  /// Nyquist frequency.
  void multiply(const Complex* half, const std::vector<Real>& gains, std::int64_t lowest,
                Complex* product) const {
    std::fill_n(product, length_, Complex());
    for (std::int64_t done = 0; done < std::ssize(gains);) {
      const std::int64_t bin = ((lowest + done) % length_ + length_) % length_;
      const bool mirrored = bin > length_ / 2;
      const std::int64_t count =
          std::min((mirrored ? length_ : length_ / 2 + 1) - bin, std::ssize(gains) - done);
      for (std::int64_t index = 0; index < count; ++index)
        product[bin + index] +=
            gains[done + index] * (mirrored ? std::conj(half[length_ - bin - index]) : half[bin + index]);
      done += count;
    }
  }

  const Algebra& algebra_;
  std::int64_t reach_;
  std::int64_t length_;
  std::int64_t hop_;
  Array spectra_;
};

struct Wavelets : Recipe {
  std::optional<double> low;
  std::optional<double> high;
  std::int64_t perOctave = 12;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("cwt", "Wavelet transform", "Transform/Other spectra", "scalogram",
            "The coefficients of Morlet's wavelet along frequency and time, scaled so that a tone reads its "
            "amplitude. The signal is "
            "mirrored at its ends, and a plot shades where that tells.");
    d.alsoCalled({"scalogram", "Morlet", "constant Q", "Q-transform"});
    d.parameter(low, "low", "From",
                "By default four cycles over the record, and at most eight octaves below high.")
        .positive()
        .in(Quantity::frequency);
    d.parameter(high, "high", "To", "By default 0.4 of the rate.").positive().in(Quantity::frequency);
    d.parameter(perOctave, "per_octave", "Rows per octave",
                "How many frequencies there are for each doubling.")
        .atLeast(1)
        .atMost(96);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.plot("result", {{"kind", "image"}, {"x", -1}, {"y_scale", "log"}});
    d.hostOnly();
    d.streams();
  }

  std::vector<double> frequenciesFor(const Signals& signals) {
    const auto steps = static_cast<double>(perOctave);
    const double cycle = signals.rate() / static_cast<double>(signals.length());
    const Unit unit = frequencyUnit(signals.sampled[0]);
    const double to = high.emplace(high.value_or(0.4 * signals.rate()));
    if (to > signals.rate() / 2)
      throw InputError(concerning("high"), "is above the Nyquist frequency of {}",
                       quantityText(signals.rate() / 2, unit));
    if (!low && 4 * cycle > to)
      throw InputError("the record is too short for four cycles at {}", quantityText(to, unit));
    const double from = low.emplace(
        low.value_or(to / std::exp2(std::floor(std::min(std::log2(to / (4 * cycle)), 8.0) * steps) / steps)));
    if (from > to) throw InputError(concerning("low"), "{:g} must be below high, which is {:g}", from, to);
    if (from < 0.999 * cycle)
      throw InputError(concerning("low"), "the record is too short for one cycle below {}",
                       quantityText(cycle, unit));
    std::vector<double> frequencies(static_cast<std::size_t>(std::log2(to / from) * steps + 1e-9) + 1);
    for (std::size_t row = 0; row < frequencies.size(); ++row)
      frequencies[row] = from * std::exp2(static_cast<double>(row) / steps);
    return frequencies;
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    requireWaveform(request, signals, false);
    std::vector<double> frequencies = frequenciesFor(signals);
    Axis time = signals.sampled[0];
    Description output = signals.describe(
        request, Axis::withCoordinates(frequencyName(time), frequencies, frequencyUnit(time)),
        complexType(signals.type));
    if (time.name.empty()) time.name = "time";
    appendAxis(output, time);
    markAsDifference(output);
    // Within so many cycles of an end, the power of a step there has not fallen by e².
    const auto [start, stop] = std::minmax(
        {time.coordinate(0) * sizeOfUnit(time.unit), time.coordinate(time.size - 1) * sizeOfUnit(time.unit)});
    output.attributes["cone"] =
        Value::List{start, stop, std::numbers::sqrt2 * morletRadians / (2 * std::numbers::pi)};
    for (double& frequency : frequencies) frequency /= signals.rate();
    return {output, [=](const Call& call) {
              warnOfNonFiniteSamples(call, "and the result is approximate near each");
              const Array lines = signals.lines(call);
              const auto fill = [=](const Shape& start, const MutableArray& block, const Progress& progress) {
                const int rank = lines.rank();
                const Array own = blockAt(
                    lines, withExtent(Shape(start.begin(), start.end() - 1), -1, 0),
                    withExtent(Shape(block.shape().begin(), block.shape().end() - 1), -1, lines.extent(-1)));
                const auto count = static_cast<double>(lineCount(own));
                for (std::int64_t line = 0; line < lineCount(own); ++line) {
                  const Algebra algebra(backendNamed(hostDevice),
                                        progress.part(static_cast<double>(line) / count,
                                                      static_cast<double>(line + 1) / count));
                  (block.type() == DType::complex64 ? MorletRows<float>::fill : MorletRows<double>::fill)(
                      algebra, lineAt(own, line),
                      std::span(frequencies).subspan(start[rank - 1], block.extent(-2)),
                      {start[rank], start[rank] + block.extent(-1)}, lineAt(block, line, 2));
                }
              };
              const Shape shape = signals.batchShape({std::ssize(frequencies), signals.length()});
              if (call.outputs[0].isLazy)
                return signals.arranged(computedArray(
                    shape, call.outputs[0].type,
                    {fill, {lines}, lines.rank(), MorletRows<double>::reachOf(frequencies[0])}));
              const MutableArray whole = allocateOnHost(shape, call.outputs[0].type);
              fill(Shape(shape.size()), whole, call.progress);
              return signals.arranged(whole);
            }};
  }
};

const Family wavelets(16, [](OperationRegistry& registry) { registry.add(operationOf<Wavelets>()); });

}  // namespace
}  // namespace td
