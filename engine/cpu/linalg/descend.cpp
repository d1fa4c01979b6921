#include "engine/base/parallel.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/device/descent.h"

namespace td {

void CpuBackend::runDescend(const Array& grams, const Array& targets, const MutableArray& values,
                            const Progress& progress) const {
  const std::int64_t rank = values.extent(1);
  const auto descendAll = [&]<class Real>(Real) {
    parallelFor(values.extent(0), [&](std::int64_t row) {
      progress.check();
      descendRow(grams.data<Real>() + row * grams.stride(0), targets.data<Real>() + row * rank,
                 values.data<Real>() + row * rank, rank);
    });
  };
  values.type() == DType::float32 ? descendAll(float{}) : descendAll(double{});
}

}  // namespace td
