#pragma once

// The arithmetic of lane_fft.cpp, which includes this for AVX2 alone.

#include <hwy/highway.h>

#include <array>
#include <numbers>

#include "engine/cpu/vector/lane_fft.h"

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Asks for rows of memory a cache line at a time, so that they arrive during the arithmetic. They need not
/// exist.
struct Fetcher {
  HWY_INLINE void fetch() {
    if (rows == 0) return;
    __builtin_prefetch(reinterpret_cast<const void*>(row + done), 0, 2);  // NOLINT(performance-no-int-to-ptr)
    if ((done += 64) < width) return;
    done = 0;
    row += pitch;
    --rows;
  }

  std::uintptr_t row = 0;
  std::int64_t width = 0;  ///< In bytes, as is the pitch.
  std::int64_t pitch = 0;
  std::int64_t rows = 0;
  std::int64_t done = 0;
};

template <class Real>
class Butterflies {
 public:
  using Tag = hn::ScalableTag<Real>;
  using Vector = hn::Vec<Tag>;

  struct Number {
    Vector real;
    Vector imaginary;
  };

  Butterflies(const LaneSchedule<Real>& schedule, FftKind kind, std::array<Fetcher, 2> fetchers)
      : fetchers_(fetchers),
        schedule_(schedule),
        kind_(kind),
        swapped_(kind == FftKind::inverse || kind == FftKind::complexToReal) {}

  void transform(Number* numbers, std::int64_t given) {
    const std::int64_t length = schedule_.length;
    const std::int64_t end = schedule_.entries[length];
    for (std::int64_t spare = schedule_.block; spare < end; spare += schedule_.block + 1)
      numbers[spare] = {all(0), all(0)};
    Number& first = numbers[0];
    if (kind_ == FftKind::complexToReal) {
      const Vector last = given > length ? numbers[end].real : first.imaginary;
      first = {first.real + last, first.real - last};
      untangle<false>(numbers);
    }
    descend(reinterpret_cast<Vector*>(numbers), 0);
    if (kind_ == FftKind::realToComplex) {
      numbers[end] = {first.real - first.imaginary, hn::Zero(Tag())};
      first = {first.real + first.imaginary, hn::Zero(Tag())};
      untangle<true>(numbers);
    }
  }

 private:
  static HWY_INLINE Vector all(double value) { return hn::Set(Tag(), static_cast<Real>(value)); }
  static HWY_INLINE Number plus(Number left, Number right) {
    return {left.real + right.real, left.imaginary + right.imaginary};
  }
  static HWY_INLINE Number minus(Number left, Number right) {
    return {left.real - right.real, left.imaginary - right.imaginary};
  }
  static HWY_INLINE Number plusMultiple(Number total, Vector factor, Number number) {
    return {hn::MulAdd(factor, number.real, total.real),
            hn::MulAdd(factor, number.imaginary, total.imaginary)};
  }
  static HWY_INLINE Number scaled(Vector factor, Number number) {
    return {factor * number.real, factor * number.imaginary};
  }
  static HWY_INLINE Number turned(Number number, Real cosine, Real sine) {
    const Vector along = hn::Set(Tag(), cosine);
    const Vector across = hn::Set(Tag(), sine);
    return {hn::NegMulAdd(number.imaginary, across, number.real * along),
            hn::MulAdd(number.real, across, number.imaginary * along)};
  }
  /// even ∓ i·odd
  static HWY_INLINE void cross(Number even, Number odd, Number& first, Number& second) {
    first = {even.real + odd.imaginary, even.imaginary - odd.real};
    second = {even.real - odd.imaginary, even.imaginary + odd.real};
  }

  template <std::size_t radix>
  static HWY_INLINE std::array<Number, radix> butterfly(const std::array<Number, radix>& x,
                                                        const std::complex<Real>* roots = nullptr) {
    std::array<Number, radix> y;
    if constexpr (radix == 2) {
      y = {plus(x[0], x[1]), minus(x[0], x[1])};
    } else if constexpr (radix == 3) {
      const Number sum = plus(x[1], x[2]);
      y[0] = plus(x[0], sum);
      cross(plusMultiple(x[0], all(-0.5), sum), scaled(all(std::numbers::sqrt3 / 2), minus(x[1], x[2])), y[1],
            y[2]);
    } else if constexpr (radix == 4) {
      const std::array sums{plus(x[0], x[2]), plus(x[1], x[3])};
      y[0] = plus(sums[0], sums[1]);
      y[2] = minus(sums[0], sums[1]);
      cross(minus(x[0], x[2]), minus(x[1], x[3]), y[1], y[3]);
    } else if constexpr (radix == 5) {
      // Of one and two fifths of a turn.
      const std::array sines{all(0.951056516295153572116), all(0.587785252292473129169)};
      const std::array sums{plus(x[1], x[4]), plus(x[2], x[3])};
      const std::array gaps{minus(x[1], x[4]), minus(x[2], x[3])};
      y[0] = plus(x[0], plus(sums[0], sums[1]));
      // Their cosines are −1/4 ± √5/4. Taken so, a constant gives exact zeros.
      const Number middle = plusMultiple(x[0], all(-0.25), plus(sums[0], sums[1]));
      const Number spread = scaled(all(0.559016994374947424102), minus(sums[0], sums[1]));
      cross(plus(middle, spread), plusMultiple(scaled(sines[0], gaps[0]), sines[1], gaps[1]), y[1], y[4]);
      cross(minus(middle, spread), plusMultiple(scaled(sines[1], gaps[0]), hn::Neg(sines[0]), gaps[1]), y[2],
            y[3]);
    } else if constexpr (radix % 2 == 1) {
      std::array<Number, radix> folded;  // Sums in the first half, and differences in the second.
      y[0] = x[0];
      for (std::size_t index = 1; 2 * index < radix; ++index) {
        folded[index] = plus(x[index], x[radix - index]);
        folded[radix - index] = minus(x[index], x[radix - index]);
        y[0] = plus(y[0], folded[index]);
      }
#pragma GCC unroll 6
      for (std::size_t bin = 1; 2 * bin < radix; ++bin) {
        Number even = x[0];
        Number odd{all(0), all(0)};
#pragma GCC unroll 6
        for (std::size_t index = 1; 2 * index < radix; ++index) {
          even = plusMultiple(even, hn::Set(Tag(), roots[bin * index % radix].real()), folded[index]);
          odd = plusMultiple(odd, hn::Set(Tag(), roots[bin * index % radix].imag()), folded[radix - index]);
        }
        cross(even, odd, y[bin], y[radix - bin]);
      }
    } else {
      const auto even = butterfly<4>({x[0], x[2], x[4], x[6]});
      const auto odd = butterfly<4>({x[1], x[3], x[5], x[7]});
      const Vector root = all(std::numbers::sqrt2 / 2);
      const Number eighth{odd[1].real + odd[1].imaginary, odd[1].imaginary - odd[1].real};
      const Number threeEighths{odd[3].real - odd[3].imaginary, odd[3].imaginary + odd[3].real};
      y[0] = plus(even[0], odd[0]);
      y[4] = minus(even[0], odd[0]);
      y[1] = plusMultiple(even[1], root, eighth);
      y[5] = plusMultiple(even[1], hn::Neg(root), eighth);
      cross(even[2], odd[2], y[2], y[6]);
      y[3] = plusMultiple(even[3], hn::Neg(root), threeEighths);
      y[7] = plusMultiple(even[3], root, threeEighths);
    }
    return y;
  }

  /// An inverse transform is the forward one with the real and imaginary parts swapped.
  template <std::size_t radix, bool isLast>
  void sweep(Vector* parts, std::int64_t count, const typename LaneSchedule<Real>::Pass& pass) {
    Vector* real = parts + (swapped_ ? 1 : 0);
    Vector* imaginary = parts + (swapped_ ? 0 : 1);
    const std::int64_t step = isLast ? 2 : 2 * pass.span;
    const std::complex<Real>* twiddles = pass.twiddles.data();
    auto [reading, writing] = fetchers_;
    for (std::int64_t block = 0; block < 2 * count; block += step * std::int64_t{radix}) {
      const std::complex<Real>* twiddle = twiddles;
      for (std::int64_t at = block; at < block + step; at += 2, twiddle += radix - 1) {
        reading.fetch();
        writing.fetch();
        std::array<Number, radix> values;
        for (std::size_t index = 0; index < radix; ++index)
          values[index] = {real[at + index * step], imaginary[at + index * step]};
        values = butterfly(values, pass.roots.data());
        for (std::size_t index = 0; index < radix; ++index) {
          const Number value = isLast || index == 0 ? values[index]
                                                    : turned(values[index], twiddle[index - 1].real(),
                                                             twiddle[index - 1].imag());
          real[at + index * step] = value.real;
          imaginary[at + index * step] = value.imaginary;
        }
      }
    }
    fetchers_ = {reading, writing};
  }

  void runPass(Vector* parts, std::int64_t count, const typename LaneSchedule<Real>::Pass& pass) {
    const bool isLast = pass.span == 1;
    switch (pass.radix) {
      case 2: return sweep<2, true>(parts, count, pass);
      case 3: return isLast ? sweep<3, true>(parts, count, pass) : sweep<3, false>(parts, count, pass);
      case 4: return isLast ? sweep<4, true>(parts, count, pass) : sweep<4, false>(parts, count, pass);
      case 5: return isLast ? sweep<5, true>(parts, count, pass) : sweep<5, false>(parts, count, pass);
      case 7: return sweep<7, false>(parts, count, pass);
      case 11: return sweep<11, false>(parts, count, pass);
      case 13: return sweep<13, false>(parts, count, pass);
      default: return sweep<8, true>(parts, count, pass);
    }
  }

  /// Each part is finished while it is in the first cache.
  void descend(Vector* parts, std::size_t level) {
    const auto& pass = schedule_.passes[level];
    const std::int64_t count = pass.radix * pass.span;
    if (count == schedule_.block) {
      for (; level < schedule_.passes.size(); ++level) runPass(parts, count, schedule_.passes[level]);
      return;
    }
    runPass(parts, count, pass);
    for (std::int64_t part = 0; part < pass.radix; ++part) descend(parts + 2 * part * pass.span, level + 1);
  }

  /// Links the spectrum of a real line with that of its pairs. Bins at the same distance from either end hold
  /// those of the even and the odd samples between them.
  template <bool fromReal>
  void untangle(Number* numbers) const {
    const std::int64_t length = schedule_.length;
    const std::int32_t* places = (fromReal ? schedule_.places : schedule_.entries).data();
    const std::complex<Real>* turns = schedule_.halfTurns.data();
    const Real share = fromReal ? 0.5 : 1;
    for (std::int64_t index = 1; 2 * index <= length; ++index) {
      Number& low = numbers[places[index]];
      Number& high = numbers[places[length - index]];
      const Number even =
          scaled(hn::Set(Tag(), share), {low.real + high.real, low.imaginary - high.imaginary});
      const Number odd =
          turned({low.real - high.real, low.imaginary + high.imaginary},
                 (fromReal ? share : -share) * turns[index].real(), share * turns[index].imag());
      cross(even, odd, low, high);
      high.imaginary = hn::Neg(high.imaginary);
    }
  }

  std::array<Fetcher, 2> fetchers_;
  const LaneSchedule<Real>& schedule_;
  FftKind kind_;
  bool swapped_;
};

}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
