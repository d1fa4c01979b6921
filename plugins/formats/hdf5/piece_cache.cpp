#include "plugins/formats/hdf5/piece_cache.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "engine/base/memory.h"
#include "engine/base/registry.h"
#include "plugins/formats/hdf5/boxes.h"

namespace td::hdf5 {
namespace {

/// Enough for a few jobs and plots to take turns at one dataset.
constexpr std::int64_t readsRemembered = 8;

struct Shelf {
  struct Item {
    const PieceCache* owner;
    std::int64_t lastRead;
    std::shared_ptr<const Piece> piece;
  };
  using Place = std::list<Item>::iterator;

  Place drop(Place place) {
    bytes -= place->piece->elements.storage()->bytes;
    return items.erase(place);
  }

  std::mutex mutex;
  std::list<Item> items;  ///< The most recently used last.
  std::atomic<std::int64_t> bytes = 0;
};

}  // namespace

PieceCache::~PieceCache() {
  auto& shelf = immortal<Shelf>();
  const std::scoped_lock lock(shelf.mutex);
  for (auto place = shelf.items.begin(); place != shelf.items.end();)
    place = place->owner == this ? shelf.drop(place) : std::next(place);
}

std::int64_t PieceCache::capacity() {
  return std::min(memoryLimit() / 4, (memoryLimit() - memoryInUse() + immortal<Shelf>().bytes) / 2);
}

std::vector<std::shared_ptr<const Piece>> PieceCache::piecesFor(const Box& box) {
  auto& shelf = immortal<Shelf>();
  const std::scoped_lock lock(shelf.mutex);
  ++reads_;
  std::vector<std::shared_ptr<const Piece>> pieces;
  std::list<Shelf::Item> used;
  for (auto next = shelf.items.begin(); next != shelf.items.end();) {
    const auto place = next++;
    if (place->owner != this) continue;
    if (overlapOf(box, place->piece->box)) {
      place->lastRead = reads_;
      pieces.push_back(place->piece);
      used.splice(used.end(), shelf.items, place);
    } else if (reads_ - place->lastRead >= readsRemembered) {
      shelf.drop(place);
    }
  }
  shelf.items.splice(shelf.items.end(), used);
  return pieces;
}

void PieceCache::add(Piece piece) {
  auto& shelf = immortal<Shelf>();
  const std::scoped_lock lock(shelf.mutex);
  shelf.bytes += piece.elements.storage()->bytes;
  shelf.items.push_back({this, reads_, std::make_shared<const Piece>(std::move(piece))});
  while (!shelf.items.empty() && shelf.bytes > capacity()) shelf.drop(shelf.items.begin());
}

}  // namespace td::hdf5
