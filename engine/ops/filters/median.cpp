#include "engine/ops/filters/median.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/signal/edges.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The values in a box, kept in order as it slides.
class SortedWindow {
 public:
  void add(double value) {
    if (std::isnan(value)) {
      ++missing_;
    } else {
      values_.insert(std::ranges::upper_bound(values_, value), value);
    }
  }
  void remove(double value) {
    if (std::isnan(value)) {
      --missing_;
    } else {
      values_.erase(std::ranges::lower_bound(values_, value));
    }
  }
  double median() const { return missing_ > 0 ? std::nan("") : values_[values_.size() / 2]; }

 private:
  std::vector<double> values_;
  std::int64_t missing_ = 0;
};

/// One block. The box slides along the last axis, and `section` holds the offsets of one slice of it.
struct MedianBlock {
  void fill(int axis, const Shape& section, double*& result) const {
    const auto offset = [&](std::int64_t position) {
      return (mirroredPosition(position, shape[axis]) - corner[axis]) * values.stride(axis);
    };
    const std::int64_t half = halves[axis];
    const std::int64_t end = start[axis] + count[axis];
    if (axis + 1 < values.rank()) {
      for (std::int64_t centre = start[axis]; centre < end; ++centre) {
        Shape wider;
        for (std::int64_t position = centre - half; position <= centre + half; ++position) {
          for (const std::int64_t each : section) wider.push_back(each + offset(position));
        }
        fill(axis + 1, wider, result);
      }
      return;
    }
    SortedWindow window;
    for (std::int64_t position = start[axis] - half; position < end + half; ++position) {
      if (position % 1024 == 0) progress.check();
      const double* entering = values.data<double>() + offset(position);
      for (const std::int64_t each : section) window.add(entering[each]);
      if (position < start[axis] + half) continue;
      *result++ = window.median();
      const double* leaving = values.data<double>() + offset(position - 2 * half);
      for (const std::int64_t each : section) window.remove(leaving[each]);
    }
  }

  Array values;  ///< Those within reach, from `corner` on.
  Shape corner;
  const Shape& shape;
  const Shape& halves;
  const Shape& start;
  const Shape& count;
  const Progress& progress;
};

}  // namespace

Array movingMedian(const Array& input, DType type, const Shape& halves) {
  const auto widest = static_cast<int>(std::ranges::max_element(halves) - halves.begin());
  const Array lines = input.withAxisMoved(widest, -1);
  Shape reaches = halves;
  std::rotate(reaches.begin() + widest, reaches.begin() + widest + 1, reaches.end());
  const auto fill = [=](const Shape& start, const MutableArray& block, const Progress& progress) {
    Shape corner = start;
    Shape sizes = start;
    for (int axis = 0; axis < lines.rank(); ++axis) {
      corner[axis] = std::max<std::int64_t>(start[axis] - reaches[axis], 0);
      sizes[axis] =
          std::min(start[axis] + block.extent(axis) + reaches[axis], lines.extent(axis)) - corner[axis];
    }
    const MutableArray medians = allocateOnHost(block.shape(), DType::float64);
    auto* next = medians.data<double>();
    MedianBlock{packedCopy(blockAt(lines, corner, sizes), DType::float64, progress),
                corner,
                lines.shape(),
                reaches,
                start,
                block.shape(),
                progress}
        .fill(0, {0}, next);
    copyOnHost(medians, block, progress);
  };
  return computedArray(lines.shape(), type, {fill, {lines}, lines.rank() - 1, reaches.back()})
      .withAxisMoved(-1, widest);
}

}  // namespace td
