#include "plugins/cuda/backend/batches.h"

#include <limits>

#include "engine/base/memory.h"

namespace td::cuda {
namespace {

constexpr std::int64_t largestInt = std::numeric_limits<int>::max();

int side(std::int64_t length) {
  if (length <= largestInt) return static_cast<int>(length);
  throw UnsupportedError("cuSOLVER cannot take a side of {}; use device=\"{}\"", length, hostDevice);
}

}  // namespace

cudaDataType libraryType(DType type) {
  if (isComplex(type)) return type == DType::complex64 ? CUDA_C_32F : CUDA_C_64F;
  return type == DType::float32 ? CUDA_R_32F : CUDA_R_64F;
}

Batch::Batch(const CudaBackend& owner, const Array& matrices, const Progress& whole)
    : Work(owner.card(), whole),
      backend(owner),
      progress(whole),
      quiet(whole.quiet()),
      type(matrices.type()),
      dataType(libraryType(type)),
      size(matrices.extent(0)),
      rows(side(matrices.extent(1))),
      columns(side(matrices.extent(2))),
      shorter(std::min(rows, columns)) {}

Address Batch::at(const MutableArray& array, std::int64_t first) const {
  return {write(array) + first * array.stride(0) * sizeOf(array.type())};
}

MutableArray Batch::addressesOf(const Array& starts) const {
  const MutableArray addresses = backend.allocate(starts.shape(), DType::uint64);
  run(Locate{{starts.type()}, walkOver(addresses, starts), write(addresses), read(starts)}, starts.size());
  return addresses.reshaped({addresses.size()});
}

MutableArray Batch::columnMajor(const Array& matrices) const {
  return backend.copyOf(matrices.transposed(), type, quiet);
}

bool Batch::isOfSmallMatrices(std::int64_t largestSide) const {
  return size > 1 && std::max(rows, columns) <= largestSide;
}

int Batch::mostPerCall() const {
  // XsyevBatched refuses batches from about 2¹⁵, and several routines count bytes or workspace in an int.
  constexpr std::int64_t mostMatrices = 1 << 14;
  const std::int64_t fitting = largestInt / 8 / (std::int64_t{rows} * columns * sizeOf(type));
  return static_cast<int>(std::clamp<std::int64_t>(fitting, 1, std::min(size, mostMatrices)));
}

Workspace Batch::workspaceOf(int elements) const {
  if (elements < 0) check(CUSOLVER_STATUS_NOT_SUPPORTED, "count its workspace");
  return {static_cast<std::size_t>(elements * sizeOf(type))};
}

std::vector<std::int64_t> Batch::inParts(int step, Workspace workspace,
                                         const std::function<void(const Part&)>& solve) const {
  const std::shared_ptr<const Block> onCard = scratch(workspace.deviceBytes);
  const Buffer onHost(static_cast<std::int64_t>(workspace.hostBytes));
  workspace.device = {static_cast<std::byte*>(onCard->memory)};
  workspace.host = onHost.data();
  const MutableArray infos = backend.allocate({size}, DType::int32);
  backend.fill(infos, 0, quiet);
  try {
    for (std::int64_t first = 0; first < size; first += step) {
      progress.report(static_cast<double>(first) / static_cast<double>(size));
      solve(
          {first, static_cast<int>(std::min<std::int64_t>(step, size - first)), at(infos, first), workspace});
    }
    const Array results = backend.download(infos, quiet);
    std::vector<std::int64_t> failures;
    for (std::int64_t entry = 0; entry < size; ++entry) {
      const std::int32_t info = results.data<std::int32_t>()[entry];
      if (info < 0) throw Error("a CUDA library refused its argument number {}", -info);
      if (info > 0) failures.push_back(entry);
    }
    return failures;
  } catch (const Error&) {
    cudaStreamSynchronize(lane.stream());  // What is queued may still use the workspace on the host.
    throw;
  }
}

MutableArray mirrored(const Batch& batch, const Array& input) {
  MutableArray whole = batch.backend.allocate(input.shape(), batch.type);
  batch.run(Mirror{{batch.type}, batch.write(whole), batch.read(input), batch.rows}, whole.size());
  return whole;
}

}  // namespace td::cuda
