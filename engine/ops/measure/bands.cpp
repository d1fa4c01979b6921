// How the power of a signal is shared among frequencies.
#include <algorithm>

#include "engine/ops/measure/bin_powers.h"
#include "engine/ops/sound/acoustics.h"

namespace td {
namespace {

struct InBand : Recipe {
  std::optional<double> low;
  std::optional<double> high;
  AxisSetting axis;
  std::optional<double> rate;

  void declareBand(Declaration& d) {
    d.parameter(low, "low", "From", "By default the lowest frequency that there is.")
        .in(Quantity::spectralFrequency);
    d.parameter(high, "high", "To", "By default the highest.").in(Quantity::spectralFrequency);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.hostOnly();
  }
};

struct BandPower : InBand {
  bool level = false;

  void declare(Declaration& d) override {
    d.about("band_power", "Band power", "Measure", "power",
            "The mean square in a band, from a waveform or from its spectrum in any scaling and window.");
    d.alsoCalled({"channel power", "overall level"});
    declareBand(d);
    declareSoundLevel(d, level);
  }

  Plan plan(const Request& request) override {
    const BinPowers powers(request, axis, rate);
    const auto band = powers.band(low, high);
    Description output = powers.describe();
    const std::optional<SoundLevelScale> scale =
        level ? std::optional<SoundLevelScale>(output.unit) : std::nullopt;
    if (scale) SoundLevelScale::describe(output);
    return {output, [=](const Call& call) {
              std::vector<double> sums(elementCount(powers.signals.batchShape()));
              powers.forEach(call, [&](std::int64_t line, std::span<const double> bins) {
                sums[line] = powers.sum(bins, band.first, band.second);
              });
              if (scale) std::ranges::transform(sums, sums.begin(), *scale);
              return figuresOf(call, {sums});
            }};
  }
};

struct OccupiedBandwidth : InBand {
  double share = 0.99;

  void declare(Declaration& d) override {
    d.about("occupied_bandwidth", "Occupied bandwidth", "Measure", "bandwidth",
            "The band that holds a share of the power, with half of the rest on each side. From a waveform "
            "or its spectrum.");
    d.alsoCalled({"OBW"});
    d.parameter(share, "share", "Share", "Of the power between low and high.").positive();
    declareBand(d);
    d.outputs({"low", "high", "width"});
    d.plotNothing();
  }

  Plan plan(const Request& request) override {
    if (share >= 1) throw InputError(concerning("share"), "must be below 1, such as 0.99");
    const BinPowers powers(request, axis, rate);
    const auto band = powers.band(low, high);
    const Description frequency = describeFigure(powers.signals, powers.bins.unit, Kind::factor());
    return {{frequency, frequency, frequency}, [=, this](const Call& call) {
              const std::int64_t count = elementCount(powers.signals.batchShape());
              std::vector figures(3, std::vector(count, noNumber));
              std::vector<char> found(count);
              powers.forEach(call, [&](std::int64_t line, std::span<const double> bins) {
                const double total = powers.sum(bins, band.first, band.second);
                if (!std::isfinite(total) || total <= 0) return;
                const std::array wanted{total * (1 - share) / 2, total * (1 + share) / 2};
                double below = 0;
                powers.within(bins, band.first, band.second, [&](double from, double to, double power) {
                  for (const int end : {0, 1}) {
                    if (below < wanted[end] && below + power >= wanted[end])
                      figures[end][line] = std::lerp(from, to, (wanted[end] - below) / power);
                  }
                  below += power;
                });
                figures[2][line] = figures[1][line] - figures[0][line];
                found[line] = 1;
              });
              requireSome(call, found, "there is no power to measure");
              return figuresOf(call, figures);
            }};
  }
};

const Family bands(93, [](OperationRegistry& registry) {
  registry.add(operationOf<BandPower>());
  registry.add(operationOf<OccupiedBandwidth>());
});

}  // namespace
}  // namespace td
