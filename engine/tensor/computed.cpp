#include "engine/tensor/computed.h"

#include <algorithm>
#include <list>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/registry.h"
#include "engine/tensor/box_source.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The blocks that were read last, of all sources.
class BlockCache {
 public:
  struct Entry {
    const Source* source;
    Shape start;
    Shape count;
    std::int64_t bytes;
    std::mutex computing = {};
    std::optional<Array> block = {};
  };

  std::shared_ptr<Entry> entryFor(const Source& source, const Shape& start, const Shape& count) {
    constexpr std::int64_t mostBytes = 64 << 20;
    constexpr std::size_t mostEntries = 1024;
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& each) {
      return each->source == &source && each->start == start && each->count == count;
    });
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return entries_.front();
    }
    entries_.push_front(std::make_shared<Entry>(&source, start, count, byteCount(count, source.type())));
    bytes_ += entries_.front()->bytes;
    for (; entries_.size() > 1 && (bytes_ > mostBytes || entries_.size() > mostEntries); entries_.pop_back())
      bytes_ -= entries_.back()->bytes;
    return entries_.front();
  }

  /// Those of one source, or all.
  void forget(const Source* source) {
    const std::scoped_lock lock(mutex_);
    entries_.remove_if([&](const auto& each) {
      const bool gone = !source || each->source == source;
      bytes_ -= gone ? each->bytes : 0;
      return gone;
    });
  }

 private:
  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;  ///< The most recently used first.
  std::int64_t bytes_ = 0;
  std::shared_ptr<void> reclaiming_ = offerMemory([this](std::int64_t) { forget(nullptr); });
};

Shape inOrder(const Shape& values, const AxisList& order) {
  Shape ordered;
  for (const int axis : order) ordered.push_back(values[axis]);
  return ordered;
}

/// Its own axes are those of its array in `order`, from the slowest.
class ComputedSource : public BoxSource {
 public:
  ComputedSource(const Shape& shape, DType type, Blockwise blockwise, const AxisList& order, int stages)
      : BoxSource(type, inOrder(shape, order), {}),
        back(order.size()),
        blockwise_(std::move(blockwise)),
        stages_(stages) {
    for (int place = 0; place < std::ssize(order); ++place) back[order[place]] = place;
    if (blockwise_.axis < 0) return;
    along_ = back[blockwise_.axis];
    constexpr std::int64_t fewest = 1 << 10;
    constexpr std::int64_t most = 1 << 20;
    const std::int64_t inputs = std::max(std::clamp(8 * blockwise_.reach, fewest, most), blockwise_.reach);
    tile_ = static_cast<std::int64_t>(std::clamp(static_cast<double>(inputs) / blockwise_.density, 1.0,
                                                 static_cast<double>(std::max(inputs, most))));
  }
  ~ComputedSource() override { cache_.forget(this); }
  ComputedSource(const ComputedSource&) = delete;
  ComputedSource& operator=(const ComputedSource&) = delete;

  int stages() const override { return stages_; }

  void readBox(const Box& box, std::byte* destination) const override {
    const auto storage =
        std::make_shared<Storage>(Storage{.bytes = byteCount(box.count, type()), .memory = destination});
    readInParts(box, {storage, type(), Layout::packed(box.count)}, {});
  }

  AxisList back;  ///< From its own axes to those of its array.

 private:
  using Piece = std::pair<Box, MutableArray>;

  static std::int64_t coverOf(const Box& box, int axis) { return (box.count[axis] - 1) * box.step[axis] + 1; }

  void readInParts(Box box, const MutableArray& destination, const Progress& progress) const override {
    std::vector<Piece> pieces;
    split(std::move(box), destination, pieces);
    std::atomic<double> done = 0;
    parallelFor(std::ssize(pieces), [&](std::int64_t index) {
      progress.check();
      const auto& [part, target] = pieces[index];
      // A lone piece may use the other threads. Among many, that would only push each out of its cache.
      const auto work = [&] { readPiece(part, target, progress.quiet()); };
      std::ssize(pieces) >= threadCount() ? withoutHelpers(work) : work();
      progress.report((done += static_cast<double>(target.size())) / static_cast<double>(destination.size()));
    });
  }

  /// Along the slowest axis that allows it, so that a file is read in order and its channels together.
  void split(Box box, const MutableArray& destination, std::vector<Piece>& pieces) const {
    const double usualWork = blockwise_.isCheapToEnter ? 1 << 16 : 1 << 18;
    constexpr double worthSkipping = 1 << 12;
    const auto workAlong = [&](int axis, std::int64_t cover) {
      if (axis != along_) return static_cast<double>(cover);
      const double density = blockwise_.density;
      const double inputs = static_cast<double>(cover) * density + 2 * static_cast<double>(blockwise_.reach);
      return std::max(std::min(inputs, static_cast<double>(shape()[axis]) * density),
                      static_cast<double>(cover));
    };
    double work = 1;
    for (int axis = 0; axis < destination.rank(); ++axis) work *= workAlong(axis, coverOf(box, axis));
    for (int axis = 0; axis < destination.rank(); ++axis) {
      if (box.count[axis] < 2) continue;
      const std::int64_t cover = coverOf(box, axis);
      const double skipped =
          work / workAlong(axis, cover) * (workAlong(axis, box.step[axis]) - workAlong(axis, 1));
      const bool sparse = skipped > worthSkipping && (axis != along_ || box.step[axis] > tile_);
      const bool large = axis == along_ ? work > usualWork && cover >= 2 * tile_
                                        : work > (along_ >= 0 && along_ < axis ? 8 : 1) * usualWork;
      if (!sparse && !large) continue;
      const std::int64_t half = box.count[axis] / 2;
      Box rest = box;
      box.count[axis] = half;
      rest.start[axis] += half * box.step[axis];
      rest.count[axis] -= half;
      split(box, destination.sliced(axis, 0, half), pieces);
      return split(rest, destination.sliced(axis, half, rest.count[axis]), pieces);
    }
    pieces.emplace_back(std::move(box), destination);
  }

  void readPiece(const Box& box, const MutableArray& destination, const Progress& progress) const {
    Shape start = box.start;
    Shape cover = box.count;
    for (int axis = 0; axis < destination.rank(); ++axis) cover[axis] = coverOf(box, axis);
    const auto thinned = [&](Array block) {
      for (int axis = 0; axis < block.rank(); ++axis) {
        if (axis != along_) block = block.sliced(axis, 0, box.count[axis], box.step[axis]);
      }
      return block;
    };
    if (along_ < 0 || 2 * cover[along_] >= std::min(tile_, shape()[along_])) {
      if (cover == box.count && destination.type() == type()) return fill(start, destination, progress);
      const MutableArray block = allocateOnHost(cover, type());
      fill(start, block, progress);
      return copyOnHost(
          thinned(along_ < 0 ? block : block.sliced(along_, 0, box.count[along_], box.step[along_])),
          destination);
    }
    const std::int64_t step = box.step[along_];
    for (std::int64_t done = 0; done < box.count[along_];) {
      const std::int64_t position = box.start[along_] + done * step;
      start[along_] = position / tile_ * tile_;
      cover[along_] = std::min(tile_, shape()[along_] - start[along_]);
      const std::int64_t offset = position - start[along_];
      const std::int64_t count =
          std::min(box.count[along_] - done, divideRoundingUp(cover[along_] - offset, step));
      copyOnHost(thinned(cached(start, cover, progress).sliced(along_, offset, count, step)),
                 destination.sliced(along_, done, count));
      done += count;
    }
  }

  Array cached(const Shape& start, const Shape& count, const Progress& progress) const {
    const auto entry = cache_.entryFor(*this, start, count);
    const std::scoped_lock lock(entry->computing);
    if (entry->block) return *entry->block;
    const MutableArray block = allocateOnHost(count, type());
    // While it waited for helpers, this thread could be given a read of the same block.
    withoutHelpers([&] { fill(start, block, progress); });
    return entry->block.emplace(block);
  }

  void fill(const Shape& start, const MutableArray& block, const Progress& progress) const {
    blockwise_.fill(inOrder(start, back), block.permuted(back), progress);
  }

  BlockCache& cache_ = immortal<BlockCache>();
  Blockwise blockwise_;
  int stages_;
  int along_ = -1;
  std::int64_t tile_ = 1;  ///< Along that axis, the shortest block that is worth its reach.
};

int stagesOf(const Array& array) {
  return array.isInFile() ? array.storage()->source->stages() : 0;
}

Array arrayOfStages(const Shape& shape, DType type, Blockwise blockwise, int earlier) {
  if (elementCount(shape) == 0) return allocateOnHost(shape, type);
  AxisList order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (!blockwise.inputs.empty() && blockwise.inputs[0].rank() == std::ssize(shape)) {
    const Array& first = blockwise.inputs[0];
    std::ranges::stable_sort(order, std::greater(), [&](int axis) {
      const bool repeated = first.stride(axis) == 0 || first.extent(axis) == 1;
      return repeated ? std::numeric_limits<std::int64_t>::max() : std::abs(first.stride(axis));
    });
  }
  const auto source = std::make_shared<ComputedSource>(shape, type, std::move(blockwise), order, earlier + 1);
  return lazyArray(source, source->shape()).permuted(source->back);
}

}  // namespace

Array computedArray(const Shape& shape, DType type, Blockwise blockwise) {
  int earlier = 0;
  for (const Array& input : blockwise.inputs) earlier += stagesOf(input);
  return arrayOfStages(shape, type, std::move(blockwise), earlier);
}

Array joinedArray(std::vector<Array> parts, int axis, DType type) {
  Shape ends;
  int earlier = 0;
  for (const Array& part : parts) {
    ends.push_back((ends.empty() ? 0 : ends.back()) + part.extent(axis));
    earlier = std::max(earlier, stagesOf(part));
  }
  const Shape shape = withExtent(parts.at(0).shape(), axis, ends.back());
  Blockwise joining{.fill = {}, .inputs = {parts[0]}};
  joining.fill = [parts = std::move(parts), ends, axis](const Shape& start, const MutableArray& block,
                                                        const Progress& progress) {
    for (std::int64_t done = 0; done < block.extent(axis);) {
      const std::int64_t position = start[axis] + done;
      const auto index = std::ranges::upper_bound(ends, position) - ends.begin();
      const std::int64_t count = std::min(ends[index] - position, block.extent(axis) - done);
      const Shape corner = withExtent(start, axis, position - (ends[index] - parts[index].extent(axis)));
      const MutableArray target = block.sliced(axis, done, count);
      copyOnHost(blockAt(parts[index], corner, target.shape()), target, progress);
      done += count;
    }
  };
  return arrayOfStages(shape, type, std::move(joining), earlier);
}

}  // namespace td
