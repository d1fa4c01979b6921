#include <algorithm>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "ui/plots/picture.h"
#include "ui/plots/samples.h"

namespace td {
namespace {

constexpr std::int64_t smallestBucket = 256;
constexpr std::int64_t fanOut = 8;
constexpr std::int64_t samplesPerRead = 1 << 16;
constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// The extremes of a line in buckets of rising size.
class Pyramid {
 public:
  explicit Pyramid(std::vector<Extremes> buckets) {
    levels_.push_back(std::move(buckets));
    while (std::ssize(levels_.back()) > fanOut) {
      std::vector<Extremes> coarser(divideRoundingUp(std::ssize(levels_.back()), fanOut));
      for (std::size_t index = 0; index < levels_.back().size(); ++index)
        coarser[index / fanOut].add(levels_.back()[index]);
      levels_.push_back(std::move(coarser));
    }
  }

  /// Of the smallest buckets from `first` up to `end`.
  Extremes over(std::int64_t first, std::int64_t end) const {
    Extremes found;
    for (const auto& level : levels_) {
      while (first < end && (first % fanOut != 0 || &level == &levels_.back())) found.add(level[first++]);
      while (first < end && end % fanOut != 0) found.add(level[--end]);
      first /= fanOut;
      end /= fanOut;
    }
    return found;
  }

 private:
  std::vector<std::vector<Extremes>> levels_;
};

class LinePicture : public Picture {
 public:
  LinePicture(const Tensor& data, const Results& marks, const ViewPlan& plan, const Progress& progress)
      : samples_(data, plan, progress),
        x_(rulerFor(samples_.columns(), plan.xScale)),
        bucketCount_(divideRoundingUp(samples_.columns().size, smallestBucket)),
        reservation_(bytesFor<Extremes>(samples_.rows().size * bucketCount_)) {
    const Axis& axis = samples_.columns();
    const std::int64_t lines = samples_.rows().size;
    std::vector buckets(lines, std::vector<Extremes>(bucketCount_));
    parallelFor(divideRoundingUp(axis.size, samplesPerRead), [&](std::int64_t block) {
      progress.check();
      const std::int64_t first = block * samplesPerRead;
      const std::int64_t count = std::min(samplesPerRead, axis.size - first);
      std::vector<double> values;
      samples_.read(0, lines, first, count, values);
      for (std::int64_t line = 0; line < lines; ++line) {
        for (std::int64_t index = 0; index < count; ++index)
          buckets[line][(first + index) / smallestBucket].add(values[line * count + index]);
      }
    });
    for (auto& each : buckets) pyramids_.emplace_back(std::move(each));

    firstDrawable_ = x_.logarithmic ? axis.countBefore(std::numeric_limits<double>::min()) : 0;
    Extremes ends;
    if (firstDrawable_ < axis.size) ends = {axis.coordinate(firstDrawable_), axis.coordinate(axis.size - 1)};
    x_.range = ends.range(x_.logarithmic, axis.size < 100 ? 0.02 : 0);
    marks_.resize(lines);
    if (marks) readMarks(data, marks->at(0), plan, progress);
  }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    Frame frame{.x = x_, .y = samples_.values(), .curves = {}, .colours = {}, .raster = {}, .remark = {}};
    frame.x.range = viewport.x.value_or(x_.range);
    const Axis& axis = samples_.columns();
    const std::int64_t first = std::max(axis.countBefore(frame.x.range.low), firstDrawable_);
    const std::int64_t end = std::max(axis.countBefore(std::nextafter(frame.x.range.high, HUGE_VAL)), first);

    Extremes visible;
    bool marked = false;
    for (std::int64_t line = 0; line < samples_.rows().size; ++line) {
      progress.check();
      Curve curve{labelOf(line), {}, {}, end - first > 2 * std::int64_t{viewport.width}};
      // A neighbour on each side carries the line to the edges of the plot.
      if (first > firstDrawable_) addSamples(curve, line, first - 1, first);
      if (curve.envelope) {
        addEnvelope(curve, line, columnEdges(frame.x.range, viewport.width, first, end));
      } else {
        addSamples(curve, line, first, end);
      }
      if (end < axis.size) addSamples(curve, line, end, end + 1);
      for (const double value : curve.y) visible.add(value);
      std::ranges::copy_if(marks_[line], std::back_inserter(curve.marks), [&](Curve::Mark mark) {
        return mark.x >= frame.x.range.low && mark.x <= frame.x.range.high;
      });
      curve.marks.resize(std::min<std::size_t>(curve.marks.size(), viewport.width));
      marked |= !curve.marks.empty();
      frame.curves.push_back(std::move(curve));
    }
    frame.y.range = viewport.y.value_or(
        visible.range(frame.y.logarithmic, marked ? std::clamp(32.0 / viewport.height, 0.05, 0.25) : 0.05));
    if (visible.empty())
      frame.remark = axis.size == 0 ? "There are no values" : "No value here is finite on this scale";
    return frame;
  }

 private:
  void readMarks(const Tensor& data, const Tensor& positions, ViewPlan plan, const Progress& progress) {
    // They fit only lines along the axis that they were found on, in the data that they were found in.
    Shape shape = positions.shape();
    if (plan.x < 0 || shape.size() != data.shape().size() ||
        positions.axis(plan.x).name == data.axis(plan.x).name)
      return;
    const std::int64_t count = std::exchange(shape[plan.x], data.shape()[plan.x]);
    if (shape != data.shape() || count == 0) return;
    plan.part = Part::real;
    plan.valueScale = Scale::linear;
    const Samples marks(positions, plan, progress);
    std::vector<double> places;
    std::vector<double> height;
    const Axis& axis = samples_.columns();
    for (std::int64_t line = 0; line < std::ssize(marks_); ++line) {
      marks.read(line, 1, 0, count, places);
      std::erase_if(places, [](double place) { return std::isnan(place); });
      for (const double place : places) {
        progress.check();
        const std::int64_t first = std::max<std::int64_t>(axis.countBefore(place) - 1, 0);
        samples_.read(line, 1, first, std::min<std::int64_t>(2, axis.size - first), height);
        const double higher = std::fmax(height.front(), height.back());
        if (!std::isnan(higher)) marks_[line].push_back({place, higher});
      }
      std::ranges::sort(marks_[line], std::greater(), &Curve::Mark::y);
    }
  }

  std::string labelOf(std::int64_t line) const {
    const Axis& rows = samples_.rows();
    if (rows.labels) return (*rows.labels)[line];
    return (rows.name.empty() ? "" : rows.name + " ") + quantityText(rows.coordinate(line), rows.unit);
  }

  void addSamples(Curve& curve, std::int64_t line, std::int64_t first, std::int64_t end) const {
    std::vector<double> values;
    samples_.read(line, 1, first, end - first, values);
    curve.y.insert(curve.y.end(), values.begin(), values.end());
    for (std::int64_t index = first; index < end; ++index)
      curve.x.push_back(samples_.columns().coordinate(index));
  }

  /// The first sample of each pixel column. Between wide columns it moves to the edge of a bucket, by half a
  /// pixel at most, so that they need no samples read.
  std::vector<std::int64_t> columnEdges(const Range& range, int width, std::int64_t first,
                                        std::int64_t end) const {
    std::vector<std::int64_t> exact{first};
    for (int column = 1; column < width; ++column) {
      const double edge = along(range, static_cast<double>(column) / width, x_.logarithmic);
      exact.push_back(std::clamp(samples_.columns().countBefore(edge), exact.back(), end));
    }
    exact.push_back(end);
    std::vector<std::int64_t> edges = exact;
    for (int column = 1; column < width; ++column) {
      if (std::min(exact[column] - exact[column - 1], exact[column + 1] - exact[column]) < smallestBucket)
        continue;
      edges[column] = (exact[column] + smallestBucket / 2) / smallestBucket * smallestBucket;
    }
    return edges;
  }

  void addEnvelope(Curve& curve, std::int64_t line, const std::vector<std::int64_t>& edges) const {
    const Axis& axis = samples_.columns();
    std::vector<double> block;
    std::int64_t blockStart = 0;
    const auto addRaw = [&](Extremes& extremes, std::int64_t first, std::int64_t end) {
      if (first < end && end > blockStart + std::ssize(block)) {
        blockStart = first;
        samples_.read(line, 1, first, std::min(samplesPerRead, axis.size - first), block);
      }
      for (std::int64_t index = first; index < end; ++index) extremes.add(block[index - blockStart]);
    };
    for (std::size_t column = 0; column + 1 < edges.size(); ++column) {
      const auto [first, end] = std::pair(edges[column], edges[column + 1]);
      if (first >= end) continue;
      const std::int64_t firstBucket = divideRoundingUp(first, smallestBucket);
      const std::int64_t endBucket = std::max(end / smallestBucket, firstBucket);
      Extremes extremes = pyramids_[line].over(firstBucket, endBucket);
      addRaw(extremes, first, std::min(firstBucket * smallestBucket, end));
      addRaw(extremes, endBucket * smallestBucket, end);
      if (extremes.empty()) extremes = {gap, gap};
      // The end nearer to the last point comes first, so that a slope is drawn as a slope.
      if (!curve.y.empty() &&
          std::abs(curve.y.back() - extremes.high) < std::abs(curve.y.back() - extremes.low)) {
        std::swap(extremes.low, extremes.high);
      }
      curve.x.insert(curve.x.end(), 2, axis.coordinate(first + (end - first) / 2));
      curve.y.insert(curve.y.end(), {extremes.low, extremes.high});
    }
  }

  Samples samples_;
  Ruler x_;
  std::int64_t bucketCount_;
  Reservation reservation_;
  std::vector<Pyramid> pyramids_;
  std::vector<std::vector<Curve::Mark>> marks_;
  std::int64_t firstDrawable_ = 0;
};

}  // namespace

std::shared_ptr<const Picture> makeLinePicture(const Tensor& data, const Results& marks, const ViewPlan& plan,
                                               const Progress& progress) {
  return std::make_shared<LinePicture>(data, marks, plan, progress);
}

}  // namespace td
