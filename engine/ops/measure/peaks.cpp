#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/literal.h"
#include "engine/base/parallel.h"
#include "engine/operation/declaration.h"
#include "engine/ops/signal/signals.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

using Line = std::span<const double>;

struct Peak {
  std::int64_t left;  ///< The first and last sample of its top, which may be flat.
  std::int64_t right;
  double height;
  double prominence = 0;
  /// The prominence, with only the first of several equal tops standing above the dips between them.
  double merit = 0;
  double position = 0;

  std::int64_t middle() const { return (left + right) / 2; }
};

std::vector<Peak> localMaxima(Line line) {
  std::vector<Peak> peaks;
  for (std::int64_t left = 1, right = 1; left + 1 < std::ssize(line); left = ++right) {
    while (right + 2 < std::ssize(line) && line[right + 1] == line[left]) ++right;
    if (line[left - 1] < line[left] && line[right + 1] < line[left])
      peaks.push_back({left, right, line[left]});
  }
  return peaks;
}

/// For each peak, the lowest sample before a higher one or a NaN, looking back along `step`. One pass, with a
/// stack of the summits that are still unsurpassed. With `equalsStop`, an equal sample counts as higher.
template <class Iterator>
std::vector<double> basesOf(Line line, Iterator peak, const Iterator& end, std::int64_t step,
                            bool equalsStop = false) {
  struct Summit {
    double height;
    double lowestBefore;
  };
  std::vector<Summit> summits;
  std::vector<double> bases;
  for (std::int64_t index = step > 0 ? 0 : std::ssize(line) - 1; peak != end; index += step) {
    double lowest = line[index];
    const auto isPassed = [&](double height) {
      return equalsStop ? height < line[index] : height <= line[index];
    };
    for (; !summits.empty() && isPassed(summits.back().height); summits.pop_back())
      lowest = std::min(lowest, summits.back().lowestBefore);
    summits.push_back({line[index], lowest});
    if (index != (step > 0 ? peak->left : peak->right)) continue;
    bases.push_back(lowest);
    ++peak;
  }
  return bases;
}

/// Higher peaks put out the lower ones that are fewer than `distance` samples away.
void thinOut(std::vector<Peak>& peaks, std::int64_t distance) {
  std::ranges::stable_sort(peaks, std::greater(), &Peak::height);
  std::map<std::int64_t, Peak> kept;
  for (const Peak& peak : peaks) {
    const auto near = kept.upper_bound(peak.middle() - distance);
    if (near == kept.end() || near->first - peak.middle() >= distance) kept.emplace(peak.middle(), peak);
  }
  peaks.clear();
  for (const auto& [middle, peak] : kept) peaks.push_back(peak);
}

/// The top of the parabola through the peak and its neighbours. A windowed tone is nearly a Gaussian, which
/// is a parabola in the logarithms.
double interpolatedPosition(const Peak& peak, Line line, const Axis& axis, bool spectrum) {
  if (peak.left != peak.right) return (axis.coordinate(peak.left) + axis.coordinate(peak.right)) / 2;
  std::array heights{line[peak.left - 1], peak.height, line[peak.left + 1]};
  // Neighbours at the level of rounding are not the peak's flanks, and their logarithms are noise.
  if (spectrum && std::min(heights[0], heights[2]) > 1e-5 * peak.height)
    std::ranges::transform(heights, heights.begin(), [](double each) { return std::log(each); });
  const double centre = axis.coordinate(peak.left);
  const double before = axis.coordinate(peak.left - 1) - centre;
  const double after = axis.coordinate(peak.left + 1) - centre;
  const double rise = (heights[1] - heights[0]) * after;
  const double fall = (heights[1] - heights[2]) * before;
  const double offset = (rise * after - fall * before) / (2 * (rise - fall));
  return centre + (std::isfinite(offset) ? offset : 0);
}

struct PeakConditions {
  std::optional<double> height;
  std::optional<std::int64_t> distance;
  std::optional<double> prominence;
  std::optional<std::int64_t> count;
};

/// The conditions apply in SciPy's order.
std::vector<Peak> peaksOf(Line line, const PeakConditions& wanted, const Axis& axis, bool spectrum) {
  std::vector<Peak> peaks = localMaxima(line);
  const auto require = [&](std::optional<double> least, double Peak::* measure) {
    if (least) std::erase_if(peaks, [&](const Peak& peak) { return peak.*measure < *least; });
  };
  require(wanted.height, &Peak::height);
  if (wanted.distance) thinOut(peaks, *wanted.distance);
  const std::vector<double> left = basesOf(line, peaks.begin(), peaks.end(), 1);
  const std::vector<double> right = basesOf(line, peaks.rbegin(), peaks.rend(), -1);
  const bool chooses = wanted.prominence || wanted.count;
  const std::vector<double> near = chooses ? basesOf(line, peaks.begin(), peaks.end(), 1, true) : left;
  for (std::size_t index = 0; index < peaks.size(); ++index) {
    peaks[index].prominence = peaks[index].height - std::max(left[index], right[peaks.size() - 1 - index]);
    peaks[index].merit = peaks[index].height - std::max(near[index], right[peaks.size() - 1 - index]);
  }
  require(wanted.prominence, &Peak::merit);
  if (wanted.count && *wanted.count < std::ssize(peaks)) {
    std::ranges::stable_sort(peaks, std::greater(), &Peak::merit);
    peaks.resize(*wanted.count);
    std::ranges::sort(peaks, {}, &Peak::left);
  }
  for (Peak& peak : peaks) peak.position = interpolatedPosition(peak, line, axis, spectrum);
  return peaks;
}

std::vector<Array> findPeaks(const Call& call, const Signals& signals, const PeakConditions& wanted) {
  warnOfNonFiniteSamples(call, "and no peak is found beside a NaN");
  const Array lines = call.backend.loadPacked(signals.lines(call), DType::float64, call.progress.quiet());
  std::vector<std::vector<Peak>> found(lines.size() / signals.length());
  parallelFor(std::ssize(found), [&](std::int64_t line) {
    call.progress.check();
    found[line] =
        peaksOf({lines.data<double>() + line * signals.length(), static_cast<std::size_t>(signals.length())},
                wanted, signals.sampled[0], signals.sampled[0].isFrequency() && !call.inputs[0].isLevel());
  });
  std::int64_t most = 0;
  for (const std::vector<Peak>& peaks : found) most = std::max(most, std::ssize(peaks));

  std::vector<Array> columns;
  for (const auto measure : {&Peak::position, &Peak::height, &Peak::prominence}) {
    const MutableArray column = allocateOnHost(signals.batchShape({most}), DType::float64);
    call.backend.fill(column, std::numeric_limits<double>::quiet_NaN(), call.progress.quiet());
    for (std::int64_t line = 0; line < std::ssize(found); ++line)
      std::ranges::transform(found[line], column.data<double>() + line * most, measure);
    columns.push_back(signals.arranged(
        call.backend.load(column, call.outputs[columns.size()].type, call.progress.quiet())));
  }
  return columns;
}

struct FindPeaks : Recipe, PeakConditions {
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("find_peaks", "Find peaks", "Signal", "peaks",
            "The local maxima, in the order of the axis: where each lies between the samples, its highest "
            "sample, "
            "and how far that stands above its surroundings. Lines with fewer peaks than others end in NaN.");
    d.alsoCalled({"peak picking", "local maxima"});
    d.parameter(height, "height", "Least height", "In the unit of the values, not in the plot's decibels.")
        .in(Quantity::value);
    d.parameter(distance, "distance", "Least distance", "In samples. Of two nearer peaks, the higher stays.")
        .atLeast(1)
        .in(Quantity::samples);
    d.parameter(prominence, "prominence", "Least prominence", "In the unit of the values.")
        .in(Quantity::difference);
    d.parameter(count, "count", "Most peaks", "Keep only this many of the most prominent.").atLeast(1);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.outputs({"position", "height", "prominence"});
    d.report({"position", "height", "prominence"});
    d.marksInput("peak");
    d.hostOnly();
  }

  void suggest(const Request& /*request*/) override { count = 8; }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate, Role::frequency);
    const Axis& along = signals.sampled[0];
    requireOrder(signals.type);
    if (along.direction() == 0)
      throw InputError("axis {} is not in order; fftshift puts a spectrum in order", literal(along.name));
    const Description heights =
        signals.describe(request, {.name = "peak", .size = unknownExtent}, signals.type);
    const Description positions{.axes = heights.axes, .unit = along.unit};
    Description prominences = heights;
    markAsDifference(prominences);
    return {{positions, heights, prominences},
            [=, this](const Call& call) { return findPeaks(call, signals, *this); }};
  }
};

const Family peakFinding(90, [](OperationRegistry& registry) { registry.add(operationOf<FindPeaks>()); });

}  // namespace
}  // namespace td
