#include "engine/ops/signal/sliding.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/base/parallel.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/window.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Up to this many, each sum is rounded by itself. A transform spreads the rounding of the largest sample.
constexpr std::int64_t mostDirectTaps = 256;

Array paddedTo(const Algebra& algebra, const Array& lines, std::int64_t length) {
  return fitted(algebra.backend, lines, withExtent(lines.shape(), -1, length), lines.type(), algebra.quiet);
}

/// (…, rows, n) by (n, columns), as one product.
Array rowsTimes(const Algebra& algebra, const Array& rows, const Array& matrix) {
  const Array flat = algebra.backend.loadPacked(rows, rows.type(), algebra.quiet)
                         .reshaped({rows.size() / rows.extent(-1), rows.extent(-1)});
  return algebra.product(flat, matrix).reshaped(withExtent(rows.shape(), -1, matrix.extent(-1)));
}

/// A run of results at a time, from a matrix that has the weights once in each column.
Array byBandedProduct(const Algebra& algebra, const Array& window, const Array& weights, std::int64_t count) {
  const std::int64_t run = std::min<std::int64_t>(count, 32);
  const std::int64_t taps = weights.extent(0);
  const std::int64_t runs = divideRoundingUp(count, run);
  const MutableArray band = algebra.filled({run + taps - 1, run}, window.type());
  algebra.backend.copy(weights, {band.storage(), band.type(), {{run, taps}, {run + 1, run}}}, algebra.quiet);
  const Array rows = paddedTo(algebra, window, runs * run + taps - 1).segmented(run + taps - 1, run);
  return rowsTimes(algebra, rows, band)
      .reshaped(withExtent(window.shape(), -1, runs * run))
      .sliced(-1, 0, count);
}

/// Each `step` samples meet each `step` weights once, and a result is the sum along a diagonal of those.
Array byPhases(const Algebra& algebra, const Array& window, const Array& weights, std::int64_t step,
               std::int64_t count) {
  const std::int64_t parts = divideRoundingUp(weights.extent(0), step);
  const Array matrix = paddedTo(algebra, weights, parts * step).reshaped({parts, step}).transposed();
  const Array products =
      rowsTimes(algebra, paddedTo(algebra, window, (count + parts - 1) * step).segmented(step, step), matrix);
  Layout diagonals = products.sliced(-2, 0, count).layout();
  diagonals.strides.back() = parts + 1;
  return algebra.reduce(Reduction::sum, {products.storage(), products.type(), diagonals});
}

}  // namespace

Reach Slider::reach() const {
  return {std::max(sliding_.before, sliding_.weights.extent(-1) - 1 - sliding_.before),
          static_cast<double>(sliding_.step)};
}

Span Slider::windowFor(Span results) const {
  return {results.first * sliding_.step - sliding_.before,
          (results.end - 1) * sliding_.step - sliding_.before + sliding_.weights.extent(-1)};
}

Array Slider::sumsOf(const Algebra& algebra, const Array& window, const Array& weights, bool isOwn) const {
  const Backend& backend = algebra.backend;
  const DType type = window.type();
  const std::int64_t taps = weights.extent(-1);
  const std::int64_t count = (window.extent(-1) - taps) / sliding_.step + 1;
  if (sliding_.step > 1)
    return byPhases(algebra, window, backend.loadPacked(weights, type, algebra.quiet), sliding_.step, count);
  if (weights.rank() == 1 && taps <= mostDirectTaps) return byBandedProduct(algebra, window, weights, count);

  const std::int64_t length = quickLength(window.extent(-1));
  std::unique_lock lock(mutex_);
  std::optional<Array> spectrum = isOwn && spectrumLength_ == length ? spectrum_ : std::nullopt;
  lock.unlock();
  if (!spectrum) spectrum = transformOfLines(backend, weights.flipped(-1), length, type, algebra.quiet);
  if (isOwn) {
    const std::scoped_lock again(mutex_);
    std::tie(spectrum_, spectrumLength_) = std::pair(spectrum, length);
  }
  const MutableArray product = transformOfLines(backend, window, length, type, algebra.quiet);
  backend.map(Binary::multiply, product, *spectrum, product, algebra.quiet);
  return linesOfTransform(backend, product, length, type, 1 / static_cast<double>(length), algebra.quiet)
      .sliced(-1, taps - 1, count);
}

Array Slider::byStretches(const LineBlock& block) const {
  const Algebra& algebra = block.algebra;
  const Span wanted = block.span;
  const Span near = wanted.widened(reach().samples, reach().samples, block.lines.extent(-1));
  const Array lines =
      algebra.backend.loadPacked(block.lines.sliced(-1, near.first, near.size()), type_, algebra.quiet)
          .reshaped({block.result.size() / wanted.size(), near.size()});
  const Array present = algebra.backend.download(algebra.map(Unary::isFinite, lines), algebra.quiet);
  const MutableArray sums =
      algebra.filled({lines.extent(0), wanted.size()}, type_, std::numeric_limits<double>::quiet_NaN());
  for (std::int64_t line = 0; line < lines.extent(0); ++line) {
    const std::vector<double> flags = valuesOf(present.selected(0, line));
    for (auto from = flags.begin(); (from = std::find(from, flags.end(), 1)) != flags.end();) {
      const std::int64_t first = near.first + (from - flags.begin());
      from = std::find(from, flags.end(), 0);
      const std::int64_t end = near.first + (from - flags.begin());
      const Span part{std::max(first, wanted.first), std::min(end, wanted.end)};
      if (part.size() <= 0) continue;
      const MutableArray place = sums.selected(0, line).sliced(0, part.first - wanted.first, part.size());
      const Array stretch = lines.selected(0, line).sliced(0, first - near.first, end - first);
      const Array window = extended(algebra, stretch, windowFor({part.first - first, part.end - first}),
                                    type_, sliding_.edge, reach().samples);
      algebra.backend.copy(sumsOf(algebra, window, sliding_.weights, true), place, algebra.quiet);
    }
  }
  return sums.reshaped(block.result.shape());
}

Slider::Sums Slider::over(const LineBlock& block) const {
  const auto& [all, before, edge, step, gaps] = sliding_;
  const Algebra& algebra = block.algebra;
  const std::int64_t taps = all.extent(-1);
  const Array window = extended(algebra, block.lines, windowFor(block.span), type_, edge, reach().samples);
  const Array samples = window.sliced(-1, before, block.span.size(), step);
  const bool shared = all.rank() == 1;
  const Array weights =
      shared ? all : blockAt(all, withExtent(block.start, -1, 0), withExtent(window.shape(), -1, taps));
  if (countNonFinite(algebra.backend, window, algebra.quiet) == 0)
    return {sumsOf(algebra, window, weights, shared), samples};

  if (gaps == AtGaps::separate) return {byStretches(block), samples};
  if (gaps == AtGaps::bridged) {
    const Array sums = sumsOf(algebra, bridged(algebra, window), weights, shared);
    return {withGaps(algebra, algebra.map(Unary::isFinite, samples), sums), samples};
  }
  const Array present = algebra.map(Unary::isFinite, window);
  const Array missing =
      algebra.select(algebra.map(Binary::equal, present, 0.0), algebra.filled({}, realType(type_), 1), 0);
  const Array touched = sumsOf(algebra, missing, algebra.filled({taps}, missing.type(), 1), false);
  const Array sums = sumsOf(algebra, algebra.select(present, window, 0), weights, shared);
  return {withGaps(algebra, algebra.map(Binary::less, touched, 0.5), sums), samples};
}

Array slid(const Algebra& algebra, const Array& lines, DType type, Sliding sliding) {
  const std::int64_t length = divideRoundingUp(lines.extent(-1), sliding.step);
  const auto slider = std::make_shared<const Slider>(std::move(sliding), algebra.wide(type));
  return alongLines(algebra, lines, length, type, slider->reach(),
                    [slider](const LineBlock& block) { block.write(slider->over(block).sums); });
}

std::vector<double> windowedSinc(std::int64_t half, double edge, const Value& window) {
  std::vector<double> taps = Window(window).weights(2 * half);
  taps.push_back(taps.front());
  for (std::int64_t index = 0; index <= 2 * half; ++index) {
    const double angle = 2 * std::numbers::pi * edge * static_cast<double>(index - half);
    if (index != half) taps[index] *= std::sin(angle) / angle;
  }
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

}  // namespace td
