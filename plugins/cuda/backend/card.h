#pragma once

#include <cuda.h>

#include <deque>

#include "engine/device/backend.h"
#include "plugins/cuda/backend/lane.h"

namespace td::cuda {

/// Makes a card the thread's current one, and then puts back what another library may have chosen.
class CardScope {
 public:
  explicit CardScope(int card);
  ~CardScope();
  CardScope(const CardScope&) = delete;
  CardScope& operator=(const CardScope&) = delete;

  cudaError_t status() const { return status_; }

 private:
  int card_;
  CUcontext previous_ = nullptr;
  cudaError_t status_ = cudaErrorInsufficientDriver;
};

/// What owns the memory of an array on a card.
struct Block {
  explicit Block(int ordinal) : card(ordinal) {}
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  int card;
  void* memory = nullptr;
  mutable Uses uses;
};

/// A card's memory pool and lanes. It is never destroyed.
class Card {
 public:
  /// Throws Error with the reason if the card cannot be used.
  explicit Card(int number);

  /// The calling thread's, until that ends.
  Lane& lane();
  /// The card must be current. Throws InputError if its memory is full.
  std::shared_ptr<const Block> allocate(Lane& lane, std::int64_t bytes);
  /// Gives up the cached plans and the pool's idle memory. The card must be current.
  void makeRoom();

  const int ordinal;
  Hardware hardware;

 private:
  cudaMemPool_t pool();

  std::mutex mutex_;
  cudaMemPool_t pool_ = nullptr;
  bool poolKeepsMemory_ = false;
  std::deque<Lane> lanes_;
  std::vector<Lane*> idleLanes_;
};

}  // namespace td::cuda
