#include "engine/cpu/vector/small_matrices.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <tuple>

#include "engine/base/memory.h"
#include "engine/cpu/vector/targets.h"
#include "engine/device/fused_kernels.h"

#define HWY_TARGET_INCLUDE "engine/cpu/vector/small_matrices.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
class Lanes {
  using Tag = hn::ScalableTag<Real>;
  using Vector = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;
  using Line = std::array<Vector, largestJacobiSide>;
  /// Indexed by column and then by row.
  using Square = std::array<Line, largestJacobiSide>;

  static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  // A rotation waits on two roots and two divisions, so those of several vectors take turns.
  static constexpr std::int64_t ways = 4;
  // Convergence is quadratic and takes under ten. Past this, only rounding would be stirred.
  static constexpr int mostSweeps = 30;

  /// The matrices of one vector, scaled to about 1, and the product of their rotations so far.
  struct Problem {
    Square work;
    Square turns;
    Vector scale;
  };
  struct Rotation {
    Vector cosine;
    Vector sine;
    Vector tangent;
  };

  static Vector all(Real value) { return hn::Set(Tag(), value); }

  /// Lanes beyond `count` repeat the last matrix.
  static void load(const Batch<Real>& batch, std::int64_t first, std::int64_t count, Vector* columns,
                   std::int64_t pitch) {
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
        auto* target = reinterpret_cast<std::byte*>(columns + column * pitch + row);
        const std::int64_t offset = row * matrix.rowStride + column * matrix.columnStride;
        for (std::int64_t lane = 0; lane < lanes; ++lane)
          std::memcpy(target + bytesFor<Real>(lane), starts[lane] + offset, sizeof(Real));
        // About as much of the next matrices, which the processor would not foresee.
        __builtin_prefetch(next + std::min((column * matrix.rows + row) * lanes + batch.distance, lastAhead));
      }
    }
  }

  static void store(const Vector* columns, std::int64_t pitch, const Batch<Real>& batch, std::int64_t first,
                    std::int64_t count) {
    const Matrix<Real> matrix = batch.first;
    if (!matrix.start) return;
    const std::int64_t used = std::min(lanes, count - first);
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      for (std::int64_t column = 0; column < matrix.columns; ++column) {
        HWY_ALIGN std::array<Real, lanes> values;
        hn::Store(columns[column * pitch + row], Tag(), values.data());
        Real* target = &matrix(row, column) + first * batch.distance;
        for (std::int64_t lane = 0; lane < used; ++lane) target[lane * batch.distance] = values[lane];
      }
    }
  }

  static Batch<Real> imaginaryParts(Batch<Real> realParts) {
    ++realParts.first.start;
    return realParts;
  }

  static void setIdentity(Square& square, std::int64_t side) {
    for (std::int64_t column = 0; column < side; ++column) {
      for (std::int64_t row = 0; row < side; ++row) square[column][row] = all(row == column ? 1 : 0);
    }
  }

  /// By a power of two, which loses nothing.
  static void normalize(Problem& problem, std::int64_t rows, std::int64_t columns) {
    Vector largest = all(std::numeric_limits<Real>::min());
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row)
        largest = hn::Max(largest, hn::Abs(problem.work[column][row]));
    }
    problem.scale = hn::And(largest, all(std::numeric_limits<Real>::infinity()));
    const Vector inverse = all(1) / problem.scale;
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row) problem.work[column][row] *= inverse;
    }
    setIdentity(problem.turns, columns);
  }

  /// The smaller rotation that makes [first, between; between, second] diagonal, and none unless `wanted`.
  static HWY_INLINE Rotation rotationFor(Vector first, Vector second, Vector between, Mask wanted) {
    const Vector half = (second - first) * all(0.5);
    const Vector radius = hn::Sqrt(hn::MulAdd(half, half, between * between));
    const Vector tangent = hn::IfThenElseZero(wanted, between / (half + hn::CopySignToAbs(radius, half)));
    const Vector cosine = all(1) / hn::Sqrt(hn::MulAdd(tangent, tangent, all(1)));
    return {cosine, tangent * cosine, tangent};
  }

  static HWY_INLINE void turn(Vector& first, Vector& second, const Rotation& rotation) {
    const Vector before = first;
    first = hn::NegMulAdd(rotation.sine, second, rotation.cosine * before);
    second = hn::MulAdd(rotation.sine, before, rotation.cosine * second);
  }

  static HWY_INLINE void swapWhere(Mask mask, Vector& first, Vector& second) {
    const Vector before = first;
    first = hn::IfThenElse(mask, second, before);
    second = hn::IfThenElse(mask, before, second);
  }

  static HWY_INLINE Vector dot(const Vector* left, const Vector* right, std::int64_t count) {
    Vector total = left[0] * right[0];
    for (std::int64_t index = 1; index < count; ++index) total = hn::MulAdd(left[index], right[index], total);
    return total;
  }

  /// Takes out the rounding that many rotations leave in a unit vector's length, and returns the factor.
  static HWY_INLINE Vector renormalize(Line& unit, std::int64_t count) {
    const Vector factor = hn::NegMulAdd(all(0.5), dot(unit.data(), unit.data(), count), all(1.5));
    for (std::int64_t index = 0; index < count; ++index) unit[index] *= factor;
    return factor;
  }

  /// Sorts `keys`, and the columns of two squares with them.
  static void sort(Line& keys, bool rising, std::int64_t count, Square& first, Square& second,
                   std::int64_t secondRows) {
    for (std::int64_t end = count - 1; end > 0; --end) {
      for (std::int64_t at = 0; at < end; ++at) {
        const Mask wrong = rising ? keys[at] > keys[at + 1] : keys[at] < keys[at + 1];
        swapWhere(wrong, keys[at], keys[at + 1]);
        for (std::int64_t row = 0; row < count; ++row) swapWhere(wrong, first[at][row], first[at + 1][row]);
        for (std::int64_t row = 0; row < secondRows; ++row)
          swapWhere(wrong, second[at][row], second[at + 1][row]);
      }
    }
  }

  /// Cyclic Jacobi. Rotating from both sides diagonalizes a symmetric matrix, and from one side makes the
  /// columns of any matrix orthogonal.
  template <bool bothSides, class Size>
  static void sweepSized(Problem* problems, std::int64_t count, Size rows, Size columns) {
    const Vector tolerance = all(epsilon * epsilon * (bothSides ? Real(0.25) : static_cast<Real>(rows)));
    // Far below the rounding of the largest element, and with a square that does not underflow.
    const Vector negligible = all(epsilon * epsilon * epsilon * epsilon);
    for (int round = 0, turned = 1; turned != 0 && round < mostSweeps; ++round) {
      turned = 0;
      for (std::int64_t p = 0; p + 1 < columns; ++p) {
        for (std::int64_t q = p + 1; q < columns; ++q) {
          std::array<Rotation, ways> rotations;
          std::array<std::array<Vector, 3>, ways> entries;
          Mask any = hn::FirstN(Tag(), 0);
          std::array<Mask, ways> wanted;
          for (std::int64_t way = 0; way < count; ++way) {
            const Square& work = problems[way].work;
            const Vector first = bothSides ? work[p][p] : dot(work[p].data(), work[p].data(), rows);
            const Vector second = bothSides ? work[q][q] : dot(work[q].data(), work[q].data(), rows);
            const Vector between = bothSides ? work[p][q] : dot(work[p].data(), work[q].data(), rows);
            entries[way] = {first, second, between};
            wanted[way] = between * between > hn::MulAdd(tolerance, hn::Abs(first * second),
                                                         negligible * all(bothSides ? 1 : epsilon));
            any = hn::Or(any, wanted[way]);
          }
          if (hn::AllFalse(Tag(), any)) continue;
          turned = 1;
          for (std::int64_t way = 0; way < count; ++way)
            rotations[way] = rotationFor(entries[way][0], entries[way][1], entries[way][2], wanted[way]);
          for (std::int64_t way = 0; way < count; ++way) {
            auto& [work, turns, scale] = problems[way];
            const Rotation rotation = rotations[way];
            for (std::int64_t row = 0; row < columns; ++row) turn(turns[p][row], turns[q][row], rotation);
            for (std::int64_t row = 0; row < rows; ++row) {
              if (bothSides && (row == p || row == q)) continue;
              turn(work[p][row], work[q][row], rotation);
              if (bothSides) std::tie(work[row][p], work[row][q]) = std::pair(work[p][row], work[q][row]);
            }
            if constexpr (bothSides) {
              const auto [first, second, between] = entries[way];
              work[p][p] = hn::NegMulAdd(rotation.tangent, between, first);
              work[q][q] = hn::MulAdd(rotation.tangent, between, second);
              work[p][q] = work[q][p] = hn::IfThenZeroElse(wanted[way], between);
            }
          }
        }
      }
    }
  }

  /// The loops of the smallest squares are too short to be left rolled.
  template <bool bothSides>
  static void sweep(Problem* problems, std::int64_t count, std::int64_t rows, std::int64_t columns) {
    using std::integral_constant;
    if (rows == 3 && columns == 3)
      return sweepSized<bothSides, integral_constant<std::int64_t, 3>>(problems, count, {}, {});
    if (rows == 4 && columns == 4)
      return sweepSized<bothSides, integral_constant<std::int64_t, 4>>(problems, count, {}, {});
    sweepSized<bothSides>(problems, count, rows, columns);
  }

  /// Givens QR of columns that are nearly orthogonal and fall in length. Merely normalizing them would give
  /// no basis where the rank is low.
  static void triangularize(Square& work, Square& basis, std::int64_t rows, std::int64_t columns) {
    setIdentity(basis, rows);
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = column + 1; row < rows; ++row) {
        const Vector size = hn::Max(hn::Abs(work[column][column]), hn::Abs(work[column][row]));
        const Mask empty = size == all(0);
        const Vector kept = hn::IfThenElse(empty, all(1), work[column][column] / size);
        const Vector removed = hn::IfThenZeroElse(empty, work[column][row] / size);
        const Vector inverse = all(1) / hn::Sqrt(hn::MulAdd(kept, kept, removed * removed));
        const Rotation rotation{kept * inverse, hn::Neg(removed * inverse), all(0)};
        for (std::int64_t at = column; at < columns; ++at) turn(work[at][column], work[at][row], rotation);
        for (std::int64_t at = 0; at < rows; ++at) turn(basis[column][at], basis[row][at], rotation);
      }
    }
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
  static void eigh(std::int64_t count, Batch<Real> matrices, Batch<Real> values, Batch<Real> vectors) {
    const std::int64_t side = matrices.first.rows;
    std::array<Problem, ways> problems;
    for (std::int64_t first = 0; first < count; first += ways * lanes) {
      const std::int64_t used = std::min(ways, (count - first + lanes - 1) / lanes);
      for (std::int64_t way = 0; way < used; ++way) {
        Square& work = problems[way].work;
        load(matrices, first + way * lanes, count, reinterpret_cast<Vector*>(&work), largestJacobiSide);
        for (std::int64_t column = 1; column < side; ++column) {
          for (std::int64_t row = 0; row < column; ++row) work[column][row] = work[row][column];
        }
        normalize(problems[way], side, side);
      }
      sweep<true>(problems.data(), used, side, side);
      for (std::int64_t way = 0; way < used; ++way) {
        auto& [work, turns, scale] = problems[way];
        Line found;
        for (std::int64_t index = 0; index < side; ++index) {
          found[index] = work[index][index] * scale;
          renormalize(turns[index], side);
        }
        sort(found, true, side, turns, work, 0);
        store(found.data(), 1, values, first + way * lanes, count);
        store(reinterpret_cast<Vector*>(&turns), largestJacobiSide, vectors, first + way * lanes, count);
      }
    }
  }

  static void svd(std::int64_t count, Batch<Real> matrices, Batch<Real> u, Batch<Real> values,
                  Batch<Real> v) {
    const std::int64_t rows = matrices.first.rows;
    const std::int64_t columns = matrices.first.columns;
    std::array<Problem, ways> problems;
    for (std::int64_t first = 0; first < count; first += ways * lanes) {
      const std::int64_t used = std::min(ways, (count - first + lanes - 1) / lanes);
      for (std::int64_t way = 0; way < used; ++way) {
        load(matrices, first + way * lanes, count, reinterpret_cast<Vector*>(&problems[way].work),
             largestJacobiSide);
        normalize(problems[way], rows, columns);
      }
      sweep<false>(problems.data(), used, rows, columns);
      for (std::int64_t way = 0; way < used; ++way) {
        auto& [work, turns, scale] = problems[way];
        Line found;
        Square basis;
        for (std::int64_t index = 0; index < columns; ++index)
          found[index] = dot(work[index].data(), work[index].data(), rows);
        sort(found, false, columns, turns, work, rows);
        triangularize(work, basis, rows, columns);
        for (std::int64_t index = 0; index < columns; ++index) {
          const Vector sign = hn::CopySignToAbs(all(1), work[index][index]);
          found[index] = hn::Abs(work[index][index]) * renormalize(turns[index], columns) * scale;
          for (std::int64_t row = 0; row < rows; ++row) basis[index][row] *= sign;
        }
        // Rounding may have changed the order of values that are nearly equal.
        sort(found, false, columns, turns, basis, rows);
        store(reinterpret_cast<Vector*>(&basis), largestJacobiSide, u, first + way * lanes, count);
        store(found.data(), 1, values, first + way * lanes, count);
        store(reinterpret_cast<Vector*>(&turns), largestJacobiSide, v, first + way * lanes, count);
      }
    }
  }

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

std::tuple<SmallMatrixKernels<float>, SmallMatrixKernels<double>> allSmallMatrixKernels() {
  return {{Lanes<float>::eigh, Lanes<float>::svd, Lanes<float>::solve},
          {Lanes<double>::eigh, Lanes<double>::svd, Lanes<double>::solve}};
}

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace td {

HWY_EXPORT(allSmallMatrixKernels);

template <class Real>
const SmallMatrixKernels<Real>& smallMatrixKernels() {
  static const auto chosen =
      std::get<SmallMatrixKernels<Real>>(HWY_DYNAMIC_DISPATCH(allSmallMatrixKernels)());
  return chosen;
}

template const SmallMatrixKernels<float>& smallMatrixKernels();
template const SmallMatrixKernels<double>& smallMatrixKernels();

}  // namespace td
#endif
