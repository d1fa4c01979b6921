// The libraries overwrite their input, so each factorization works on a column-major copy.
#include "plugins/cuda/backend/batches.h"

namespace td::cuda {
namespace {

MutableArray matrixAddresses(const Batch& batch, const MutableArray& array) {
  return batch.addressesOf(array.reshaped({batch.size, array.size() / batch.size}).selected(1, 0));
}

std::vector<std::int64_t> cholesky(const Batch& batch, const Array& input, const MutableArray& lower) {
  constexpr const char* work = "find a Cholesky factor";
  const MutableArray a = mirrored(batch, input);
  const int side = batch.rows;
  cusolverDnHandle_t solver = batch.lane.solver();
  std::vector<std::int64_t> failures;
  if (batch.isOfSmallMatrices()) {
    const MutableArray starts = matrixAddresses(batch, a);
    const auto routines = std::make_tuple(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched,
                                          cusolverDnCpotrfBatched, cusolverDnZpotrfBatched);
    failures = batch.inParts(batch.mostPerCall(), {}, [&](const Part& part) {
      withRoutine(batch.type, routines, [&](auto potrf) {
        check(potrf(solver, CUBLAS_FILL_MODE_LOWER, side, batch.at(starts, part.first), side, part.infos,
                    part.count),
              work);
      });
    });
  } else {
    cusolverDnParams_t options = batch.lane.solverOptions();
    Workspace sizes;
    check(cusolverDnXpotrf_bufferSize(solver, options, CUBLAS_FILL_MODE_LOWER, side, batch.dataType,
                                      batch.at(a, 0), side, batch.dataType, &sizes.deviceBytes,
                                      &sizes.hostBytes),
          work);
    failures = batch.inParts(1, sizes, [&](const Part& part) {
      check(cusolverDnXpotrf(solver, options, CUBLAS_FILL_MODE_LOWER, side, batch.dataType,
                             batch.at(a, part.first), side, batch.dataType, part.workspace.device,
                             sizes.deviceBytes, part.workspace.host, sizes.hostBytes, part.infos),
            work);
    });
  }
  batch.backend.copy(a.transposed(), lower, batch.quiet);
  return failures;
}

/// A positive `info` here only marks a pivot of zero, and the factors are complete.
void lu(const Batch& batch, const Array& input, const MutableArray& factors, const MutableArray& swaps) {
  constexpr const char* work = "find LU factors";
  const CudaBackend& backend = batch.backend;
  const MutableArray a = batch.columnMajor(input);
  const bool batched = batch.isOfSmallMatrices() && batch.rows == batch.columns;
  const MutableArray pivots = backend.allocate(swaps.shape(), batched ? DType::int32 : DType::int64);
  if (batched) {
    const MutableArray starts = matrixAddresses(batch, a);
    const auto routines =
        std::make_tuple(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched);
    batch.inParts(batch.mostPerCall(), {}, [&](const Part& part) {
      withRoutine(batch.type, routines, [&](auto getrf) {
        check(getrf(batch.lane.blas(), batch.rows, batch.at(starts, part.first), batch.rows,
                    batch.at(pivots, part.first), part.infos, part.count),
              work);
      });
    });
  } else {
    cusolverDnHandle_t solver = batch.lane.solver();
    cusolverDnParams_t options = batch.lane.solverOptions();
    Workspace sizes;
    check(cusolverDnXgetrf_bufferSize(solver, options, batch.rows, batch.columns, batch.dataType,
                                      batch.at(a, 0), batch.rows, batch.dataType, &sizes.deviceBytes,
                                      &sizes.hostBytes),
          work);
    batch.inParts(1, sizes, [&](const Part& part) {
      check(cusolverDnXgetrf(solver, options, batch.rows, batch.columns, batch.dataType,
                             batch.at(a, part.first), batch.rows, batch.at(pivots, part.first),
                             batch.dataType, part.workspace.device, sizes.deviceBytes, part.workspace.host,
                             sizes.hostBytes, part.infos),
            work);
    });
  }
  backend.copy(a.transposed(), factors, batch.quiet);
  // Both libraries count rows from 1.
  const MutableArray one = backend.allocate({}, DType::int32);
  backend.fill(one, 1, batch.quiet);
  backend.map(Binary::subtract, backend.load(pivots, DType::int32, batch.quiet), one, swaps, batch.quiet);
}

void fullPivotLu(const Batch& batch, const Array& input, const std::vector<MutableArray>& outputs) {
  using enum Eliminate::Phase;
  const CudaBackend& backend = batch.backend;
  backend.copy(input, outputs[0], batch.quiet);
  const MutableArray largestRows = backend.allocate({batch.size, batch.columns}, DType::int64);
  const MutableArray choices = backend.allocate({batch.size, 2}, DType::int64);
  const MutableArray pivots = backend.allocate({batch.size}, batch.type);
  Eliminate kernel{{batch.type},
                   batch.write(outputs[0]),
                   batch.write(outputs[1]),
                   batch.write(outputs[2]),
                   batch.write(largestRows),
                   batch.write(choices),
                   batch.write(pivots),
                   batch.rows,
                   batch.columns};
  batch.run(kernel, batch.size * (kernel.rows + kernel.columns));
  for (; kernel.step < batch.shorter; ++kernel.step) {
    for (const auto& [phase, threads] : {std::pair(search, batch.columns),
                                         {choose, 1},
                                         {swapRows, batch.columns},
                                         {swapColumns, batch.rows}}) {
      kernel.phase = phase;
      batch.run(kernel, batch.size * threads);
    }
    batch.progress.report(static_cast<double>(kernel.step) / batch.shorter);
  }
}

constexpr const char* qrWork = "find QR factors";

void reflectTogether(const Batch& batch, const MutableArray& a, const MutableArray& scales) {
  const MutableArray starts = matrixAddresses(batch, a);
  const MutableArray scaleStarts = matrixAddresses(batch, scales);
  const auto routines =
      std::make_tuple(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched, cublasZgeqrfBatched);
  batch.inParts(batch.mostPerCall(), {}, [&](const Part& part) {
    int info = 0;  // This routine has just one, on the host.
    withRoutine(batch.type, routines, [&](auto geqrf) {
      check(geqrf(batch.lane.blas(), batch.rows, batch.columns, batch.at(starts, part.first), batch.rows,
                  batch.at(scaleStarts, part.first), &info, part.count),
            qrWork);
    });
    if (info != 0) throw Error("cuBLAS refused its argument number {}", -info);
  });
}

void reflectEach(const Batch& batch, const MutableArray& a, const MutableArray& scales) {
  cusolverDnHandle_t solver = batch.lane.solver();
  cusolverDnParams_t options = batch.lane.solverOptions();
  Workspace sizes;
  check(cusolverDnXgeqrf_bufferSize(solver, options, batch.rows, batch.columns, batch.dataType,
                                    batch.at(a, 0), batch.rows, batch.dataType, batch.at(scales, 0),
                                    batch.dataType, &sizes.deviceBytes, &sizes.hostBytes),
        qrWork);
  batch.inParts(1, sizes, [&](const Part& part) {
    check(cusolverDnXgeqrf(solver, options, batch.rows, batch.columns, batch.dataType,
                           batch.at(a, part.first), batch.rows, batch.dataType, batch.at(scales, part.first),
                           batch.dataType, part.workspace.device, sizes.deviceBytes, part.workspace.host,
                           sizes.hostBytes, part.infos),
          qrWork);
  });
}

/// Overwrites the first columns of `a` with Q.
void formEachQ(const Batch& batch, const MutableArray& a, const MutableArray& scales) {
  cusolverDnHandle_t solver = batch.lane.solver();
  const auto sizers = std::make_tuple(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                                      cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
  const auto routines =
      std::make_tuple(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
  int elements = 0;
  withRoutine(batch.type, sizers, [&](auto size) {
    check(size(solver, batch.rows, batch.shorter, batch.shorter, batch.at(a, 0), batch.rows,
               batch.at(scales, 0), &elements),
          qrWork);
  });
  batch.inParts(1, batch.workspaceOf(elements), [&](const Part& part) {
    withRoutine(batch.type, routines, [&](auto orgqr) {
      check(orgqr(solver, batch.rows, batch.shorter, batch.shorter, batch.at(a, part.first), batch.rows,
                  batch.at(scales, part.first), part.workspace.device, elements, part.infos),
            qrWork);
    });
  });
}

/// These routines have no positive `info`.
void qr(const Batch& batch, const Array& input, const MutableArray& q, const MutableArray& r) {
  // No library forms a batch of Q, and our kernel has just one thread for each column.
  const bool batched = batch.isOfSmallMatrices(128);
  const MutableArray a = batch.columnMajor(input);
  const MutableArray scales = batch.backend.allocate({batch.size, batch.shorter}, batch.type);
  (batched ? reflectTogether : reflectEach)(batch, a, scales);
  const Reflectors reflectors{batch.read(a), batch.read(scales), batch.rows, batch.columns, batch.shorter};
  batch.run(FormR{{batch.type}, batch.write(r), reflectors}, r.size());
  if (batched) return batch.run(FormQ{{batch.type}, batch.write(q), reflectors}, scales.size());
  formEachQ(batch, a, scales);
  batch.backend.copy(a.sliced(1, 0, batch.shorter).transposed(), q, batch.quiet);
}

}  // namespace

std::optional<std::int64_t> CudaBackend::runFactorize(Factorization kind, const Array& input,
                                                      const std::vector<MutableArray>& outputs,
                                                      const Progress& progress) const {
  const Batch batch(*this, input, progress);
  std::vector<std::int64_t> failures;
  switch (kind) {
    case Factorization::singularValues:
      failures = singularValuesOf(*this, input, outputs[0], {}, {}, progress);
      break;
    case Factorization::cholesky: failures = cholesky(batch, input, outputs[0]); break;
    case Factorization::eigh:
    case Factorization::eig:
      failures = eigenvaluesOf(batch, input, outputs, kind == Factorization::eigh);
      break;
    case Factorization::qr: qr(batch, input, outputs[0], outputs[1]); break;
    case Factorization::lu: lu(batch, input, outputs[0], outputs[1]); break;
    case Factorization::fullPivotLu: fullPivotLu(batch, input, outputs); break;
  }
  return failures.empty() ? std::nullopt : std::optional(failures[0]);
}

}  // namespace td::cuda
