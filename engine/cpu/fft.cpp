// Transforms go one axis at a time, a block of lines at a time. That takes any strides with few plans, keeps
// the work in the cache, and can stop between blocks.
#include <algorithm>
#include <map>
#include <mutex>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/cpu/fftw_plan.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

constexpr std::int64_t elementsPerBlock = 1 << 13;
// Lines that cross memory are gathered at least this many at a time, to use all of each cache line,
constexpr std::int64_t linesPerGather = 16;
// unless that would take more scratch than this.
constexpr std::int64_t mostGatheredElements = 1 << 18;
// From this length, one line is worth sharing among threads.
constexpr std::int64_t threadedLength = 1 << 16;

/// One side of a pass, with the transformed axis last.
struct Side {
  std::int64_t length;
  std::int64_t stride;
  /// Whether FFTW can work where the lines lie.
  bool direct;
  /// Between lines in scratch: aligned, and padded so that they fall in different cache sets.
  std::int64_t pitch;

  explicit Side(const Array& array)
      : length(array.extent(-1)), stride(array.stride(-1)), direct(stride == 1) {
    const std::int64_t size = sizeOf(array.type());
    direct &= reinterpret_cast<std::uintptr_t>(array.data()) % fftwAlignment == 0;
    for (int axis = 0; axis + 1 < array.rank(); ++axis) {
      direct &= array.extent(axis) == 1 ||
                (array.stride(axis) > 0 && array.stride(axis) * size % fftwAlignment == 0);
    }
    pitch = (divideRoundingUp(length * size, 64) | 1) * 64 / size;
  }
};

template <class Element>
struct Lines {
  Element* start;
  std::int64_t distance;
  std::int64_t stride;
};

template <class Element>
void copyLines(Lines<Element> from, Lines<Element> to, std::int64_t count, std::int64_t length,
               RealOf<Element> scale) {
  const bool across =
      count > 1 && (std::abs(from.distance) < std::abs(from.stride) || to.distance < to.stride);
  if (across) {
    std::swap(from.distance, from.stride);
    std::swap(to.distance, to.stride);
    std::swap(count, length);
  }
  for (std::int64_t line = 0; line < count; ++line) {
    const Element* source = from.start + line * from.distance;
    Element* target = to.start + line * to.distance;
    if (from.stride == 1 && to.stride == 1) {
      for (std::int64_t index = 0; index < length; ++index) target[index] = source[index] * scale;
    } else {
      for (std::int64_t index = 0; index < length; ++index)
        target[index * to.stride] = source[index * from.stride] * scale;
    }
  }
}

/// Transforms the last axis. `input` and `output` may be the same array.
template <class In, class Out>
void transformLines(FftKind kind, const Array& input, const MutableArray& output, double scale,
                    const Progress& progress) {
  Side source(input);
  const Side target(output);
  source.direct &= kind != FftKind::complexToReal && input.storage() != output.storage();
  const std::int64_t length = std::max(source.length, target.length);
  const std::int64_t lines = output.size() / target.length;
  std::int64_t block = divideRoundingUp(elementsPerBlock, length);
  if (source.stride != 1 || target.stride != 1) {
    block = std::max(block, std::min(linesPerGather, mostGatheredElements / length));
  }
  const int threads = length >= threadedLength && lines < threadCount() ? threadCount() : 1;

  std::mutex mutex;
  std::map<std::int64_t, std::shared_ptr<const FftwPlan>> plansByCount;
  const auto planOf = [&](std::int64_t count, std::int64_t inputDistance, std::int64_t outputDistance) {
    const std::scoped_lock lock(mutex);
    auto& plan = plansByCount[count];
    if (!plan) {
      plan = planFor({kind, realType(output.type()), length, count, count > 1 ? inputDistance : 0,
                      count > 1 ? outputDistance : 0, threads});
    }
    return plan.get();
  };

  const Loop loop{.coreRank = 1, .work = 4 * length, .longestRun = block};
  forEachRun(output, {input}, loop, progress, [&](const Run& run) {
    const Buffer inputScratch(source.direct ? 0 : bytesFor<In>(run.count * source.pitch));
    const Buffer outputScratch(target.direct ? 0 : bytesFor<Out>(run.count * target.pitch));
    const Lines<In> given{run.start<In>(1), run.strides[1], source.stride};
    const Lines<Out> wanted{run.start<Out>(0), run.strides[0], target.stride};
    const Lines<In> from = source.direct ? given : Lines<In>{inputScratch.data<In>(), source.pitch, 1};
    const Lines<Out> to = target.direct ? wanted : Lines<Out>{outputScratch.data<Out>(), target.pitch, 1};

    if (!source.direct) copyLines(given, from, run.count, source.length, 1);
    if constexpr (!isComplexElement<Out>) {
      // A real signal has no imaginary part in these bins, and NumPy ignores any that is given.
      for (std::int64_t line = 0; line < run.count; ++line) {
        from.start[line * from.distance].imag(0);
        if (length % 2 == 0) from.start[line * from.distance + length / 2].imag(0);
      }
    }
    planOf(run.count, from.distance, to.distance)->execute(from.start, to.start);
    if (!target.direct || scale != 1)
      copyLines(to, wanted, run.count, target.length, static_cast<RealOf<Out>>(scale));
  });
}

template <class Real>
void transformAxes(const FftRequest& request, const Array& input, const MutableArray& output,
                   const Progress& progress) {
  using Complex = std::complex<Real>;
  const auto passes = static_cast<double>(request.axes.size());
  double done = 0;
  const auto pass = [&](FftKind kind, int axis, const Array& from, const MutableArray& to) {
    const auto kernel = kind == FftKind::realToComplex   ? transformLines<Real, Complex>
                        : kind == FftKind::complexToReal ? transformLines<Complex, Real>
                                                         : transformLines<Complex, Complex>;
    ++done;
    kernel(kind, from.withAxisMoved(axis, -1), to.withAxisMoved(axis, -1), done == passes ? request.scale : 1,
           progress.part((done - 1) / passes, done / passes));
  };

  const int last = request.axes.back();
  const AxisList others(request.axes.rbegin() + 1, request.axes.rend());
  if (request.kind != FftKind::complexToReal) {
    pass(request.kind, last, input, output);
    const FftKind kind = request.kind == FftKind::inverse ? FftKind::inverse : FftKind::forward;
    for (const int axis : others) pass(kind, axis, output, output);
  } else if (others.empty()) {
    pass(request.kind, last, input, output);
  } else {
    const MutableArray between = allocateOnHost(input.shape(), input.type());
    for (const int axis : others) pass(FftKind::inverse, axis, done == 0 ? input : Array(between), between);
    pass(request.kind, last, between, output);
  }
}

}  // namespace

void CpuBackend::runFft(const FftRequest& request, const Array& input, const MutableArray& output,
                        const Progress& progress) const {
  const bool single = realType(output.type()) == DType::float32;
  (single ? transformAxes<float> : transformAxes<double>)(request, input, output, progress);
}

}  // namespace td
