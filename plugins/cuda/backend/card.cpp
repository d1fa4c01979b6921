#include "plugins/cuda/backend/card.h"

#include <map>

#include "engine/base/text.h"
#include "engine/device/plan_cache.h"

namespace td::cuda {
namespace {

/// From the runtime, since linking to the driver would need one wherever this is built. Null if it fails,
/// since destructors come here too.
template <class Function>
Function* driverFunction(const char* name) {
  void* found = nullptr;
  cudaGetDriverEntryPointByVersion(name, &found, CUDART_VERSION / 1000 * 1000, cudaEnableDefault, nullptr);
  return reinterpret_cast<Function*>(found);
}

/// Contexts, not cards, are put back: choosing card 0 again would make a context there, with its memory.
struct Contexts {
  decltype(cuCtxGetCurrent)* get = driverFunction<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* set = driverFunction<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
};

const Contexts& contexts() {
  static const Contexts functions;
  return functions;
}

}  // namespace

CardScope::CardScope(int card) : card_(card) {
  if (!contexts().get || !contexts().set) return;
  contexts().get(&previous_);
  // Also where it is current already: on a new thread, this is what gives the libraries a context.
  status_ = cudaSetDevice(card);
}

CardScope::~CardScope() {
  if (contexts().set && (previous_ || card_ != 0)) contexts().set(previous_);
}

Block::~Block() {
  // These fail only once the card has, which the next primitive reports, or as the process ends.
  const CardScope scope(card);
  if (const Lane* lane = uses.laneAfterAll()) cudaFreeAsync(memory, lane->stream());
}

Card::Card(int number) : ordinal(number) {
  cudaDeviceProp properties{};
  const cudaError_t status = cudaGetDeviceProperties(&properties, ordinal);
  if (status == cudaErrorInsufficientDriver)
    throw UnsupportedError("the NVIDIA driver is too old for CUDA {}", CUDART_VERSION / 1000);
  check(status, "describe the card");
  hardware = {properties.name, static_cast<std::int64_t>(properties.totalGlobalMem)};
  if (10 * properties.major + properties.minor < TD_CUDA_ARCHITECTURE) {
    throw UnsupportedError("{} has compute capability {}.{}, and this build needs {}.{}", hardware.model,
                           properties.major, properties.minor, TD_CUDA_ARCHITECTURE / 10,
                           TD_CUDA_ARCHITECTURE % 10);
  }
  if (properties.memoryPoolsSupported == 0) throw UnsupportedError("{} has no memory pools", hardware.model);
}

Lane& Card::lane() {
  // Each job has a new thread, and a lane costs far more to make than that does.
  thread_local std::map<const Card*, std::shared_ptr<Lane>> held;
  std::shared_ptr<Lane>& own = held[this];
  if (own) return *own;
  const std::scoped_lock lock(mutex_);
  if (idleLanes_.empty()) idleLanes_.push_back(&lanes_.emplace_back());
  own = {idleLanes_.back(), [this](Lane* returned) {
           const std::scoped_lock laterLock(mutex_);
           idleLanes_.push_back(returned);
         }};
  idleLanes_.pop_back();
  return *own;
}

cudaMemPool_t Card::pool() {
  const std::scoped_lock lock(mutex_);
  if (!pool_) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.handleTypes = cudaMemHandleTypeNone;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    cudaMemPool_t made = nullptr;
    check(cudaMemPoolCreate(&made, &properties), "make a memory pool");
    pool_ = made;
  }
  if (!poolKeepsMemory_) {
    // By default a pool gives all back at each wait. The other half is left to the libraries and to others.
    auto kept = static_cast<std::uint64_t>(hardware.memory / 2);
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept), "set up its memory pool");
    poolKeepsMemory_ = true;
  }
  return pool_;
}

void Card::makeRoom() {
  cudaGetLastError();
  planCache().clear();
  // What was freed on other streams may not have come back yet.
  check(cudaDeviceSynchronize(), "finish its work");
  check(cudaMemPoolTrimTo(pool(), 0), "give memory back");
}

std::shared_ptr<const Block> Card::allocate(Lane& lane, std::int64_t bytes) {
  auto block = std::make_shared<Block>(ordinal);
  const auto attempt = [&] {
    return cudaMallocFromPoolAsync(&block->memory, std::max<std::size_t>(bytes, 1), pool(), lane.stream());
  };
  cudaError_t status = attempt();
  if (status == cudaErrorMemoryAllocation) {
    makeRoom();
    status = attempt();
  }
  if (status != cudaSuccess)
    check(status, fmt::format("allocate {}", byteText(static_cast<double>(bytes))).c_str());
  block->uses.add(lane, true);
  return block;
}

}  // namespace td::cuda
