#pragma once

#include "engine/device/backend.h"

namespace td {

/// `array` on the backend, cropped or padded with zeros at the far end of each axis.
Array fitted(const Backend& backend, Array array, const Shape& shape, DType type, const Progress& progress);

/// The next length of the form 2ᵃ, 3·2ᵃ or 5·2ᵃ, all of which are quick to transform.
std::int64_t quickLength(std::int64_t least);

/// The plain FFT of the last axis, fitted to `length`. One-sided if `type` is real.
MutableArray transformOfLines(const Backend& backend, const Array& lines, std::int64_t length, DType type,
                              const Progress& progress);
/// The way back to `length` samples of `type`, multiplied by `scale`.
MutableArray linesOfTransform(const Backend& backend, const Array& bins, std::int64_t length, DType type,
                              double scale, const Progress& progress);

}  // namespace td
