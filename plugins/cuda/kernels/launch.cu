// The only file that nvcc compiles.
#include <algorithm>

#include "engine/base/parallel.h"
#include "plugins/cuda/kernels/functors.h"

namespace td::cuda {
namespace {

constexpr std::int64_t mostBlocks = 1 << 20;

// Without __grid_constant__, each thread would copy the functor in order to index its arrays.
template <class Function>
__global__ void __launch_bounds__(threadsPerBlock)
    forEachIndex(const __grid_constant__ Function function, const std::int64_t count) {
  const std::int64_t threads = std::int64_t{gridDim.x} * threadsPerBlock;
  for (std::int64_t index = std::int64_t{blockIdx.x} * threadsPerBlock + threadIdx.x; index < count;
       index += threads)
    function(index);
}

template <class Function>
__global__ void __launch_bounds__(threadsPerBlock)
    forEachTeam(const __grid_constant__ Function function, const std::int64_t count) {
  __shared__ Slot slots[threadsPerBlock];
  const int size = function.given.teamSize;
  const int teams = threadsPerBlock / size;
  const int team = static_cast<int>(threadIdx.x) / size;
  for (std::int64_t first = std::int64_t{blockIdx.x} * teams; first < count;
       first += std::int64_t{gridDim.x} * teams) {
    const bool idle = first + team >= count;
    function(idle ? first : first + team, Team{size, slots + team * size, idle});
  }
}

struct Launcher {
  std::int64_t count;
  cudaStream_t stream;

  template <class Function>
  cudaError_t operator()(Function function) const {
    std::int64_t indices = count;
    void* arguments[] = {&function, &indices};
    const auto start = [&](auto kernel, std::int64_t threads) {
      const auto blocks =
          static_cast<unsigned>(std::min(divideRoundingUp(threads, threadsPerBlock), mostBlocks));
      return cudaLaunchKernel(kernel, dim3(blocks), dim3(threadsPerBlock), arguments, 0, stream);
    };
    if constexpr (Function::inTeams) {
      return start(forEachTeam<Function>, count * function.given.teamSize);
    } else {
      return start(forEachIndex<Function>, count);
    }
  }
};

}  // namespace

cudaError_t launch(const Kernel& kernel, std::int64_t count, cudaStream_t stream) {
  return std::visit([&](const auto& given) { return withFunctor(given, Launcher{count, stream}); }, kernel);
}

}  // namespace td::cuda
