// Frequency weightings and sound levels.
#pragma once

#include <complex>

#include "engine/ops/signal/signals.h"

namespace td {

enum class Weighting { a, c, z };

void declareWeighting(Declaration& d, Weighting& weighting, const char* name);
/// Of IEC 61672-1, annex E, at a frequency in hertz.
double weightingGainSquared(Weighting weighting, double hertz);
/// What is left to do to an input that may be weighted already. It says so in the attributes of `output`.
/// Throws InputError.
Weighting weightingToApply(Weighting wanted, const Description& input, Description& output);
/// Within 0.01 dB of that gain up to the Nyquist frequency.
Array weightedLines(const Algebra& algebra, const Array& lines, DType type, Weighting weighting, double rate);

/// From mean squares to decibels re 20 µPa.
class SoundLevelScale {
 public:
  static bool suits(const Unit& square);
  /// Throws InputError unless `square` is that of a pressure.
  explicit SoundLevelScale(const Unit& square);

  double operator()(double meanSquare) const { return 10 * std::log10(meanSquare) + offset_; }
  static void describe(Description& output);

 private:
  double offset_;
};

void declareSoundLevel(Declaration& d, bool& level);

}  // namespace td
