#pragma once

#include "engine/device/backend.h"

namespace td::webgpu {

// Each is computed in double precision on the host, since WGSL's sin and cos may be wrong from the fourth
// digit on, and is kept on the device in the plan cache.

/// exp(−2πi·k/length) for each k.
Array rootsOfUnity(const Backend& backend, std::int64_t length, const Progress& progress);

/// exp(−2πi·row·column/(rows·columns)): what lies between the passes of a long transform.
Array twiddles(const Backend& backend, std::int64_t rows, std::int64_t columns, const Progress& progress);

/// Bluestein's exp(∓πi·k²/length), with the upper sign for a forward transform.
Array chirp(const Backend& backend, std::int64_t length, bool inverse, const Progress& progress);

/// The spectrum of the chirp's conjugate, wrapped around `padded` points and divided by that number.
Array chirpFilter(const Backend& backend, std::int64_t length, std::int64_t padded, bool inverse,
                  const Progress& progress);

}  // namespace td::webgpu
