#include "engine/tensor/strided_loop.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "engine/base/parallel.h"

namespace td {
namespace {

// Tens of microseconds: enough to hide the cost of a task, and little enough to stop promptly.
constexpr std::int64_t workPerTask = 1 << 15;
// Where operands run in different directions, a square of this side stays in the cache.
constexpr std::int64_t crossedTileSide = 128;
constexpr std::int64_t shortestUsefulRun = 8;

struct LoopAxis {
  std::int64_t extent = 1;
  std::array<std::int64_t, mostOperands> strides{};
};

using Layouts = std::span<const Layout* const>;

/// At least two dimensions, the output's fastest last, with neighbours merged wherever all operands allow.
std::vector<LoopAxis> loopOrder(Layouts operands, int rank) {
  std::vector<LoopAxis> order;
  order.reserve(rank + 2);
  for (int axis = 0; axis < rank; ++axis) {
    LoopAxis dimension{operands[0]->shape[axis]};
    for (std::size_t index = 0; index < operands.size(); ++index)
      dimension.strides[index] = operands[index]->strides[axis];
    if (dimension.extent != 1) order.push_back(dimension);
  }
  std::ranges::sort(order, std::greater(), [](const LoopAxis& each) { return std::abs(each.strides[0]); });

  for (auto level = std::ssize(order) - 1; level > 0; --level) {
    LoopAxis& inner = order[level];
    const auto continues = [&](std::int64_t outerStride, std::int64_t innerStride) {
      return outerStride == innerStride * inner.extent;
    };
    if (!std::ranges::equal(order[level - 1].strides, inner.strides, continues)) continue;
    inner.extent *= order[level - 1].extent;
    order.erase(order.begin() + level - 1);
  }
  while (order.size() < 2) order.insert(order.begin(), LoopAxis{});
  // A batch of small matrices, say, is walked along the batch.
  const auto isUseful = [](const LoopAxis& each) { return each.extent >= shortestUsefulRun; };
  if (const auto useful = std::find_if(order.rbegin(), order.rend(), isUseful); useful != order.rend())
    std::rotate(std::prev(useful.base()), useful.base(), order.end());
  return order;
}

bool crosses(const LoopAxis& rows, const LoopAxis& columns) {
  return !std::ranges::equal(rows.strides, columns.strides, [](std::int64_t row, std::int64_t column) {
    return row == 0 || std::abs(row) >= std::abs(column);
  });
}

}  // namespace

void forEachRun(const MutableArray& output, std::initializer_list<Array> others, const Loop& loop,
                const Progress& progress, const std::function<void(const Run&)>& kernel) {
  std::array<const Layout*, mostOperands> layouts{&output.layout()};
  std::array<std::int64_t, mostOperands> sizes{sizeOf(output.type())};
  Run origin{.data = {output.data()}};
  std::size_t operandCount = 1;
  for (const Array& other : others) {
    layouts.at(operandCount) = &other.layout();
    sizes[operandCount] = sizeOf(other.type());
    origin.data[operandCount++] = const_cast<std::byte*>(other.data());
  }
  const Layouts operands(layouts.data(), operandCount);
  const std::vector<LoopAxis> dimensions = loopOrder(operands, output.rank() - loop.coreRank);
  if (std::ranges::count(dimensions, 0, &LoopAxis::extent) > 0) return;
  const std::size_t rowLevel = dimensions.size() - 2;
  const LoopAxis& rows = dimensions[rowLevel];
  const LoopAxis& columns = dimensions.back();

  const std::int64_t positionsPerTask = divideRoundingUp(workPerTask, std::max<std::int64_t>(loop.work, 1));
  std::int64_t width = loop.longestRun > 0 ? loop.longestRun : positionsPerTask;
  if (crosses(rows, columns)) width = std::min(width, crossedTileSide);
  width = std::min(width, columns.extent);
  const std::int64_t height = std::min(divideRoundingUp(positionsPerTask, width), rows.extent);
  const std::int64_t tilesAcross = divideRoundingUp(columns.extent, width);
  const std::int64_t tilesDown = divideRoundingUp(rows.extent, height);
  std::int64_t tiles = tilesAcross * tilesDown;
  for (std::size_t level = 0; level < rowLevel; ++level) tiles *= dimensions[level].extent;

  origin.strides = columns.strides;
  const auto moved = [&](Run run, const LoopAxis& dimension, std::int64_t distance) {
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
  const auto runTask = [&](std::int64_t task) {
    progress.check();
    const std::int64_t end = std::min(tiles, (task + 1) * tilesPerTask);
    for (std::int64_t tile = task * tilesPerTask; tile < end; ++tile) visitTile(tile);
    progress.report(static_cast<double>(++finished) / static_cast<double>(tasks));
  };
  parallelFor(tasks, std::ref(runTask));
}

}  // namespace td
