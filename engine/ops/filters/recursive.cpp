#include "engine/ops/filters/recursive.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The samples that a sweep over `part` looks at.
Span samplesFor(const Cascade& cascade, Span part, std::int64_t length) {
  return part.widened(cascade.padding() + 1, cascade.padding() + 1, length);
}

void filterWarmingUp(const Cascade& cascade, std::int64_t memory, const LineBlock& block) {
  const std::int64_t length = block.lines.extent(-1);
  const Span part = block.span.widened(memory, cascade.isBothWays() ? memory : 0, length);
  const Span window = samplesFor(cascade, part, length);
  const Progress& quiet = block.algebra.quiet;
  const Array samples = block.algebra.backend.load(block.lines.sliced(-1, window.first, window.size()),
                                                   block.result.type(), quiet);
  forEachLine(samples, block.result, quiet, [&](std::span<const double> input, std::span<double> output) {
    const Buffer all(bytesFor<double>(part.size()));
    Cascade::Crossing crossing;
    cascade.sweep(input, {part.first - window.first, part.end - window.first}, all.data<double>(), crossing);
    std::copy_n(all.data<double>() + (block.span.first - part.first), output.size(), output.begin());
  });
}

/// One real line in cells, with the states between those that have been reached. Each is found from the same
/// place whatever was read before, so the same read gives the same bits.
class Checkpoints {
 public:
  static constexpr std::int64_t cellLength = 1 << 17;

  Checkpoints(const Cascade& cascade, std::int64_t memory, Array line, DType type, int part)
      : cascade_(cascade),
        line_(std::move(line)),
        type_(type),
        part_(part),
        cells_(divideRoundingUp(line_.extent(0), cellLength)),
        warmUp_(divideRoundingUp(memory, cellLength)),
        period_(2 * warmUp_) {}

  void fill(Span span, const MutableArray& result, const Progress& progress) {
    for (std::int64_t cell = span.first / cellLength; cell * cellLength < span.end; ++cell) {
      Cascade::Crossing crossing;
      {
        const std::scoped_lock lock(mutex_);
        // While it waited for helpers, this thread could be given a read of the same line.
        withoutHelpers([&] {
          crossing = {forwardAt(cell, progress),
                      cascade_.isBothWays() ? backwardAt(cell + 1, progress) : Cascade::State()};
        });
      }
      const std::int64_t first = std::max(span.first, cell * cellLength);
      const std::int64_t count = std::min(span.end, (cell + 1) * cellLength) - first;
      copyOnHost(swept(cell, crossing, false, progress).sliced(0, first - cell * cellLength, count),
                 result.sliced(0, first - span.first, count));
    }
  }

 private:
  Array swept(std::int64_t cell, Cascade::Crossing& crossing, bool forwardOnly,
              const Progress& progress) const {
    const Span part{cell * cellLength, std::min((cell + 1) * cellLength, line_.extent(0))};
    const Span window = samplesFor(cascade_, part, line_.extent(0));
    const Array read = packedCopy(line_.sliced(0, window.first, window.size()), type_, progress);
    const Array samples = packedCopy(read.parts().selected(-1, part_), DType::float64);
    const MutableArray output = allocateOnHost({part.size()}, DType::float64);
    cascade_.sweep({samples.data<double>(), static_cast<std::size_t>(window.size())},
                   {part.first - window.first, part.end - window.first}, output.data<double>(), crossing,
                   forwardOnly);
    return output;
  }

  /// These take the boundary before the cell of that number.
  Cascade::State forwardAt(std::int64_t boundary, const Progress& progress) {
    const std::int64_t anchor = boundary / period_ * period_;
    std::int64_t from = boundary;
    while (from > anchor && !forward_.contains(from)) --from;
    Cascade::Crossing crossing{.forward = forward_.contains(from) ? forward_[from] : Cascade::State()};
    if (!forward_.contains(from)) from = std::max<std::int64_t>(anchor - warmUp_, 0);
    while (from < boundary) {
      swept(from++, crossing, true, progress);
      if (from >= anchor) forward_[from] = crossing.forward;
    }
    return crossing.forward;
  }

  Cascade::State backwardAt(std::int64_t boundary, const Progress& progress) {
    const std::int64_t anchor = std::min(divideRoundingUp(boundary, period_) * period_, cells_);
    std::int64_t from = boundary;
    while (from < anchor && !backward_.contains(from)) ++from;
    Cascade::Crossing crossing{.backward = backward_.contains(from) ? backward_[from] : Cascade::State()};
    if (!backward_.contains(from)) from = std::min(anchor + warmUp_, cells_);
    while (from > boundary) {
      crossing.forward = forwardAt(--from, progress);
      swept(from, crossing, false, progress);
      if (from <= anchor) backward_[from] = crossing.backward;
    }
    return crossing.backward;
  }

  Cascade cascade_;
  Array line_;
  DType type_;
  int part_;
  std::int64_t cells_;
  std::int64_t warmUp_;  ///< In cells, here and below.
  std::int64_t period_;  ///< Between the anchors, whose states come from a warm-up.
  std::mutex mutex_;
  std::map<std::int64_t, Cascade::State> forward_;
  std::map<std::int64_t, Cascade::State> backward_;
};

class CheckpointedLines {
 public:
  CheckpointedLines(Cascade cascade, std::int64_t memory) : cascade_(std::move(cascade)), memory_(memory) {}

  void fill(const Array& lines, Span span, const MutableArray& result, const Progress& progress) {
    for (std::int64_t index = 0; lines.rank() > 1 && index < lines.extent(0); ++index)
      fill(lines.selected(0, index), span, result.selected(0, index), progress);
    for (int part = 0; lines.rank() == 1 && part < result.parts().extent(-1); ++part) {
      std::unique_lock lock(mutex_);
      Checkpoints& own =
          known_.try_emplace({lines.layout().offset, part}, cascade_, memory_, lines, result.type(), part)
              .first->second;
      lock.unlock();
      own.fill(span, result.parts().selected(-1, part), progress);
    }
  }

 private:
  Cascade cascade_;
  std::int64_t memory_;
  std::mutex mutex_;
  std::map<std::pair<std::int64_t, int>, Checkpoints> known_;
};

}  // namespace

Array recursivelyFiltered(const Algebra& algebra, const Array& lines, DType type, const Cascade& cascade,
                          bool areLazy) {
  constexpr std::int64_t longestWarmUp = 1 << 19;
  const std::int64_t length = lines.extent(-1);
  const auto memory = static_cast<std::int64_t>(std::min(cascade.memory(), static_cast<double>(length)));
  if (!areLazy || memory <= longestWarmUp)
    return alongLines(algebra, lines, length, type, {memory},
                      std::bind_front(filterWarmingUp, cascade, memory));
  const auto all = std::make_shared<CheckpointedLines>(cascade, memory);
  return alongLines(algebra, lines, length, type, {Checkpoints::cellLength / 4},
                    [all](const LineBlock& block) {
                      all->fill(block.lines, block.span, block.result, block.algebra.quiet);
                    });
}

}  // namespace td
