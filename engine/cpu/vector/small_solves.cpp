#include <tuple>

#include "engine/base/machine/vector_targets.h"
#include "engine/cpu/vector/small_matrices.h"
#include "engine/device/fused_kernels.h"

#define HWY_TARGET_INCLUDE "engine/cpu/vector/small_solves.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/cpu/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

template <class Real>
class Elimination : Lanes<Real> {
  using Base = Lanes<Real>;
  using Base::all, Base::imaginaryParts, Base::lanes, Base::load, Base::store, Base::swapWhere;
  using typename Base::Mask, typename Base::Tag, typename Base::Vector;

  static HWY_INLINE Vector dot(const Vector* left, const Vector* right, std::int64_t count) {
    Vector total = left[0] * right[0];
    for (std::int64_t index = 1; index < count; ++index) total = hn::MulAdd(left[index], right[index], total);
    return total;
  }

  /// Gaussian elimination of the first `side` of `width` columns, which leaves L and U in their place.
  static void eliminate(Vector* work, std::int64_t side, std::int64_t width) {
    for (std::int64_t step = 0; step < side; ++step) {
      Vector* pivots = work + step * side;
      std::array<Mask, FusedKernels::largestSystem> larger;
      Vector largest = hn::Abs(pivots[step]);
      for (std::int64_t row = step + 1; row < side; ++row) {
        larger[row] = hn::Abs(pivots[row]) > largest;
        largest = hn::Max(largest, hn::Abs(pivots[row]));
      }
      for (Vector* column = work; column < work + width * side; column += side) {
        Vector top = column[step];
        for (std::int64_t row = step + 1; row < side; ++row) swapWhere(larger[row], top, column[row]);
        column[step] = top;
      }
      for (std::int64_t row = step + 1; row < side; ++row) pivots[row] /= pivots[step];
      for (Vector* column = pivots + side; column < work + width * side; column += side) {
        const Vector factor = column[step];
        for (std::int64_t row = step + 1; row < side; ++row)
          column[row] = hn::NegMulAdd(pivots[row], factor, column[row]);
      }
    }
    for (std::int64_t step = side - 1; step >= 0; --step) {
      const Vector* upper = work + step * side;
      for (Vector* column = work + side * side; column < work + width * side; column += side) {
        const Vector unknown = column[step] /= upper[step];
        for (std::int64_t row = 0; row < step; ++row)
          column[row] = hn::NegMulAdd(upper[row], unknown, column[row]);
      }
    }
  }

  /// With the transpose of those factors. The order of the result's rows is not restored.
  static void solveTransposed(const Vector* factors, std::int64_t side, Vector* values) {
    for (std::int64_t step = 0; step < side; ++step) {
      const Vector* column = factors + step * side;
      if (step > 0) values[step] -= dot(column, values, step);
      values[step] /= column[step];
    }
    for (std::int64_t step = side - 2; step >= 0; --step)
      values[step] -= dot(factors + step * side + step + 1, values + step + 1, side - step - 1);
  }

  static void setLength(Vector* values, std::int64_t count, Vector length) {
    const Vector factor = length / hn::Sqrt(dot(values, values, count));
    for (std::int64_t index = 0; index < count; ++index) values[index] *= factor;
  }

 public:
  static void solve(std::int64_t count, Batch<Real> matrices, Batch<Real> sides, const Real* start,
                    Batch<Real> solutions, Batch<Real> conditions, bool complex) {
    const std::int64_t given = matrices.first.rows;
    const std::int64_t side = complex ? 2 * given : given;
    const std::int64_t width = side + sides.first.columns + 1;
    const Buffer scratch(bytesFor<Vector>(side * width));
    auto* work = scratch.data<Vector>();
    Vector* probe = work + (width - 1) * side;
    for (std::int64_t first = 0; first < count; first += lanes) {
      load(matrices, first, count, work, side);
      load(sides, first, count, work + side * side, side);
      if (complex) {
        // A + iB acts on the parts of a vector as the real matrix [A, −B; B, A].
        load(imaginaryParts(matrices), first, count, work + given, side);
        load(imaginaryParts(sides), first, count, work + side * side + given, side);
        for (Vector* column = work; column < work + given * side; column += side) {
          for (std::int64_t row = 0; row < given; ++row) {
            column[given * side + row] = hn::Neg(column[given + row]);
            column[given * side + given + row] = column[row];
          }
        }
      }
      Vector size = all(0);
      Vector total = all(0);  // Unlike the maximum, it keeps a NaN.
      for (std::int64_t row = 0; row < side; ++row) {
        Vector squares = all(0);
        for (const Vector* entry = work + row; entry < work + side * side; entry += side)
          squares = hn::MulAdd(*entry, *entry, squares);
        size = hn::Max(size, squares);
        total += squares;
        probe[row] = all(start[row]);
      }
      size = hn::Sqrt(hn::MulAdd(total, all(0), size));
      setLength(probe, side, size);
      eliminate(work, side, width);
      store(work + side * side, side, solutions, first, count);
      if (complex) store(work + side * side + given, side, imaginaryParts(solutions), first, count);
      setLength(probe, side, size);
      solveTransposed(work, side, probe);
      // A length that overflowed has left only zeros, and this turns those into NaN.
      const Vector squares = dot(probe, probe, side);
      const Vector condition = squares / hn::Sqrt(squares);
      store(&condition, 1, conditions, first, count);
    }
  }
};

std::tuple<decltype(&solveInLanes<float>), decltype(&solveInLanes<double>)> allSmallSolves() {
  return {Elimination<float>::solve, Elimination<double>::solve};
}

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace td {

HWY_EXPORT(allSmallSolves);

template <class Real>
void solveInLanes(std::int64_t count, Batch<Real> matrices, Batch<Real> sides, const Real* probe,
                  Batch<Real> solutions, Batch<Real> conditions, bool complex) {
  static const auto chosen =
      std::get<std::is_same_v<Real, float> ? 0 : 1>(HWY_DYNAMIC_DISPATCH(allSmallSolves)());
  chosen(count, matrices, sides, probe, solutions, conditions, complex);
}

template void solveInLanes(std::int64_t, Batch<float>, Batch<float>, const float*, Batch<float>, Batch<float>,
                           bool);
template void solveInLanes(std::int64_t, Batch<double>, Batch<double>, const double*, Batch<double>,
                           Batch<double>, bool);

}  // namespace td
#endif
