// The driver and the runtime, with two cards.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>

#include "engine/base/registry.h"
#include "tests/cuda/card.h"

using namespace td::stand_in;

struct CUctx_st {
  int card;
};

struct CUevent_st {
  int card;
  Clock clock = {};
};

struct CUmemPoolHandle_st {
  int card;
};

namespace {

struct Made {
  std::vector<std::span<const char>> pinned;
  std::vector<cudaStream_t> streams;
};

bool isPinned(const void* address, std::size_t bytes) {
  const auto* start = static_cast<const char*>(address);
  return std::ranges::any_of(td::immortal<Made>().pinned, [&](std::span<const char> each) {
    return start >= each.data() && start + bytes <= each.data() + each.size();
  });
}

/// A call that can be made to fail.
template <class Body>
cudaError_t attempt(Body body) {
  if (fails()) return cudaErrorUnknown;
  const auto lock = lockCards();
  body();
  return cudaSuccess;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  const char* status = std::getenv("STAND_IN_DRIVER_STATUS");
  return static_cast<CUresult>(status ? std::stoi(status) : 0);
}

CUresult cuDeviceGetCount(int* count) {
  *count = 2;
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*card*/) {
  return attempt([&] {
    std::ranges::copy("A stand-in, not a GPU", properties->name);
    properties->totalGlobalMem = faults().memory;
    properties->major = faults().computeCapability / 10;
    properties->minor = faults().computeCapability % 10;
    properties->memoryPoolsSupported = 1;
  });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  static CUctx_st contexts[] = {{0}, {1}};
  const decltype(&cuCtxGetCurrent) get = [](CUcontext* context) {
    *context = currentCard() < 0 ? nullptr : &contexts[currentCard()];
    return CUDA_SUCCESS;
  };
  const decltype(&cuCtxSetCurrent) set = [](CUcontext context) {
    currentCard() = context ? context->card : -1;
    return CUDA_SUCCESS;
  };
  const std::map<std::string, void*> known{{"cuCtxGetCurrent", reinterpret_cast<void*>(get)},
                                           {"cuCtxSetCurrent", reinterpret_cast<void*>(set)}};
  *function = known.at(name);
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* card) {
  *card = std::max(currentCard(), 0);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int card) {
  require(card == 0 || card == 1, "a card's number is below the count");
  currentCard() = card;
  const auto lock = lockCards();
  usage().hasContext[card] = true;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() {
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t /*status*/) {
  return "an injected fault";
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return attempt([&] {
    *stream = td::immortal<Made>().streams.emplace_back(new CUstream_st{currentCard()});
    ++usage().streams;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return attempt([&] { arriveAt(stream->clock); });
}

cudaError_t cudaDeviceSynchronize() {
  return attempt([] {
    for (cudaStream_t stream : td::immortal<Made>().streams) {
      if (stream->card == currentCard()) arriveAt(stream->clock);
    }
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return attempt([&] { *event = new CUevent_st{currentCard()}; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return attempt([&] {
    require(event->card == stream->card, "an event is recorded on its own card");
    event->clock = stream->clock;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return attempt([&] { arriveAt(event->clock); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return attempt([&] { merge(stream->clock, event->clock); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  require(properties->allocType == cudaMemAllocationTypePinned &&
              properties->location.type == cudaMemLocationTypeDevice,
          "a pool is of pinned memory on a card");
  return attempt([&] { *pool = new CUmemPoolHandle_st{properties->location.id}; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/, void* value) {
  return attempt([&] { require(pool && value, "an attribute has a pool and a value"); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t /*kept*/) {
  return attempt([&] { require(pool != nullptr, "a pool is made before it is trimmed"); });
}

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  if (fails()) return cudaErrorUnknown;
  require(pool->card == stream->card, "a pool serves its own card");
  *address = Step(stream).allocate(static_cast<std::int64_t>(bytes));
  return *address ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  Step(stream).release(address);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return attempt([&] {
    *address = std::malloc(bytes);
    td::immortal<Made>().pinned.emplace_back(static_cast<char*>(*address), bytes);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return attempt([&] {
    Step step(stream);
    const auto bytes = static_cast<std::int64_t>(count);
    const bool sends = kind == cudaMemcpyHostToDevice;
    require(isPinned(sends ? from : to, count), "the host's side of a queued copy is pinned");
    const auto* source = static_cast<const char*>(sends ? from : step.reach(from, bytes, 1, false));
    if (sends) std::memcpy(step.reach(to, bytes, 1, true), source, count);
    (sends ? usage().bytesSent : usage().bytesReceived) += bytes;
    // The host may neither change what is being sent, nor see what is being received.
    step.whenAwaited([=, copy = std::vector(source, source + count)] {
      if (!sends) std::memcpy(to, copy.data(), count);
      require(!sends || std::memcmp(from, copy.data(), count) == 0,
              "what is sent is left alone until it has gone");
    });
    if (!sends) std::memset(to, 0xFF, count);
  });
}
