#include "plugins/cuda/backend/work.h"

#include <bit>

namespace td::cuda {
namespace {

Uses& usesOf(const Array& array) {
  return static_cast<const Block*>(array.storage()->owner.get())->uses;
}

}  // namespace

static_assert(mostAxes >= highestRank);

ElementType::ElementType(DType type) : kind(kindOf(type)), size(static_cast<int>(sizeOf(type))) {}

Work::Work(Card& card, const Progress& progress) : lane(card.lane()), card_(card), scope_(card.ordinal) {
  progress.check();
  check(scope_.status(), "open the card");
  lane.prepare();
}

const std::byte* Work::read(const Array& array) const {
  usesOf(array).add(lane, false);
  return array.data();
}

std::byte* Work::write(const MutableArray& array) const {
  usesOf(array).add(lane, true);
  return array.data();
}

std::shared_ptr<const Block> Work::scratch(std::size_t bytes) const {
  return card_.allocate(lane, static_cast<std::int64_t>(bytes));
}

void Work::run(const Kernel& kernel, std::int64_t count) const {
  if (count > 0) check(launch(kernel, count, lane.stream()), "start a kernel");
}

std::vector<WalkAxis> walkAxes(const std::vector<Array>& operands) {
  std::vector<WalkAxis> sorted;
  for (int axis = 0; axis < operands[0].rank(); ++axis) {
    if (operands[0].extent(axis) == 1) continue;
    sorted.push_back({operands[0].extent(axis), {}});
    for (const Array& operand : operands) sorted.back().strides.push_back(operand.stride(axis));
  }
  std::ranges::sort(sorted, {}, [](const WalkAxis& axis) { return std::abs(axis.strides[0]); });

  std::vector<WalkAxis> merged;
  for (const WalkAxis& outer : sorted) {
    const auto continues = [&](std::int64_t innerStride, std::int64_t outerStride) {
      return outerStride == innerStride * merged.back().extent;
    };
    if (!merged.empty() && std::ranges::equal(merged.back().strides, outer.strides, continues)) {
      merged.back().extent *= outer.extent;
    } else {
      merged.push_back(outer);
    }
  }
  return merged;
}

std::optional<Walk<3>> walkOverPacks(const std::vector<Array>& operands) {
  const std::int64_t width = packBytes / sizeOf(operands[0].type());
  std::vector<WalkAxis> axes = walkAxes(operands);
  if (axes.empty() || axes[0].extent % width != 0) return std::nullopt;
  axes[0].extent /= width;
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    std::int64_t& stride = axes[0].strides[operand];
    if (stride == 0) continue;
    if (stride != 1 || operands[operand].layout().offset % width != 0) return std::nullopt;
    stride = width;
    if (std::ranges::any_of(axes, [&](const WalkAxis& axis) { return axis.strides[operand] % width != 0; }))
      return std::nullopt;
  }
  return walkAlong<3>(axes);
}

int teamSizeFor(std::int64_t length) {
  constexpr std::int64_t fewestPerThread = 8;
  return static_cast<int>(
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(length / fewestPerThread, 1, threadsPerBlock)));
}

}  // namespace td::cuda
