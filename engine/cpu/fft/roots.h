#pragma once

#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

namespace td {

/// Without the library's care for infinities, which would keep a loop from being vectorised.
template <class Real>
std::complex<Real> times(std::complex<Real> left, std::complex<Real> right) {
  return {left.real() * right.real() - left.imag() * right.imag(),
          left.real() * right.imag() + left.imag() * right.real()};
}

/// exp(−2πi·power/order) for powers below the order, from two tables of about √order entries.
template <class Real>
class Roots {
 public:
  explicit Roots(std::int64_t order) {
    while (std::int64_t{1} << 2 * shift_ < order) ++shift_;
    const auto root = [order](std::int64_t power) {
      const long double turns = static_cast<long double>(power) / static_cast<long double>(order);
      return std::complex<Real>(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns));
    };
    for (std::int64_t power = 0; power < std::int64_t{1} << shift_; ++power) fine_.push_back(root(power));
    for (std::int64_t power = 0; power < order; power += std::ssize(fine_)) coarse_.push_back(root(power));
  }

  std::complex<Real> operator()(std::int64_t power) const {
    return times(coarse_[power >> shift_], fine_[power & ((std::int64_t{1} << shift_) - 1)]);
  }

 private:
  int shift_ = 0;
  std::vector<std::complex<Real>> fine_;
  std::vector<std::complex<Real>> coarse_;
};

}  // namespace td
