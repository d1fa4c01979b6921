#include "engine/cpu/vector/narrow_product.h"

#include <array>
#include <tuple>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/cpu/vector/targets.h"

#define HWY_TARGET_INCLUDE "engine/cpu/vector/narrow_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Twelve sums and their operands fill the sixteen registers of AVX2.
constexpr std::int64_t height = 6;
constexpr std::int64_t panelDepth = 256;

/// Up to `height` rows of `large` times a packed panel that is `vectors` wide.
template <int vectors, class Real>
void multiplyStrip(const Matrix<Real>& large, const Real* panel, const Matrix<Real>& output,
                   bool accumulate) {
  const hn::ScalableTag<Real> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  std::array<const Real*, height> rows;
  std::array<std::array<hn::Vec<decltype(tag)>, vectors>, height> sums;
  for (std::int64_t row = 0; row < height; ++row) {
    rows[row] = &large(std::min(row, large.rows - 1), 0);
    for (auto& sum : sums[row]) sum = hn::Zero(tag);
  }
  // What a later strip will read: the rows below, or the next cache lines of each column. It may not exist.
  const bool byRows = large.columnStride == 1;
  const std::int64_t step = large.columnStride;
  static const std::int64_t far = getenv("FAR") ? atoi(getenv("FAR")) : 128;
  auto ahead = reinterpret_cast<std::uintptr_t>(large.start) +
               (byRows ? bytesFor<Real>(height * large.rowStride) : far);
  const std::int64_t aheadStep = bytesFor<Real>(byRows ? height : step);
  const Real* end = panel + large.columns * vectors * lanes;
  for (std::int64_t at = 0; panel < end; at += step, panel += vectors * lanes, ahead += aheadStep) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
    std::array<hn::Vec<decltype(tag)>, vectors> weights;
    for (int part = 0; part < vectors; ++part) weights[part] = hn::Load(tag, panel + part * lanes);
    for (std::int64_t row = 0; row < height; ++row) {
      const auto value = hn::Set(tag, rows[row][at]);
      for (int part = 0; part < vectors; ++part)
        sums[row][part] = hn::MulAdd(value, weights[part], sums[row][part]);
    }
  }
  HWY_ALIGN std::array<std::array<Real, vectors * lanes>, height> results;
  for (std::int64_t row = 0; row < height; ++row) {
    for (int part = 0; part < vectors; ++part)
      hn::Store(sums[row][part], tag, results[row].data() + part * lanes);
  }
  for (std::int64_t column = 0; column < output.columns; ++column) {
    for (std::int64_t row = 0; row < std::min(height, output.rows); ++row)
      output(row, column) = accumulate ? output(row, column) + results[row][column] : results[row][column];
  }
}

template <class Real>
void multiply(const Matrix<Real>& large, const Matrix<Real>& narrow, const Matrix<Real>& output,
              bool accumulate) {
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(hn::ScalableTag<Real>()));
  const auto widthAt = [&](std::int64_t left) { return narrow.columns - left > lanes ? 2 * lanes : lanes; };
  const Buffer packed(
      bytesFor<Real>(std::min(panelDepth, narrow.rows) * divideRoundingUp(narrow.columns, lanes) * lanes));
  for (std::int64_t inner = 0; inner < narrow.rows; inner += panelDepth) {
    const std::int64_t depth = std::min(panelDepth, narrow.rows - inner);
    Real* next = packed.data<Real>();
    for (std::int64_t left = 0; left < narrow.columns; left += 2 * lanes) {
      for (std::int64_t row = inner; row < inner + depth; ++row) {
        for (std::int64_t column = left; column < left + widthAt(left); ++column)
          *next++ = column < narrow.columns ? narrow(row, column) : 0;
      }
    }
    for (std::int64_t top = 0; top < large.rows; top += height) {
      for (std::int64_t left = 0; left < narrow.columns; left += 2 * lanes) {
        (widthAt(left) == lanes ? multiplyStrip<1, Real>
                                : multiplyStrip<2, Real>)(large.tile(top, inner, height, depth),
                                                          packed.data<Real>() + left * depth,
                                                          output.tile(top, left, height, 2 * lanes),
                                                          accumulate || inner > 0);
      }
    }
  }
}

std::tuple<decltype(&multiplyNarrow<float>), decltype(&multiplyNarrow<double>)> allNarrowProducts() {
  return {multiply<float>, multiply<double>};
}

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace td {

HWY_EXPORT(allNarrowProducts);

template <class Real>
void multiplyNarrow(const Matrix<Real>& large, const Matrix<Real>& narrow, const Matrix<Real>& output,
                    bool accumulate) {
  static const auto chosen =
      std::get<std::is_same_v<Real, float> ? 0 : 1>(HWY_DYNAMIC_DISPATCH(allNarrowProducts)());
  chosen(large, narrow, output, accumulate);
}

template void multiplyNarrow(const Matrix<float>&, const Matrix<float>&, const Matrix<float>&, bool);
template void multiplyNarrow(const Matrix<double>&, const Matrix<double>&, const Matrix<double>&, bool);

}  // namespace td
#endif
