#include "engine/ops/signal/polyphase.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/base/machine/wide_vectors.h"
#include "engine/base/memory.h"
#include "engine/ops/signal/signal_ends.h"
#include "engine/ops/signal/sliding.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// In several sums, since one would wait on itself.
[[gnu::always_inline]] inline double dotProduct(const double* left, const double* right, std::int64_t count) {
  std::array<double, 16> sums{};
  std::int64_t index = 0;
  for (; index + std::ssize(sums) <= count; index += std::ssize(sums)) {
#pragma GCC unroll 16
    for (std::int64_t lane = 0; lane < std::ssize(sums); ++lane)
      sums[lane] += left[index + lane] * right[index + lane];
  }
  return std::inner_product(left + index, left + count, right + index, std::reduce(sums.begin(), sums.end()));
}

class Polyphase {
 public:
  /// A sinc of ten lobes each way, under a Kaiser window.
  Polyphase(Ratio ratio, std::int64_t length, bool extend)
      : ratio_(ratio), length_(length), extend_(extend && ratio.up != ratio.down), phases_(ratio.up) {
    const std::int64_t slower = std::max(ratio.up, ratio.down);
    half_ = ratio.up == ratio.down ? 0 : 10 * slower;
    const std::vector<double> taps =
        half_ == 0 ? std::vector{1.0}
                   : windowedSinc(half_, 0.5 / static_cast<double>(slower), Value::List{"kaiser", 5});
    for (auto tap = std::ssize(taps) - 1; tap >= 0; --tap)
      phases_[tap % ratio.up].push_back(taps[tap] * static_cast<double>(ratio.up));
  }

  Reach reach() const { return {margin(), stretch()}; }

  void fill(const LineBlock& block) const {
    // So many samples may be missing at an end before its level is taken from the other.
    constexpr std::int64_t mostMissing = 1024;
    const Span wanted{block.span.first * ratio_.down / ratio_.up - margin(),
                      (block.span.end - 1) * ratio_.down / ratio_.up + margin() + 1};
    const Span known{std::max<std::int64_t>(wanted.first, 0), std::min(wanted.end, length_)};
    const std::int64_t ends =
        extend_ ? std::min(2 * static_cast<std::int64_t>(stretch()) + mostMissing, length_) : 0;
    const MutableArray samples =
        allocateOnHost(withExtent(block.lines.shape(), -1, 2 * ends + known.size()), block.result.type());
    const Progress& quiet = block.algebra.quiet;
    copyOnHost(block.lines.sliced(-1, 0, ends), samples.sliced(-1, 0, ends), quiet);
    copyOnHost(block.lines.sliced(-1, length_ - ends, ends), samples.sliced(-1, ends, ends), quiet);
    copyOnHost(block.lines.sliced(-1, known.first, known.size()), samples.sliced(-1, 2 * ends, known.size()),
               quiet);
    forEachLine(samples, block.result, quiet, [&](std::span<const double> input, std::span<double> output) {
      const Chord chord =
          extend_ ? chordOf(input.first(ends), input.subspan(ends, ends), length_, stretch()) : Chord();
      const Buffer rest(bytesFor<double>(wanted.size()));
      withoutChord(chord, input.subspan(2 * ends), known, wanted, rest.data<double>());
      for (std::int64_t index = block.span.first; index < block.span.end; ++index) {
        const std::int64_t last = index * ratio_.down + half_;
        const std::vector<double>& taps = phases_[last % ratio_.up];
        const double* end = rest.data<double>() + (last / ratio_.up + 1 - wanted.first);
        double sum = 0;
        inWideVectors([&] { sum = dotProduct(taps.data(), end - taps.size(), std::ssize(taps)); });
        output[index - block.span.first] =
            sum + (chord.level + chord.slope * static_cast<double>(index) * stretch());
      }
    });
  }

 private:
  std::int64_t margin() const { return half_ / ratio_.up + 1; }
  double stretch() const { return static_cast<double>(ratio_.down) / static_cast<double>(ratio_.up); }

  void withoutChord(const Chord& chord, std::span<const double> input, Span known, Span wanted,
                    double* rest) const {
    const auto at = [&](std::int64_t position) -> double& { return rest[position - wanted.first]; };
    for (std::int64_t position = known.first; position < known.end; ++position)
      at(position) =
          input[position - known.first] - (chord.level + chord.slope * static_cast<double>(position));
    for (std::int64_t position = wanted.first; position < 0; ++position)
      at(position) = extend_ ? -at(std::min(-position, length_ - 1)) : 0;
    for (std::int64_t position = length_; position < wanted.end; ++position)
      at(position) = extend_ ? -at(std::max<std::int64_t>(2 * (length_ - 1) - position, 0)) : 0;
  }

  Ratio ratio_;
  std::int64_t length_;
  bool extend_;
  std::int64_t half_;
  std::vector<std::vector<double>>
      phases_;  ///< Every `up`th tap, in the order of the samples that they meet.
};

}  // namespace

Array byPolyphase(const Algebra& algebra, const Array& lines, std::int64_t length, DType type, Ratio ratio,
                  bool extend) {
  const auto filter = std::make_shared<const Polyphase>(ratio, lines.extent(-1), extend);
  return alongLines(algebra, lines, length, type, filter->reach(),
                    [filter](const LineBlock& block) { filter->fill(block); });
}

}  // namespace td
