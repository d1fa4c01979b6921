#include "plugins/formats/hdf5/dataset_source.h"

#include <algorithm>

#include "engine/base/parallel.h"
#include "engine/io/packed_source.h"
#include "engine/tensor/host_copy.h"
#include "plugins/formats/hdf5/boxes.h"
#include "plugins/formats/hdf5/piece_cache.h"

namespace td::hdf5 {
namespace {

std::filesystem::file_time_type timeOfWriting(const std::string& path) {
  std::error_code error;
  return std::filesystem::last_write_time(path, error);
}

/// Has helpers decompress whole chunks, several at a time, and keeps those that the next reads may want.
class DatasetSource : public BoxSource {
 public:
  DatasetSource(std::shared_ptr<const RemoteFile> file, Stored stored)
      : BoxSource(stored.type, stored.shape, stored.chunk),
        file_(std::move(file)),
        stored_(std::move(stored)) {
    for (std::string& path : std::exchange(stored_.otherFiles, {}))
      otherFiles_.emplace_back(path, timeOfWriting(path));
  }

  void readBox(const Box& box, std::byte* destination) const override {
    const Storage borrowed{.bytes = byteCount(box.count, type()), .memory = destination};
    readInParts(box, {std::make_shared<Storage>(borrowed), type(), Layout::packed(box.count)}, {});
  }

 private:
  void readInParts(Box box, const MutableArray& destination, const Progress& progress) const override {
    std::vector<Box> missing{box};
    for (const auto& piece : cache_.piecesFor(box)) {
      for (const Box& wanted : std::exchange(missing, {})) {
        const auto overlap = overlapOf(wanted, piece->box);
        if (overlap)
          copyOnHost(viewOf(piece->elements, piece->box, *overlap), viewOf(destination, box, *overlap),
                     progress.quiet());
        std::ranges::move(overlap ? remainderOf(wanted, *overlap) : std::vector{wanted},
                          std::back_inserter(missing));
      }
    }
    if (!missing.empty()) {
      const Box around = boxAround(missing);
      fetch(around, viewOf(destination, box, around), progress);
    }
    requireUnchanged();  // Even if the cache had it all.
    progress.report(1);
  }

  void fetch(const Box& box, const MutableArray& destination, const Progress& progress) const {
    // More than this is a load, and no block of a walk that comes back to half of it.
    constexpr std::int64_t largestBlock = 32 << 20;
    // Half, so that the chunks at hand and the next ones fit together.
    const Box wide = widened(box, shape(), stored_.chunk, PieceCache::capacity() / 2 / sizeOf(type()));
    const bool isBlock = byteCount(wide.count, type()) <= largestBlock && box.count != shape();
    const std::vector<Box> parts = partsOf(wide, stored_.chunk);
    std::atomic<std::int64_t> finished = 0;
    parallelFor(std::ssize(parts), [&](std::int64_t index) {
      const Box& part = parts[index];
      if (const auto overlap = overlapOf(box, part)) {
        const MutableArray target = viewOf(destination, box, *overlap);
        if (isBlock || sticksOut(part, box)) {
          Piece piece{part, allocateOnHost(part.count, type())};
          readPacked(part, piece.elements, progress);
          copyOnHost(viewOf(piece.elements, part, *overlap), target, progress.quiet());
          cache_.add(std::move(piece));
        } else if (target.type() == type() && target.layout().isPacked()) {
          readPacked(*overlap, target, progress);
        } else {
          const MutableArray packed = allocateOnHost(overlap->count, type());
          readPacked(*overlap, packed, progress);
          copyOnHost(packed, target, progress.quiet());
        }
      }
      progress.report(static_cast<double>(++finished) / static_cast<double>(parts.size()));
    });
  }

  void readPacked(const Box& box, const MutableArray& destination, const Progress& progress) const {
    try {
      file_->read(stored_, box, destination.data(), progress);
    } catch (const FileError&) {
      requireUnchanged();  // That would be the better reason.
      throw;
    }
  }

  void requireUnchanged() const {
    file_->input->requireUnchanged();
    for (const auto& [path, written] : otherFiles_) {
      if (timeOfWriting(path) != written)
        throw FileError("{} has changed since it was opened; open it again",
                        std::filesystem::path(path).filename().string());
    }
  }

  std::shared_ptr<const RemoteFile> file_;
  Stored stored_;
  std::vector<std::pair<std::string, std::filesystem::file_time_type>> otherFiles_;
  mutable PieceCache cache_;
};

}  // namespace

Array datasetArray(std::shared_ptr<const RemoteFile> file, const Stored& stored) {
  if (stored.offset >= 0)
    return packedArray(bytesOf(file->input), {.type = stored.type, .offset = stored.offset}, stored.shape);
  return lazyArray(std::make_shared<DatasetSource>(std::move(file), stored), stored.shape);
}

}  // namespace td::hdf5
