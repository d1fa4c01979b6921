#include "plugins/cuda/backend/batches.h"

namespace td::cuda {
namespace {

constexpr const char* eigenWork = "find eigenvalues";

cusolverEigMode_t modeFor(const std::vector<MutableArray>& outputs) {
  return outputs.size() > 1 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

std::vector<std::int64_t> hermitianTogether(const Batch& batch, const MutableArray& a,
                                            const MutableArray& values, cusolverEigMode_t mode) {
  // CUDA 12.6 failed at random on the lower triangle of complex64.
  constexpr cublasFillMode_t triangle = CUBLAS_FILL_MODE_UPPER;
  // Its workspace can be far larger than the matrices are.
  constexpr std::size_t largestWorkspace = std::size_t{1} << 30;
  cusolverDnHandle_t solver = batch.lane.solver();
  cusolverDnParams_t options = batch.lane.solverOptions();
  const cudaDataType real = libraryType(values.type());
  const auto sizesFor = [&](std::int64_t count) {
    Workspace sizes;
    check(cusolverDnXsyevBatched_bufferSize(solver, options, mode, triangle, batch.rows, batch.dataType,
                                            batch.at(a, 0), batch.rows, real, batch.at(values, 0),
                                            batch.dataType, &sizes.deviceBytes, &sizes.hostBytes, count),
          eigenWork);
    return sizes;
  };
  int step = batch.mostPerCall();
  while (step > 1 && sizesFor(step).deviceBytes > largestWorkspace) step /= 2;
  const Workspace most = sizesFor(step);
  const Workspace last = sizesFor(batch.lastCount(step));
  const Workspace sizes{std::max(most.deviceBytes, last.deviceBytes),
                        std::max(most.hostBytes, last.hostBytes)};
  return batch.inParts(step, sizes, [&](const Part& part) {
    check(cusolverDnXsyevBatched(solver, options, mode, triangle, batch.rows, batch.dataType,
                                 batch.at(a, part.first), batch.rows, real, batch.at(values, part.first),
                                 batch.dataType, part.workspace.device, sizes.deviceBytes,
                                 part.workspace.host, sizes.hostBytes, part.infos, part.count),
          eigenWork);
  });
}

std::vector<std::int64_t> hermitianEach(const Batch& batch, const MutableArray& a, const MutableArray& values,
                                        cusolverEigMode_t mode) {
  cusolverDnHandle_t solver = batch.lane.solver();
  cusolverDnParams_t options = batch.lane.solverOptions();
  const cudaDataType real = libraryType(values.type());
  Workspace sizes;
  check(cusolverDnXsyevd_bufferSize(solver, options, mode, CUBLAS_FILL_MODE_LOWER, batch.rows, batch.dataType,
                                    batch.at(a, 0), batch.rows, real, batch.at(values, 0), batch.dataType,
                                    &sizes.deviceBytes, &sizes.hostBytes),
        eigenWork);
  return batch.inParts(1, sizes, [&](const Part& part) {
    check(cusolverDnXsyevd(solver, options, mode, CUBLAS_FILL_MODE_LOWER, batch.rows, batch.dataType,
                           batch.at(a, part.first), batch.rows, real, batch.at(values, part.first),
                           batch.dataType, part.workspace.device, sizes.deviceBytes, part.workspace.host,
                           sizes.hostBytes, part.infos),
          eigenWork);
  });
}

std::vector<std::int64_t> general(const Batch& batch, const Array& input,
                                  const std::vector<MutableArray>& outputs) {
  cusolverDnHandle_t solver = batch.lane.solver();
  cusolverDnParams_t options = batch.lane.solverOptions();
  const MutableArray a = batch.columnMajor(input);
  const MutableArray& values = outputs[0];
  const bool withVectors = outputs.size() > 1;
  // They have the type of the input, so a real matrix has real ones.
  const MutableArray vectors = batch.backend.allocate(withVectors ? a.shape() : Shape{0}, batch.type);
  const int side = batch.rows;
  const cudaDataType data = batch.dataType;
  const auto call = [&](auto routine, std::int64_t entry, auto... rest) {
    check(
        routine(solver, options, CUSOLVER_EIG_MODE_NOVECTOR, modeFor(outputs), side, data, batch.at(a, entry),
                side, libraryType(values.type()), batch.at(values, entry), data, nullptr, side, data,
                withVectors ? batch.at(vectors, entry) : Address(), side, data, rest...),
        eigenWork);
  };
  Workspace sizes;
  call(cusolverDnXgeev_bufferSize, 0, &sizes.deviceBytes, &sizes.hostBytes);
  std::vector<std::int64_t> failures = batch.inParts(1, sizes, [&](const Part& part) {
    call(cusolverDnXgeev, part.first, part.workspace.device, sizes.deviceBytes, part.workspace.host,
         sizes.hostBytes, part.infos);
  });
  if (!withVectors || !failures.empty()) return failures;
  if (isComplex(batch.type)) {
    batch.backend.copy(vectors.transposed(), outputs[1], batch.quiet);
  } else {
    batch.run(
        PairVectors{{batch.type}, batch.write(outputs[1]), batch.read(vectors), batch.read(values), side},
        a.size());
  }
  return failures;
}

}  // namespace

std::vector<std::int64_t> eigenvaluesOf(const Batch& batch, const Array& input,
                                        const std::vector<MutableArray>& outputs, bool hermitian) {
  if (!hermitian) return general(batch, input, outputs);
  const MutableArray a = mirrored(batch, input);
  std::vector<std::int64_t> failures =
      (batch.isOfSmallMatrices() ? hermitianTogether : hermitianEach)(batch, a, outputs[0], modeFor(outputs));
  if (outputs.size() > 1) batch.backend.copy(a.transposed(), outputs[1], batch.quiet);
  return failures;
}

}  // namespace td::cuda
