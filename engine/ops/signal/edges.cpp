#include "engine/ops/signal/edges.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/signal/prediction.h"

namespace td {
namespace {

void bridgeLine(std::span<const double> input, std::span<double> output) {
  const auto isFinite = [](double value) { return std::isfinite(value); };
  std::ranges::copy(input, output.begin());
  for (auto gap = output.begin(); (gap = std::find_if_not(gap, output.end(), isFinite)) != output.end();) {
    const auto end = std::find_if(gap, output.end(), isFinite);
    const double after = end != output.end() ? *end : (gap != output.begin() ? gap[-1] : 0);
    const double before = gap != output.begin() ? gap[-1] : after;
    const auto steps = static_cast<double>(end - gap + 1);
    for (double step = 1; gap != end; ++step) *gap++ = std::lerp(before, after, step / steps);
  }
}

/// The `count` samples that follow the last.
Array following(const Algebra& algebra, const Array& lines, std::int64_t count, DType type, Edge edge,
                std::int64_t reach) {
  const std::int64_t length = lines.extent(-1);
  const auto last = [&](std::int64_t wanted) {
    const std::int64_t taken = std::min(wanted, length);
    return algebra.backend.load(lines.sliced(-1, length - taken, taken), type, algebra.quiet);
  };
  if (edge == Edge::zeros) return algebra.filled({}, type);
  if (edge == Edge::predicted) {
    const Array past = bridged(algebra, last(std::clamp<std::int64_t>(reach / 2, 128, 1 << 17)));
    return mapLines({algebra.backend, algebra.quiet}, past, count, predictLine);
  }
  const Array near =
      edge == Edge::wrapped
          ? algebra.backend.load(lines.sliced(-1, 0, std::min(count, length)), type, algebra.quiet)
          : last(count + 1).flipped(-1);
  const std::int64_t known = near.extent(-1);
  std::vector<std::int64_t> places(count);
  for (std::int64_t index = 0; index < count; ++index) {
    places[index] = edge == Edge::wrapped ? index % known
                                          : (edge == Edge::mirrored ? mirroredPosition(index, known)
                                                                    : std::min(index + 1, known - 1));
  }
  const std::int64_t shift = edge == Edge::pointMirrored ? 1 : 0;
  Array values = count + shift <= known ? near.sliced(-1, shift, count)
                                        : Array(algebra.take(near, indexArray(places, {count})));
  if (edge != Edge::pointMirrored) return values;
  return algebra.map(Binary::subtract, algebra.map(Binary::multiply, near.sliced(-1, 0, 1), 2.0), values);
}

}  // namespace

Array extended(const Algebra& algebra, const Array& lines, Span span, DType type, Edge edge,
               std::int64_t reach) {
  const Span inside{std::max<std::int64_t>(span.first, 0), std::min(span.end, lines.extent(-1))};
  const Array samples = lines.sliced(-1, inside.first, inside.size());
  if (inside == span) return algebra.backend.load(samples, type, algebra.quiet);
  const MutableArray all = algebra.backend.allocate(withExtent(lines.shape(), -1, span.size()), type);
  const std::int64_t before = inside.first - span.first;
  const std::int64_t after = span.end - inside.end;
  algebra.backend.copy(samples, all.sliced(-1, before, inside.size()), algebra.quiet);
  if (before > 0)
    algebra.backend.copy(following(algebra, lines.flipped(-1), before, type, edge, reach),
                         all.sliced(-1, 0, before).flipped(-1), algebra.quiet);
  if (after > 0)
    algebra.backend.copy(following(algebra, lines, after, type, edge, reach),
                         all.sliced(-1, span.size() - after, after), algebra.quiet);
  return all;
}

Array bridged(const Algebra& algebra, const Array& lines) {
  if (countNonFinite(algebra.backend, lines, algebra.quiet) == 0) return lines;
  return algebra.load(mapLines({algebra.backend, algebra.quiet}, lines, lines.extent(-1), bridgeLine));
}

}  // namespace td
