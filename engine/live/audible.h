#pragma once

#include <optional>

#include "engine/tensor/tensor.h"

namespace td {

/// A waveform as a sound device wants it, computed as it is read.
struct Audible {
  Array frames;            ///< Frames × one or two channels in float64, without an offset or a gap.
  double start;            ///< The time of the first in the data, in seconds.
  double secondsPerFrame;  ///< Of the data's time.
  double gain;             ///< To the RMS of a tone at −20 dBFS, or less where peaks would pass the ceiling.
};

/// Nothing that is played is higher than this.
inline constexpr double soundCeiling = 0.5;

/// The time axis of what has no other but channels, or −1.
int waveformAxis(const Description& data);

/// Two channels are left and right, as are the parts of one complex one. More are mixed. `part` is in
/// seconds. It reads a bounded share of the data. Throws InputError.
Audible audible(const Tensor& data, double rate, double speed, std::optional<std::pair<double, double>> part,
                const Progress& progress);

}  // namespace td
