#include "engine/ops/signal/line_blocks.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "engine/base/memory.h"
#include "engine/device/fused_kernels.h"
#include "engine/operation/blocks.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

template <class Real>
void mapRun(const Run& run, const Array& input, const Array& output, const LineKernel& kernel) {
  // Lines that are as the kernel wants them need no copy.
  const auto suits = [](const Array& lines) { return std::is_same_v<Real, double> && lines.stride(-1) == 1; };
  const auto [fromCount, toCount] =
      std::pair(suits(input) ? 0 : input.extent(-1), suits(output) ? 0 : output.extent(-1));
  const Buffer buffer(bytesFor<double>(fromCount + toCount));
  const auto [fromStride, toStride] = std::pair(input.stride(-1), output.stride(-1));
  for (std::int64_t line = 0; line < run.count; ++line) {
    const Real* source = run.start<Real>(1, line);
    Real* target = run.start<Real>(0, line);
    const std::span from(suits(input) ? run.start<double>(1, line) : buffer.data<double>(), input.extent(-1));
    const std::span to(suits(output) ? run.start<double>(0, line) : buffer.data<double>() + fromCount,
                       output.extent(-1));
    for (std::int64_t index = 0; index < fromCount; ++index) from[index] = source[index * fromStride];
    kernel(from, to);
    for (std::int64_t index = 0; index < toCount; ++index)
      target[index * toStride] = static_cast<Real>(to[index]);
  }
}

/// gain·exp(2πi·`frequency`·n). Each is the product of a coarse and a fine one, which is far quicker than a
/// sine.
Array phasorsOver(Span span, double frequency, double gain) {
  constexpr std::int64_t finest = 512;
  const auto phasor = [&](std::int64_t index) {
    const long double turns = static_cast<long double>(frequency) * index;
    return std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(turns - std::round(turns)));
  };
  std::vector<std::complex<double>> fine(std::min(finest, span.size()));
  for (std::int64_t index = 0; index < std::ssize(fine); ++index) fine[index] = gain * phasor(index);
  const MutableArray all = allocateOnHost({span.size()}, DType::complex128);
  for (std::int64_t done = 0; done < span.size(); done += finest) {
    std::transform(fine.begin(), fine.begin() + std::min(finest, span.size() - done),
                   all.data<std::complex<double>>() + done,
                   [coarse = phasor(span.first + done)](std::complex<double> each) { return coarse * each; });
  }
  return all;
}

}  // namespace

Array alongLines(const Algebra& algebra, const Array& lines, std::int64_t length, DType type, Reach reach,
                 std::function<void(const LineBlock&)> work) {
  const auto fill = [&backend = algebra.backend, lines, work = std::move(work)](
                        const Shape& start, const MutableArray& block, const Progress& progress) {
    const Array own =
        blockAt(lines, withExtent(start, -1, 0), withExtent(block.shape(), -1, lines.extent(-1)));
    work({{backend, progress}, own, {start.back(), start.back() + block.extent(-1)}, start, block});
  };
  return inBlocks(algebra.backend, withExtent(lines.shape(), -1, length), type,
                  {fill, {lines}, lines.rank() - 1, reach.samples, reach.density}, algebra.quiet);
}

void forEachLine(const Array& lines, const MutableArray& results, const Progress& progress,
                 const LineKernel& kernel) {
  const Array input = lines.parts().withAxisMoved(-2, -1);
  const MutableArray output = results.parts().withAxisMoved(-2, -1);
  const auto mapEach = input.type() == DType::float32 ? mapRun<float> : mapRun<double>;
  forEachRun(output, {input}, {.coreRank = 1, .work = 8 * (input.extent(-1) + output.extent(-1))}, progress,
             [&](const Run& run) { mapEach(run, input, output, kernel); });
}

MutableArray mapLines(const Algebra& algebra, const Array& lines, std::int64_t length,
                      const LineKernel& kernel) {
  MutableArray result = allocateOnHost(withExtent(lines.shape(), -1, length), lines.type());
  forEachLine(algebra.backend.download(lines, algebra.quiet), result, algebra.reporting, kernel);
  return result;
}

double countNonFinite(const Backend& backend, const Array& array, const Progress& progress) {
  const std::int64_t elementsPerBlock = backend.blockScale() << 20;
  if (array.size() > elementsPerBlock) {
    const auto slowness = [&](int axis) {
      return std::pair(array.extent(axis) > 1, std::abs(array.stride(axis)));
    };
    const int axis = std::ranges::max(std::views::iota(0, array.rank()), {}, slowness);
    const std::int64_t half = array.extent(axis) / 2;
    return countNonFinite(backend, array.sliced(axis, 0, half), progress) +
           countNonFinite(backend, array.sliced(axis, half, array.extent(axis) - half), progress);
  }
  const MutableArray count = backend.allocate({}, realType(fractionalType(array.type())));
  const Array packed = backend.loadPacked(array, fractionalType(array.type()), progress);
  if (backend.fused() && array.size() > 0 && backend.fused()->isFinite(packed, progress)) return 0;
  backend.reduce(Reduction::countNonFinite, packed.reshaped({array.size()}), count, progress);
  return valuesOf(backend.download(count, progress))[0];
}

Array mixed(const Algebra& algebra, const Array& lines, DType type, double frequency, double gain) {
  return alongLines(algebra, lines, lines.extent(-1), type, {}, [=](const LineBlock& block) {
    const Backend& backend = block.algebra.backend;
    const Progress& quiet = block.algebra.quiet;
    block.write(block.lines.sliced(-1, block.span.first, block.span.size()));
    backend.map(Binary::multiply, block.result,
                backend.load(phasorsOver(block.span, frequency, gain), type, quiet), block.result, quiet);
  });
}

}  // namespace td
