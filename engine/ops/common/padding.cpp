#include "engine/ops/common/padding.h"

#include <algorithm>
#include <bit>

namespace td {

Array fitted(const Backend& backend, Array array, const Shape& shape, DType type, const Progress& progress) {
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.extent(axis) > shape[axis]) array = array.sliced(axis, 0, shape[axis]);
  }
  if (array.shape() == shape) return backend.load(array, type, progress);
  const MutableArray padded = backend.allocate(shape, type);
  backend.fill(padded, 0, progress.quiet());
  MutableArray corner = padded;
  for (int axis = 0; axis < array.rank(); ++axis) corner = corner.sliced(axis, 0, array.extent(axis));
  backend.copy(array, corner, progress);
  return padded;
}

std::int64_t quickLength(std::int64_t least) {
  const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  for (const std::int64_t eighths : {5, 6}) {
    if (power / 8 * eighths >= least) return power / 8 * eighths;
  }
  return power;
}

MutableArray transformOfLines(const Backend& backend, const Array& lines, std::int64_t length, DType type,
                              const Progress& progress) {
  MutableArray bins = backend.allocate(
      withExtent(lines.shape(), -1, isComplex(type) ? length : length / 2 + 1), complexType(type));
  const Array samples = fitted(backend, lines, withExtent(lines.shape(), -1, length), type, progress.quiet());
  backend.fft({isComplex(type) ? FftKind::forward : FftKind::realToComplex, {lines.rank() - 1}}, samples,
              bins, progress);
  return bins;
}

MutableArray linesOfTransform(const Backend& backend, const Array& bins, std::int64_t length, DType type,
                              double scale, const Progress& progress) {
  MutableArray lines = backend.allocate(withExtent(bins.shape(), -1, length), type);
  backend.fft({isComplex(type) ? FftKind::inverse : FftKind::complexToReal, {bins.rank() - 1}, scale}, bins,
              lines, progress);
  return lines;
}

}  // namespace td
