// The one strided loop on the device. It merges axes, and halves the loop until each part fits a dispatch.
#include <algorithm>

#include "engine/base/parallel.h"
#include "plugins/webgpu/backend/webgpu_backend.h"

namespace td::webgpu {
namespace {

constexpr std::size_t mostDimensions = 6;
using Places = std::array<std::int64_t, 4>;

struct Dimension {
  std::int64_t extent = 1;
  Places strides{};
};
using Dimensions = std::vector<Dimension>;

/// As in job.wgsl.
struct Job {
  using Vector = std::array<std::int32_t, 4>;
  struct Axis {
    Vector strides;
    Vector extents;
  };
  Vector start;
  std::array<Axis, mostDimensions> dimensions;
  std::array<Axis, 2> core;
  Vector numbers;
  std::uint32_t rank;
  std::uint32_t items;
};
static_assert(sizeof(Job) <= Gpu::mostParameterBytes);

/// The lowest and the highest place of a view.
struct Reach {
  std::int64_t low = 0;
  std::int64_t high = 0;

  void extend(std::int64_t extent, std::int64_t stride) {
    (stride < 0 ? low : high) += (extent - 1) * stride;
  }
  std::int64_t span() const { return high - low + 1; }
};

Reach reachOf(const Array& array, int firstAxis) {
  Reach reach;
  for (int axis = firstAxis; axis < array.rank(); ++axis)
    reach.extend(array.extent(axis), array.stride(axis));
  return reach;
}

bool isSameView(const Array& first, const Array& second) {
  if (first.storage() != second.storage() || first.type() != second.type() || first.shape() != second.shape())
    return false;
  for (int axis = 0; axis < first.rank(); ++axis) {
    if (first.extent(axis) > 1 && first.stride(axis) != second.stride(axis)) return false;
  }
  return first.layout().offset == second.layout().offset;
}

class Loop {
 public:
  Loop(const WebGpuBackend& backend, Gpu& gpu, const Work& work)
      : backend_(backend), gpu_(gpu), work_(work), operands_{work.output}, shader_(work.shader) {
    operands_.insert(operands_.end(), work.inputs.begin(), work.inputs.end());
    declareOperands();
  }

  void run(const Progress& progress) const {
    Places start{};
    for (std::size_t index = 0; index < operands_.size(); ++index)
      start[index] = operands_[index].layout().offset;
    divide(mergedDimensions(), start, progress);
  }

 private:
  /// WebGPU lets a buffer that is written have one binding only, so work in place reads through the output's.
  bool isInPlace(std::size_t index) const {
    return index > 0 && operands_[index].storage() == operands_[0].storage();
  }

  void declareOperands() {
    std::string& text = shader_.definitions;
    int binding = 0;
    for (std::size_t index = 0; index < operands_.size(); ++index) {
      if (!bufferOf(operands_[index])) continue;
      text += fmt::format(
          "alias Value{0} = {1};\nfn load{0}(place: i32) -> Value{0} {{ return data{2}[place]; }}\n", index,
          storedSize(operands_[index].type()) == 8 ? "vec2u" : "u32", isInPlace(index) ? 0 : index);
      if (isInPlace(index)) continue;
      text += fmt::format("@group(0) @binding({0}) var<storage, {1}> data{2}: array<Value{2}>;\n", ++binding,
                          index == 0 ? "read_write" : "read", index);
    }
    text +=
        fmt::format("const THREADS = {}u;\nfn store(place: i32, value: Value0) {{ data0[place] = {}; }}\n",
                    threadsPerGroup, work_.output.type() == DType::boolean ? "min(value, 1u)" : "value");
  }

  /// The fastest first.
  Dimensions mergedDimensions() const {
    Dimensions sorted;
    for (int axis = 0; axis < work_.rank; ++axis) {
      Dimension dimension{work_.output.extent(axis)};
      for (std::size_t index = 0; index < operands_.size(); ++index)
        dimension.strides[index] = operands_[index].stride(axis);
      if (dimension.extent > 1) sorted.push_back(dimension);
    }
    std::ranges::sort(sorted, {},
                      [&](const Dimension& each) { return std::abs(each.strides[work_.leader]); });
    Dimensions merged;
    for (const Dimension& outer : sorted) {
      const auto continues = [&](std::int64_t inner, std::int64_t stride) {
        return stride == inner * merged.back().extent;
      };
      if (!merged.empty() && std::ranges::equal(merged.back().strides, outer.strides, continues)) {
        merged.back().extent *= outer.extent;
      } else {
        merged.push_back(outer);
      }
    }
    return merged;
  }

  Reach reach(std::size_t index, const Dimensions& dimensions) const {
    Reach reach = reachOf(operands_[index], work_.rank);
    for (const Dimension& dimension : dimensions) reach.extend(dimension.extent, dimension.strides[index]);
    return reach;
  }

  static std::int64_t itemsIn(const Dimensions& dimensions) {
    std::int64_t items = 1;
    for (const Dimension& dimension : dimensions) items *= dimension.extent;
    return items;
  }

  std::int64_t groupsFor(const Dimensions& dimensions) const {
    return divideRoundingUp(itemsIn(dimensions), work_.itemsPerGroup) * work_.groupsPerItem;
  }

  /// None if the loop fits a dispatch.
  std::optional<std::size_t> dimensionToHalve(const Dimensions& dimensions) const {
    if (dimensions.empty()) return std::nullopt;
    if (dimensions.size() > mostDimensions)
      return std::ranges::min_element(dimensions, {}, &Dimension::extent) - dimensions.begin();
    if (groupsFor(dimensions) > std::min(work_.mostGroups, backend_.limits().workgroups))
      return dimensions.size() - 1;
    for (std::size_t index = 0; index < operands_.size(); ++index) {
      if (reach(index, dimensions).span() <= backend_.longestSpan(operands_[index].type())) continue;
      const auto distance = [&](const Dimension& each) {
        return (each.extent - 1) * std::abs(each.strides[index]);
      };
      return std::ranges::max_element(dimensions, {}, distance) - dimensions.begin();
    }
    return std::nullopt;
  }

  void divide(const Dimensions& dimensions, const Places& start, const Progress& progress) const {
    const std::optional<std::size_t> halved = dimensionToHalve(dimensions);
    if (!halved) {
      progress.check();
      dispatch(dimensions, start);
      return progress.report(1);
    }
    const std::size_t axis = *halved;
    forEachHalf(dimensions[axis].extent, progress,
                [&](std::int64_t first, std::int64_t count, const Progress& part) {
                  Places moved = start;
                  for (std::size_t index = 0; index < moved.size(); ++index)
                    moved[index] += first * dimensions[axis].strides[index];
                  Dimensions half = dimensions;
                  half[axis].extent = count;
                  std::erase_if(half, [](const Dimension& each) { return each.extent == 1; });
                  divide(half, moved, part);
                });
  }

  void dispatch(const Dimensions& dimensions, const Places& start) const {
    const auto narrow = [](std::int64_t value) { return static_cast<std::int32_t>(value); };
    Job job{.numbers = work_.numbers,
            .rank = static_cast<std::uint32_t>(std::max<std::size_t>(dimensions.size(), 1)),
            .items = static_cast<std::uint32_t>(itemsIn(dimensions))};
    std::vector<Region> regions;
    for (std::size_t index = 0; index < operands_.size(); ++index) {
      const Array& operand = operands_[index];
      for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
        job.dimensions.at(axis).strides[index] = narrow(dimensions[axis].strides[index]);
        job.dimensions[axis].extents[index] = narrow(dimensions[axis].extent);
      }
      for (int axis = work_.rank; axis < operand.rank(); ++axis) {
        job.core.at(axis - work_.rank).strides[index] = narrow(operand.stride(axis));
        job.core[axis - work_.rank].extents[index] = narrow(operand.extent(axis));
      }
      job.start[index] = narrow(start[index]);
      if (!bufferOf(operand)) continue;
      const std::int64_t size = storedSize(operand.type());
      const Reach seen = reach(index, dimensions);
      const std::int64_t offset = (start[index] + seen.low) * size / bindingAlignment * bindingAlignment;
      job.start[index] -= narrow(offset / size);
      if (!isInPlace(index))
        regions.push_back({bufferOf(operand), offset, (start[index] + seen.high + 1) * size - offset});
    }
    gpu_.dispatch(shader_, std::as_bytes(std::span(&job, 1)), regions, groupsFor(dimensions));
  }

  const WebGpuBackend& backend_;
  Gpu& gpu_;
  const Work& work_;
  std::vector<Array> operands_;
  Shader shader_;
};

}  // namespace

std::int64_t WebGpuBackend::longestSpan(DType type) const {
  return (limits().binding - bindingAlignment) / storedSize(type);
}

bool WebGpuBackend::fitsBinding(const Array& array, int firstAxis) const {
  return reachOf(array, firstAxis).span() <= longestSpan(array.type());
}

void WebGpuBackend::launch(Work work, const Progress& progress) const {
  // A core that is spread too widely for a binding is gathered, and so is another view of the output's
  // buffer.
  const MutableArray output = work.output;
  if (!fitsBinding(output, work.rank)) work.output = allocate(output.shape(), output.type());
  for (Array& input : work.inputs) {
    const bool shared = input.storage() == work.output.storage() && !isSameView(input, work.output);
    if (shared || !fitsBinding(input, work.rank))
      input =
          copyOf(withoutRepeats(input, work.rank), input.type(), progress.quiet()).broadcastTo(input.shape());
  }
  Loop(*this, gpu_, work).run(progress);
  if (work.output.storage() != output.storage()) copy(work.output, output, progress.quiet());
}

}  // namespace td::webgpu
