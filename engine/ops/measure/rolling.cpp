// A statistic of each window along an axis.
#include <algorithm>
#include <numeric>

#include "engine/operation/declaration.h"
#include "engine/ops/signal/signals.h"

namespace td {
namespace {

enum class Statistic { mean, rms, deviation, minimum, maximum, kurtosis, crestFactor };

/// What each of some runs of `count` samples adds to a statistic. Two such merge into that of both, so a
/// window takes few steps however wide it is, and no running sum carries rounding or NaN on.
struct Runs {
  /// For the deviation and the kurtosis: the mean, and the sums of the powers about it. For the crest factor:
  /// the sum of the squares, and the peak. Otherwise the one sum or extreme.
  std::vector<Array> terms;
  double count;

  Runs sliced(std::int64_t first, std::int64_t length, std::int64_t step = 1) const {
    Runs part = *this;
    for (Array& term : part.terms) term = term.sliced(-1, first, length, step);
    return part;
  }
  std::int64_t length() const { return terms[0].extent(-1); }
};

struct Statistician {
  const Algebra& algebra;
  Statistic statistic;

  /// Of (…, runs, samples).
  Runs of(const Array& runs) const {
    using enum Statistic;
    const auto count = static_cast<double>(runs.extent(-1));
    const auto sum = [&](const Array& terms) { return algebra.reduce(Reduction::sum, terms); };
    if (statistic == minimum || statistic == maximum)
      return {{algebra.reduce(statistic == minimum ? Reduction::minimum : Reduction::maximum, runs)}, count};
    if (statistic == mean) return {{sum(runs)}, count};
    if (statistic == rms || statistic == crestFactor) {
      const Array squares = algebra.map(Unary::absoluteSquared, runs);
      if (statistic == rms) return {{sum(squares)}, count};
      return {{sum(squares), algebra.reduce(Reduction::maximum, squares)}, count};
    }
    const Array centre = algebra.map(Binary::divide, sum(runs), count);
    const Array deviations = algebra.map(Binary::subtract, runs, centre.withNewAxis(-1));
    const Array squares = algebra.map(Unary::absoluteSquared, deviations);
    if (statistic == deviation) return {{centre, sum(squares)}, count};
    return {{centre, sum(squares), sum(times(squares, deviations)), sum(times(squares, squares))}, count};
  }

  Runs merged(const Runs& first, const Runs& second) const {
    using enum Statistic;
    const double count = first.count + second.count;
    const auto both = [&](Binary function, std::size_t term) {
      return algebra.map(function, first.terms[term], second.terms[term]);
    };
    if (statistic == minimum || statistic == maximum)
      return {{both(statistic == minimum ? Binary::minimum : Binary::maximum, 0)}, count};
    if (statistic == mean || statistic == rms) return {{both(Binary::add, 0)}, count};
    if (statistic == crestFactor) return {{both(Binary::add, 0), both(Binary::maximum, 1)}, count};
    const Array apart = both(Binary::subtract, 0);
    const Runs one = about(first, algebra.map(Binary::multiply, apart, second.count / count));
    const Runs other = about(second, algebra.map(Binary::multiply, apart, -first.count / count));
    Runs all{{one.terms[0]}, count};
    for (std::size_t term = 1; term < one.terms.size(); ++term)
      all.terms.push_back(plus(one.terms[term], other.terms[term]));
    return all;
  }

  Array finished(const Runs& windows) const {
    using enum Statistic;
    const auto meanOf = [&](std::size_t term) {
      return algebra.map(Binary::divide, windows.terms[term], windows.count);
    };
    switch (statistic) {
      case mean: return meanOf(0);
      case rms: return algebra.map(Unary::sqrt, meanOf(0));
      case deviation: return algebra.map(Unary::sqrt, meanOf(1));
      case kurtosis: return algebra.map(Binary::divide, meanOf(3), times(meanOf(1), meanOf(1)));
      case crestFactor:
        return algebra.map(Unary::sqrt, algebra.map(Binary::divide, windows.terms[1], meanOf(0)));
      case minimum:
      case maximum: break;
    }
    return windows.terms[0];
  }

  /// With the sums of powers taken about a centre that lies `shift` below the mean, by the binomial theorem.
  Runs about(const Runs& runs, const Array& shift) const {
    const std::vector<Array>& sums = runs.terms;
    const Array own = algebra.map(Binary::multiply, algebra.map(Unary::absoluteSquared, shift), runs.count);
    Runs moved{{algebra.map(Binary::subtract, sums[0], shift), plus(sums[1], own)}, runs.count};
    if (statistic == Statistic::deviation) return moved;
    const auto step = [&](const Array& sum, double factor, const Array& rest) {
      return times(shift, plus(algebra.map(Binary::multiply, sum, factor), rest));
    };
    moved.terms.push_back(plus(sums[2], step(sums[1], 3, own)));
    moved.terms.push_back(plus(sums[3], step(sums[2], 4, step(sums[1], 6, own))));
    return moved;
  }

  Array plus(const Array& left, const Array& right) const { return algebra.map(Binary::add, left, right); }
  Array times(const Array& left, const Array& right) const {
    return algebra.map(Binary::multiply, left, right);
  }
};

/// Of the windows that follow each other by `hop` in `samples`.
Array rollingStatistic(const Statistician& statistician, const Array& samples, std::int64_t width,
                       std::int64_t hop) {
  if (width <= 4 * hop) return statistician.finished(statistician.of(samples.segmented(width, hop)));
  const std::int64_t run = std::gcd(width, hop);
  const std::int64_t count = (samples.extent(-1) - width) / hop + 1;
  Runs runs = statistician.of(samples.segmented(run, run));
  std::optional<Runs> windows;
  // The runs double in length, and each window takes those that its width is made of.
  for (std::int64_t size = 1, taken = 0; taken < width / run; size *= 2) {
    if (size > 1) {
      const std::int64_t left = runs.length() - size / 2;
      runs = statistician.merged(runs.sliced(0, left), runs.sliced(size / 2, left));
    }
    if ((width / run & size) == 0) continue;
    const Runs next = runs.sliced(std::exchange(taken, taken + size), count, hop / run);
    windows = windows ? statistician.merged(*windows, next) : next;
  }
  return statistician.finished(windows.value_or(runs));
}

struct Rolling : Recipe {
  Statistic statistic = Statistic::rms;
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> hop;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("rolling", "Rolling statistic", "Signal", "trend",
            "A statistic of each whole window, at its centre.");
    d.alsoCalled({"moving RMS", "level against time", "trend", "kurtosis", "crest factor", "block average"});
    using enum Statistic;
    d.choice(statistic, "statistic", "Statistic",
             "The kurtosis of Gaussian noise is 3. The crest factor is the peak magnitude over the RMS.",
             {{"mean", mean},
              {"rms", rms},
              {"std", deviation},
              {"min", minimum},
              {"max", maximum},
              {"kurtosis", kurtosis},
              {"crest_factor", crestFactor}});
    d.parameter(width, "width", "Width",
                "Of a window. By default a hundredth of the input, and at most 65536 samples.")
        .atLeast(1)
        .in(Quantity::samples);
    d.parameter(hop, "hop", "Hop", "From one window to the next. By default the width.")
        .atLeast(1)
        .in(Quantity::samples);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.streams();
  }

  Plan plan(const Request& request) override {
    using enum Statistic;
    const Signals signals(request.inputs, axis, rate);
    const Axis& time = signals.sampled[0];
    const std::int64_t size =
        width.emplace(width.value_or(std::clamp<std::int64_t>(time.size / 100, 1, 1 << 16)));
    const std::int64_t step = std::min(hop.emplace(hop.value_or(size)), time.size);
    if (size > time.size)
      throw InputError(concerning("width"), "{} is more than the {} samples of the input", size, time.size);
    if (time.direction() == 0)
      throw InputError("the axis is not in order; fftshift puts a spectrum in order");
    const bool isExtreme = statistic == minimum || statistic == maximum;
    if (isExtreme || statistic == kurtosis) requireOrder(signals.type);
    const Axis centres{
        .name = time.name,
        .size = (time.size - size) / step + 1,
        .unit = time.unit,
        .base = time.coordinate(0) + time.samplingInterval() * static_cast<double>(size - 1) / 2,
        .spacing = time.samplingInterval() * static_cast<double>(step)};
    Description output =
        signals.describe(request, centres, statistic == mean ? signals.type : realType(signals.type));
    if (statistic == deviation) markAsDifference(output);
    if (statistic == kurtosis || statistic == crestFactor) {
      output.unit = {};
      Kind::ratio(statistic == kurtosis ? 0 : 1).writeTo(output);
    }
    const auto work = [=, chosen = statistic, type = signals.type](const LineBlock& block) {
      const Algebra& algebra = block.algebra;
      const Array samples =
          block.lines.sliced(-1, block.span.first * step, (block.span.size() - 1) * step + size);
      block.write(rollingStatistic(
          {algebra, chosen},
          algebra.backend.load(samples, isExtreme ? type : algebra.wide(type), algebra.quiet), size, step));
    };
    const Reach reach{std::max<std::int64_t>(size - step, 0) / 2, static_cast<double>(step)};
    return {output, [=](const Call& call) {
              warnOfNonFiniteSamples(call, "and so is each window that includes one");
              return signals.arranged(alongLines(Algebra(call), signals.lines(call), centres.size,
                                                 call.outputs[0].type, reach, work));
            }};
  }
};

const Family rolling(53, [](OperationRegistry& registry) { registry.add(operationOf<Rolling>()); });

}  // namespace
}  // namespace td
