// The plugin's kernels, compiled for the host.
#include "plugins/cuda/kernels/functors.h"
#include "tests/cuda/card.h"

namespace td::cuda {

void* reach(const void* address, std::int64_t bytes, std::int64_t alignment, bool writes) {
  return stand_in::Step::present().reach(address, bytes, alignment, writes);
}

cudaError_t launch(const Kernel& kernel, std::int64_t count, cudaStream_t stream) {
  if (stand_in::fails()) return cudaErrorLaunchFailure;
  if (!stand_in::faults().runsKernels) return cudaErrorNoKernelImageForDevice;
  stand_in::require(count > 0, "a grid has blocks");
  const stand_in::Step step(stream);
  const auto loop = [count]<class Function>(const Function& functor) {
    static_assert(sizeof functor < 4000, "A kernel's arguments are at most 4 KiB.");
    for (std::int64_t turn = 0; turn < count; ++turn) {
      if constexpr (Function::inTeams) {
        const int size = functor.given.teamSize;
        stand_in::require(size > 0 && threadsPerBlock % size == 0, "whole teams fill a block");
        Slot slots[threadsPerBlock];
        functor(Team::shuffled(turn, count), Team{size, slots, false});
      } else {
        functor(Team::shuffled(turn, count));
      }
    }
    return cudaSuccess;
  };
  return std::visit([&](const auto& given) { return withFunctor(given, loop); }, kernel);
}

}  // namespace td::cuda
