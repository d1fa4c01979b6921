// Jacobi's method is the faster one up to a side of about a thousand. QR iteration takes larger matrices, and
// any for which the first does not converge.
#include "plugins/cuda/backend/batches.h"

namespace td::cuda {
namespace {

constexpr const char* svdWork = "find singular values";
constexpr std::int64_t largestBatchedJacobiSide = 32;
constexpr std::int64_t largestJacobiSide = 1024;
// Its workspace is counted in an int, and holds several copies of U.
constexpr std::int64_t mostJacobiElements = 1 << 27;

/// For matrices that are at least as tall as wide. The outputs may be any views.
struct Factors {
  MutableArray values;
  std::optional<MutableArray> u;
  std::optional<MutableArray> vh;

  Factors entry(std::int64_t index) const {
    if (!u || !vh) return {values.sliced(0, index, 1), {}, {}};
    return {values.sliced(0, index, 1), u->sliced(0, index, 1), vh->sliced(0, index, 1)};
  }
};

std::vector<std::int64_t> byQrIteration(const Batch& batch, const Array& input, const Factors& wanted) {
  const CudaBackend& backend = batch.backend;
  const auto [rows, columns] = std::pair(batch.rows, batch.columns);
  const bool withVectors = wanted.u && wanted.vh;
  const std::int64_t uColumns = wanted.u ? wanted.u->extent(2) : 0;
  const signed char job = withVectors ? (uColumns > columns ? 'A' : 'S') : 'N';
  const MutableArray a = batch.columnMajor(input);
  const MutableArray u = backend.allocate({batch.size, uColumns, rows}, batch.type);
  const MutableArray vh = backend.allocate({batch.size, withVectors ? columns : 0, columns}, batch.type);
  cusolverDnHandle_t solver = batch.lane.solver();
  cusolverDnParams_t options = batch.lane.solverOptions();
  const auto call = [&](auto routine, std::int64_t entry, auto... rest) {
    check(routine(solver, options, job, job, rows, columns, batch.dataType, batch.at(a, entry), rows,
                  libraryType(wanted.values.type()), batch.at(wanted.values, entry), batch.dataType,
                  withVectors ? batch.at(u, entry) : Address(), rows, batch.dataType,
                  withVectors ? batch.at(vh, entry) : Address(), columns, batch.dataType, rest...),
          svdWork);
  };
  Workspace sizes;
  call(cusolverDnXgesvd_bufferSize, 0, &sizes.deviceBytes, &sizes.hostBytes);
  std::vector<std::int64_t> failures = batch.inParts(1, sizes, [&](const Part& part) {
    call(cusolverDnXgesvd, part.first, part.workspace.device, sizes.deviceBytes, part.workspace.host,
         sizes.hostBytes, part.infos);
  });
  if (wanted.u) backend.copy(u.transposed(), *wanted.u, batch.quiet);
  if (wanted.vh) backend.copy(vh.transposed(), *wanted.vh, batch.quiet);
  return failures;
}

/// The defaults are the precision of the type, 100 sweeps, and falling values.
auto jacobiOptions() {
  gesvdjInfo_t options = nullptr;
  check(cusolverDnCreateGesvdjInfo(&options), svdWork);
  return std::shared_ptr<gesvdjInfo>(options, cusolverDnDestroyGesvdjInfo);
}

std::vector<std::int64_t> byJacobi(const Batch& batch, const Array& input, const Factors& wanted,
                                   bool together) {
  const CudaBackend& backend = batch.backend;
  const int rows = batch.rows;
  const int columns = batch.columns;
  const cusolverEigMode_t mode = wanted.u ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  // The batched routine has no thin form, and needs room for the vectors even where it is not asked for them.
  const int thin = !together && wanted.u && wanted.u->extent(2) < rows ? 1 : 0;
  const MutableArray a = batch.columnMajor(input);
  const MutableArray u = backend.allocate({batch.size, thin == 1 ? columns : rows, rows}, batch.type);
  const MutableArray v = backend.allocate({batch.size, columns, columns}, batch.type);
  cusolverDnHandle_t solver = batch.lane.solver();
  const std::shared_ptr<gesvdjInfo> options = jacobiOptions();
  const auto call = [&](const auto& routines, auto lead, std::int64_t entry, auto... rest) {
    const std::tuple matrices(rows, columns, batch.at(a, entry), rows, batch.at(wanted.values, entry),
                              batch.at(u, entry), rows, batch.at(v, entry), columns);
    withRoutine(batch.type, routines, [&](auto routine) {
      check(std::apply(routine, std::tuple_cat(lead, matrices, std::tuple(rest...))), svdWork);
    });
  };

  int elements = 0;
  std::vector<std::int64_t> failures;
  if (together) {
    const auto sizers =
        std::make_tuple(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
                        cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize);
    const auto routines = std::make_tuple(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched,
                                          cusolverDnCgesvdjBatched, cusolverDnZgesvdjBatched);
    const std::tuple lead(solver, mode);
    const int step = batch.mostPerCall();
    int forLast = 0;
    call(sizers, lead, 0, &elements, options.get(), step);
    call(sizers, lead, 0, &forLast, options.get(), batch.lastCount(step));
    elements = std::max(elements, forLast);
    failures = batch.inParts(step, batch.workspaceOf(elements), [&](const Part& part) {
      call(routines, lead, part.first, part.workspace.device, elements, part.infos, options.get(),
           part.count);
    });
  } else {
    const auto sizers = std::make_tuple(cusolverDnSgesvdj_bufferSize, cusolverDnDgesvdj_bufferSize,
                                        cusolverDnCgesvdj_bufferSize, cusolverDnZgesvdj_bufferSize);
    const auto routines =
        std::make_tuple(cusolverDnSgesvdj, cusolverDnDgesvdj, cusolverDnCgesvdj, cusolverDnZgesvdj);
    const std::tuple lead(solver, mode, thin);
    call(sizers, lead, 0, &elements, options.get());
    failures = batch.inParts(1, batch.workspaceOf(elements), [&](const Part& part) {
      call(routines, lead, part.first, part.workspace.device, elements, part.infos, options.get());
    });
  }
  if (wanted.u) backend.copy(u.sliced(1, 0, wanted.u->extent(2)).transposed(), *wanted.u, batch.quiet);
  // It gives V itself, whose columns are our rows.
  if (wanted.vh) backend.map(Unary::conjugate, v, *wanted.vh, batch.quiet);
  return failures;
}

}  // namespace

std::vector<std::int64_t> singularValuesOf(const CudaBackend& backend, const Array& input,
                                           const MutableArray& values, const std::optional<MutableArray>& u,
                                           const std::optional<MutableArray>& vh, const Progress& progress) {
  if (input.extent(1) < input.extent(2)) {  // gesvd needs m ≥ n, and Aᵀ = Vhᵀ·S·Uᵀ.
    const auto turned = [](const std::optional<MutableArray>& factor) {
      return factor ? std::optional(factor->transposed()) : std::nullopt;
    };
    return singularValuesOf(backend, input.transposed(), values, turned(vh), turned(u), progress);
  }
  const Batch batch(backend, input, progress);
  const Factors wanted{values, u, vh};
  const bool together = batch.isOfSmallMatrices(largestBatchedJacobiSide);
  // Without vectors, QR iteration has little to do.
  if (!together && (!u || batch.shorter > largestJacobiSide || u->size() / batch.size > mostJacobiElements))
    return byQrIteration(batch, input, wanted);
  std::vector<std::int64_t> failures = byJacobi(batch, input, wanted, together);
  std::erase_if(failures, [&](std::int64_t entry) {
    const Array one = input.sliced(0, entry, 1);
    return byQrIteration(Batch(backend, one, batch.quiet), one, wanted.entry(entry)).empty();
  });
  return failures;
}

void CudaBackend::runSvd(const Array& input, const MutableArray& u, const MutableArray& s,
                         const MutableArray& vh, const Progress& progress) const {
  const std::vector<std::int64_t> failures = singularValuesOf(*this, input, s, u, vh, progress);
  if (!failures.empty()) throw LinAlgError("no convergence for matrix {} of the batch", failures[0]);
}

}  // namespace td::cuda
