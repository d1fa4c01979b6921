#include "engine/cpu/vector/narrow_product.h"

#include <array>
#include <tuple>

#include "engine/base/machine/vector_targets.h"
#include "engine/base/memory.h"
#include "engine/base/parallel.h"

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

/// Asks for memory that later work will read, a step at a time. It need not exist.
struct Lookahead {
  Lookahead(const void* start, std::int64_t offset, std::int64_t stepBytes)
      : address(reinterpret_cast<std::uintptr_t>(start) + offset), step(stepBytes) {}

  void fetch() {
    __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
    address += step;
  }

  std::uintptr_t address;
  std::int64_t step;
};

/// Up to `height` rows of `large` times a packed panel that is `vectors` wide.
template <int vectors, class Real>
void multiplyStrip(const Matrix<Real>& large, const Real* panel, const Matrix<Real>& output, bool accumulate,
                   Lookahead ahead) {
  const hn::ScalableTag<Real> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  std::array<const Real*, height> rows;
  std::array<std::array<hn::Vec<decltype(tag)>, vectors>, height> sums;
  for (std::int64_t row = 0; row < height; ++row) {
    rows[row] = &large(std::min(row, large.rows - 1), 0);
    for (auto& sum : sums[row]) sum = hn::Zero(tag);
  }
  const std::int64_t step = large.columnStride;
  const Real* end = panel + large.columns * vectors * lanes;
  for (std::int64_t at = 0; panel < end; at += step, panel += vectors * lanes) {
    ahead.fetch();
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
void multiplyByRows(const Matrix<Real>& large, const Matrix<Real>& narrow, const Matrix<Real>& output,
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
        // The strips of a row share the fetching of the next rows.
        const std::int64_t step =
            bytesFor<Real>(divideRoundingUp(height, divideRoundingUp(narrow.columns, 2 * lanes)));
        const Lookahead ahead(&large(top, inner),
                              bytesFor<Real>(height * large.rowStride) + left / (2 * lanes) * depth * step,
                              step);
        (widthAt(left) == lanes ? multiplyStrip<1, Real>
                                : multiplyStrip<2, Real>)(large.tile(top, inner, height, depth),
                                                          packed.data<Real>() + left * depth,
                                                          output.tile(top, left, height, 2 * lanes),
                                                          accumulate || inner > 0, ahead);
      }
    }
  }
}

constexpr int vectorsDown = 2;
// Each column is a stream from memory, and a processor follows only so many.
constexpr std::int64_t bandDepth = 20;

/// Whole blocks of `vectorsDown` vectors down the columns of `large`, times `width` columns of `narrow`.
template <int width, class Real>
void multiplyBand(const Matrix<Real> large, const Matrix<Real> narrow, const Matrix<Real> output,
                  bool accumulate, std::int64_t far) {
  const hn::ScalableTag<Real> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  std::array<std::array<Real, width>, bandDepth> weights;
  for (std::int64_t inner = 0; inner < large.columns; ++inner) {
    for (int column = 0; column < width; ++column) weights[inner][column] = narrow(inner, column);
  }
  for (std::int64_t top = 0; top < large.rows; top += vectorsDown * lanes) {
    std::array<std::array<hn::Vec<decltype(tag)>, vectorsDown>, width> sums;
    for (auto& column : sums) column.fill(hn::Zero(tag));
    const Real* source = large.start + top;
    Lookahead ahead(source, far, bytesFor<Real>(large.columnStride));
    for (std::int64_t inner = 0; inner < large.columns; ++inner, source += large.columnStride) {
      ahead.fetch();
      std::array<hn::Vec<decltype(tag)>, vectorsDown> values;
      for (int part = 0; part < vectorsDown; ++part) values[part] = hn::LoadU(tag, source + part * lanes);
      for (int column = 0; column < width; ++column) {
        const auto weight = hn::Set(tag, weights[inner][column]);
        for (int part = 0; part < vectorsDown; ++part)
          sums[column][part] = hn::MulAdd(weight, values[part], sums[column][part]);
      }
    }
    for (int column = 0; column < width; ++column) {
      for (int part = 0; part < vectorsDown; ++part) {
        Real* target = output.start + column * output.columnStride + top + part * lanes;
        hn::StoreU(accumulate ? sums[column][part] + hn::LoadU(tag, target) : sums[column][part], tag,
                   target);
      }
    }
  }
}

/// With contiguous columns in `large` and `output`. Returns how many rows it has done.
template <class Real>
std::int64_t multiplyByColumns(const Matrix<Real>& large, const Matrix<Real>& narrow,
                               const Matrix<Real>& output, bool accumulate) {
  constexpr std::int64_t tall = vectorsDown * hn::MaxLanes(hn::ScalableTag<Real>());
  constexpr std::array kernels{multiplyBand<1, Real>, multiplyBand<2, Real>, multiplyBand<3, Real>,
                               multiplyBand<4, Real>, multiplyBand<5, Real>, multiplyBand<6, Real>};
  const std::int64_t wide =
      divideRoundingUp(narrow.columns, divideRoundingUp(narrow.columns, kernels.size()));
  // Further down the same columns, unless they are so short that the next ones follow in the same pages.
  const std::int64_t pitch = bytesFor<Real>(large.columnStride);
  constexpr std::int64_t band = 512 / sizeof(Real);  // So that all widths find it in the first cache.
  const std::int64_t far = pitch < 4096 ? bandDepth * pitch : bytesFor<Real>(band);
  const std::int64_t rows = large.rows / tall * tall;
  for (std::int64_t inner = 0; inner < large.columns; inner += bandDepth) {
    for (std::int64_t top = 0; top < rows; top += band) {
      const Matrix<Real> block = large.tile(top, inner, std::min(band, rows - top), bandDepth);
      for (std::int64_t left = 0; left < narrow.columns; left += wide) {
        const auto weights = narrow.tile(inner, left, bandDepth, wide);
        kernels[weights.columns - 1](block, weights, output.tile(top, left, band, wide),
                                     accumulate || inner > 0, far);
      }
    }
  }
  return rows;
}

template <class Real>
void multiply(const Matrix<Real>& large, const Matrix<Real>& narrow, const Matrix<Real>& output,
              bool accumulate) {
  const std::int64_t done = large.rowStride == 1 && output.rowStride == 1
                                ? multiplyByColumns(large, narrow, output, accumulate)
                                : 0;
  if (done < large.rows)
    multiplyByRows(large.tile(done, 0, large.rows, large.columns), narrow,
                   output.tile(done, 0, large.rows, output.columns), accumulate);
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
