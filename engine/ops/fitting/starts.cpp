#include "engine/ops/fitting/starts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "engine/device/device.h"

namespace td {
namespace {

constexpr double radiansPerCycle = 2 * std::numbers::pi;

struct PlacedTerm {
  const CurveTerm* term;
  std::size_t first;  ///< Among all parameters.

  std::size_t end() const { return first + term->parameters.size(); }
};

std::vector<PlacedTerm> placed(const std::vector<CurveTerm>& terms) {
  std::vector<PlacedTerm> all;
  all.reserve(terms.size());
  for (const CurveTerm& term : terms) all.push_back({&term, all.empty() ? 0 : all.back().end()});
  return all;
}

/// That of the highest bin, with the points put on an even grid.
double strongestFrequency(const std::vector<double>& places, const std::vector<double>& values) {
  const auto length = static_cast<std::int64_t>(std::bit_ceil(8 * places.size()));
  const double spacing = (places.back() - places.front()) / static_cast<double>(places.size() - 1);
  std::vector<double> grid(length);
  for (std::size_t index = 0; index < places.size(); ++index)
    grid[std::llround((places[index] - places.front()) / spacing)] += values[index];
  const MutableArray bins = allocateOnHost({length / 2 + 1}, DType::complex128);
  backendNamed(hostDevice).fft({FftKind::realToComplex, {0}}, arrayOf(grid), bins, {});
  const std::span spectrum(bins.data<std::complex<double>>(), bins.size());
  const auto highest =
      std::ranges::max_element(spectrum.subspan(1), {}, [](auto bin) { return std::norm(bin); });
  return static_cast<double>(highest - spectrum.begin()) / (static_cast<double>(length) * spacing);
}

class StartFinder {
 public:
  StartFinder(const std::vector<double>& given, const Bounds& bounds, const Points& points,
              CurveFitter& fitter)
      : given_(given),
        bounds_(bounds),
        points_(points),
        x_(points.variables[0]),
        span_(x_.back() - x_.front()),
        fitter_(fitter),
        values_(given.size(), std::max(std::abs(x_.front()), std::abs(x_.back()))) {}

  /// With `throughPeaks`, the background is fitted to all the points before the peaks are placed.
  std::vector<double> find(const std::vector<PlacedTerm>& terms, bool throughPeaks) {
    for (const PlacedTerm& each : terms)
      std::fill(&values_[each.first], &values_[linearEnd(each) - 1] + 1, 0.0);
    for (const PlacedTerm& each : terms) {
      using enum CurveTerm::Family;
      const bool isUnderPeaks = !throughPeaks && terms.size() > 1 && terms[1].term->family == peak;
      if (!done_.empty() && done_.back().term->family != background) refine(false, 20);
      const std::vector<double> rest = residuals();
      done_.push_back(each);
      switch (each.term->family) {
        case background: placeBackground(each, isUnderPeaks); break;
        case decay: placeDecay(each); break;
        case wave: placeWave(each, rest); break;
        case peak: placePeak(each, rest); break;
      }
    }
    return values_;
  }

 private:
  static std::size_t linearEnd(const PlacedTerm& each) {
    return each.term->family == CurveTerm::Family::background ? each.end() : each.first + 1;
  }

  double propose(std::size_t index, double value) {
    return values_[index] = std::clamp(std::isnan(given_[index]) ? value : given_[index], bounds_.low[index],
                                       bounds_.high[index]);
  }

  std::vector<double> residuals() const {
    if (done_.empty()) return points_.values;
    std::vector<double> rest = fitter_.curve(values_, points_.variables);
    std::ranges::transform(points_.values, rest, rest.begin(), std::minus());
    return rest;
  }

  /// Fits what has been placed so far, but for what was given. Returns the sum of squares.
  double refine(bool onlyLinear, std::int64_t iterations) {
    Bounds held{values_, values_};
    for (const PlacedTerm& each : done_) {
      for (std::size_t index = each.first; index < (onlyLinear ? linearEnd(each) : each.end()); ++index) {
        if (std::isnan(given_[index]))
          std::tie(held.low[index], held.high[index]) = std::pair(bounds_.low[index], bounds_.high[index]);
      }
    }
    return fitter_.improve(values_, points_, held, iterations).sumOfSquares();
  }

  /// A fit would run through the peaks, so under those it goes by the ends.
  void placeBackground(const PlacedTerm& each, bool isUnderPeaks) {
    for (std::size_t index = each.first; index < each.end(); ++index) propose(index, 0);
    if (!isUnderPeaks) return void(refine(true, 20));
    const auto count = std::ssize(x_) / 16 + 1;
    const auto ends = [count](const std::vector<double>& all) {
      return std::pair(std::reduce(all.begin(), all.begin() + count) / static_cast<double>(count),
                       std::reduce(all.end() - count, all.end()) / static_cast<double>(count));
    };
    const auto [left, right] = ends(x_);
    const auto [before, after] = ends(points_.values);
    if (each.end() > each.first + 1)
      return void(
          propose(each.first, before - left * propose(each.first + 1, (after - before) / (right - left))));
    // One end may lie on a peak.
    std::vector<double> sorted = points_.values;
    const auto median = sorted.begin() + std::ssize(sorted) / 2;
    std::ranges::nth_element(sorted, median);
    propose(each.first, std::abs(before - *median) < std::abs(after - *median) ? before : after);
  }

  void placeDecay(const PlacedTerm& each) {
    const std::vector<double> before = values_;
    std::vector<double> best = before;
    double least = HUGE_VAL;
    for (std::size_t parts = 1; parts < 4 * x_.size(); parts *= 2) {
      const double tau = 4 * span_ / static_cast<double>(parts);
      for (const double direction : {1, -1}) {
        values_ = before;
        propose(each.first, 0);
        propose(each.first + 1, direction * tau);
        double sum = refine(true, 6);
        // An earlier decay is a compromise. Unless it may move, its near twin seems the best to add.
        if (done_.size() > 1 && done_.end()[-2].term->family == CurveTerm::Family::decay)
          sum = refine(false, 30);
        if (sum < least) std::tie(least, best) = std::pair(sum, values_);
      }
    }
    values_ = best;
  }

  void placeWave(const PlacedTerm& each, const std::vector<double>& rest) {
    const double frequency = propose(each.first + 1, strongestFrequency(x_, rest));
    const bool isDamped = each.end() > each.first + 3;
    double most = -1;
    for (int halvings = 0;; ++halvings) {
      const double tried = std::ldexp(4 * span_, -halvings);
      if (most >= 0 && !(isDamped && tried * frequency > 0.25)) break;
      const double tau =
          !isDamped ? HUGE_VAL : (std::isnan(given_[each.first + 3]) ? tried : given_[each.first + 3]);
      std::complex<double> sum;
      double energy = 0;
      for (std::size_t index = 0; index < x_.size(); ++index) {
        const double envelope = std::exp((x_.front() - x_[index]) / tau);
        sum += rest[index] * std::polar(envelope, -radiansPerCycle * frequency * x_[index]);
        energy += envelope * envelope;
      }
      const double gain = std::fmax(std::norm(sum) / energy, 0);
      if (gain <= most) continue;
      most = gain;
      propose(each.first, 2 * std::abs(sum) / energy * std::exp(x_.front() / tau));
      propose(each.first + 2, std::arg(sum) + radiansPerCycle / 4);
      if (isDamped) propose(each.first + 3, tau);
    }
  }

  /// The stretch whose sum stands out most from noise. For a Gaussian it is 1.2 times the width, and its mean
  /// 0.75 of the height.
  void placePeak(const PlacedTerm& each, const std::vector<double>& rest) {
    const auto count = std::ssize(x_);
    const std::size_t centre = each.first + 1;
    const bool isPlaced = !std::isnan(given_[centre]);
    const auto placeOf = [&](double value) {
      return std::min(std::ranges::lower_bound(x_, value) - x_.begin(), count - 1);
    };
    const auto from = placeOf(isPlaced ? given_[centre] : bounds_.low[centre]);
    const auto to = placeOf(isPlaced ? given_[centre] : bounds_.high[centre]);
    const double sign = bounds_.low[each.first] >= 0 ? 1 : (bounds_.high[each.first] <= 0 ? -1 : sign_);
    std::vector<double> sums(count + 1);
    std::partial_sum(rest.begin(), rest.end(), sums.begin() + 1);

    double most = -HUGE_VAL;
    std::int64_t first = 0;
    std::int64_t end = 1;
    for (std::int64_t half = 1; half == 1 || 3 * half < count; half += (half + 1) / 2) {
      const double weight = 1 / std::sqrt(2 * half + 1);
      for (std::int64_t middle = from; middle <= to; middle += half / 2 + 1) {
        // A taller peak beyond the bounds must not draw the start to them.
        const auto low = std::max<std::int64_t>(middle - half, isPlaced ? 0 : from);
        const auto high = std::min(middle + half + 1, isPlaced ? count : to + 1);
        const double sum = (sums[high] - sums[low]) * weight;
        if (const double merit = sign == 0 ? std::abs(sum) : sign * sum; merit > most)
          std::tie(most, first, end) = std::tuple(merit, low, high);
      }
    }
    // All peaks are taken to point the same way, or one would go into the dip between two others.
    sign_ = std::copysign(
        1, propose(each.first, (sums[end] - sums[first]) / static_cast<double>(end - first) / 0.75));
    propose(centre, (x_[first] + x_[end - 1]) / 2);
    propose(centre + 1, std::max(x_[end - 1] - x_[first], span_ / static_cast<double>(count)) / 1.2);
    if (each.end() > centre + 2) propose(centre + 2, 0.5);
  }

  const std::vector<double>& given_;
  const Bounds& bounds_;
  const Points& points_;
  const std::vector<double>& x_;
  double span_;
  CurveFitter& fitter_;
  /// A term that is not placed yet has no height, and otherwise values at which it is finite.
  std::vector<double> values_;
  std::vector<PlacedTerm> done_;
  double sign_ = 0;
};

}  // namespace

std::vector<double> startFor(const std::vector<CurveTerm>& terms, const std::vector<double>& given,
                             const Bounds& bounds, const Points& points, CurveFitter& fitter) {
  using enum CurveTerm::Family;
  if (points.variables[0].front() == points.variables[0].back()) return given;
  // What the user has placed comes first, so that no other term takes its peak.
  const auto turnOf = [&](const PlacedTerm& each) {
    return std::pair(each.term->family, each.end() > each.first + 1 && std::isnan(given[each.first + 1]));
  };
  const auto shapeOf = [](const PlacedTerm& each) { return each.term->shape; };
  std::vector<PlacedTerm> order = placed(terms);
  std::ranges::stable_sort(order, {}, turnOf);
  const auto peaks = std::ranges::equal_range(order, std::pair(peak, true), {}, turnOf);
  std::ranges::stable_sort(peaks, {}, shapeOf);
  const bool isCurved =
      !peaks.empty() && order[0].term->family == background && order[0].end() > order[0].first + 2;

  // Only a fit tells which peak has which shape, or whether a bump belongs to a curved background.
  constexpr std::size_t mostStarts = 24;
  std::vector<std::vector<double>> starts;
  do {
    starts.push_back(StartFinder(given, bounds, points, fitter).find(order, false));
    if (isCurved) starts.push_back(StartFinder(given, bounds, points, fitter).find(order, true));
  } while (starts.size() < mostStarts && std::ranges::next_permutation(peaks, {}, shapeOf).found);
  if (starts.size() == 1) return starts[0];
  std::vector<double> sums;
  sums.reserve(starts.size());
  for (std::vector<double>& start : starts)
    sums.push_back(std::fmin(fitter.improve(start, points, bounds, 50).sumOfSquares(), HUGE_VAL));
  return starts[std::ranges::min_element(sums) - sums.begin()];
}

void tidyTerms(const std::vector<CurveTerm>& terms, const std::vector<bool>& said,
               std::vector<double>& parameters, std::vector<double>& errors) {
  const std::vector<PlacedTerm> all = placed(terms);
  const auto isFree = [&](const PlacedTerm& each) {
    return std::none_of(said.begin() + static_cast<std::ptrdiff_t>(each.first),
                        said.begin() + static_cast<std::ptrdiff_t>(each.end()), std::identity());
  };
  for (auto one = all.begin(); one != all.end(); ++one) {
    for (auto other = one + 1; other != all.end(); ++other) {
      if (one->term->shape != other->term->shape || !isFree(*one) || !isFree(*other) ||
          parameters[one->first + 1] <= parameters[other->first + 1])
        continue;
      for (std::vector<double>* each : {&parameters, &errors})
        std::swap_ranges(each->data() + one->first, each->data() + one->end(), each->data() + other->first);
    }
    if (const std::size_t phase = one->first + 2;
        one->term->family == CurveTerm::Family::wave && !said[phase])
      parameters[phase] = std::remainder(parameters[phase], radiansPerCycle);
  }
}

}  // namespace td
