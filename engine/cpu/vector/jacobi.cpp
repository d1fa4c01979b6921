#include <limits>
#include <tuple>

#include "engine/base/machine/vector_targets.h"
#include "engine/cpu/vector/small_matrices.h"

#define HWY_TARGET_INCLUDE "engine/cpu/vector/jacobi.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/cpu/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

template <class Real, bool complex>
class Jacobi : Lanes<Real> {
  using Base = Lanes<Real>;
  using Base::all, Base::imaginaryParts, Base::lanes;
  using typename Base::Mask, typename Base::Tag, typename Base::Vector;

  static constexpr int parts = complex ? 2 : 1;
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  // A rotation waits on two roots and two divisions, so those of several vectors take turns.
  static constexpr std::int64_t ways = 4;
  // Convergence is quadratic and takes about ten at most. Past this, only rounding would be stirred.
  static constexpr int mostSweeps = 30;
  // Odd, so that the columns do not share their cache sets.
  static constexpr std::int64_t pitch = largestJacobiSide + 1;

  using Number = std::array<Vector, parts>;
  using Line = std::array<Number, pitch>;
  using Values = std::array<Vector, pitch>;
  /// Indexed by column and then by row.
  using Square = std::array<Line, pitch>;

  /// The matrices of one vector, scaled to about 1, and the product of their rotations so far.
  struct Problem {
    Square work;
    Square turns;
    Vector scale;
  };

  static HWY_INLINE Number numberOf(Vector real) {
    Number number;
    number.back() = all(0);
    number[0] = real;
    return number;
  }

  static HWY_INLINE Number conjugate(Number number) {
    if constexpr (complex) number[1] = hn::Neg(number[1]);
    return number;
  }

  static HWY_INLINE Number times(Vector factor, Number number) {
    for (Vector& part : number) part *= factor;
    return number;
  }

  /// total ± left·right, or with the conjugate of `left`.
  template <bool subtracts = false, bool conjugates = false>
  static HWY_INLINE Number plusProduct(const Number& left, const Number& right, Number total) {
    for (int part = 0; part < parts; ++part) {
      total[part] = subtracts ? hn::NegMulAdd(left[0], right[part], total[part])
                              : hn::MulAdd(left[0], right[part], total[part]);
      if constexpr (complex) {
        total[part] = (part == 0) != (subtracts != conjugates)
                          ? hn::NegMulAdd(left[1], right[1 - part], total[part])
                          : hn::MulAdd(left[1], right[1 - part], total[part]);
      }
    }
    return total;
  }

  static HWY_INLINE Vector square(const Number& number) {
    return complex ? hn::MulAdd(number[0], number[0], number.back() * number.back()) : number[0] * number[0];
  }

  static HWY_INLINE Vector largestPart(const Number& number) {
    return hn::Max(hn::Abs(number[0]), hn::Abs(number.back()));
  }

  static HWY_INLINE Number dot(const Line& left, const Line& right, std::int64_t count) {
    Number total = numberOf(all(0));
    for (std::int64_t index = 0; index < count; ++index)
      total = plusProduct<false, true>(left[index], right[index], total);
    return total;
  }

  static HWY_INLINE Vector sumOfSquares(const Line& line, std::int64_t count) {
    Number total = numberOf(all(0));
    for (std::int64_t index = 0; index < count; ++index) {
      for (int part = 0; part < parts; ++part)
        total[part] = hn::MulAdd(line[index][part], line[index][part], total[part]);
    }
    return complex ? total[0] + total.back() : total[0];
  }

  static void load(const Batch<Real>& batch, std::int64_t first, std::int64_t count, Square& square) {
    for (int part = 0; part < parts; ++part)
      Base::load(part == 0 ? batch : imaginaryParts(batch), first, count,
                 reinterpret_cast<Vector*>(&square) + part, pitch, parts);
  }

  static void store(const Square& square, const Batch<Real>& batch, std::int64_t first, std::int64_t count) {
    for (int part = 0; part < parts; ++part)
      Base::store(reinterpret_cast<const Vector*>(&square) + part, pitch,
                  part == 0 ? batch : imaginaryParts(batch), first, count, parts);
  }

  static void setIdentity(Square& square, std::int64_t side) {
    for (std::int64_t column = 0; column < side; ++column) {
      for (std::int64_t row = 0; row < side; ++row)
        square[column][row] = numberOf(all(row == column ? 1 : 0));
    }
  }

  /// The power of two at or just under a size. Dividing by it loses nothing.
  static HWY_INLINE Vector scaleOf(Vector size) {
    return hn::And(hn::Max(size, all(std::numeric_limits<Real>::min())),
                   all(std::numeric_limits<Real>::infinity()));
  }

  static void normalize(Problem& problem, std::int64_t rows, std::int64_t columns) {
    Vector largest = all(0);
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row)
        largest = hn::Max(largest, largestPart(problem.work[column][row]));
    }
    problem.scale = scaleOf(largest);
    const Vector inverse = all(1) / problem.scale;
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row)
        problem.work[column][row] = times(inverse, problem.work[column][row]);
    }
    setIdentity(problem.turns, columns);
  }

  struct Rotation {
    Vector cosine;
    Number sine;
    Vector shift;  ///< What it moves from one entry of the diagonal to the other.
  };

  /// The smaller rotation that makes a Hermitian 2×2 diagonal, and none unless `wanted`. `between` is above.
  static HWY_INLINE Rotation rotationFor(Vector first, Vector second, const Number& between, Mask wanted) {
    const Vector half = (second - first) * all(0.5);
    const Vector radius = hn::Sqrt(hn::MulAdd(half, half, square(between)));
    const Vector ratio = hn::IfThenElseZero(wanted, all(1) / (half + hn::CopySignToAbs(radius, half)));
    const Number tangent = times(ratio, between);
    const Vector cosine = all(1) / hn::Sqrt(square(tangent) + all(1));
    return {cosine, times(cosine, tangent), ratio * square(between)};
  }

  static HWY_INLINE void turn(Number& first, Number& second, const Rotation& rotation) {
    const Number before = first;
    first = plusProduct<true, true>(rotation.sine, second, times(rotation.cosine, before));
    second = plusProduct(rotation.sine, before, times(rotation.cosine, second));
  }

  /// By the unitary matrix that takes the unit vector (x, y) to (1, 0).
  static HWY_INLINE void mix(Number& first, Number& second, const Number& x, const Number& y) {
    const Number before = first;
    const Number zero = numberOf(all(0));
    first = plusProduct<false, true>(y, second, plusProduct<false, true>(x, before, zero));
    second = plusProduct<true>(y, before, plusProduct(x, second, zero));
  }

  /// Gives (x, y) the length 1, with (1, 0) for zeros. Returns the length that it had.
  static HWY_INLINE Vector makeUnit(Number& x, Number& y) {
    const Vector size = hn::Max(largestPart(x), largestPart(y));
    const Vector scale = scaleOf(size);
    const Vector inverse = all(1) / scale;
    x = times(inverse, x);
    y = times(inverse, y);
    x[0] = hn::IfThenElse(size == all(0), all(1), x[0]);
    const Vector length = hn::Sqrt(square(x) + square(y));
    const Vector factor = all(1) / length;
    x = times(factor, x);
    y = times(factor, y);
    return hn::IfThenZeroElse(size == all(0), length * scale);
  }

  /// Takes out the rounding that many rotations leave in a unit vector's length, and returns the factor.
  static HWY_INLINE Vector renormalize(Line& unit, std::int64_t count) {
    const Vector factor = hn::NegMulAdd(all(0.5), sumOfSquares(unit, count), all(1.5));
    for (std::int64_t index = 0; index < count; ++index) unit[index] = times(factor, unit[index]);
    return factor;
  }

  /// Sorts `keys`, and the columns of two squares with them.
  static void sort(Values& keys, bool rising, std::int64_t count, Square& first, Square& second,
                   std::int64_t secondRows) {
    for (std::int64_t end = count - 1; end > 0; --end) {
      for (std::int64_t at = 0; at < end; ++at) {
        const Mask wrong = rising ? keys[at] > keys[at + 1] : keys[at] < keys[at + 1];
        if (count > 4 && hn::AllFalse(Tag(), wrong)) continue;
        Base::swapWhere(wrong, keys[at], keys[at + 1]);
        for (int part = 0; part < parts; ++part) {
          for (std::int64_t row = 0; row < count; ++row)
            Base::swapWhere(wrong, first[at][row][part], first[at + 1][row][part]);
          for (std::int64_t row = 0; row < secondRows; ++row)
            Base::swapWhere(wrong, second[at][row][part], second[at + 1][row][part]);
        }
      }
    }
  }

  /// Clears one pair of entries in each problem, and says whether any needed it.
  template <bool bothSides, class Size>
  static HWY_INLINE bool rotatePair(Problem* problems, std::int64_t count, Size rows, Size columns,
                                    std::int64_t p, std::int64_t q) {
    const Vector tolerance = all(epsilon * epsilon * (bothSides ? Real(0.25) : static_cast<Real>(rows)));
    // Far below the rounding of the largest element, and with a square that does not underflow.
    const Vector negligible = all(epsilon * epsilon * epsilon * epsilon * (bothSides ? 1 : epsilon));
    std::array<Vector, ways> first;
    std::array<Vector, ways> second;
    std::array<Number, ways> between;
    std::array<Mask, ways> wanted;
    Mask any = hn::FirstN(Tag(), 0);
    for (std::int64_t way = 0; way < count; ++way) {
      const Square& work = problems[way].work;
      first[way] = bothSides ? work[p][p][0] : sumOfSquares(work[p], rows);
      second[way] = bothSides ? work[q][q][0] : sumOfSquares(work[q], rows);
      between[way] = bothSides ? work[q][p] : dot(work[p], work[q], rows);
      wanted[way] =
          square(between[way]) > hn::MulAdd(tolerance, hn::Abs(first[way] * second[way]), negligible);
      any = hn::Or(any, wanted[way]);
    }
    if (hn::AllFalse(Tag(), any)) return false;
    std::array<Rotation, ways> rotations;
    for (std::int64_t way = 0; way < count; ++way)
      rotations[way] = rotationFor(first[way], second[way], between[way], wanted[way]);
    for (std::int64_t way = 0; way < count; ++way) {
      auto& [work, turns, scale] = problems[way];
      const Rotation rotation = rotations[way];
      for (std::int64_t row = 0; row < columns; ++row) turn(turns[p][row], turns[q][row], rotation);
      for (std::int64_t row = 0; row < rows; ++row) {
        if (bothSides && (row == p || row == q)) continue;
        turn(work[p][row], work[q][row], rotation);
        if constexpr (bothSides) {
          work[row][p] = conjugate(work[p][row]);
          work[row][q] = conjugate(work[q][row]);
        }
      }
      if constexpr (bothSides) {
        work[p][p][0] = first[way] - rotation.shift;
        work[q][q][0] = second[way] + rotation.shift;
        work[q][p] = times(hn::IfThenZeroElse(wanted[way], all(1)), between[way]);
        work[p][q] = conjugate(work[q][p]);
      }
    }
    return true;
  }

  /// Cyclic Jacobi. Rotating from both sides diagonalizes a Hermitian matrix, and from one side makes the
  /// columns of any matrix orthogonal.
  template <bool bothSides, class Size>
  static void sweepSized(Problem* problems, std::int64_t count, Size rows, Size columns) {
    bool turned = true;
    for (int round = 0; std::exchange(turned, false) && round < mostSweeps; ++round) {
      for (std::int64_t p = 0; p + 1 < columns; ++p) {
        for (std::int64_t q = p + 1; q < columns; ++q)
          turned |= rotatePair<bothSides>(problems, count, rows, columns, p, q);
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
        Number x = work[column][column];
        Number y = work[column][row];
        work[column][column] = numberOf(makeUnit(x, y));
        for (std::int64_t at = column + 1; at < columns; ++at) mix(work[at][column], work[at][row], x, y);
        for (std::int64_t at = 0; at < rows; ++at)
          mix(basis[column][at], basis[row][at], conjugate(x), conjugate(y));
      }
    }
  }

 public:
  static void eigh(std::int64_t count, Batch<Real> matrices, Batch<Real> values, Batch<Real> vectors) {
    const std::int64_t side = matrices.first.rows;
    std::array<Problem, ways> problems;
    for (std::int64_t first = 0; first < count; first += ways * lanes) {
      const std::int64_t used = std::min(ways, (count - first + lanes - 1) / lanes);
      for (std::int64_t way = 0; way < used; ++way) {
        Square& work = problems[way].work;
        load(matrices, first + way * lanes, count, work);
        for (std::int64_t column = 0; column < side; ++column) {
          for (std::int64_t row = 0; row < column; ++row) work[column][row] = conjugate(work[row][column]);
        }
        normalize(problems[way], side, side);
      }
      sweep<true>(problems.data(), used, side, side);
      for (std::int64_t way = 0; way < used; ++way) {
        auto& [work, turns, scale] = problems[way];
        Values found;
        for (std::int64_t index = 0; index < side; ++index) {
          found[index] = work[index][index][0] * scale;
          renormalize(turns[index], side);
        }
        sort(found, true, side, turns, work, 0);
        Base::store(found.data(), 1, values, first + way * lanes, count);
        store(turns, vectors, first + way * lanes, count);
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
        load(matrices, first + way * lanes, count, problems[way].work);
        normalize(problems[way], rows, columns);
      }
      sweep<false>(problems.data(), used, rows, columns);
      for (std::int64_t way = 0; way < used; ++way) {
        auto& [work, turns, scale] = problems[way];
        Values found;
        Square basis;
        for (std::int64_t index = 0; index < columns; ++index) found[index] = sumOfSquares(work[index], rows);
        sort(found, false, columns, turns, work, rows);
        triangularize(work, basis, rows, columns);
        for (std::int64_t index = 0; index < columns; ++index) {
          const Number zero = numberOf(all(0));
          Number phase = work[index][index];
          Number unused = zero;
          const Vector size =
              index + 1 < rows ? phase[0] : makeUnit(phase, unused);  // The others are positive by now.
          for (std::int64_t row = 0; index + 1 == rows && row < rows; ++row)
            basis[index][row] = plusProduct(phase, basis[index][row], zero);
          found[index] = size * renormalize(turns[index], columns) * scale;
          for (std::int64_t row = 0; complex && row < columns; ++row)
            turns[index][row] = conjugate(turns[index][row]);
        }
        // Rounding may have changed the order of values that are nearly equal.
        sort(found, false, columns, turns, basis, rows);
        store(basis, u, first + way * lanes, count);
        Base::store(found.data(), 1, values, first + way * lanes, count);
        store(turns, v, first + way * lanes, count);
      }
    }
  }
};

template <class Real>
constexpr std::array<JacobiKernels<Real>, 2> kernels{{{Jacobi<Real, false>::eigh, Jacobi<Real, false>::svd},
                                                      {Jacobi<Real, true>::eigh, Jacobi<Real, true>::svd}}};

std::tuple<const JacobiKernels<float>*, const JacobiKernels<double>*> allJacobiKernels() {
  return {kernels<float>.data(), kernels<double>.data()};
}

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace td {

HWY_EXPORT(allJacobiKernels);

template <class Real>
const JacobiKernels<Real>& jacobiKernels(bool complex) {
  static const auto chosen = std::get<const JacobiKernels<Real>*>(HWY_DYNAMIC_DISPATCH(allJacobiKernels)());
  return chosen[complex ? 1 : 0];
}

template const JacobiKernels<float>& jacobiKernels(bool);
template const JacobiKernels<double>& jacobiKernels(bool);

}  // namespace td
#endif
