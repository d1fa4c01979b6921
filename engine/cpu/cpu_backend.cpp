#include "engine/cpu/cpu_backend.h"

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/cpu/blas.h"
#include "engine/cpu/fftw_plan.h"
#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"

namespace td {

MutableArray CpuBackend::runAllocate(const Shape& shape, DType type) const {
  return allocateOnHost(shape, type);
}

void CpuBackend::runCopy(const Array& from, const MutableArray& to, const Progress& progress) const {
  copyOnHost(from, to, progress);
}

void registerCpuDevice() {
  const std::string description =
      fmt::format("{}, up to {}; {}; {}", counted(threadCount(), "thread"),
                  byteText(static_cast<double>(memoryLimit())), fftwVersion(), blasVersion());
  devices().add(
      std::make_unique<Device>(hostDevice, description, [] { return std::make_unique<CpuBackend>(); }));
}

}  // namespace td
