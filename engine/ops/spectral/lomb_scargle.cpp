// The spectrum of samples at any times.
#include <algorithm>
#include <numbers>
#include <numeric>

#include "engine/base/parallel.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/measure/measuring.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Σ weight·exp(−2πi·f·time) at even frequencies f, to 1e-11: each term is spread onto a grid under a
/// Gaussian, whose transform is divided out again (Greengard and Lee 2004).
class UnevenTransform {
 public:
  UnevenTransform(const Algebra& algebra, const Axis& frequencies)
      : algebra_(algebra),
        count_(frequencies.size),
        spacing_(frequencies.spacing),
        middle_(frequencies.coordinate(count_ / 2)),
        grid_(algebra.filled({quickLength(2 * std::max(count_, 2 * reach))}, DType::complex128)) {}

  void add(double time, double weight) {
    static const auto fixed = [] {
      std::array<double, 2 * reach> factors{};
      for (std::int64_t step = 0; step < 2 * reach; ++step)
        factors.at(step) = std::exp(-sharpness * std::pow(step - reach + 1, 2));
      return factors;
    }();
    const std::int64_t size = grid_.size();
    const double place = (spacing_ * time - std::floor(spacing_ * time)) * static_cast<double>(size);
    const double offset = place - std::floor(place);
    const double growth = std::exp(2 * sharpness * offset);
    std::complex<double> term = std::polar(std::exp(-sharpness * offset * (offset + 2 * (reach - 1))),
                                           -2 * std::numbers::pi * std::remainder(middle_ * time, 1)) *
                                weight;
    std::int64_t cell = (static_cast<std::int64_t>(place) - reach + 1 + size) % size;
    auto* const cells = grid_.data<std::complex<double>>();
    for (const double factor : fixed) {
      cells[cell] += factor * term;
      term *= growth;
      if (++cell == size) cell = 0;
    }
  }

  std::vector<std::complex<double>> sums() const {
    const std::int64_t size = grid_.size();
    const Array bins = transformOfLines(algebra_.backend, grid_, size, DType::complex128, algebra_.quiet);
    std::vector<std::complex<double>> all(count_);
    for (std::int64_t index = 0; index < count_; ++index) {
      const std::int64_t bin = index - count_ / 2;
      const double angle = std::numbers::pi * static_cast<double>(bin) / static_cast<double>(size);
      all[index] = bins.data<std::complex<double>>()[(bin + size) % size] *
                   std::sqrt(sharpness / std::numbers::pi) * std::exp(angle * angle / sharpness);
    }
    return all;
  }

 private:
  static constexpr std::int64_t reach = 12;
  static constexpr double sharpness = 3 * std::numbers::pi / 4 / reach;

  const Algebra& algebra_;
  std::int64_t count_;
  double spacing_;
  double middle_;
  MutableArray grid_;
};

struct LombScargle : Recipe {
  std::optional<double> low;
  std::optional<double> high;
  std::optional<std::int64_t> count;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("lomb_scargle", "Lomb–Scargle spectrum", "Transform/Other spectra", "spectrum",
            "The amplitude spectrum of samples at uneven times, or with NaN: at each frequency, the "
            "amplitude of a tone with the power of the "
            "least-squares sine. The mean is removed first.");
    d.alsoCalled({"uneven sampling", "least-squares spectrum", "light curve", "gaps"});
    d.parameter(low, "low", "From", "By default a quarter of a cycle over the record.")
        .positive()
        .in(Quantity::frequency);
    d.parameter(high, "high", "To", "By default half a cycle over the median interval.")
        .positive()
        .in(Quantity::frequency);
    d.parameter(count, "count", "Frequencies",
                "How many there are. By default four for each cycle over the record.")
        .atLeast(2)
        .atMost(1 << 28)
        .folded();
    declareAxis(d, axis);
    declareRate(d, rate);
    d.hostOnly();
  }

  /// The span of the times, and the median of the intervals between those that differ.
  static std::pair<double, double> samplingOf(const Axis& axis) {
    if (!axis.uneven)
      return {std::abs(axis.spacing) * sizeOfUnit(axis.unit) * static_cast<double>(axis.size - 1),
              std::abs(axis.spacing) * sizeOfUnit(axis.unit)};
    std::vector<double> steps = axis.coordinates();
    std::ranges::sort(steps);
    const double span = steps.back() - steps.front();
    std::adjacent_difference(steps.begin(), steps.end(), steps.begin());
    steps.front() = 0;
    std::erase(steps, 0);
    if (steps.empty()) throw InputError("all samples are at one time");
    const auto middle = steps.begin() + std::ssize(steps) / 2;
    std::ranges::nth_element(steps, middle);
    return {span * sizeOfUnit(axis.unit), *middle * sizeOfUnit(axis.unit)};
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    requireWaveform(request, signals, false);
    const Axis& time = signals.sampled[0];
    if (time.size < 4) throw InputError("needs at least 4 samples");
    const auto [span, interval] = samplingOf(time);
    const double from = low.emplace(low.value_or(0.25 / span));
    // Samples in tight bunches would ask for millions of frequencies.
    const double to = high.emplace(
        high.value_or(std::min(0.5 / interval, std::max(8 * static_cast<double>(time.size), 1e5) / span)));
    if (from >= to) throw InputError(concerning("low"), "{:g} must be below high, which is {:g}", from, to);
    const double needed = std::round(4 * span * (to - from)) + 1;
    if (!count && needed > 1 << 28)
      throw InputError("that takes {:.3g} frequencies; give a narrower band, or count", needed);
    const std::int64_t size = count.emplace(count.value_or(std::max<std::int64_t>(std::llround(needed), 2)));
    const Axis bins{.name = frequencyName(time),
                    .size = size,
                    .unit = time.unit.empty() && time.uneven ? Unit() : frequencyUnit(time),
                    .base = from,
                    .spacing = (to - from) / static_cast<double>(size - 1)};
    Description output = signals.describe(request, bins, signals.type);
    markAsDifference(output);
    return {output, [=](const Call& call) {
              const Array lines = signals.lines(call);
              const MutableArray result = allocateOnHost(signals.batchShape({size}), DType::float64);
              const std::vector<Moments> moments = momentsOf(lines, call.progress.part(0, 0.1));
              parallelFor(std::ssize(moments), [&](std::int64_t line) {
                amplitudesOf(
                    {call.backend, moments.size() == 1 ? call.progress.part(0.1, 1) : call.progress.quiet()},
                    lineAt(lines, line), moments[line], time, bins, result.data<double>() + line * size);
              });
              return signals.arranged(call.backend.load(result, signals.type, {}));
            }};
  }

  static void amplitudesOf(const Algebra& algebra, const Array& line, const Moments& moments,
                           const Axis& time, const Axis& bins, double* amplitudes) {
    UnevenTransform signal(algebra, bins);
    UnevenTransform doubled(algebra, bins);
    const auto mean = static_cast<double>(moments.mean);
    const double scale = sizeOfUnit(time.unit);
    forEachStretch(line, algebra.reporting,
                   [&](std::int64_t, std::int64_t first, std::span<const double> samples) {
                     for (std::int64_t index = first; const double sample : samples) {
                       const double when = (time.coordinate(index++) - time.coordinate(0)) * scale;
                       if (!std::isfinite(sample)) continue;
                       signal.add(when, sample - mean);
                       doubled.add(2 * when, 1);
                     }
                   });
    const std::vector<std::complex<double>> sums = signal.sums();
    const std::vector<std::complex<double>> windows = doubled.sums();
    const auto count = static_cast<double>(moments.count);
    for (std::int64_t bin = 0; bin < bins.size; ++bin) {
      // From the time at which the sine and the cosine are orthogonal. On a regular grid, the sine may
      // vanish.
      const double lean = std::abs(windows[bin]);
      const std::complex<double> turned =
          lean > 0 ? sums[bin] * std::conj(std::sqrt(windows[bin] / lean)) : sums[bin];
      const double sine = count - lean > 1e-8 * count ? turned.imag() * turned.imag() / (count - lean) : 0;
      amplitudes[bin] = 2 * std::sqrt((turned.real() * turned.real() / (count + lean) + sine) / count);
    }
  }
};

const Family lombScargle(15, [](OperationRegistry& registry) { registry.add(operationOf<LombScargle>()); });

}  // namespace
}  // namespace td
