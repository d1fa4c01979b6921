// Each step reads the rest of the matrix once. Its changes to the matrix wait in a panel, and are made by one
// product for many steps.
#include "engine/cpu/linalg/reduction.h"

#include <array>

#include "engine/cpu/linalg/shared_pass.h"
#include "engine/cpu/vector/column_passes.h"

namespace td {
namespace {

constexpr std::int64_t stepsPerPanel = 16;

/// The matrix as it stands is A − left·rightᴴ. Each step adds two columns to both, which start as zeros.
template <class Element>
struct Panel {
  using Row = std::array<Element, 2 * stepsPerPanel>;

  explicit Panel(const ColumnMajor<Element>& of)
      : matrix(of), left(of.rows, 2 * stepsPerPanel), right(of.columns, 2 * stepsPerPanel), pass(of.rows) {}

  /// Calls `reduce(step, column)` for each column, as it then stands, and `finish(first, end)` for each
  /// panel.
  template <class Reduce, class Finish>
  void sweep(bool triangle, const Progress& progress, const Reduce& reduce, const Finish& finish) {
    for (std::int64_t first = 0; first < matrix.columns; first += stepsPerPanel) {
      const std::int64_t end = std::min<std::int64_t>(first + stepsPerPanel, matrix.columns);
      used = 0;
      for (const auto* side : {&left, &right}) std::fill(side->at(), side->at(0, side->columns), Element());
      for (std::int64_t step = first; step < end; ++step, used += 2) {
        progress.check();
        reduce(step, takeColumn(step));
      }
      finish(first, end);
      if (end < matrix.columns) flush(end, triangle, progress);
    }
  }

  Row conjugateRow(const ColumnMajor<Element>& side, std::int64_t row) const {
    Row entries{};
    for (std::int64_t column = 0; column < used; ++column)
      entries[column] = conjugateOf(*side.at(row, column));
    return entries;
  }

  /// From the diagonal down, into the next column of `left`.
  Element* takeColumn(std::int64_t step) const {
    Element* column = left.at(0, used);
    std::copy(matrix.at(step, step), matrix.at(matrix.rows, step), column + step);
    multiply(left.below(step, used), asItIs, conjugateRow(right, step).data(), column + step, subtracting);
    return column;
  }

  /// product −= left·rightᴴ·vector, from `first` on, where the vector starts.
  void correct(std::int64_t first, std::int64_t count, const Element* vector, Element* product) const {
    Row overlaps{};
    multiply(right.below(first, count), asAdjoint, vector + first, overlaps.data());
    multiply(left.below(first, count), asItIs, overlaps.data(), product + first, subtracting);
  }

  /// Makes the changes, to what lies beyond `corner`.
  void flush(std::int64_t corner, bool triangle, const Progress& progress) const {
    const Matrix<Element> rest = matrix.view().tile(corner, corner, matrix.rows, matrix.columns);
    shareColumns(
        rest, triangle, threadCount(), [&](std::int64_t /*share*/, std::int64_t first, std::int64_t end) {
          const std::int64_t strip = triangle ? 96 : 1024;
          for (; first < end; first += strip) {
            const std::int64_t top = triangle ? first : 0;
            multiply(left.below(corner + top, used), asItIs, right.below(corner + first, used), asAdjoint,
                     rest.tile(top, first, rest.rows, std::min(strip, end - first)), subtracting);
          }
        });
    progress.report(1 - std::pow(static_cast<double>(rest.columns) / matrix.columns, 3));
  }

  const ColumnMajor<Element>& matrix;
  ColumnMajor<Element> left;
  ColumnMajor<Element> right;
  SharedPass<Element> pass;
  std::int64_t used = 0;
};

/// Turns a vector into the reflector that leaves only its first entry, and returns that entry.
template <class Element>
RealOf<Element> makeReflector(Element* vector, std::int64_t count, Element& factor) {
  TD_LAPACK(Element, larfg_work)(static_cast<int>(count), vector, vector + 1, 1, &factor);
  return std::real(std::exchange(*vector, 1));
}

/// The second half of a step to the bidiagonal, after the reflector `u` has cleared its column. The row's
/// reflector is the row itself but for one entry and a scale, so the matrix can be multiplied by it in the
/// pass that finds it.
template <class Element>
RealOf<Element> clearRow(const Panel<Element>& panel, std::int64_t step, Element leftFactor,
                         Element& rightFactor) {
  using Real = RealOf<Element>;
  const auto& [matrix, left, right, pass, used] = panel;
  const std::int64_t next = step + 1;
  const std::int64_t top = step / alignedElements * alignedElements;
  const Matrix<Element> rest = matrix.view().tile(top, next, matrix.rows, matrix.columns);
  const Element* u = left.at(0, used);
  Element* image = right.at(next, used);
  Element* v = right.at(next, used + 1);

  typename Panel<Element>::Row overlaps{};
  multiply(left.below(step, used), asAdjoint, u + step, overlaps.data());
  auto changes = panel.conjugateRow(left, step);
  addMultiple(-leftFactor, overlaps.data(), changes.data(), used);
  Element* total = pass.run(
      rest, false,
      [&panel, &rest, &changes, &overlaps, top, step, u, v, image, leftFactor](
          std::int64_t first, std::int64_t end, Element* sum) {
        const Matrix<Element> earlier = panel.right.view().tile(step + 1 + first, 0, end - first, panel.used);
        for (std::int64_t column = first; column < end; ++column)
          v[column] = conjugateOf(rest(step - top, column));
        multiply(earlier, asItIs, changes.data(), v + first, subtracting);
        columnPasses<Element>().thereAndBack(rest.tile(0, first, rest.rows, end - first), u + top,
                                             image + first, -leftFactor, v + first, sum);
        multiply(earlier, asItIs, overlaps.data(), image + first, subtracting);
        scaleBy(leftFactor, image + first, end - first);
      });

  const Element leading = *v;
  const Real entry = makeReflector(v, rest.columns, rightFactor);
  if (rightFactor == Element()) return entry;
  Element* product = left.at(0, used + 1);
  const std::int64_t count = matrix.rows - next;
  if (std::abs(entry) > std::sqrt(std::numeric_limits<Real>::min()) / std::numeric_limits<Real>::epsilon()) {
    addMultiple<Element>(-entry, matrix.at(next, next), total + (next - top), count);
    addMultiple(Real(1) / (leading - entry), total + (next - top), product + next, count);
  } else {  // The product with so small a row may have underflowed.
    multiply(rest.tile(next - top, 0, count, rest.columns), asItIs, v, product + next);
  }
  panel.correct(next, used + 1, right.at(0, used + 1), product);
  scaleBy(rightFactor, product + next, count);
  return entry;
}

}  // namespace

template <class Element>
Reduced<Element> Reduced<Element>::toBidiagonal(const ColumnMajor<Element>& matrix,
                                                const Progress& progress) {
  const std::int64_t side = matrix.columns;
  Reduced result(side);
  Panel<Element> panel(matrix);
  const auto reduce = [&](std::int64_t step, Element* u) {
    result.diagonal[step] = makeReflector(u + step, matrix.rows - step, result.leftFactors[step]);
    std::copy(u + step, u + matrix.rows, matrix.at(step, step));
    if (step + 1 < side)
      result.beside[step] = clearRow(panel, step, result.leftFactors[step], result.rightFactors[step]);
  };
  const auto storeRows = [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t column = first + 1; column < side; ++column) {
      for (std::int64_t step = first; step < std::min(end, column); ++step)
        *matrix.at(step, column) = conjugateOf(*panel.right.at(column, 2 * (step - first) + 1));
    }
  };
  panel.sweep(false, progress, reduce, storeRows);
  return result;
}

template <class Element>
Reduced<Element> Reduced<Element>::toTridiagonal(const ColumnMajor<Element>& matrix,
                                                 const Progress& progress) {
  const std::int64_t side = matrix.columns;
  Reduced result(side);
  Panel<Element> panel(matrix);
  const auto reduce = [&](std::int64_t step, Element* u) {
    result.diagonal[step] = std::real(std::exchange(u[step], 0));
    const std::int64_t next = step + 1;
    const std::int64_t count = side - next;
    if (count == 0) return;
    Element& factor = result.leftFactors[step];
    result.beside[step] = makeReflector(u + next, count, factor);
    std::copy_n(u + next, count, matrix.at(next, step));

    const std::int64_t corner = next / alignedElements * alignedElements;
    const Matrix<Element> rest = matrix.view().tile(corner, corner, side, side);
    const Element* total = panel.pass.run(rest, true, [&](std::int64_t from, std::int64_t to, Element* sum) {
      columnPasses<Element>().hermitian(rest.tile(from, from, rest.rows, to - from), u + corner + from,
                                        sum + from);
    });
    Element* w = panel.left.at(0, panel.used + 1);
    std::copy_n(total + (next - corner), count, w + next);
    panel.correct(next, panel.used, u, w);
    scaleBy(factor, w + next, count);
    Element overlap = 0;
    multiply(Matrix<Element>{w + next, count, 1, 1, count}, asAdjoint, u + next, &overlap);
    addMultiple(factor * overlap / RealOf<Element>(-2), u + next, w + next, count);
    std::copy_n(w + next, count, panel.right.at(next, panel.used));
    std::copy_n(u + next, count, panel.right.at(next, panel.used + 1));
  };
  panel.sweep(true, progress, reduce, [](std::int64_t /*first*/, std::int64_t /*end*/) {});
  return result;
}

template struct Reduced<float>;
template struct Reduced<double>;
template struct Reduced<std::complex<float>>;
template struct Reduced<std::complex<double>>;

}  // namespace td
