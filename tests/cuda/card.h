#pragma once

// A card in make-believe. Work runs as soon as it is queued, but clocks record what a real card would be sure
// to have finished, so that a race shows on every run. Its addresses are not valid on the host.

#include <driver_types.h>

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "tests/cuda/faults.h"

namespace td::stand_in {

/// For each stream, the last of its steps that has surely happened.
using Clock = std::map<cudaStream_t, std::int64_t>;

}  // namespace td::stand_in

struct CUstream_st {
  int card;
  td::stand_in::Clock clock = {};
};

namespace td::stand_in {

/// Prints the rule and aborts, since the code under test might swallow a status.
void require(bool holds, const char* rule);
std::unique_lock<std::recursive_mutex> lockCards();
/// Whether this call is the one to fail.
bool fails();
bool converges();
int& currentCard();
bool isOnCard(const void* address);

void merge(Clock& into, const Clock& other);
/// The host has waited for these steps.
void arriveAt(const Clock& clock);

/// One piece of work on a stream. All memory of the card is reached through one.
class Step {
 public:
  explicit Step(cudaStream_t stream);
  ~Step();
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;

  static Step& present();

  /// Null if the memory is full.
  void* allocate(std::int64_t bytes);
  void release(void* address);
  /// Where the bytes really are.
  void* reach(const void* address, std::int64_t bytes, std::int64_t alignment, bool writes);
  /// Fills them with what reads as NaN.
  void spoil(const void* address, std::int64_t bytes);
  /// Runs once the host has waited for this step.
  void whenAwaited(std::function<void()> action);

  struct Allocation;

 private:
  struct Touch {
    Allocation* allocation;
    bool writes;
    std::int64_t first;
    std::int64_t end;
  };

  std::unique_lock<std::recursive_mutex> lock_;
  cudaStream_t stream_;
  std::vector<Touch> touches_;
  void* released_ = nullptr;
};

}  // namespace td::stand_in
