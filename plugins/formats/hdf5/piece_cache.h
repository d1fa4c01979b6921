#pragma once

#include "engine/tensor/box_source.h"

namespace td::hdf5 {

/// Chunks of a dataset, decompressed and side by side.
struct Piece {
  Box box;
  MutableArray elements;
};

/// The pieces of one dataset that its last few reads have used. Blocks that follow each other share chunks,
/// which must not be decompressed again for each. Any thread may use it.
class PieceCache {
 public:
  PieceCache() = default;
  ~PieceCache();
  PieceCache(const PieceCache&) = delete;
  PieceCache& operator=(const PieceCache&) = delete;

  /// In bytes, for all datasets together: a quarter of the memory limit, and less when memory is short.
  static std::int64_t capacity();

  /// Counts a read, and gives the pieces that hold some of it.
  std::vector<std::shared_ptr<const Piece>> piecesFor(const Box& box);
  void add(Piece piece);

 private:
  std::int64_t reads_ = 0;
};

}  // namespace td::hdf5
