// The plugin's kernels, compiled for the host.
#include "plugins/cuda/kernels/functors.h"
#include "tests/cuda/card.h"

namespace td::cuda {

void* reach(const void* address, std::int64_t bytes, std::int64_t alignment, bool writes) {
  return stand_in::Step::present().reach(address, bytes, alignment, writes);
}

cudaError_t launch(const Kernel& kernel, std::int64_t count, cudaStream_t stream) {
  if (stand_in::fails()) return cudaErrorLaunchFailure;
  stand_in::require(count > 0, "a grid has blocks");
  const stand_in::Step step(stream);
  // Threads run in no order, so a kernel that relies on one goes wrong in either the odd or the even.
  const auto loop = [count](const auto& functor) {
    static_assert(sizeof functor < 4000, "A kernel's arguments are at most 4 KiB.");
    const std::int64_t evens = (count + 1) / 2;
    for (std::int64_t turn = 0; turn < count; ++turn)
      functor(turn < evens ? 2 * turn : 2 * (count - turn) - 1);
    return cudaSuccess;
  };
  return std::visit([&](const auto& given) { return withFunctor(given, loop); }, kernel);
}

}  // namespace td::cuda
