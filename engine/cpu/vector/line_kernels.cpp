#include "engine/cpu/vector/line_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "engine/base/machine/vector_targets.h"

#define HWY_TARGET_INCLUDE "engine/cpu/vector/line_kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
auto loadAsDoubles(const Real* values) {
  const hn::ScalableTag<double> wide;
  if constexpr (std::is_same_v<Real, double>) {
    return hn::LoadU(wide, values);
  } else {
    return hn::PromoteTo(wide, hn::LoadU(hn::Rebind<float, decltype(wide)>(), values));
  }
}

template <bool squared, class Real>
double sum(const Real* values, std::int64_t count) {
  const hn::ScalableTag<double> wide;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(wide));
  // Independent, so that additions overlap.
  std::array totals{hn::Zero(wide), hn::Zero(wide), hn::Zero(wide), hn::Zero(wide)};
  std::int64_t index = 0;
  for (; index + 4 * lanes <= count; index += 4 * lanes) {
    for (int part = 0; part < 4; ++part) {
      const auto next = loadAsDoubles(values + index + part * lanes);
      totals[part] = squared ? hn::MulAdd(next, next, totals[part]) : totals[part] + next;
    }
  }
  double total = hn::GetLane(hn::SumOfLanes(wide, (totals[0] + totals[1]) + (totals[2] + totals[3])));
  for (; index < count; ++index) total += squared ? double{values[index]} * values[index] : values[index];
  return total;
}

template <class Real>
bool isFinite(const Real* values, std::int64_t count) {
  const hn::ScalableTag<Real> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  auto finite = hn::FirstN(tag, lanes);
  std::int64_t index = 0;
  for (; index + lanes <= count; index += lanes)
    finite = hn::And(finite, hn::IsFinite(hn::LoadU(tag, values + index)));
  return hn::AllTrue(tag, finite) &&
         std::all_of(values + index, values + count, [](Real value) { return std::isfinite(value); });
}

// The compiler turns these plain loops into the vectors of each target.
template <class Real>
void taper(const Real* values, Real offset, const Real* weights, std::int64_t count, Real* output) {
  for (std::int64_t index = 0; index < count; ++index)
    output[index] = (values[index] - offset) * weights[index];
}

template <class Real>
void powers(const Real* pairs, std::int64_t count, Real factor, Real* output) {
  for (std::int64_t index = 0; index < count; ++index)
    output[index] =
        (pairs[2 * index] * pairs[2 * index] + pairs[2 * index + 1] * pairs[2 * index + 1]) * factor;
}

template <class Real>
void addPowers(const Real* pairs, std::int64_t count, double* totals) {
  for (std::int64_t index = 0; index < count; ++index)
    totals[index] += pairs[2 * index] * pairs[2 * index] + pairs[2 * index + 1] * pairs[2 * index + 1];
}

template <class Real>
void rotate(Real* pairs, const Real* fine, const Real* coarse, bool conjugate, std::int64_t count) {
  const Real sign = conjugate ? -1 : 1;
  for (std::int64_t first = 0; first < count; first += rootsPerTurn, coarse += 2, pairs += 2 * rootsPerTurn) {
    const std::int64_t end = 2 * std::min(rootsPerTurn, count - first);
    std::int64_t at = 0;
#if HWY_TARGET <= HWY_AVX2
    const hn::ScalableTag<Real> tag;
    constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
    const auto along = hn::Set(tag, coarse[0]);
    const auto across = hn::OddEven(hn::Set(tag, coarse[1]), hn::Set(tag, -coarse[1]));
    const auto signs = hn::OddEven(hn::Set(tag, sign), hn::Set(tag, -sign));
    for (; at + lanes <= end; at += lanes) {
      const auto root = hn::LoadU(tag, fine + at);
      const auto turn = hn::MulAdd(root, along, hn::Reverse2(tag, root) * across);
      const auto values = hn::LoadU(tag, pairs + at);
      hn::StoreU(hn::MulAdd(values, hn::DupEven(turn), hn::Reverse2(tag, values) * signs * hn::DupOdd(turn)),
                 tag, pairs + at);
    }
#endif
    for (; at < end; at += 2) {
      const Real cosine = fine[at] * coarse[0] - fine[at + 1] * coarse[1];
      const Real sine = sign * (fine[at] * coarse[1] + fine[at + 1] * coarse[0]);
      const Real real = pairs[at];
      pairs[at] = real * cosine - pairs[at + 1] * sine;
      pairs[at + 1] = real * sine + pairs[at + 1] * cosine;
    }
  }
}

template <class Real>
void untangle(Real* bins, const Real* turns, Real share, std::int64_t count) {
  std::int64_t low = 2;
  std::int64_t high = 2 * count - 2;
#if HWY_TARGET <= HWY_AVX2
  const hn::ScalableTag<Real> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  const auto imaginarySign = hn::OddEven(hn::SignBit(tag), hn::Zero(tag));
  const auto factor = hn::Set(tag, share);
  for (; low + 2 * lanes <= high + 2; low += lanes, high -= lanes) {
    Real* last = bins + high + 2 - lanes;
    const auto near = hn::LoadU(tag, bins + low);
    const auto far = hn::Xor(hn::Reverse2(tag, hn::Reverse(tag, hn::LoadU(tag, last))), imaginarySign);
    const auto turn = hn::LoadU(tag, turns + low);
    const auto apart = near - far;
    const auto turned = hn::MulAdd(apart, hn::DupEven(turn),
                                   hn::Reverse2(tag, hn::Xor(apart * hn::DupOdd(turn), imaginarySign)));
    hn::StoreU(hn::MulAdd(near + far, factor, turned), tag, bins + low);
    const auto mirrored = hn::Xor(hn::MulSub(near + far, factor, turned), imaginarySign);
    hn::StoreU(hn::Reverse2(tag, hn::Reverse(tag, mirrored)), tag, last);
  }
#endif
  for (; low <= high; low += 2, high -= 2) {
    const std::array together{share * (bins[low] + bins[high]), share * (bins[low + 1] - bins[high + 1])};
    const std::array apart{bins[low] - bins[high], bins[low + 1] + bins[high + 1]};
    const std::array turned{apart[0] * turns[low] - apart[1] * turns[low + 1],
                            apart[0] * turns[low + 1] + apart[1] * turns[low]};
    bins[low] = together[0] + turned[0];
    bins[low + 1] = together[1] + turned[1];
    bins[high] = together[0] - turned[0];
    bins[high + 1] = turned[1] - together[1];
  }
}

template <class Real>
void copy(const Real* from, std::int64_t fromPitch, Real* to, std::int64_t toPitch, std::int64_t rows,
          std::int64_t columns, Real scale, bool streamed) {
  const hn::ScalableTag<Real> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  constexpr std::int64_t perCacheLine = 64 / sizeof(Real);
  // Only whole cache lines can be streamed, and each row has two that it shares.
  streamed &= columns >= 8 * perCacheLine;
  for (std::int64_t row = 0; row < rows; ++row) {
    const Real* source = from + row * fromPitch;
    Real* target = to + row * toPitch;
    std::int64_t index = 0;
    if (streamed) {
      for (; index < columns && reinterpret_cast<std::uintptr_t>(target + index) % 64 != 0; ++index)
        target[index] = source[index] * scale;
      for (const std::int64_t end = columns - (columns - index) % perCacheLine; index < end; index += lanes)
        hn::Stream(hn::LoadU(tag, source + index) * hn::Set(tag, scale), tag, target + index);
    }
    for (; index < columns; ++index) target[index] = source[index] * scale;
  }
  if (streamed) hwy::FlushStream();
}

/// The side of the square of pairs whose rows each fill 32 bytes.
template <class Real>
constexpr std::int64_t squareSide = 16 / sizeof(Real);

template <class Real>
HWY_INLINE void transposeCorner(const Real* from, std::int64_t fromPitch, Real* to, std::int64_t toPitch,
                                std::int64_t rows, std::int64_t columns, Real scale) {
#if HWY_TARGET <= HWY_AVX2
  if (rows == squareSide<Real> && columns == squareSide<Real>) {
    const hn::Full256<Real> tag;
    const hn::Full256<double> wide;
    const auto factor = hn::Set(tag, scale);
    std::array<hn::Vec256<double>, squareSide<Real>> lines;
    for (std::int64_t row = 0; row < squareSide<Real>; ++row)
      lines[row] = hn::BitCast(wide, hn::LoadU(tag, from + 2 * row * fromPitch) * factor);
    if constexpr (squareSide<Real> == 4) {
      lines = {hn::InterleaveLower(wide, lines[0], lines[1]), hn::InterleaveUpper(wide, lines[0], lines[1]),
               hn::InterleaveLower(wide, lines[2], lines[3]), hn::InterleaveUpper(wide, lines[2], lines[3])};
    }
    constexpr std::int64_t half = squareSide<Real> / 2;
    for (std::int64_t row = 0; row < half; ++row) {
      hn::StoreU(hn::BitCast(tag, hn::ConcatLowerLower(wide, lines[row + half], lines[row])), tag,
                 to + 2 * row * toPitch);
      hn::StoreU(hn::BitCast(tag, hn::ConcatUpperUpper(wide, lines[row + half], lines[row])), tag,
                 to + 2 * (row + half) * toPitch);
    }
    return;
  }
#endif
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (int part = 0; part < 2; ++part)
        to[2 * (column * toPitch + row) + part] = from[2 * (row * fromPitch + column) + part] * scale;
    }
  }
}

template <class Real>
void transposePairs(const Real* from, std::int64_t fromPitch, Real* to, std::int64_t toPitch,
                    std::int64_t rows, std::int64_t columns, Real scale, bool sourceIsCached) {
  constexpr std::int64_t side = squareSide<Real>;
  // Rows a power of two apart share a cache set, which holds eight.
  constexpr std::int64_t ahead = 8;
  const Real* far = sourceIsCached ? to : from;
  const auto [farRows, farColumns, farPitch] =
      sourceIsCached ? std::tuple(columns, rows, toPitch) : std::tuple(rows, columns, fromPitch);
  for (std::int64_t outer = 0; outer < farRows; outer += side) {
    for (std::int64_t next = outer + ahead; next < std::min(outer + ahead + side, farRows); ++next) {
      for (std::int64_t at = 0; at < farColumns; at += 2 * side)
        __builtin_prefetch(far + 2 * (next * farPitch + at));
      __builtin_prefetch(far + 2 * (next * farPitch + farColumns) - 1);
    }
    for (std::int64_t inner = 0; inner < farColumns; inner += side) {
      const std::int64_t row = sourceIsCached ? inner : outer;
      const std::int64_t column = sourceIsCached ? outer : inner;
      transposeCorner(from + 2 * (row * fromPitch + column), fromPitch, to + 2 * (column * toPitch + row),
                      toPitch, std::min(side, rows - row), std::min(side, columns - column), scale);
    }
  }
}

template <class Real>
constexpr LineKernels<Real> kernels{sum<false, Real>, sum<true, Real>,     addPowers<Real>, isFinite<Real>,
                                    taper<Real>,      powers<Real>,        rotate<Real>,    untangle<Real>,
                                    copy<Real>,       transposePairs<Real>};

std::tuple<LineKernels<float>, LineKernels<double>> allLineKernels() {
  return {kernels<float>, kernels<double>};
}

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace td {

HWY_EXPORT(allLineKernels);

template <class Real>
const LineKernels<Real>& lineKernels() {
  static const auto chosen = std::get<LineKernels<Real>>(HWY_DYNAMIC_DISPATCH(allLineKernels)());
  return chosen;
}

template const LineKernels<float>& lineKernels();
template const LineKernels<double>& lineKernels();

}  // namespace td
#endif
