#include "engine/cpu/vector/column_passes.h"

#include <array>
#include <tuple>

#include "engine/base/machine/vector_targets.h"

#define HWY_TARGET_INCLUDE "engine/cpu/vector/column_passes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Element>
class Passes {
  using Real = RealOf<Element>;
  using Tag = hn::ScalableTag<Real>;
  using Vector = hn::Vec<Tag>;

  static constexpr bool complex = isComplexElement<Element>;
  /// Elements in a vector. Plain code has no room for a complex one.
  static constexpr std::int64_t lanes = hn::MaxLanes(Tag()) * sizeof(Real) / sizeof(Element);
  static constexpr std::int64_t width = 4;

  using Columns = std::array<const Element*, width>;
  using Factors = std::array<Element, width>;

  static HWY_INLINE Vector load(const Element* at) {
    return hn::LoadU(Tag(), reinterpret_cast<const Real*>(at));
  }

  /// Multiplies pairs by i.
  static HWY_INLINE Vector turned(Vector pairs) {
#if HWY_TARGET != HWY_SCALAR
    pairs = hn::Xor(hn::Reverse2(Tag(), pairs), hn::OddEven(hn::Zero(Tag()), hn::SignBit(Tag())));
#endif
    return pairs;
  }

  /// Returns dottedᴴ·with, and adds added·factors to `total`, over the rows from `row` to `end`.
  static HWY_INLINE Factors dotAndAdd(const Columns dotted, const Element* with, const Columns added,
                                      const Factors factors, Element* total, std::int64_t row,
                                      std::int64_t end) {
    Factors dots{};
    if constexpr (lanes > 0) {
      std::array<Vector, width> real;
      real.fill(hn::Zero(Tag()));
      std::array<Vector, width> imaginary = real;
      for (; row + lanes <= end; row += lanes) {
        const Vector other = load(with + row);
        Vector sum = load(total + row);
        Vector across = hn::Zero(Tag());
        for (int column = 0; column < width; ++column) {
          const Vector left = load(dotted[column] + row);
          const Vector right = load(added[column] + row);
          real[column] = hn::MulAdd(left, other, real[column]);
          sum = hn::MulAdd(right, hn::Set(Tag(), std::real(factors[column])), sum);
          if constexpr (complex) {
            imaginary[column] = hn::NegMulAdd(left, turned(other), imaginary[column]);
            across = hn::MulAdd(right, hn::Set(Tag(), factors[column].imag()), across);
          }
        }
        hn::StoreU(complex ? sum + turned(across) : sum, Tag(), reinterpret_cast<Real*>(total + row));
      }
      for (int column = 0; column < width; ++column) {
        dots[column] = hn::GetLane(hn::SumOfLanes(Tag(), real[column]));
        if constexpr (complex) dots[column].imag(hn::GetLane(hn::SumOfLanes(Tag(), imaginary[column])));
      }
    }
    for (; row < end; ++row) {
      for (int column = 0; column < width; ++column) {
        dots[column] += conjugateOf(dotted[column][row]) * with[row];
        total[row] += added[column][row] * factors[column];
      }
    }
    return dots;
  }

  /// Beyond the last column, it repeats that.
  static Columns columnsFrom(const Matrix<Element>& matrix, std::int64_t first) {
    Columns columns;
    for (int column = 0; column < width; ++column)
      columns[column] = &matrix(0, std::min(first + column, matrix.columns - 1));
    return columns;
  }

 public:
  /// While some columns arrive from memory for their dots, those before are added from the cache.
  static void thereAndBack(const Matrix<Element>& matrix, const Element* with, Element* dots, Element factor,
                           Element* weights, Element* total) {
    Factors ready{};
    for (std::int64_t first = 0; first < matrix.columns + width; first += width) {
      const Factors found =
          dotAndAdd(columnsFrom(matrix, first), with, columnsFrom(matrix, std::max(first, width) - width),
                    ready, total, 0, matrix.rows);
      ready = {};
      for (std::int64_t column = first; column < std::min(first + width, matrix.columns); ++column) {
        dots[column] = found[column - first];
        ready[column - first] = weights[column] += factor * dots[column];
      }
    }
  }

  static void hermitian(const Matrix<Element>& matrix, const Element* with, Element* total) {
    for (std::int64_t first = 0; first < matrix.columns; first += width) {
      const std::int64_t count = std::min(width, matrix.columns - first);
      // Down to a row at which the vectors are aligned.
      const std::int64_t corner =
          std::min(matrix.rows, (first / std::max(width, lanes) + 1) * std::max(width, lanes));
      Factors factors{};
      std::copy_n(with + first, count, factors.begin());
      const Columns columns = columnsFrom(matrix, first);
      const Factors dots = dotAndAdd(columns, with, columns, factors, total, corner, matrix.rows);
      for (std::int64_t column = first; column < first + count; ++column) {
        const Element* entries = columns[column - first];
        Element dot = dots[column - first] + std::real(entries[column]) * with[column];
        for (std::int64_t row = column + 1; row < corner; ++row) {
          dot += conjugateOf(entries[row]) * with[row];
          total[row] += entries[row] * with[column];
        }
        total[column] += dot;
      }
    }
  }
};

template <class Element>
constexpr ColumnPasses<Element> passes{Passes<Element>::thereAndBack, Passes<Element>::hermitian};

std::tuple<ColumnPasses<float>, ColumnPasses<double>, ColumnPasses<std::complex<float>>,
           ColumnPasses<std::complex<double>>>
allColumnPasses() {
  return {passes<float>, passes<double>, passes<std::complex<float>>, passes<std::complex<double>>};
}

std::pair<double, double> addFractions(const double* weights, const double* poles, double at,
                                       std::int64_t count) {
  const auto over = [&](auto tag, std::int64_t first, std::int64_t end) {
    auto sum = hn::Zero(tag);
    auto slope = hn::Zero(tag);
    for (std::int64_t index = first; index < end; index += hn::MaxLanes(tag)) {
      const auto inverse = hn::Set(tag, 1) / (hn::LoadU(tag, poles + index) - hn::Set(tag, at));
      const auto term = hn::LoadU(tag, weights + index) * inverse;
      sum += term;
      slope = hn::MulAdd(term, inverse, slope);
    }
    return std::pair(hn::GetLane(hn::SumOfLanes(tag, sum)), hn::GetLane(hn::SumOfLanes(tag, slope)));
  };
  const hn::ScalableTag<double> wide;
  const std::int64_t whole = count - count % static_cast<std::int64_t>(hn::MaxLanes(wide));
  const auto most = over(wide, 0, whole);
  const auto rest = over(hn::CappedTag<double, 1>(), whole, count);
  return {most.first + rest.first, most.second + rest.second};
}

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace td {

HWY_EXPORT(allColumnPasses);
HWY_EXPORT(addFractions);

template <class Element>
const ColumnPasses<Element>& columnPasses() {
  static const auto chosen = std::get<ColumnPasses<Element>>(HWY_DYNAMIC_DISPATCH(allColumnPasses)());
  return chosen;
}

template const ColumnPasses<float>& columnPasses();
template const ColumnPasses<double>& columnPasses();
template const ColumnPasses<std::complex<float>>& columnPasses();
template const ColumnPasses<std::complex<double>>& columnPasses();

std::pair<double, double> sumOfFractions(const double* weights, const double* poles, double at,
                                         std::int64_t count) {
  return HWY_DYNAMIC_DISPATCH(addFractions)(weights, poles, at, count);
}

}  // namespace td
#endif
