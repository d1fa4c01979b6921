// One matrix of a batch in each lane of a vector. Highway includes this again for each instruction set.
#if defined(TD_LANES_INCLUDED) == defined(HWY_TARGET_TOGGLE)
#ifdef TD_LANES_INCLUDED
#undef TD_LANES_INCLUDED
#else
#define TD_LANES_INCLUDED
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>

#include "engine/base/memory.h"
#include "engine/cpu/vector/small_matrices.h"

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
struct Lanes {
  using Tag = hn::ScalableTag<Real>;
  using Vector = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;

  static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));

  static HWY_INLINE Vector all(Real value) { return hn::Set(Tag(), value); }

  static HWY_INLINE void swapWhere(Mask mask, Vector& first, Vector& second) {
    const Vector before = first;
    first = hn::IfThenElse(mask, second, before);
    second = hn::IfThenElse(mask, before, second);
  }

  /// Lanes beyond `count` repeat the last matrix. Entries are `step` vectors apart.
  static void load(const Batch<Real>& batch, std::int64_t first, std::int64_t count, Vector* columns,
                   std::int64_t pitch, std::int64_t step = 1) {
    const Matrix<Real> matrix = batch.first;
    std::array<const Real*, lanes> starts;
    for (std::int64_t lane = 0; lane < lanes; ++lane)
      starts[lane] = matrix.start + std::min(first + lane, count - 1) * batch.distance;
    const Real* next = starts.back();
    const std::int64_t lastAhead =
        std::max<std::int64_t>(count - first - lanes, 0) * std::max<std::int64_t>(batch.distance, 0);
    // Lane by lane into their places: a vector loaded straight after its parts were stored would stall.
    for (std::int64_t column = 0; column < matrix.columns; ++column) {
      for (std::int64_t row = 0; row < matrix.rows; ++row) {
        auto* target = reinterpret_cast<std::byte*>(columns + (column * pitch + row) * step);
        const std::int64_t offset = row * matrix.rowStride + column * matrix.columnStride;
        for (std::int64_t lane = 0; lane < lanes; ++lane)
          std::memcpy(target + bytesFor<Real>(lane), starts[lane] + offset, sizeof(Real));
        // About as much of the next matrices, which the processor would not foresee.
        __builtin_prefetch(next + std::min((column * matrix.rows + row) * lanes + batch.distance, lastAhead));
      }
    }
  }

  static void store(const Vector* columns, std::int64_t pitch, const Batch<Real>& batch, std::int64_t first,
                    std::int64_t count, std::int64_t step = 1) {
    const Matrix<Real> matrix = batch.first;
    if (!matrix.start) return;
    const std::int64_t used = std::min(lanes, count - first);
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      for (std::int64_t column = 0; column < matrix.columns; ++column) {
        HWY_ALIGN std::array<Real, lanes> values;
        hn::Store(columns[(column * pitch + row) * step], Tag(), values.data());
        Real* target = &matrix(row, column) + first * batch.distance;
        for (std::int64_t lane = 0; lane < used; ++lane) target[lane * batch.distance] = values[lane];
      }
    }
  }

  static Batch<Real> imaginaryParts(Batch<Real> realParts) {
    if (realParts.first.start) ++realParts.first.start;
    return realParts;
  }
};

}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
