#include "engine/tensor/strided_loop.h"

#include <algorithm>
#include <atomic>

#include "engine/base/parallel.h"

namespace td {
namespace {

// Tens of microseconds: enough to hide the cost of a task, and little enough to stop promptly.
constexpr std::int64_t workPerTask = 1 << 15;
// Where operands run in different directions, a square of this side stays in the cache.
constexpr std::int64_t crossedTileSide = 128;
constexpr std::int64_t shortestUsefulRun = 8;

struct Dimension {
  std::int64_t extent = 1;
  std::array<std::int64_t, mostOperands> strides{};
};

/// At least two dimensions, the output's fastest last, with neighbours merged wherever all operands allow.
std::vector<Dimension> loopOrder(const std::vector<Array>& operands, int rank) {
  std::vector<Dimension> sorted;
  for (int axis = 0; axis < rank; ++axis) {
    Dimension dimension{operands[0].extent(axis)};
    for (std::size_t index = 0; index < operands.size(); ++index) {
      dimension.strides.at(index) = operands[index].stride(axis);
    }
    if (dimension.extent != 1) sorted.push_back(dimension);
  }
  std::ranges::sort(sorted, std::greater(), [](const Dimension& each) { return std::abs(each.strides[0]); });

  std::vector<Dimension> merged;
  for (Dimension inner : sorted) {
    const auto continues = [&](std::int64_t outerStride, std::int64_t innerStride) {
      return outerStride == innerStride * inner.extent;
    };
    if (!merged.empty() && std::ranges::equal(merged.back().strides, inner.strides, continues)) {
      inner.extent *= merged.back().extent;
      merged.pop_back();
    }
    merged.push_back(inner);
  }
  while (merged.size() < 2) merged.insert(merged.begin(), Dimension{});
  Dimension& rows = merged[merged.size() - 2];
  if (merged.back().extent < shortestUsefulRun && rows.extent > merged.back().extent)
    std::swap(rows, merged.back());
  return merged;
}

bool crosses(const Dimension& rows, const Dimension& columns) {
  return !std::ranges::equal(rows.strides, columns.strides, [](std::int64_t row, std::int64_t column) {
    return row == 0 || std::abs(row) >= std::abs(column);
  });
}

}  // namespace

void forEachRun(const MutableArray& output, std::initializer_list<Array> others, const Loop& loop,
                const Progress& progress, const std::function<void(const Run&)>& kernel) {
  std::vector<Array> operands{output};
  operands.insert(operands.end(), others);
  const std::vector<Dimension> dimensions = loopOrder(operands, output.rank() - loop.coreRank);
  if (std::ranges::count(dimensions, 0, &Dimension::extent) > 0) return;
  const std::size_t rowLevel = dimensions.size() - 2;
  const Dimension& rows = dimensions[rowLevel];
  const Dimension& columns = dimensions.back();

  const std::int64_t positionsPerTask = divideRoundingUp(workPerTask, std::max<std::int64_t>(loop.work, 1));
  std::int64_t width = loop.longestRun > 0 ? loop.longestRun : positionsPerTask;
  if (crosses(rows, columns)) width = std::min(width, crossedTileSide);
  width = std::min(width, columns.extent);
  const std::int64_t height = std::min(divideRoundingUp(positionsPerTask, width), rows.extent);
  const std::int64_t tilesAcross = divideRoundingUp(columns.extent, width);
  const std::int64_t tilesDown = divideRoundingUp(rows.extent, height);
  std::int64_t tiles = tilesAcross * tilesDown;
  for (std::size_t level = 0; level < rowLevel; ++level) tiles *= dimensions[level].extent;

  Run origin{.strides = columns.strides};
  std::array<std::int64_t, mostOperands> sizes{};
  for (std::size_t index = 0; index < operands.size(); ++index) {
    origin.data[index] = const_cast<std::byte*>(operands[index].data());
    sizes[index] = sizeOf(operands[index].type());
  }
  const auto moved = [&](Run run, const Dimension& dimension, std::int64_t distance) {
    for (std::size_t index = 0; index < operands.size(); ++index) {
      run.data[index] += distance * dimension.strides[index] * sizes[index];
    }
    return run;
  };
  const auto visitTile = [&](std::int64_t tile) {
    const std::int64_t left = tile % tilesAcross * width;
    const std::int64_t top = tile / tilesAcross % tilesDown * height;
    Run run = moved(origin, columns, left);
    run.count = std::min(width, columns.extent - left);
    std::int64_t rest = tile / tilesAcross / tilesDown;
    for (std::size_t level = rowLevel; level-- > 0; rest /= dimensions[level].extent) {
      run = moved(run, dimensions[level], rest % dimensions[level].extent);
    }
    for (std::int64_t row = top; row < std::min(top + height, rows.extent); ++row)
      kernel(moved(run, rows, row));
  };

  const std::int64_t tilesPerTask = divideRoundingUp(positionsPerTask, width * height);
  const std::int64_t tasks = divideRoundingUp(tiles, tilesPerTask);
  std::atomic<std::int64_t> finished = 0;
  parallelFor(tasks, [&](std::int64_t task) {
    progress.check();
    const std::int64_t end = std::min(tiles, (task + 1) * tilesPerTask);
    for (std::int64_t tile = task * tilesPerTask; tile < end; ++tile) visitTile(tile);
    progress.report(static_cast<double>(++finished) / static_cast<double>(tasks));
  });
}

}  // namespace td
