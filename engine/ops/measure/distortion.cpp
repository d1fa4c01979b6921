// How pure a tone is.
#include <algorithm>
#include <numeric>

#include "engine/base/parallel.h"
#include "engine/ops/measure/bin_powers.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// A spectrum of mean squares, whose bins are claimed by zero, the tone and its harmonics in turn.
class ToneAnalysis {
 public:
  /// `noiseBandwidth` is the window's, in the unit of the bins.
  ToneAnalysis(std::span<const double> powers, const Axis& bins, double noiseBandwidth)
      : powers_(powers),
        origin_(bins.coordinate(0) / bins.spacing),
        spacing_(bins.spacing),
        width_(noiseBandwidth / bins.spacing),
        lobe_(static_cast<std::int64_t>(std::ceil(1.5 * width_))),
        claimed_(powers.size()) {
    // Under any window, a mean has its top within the first bins.
    const auto first = static_cast<std::int64_t>(std::max(std::max(2.0, width_ / 2) - origin_, 1.0));
    for (std::int64_t bin = first; bin + 1 < size(); ++bin) {
      if (powers[bin] >= powers[bin - 1] && (top_ < 0 || powers[bin] > powers[top_])) top_ = bin;
    }
    if (!std::ranges::all_of(powers, [](double power) { return std::isfinite(power); })) top_ = -1;
    if (top_ < 0) return;
    const Span near = Span{top_, top_ + 1}.widened(20 * lobe_, 20 * lobe_, size());
    std::vector<double> around(powers.begin() + near.first, powers.begin() + near.end);
    const auto middle = around.begin() + std::ssize(around) / 2;
    std::ranges::nth_element(around, middle);
    floor_ = *middle;
  }

  /// Whether the highest peak stands far above what noise would reach around it.
  bool hasTone() const {
    constexpr double leastHeight = 50;
    return top_ >= 0 && powers_[top_] > leastHeight * floor_ && powers_[top_] > 1e-16 * powers_[0];
  }

  /// Whether its lobe is clear of those of zero and of its harmonics.
  bool isResolved() const {
    return origin_ + static_cast<double>(top_) >= width_ * std::min(2 * width_, 5.5) - 0.5;
  }

  /// In the order of the outputs.
  std::array<double, 7> figures(std::int64_t harmonics) {
    const auto room = static_cast<std::int64_t>((origin_ + static_cast<double>(top_)) / 2);
    const Span tone = claim(top_, room);
    const double signal = sumOver(tone);
    double moment = 0;
    for (std::int64_t bin = tone.first; bin < tone.end; ++bin)
      moment += powers_[bin] * static_cast<double>(bin - top_);
    const double place = origin_ + static_cast<double>(top_) + moment / signal;
    if (origin_ < 1) claim(0, room);
    const double open = freeShare();
    double distortion = 0;
    double spur = 0;
    double harmonicBins = 0;
    for (std::int64_t order = 2; order <= harmonics && place * static_cast<double>(order) - origin_ <
                                                           static_cast<double>(size()) - 0.5;
         ++order) {
      const Span lobe = claim(std::llround(place * static_cast<double>(order) - origin_), room);
      distortion += sumOver(lobe);
      spur = std::max(spur, sumOver(lobe));
      harmonicBins += static_cast<double>(lobe.size());
    }
    double rest = 0;
    std::int64_t highest = -1;
    for (std::int64_t bin = 0; bin < size(); ++bin) {
      if (claimed_[bin]) continue;
      rest += powers_[bin];
      if (highest < 0 || powers_[bin] > powers_[highest]) highest = bin;
    }
    // The noise goes on beneath the lobes.
    const double noise = highest < 0 ? noNumber : rest / freeShare();
    const double beneath = highest < 0 ? 0 : noise * (1 - open);
    hidesNoise = highest >= 0 && tone.end - top_ >= room && tone.end < size() &&
                 powers_[tone.end - 1] * static_cast<double>(room) > (distortion + rest) / 10;
    if (highest >= 0) spur = std::max(spur, sumOver(claim(highest, lobe_)));
    const auto decibelsOver = [&](double power) { return 10 * std::log10(signal / power); };
    const double sinad = decibelsOver(distortion + rest + beneath);
    return {place * spacing_,
            std::sqrt(2 * signal),
            harmonicBins > 0 ? std::sqrt(distortion / signal) : noNumber,
            decibelsOver(noise),
            sinad,
            decibelsOver(spur),
            (sinad - 10 * std::log10(1.5)) / (20 * std::log10(2.0))};
  }

  bool hidesNoise = false;

 private:
  std::int64_t size() const { return std::ssize(powers_); }
  double sumOver(Span span) const {
    return std::accumulate(powers_.begin() + span.first, powers_.begin() + span.end, 0.0);
  }
  double freeShare() const {
    return static_cast<double>(std::ranges::count(claimed_, false)) / static_cast<double>(size());
  }

  /// The main lobe around `centre` and its skirts, for as long as those fall, within `room`.
  Span claim(std::int64_t centre, std::int64_t room) {
    if (claimed_[centre]) return {centre, centre};
    const auto reach = [&](std::int64_t step) {
      std::int64_t bin = centre;
      const auto isOpen = [&](std::int64_t next) {
        return next >= 0 && next < size() && !claimed_[next] && std::abs(next - centre) <= room;
      };
      const auto belongs = [&](std::int64_t next) {
        // The first side lobe may rise again.
        const std::int64_t distance = std::abs(next - centre);
        return distance <= lobe_ || powers_[next] < powers_[bin] ||
               (distance <= 2 * lobe_ && powers_[next] > 20 * floor_);
      };
      while (isOpen(bin + step) && belongs(bin + step)) bin += step;
      return bin;
    };
    const Span span{reach(-1), reach(1) + 1};
    std::fill(claimed_.begin() + span.first, claimed_.begin() + span.end, true);
    return span;
  }

  std::span<const double> powers_;
  double origin_;  ///< The frequency of the first bin. This, the width and the lobe are in bins.
  double spacing_;
  double width_;
  std::int64_t lobe_;
  std::int64_t top_ = -1;
  double floor_ = 0;  ///< The median around the top.
  std::vector<bool> claimed_;
};

struct Distortion : Recipe {
  std::int64_t harmonics = 10;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("distortion", "Distortion", "Measure", "distortion",
            "The frequency and amplitude of the strongest tone, its total harmonic distortion as a ratio, "
            "its power in decibels over the "
            "noise (snr), over all else (sinad) and over the largest spur (sfdr), and the bits that sinad is "
            "worth. From a waveform or its spectrum.");
    d.alsoCalled({"THD", "SNR", "SINAD", "SFDR", "ENOB", "THD+N"});
    d.parameter(harmonics, "harmonics", "Harmonics",
                "The highest multiple that counts as distortion, as far as the Nyquist frequency allows.")
        .atLeast(2);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.outputs({"frequency", "amplitude", "thd", "snr", "sinad", "sfdr", "enob"});
    d.plotNothing();
    d.hostOnly();
  }

  Plan plan(const Request& request) override {
    const BinPowers powers(request, axis, rate);
    const Signals& signals = powers.signals;
    if (!powers.isSpectrum) requireWaveform(request, signals, false);
    if (powers.isSpectrum &&
        (!powers.bins.isEven() || powers.edge(0) < 0 || request.inputs[0].attributes.contains("carrier") ||
         !lookUp(request.inputs[0].attributes, "enbw").isNumber()))
      throw InputError("needs a real waveform, or its spectrum from welch or spectrum");
    Description amplitude = powers.describe();
    amplitude.unit = powers.isSpectrum ? amplitude.unit.power(0.5) : request.inputs[0].unit;
    Kind().writeTo(amplitude);
    const Description decibels = describeFigure(signals, Unit("dB"), {.form = Kind::Form::level});
    return {{describeFigure(signals, powers.bins.unit, Kind::factor()), amplitude,
             describeFigure(signals, {}, Kind::ratio(1)), decibels, decibels, decibels,
             describeFigure(signals, {}, Kind::factor())},
            [=, this](const Call& call) { return run(call, powers); }};
  }

  std::vector<Array> run(const Call& call, const BinPowers& powers) const {
    const std::int64_t count = elementCount(powers.signals.batchShape());
    std::vector figures(call.outputs.size(), std::vector(count, noNumber));
    std::vector<char> found(count);
    std::atomic<bool> unresolved = false;
    const auto analyse = [&](std::int64_t line, ToneAnalysis analysis) {
      if (found[line] != 0 || !analysis.hasTone()) return;
      if (!analysis.isResolved()) return void(unresolved = true);
      for (std::size_t index = 0; const double figure : analysis.figures(harmonics))
        figures[index++][line] = figure;
      found[line] = 1;
      if (analysis.hidesNoise)
        call.progress.warn(Code::approximated,
                           "the window's leakage hides the noise, so snr and sinad are lower bounds");
    };
    if (powers.isSpectrum) {
      const double width = call.inputs[0].attributes.at("enbw").real();
      powers.forEach(call, [&](std::int64_t line, std::span<const double> bins) {
        analyse(line, {bins, powers.bins, width});
      });
    }
    // The first window leaks less than 24 bits resolve. The second fits a tone of fewer cycles.
    for (const int shape : {24, 12}) {
      if (powers.isSpectrum || count == 0 || (shape == 12 && !unresolved)) break;
      constexpr std::int64_t longestSegment = 1 << 20;
      const std::int64_t size = std::min(powers.signals.length(), longestSegment);
      const Array lines = powers.signals.lines(call);
      const Array wide =
          alongLines(Algebra(call), lines, lines.extent(-1), DType::float64, {}, [](const LineBlock& block) {
            block.write(block.lines.sliced(-1, block.span.first, block.span.size()));
          });
      const Tensor density =
          appliedToLines("welch", wide, powers.signals.sampled[0],
                         {{"nperseg", size}, {"window", Value::List{"kaiser", shape}}}, call.progress)[0];
      const Axis& bins = density.description().axes.back();
      parallelFor(count, [&](std::int64_t line) {
        std::vector<double> values = valuesOf(lineAt(density.array(), line));
        for (double& value : values) value *= bins.spacing;
        analyse(line, {values, bins, density.description().attributes.at("enbw").real()});
      });
    }
    requireSome(call, found,
                unresolved ? "the strongest tone has too few cycles to part it from its harmonics; take a "
                             "longer record, or filter out drift"
                           : "there is no tone to measure");
    return figuresOf(call, figures);
  }
};

const Family distortions(94, [](OperationRegistry& registry) { registry.add(operationOf<Distortion>()); });

}  // namespace
}  // namespace td
