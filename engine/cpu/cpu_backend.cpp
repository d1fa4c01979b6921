#include "engine/cpu/cpu_backend.h"

#include "engine/base/machine/openblas.h"
#include "engine/base/machine/wide_vectors.h"
#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/cpu/cpu_fused_kernels.h"
#include "engine/cpu/fft/fftw_plan.h"
#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/strided_loop.h"

namespace td {

const FusedKernels* CpuBackend::fused() const {
  return &immortal<CpuFusedKernels>();
}

MutableArray CpuBackend::runAllocate(const Shape& shape, DType type) const {
  return allocateOnHost(shape, type);
}

void CpuBackend::runCopy(const Array& from, const MutableArray& to, const Progress& progress) const {
  copyOnHost(from, to, progress);
}

void CpuBackend::runTake(const Array& input, const Array& indices, const MutableArray& output,
                         const Progress& progress) const {
  const std::int64_t stride = input.stride(-1);
  const Array starts = input.sliced(-1, 0, 1).broadcastTo(output.shape());
  visitAnyType(input.type(), [&]<class Element>(Element) {
    forEachRun(output, {starts, indices}, {}, progress, [stride](const Run& run) {
      for (std::int64_t index = 0; index < run.count; ++index) {
        *run.start<Element>(0, index) =
            run.start<Element>(1, index)[*run.start<std::int64_t>(2, index) * stride];
      }
    });
  });
}

void registerCpuDevice() {
  const std::string description = fmt::format(
      "{}{}, up to {}; {}; {}", counted(threadCount(), "thread"), hasWideVectors() ? " with AVX2" : "",
      byteText(static_cast<double>(memoryLimit())), fftwVersion(), blasVersion());
  devices().add(
      std::make_unique<Device>(hostDevice, description, [] { return std::make_unique<CpuBackend>(); }));
}

}  // namespace td
