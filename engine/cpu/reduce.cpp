#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/parallel.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/cpu/scalars.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

// Few enough for their totals to stay on the stack, and enough to use whole cache lines of a column-wise sum.
constexpr std::int64_t linesAtOnce = 256;

template <class Element>
struct Line {
  const Element* start;
  std::int64_t stride;
  std::int64_t length;

  Element operator[](std::int64_t index) const { return start[index * stride]; }
};

template <class Element>
using Wide = std::conditional_t<isComplexElement<Element>, std::complex<double>, double>;

/// Sums `term` over each line of a run, going through memory in the order in which it lies.
template <class Result, class Element, class Term>
void sumLines(const Run& run, const Line<Element>& first, Term term) {
  std::array<Wide<Result>, linesAtOnce> totals;
  std::fill_n(totals.begin(), run.count, 0);
  const std::int64_t distance = run.strides[1];
  if (run.count > 1 && std::abs(distance) < std::abs(first.stride)) {
    for (std::int64_t index = 0; index < first.length; ++index) {
      const Element* across = first.start + index * first.stride;
      for (std::int64_t line = 0; line < run.count; ++line) totals[line] += term(across[line * distance]);
    }
  } else {
    for (std::int64_t line = 0; line < run.count; ++line) {
      const Line<Element> values{first.start + line * distance, first.stride, first.length};
      std::array<Wide<Result>, 4> lanes{};  // Independent, so that additions overlap.
      std::int64_t index = 0;
      for (; index + 4 <= values.length; index += 4) {
        for (int lane = 0; lane < 4; ++lane) lanes[lane] += term(values[index + lane]);
      }
      for (; index < values.length; ++index) lanes[0] += term(values[index]);
      totals[line] = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
    }
  }
  for (std::int64_t line = 0; line < run.count; ++line)
    *run.start<Result>(0, line) = static_cast<Result>(totals[line]);
}

template <class Element>
std::int64_t placeOfExtreme(const Line<Element>& line, bool largest) {
  std::int64_t place = 0;
  if constexpr (isComplexElement<Element>) {
    throw UnsupportedError("complex values have no order");
  } else {
    Element best = line[0];
    for (std::int64_t index = 1; index < line.length && !std::isnan(best); ++index) {
      if (largest ? line[index] <= best : line[index] >= best) continue;
      best = line[index];
      place = index;
    }
  }
  return place;
}

template <class Element, class Operator>
Element folded(const Line<Element>& line, Operator combine) {
  using Total = std::conditional_t<std::is_integral_v<Element>, std::uint64_t, Wide<Element>>;
  auto total = static_cast<Total>(line[0]);
  for (std::int64_t index = 1; index < line.length; ++index)
    total = combine(total, static_cast<Total>(line[index]));
  return static_cast<Element>(total);
}

template <class Element>
Element phaseOf(Element value) {
  if constexpr (isComplexElement<Element>) {
    return value == Element() ? 1 : value / absoluteOf(value);
  } else {
    return std::copysign(Element(1), value + 0);  // Adding zero takes the sign from −0.0.
  }
}

/// Across the lines of a run, and without branches, since these would be unpredictable.
template <class Element>
void findLeadingPhases(const Run& run, const Line<Element>& first) {
  std::array<RealOf<Element>, linesAtOnce> floors;
  std::array<Element, linesAtOnce> leaders;
  const auto [count, distance] = std::pair(run.count, run.strides[1]);
  std::fill_n(floors.begin(), count, 0);
  std::fill_n(leaders.begin(), count, 0);
  for (std::int64_t index = 0; index < first.length; ++index) {
    const Element* across = first.start + index * first.stride;
    for (std::int64_t line = 0; line < count; ++line) {
      const auto size = absoluteOf(across[line * distance]);
      floors[line] = size > floors[line] ? size : floors[line];
    }
  }
  for (std::int64_t line = 0; line < count; ++line)
    floors[line] = static_cast<RealOf<Element>>((1 - leadingTolerance) * floors[line]);
  for (std::int64_t index = first.length - 1; index >= 0; --index) {
    const Element* across = first.start + index * first.stride;
    for (std::int64_t line = 0; line < count; ++line) {
      const Element value = across[line * distance];
      const Element known = leaders[line];
      leaders[line] = absoluteOf(value) >= floors[line] ? value : known;
    }
  }
  for (std::int64_t line = 0; line < count; ++line) *run.start<Element>(0, line) = phaseOf(leaders[line]);
}

template <class Element>
void reduceRun(Reduction function, const Run& run, const Array& input) {
  const auto lineAt = [&](std::int64_t index) {
    return Line<Element>{run.start<Element>(1, index), input.stride(-1), input.extent(-1)};
  };
  const auto eachLine = [&](auto reduce) {
    for (std::int64_t index = 0; index < run.count; ++index)
      *run.start<decltype(reduce(lineAt(0)))>(0, index) = reduce(lineAt(index));
  };
  const bool largest = function == Reduction::maximum || function == Reduction::placeOfMaximum;
  if (function == Reduction::product)
    return eachLine([](const Line<Element>& line) { return folded(line, std::multiplies()); });
  if (function == Reduction::maximum || function == Reduction::minimum) {
    return eachLine([&](const Line<Element>& line) { return line[placeOfExtreme(line, largest)]; });
  }
  if (function == Reduction::placeOfMaximum || function == Reduction::placeOfMinimum) {
    return eachLine([&](const Line<Element>& line) { return placeOfExtreme(line, largest); });
  }
  if constexpr (std::is_integral_v<Element>) {
    eachLine([](const Line<Element>& line) { return folded(line, std::plus()); });
  } else if (function == Reduction::sum) {
    sumLines<Element>(run, lineAt(0), [](Element value) { return Wide<Element>(value); });
  } else if (function == Reduction::leadingPhase) {
    findLeadingPhases(run, lineAt(0));
  } else {
    sumLines<RealOf<Element>>(run, lineAt(0), [](Element value) {
      return std::isfinite(std::real(value)) && std::isfinite(std::imag(value)) ? 0.0 : 1.0;
    });
  }
}

}  // namespace

void CpuBackend::runReduce(Reduction function, const Array& input, const MutableArray& output,
                           const Progress& progress) const {
  const bool contiguousLines = std::abs(input.stride(-1)) == 1;
  const std::int64_t share = std::clamp<std::int64_t>(output.size() / threadCount(), 32, linesAtOnce);
  const Loop loop{.work = input.extent(-1),
                  .longestRun = contiguousLines && input.extent(-1) > 16 ? 8 : share};
  visitKernelType(input.type(), [&]<class Element>(Element) {
    forEachRun(output, {input}, loop, progress,
               [&](const Run& run) { reduceRun<Element>(function, run, input); });
  });
}

}  // namespace td
