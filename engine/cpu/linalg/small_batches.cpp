#include "engine/cpu/linalg/small_batches.h"

#include "engine/base/parallel_blocks.h"
#include "engine/cpu/cpu_fused_kernels.h"
#include "engine/cpu/vector/small_matrices.h"

namespace td {
namespace {

/// Hands `kernel` a value of the real type, the count of each share of the batch, and a function that finds
/// that share in an array of scalars, vectors or matrices.
template <class Kernel>
void forEachShare(const Array& matrices, const Progress& progress, Kernel kernel) {
  const std::int64_t elements = matrices.extent(1) * matrices.extent(2);
  constexpr std::int64_t widestTurn = 64;
  const std::int64_t share = widestTurn * divideRoundingUp(64, elements);
  const auto inPrecision = [&]<class Real>(Real) {
    parallelForBlocks(matrices.extent(0), share, progress, [&](std::int64_t first, std::int64_t count) {
      kernel(Real(), count, [first](const auto* array, bool transposed = false) {
        if (!array) return Batch<Real>{};
        const std::int64_t parts = isComplex(array->type()) ? 2 : 1;
        const int rank = array->rank();
        const Matrix<Real> matrix{
            reinterpret_cast<Real*>(const_cast<std::byte*>(array->data())) + first * parts * array->stride(0),
            rank > 1 ? array->extent(1) : 1, rank > 2 ? array->extent(2) : 1,
            parts * array->stride(std::min(rank - 1, 1)), parts * array->stride(-1)};
        return Batch<Real>{transposed ? matrix.transposed() : matrix, parts * array->stride(0)};
      });
    });
  };
  realType(matrices.type()) == DType::float32 ? inPrecision(float{}) : inPrecision(double{});
}

}  // namespace

bool suitsJacobi(const Array& matrices) {
  return std::max(matrices.extent(1), matrices.extent(2)) <= largestJacobiSide;
}

void jacobiEigh(const Array& input, const MutableArray& values, const MutableArray* vectors,
                const Progress& progress) {
  forEachShare(input, progress, [&]<class Real>(Real, std::int64_t count, const auto& shareOf) {
    jacobiKernels<Real>(isComplex(input.type()))
        .eigh(count, shareOf(&input), shareOf(&values), shareOf(vectors));
  });
}

void jacobiSvd(const Array& input, const MutableArray* u, const MutableArray& s, const MutableArray* vh,
               const Progress& progress) {
  const bool wide = input.extent(1) < input.extent(2);
  forEachShare(input, progress, [&]<class Real>(Real, std::int64_t count, const auto& shareOf) {
    const auto left = shareOf(u);
    const auto right = shareOf(vh, true);
    jacobiKernels<Real>(isComplex(input.type()))
        .svd(count, shareOf(&input, wide), wide ? right : left, shareOf(&s), wide ? left : right);
  });
}

bool CpuFusedKernels::solve(const Array& matrices, const Array& sides, const Array& probe,
                            const MutableArray& solutions, const MutableArray& conditions,
                            const Progress& progress) const {
  forEachShare(matrices, progress, [&]<class Real>(Real, std::int64_t count, const auto& shareOf) {
    solveInLanes(count, shareOf(&matrices), shareOf(&sides), probe.data<Real>(), shareOf(&solutions),
                 shareOf(&conditions), isComplex(matrices.type()));
  });
  return true;
}

}  // namespace td
