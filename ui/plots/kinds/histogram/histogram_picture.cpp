#include <algorithm>
#include <mutex>

#include "engine/views/samples.h"
#include "ui/plots/kinds/kinds.h"

namespace td {
namespace {

/// How often values occur: in each row if there are a few, and otherwise in the whole plane.
class HistogramPicture : public Picture {
 public:
  HistogramPicture(const Tensor& data, const ViewPlan& plan, const Progress& progress)
      : samples_(data, plan, progress),
        curves_(samples_.rows().size > mostCurves ? 1 : samples_.rows().size),
        wholeNumbers_(kindOf(data.array().type()) != 'f' && !isComplex(data.array().type()) &&
                      plan.valueScale == Scale::linear),
        counts_{.name = "count", .logarithmic = plan.yScale == Scale::log, .wholeNumbers = true} {
    measure(samples_.count() > samplesReadAtOnce, progress);
  }

  bool needsSurvey() const override { return known().sampled; }
  void survey(const Progress& progress) override { measure(false, progress); }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    const auto [extremes, sampled] = known();
    Frame frame{.x = samples_.values(), .y = counts_, .columns = viewport.width, .sampled = sampled};
    frame.x.range = viewport.framing.x.value_or(extremes.range(frame.x.logarithmic, 0));
    Ruler binned = frame.x;
    std::int64_t bins = viewport.framing.bins;
    if (wholeNumbers_ && binned.range.high - binned.range.low < 1e15) {
      // Each bin holds the same number of whole values, or some would tower over their neighbours.
      const double first = std::ceil(binned.range.low);
      const double values = std::max(std::floor(binned.range.high) - first + 1, 1.0);
      const double each = std::ceil(values / static_cast<double>(bins));
      bins = static_cast<std::int64_t>(std::ceil(values / each));
      binned.range = {first - 0.5, first - 0.5 + each * static_cast<double>(bins)};
    }
    if (!viewport.framing.x) frame.x.range = {binned.at(-0.02), binned.at(1.02)};
    if (extremes.empty()) frame.remark = "No value is finite on this scale";

    const std::vector<double> counts = count(binned, bins, sampled, progress);
    const double floor = counts_.logarithmic ? 0.5 : 0;
    const double highest = counts.empty() ? 1 : std::max(std::ranges::max(counts), 1.0);
    frame.y.range = viewport.framing.y.value_or(Range{floor, highest * (counts_.logarithmic ? 2 : 1.05)});
    for (std::int64_t row = 0; row < curves_; ++row) {
      Curve& curve = frame.curves.emplace_back(Curve{samples_.labelOfRow(row), Curve::Style::bars});
      for (std::int64_t bin = 0; bin < bins; ++bin) {
        for (const std::int64_t edge : {bin, bin + 1})
          curve.x.push_back(binned.at(static_cast<double>(edge) / static_cast<double>(bins)));
        curve.y.insert(curve.y.end(), 2, std::max(counts[row * bins + bin], floor));
      }
    }
    const std::scoped_lock lock(mutex_);
    shown_ = frame.curves;
    for (const double place : viewport.framing.cursors) {
      if (const auto reading = binAt(place, HUGE_VAL)) frame.cursors.push_back(*reading);
    }
    return frame;
  }

  std::optional<Reading> probe(double x, double y, const Viewport& /*viewport*/) const override {
    const std::scoped_lock lock(mutex_);
    return binAt(x, y);
  }

 private:
  struct Known {
    Extremes extremes;
    bool sampled;
  };

  Known known() const {
    const std::scoped_lock lock(mutex_);
    return known_;
  }

  void measure(bool sampled, const Progress& progress) {
    const Extremes all = samples_.extremes(sampled, progress);
    const std::scoped_lock lock(mutex_);
    known_ = {samples_.scaled(all), sampled};
  }

  /// As in NumPy, the last bin holds its upper edge too.
  std::vector<double> count(const Ruler& binned, std::int64_t bins, bool sampled,
                            const Progress& progress) const {
    std::vector<double> counts(curves_ * bins);
    std::mutex mutex;
    const double share = samples_.forEachBlock(sampled, progress, [&](Span rows, Span columns) {
      std::vector<double> values;
      samples_.read(rows, columns, values);
      std::vector<std::int64_t> found(counts.size());
      for (std::int64_t row = 0; row < rows.size(); ++row) {
        std::int64_t* own = found.data() + (curves_ > 1 ? (rows.first + row) * bins : 0);
        for (const double value : std::span(values).subspan(row * columns.size(), columns.size())) {
          const double fraction = binned.fractionOf(samples_.scaled(value));
          if (fraction >= 0 && fraction <= 1 + 1e-12)
            ++own[std::min(static_cast<std::int64_t>(fraction * static_cast<double>(bins)), bins - 1)];
        }
      }
      const std::scoped_lock lock(mutex);
      for (std::size_t bin = 0; bin < counts.size(); ++bin) counts[bin] += static_cast<double>(found[bin]);
    });
    for (double& each : counts) each = std::round(each / share);
    return counts;
  }

  std::optional<Reading> binAt(double x, double y) const {
    std::optional<Reading> best;
    for (const Curve& curve : shown_) {
      const auto after = std::ranges::upper_bound(curve.x, x) - curve.x.begin();
      if (after == 0 || after == std::ssize(curve.x)) continue;
      const double count = std::floor(curve.y[after]);
      if (!best || std::abs(count - y) < std::abs(best->y - y))
        best = {(curve.x[after - 1] + curve.x[after]) / 2, count, count, curves_ > 1 ? curve.label : ""};
    }
    return best;
  }

  Samples samples_;
  std::int64_t curves_;
  bool wholeNumbers_;
  Ruler counts_;
  mutable std::mutex mutex_;
  Known known_{};
  mutable std::vector<Curve> shown_;
};

}  // namespace

std::shared_ptr<Picture> makeHistogramPicture(const ViewData& data, const ViewPlan& plan,
                                              const Progress& progress) {
  return std::make_shared<HistogramPicture>(data.main(), plan, progress);
}

}  // namespace td
