#include "ui/plots/kinds/line/line_index.h"

#include <algorithm>
#include <bit>

#include "engine/base/parallel.h"

namespace td {
namespace {

constexpr std::int64_t fanOut = 8;

/// Zoomed in below a bucket for each pixel, a frame reads the samples, so buckets must not be large. They
/// grow only to keep the index of a very long recording within about 20 MB.
std::int64_t bucketSizeFor(std::int64_t samples) {
  return std::clamp(static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(samples >> 20))),
                    std::int64_t{256}, std::int64_t{4096});
}

}  // namespace

LineIndex::LineIndex(const Samples& samples, const std::vector<std::int64_t>& rows, const Progress& progress)
    : bucketSize_(bucketSizeFor(std::ssize(rows) * samples.columns().size)),
      reservation_(bytesFor<Extremes>(std::ssize(rows) * (samples.columns().size / bucketSize_))),
      levels_(rows.size(), {std::vector<Extremes>(divideRoundingUp(samples.columns().size, bucketSize_))}) {
  // Neighbouring rows are read together, since in a file they are likely to be interleaved.
  const bool together = std::ssize(rows) == samples.rows().size && std::ranges::is_sorted(rows);
  const std::int64_t perRead = together && rows.size() > 4 ? 1 << 12 : 1 << 16;
  const std::int64_t length = samples.columns().size;
  std::atomic<std::int64_t> done = 0;
  parallelFor(divideRoundingUp(length, perRead), [&](std::int64_t block) {
    const Span columns{block * perRead, std::min((block + 1) * perRead, length)};
    thread_local std::vector<double> spare;
    std::vector<double> values =
        std::move(spare);  // Its own, since a read may run other blocks on this thread.
    if (together) samples.read({0, std::ssize(rows)}, columns, values, progress);
    for (std::size_t line = 0; line < rows.size(); ++line) {
      if (!together) samples.read({rows[line], rows[line] + 1}, columns, values, progress);
      const std::span<const double> row(values.data() + (together ? line * columns.size() : 0),
                                        columns.size());
      for (std::int64_t first = 0; first < columns.size(); first += bucketSize_) {
        levels_[line][0][(columns.first + first) / bucketSize_] =
            Extremes::of(row.subspan(first, std::min(bucketSize_, columns.size() - first)));
      }
    }
    spare = std::move(values);
    progress.report(static_cast<double>(done += columns.size()) / static_cast<double>(length));
  });

  for (auto& levels : levels_) {
    while (std::ssize(levels.back()) > fanOut) {
      std::vector<Extremes> coarser(divideRoundingUp(std::ssize(levels.back()), fanOut));
      for (std::size_t index = 0; index < levels.back().size(); ++index)
        coarser[index / fanOut].add(levels.back()[index]);
      levels.push_back(std::move(coarser));
    }
  }
}

Extremes LineIndex::over(std::size_t line, Span buckets) const {
  Extremes found;
  auto [first, end] = buckets;
  for (const auto& level : levels_[line]) {
    while (first < end && (first % fanOut != 0 || &level == &levels_[line].back())) found.add(level[first++]);
    while (first < end && end % fanOut != 0) found.add(level[--end]);
    first /= fanOut;
    end /= fanOut;
  }
  return found;
}

}  // namespace td
