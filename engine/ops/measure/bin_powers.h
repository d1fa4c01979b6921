// The mean square at each frequency, from a waveform or from its spectrum in any scaling.
#pragma once

#include "engine/ops/measure/measuring.h"

namespace td {

class BinPowers {
 public:
  /// Throws InputError for a spectrum that does not tell its scaling.
  BinPowers(const Request& request, AxisSetting& axis, std::optional<double> rate);

  using Visitor = std::function<void(std::int64_t line, std::span<double> powers)>;
  /// Several lines at once.
  void forEach(const Call& call, const Visitor& visit) const;

  /// The frequency between a bin and the one before. The outermost bins end at their own frequencies.
  double edge(std::int64_t bin) const;
  /// Calls `take(from, to, power)` for the part of each bin that lies between two frequencies.
  template <class Take>
  void within(std::span<const double> powers, double low, double high, Take take) const {
    for (std::int64_t bin = std::max<std::int64_t>(bins.countBefore(low) - 1, 0);
         bin < bins.size && edge(bin) < high; ++bin) {
      const auto [from, to] = std::pair(edge(bin), edge(bin + 1));
      const auto [start, end] = std::pair(std::max(from, low), std::min(to, high));
      if (end > start) take(start, end, powers[bin] * (end - start) / (to - from));
    }
  }
  double sum(std::span<const double> powers, double low, double high) const;
  /// The band that the settings stand for, which become that. Throws InputError if it is not covered or not
  /// resolved.
  std::pair<double, double> band(std::optional<double>& low, std::optional<double>& high) const;

  /// One mean square for each line.
  Description describe() const;

  Signals signals;
  bool isSpectrum;
  Axis bins;  ///< Rising.
  Unit unit;
  /// One over the duration of a waveform, or the spacing of a spectrum.
  double resolution = 0;

 private:
  void readScaling(const Description& input);
  void scale(std::span<double> values) const;
  /// Returns the number of samples that were left out.
  double estimate(const Algebra& algebra, const Array& line, std::span<double> powers) const;

  Value weighting_;
  std::int64_t frameLength_ = 0;
  std::int64_t transformLength_ = 0;
  bool isLevel_ = false;
  bool isAmplitude_ = false;
  bool isPeak_ = false;
  bool isDensity_ = false;
  bool isFalling_ = false;
  double factor_ = 1;
  double halfBand_ = 0;  ///< From the centre of an octave band to its edge, as a ratio.
};

}  // namespace td
