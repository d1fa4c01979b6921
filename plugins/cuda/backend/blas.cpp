// cuBLAS is column-major, so it sees the transpose of each of our matrices, and works on the transposed
// equation.
#include "plugins/cuda/backend/batches.h"

namespace td::cuda {
namespace {

/// A (batch, rows, columns) as cuBLAS takes it: where it lies if its strides allow, and otherwise packed.
struct Factor {
  Factor(const Backend& backend, const Array& given, std::int64_t batch, const Progress& quiet)
      : array(given) {
    const Shape shape{batch, given.extent(-2), given.extent(-1)};
    if (given.layout().reshaped(shape) && describe(given.reshaped(shape))) return;
    // A matrix that the whole batch shares is packed only once.
    Array shared = given;
    while (shared.rank() > 2 && (shared.stride(0) == 0 || shared.extent(0) == 1))
      shared = shared.selected(0, 0);
    const Array packed = backend.copyOf(shared.rank() == 2 ? shared : given, given.type(), quiet);
    describe(shared.rank() == 2 ? packed.broadcastTo(shape) : packed.reshaped(shape));
  }

  bool describe(const Array& matrices) {
    array = matrices;
    distance = matrices.extent(0) == 1 ? 0 : matrices.stride(0);
    for (const bool transposed : {false, true}) {
      const Array lines = transposed ? matrices.transposed() : matrices;
      operation = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
      leading = lines.extent(1) == 1 ? lines.extent(2) : lines.stride(1);
      if (distance >= 0 && leading >= lines.extent(2) && (lines.stride(2) == 1 || lines.extent(2) == 1))
        return true;
    }
    return false;
  }

  Array array;
  cublasOperation_t operation = CUBLAS_OP_N;
  std::int64_t leading = 0;
  std::int64_t distance = 0;
};

}  // namespace

void CudaBackend::runGemm(const Array& left, const Array& right, const MutableArray& output,
                          const Progress& progress, bool exact) const {
  const Work work(card_, progress);
  const DType type = output.type();
  const std::int64_t depth = left.extent(-1);
  if (exact || type != fractionalType(type)) {
    return work.run(
        Product{{type},
                walkOver(output, startsOf(left, -1, output.shape()), startsOf(right, -2, output.shape())),
                work.write(output),
                work.read(left),
                work.read(right),
                depth,
                left.stride(-1),
                right.stride(-2)},
        output.size());
  }
  const std::int64_t rows = output.extent(-2);
  const std::int64_t columns = output.extent(-1);
  const std::int64_t batch = output.size() / (rows * columns);
  const Factor a(*this, right, batch, progress.quiet());
  const Factor b(*this, left, batch, progress.quiet());
  const cudaDataType data = libraryType(type);
  const cublasComputeType_t precision =
      realType(type) == DType::float32 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
  const Scalar one(1, type);
  const Scalar zero(0, type);
  check(batch == 1
            ? cublasGemmEx_64(work.lane.blas(), a.operation, b.operation, columns, rows, depth, one,
                              work.read(a.array), data, a.leading, work.read(b.array), data, b.leading, zero,
                              work.write(output), data, columns, precision, CUBLAS_GEMM_DEFAULT)
            : cublasGemmStridedBatchedEx_64(
                  work.lane.blas(), a.operation, b.operation, columns, rows, depth, one, work.read(a.array),
                  data, a.leading, a.distance, work.read(b.array), data, b.leading, b.distance, zero,
                  work.write(output), data, columns, rows * columns, batch, precision, CUBLAS_GEMM_DEFAULT),
        "multiply");
}

void CudaBackend::runSolveTriangular(const Array& matrices, bool lower, bool unitDiagonal,
                                     const MutableArray& values, const Progress& progress) const {
  const std::int64_t side = values.extent(-2);
  const std::int64_t count = values.extent(-1);
  const std::int64_t size = values.size() / (side * count);
  if (size > 1 && side > largestBatchedSide) {
    for (std::int64_t entry = 0; entry < values.extent(0); ++entry)
      runSolveTriangular(matrices.selected(0, entry), lower, unitDiagonal, values.selected(0, entry),
                         progress);
    return;
  }
  const MutableArray sides = values.reshaped({size, side, count});
  const Batch batch(*this, sides, progress);
  const cublasFillMode_t triangle = lower ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  const cublasDiagType_t diagonal = unitDiagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  const auto solve = [&](const auto& routines, Address a, Address b, auto... entries) {
    withRoutine(batch.type, routines, [&](auto routine) {
      check(routine(batch.lane.blas(), CUBLAS_SIDE_RIGHT, triangle, CUBLAS_OP_N, diagonal, batch.columns,
                    batch.rows, Scalar(1, batch.type), a, batch.rows, b, batch.columns, entries...),
            "solve with a triangle");
    });
  };
  const Address solutions = batch.at(sides, 0);
  if (size == 1)
    return solve(std::make_tuple(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm), {batch.read(matrices)},
                 solutions);

  const MutableArray matrixStarts = batch.addressesOf(matrices.selected(-1, 0).selected(-1, 0));
  const MutableArray sideStarts = batch.addressesOf(sides.selected(-1, 0).selected(-1, 0));
  for (std::int64_t first = 0; first < size; first += batch.mostPerCall()) {
    solve(std::make_tuple(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched),
          batch.at(matrixStarts, first), batch.at(sideStarts, first),
          static_cast<int>(std::min<std::int64_t>(batch.mostPerCall(), size - first)));
  }
}

}  // namespace td::cuda
