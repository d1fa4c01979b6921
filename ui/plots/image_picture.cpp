#include <algorithm>
#include <mutex>

#include "engine/base/parallel.h"
#include "ui/plots/picture.h"
#include "ui/plots/samples.h"

namespace td {
namespace {

constexpr std::int64_t samplesPerRead = 1 << 16;
// Decibels reach down without end, and the colours should go to what is above the noise.
constexpr double deepestDecibels = 120;

struct Span {
  std::int64_t first;
  std::int64_t end;
  bool operator==(const Span&) const = default;
};

/// From the outer edge of the first cell to that of the last.
Range extentOf(const Axis& axis, bool logarithmic) {
  const std::int64_t first = logarithmic ? axis.countBefore(std::numeric_limits<double>::min()) : 0;
  const std::int64_t last = axis.size - 1;
  if (first > last) return Extremes().range(logarithmic, 0);
  Extremes ends{axis.coordinate(first), axis.coordinate(last)};
  if (first < last) {
    ends = {ends.low - (axis.coordinate(first + 1) - ends.low) / 2,
            ends.high + (ends.high - axis.coordinate(last - 1)) / 2};
    if (logarithmic) ends.low = std::max(ends.low, axis.coordinate(first) / 2);
  }
  return ends.range(logarithmic, 0);
}

/// For each pixel, the samples that lie in it, or else the nearest. This puts uneven coordinates, and even
/// ones on a log axis, where they belong.
std::vector<Span> spansOf(const Axis& axis, const Range& range, int pixels, bool logarithmic) {
  const auto at = [&](double pixel) { return along(range, pixel / pixels, logarithmic); };
  std::vector<Span> spans;
  for (int pixel = 0; pixel < pixels; ++pixel) {
    Span span{axis.countBefore(at(pixel)), axis.countBefore(at(pixel + 1))};
    if (span.first >= span.end) {
      const double centre = at(pixel + 0.5);
      const bool before =
          span.first == axis.size ||
          (span.first > 0 && centre - axis.coordinate(span.first - 1) < axis.coordinate(span.first) - centre);
      span.first -= before ? 1 : 0;
      span.end = span.first + 1;
    }
    spans.push_back(span);
  }
  return spans;
}

class ImagePicture : public Picture {
 public:
  ImagePicture(const Tensor& data, const ViewPlan& plan, const Progress& progress)
      : samples_(data, plan, progress),
        x_(rulerFor(samples_.columns(), plan.xScale)),
        y_(rulerFor(samples_.rows(), plan.yScale)),
        decibels_(plan.valueScale == Scale::decibels || data.description().isLevel()) {
    x_.range = extentOf(samples_.columns(), x_.logarithmic);
    y_.range = extentOf(samples_.rows(), y_.logarithmic);
    std::mutex mutex;
    parallelFor(samples_.rows().size, [&](std::int64_t row) {
      const Extremes extremes = extremesOf({row, row + 1}, {{0, samples_.columns().size}}, progress)[0];
      const std::scoped_lock lock(mutex);
      all_.add(extremes);
    });
    if (decibels_) all_.low = std::max(all_.low, all_.high - deepestDecibels);
  }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    Frame frame{.x = x_, .y = y_, .curves = {}, .colours = samples_.values(), .raster = {}, .remark = {}};
    frame.x.range = viewport.x.value_or(x_.range);
    frame.y.range = viewport.y.value_or(y_.range);
    frame.colours->range = all_.range(false, 0);
    if (all_.empty()) frame.remark = "No value is finite on this scale";

    Raster& raster = frame.raster;
    const auto overlap = [](const Range& one, const Range& other) {
      return Range{std::max(one.low, other.low), std::min(one.high, other.high)};
    };
    raster.x = overlap(frame.x.range, x_.range);
    raster.y = overlap(frame.y.range, y_.range);
    if (all_.empty() || raster.x.low >= raster.x.high || raster.y.low >= raster.y.high) return frame;
    raster.width = pixelsIn(raster.x, frame.x, viewport.width);
    raster.height = pixelsIn(raster.y, frame.y, viewport.height);
    raster.cells.resize(static_cast<std::size_t>(raster.width) * raster.height);

    const std::vector<Span> columns = spansOf(samples_.columns(), raster.x, raster.width, x_.logarithmic);
    const std::vector<Span> rows = spansOf(samples_.rows(), raster.y, raster.height, y_.logarithmic);
    parallelFor(raster.height, [&](std::int64_t row) {
      if (row > 0 && rows[row] == rows[row - 1]) return;
      const std::vector<Extremes> extremes = extremesOf(rows[row], columns, progress);
      for (std::int64_t same = row; same < raster.height && rows[same] == rows[row]; ++same) {
        std::ranges::transform(extremes, raster.cells.begin() + same * raster.width,
                               [&](const Extremes& each) { return peakOf(each); });
      }
    });
    return frame;
  }

 private:
  /// Never more cells than pixels, or drawing would drop some and their peaks with them.
  static int pixelsIn(const Range& part, const Ruler& whole, int pixels) {
    const auto length = [&](const Range& range) {
      return whole.logarithmic ? std::log(range.high / range.low) : range.high - range.low;
    };
    return std::max(static_cast<int>(pixels * length(part) / length(whole.range)) - 1, 2);
  }

  double peakOf(const Extremes& extremes) const {
    if (extremes.empty()) return std::numeric_limits<double>::quiet_NaN();
    return decibels_ || std::abs(extremes.high) >= std::abs(extremes.low) ? extremes.high : extremes.low;
  }

  std::vector<Extremes> extremesOf(Span rows, const std::vector<Span>& columns,
                                   const Progress& progress) const {
    std::vector<Extremes> extremes(columns.size());
    std::vector<double> values;
    for (std::int64_t left = columns.front().first; left < columns.back().end; left += samplesPerRead) {
      const std::int64_t width = std::min(samplesPerRead, columns.back().end - left);
      for (std::int64_t top = rows.first; top < rows.end; top += samplesPerRead / width) {
        progress.check();
        const std::int64_t height = std::min(samplesPerRead / width, rows.end - top);
        samples_.read(top, height, left, width, values);
        for (std::int64_t row = 0; row < height; ++row) {
          for (std::size_t pixel = 0; pixel < columns.size(); ++pixel) {
            const std::int64_t end = std::min(columns[pixel].end - left, width);
            for (auto index = std::max<std::int64_t>(columns[pixel].first - left, 0); index < end; ++index) {
              extremes[pixel].add(values[row * width + index]);
            }
          }
        }
      }
    }
    return extremes;
  }

  Samples samples_;
  Ruler x_;
  Ruler y_;
  bool decibels_;
  Extremes all_;
};

}  // namespace

std::shared_ptr<const Picture> makeImagePicture(const Tensor& data, const ViewPlan& plan,
                                                const Progress& progress) {
  return std::make_shared<ImagePicture>(data, plan, progress);
}

}  // namespace td
