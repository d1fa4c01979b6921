#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/cpu/cpu_backend.h"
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

template <class Real>
Real maximumOf(const Line<Real>& line) {
  Real largest = line[0];
  for (std::int64_t index = 1; index < line.length; ++index) {
    if (line[index] > largest || std::isnan(line[index])) largest = line[index];
  }
  return largest;
}

template <class Element>
Element leadingPhaseOf(const Line<Element>& line) {
  RealOf<Element> largest = 0;
  for (std::int64_t index = 0; index < line.length; ++index)
    largest = std::max(largest, std::abs(line[index]));
  for (std::int64_t index = 0; largest > 0 && index < line.length; ++index) {
    const auto magnitude = std::abs(line[index]);
    if (magnitude >= (1 - leadingTolerance) * largest) return line[index] / magnitude;
  }
  return 1;
}

template <class Element>
void reduceRun(Reduction function, const Run& run, const Array& input) {
  const auto lineAt = [&](std::int64_t index) {
    return Line<Element>{run.start<Element>(1, index), input.stride(-1), input.extent(-1)};
  };
  const auto eachLine = [&](Element (*reduce)(const Line<Element>&)) {
    for (std::int64_t index = 0; index < run.count; ++index)
      *run.start<Element>(0, index) = reduce(lineAt(index));
  };
  switch (function) {
    case Reduction::sum:
      return sumLines<Element>(run, lineAt(0), [](Element value) { return Wide<Element>(value); });
    case Reduction::countNonFinite:
      return sumLines<RealOf<Element>>(run, lineAt(0), [](Element value) {
        return std::isfinite(std::real(value)) && std::isfinite(std::imag(value)) ? 0.0 : 1.0;
      });
    case Reduction::leadingPhase: return eachLine(leadingPhaseOf<Element>);
    case Reduction::maximum:

      if constexpr (isComplexElement<Element>) {
        throw UnsupportedError("complex values have no order");
      } else {
        return eachLine(maximumOf<Element>);
      }
  }
}

}  // namespace

void CpuBackend::runReduce(Reduction function, const Array& input, const MutableArray& output,
                           const Progress& progress) const {
  const bool contiguousLines = std::abs(input.stride(-1)) == 1;
  const Loop loop{.work = input.extent(-1), .longestRun = contiguousLines ? 8 : linesAtOnce};
  visitFractional(input.type(), [&]<class Element>(Element) {
    forEachRun(output, {input}, loop, progress,
               [&](const Run& run) { reduceRun<Element>(function, run, input); });
  });
}

}  // namespace td
