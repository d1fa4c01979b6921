#include "ui/plots/kinds/image/image_levels.h"

#include <algorithm>
#include <mutex>

#include "engine/base/parallel.h"
#include "ui/plots/picture.h"

namespace td {
namespace {

constexpr std::int64_t mostCells = 1 << 24;
// No screen has fewer pixels than this to gain from a shorter side.
constexpr std::int64_t shortestSide = 256;
constexpr std::int64_t samplesPerRead = 1 << 15;

/// Gives a block row by row, in `scratch` or from its own memory, and sets the distance between its rows.
using BlockReader =
    std::function<const double*(Span rows, Span columns, std::vector<double>& scratch, std::int64_t& stride)>;

BlockReader readerOf(const Samples& samples) {
  return [&samples](Span rows, Span columns, std::vector<double>& scratch, std::int64_t& stride) {
    samples.read(rows, columns, scratch);
    stride = columns.size();
    return scratch.data();
  };
}

/// Reduces a band of rows to the extremes of each range of columns.
class BandReducer {
 public:
  BandReducer(const BlockReader& read, const std::vector<Span>& columns) : read_(read), columns_(columns) {}

  const std::vector<Extremes>& over(Span rows, bool firstOnly, const Progress& progress) {
    found_.assign(columns_.size(), {});
    if (firstOnly) rows.end = rows.first + 1;
    std::size_t firstOpen = 0;
    for (std::int64_t left = columns_.front().first; left < columns_.back().end; left += samplesPerRead) {
      const Span part{left, std::min(left + samplesPerRead, columns_.back().end)};
      mergeRows(rows, part, progress);
      while (columns_[firstOpen].end <= left) ++firstOpen;
      for (std::size_t cell = firstOpen; cell < columns_.size() && columns_[cell].first < part.end; ++cell) {
        const std::int64_t end =
            std::min(firstOnly ? columns_[cell].first + 1 : columns_[cell].end, part.end);
        Extremes ends = found_[cell];
        for (std::int64_t index = std::max(columns_[cell].first, left) - left; index < end - left; ++index)
          ends.add({low_[index], high_[index]});
        found_[cell] = ends;
      }
    }
    return found_;
  }

 private:
  /// Down each column first, which the compiler can vectorise.
  void mergeRows(Span rows, Span part, const Progress& progress) {
    const std::int64_t width = part.size();
    low_.assign(width, HUGE_VAL);
    high_.assign(width, -HUGE_VAL);
    for (std::int64_t top = rows.first; top < rows.end; top += samplesPerRead / width) {
      progress.check();
      const Span some{top, std::min(top + samplesPerRead / width, rows.end)};
      std::int64_t stride = 0;
      const double* values = read_(some, part, scratch_, stride);
      double* low = low_.data();
      double* high = high_.data();
      for (std::int64_t row = 0; row < some.size(); ++row, values += stride) {
        for (std::int64_t index = 0; index < width; ++index) {
          const double value = values[index];
          low[index] = value < low[index] ? value : low[index];
          high[index] = value > high[index] ? value : high[index];
        }
      }
    }
  }

  const BlockReader& read_;
  const std::vector<Span>& columns_;
  std::vector<double> scratch_;
  std::vector<double> low_;
  std::vector<double> high_;
  std::vector<Extremes> found_;
};

void reduceWith(const BlockReader& read, Pick pick, const std::vector<Span>& rows,
                const std::vector<Span>& columns, const Progress& progress,
                const ImageLevels::RowVisitor& visit, Extremes* seen = nullptr) {
  constexpr std::int64_t rowsPerTask = 16;
  const auto height = std::ssize(rows);
  std::atomic<std::int64_t> done = 0;
  std::mutex mutex;
  parallelFor(divideRoundingUp(height, rowsPerTask), [&](std::int64_t task) {
    BandReducer reducer(read, columns);
    std::vector<double> cells(columns.size());
    Extremes all;
    const std::int64_t end = std::min((task + 1) * rowsPerTask, height);
    for (std::int64_t row = task * rowsPerTask, count = 0; row < end; row += count) {
      for (count = 1; row + count < end && rows[row + count] == rows[row];) ++count;
      const std::vector<Extremes>& found = reducer.over(rows[row], pick.rule == Pick::Rule::first, progress);
      std::ranges::transform(found, cells.begin(), [pick](const Extremes& ends) { return pick.from(ends); });
      for (std::size_t cell = 0; seen && cell < found.size(); ++cell) all.add(found[cell]);
      visit(row, count, cells);
      progress.report(static_cast<double>(done += count) / static_cast<double>(height));
    }
    const std::scoped_lock lock(mutex);
    if (seen) seen->add(all);
  });
}

std::vector<Span> evenSpans(std::int64_t size, std::int64_t each) {
  std::vector<Span> spans;
  for (std::int64_t first = 0; first < size; first += each)
    spans.push_back({first, std::min(first + each, size)});
  return spans;
}

/// The width of the narrowest span, but for those at the ends, which the edge of the image may cut short.
std::int64_t narrowest(const std::vector<Span>& spans) {
  const bool hasInner = spans.size() > 2;
  return std::ranges::min(std::span(spans).subspan(hasInner ? 1 : 0, spans.size() - (hasInner ? 2 : 0)), {},
                          &Span::size)
      .size();
}

/// Each cell goes to the span that holds its middle, so none is lost and none moves by more than half its
/// size.
void toCells(std::vector<Span>& spans, std::int64_t each, std::int64_t cells) {
  const std::int64_t first = spans.front().first / each;
  const std::int64_t end = std::min(divideRoundingUp(spans.back().end, each), cells);
  for (Span& span : spans) {
    span.first = std::min((span.first + each / 2) / each, end - 1);
    span.end = std::clamp((span.end + each / 2) / each, span.first + 1, end);
  }
  spans.front().first = first;
  spans.back().end = end;
}

}  // namespace

ImageLevels::Level::Level(std::int64_t down, std::int64_t across, const Samples& samples)
    : rowsPerCell(down),
      columnsPerCell(across),
      height(divideRoundingUp(samples.rows().size, down)),
      width(divideRoundingUp(samples.columns().size, across)),
      cells(bytesFor<double>(height * width)) {}

ImageLevels::ImageLevels(const Samples& samples, Pick pick, const Progress& progress)
    : samples_(samples), pick_(pick) {
  if (samples.count() <= samplesReadAtOnce) {
    extremes_ = samples.extremes(false, progress);
    return;
  }
  for (std::int64_t down = 1, across = 1;;) {
    const bool taller = samples.rows().size / down > shortestSide;
    const bool wider = samples.columns().size / across > shortestSide;
    if (!taller && !wider) return;
    // A side is left alone while it is much the shorter, since a screen would show all of it.
    const double shape = static_cast<double>(samples.rows().size * across) /
                         static_cast<double>(samples.columns().size * down);
    if (taller && (shape > 0.25 || !wider)) down *= 2;
    if (wider && (shape < 4 || !taller)) across *= 2;
    if (down * across >= 4 && samples.count() / (down * across) <= mostCells)
      addLevel(down, across, levels_.empty() ? progress : progress.quiet());
  }
}

void ImageLevels::addLevel(std::int64_t down, std::int64_t across, const Progress& progress) {
  auto level = std::make_unique<Level>(down, across, samples_);
  const auto store = [&](std::int64_t row, std::int64_t, std::span<const double> cells) {
    std::ranges::copy(cells, level->cells.data<double>() + row * level->width);
  };
  const std::vector<Span> rows = evenSpans(samples_.rows().size, down);
  const std::vector<Span> columns = evenSpans(samples_.columns().size, across);
  if (levels_.empty()) {
    reduceWith(readerOf(samples_), pick_, rows, columns, progress, store, &extremes_);
  } else {
    reduce(rows, columns, progress, store);
  }
  levels_.push_back(std::move(level));
}

void ImageLevels::reduce(std::vector<Span> rows, std::vector<Span> columns, const Progress& progress,
                         const RowVisitor& visit) const {
  const std::int64_t down = narrowest(rows);
  const std::int64_t across = narrowest(columns);
  const auto found = std::find_if(levels_.rbegin(), levels_.rend(), [&](const auto& level) {
    return level->rowsPerCell <= down && level->columnsPerCell <= across;
  });
  if (found == levels_.rend()) return reduce(samples_, pick_, rows, columns, progress, visit);
  const Level& level = **found;
  toCells(rows, level.rowsPerCell, level.height);
  toCells(columns, level.columnsPerCell, level.width);
  const BlockReader read = [&](Span some, Span part, std::vector<double>&, std::int64_t& stride) {
    stride = level.width;
    return level.cells.data<double>() + some.first * level.width + part.first;
  };
  reduceWith(read, pick_, rows, columns, progress, visit);
}

void ImageLevels::reduce(const Samples& samples, Pick pick, const std::vector<Span>& rows,
                         const std::vector<Span>& columns, const Progress& progress,
                         const RowVisitor& visit) {
  reduceWith(readerOf(samples), pick, rows, columns, progress, visit);
}

}  // namespace td
