#include "engine/cpu/linalg/staged.h"

#include <vector>

#include "engine/base/parallel_blocks.h"
#include "engine/cpu/linalg/lapack.h"
#include "engine/cpu/linalg/tall_qr.h"
#include "engine/cpu/vector/line_kernels.h"

namespace td {
namespace {

constexpr std::int64_t fewestElements = 1 << 14;
// LAPACK's reductions take their block size from the room that they are given, and want no more than this.
constexpr int panelWidth = 64;

template <class Element>
bool isWorthStaging(const Matrix<Element>& matrix) {
  using Real = RealOf<Element>;
  const std::int64_t count = matrix.rows * matrix.columns;
  if (count < fewestElements) return false;
  const double squares = lineKernels<Real>().sumOfSquares(reinterpret_cast<const Real*>(matrix.start),
                                                          isComplexElement<Element> ? 2 * count : count);
  const double bound = std::is_same_v<Real, float> ? 1e18 : 1e200;
  return squares < bound && squares > 1 / bound;
}

/// Householder reflectors as a reduction leaves them, in the columns or the rows of `vectors`.
template <class Element>
struct Reflectors {
  const Element* vectors;
  int pitch;
  bool inRows;
  int length;
  int count;
  const Element* factors;

  /// Multiplies the last `length` rows of `target` by their product. Its columns do not depend on each other.
  void apply(const ColumnMajor<Element>& target, const Progress& progress) const {
    if (count == 0) return;
    const char storage = inRows ? 'R' : 'C';
    const auto panelAt = [&](std::int64_t first) { return vectors + first * (pitch + 1); };
    const ColumnMajor<Element> couplings(panelWidth, count);
    parallelForBlocks(count, panelWidth, progress.quiet(), [&](std::int64_t first, std::int64_t width) {
      TD_LAPACK(Element, larft)(LAPACK_COL_MAJOR, 'F', storage, length - static_cast<int>(first),
                                static_cast<int>(width), panelAt(first), pitch, factors + first,
                                couplings.at(0, first), couplings.pitch);
    });
    constexpr std::int64_t widestShare = 256;
    const std::int64_t share =
        divideRoundingUp(target.columns, 2 * divideRoundingUp(target.columns, 2 * widestShare));
    parallelForBlocks(target.columns, share, progress, [&](std::int64_t left, std::int64_t columns) {
      const ColumnMajor<Element> work(columns, panelWidth);
      for (int first = (count - 1) / panelWidth * panelWidth; first >= 0; first -= panelWidth) {
        progress.check();
        TD_LAPACK(Element, larfb)(LAPACK_COL_MAJOR, 'L', 'N', 'F', storage, length - first, work.rows,
                                  std::min(panelWidth, count - first), panelAt(first), pitch,
                                  couplings.at(0, first), couplings.pitch,
                                  target.at(target.rows - length + first, left), target.pitch, work.at(),
                                  work.pitch);
      }
    });
  }
};

/// Of a matrix that is not wide.
template <class Element>
bool svdByBidiagonal(const Matrix<Element>& input, const Matrix<Element>& u, RealOf<Element>* values,
                     const Matrix<Element>& vh, const Progress& progress) {
  using Real = RealOf<Element>;
  const ColumnMajor<Element> reduced(input.rows, input.columns);
  const int rows = reduced.rows;
  const int side = reduced.columns;
  copyMatrix(input, reduced.view());
  std::vector<Real> beside(side);
  std::vector<Element> leftFactors(side);
  std::vector<Element> rightFactors(side);
  {
    const ColumnMajor<Element> work(rows + side, panelWidth);
    TD_LAPACK(Element, gebrd)(LAPACK_COL_MAJOR, rows, side, reduced.at(), reduced.pitch, values,
                              beside.data(), leftFactors.data(), rightFactors.data(), work.at(),
                              work.rows * work.columns);
  }
  progress.report(0.45);

  const std::int64_t vectorCount = u.start ? side : 1;
  const ColumnMajor<Real> left(vectorCount, vectorCount);
  const ColumnMajor<Real> right(vectorCount, vectorCount);
  {
    const Buffer work(bytesFor<Real>((3 * vectorCount + 8) * side));
    std::vector<int> integers(8 * std::int64_t{side});
    if (routineFor<Real>(LAPACKE_sbdsdc_work, LAPACKE_dbdsdc_work)(
            LAPACK_COL_MAJOR, 'U', u.start ? 'I' : 'N', side, values, beside.data(), left.at(), left.pitch,
            right.at(), right.pitch, nullptr, nullptr, work.data<Real>(), integers.data()) != 0) {
      return false;
    }
  }
  if (!u.start) return true;
  progress.report(0.8);

  const ColumnMajor<Element> vectors(rows, side);
  copyMatrix(left.view(), vectors.view());
  Reflectors<Element>{reduced.at(), reduced.pitch, false, rows, side, leftFactors.data()}.apply(
      vectors, progress.part(0.8, 0.9));
  copyMatrix(vectors.view(), u);
  // The same scratch serves again, with V in its last rows.
  const Matrix<Element> v = vectors.view().tile(rows - side, 0, side, side);
  copyMatrix(right.view().transposed(), v);
  Reflectors<Element>{reduced.at(0, 1), reduced.pitch, true, side - 1, side - 1, rightFactors.data()}.apply(
      vectors, progress.part(0.9, 1));
  copyMatrix(v.transposed(), vh, true);
  return true;
}

template <class Element>
bool svdOfTall(const Matrix<Element>& input, const Matrix<Element>& u, RealOf<Element>* values,
               const Matrix<Element>& vh, const Progress& progress) {
  if (input.rows < 2 * input.columns) return svdByBidiagonal(input, u, values, vh, progress);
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
    copyMatrix(Matrix<Element>{}, shorter);
    for (std::int64_t index = 0; index < shorter.rows; ++index) shorter(index, index) = 1;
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
  if (input.rows * input.columns < fewestElements) return false;
  const ColumnMajor<Element> reduced(input.rows, input.columns);
  const int side = reduced.rows;
  copyMatrix(input, reduced.view());
  // What lies above the diagonal, and in the padding, must have no say in the scale.
  for (int column = 0; column < side; ++column) {
    std::fill_n(reduced.at(0, column), column, Element());
    std::fill_n(reduced.at(side, column), reduced.pitch - side, Element());
  }
  if (!isWorthStaging<Element>({reduced.at(), reduced.pitch, side, 1, reduced.pitch})) return false;
  std::vector<Real> beside(side);
  std::vector<Element> factors(side);
  {
    const ColumnMajor<Element> work(side, panelWidth);
    routineFor<Element>(LAPACKE_ssytrd_work, LAPACKE_dsytrd_work, LAPACKE_chetrd_work, LAPACKE_zhetrd_work)(
        LAPACK_COL_MAJOR, 'L', side, reduced.at(), reduced.pitch, values, beside.data(), factors.data(),
        work.at(), work.rows * work.columns);
  }
  progress.report(0.45);

  const ColumnMajor<Real> found(side, side);
  {
    const int room = side * (side + 4) + 1;
    const Buffer work(bytesFor<Real>(room));
    std::vector<int> integers(5 * side + 3);
    if (routineFor<Real>(LAPACKE_sstedc_work, LAPACKE_dstedc_work)(
            LAPACK_COL_MAJOR, 'I', side, values, beside.data(), found.at(), found.pitch, work.data<Real>(),
            room, integers.data(), static_cast<int>(integers.size())) != 0) {
      return false;
    }
  }
  progress.report(0.8);

  const ColumnMajor<Element> turned(side, side);
  copyMatrix(found.view(), turned.view());
  Reflectors<Element>{reduced.at(1, 0), reduced.pitch, false, side - 1, side - 1, factors.data()}.apply(
      turned, progress.part(0.8, 1));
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
