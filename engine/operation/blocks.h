#pragma once

#include "engine/device/backend.h"
#include "engine/tensor/computed.h"

namespace td {

/// On the host, an array that is computed as it is read. Any other device fills it at once, as one block.
inline Array inBlocks(const Backend& backend, const Shape& shape, DType type, Blockwise blockwise,
                      const Progress& progress) {
  if (backend.isHost()) return computedArray(shape, type, std::move(blockwise));
  const MutableArray whole = backend.allocate(shape, type);
  if (whole.size() > 0) blockwise.fill(Shape(shape.size()), whole, progress);
  return whole;
}

}  // namespace td
