#include "engine/tensor/source.h"

#include "engine/tensor/host_copy.h"

namespace td {

void SequentialSource::read(const Layout& region, const MutableArray& destination,
                            const Progress& progress) const {
  constexpr std::int64_t largestRead = 4 << 20;
  // Reading this much costs about as much as one more call, so smaller gaps are read through.
  constexpr std::int64_t bytesPerCall = 16 << 10;

  std::int64_t lowest = region.offset;
  std::int64_t span = 1;
  int slowest = -1;
  for (int axis = 0; axis < destination.rank(); ++axis) {
    const std::int64_t reach = (region.shape[axis] - 1) * region.strides[axis];
    lowest += std::min<std::int64_t>(reach, 0);
    span += std::abs(reach);
    if (reach != 0 && (slowest < 0 || std::abs(region.strides[axis]) > std::abs(region.strides[slowest]))) {
      slowest = axis;
    }
  }

  const std::int64_t bytes = span * sizeOf(type());
  if (bytes > largestRead || bytes / bytesPerCall > destination.size()) {
    const std::int64_t extent = region.shape[slowest];
    Layout half = region;
    half.shape[slowest] = extent / 2;
    read(half, destination.sliced(slowest, 0, extent / 2), progress.part(0, 0.5));
    half.offset += extent / 2 * region.strides[slowest];
    half.shape[slowest] = extent - extent / 2;
    read(half, destination.sliced(slowest, extent / 2, extent - extent / 2), progress.part(0.5, 1));
    return;
  }

  if (destination.type() == type() && region.isPacked() && destination.layout().isPacked()) {
    readRange(lowest, span, destination.data());
  } else {
    const MutableArray block = allocateOnHost({span}, type());
    readRange(lowest, span, block.data());
    copyOnHost({block.storage(), type(), {region.shape, region.strides, region.offset - lowest}},
               destination);
  }
  progress.report(1);
}

Array lazyArray(std::shared_ptr<const Source> source, const Shape& shape) {
  const DType type = source->type();
  const std::int64_t bytes = byteCount({source->count()}, type);
  return {std::make_shared<Storage>(Storage{.bytes = bytes, .source = std::move(source)}), type,
          Layout::packed(shape)};
}

}  // namespace td
