#include "engine/cpu/linalg/staged.h"

#include <vector>

#include "engine/base/parallel_blocks.h"
#include "engine/cpu/linalg/divide_and_conquer.h"
#include "engine/cpu/linalg/reduction.h"
#include "engine/cpu/linalg/shared_pass.h"
#include "engine/cpu/linalg/tall_qr.h"

namespace td {
namespace {

// Below both of these, LAPACK's drivers are the quicker.
constexpr std::int64_t shortestSide = 72;
constexpr std::int64_t fewestElements = 1 << 14;
constexpr std::int64_t panelWidth = 64;

template <class Element>
bool isWorthStaging(const Matrix<Element>& matrix) {
  const std::int64_t count = matrix.rows * matrix.columns;
  return (matrix.columns >= shortestSide || count >= fewestElements) &&
         isOfOrdinaryScale<Element>(lengthOf(matrix.start, count));
}

/// Multiplies `target` by the product of reflectors, which lie below the diagonal of `vectors`, or as their
/// conjugates. Each panel of them is I − V·T·Vᴴ.
template <class Element>
void applyReflectors(const Matrix<Element>& vectors, bool conjugated, const Element* factors,
                     const Matrix<Element>& target, const Progress& progress) {
  const std::int64_t panels = divideRoundingUp(vectors.columns, panelWidth);
  // V and V·T, of a few panels at a time.
  const std::int64_t atOnce = std::min<std::int64_t>(threadCount(), divideRoundingUp(panels, 4));
  const ColumnMajor<Element> prepared(vectors.rows, 2 * panelWidth * atOnce);
  const auto partOf = [&](std::int64_t panel, std::int64_t which) {
    const std::int64_t first = panel * panelWidth;
    return prepared.view().tile(first, (2 * (panel % atOnce) + which) * panelWidth, vectors.rows,
                                std::min(panelWidth, vectors.columns - first));
  };
  constexpr std::int64_t widestShare = 512;
  const std::int64_t share = divideRoundingUp(
      target.columns, std::max<std::int64_t>(threadCount(), divideRoundingUp(target.columns, widestShare)));
  for (std::int64_t end = panels; end > 0; end -= atOnce) {
    const std::int64_t count = std::min(end, atOnce);
    parallelFor(count, [&](std::int64_t index) {
      const std::int64_t first = (end - 1 - index) * panelWidth;
      const Matrix<Element> v = partOf(end - 1 - index, 0);
      copyMatrix(vectors.tile(first, first, v.rows, v.columns), v, conjugated);
      for (std::int64_t column = 0; column < v.columns; ++column)
        *std::fill_n(&v(0, column), column, Element()) = 1;
      const ColumnMajor<Element> coupling(v.columns, v.columns);
      copyMatrix(Matrix<Element>{}, coupling.view());
      TD_LAPACK(Element, larft_work)(LAPACK_COL_MAJOR, 'F', 'C', static_cast<int>(v.rows), coupling.columns,
                                     v.start, prepared.pitch, factors + first, coupling.at(), coupling.pitch);
      multiply(v, asItIs, coupling.view(), asItIs, partOf(end - 1 - index, 1));
    });
    parallelForBlocks(target.columns, share, progress.quiet(), [&](std::int64_t left, std::int64_t columns) {
      const ColumnMajor<Element> work(columns, panelWidth);
      for (std::int64_t panel = end - 1; panel >= end - count; --panel) {
        progress.check();
        const Matrix<Element> part = target.tile(panel * panelWidth, left, target.rows, columns);
        const Matrix<Element> overlaps = work.below(0, partOf(panel, 0).columns);
        multiply(part, asAdjoint, partOf(panel, 0), asItIs, overlaps);
        multiply(partOf(panel, 1), asItIs, overlaps, asAdjoint, part, subtracting);
      }
    });
    progress.report(std::pow(1 - static_cast<double>(end - count) / static_cast<double>(panels), 2));
  }
}

/// Of a matrix that is not wide.
template <class Element>
bool svdByBidiagonal(const Matrix<Element>& input, const Matrix<Element>& u, RealOf<Element>* values,
                     const Matrix<Element>& vh, const Progress& progress) {
  using Real = RealOf<Element>;
  const ColumnMajor<Element> matrix(input.rows, input.columns);
  const int side = matrix.columns;
  copyMatrix(input, matrix.view());
  auto reduced = Reduced<Element>::toBidiagonal(matrix, progress.part(0, u.start ? 0.35 : 0.9));
  if (!u.start) {
    const int status =
        TD_OPENBLAS(LAPACKE_dbdsqr)(LAPACK_COL_MAJOR, 'U', side, 0, 0, 0, reduced.diagonal.data(),
                                    reduced.beside.data(), nullptr, 1, nullptr, 1, nullptr, 1);
    std::ranges::copy(reduced.diagonal, values);
    return status == 0;
  }
  const ColumnMajor<Real> left(side, side);
  const ColumnMajor<Real> right(side, side);
  solveBidiagonal(reduced.diagonal, reduced.beside.data(), left.view(), right.view(),
                  reinterpret_cast<Real*>(vh.start), progress);
  std::ranges::copy(reduced.diagonal, values);

  const ColumnMajor<Element> vectors(matrix.rows, u.columns);
  copyMatrix(left.view(), vectors.view());
  for (std::int64_t index = side; index < u.columns; ++index) *vectors.at(index, index) = 1;
  applyReflectors(matrix.view(), false, reduced.leftFactors.data(), vectors.view(), progress.part(0.6, 0.8));
  copyMatrix(vectors.view(), u);
  const Matrix<Element> v = vectors.view().tile(0, 0, side, side);
  copyMatrix(right.view(), v);
  applyReflectors(matrix.view().tile(0, 1, side - 1, side).transposed(), true, reduced.rightFactors.data(),
                  v.tile(1, 0, side, side), progress.part(0.8, 1));
  copyMatrix(v.transposed(), vh, true);
  return true;
}

template <class Element>
bool svdOfTall(const Matrix<Element>& input, const Matrix<Element>& u, RealOf<Element>* values,
               const Matrix<Element>& vh, const Progress& progress) {
  if (input.rows < 2 * input.columns || u.columns > input.columns)
    return svdByBidiagonal(input, u, values, vh, progress);
  const TallQr<Element> blocks(input, progress.part(0, 0.5));
  // Every path has copied its input by the time that it writes U.
  const Matrix<Element> shorter = blocks.triangles();
  if (!svdOfTall(shorter, u.start ? shorter : u, values, vh, progress.part(0.5, 0.7))) return false;
  if (u.start) blocks.expand(shorter, u, progress.part(0.7, 1));
  return true;
}

template <class Element>
void qrOfTall(const Matrix<Element>& input, const Matrix<Element>& q, const Matrix<Element>& r,
              const Progress& progress) {
  const TallQr<Element> blocks(input, progress.part(0, 0.5));
  const Matrix<Element> shorter = blocks.triangles();
  if (shorter.rows > shorter.columns) {
    qrOfTall(shorter, shorter, r, progress.part(0.5, 0.7));
  } else {
    copyMatrix(shorter, r);
    setIdentity(shorter);
  }
  blocks.expand(shorter, q, progress.part(0.7, 1));
}

}  // namespace

template <class Element>
bool Staged<Element>::svd(const Matrix<Element>& input, const Matrix<Element>& u, Real* values,
                          const Matrix<Element>& vh, const Progress& progress) {
  if (input.rows < input.columns)
    return svd(input.transposed(), vh.transposed(), values, u.transposed(), progress);
  return isWorthStaging(input) && svdOfTall(input, u, values, vh, progress);
}

template <class Element>
bool Staged<Element>::eigh(const Matrix<Element>& input, Real* values, const Matrix<Element>& vectors,
                           const Progress& progress) {
  if (input.rows < shortestSide) return false;
  const ColumnMajor<Element> matrix(input.rows, input.columns);
  const int side = matrix.rows;
  copyMatrix(input, matrix.view());
  // What lies above the diagonal, and in the padding, must have no say in the scale.
  for (int column = 0; column < side; ++column) {
    std::fill_n(matrix.at(0, column), column, Element());
    std::fill_n(matrix.at(side, column), matrix.pitch - side, Element());
  }
  if (!isWorthStaging<Element>({matrix.at(), matrix.pitch, side, 1, matrix.pitch})) return false;
  auto reduced = Reduced<Element>::toTridiagonal(matrix, progress.part(0, vectors.start ? 0.35 : 0.9));
  if (!vectors.start) {
    const int status = TD_OPENBLAS(LAPACKE_dsterf)(side, reduced.diagonal.data(), reduced.beside.data());
    std::ranges::copy(reduced.diagonal, values);
    return status == 0;
  }
  const ColumnMajor<Element> turned(side, side);
  if constexpr (isComplexElement<Element>) {
    const ColumnMajor<Real> found(side, side);
    solveTridiagonal(reduced.diagonal, reduced.beside.data(), found.view(),
                     reinterpret_cast<Real*>(vectors.start), progress);
    copyMatrix(found.view(), turned.view());
  } else {
    solveTridiagonal(reduced.diagonal, reduced.beside.data(), turned.view(), vectors.start, progress);
  }
  std::ranges::copy(reduced.diagonal, values);
  applyReflectors(matrix.below(1, side - 1), false, reduced.leftFactors.data(), turned.below(1, side),
                  progress.part(0.6, 1));
  copyMatrix(turned.view(), vectors);
  return true;
}

template <class Element>
bool Staged<Element>::qr(const Matrix<Element>& input, const Matrix<Element>& q, const Matrix<Element>& r,
                         const Progress& progress) {
  if (input.rows < 8 * input.columns || !isWorthStaging(input)) return false;
  qrOfTall(input, q, r, progress);
  return true;
}

template struct Staged<float>;
template struct Staged<double>;
template struct Staged<std::complex<float>>;
template struct Staged<std::complex<double>>;

}  // namespace td
