// How pure a tone is.
#include <algorithm>
#include <numeric>

#include "engine/base/parallel.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/measure/bin_powers.h"
#include "engine/ops/measure/sine_fit.h"
#include "engine/ops/signal/window.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Mean squares, but for the frequency.
struct TonePowers {
  double frequency = 0;
  double signal = 0;
  double harmonics = 0;  ///< NaN if none lies below the Nyquist frequency.
  double noise = 0;
  double allElse = 0;
  double spur = 0;

  /// In the order of the outputs.
  std::array<double, 7> figures() const {
    const auto over = [&](double power) { return 10 * std::log10(signal / power); };
    return {frequency,
            std::sqrt(2 * signal),
            std::sqrt(harmonics / signal),
            over(noise),
            over(allElse),
            over(spur),
            (over(allElse) - 10 * std::log10(1.5)) / (20 * std::log10(2.0))};
  }
};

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

  /// The top of the parabola through the logarithms around it, in bins from zero.
  double place() const {
    const auto [before, after] =
        std::pair(std::log(powers_[top_] / powers_[top_ - 1]), std::log(powers_[top_] / powers_[top_ + 1]));
    const double offset = (before - after) / (2 * (before + after));
    return origin_ + static_cast<double>(top_) + (std::abs(offset) <= 0.5 ? offset : 0);
  }

  /// Whether its lobe is clear of those of zero and of its harmonics.
  bool isResolved() const { return origin_ + static_cast<double>(top_) >= 3 * width_ - 0.5; }

  TonePowers powers(std::int64_t harmonics) {
    const auto room = static_cast<std::int64_t>((origin_ + static_cast<double>(top_)) / 2);
    const Span tone = claim(top_, room);
    const double signal = sumOver(tone);
    double moment = 0;
    for (std::int64_t bin = tone.first; bin < tone.end; ++bin)
      moment += powers_[bin] * static_cast<double>(bin - top_);
    const double mean = origin_ + static_cast<double>(top_) + moment / signal;
    if (origin_ < 1) claim(0, room);
    const double open = freeShare();
    double distortion = 0;
    double spur = 0;
    double harmonicBins = 0;
    for (std::int64_t order = 2; order <= harmonics && mean * static_cast<double>(order) - origin_ <
                                                           static_cast<double>(size()) - 0.5;
         ++order) {
      const Span lobe = claim(std::llround(mean * static_cast<double>(order) - origin_), room);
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
    const std::int64_t beside = std::max(10 * lobe_, tone.size());
    const Span near = tone.widened(beside, beside, size());
    double skirts = 0;
    for (std::int64_t bin = near.first; bin < near.end; ++bin) skirts += claimed_[bin] ? 0 : powers_[bin];
    const double fair = static_cast<double>(near.size()) / static_cast<double>(size());
    hidesNoise = skirts > rest * std::max(0.2, std::min(5 * fair, (1 + fair) / 2));
    if (highest >= 0) spur = std::max(spur, sumOver(claim(highest, lobe_)));
    return {mean * spacing_,
            signal,
            harmonicBins > 0 ? distortion : noNumber,
            noise,
            distortion + rest + beneath,
            spur};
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

/// Under a Hann window, without the mean and with 0 for what is not finite.
std::vector<double> hannPowers(const Algebra& algebra, std::vector<double> samples) {
  Moments moments;
  moments.add(samples);
  const std::vector<double> weights = Window("hann").weights(std::ssize(samples));
  const double scale = 4 / std::sqrt(3.0) / static_cast<double>(samples.size());
  for (std::size_t index = 0; double& sample : samples)
    sample =
        (std::isfinite(sample) ? sample - static_cast<double>(moments.mean) : 0) * scale * weights[index++];
  return algebra.values(algebra.map(Unary::absoluteSquared,
                                    transformOfLines(algebra.backend, arrayOf(samples), std::ssize(samples),
                                                     DType::float64, algebra.quiet)));
}

/// Gets each tone that is found in a spectrum, and says whether it can be measured.
using ToneTest = std::function<bool(const ToneAnalysis&)>;

/// By a fit to each of some equal segments, which are short enough to follow a tone that drifts.
std::optional<TonePowers> fittedTone(const Algebra& algebra, const Array& line, std::int64_t harmonics,
                                     const ToneTest& accepts) {
  const auto toneIn = [&](const std::vector<double>& samples) -> std::optional<double> {
    const std::vector<double> powers = hannPowers(algebra, samples);
    const ToneAnalysis analysis(powers, {.size = std::ssize(powers)}, 1.5);
    return accepts(analysis) ? std::optional(analysis.place() / static_cast<double>(samples.size()))
                             : std::nullopt;
  };
  const std::optional<double> first =
      toneIn(valuesOf(line.sliced(0, 0, std::min<std::int64_t>(line.size(), 1 << 22))));
  if (!first) return std::nullopt;
  const std::int64_t count =
      std::max<std::int64_t>(line.size() / std::max<std::int64_t>(std::llround(256 / *first), 1 << 15), 1);
  TonePowers all;
  std::vector<double> spurs;
  std::vector<double> lines;
  for (std::int64_t segment = 0; segment < count; ++segment) {
    const std::int64_t length = line.size() / count;
    const std::vector<double> samples = valuesOf(line.sliced(0, segment * length, length));
    const std::optional<double> start = count == 1 ? first : toneIn(samples);
    if (!start || std::abs(*start / *first - 1) > 0.05) return std::nullopt;
    const SineFit fit(samples, *start, harmonics, algebra.quiet);
    const auto share = 1 / static_cast<double>(count);
    all.frequency += share * fit.frequency;
    all.noise += share * fit.noise;
    lines.resize(std::max(lines.size(), fit.amplitudes.size()));
    for (std::size_t order = 1; order < fit.amplitudes.size(); ++order)
      lines[order] += share * std::norm(fit.amplitudes[order]) / 2;
    const std::vector<double> rest = hannPowers(algebra, fit.residuals);
    spurs.resize(rest.size());
    for (std::size_t bin = 0; bin < rest.size(); ++bin) spurs[bin] += share * rest[bin];
    algebra.reporting.report(share * static_cast<double>(segment + 1));
  }
  const std::int64_t top = std::ranges::max_element(spurs) - spurs.begin();
  const Span lobe = Span{top, top + 1}.widened(2, 2, std::ssize(spurs));
  all.signal = std::exchange(lines[1], 0);
  all.spur = std::max(std::ranges::max(lines),
                      std::accumulate(spurs.begin() + lobe.first, spurs.begin() + lobe.end, 0.0));
  all.allElse = std::accumulate(lines.begin(), lines.end(), all.noise);
  all.harmonics = lines.size() > 2 ? std::accumulate(lines.begin(), lines.end(), 0.0) : noNumber;
  return all;
}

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
    const auto accepts = [&](const ToneAnalysis& analysis) {
      if (analysis.hasTone() && !analysis.isResolved()) unresolved = true;
      return analysis.hasTone() && analysis.isResolved();
    };
    const auto enter = [&](std::int64_t line, const TonePowers& tone) {
      for (std::size_t index = 0; const double figure : tone.figures()) figures[index++][line] = figure;
      found[line] = 1;
    };
    if (powers.isSpectrum) {
      powers.forEach(call, [&](std::int64_t line, std::span<const double> bins) {
        ToneAnalysis analysis(bins, powers.bins, call.inputs[0].attributes.at("enbw").real());
        if (accepts(analysis)) enter(line, analysis.powers(harmonics));
        if (analysis.hidesNoise)
          call.progress.warn(Code::approximated,
                             "much of the noise lies beside the tone, and may be the window's leakage; "
                             "measure the waveform");
      });
    } else {
      parallelFor(count, [&](std::int64_t line) {
        const Algebra algebra(call.backend, count == 1 ? call.progress : call.progress.quiet());
        std::optional<TonePowers> tone =
            fittedTone(algebra, lineAt(powers.signals.lines(call), line), harmonics, accepts);
        if (!tone) return;
        tone->frequency *= powers.signals.rate();
        enter(line, *tone);
      });
    }
    requireSome(call, found,
                unresolved ? "the strongest tone has too few cycles to part it from its harmonics; take a "
                             "longer record, or filter out drift"
                           : "there is no tone to measure, or it does not last throughout");
    return figuresOf(call, figures);
  }
};

const Family distortions(94, [](OperationRegistry& registry) { registry.add(operationOf<Distortion>()); });

}  // namespace
}  // namespace td
