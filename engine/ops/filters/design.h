#pragma once

// Filters from their edges, with SciPy's meaning of each. Frequencies are fractions of the sample rate.

#include <complex>
#include <cstdint>
#include <vector>

namespace td {

/// (b0 + b1·z⁻¹ + b2·z⁻²) / (1 + a1·z⁻¹ + a2·z⁻²)
struct Section {
  double b0, b1, b2, a1, a2;

  std::complex<double> responseAt(double frequency) const;
  /// Of its outer pole.
  double radius() const;
};
using Sections = std::vector<Section>;

enum class FilterKind { butterworth, chebyshev1, chebyshev2, elliptic, bessel, fir };

struct Passband {
  double low;  ///< 0 for none, here and below.
  double high;
  bool stop;  ///< Only between two edges.
};

/// The least resonant section first. `ripple` and `attenuation` are in decibels.
Sections designedSections(FilterKind kind, std::int64_t order, const Passband& band, double ripple,
                          double attenuation);
/// order + 1 taps under a Hamming window, as from firwin.
std::vector<double> designedTaps(std::int64_t order, const Passband& band);
/// As from iirnotch.
Section designedNotch(double frequency, double width);

}  // namespace td
