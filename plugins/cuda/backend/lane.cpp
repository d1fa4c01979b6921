#include "plugins/cuda/backend/lane.h"

namespace td::cuda {
namespace {

/// Sets `handle`, unless it is set. A failure leaves it for the next attempt.
template <class Handle, class Create, class... Options>
void createOnce(Handle& handle, const char* work, Create create, Options... options) {
  if (handle) return;
  Handle made = nullptr;
  check(create(&made, options...), work);
  handle = made;
}

}  // namespace

std::byte* Staging::next() {
  Half& half = halves_[present_ ^= 1];
  createOnce(half.memory, "pin host memory", cudaHostAlloc, bytes, cudaHostAllocDefault);
  createOnce(half.free, "make an event", cudaEventCreateWithFlags, cudaEventDisableTiming);
  check(cudaEventSynchronize(half.free), "finish a copy");
  return static_cast<std::byte*>(half.memory);
}

void Staging::markBusy(cudaStream_t stream) {
  const cudaError_t status = cudaEventRecord(halves_[present_].free, stream);
  if (status != cudaSuccess) cudaStreamSynchronize(stream);  // Nothing else would keep the next user waiting.
  check(status, "mark a copy");
}

void Lane::prepare() {
  createOnce(stream_, "make a stream", cudaStreamCreateWithFlags, cudaStreamNonBlocking);
  createOnce(reached_, "make an event", cudaEventCreateWithFlags, cudaEventDisableTiming);
}

// Both libraries keep their default math, which does not round to TF32, and take scalars from the host.
cublasHandle_t Lane::blas() {
  createOnce(blas_, "start", cublasCreate);
  check(cublasSetStream(blas_, stream_), "take a stream");
  return blas_;
}

cusolverDnHandle_t Lane::solver() {
  createOnce(solver_, "start", cusolverDnCreate);
  check(cusolverDnSetStream(solver_, stream_), "take a stream");
  return solver_;
}

cusolverDnParams_t Lane::solverOptions() {
  createOnce(solverOptions_, "start", cusolverDnCreateParams);
  return solverOptions_;
}

std::shared_ptr<Staging> Lane::staging() {
  if (idleStaging_.empty()) idleStaging_.push_back(std::make_unique<Staging>());
  Staging* taken = idleStaging_.back().release();
  idleStaging_.pop_back();
  return {taken, [this](Staging* returned) { idleStaging_.emplace_back(returned); }};
}

cudaError_t Lane::waitFor(const Lane& other) const {
  // If another thread records the event in between, this only waits for more.
  const cudaError_t status = cudaEventRecord(other.reached_, other.stream_);
  return status != cudaSuccess ? status : cudaStreamWaitEvent(stream_, other.reached_, cudaEventWaitDefault);
}

void Lane::finish() {
  check(cudaStreamSynchronize(stream_), "finish its work");
  ++round_;
}

void Uses::add(const Lane& lane, bool writes) {
  const std::scoped_lock lock(mutex_);
  bool wrote = writes;
  for (const Use& use : uses_) {
    if (use.isOver()) continue;
    if (use.lane == &lane) {
      wrote |= use.wrote;
    } else if (writes || use.wrote) {
      check(lane.waitFor(*use.lane), "order two streams");
    }
  }
  std::erase_if(uses_, [&](const Use& use) { return use.lane == &lane || use.isOver(); });
  uses_.push_back({&lane, lane.round(), wrote});
}

const Lane* Uses::laneAfterAll() const {
  if (uses_.empty()) return nullptr;
  const Lane* last = uses_.back().lane;
  for (const Use& use : uses_) {
    if (use.lane != last && !use.isOver() && last->waitFor(*use.lane) != cudaSuccess) return nullptr;
  }
  return last;
}

}  // namespace td::cuda
