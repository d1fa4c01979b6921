// Products are cut into tiles, each one call of single-threaded BLAS, so that they can report and stop.
#include <algorithm>
#include <atomic>
#include <limits>
#include <optional>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/cpu/linalg/blas.h"
#include "engine/cpu/linalg/matrix.h"
#include "engine/cpu/scalars.h"
#include "engine/cpu/vector/narrow_product.h"

namespace td {
namespace {

struct TileShape {
  std::int64_t height;
  std::int64_t width;
  std::int64_t depth;
};

/// Tiles of equal size, as large as can still stop promptly, and enough for the threads if the work is worth
/// it. Those for BLAS are broad, since it packs both operands of each.
TileShape tileShape(const Array& output, std::int64_t depth, bool exact) {
  constexpr double leastWork = 1 << 20;
  const auto [rows, columns, type] = std::tuple(output.extent(-2), output.extent(-1), output.type());
  const std::int64_t batch = output.size() / (rows * columns);
  const bool broad = !exact && type == fractionalType(type) && std::min(rows, columns) > 512;
  std::int64_t down = divideRoundingUp(rows, broad ? 1024 : 512);
  std::int64_t across = divideRoundingUp(columns, broad ? 1024 : 512);
  const double work = static_cast<double>(rows * columns) * static_cast<double>(depth);
  const auto leavesThreadsIdle = [&] {
    const std::int64_t tiles = batch * down * across;
    return tiles < threadCount() || (broad && tiles % threadCount() != 0 && tiles / 8 < threadCount());
  };
  while (leavesThreadsIdle() && work > leastWork * static_cast<double>(down * across)) {
    std::int64_t& parts = rows * across > columns * down ? down : across;
    parts += broad ? 1 : parts;
  }
  // A whole number of the blocks that the kernel takes.
  const std::int64_t step = std::min(rows, columns) <= mostNarrowColumns ? 48 : 16;
  const auto side = [step](std::int64_t length, std::int64_t parts) {
    return step * divideRoundingUp(length, step * parts);
  };
  return {side(rows, down), side(columns, across),
          broad ? (isComplex(type) ? 4096 : 8192) / sizeOf(type) : 2048};
}

/// A tile as BLAS takes it: where it lies if its strides allow, and otherwise packed.
template <class Element>
struct BlasOperand {
  const Element* start;
  CBLAS_TRANSPOSE transpose = CblasNoTrans;
  int leading = 0;
  std::optional<Buffer> packed;

  explicit BlasOperand(const Matrix<Element>& matrix) : start(matrix.start) {
    if (describe(matrix.rows, matrix.rowStride, matrix.columns, matrix.columnStride)) return;
    if (describe(matrix.columns, matrix.columnStride, matrix.rows, matrix.rowStride)) {
      transpose = CblasTrans;
      return;
    }
    auto* copy = packed.emplace(bytesFor<Element>(matrix.rows * matrix.columns)).template data<Element>();
    start = copy;
    leading = static_cast<int>(matrix.columns);
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      for (std::int64_t column = 0; column < matrix.columns; ++column) *copy++ = matrix(row, column);
    }
  }

  bool describe(std::int64_t lines, std::int64_t distance, std::int64_t length, std::int64_t stride) {
    if (lines == 1) distance = length;
    leading = static_cast<int>(distance);
    return (stride == 1 || length == 1) && distance >= length && distance <= std::numeric_limits<int>::max();
  }
};

/// The same bits for any strides. This file is compiled without fused multiply-adds.
template <class Element>
void multiplyExactly(const Matrix<Element>& left, const Matrix<Element>& right, const Matrix<Element>& output,
                     bool accumulate) {
  for (std::int64_t row = 0; row < output.rows; ++row) {
    for (std::int64_t inner = 0; inner < left.columns; ++inner) {
      const auto factor = static_cast<Wrapping<Element>>(left(row, inner));
      // Starting from the first term, and not from zero, keeps the sign of −0.0.
      const bool first = inner == 0 && !accumulate;
      for (std::int64_t column = 0; column < output.columns; ++column) {
        const auto term = factor * static_cast<Wrapping<Element>>(right(inner, column));
        output(row, column) =
            static_cast<Element>(first ? term : static_cast<Wrapping<Element>>(output(row, column)) + term);
      }
    }
  }
}

template <class Real>
bool suitsNarrowProduct(const Matrix<Real>& large, const Matrix<Real>& narrow, const Matrix<Real>& output) {
  constexpr std::int64_t fewestRows = 48;
  constexpr std::int64_t leastDepth = 24;
  // Columns that far apart share a few cache sets, and must be packed after all.
  const bool crowded = bytesFor<Real>(large.columnStride) % 1024 == 0;
  return narrow.columns <= mostNarrowColumns && large.rows >= fewestRows && large.columns >= leastDepth &&
         (large.columnStride == 1 || (large.rowStride == 1 && output.rowStride == 1 && !crowded));
}

/// The output is contiguous.
template <class Real>
void multiplyVector(const Matrix<Real>& matrix, const Matrix<Real>& vector, Real* output, bool accumulate) {
  const BlasOperand<Real> a(matrix);
  const BlasOperand<Real> x(vector);
  const auto [lines, length] = a.transpose == CblasTrans ? std::pair(matrix.columns, matrix.rows)
                                                         : std::pair(matrix.rows, matrix.columns);
  if (!accumulate) std::fill_n(output, matrix.rows, 0);
  TD_BLAS(Real, gemv)(CblasRowMajor, a.transpose, static_cast<int>(lines), static_cast<int>(length), 1,
                      a.start, a.leading, x.start, x.transpose == CblasTrans ? 1 : x.leading, 1, output, 1);
}

/// Real products that are nearly all reading. False if this is none.
template <class Real>
bool multiplyThin(const Matrix<Real>& left, const Matrix<Real>& right, const Matrix<Real>& output,
                  bool accumulate, bool cached) {
  constexpr std::int64_t fewestElements = 1024;
  constexpr std::int64_t fewColumns = 4;  // For so few, BLAS spends more on packing than on the product.
  if (output.columns == 1 && output.rowStride == 1 && left.rows * left.columns >= fewestElements) {
    multiplyVector(left, right, output.start, accumulate);
  } else if ((!cached || right.columns <= fewColumns) && suitsNarrowProduct(left, right, output)) {
    multiplyNarrow(left, right, output, accumulate);
  } else {
    return false;
  }
  return true;
}

/// output = left · right, plus what output holds if `accumulate`. `cached` says that the whole operands are
/// small.
template <class Element>
void multiplyTile(const Matrix<Element>& left, const Matrix<Element>& right, const Matrix<Element>& output,
                  bool accumulate, bool cached) {
  if constexpr (std::is_integral_v<Element>) {
    multiplyExactly(left, right, output, accumulate);
  } else {
    if constexpr (!isComplexElement<Element>) {
      if (multiplyThin(left, right, output, accumulate, cached) ||
          multiplyThin(right.transposed(), left.transposed(), output.transposed(), accumulate, cached)) {
        return;
      }
    }
    const BlasOperand<Element> a(left);
    const BlasOperand<Element> b(right);
    TD_BLAS(Element, gemm)(CblasRowMajor, a.transpose, b.transpose, static_cast<int>(output.rows),
                           static_cast<int>(output.columns), static_cast<int>(left.columns),
                           blasFactor<Element>(1), a.start, a.leading, b.start, b.leading,
                           blasFactor<Element>(accumulate ? 1 : 0), output.start,
                           static_cast<int>(output.rows == 1 ? output.columns : output.rowStride));
  }
}

template <class Element>
void multiplyBatch(const Array& left, const Array& right, const MutableArray& output,
                   const Progress& progress, bool exact) {
  const auto [rows, columns, depth] = std::tuple(output.extent(-2), output.extent(-1), left.extent(-1));
  if (rows > 1 && columns > std::numeric_limits<int>::max()) {
    throw UnsupportedError("BLAS cannot address rows of {} elements", columns);
  }
  const auto [height, width, tileDepth] = tileShape(output, depth, exact);
  const std::int64_t tilesAcross = divideRoundingUp(columns, width);
  const std::int64_t tiles = tilesAcross * divideRoundingUp(rows, height);
  const double total = static_cast<double>(output.size()) * static_cast<double>(depth);
  std::atomic<double> done = 0;
  constexpr std::int64_t cachedElements = 1 << 18;
  const bool cached = std::max(left.size(), right.size()) < cachedElements;

  const Loop loop{.coreRank = 2, .work = rows * columns * std::min(depth, tileDepth)};
  forEachRun(output, {left, right}, loop, progress.quiet(), [&](const Run& run) {
    for (std::int64_t entry = 0; entry < run.count; ++entry) {
      const auto matrixOf = [&](std::size_t operand, const Array& array) {
        return matrixIn<Element>(run, operand, entry, array);
      };
      const auto multiply = [&](std::int64_t tile) {
        const std::int64_t top = tile / tilesAcross * height;
        const std::int64_t first = tile % tilesAcross * width;
        const auto target = matrixOf(0, output).tile(top, first, height, width);
        for (std::int64_t inner = 0; inner < depth; inner += tileDepth) {
          const auto factor = matrixOf(1, left).tile(top, inner, height, tileDepth);
          const auto other = matrixOf(2, right).tile(inner, first, tileDepth, width);
          exact ? multiplyExactly(factor, other, target, inner > 0)
                : multiplyTile(factor, other, target, inner > 0, cached);
          progress.report((done += static_cast<double>(target.rows * target.columns * factor.columns)) /
                          total);
        }
      };
      parallelFor(tiles, std::ref(multiply));
    }
  });
}

}  // namespace

void CpuBackend::runGemm(const Array& left, const Array& right, const MutableArray& output,
                         const Progress& progress, bool exact) const {
  visitKernelType(output.type(), [&]<class Element>(Element) {
    multiplyBatch<Element>(left, right, output, progress, exact);
  });
}

}  // namespace td
