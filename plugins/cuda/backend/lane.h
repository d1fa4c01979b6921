#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "plugins/cuda/backend/status.h"

namespace td::cuda {

/// Pinned host memory in two halves, so that the processor works on one while the card copies the other.
class Staging {
 public:
  static constexpr std::int64_t bytes = 4 << 20;

  /// Turns to the other half, waits until the card is done with it, and gives it.
  std::byte* next();
  /// The copy that was last queued on `stream` uses the present half.
  void markBusy(cudaStream_t stream);

 private:
  struct Half {
    void* memory = nullptr;
    cudaEvent_t free = nullptr;
  };
  std::array<Half, 2> halves_;
  std::size_t present_ = 0;
};

/// A stream with what must not be shared between streams. One thread has it at a time, and it is never
/// destroyed. Each part is made when first needed, with the lane's card current.
class Lane {
 public:
  void prepare();
  cudaStream_t stream() const { return stream_; }
  cublasHandle_t blas();
  cusolverDnHandle_t solver();
  cusolverDnParams_t solverOptions();
  /// Returns to the lane when it is dropped. A thread that waits for a parallel copy may start another task
  /// meanwhile, so there can be several.
  std::shared_ptr<Staging> staging();

  /// Later work here waits for all that `other` has queued so far. Any thread may call this.
  cudaError_t waitFor(const Lane& other) const;
  /// Waits for the stream, and ends the round. No primitive may be half queued.
  void finish();
  std::int64_t round() const { return round_; }

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t reached_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  cusolverDnHandle_t solver_ = nullptr;
  cusolverDnParams_t solverOptions_ = nullptr;
  std::vector<std::unique_ptr<Staging>> idleStaging_;
  std::atomic<std::int64_t> round_ = 0;
};

/// The lanes that may still be working on some memory or plan. It orders them on the card, without waiting
/// here, so that any thread may use the thing or drop it.
class Uses {
 public:
  /// Call it before queueing the work.
  void add(const Lane& lane, bool writes);
  /// For the owner's destructor: a lane whose next work follows every use. Null if there was none, or if the
  /// card has failed.
  const Lane* laneAfterAll() const;

 private:
  struct Use {
    const Lane* lane;
    std::int64_t round;
    bool wrote;

    bool isOver() const { return round < lane->round(); }
  };

  std::mutex mutex_;
  std::vector<Use> uses_;  // The latest last.
};

}  // namespace td::cuda
