// Transforms go one axis at a time, a block of lines at a time. That takes any strides with few plans, keeps
// the work in the cache, and can stop between blocks.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "engine/base/memory.h"
#include "engine/base/parallel_blocks.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/cpu/fft/fft_lines.h"
#include "engine/cpu/fft/fftw_plan.h"
#include "engine/cpu/fft/lane_plan.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

constexpr std::int64_t bytesPerBlock = 32 << 10;
// FFTW jumps about in a line, which is slow in main memory. Short lines of a larger array than this are
// therefore copied through the cache,
constexpr std::int64_t cachedBytes = 4 << 20;
constexpr std::int64_t longestCopiedBytes = 128 << 10;
// and a result twice as large is written past the cache, which saves reading it first.
constexpr std::int64_t streamedBytes = 2 * cachedBytes;
// From this length, one line is worth sharing among threads.
constexpr std::int64_t threadedLength = 1 << 16;

/// One side of a pass, with the transformed axis last.
struct Side {
  std::int64_t length;
  std::int64_t stride;
  /// Whether FFTW can work where the lines lie.
  bool direct;
  std::int64_t pitch;

  explicit Side(const Array& array)
      : length(array.extent(-1)), stride(array.stride(-1)), direct(stride == 1) {
    const std::int64_t size = sizeOf(array.type());
    direct &= array.size() * size < cachedBytes || length * size > longestCopiedBytes;
    direct &= reinterpret_cast<std::uintptr_t>(array.data()) % fftwAlignment == 0;
    for (int axis = 0; axis + 1 < array.rank(); ++axis) {
      direct &= array.extent(axis) == 1 ||
                (array.stride(axis) > 0 && array.stride(axis) * size % fftwAlignment == 0);
    }
    pitch = pitchFor(length, size);
  }
};

/// Whether a result is best written past the cache.
bool isStreamed(const Array& input, const Array& output) {
  return output.size() * sizeOf(output.type()) >= streamedBytes && input.storage() != output.storage();
}

/// As the function below. False, with nothing done, where the lines do not suit the lanes.
template <class In, class Out>
bool transformManyLines(FftKind kind, const Array& input, const MutableArray& output, double scale,
                        const Progress& progress) {
  using Real = RealOf<Out>;
  constexpr bool complex = std::is_same_v<In, Out>;
  const Array& samples = isComplexElement<In> ? Array(output) : input;
  const std::int64_t length = samples.extent(-1);
  if (!complex && (length % 2 != 0 || samples.stride(-1) != 1)) return false;
  const std::int64_t pairs = complex ? length : length / 2;
  const auto plan = samples.size() / length >= 2 * linesInLanes<Real> ? LanePlan<Real>::of(pairs) : nullptr;
  if (!plan) return false;
  // Rows are fetched while those before are computed, so they come in long runs.
  const bool areRows = input.stride(-1) == 1 && output.stride(-1) == 1;
  const std::int64_t block =
      areRows ? std::clamp<std::int64_t>(samples.size() / length / linesInLanes<Real> / (4 * threadCount()),
                                         1, std::max<std::int64_t>(16, 8192 / pairs)) *
                    linesInLanes<Real>
              : linesPerGather(pairs, 2 * sizeof(Real));
  const bool streamed = isStreamed(input, output);
  forEachRun(output, {input}, {.coreRank = 1, .work = 2 * length, .longestRun = block}, progress,
             [&](const Run& run) {
               plan->run(kind, Lines<In>{run.start<In>(1), run.strides[1], input.stride(-1)},
                         input.extent(-1), Lines<Out>{run.start<Out>(0), run.strides[0], output.stride(-1)},
                         run.count, static_cast<Real>(scale), streamed);
             });
  return true;
}

/// Transforms the last axis. `input` and `output` may be the same array. A one-sided input that is one bin
/// short has its Nyquist bin in the imaginary part of its first.
template <class In, class Out>
void transformWholeLines(FftKind kind, const Array& input, const MutableArray& output, double scale,
                         const Progress& progress) {
  if (transformManyLines<In, Out>(kind, input, output, scale, progress)) return;
  Side source(input);
  const Side target(output);
  source.direct &= kind != FftKind::complexToReal && input.storage() != output.storage();
  const std::int64_t length = std::max(source.length, target.length);
  if (kind == FftKind::complexToReal) source.pitch = pitchFor(length / 2 + 1, sizeof(In));
  const std::int64_t lines = output.size() / target.length;
  std::int64_t block = divideRoundingUp(bytesPerBlock, bytesFor<In>(source.length));
  if (source.stride != 1 || target.stride != 1) {
    block = std::max(block, linesPerGather(length, std::min(sizeof(In), sizeof(Out))));
  }
  const int threads = length >= threadedLength && lines < threadCount() ? threadCount() : 1;

  const bool streamed = target.stride == 1 && isStreamed(input, output);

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
    const std::int64_t inputBytes = source.direct ? 0 : bytesFor<In>(run.count * source.pitch);
    const Buffer scratch(inputBytes + (target.direct ? 0 : bytesFor<Out>(run.count * target.pitch)));
    const Lines<In> given{run.start<In>(1), run.strides[1], source.stride};
    const Lines<Out> wanted{run.start<Out>(0), run.strides[0], target.stride};
    const Lines<In> from = source.direct ? given : Lines<In>{scratch.data<In>(), source.pitch, 1};
    const Lines<Out> to =
        target.direct ? wanted
                      : Lines<Out>{reinterpret_cast<Out*>(scratch.data() + inputBytes), target.pitch, 1};

    if (!source.direct) copyLines(given, from, run.count, source.length, 1);
    if constexpr (!isComplexElement<Out>) {
      // A real signal has no imaginary part in these bins, and NumPy ignores any that is given.
      for (std::int64_t line = 0; line < run.count; ++line) {
        In* bins = from.start + line * from.distance;
        if (length % 2 == 0)
          bins[length / 2] = source.length > length / 2 ? bins[length / 2].real() : bins[0].imag();
        bins[0].imag(0);
      }
    }
    planOf(run.count, from.distance, to.distance)->execute(from.start, to.start);
    if (!target.direct || scale != 1)
      copyLines(to, wanted, run.count, target.length, static_cast<RealOf<Out>>(scale),
                streamed && !target.direct);
  });
}

/// A real array as complex pairs along `axis`, if it has enough of them and its layout allows.
std::optional<MutableArray> asPairs(const MutableArray& array, int axis) {
  constexpr std::int64_t shortest = 16;
  Layout layout = array.layout();
  if (layout.shape[axis] < shortest || layout.shape[axis] % 2 != 0 || layout.strides[axis] != 1)
    return std::nullopt;
  layout.shape[axis] /= 2;
  layout.strides[axis] = 2;
  const auto isOdd = [](std::int64_t count) { return count % 2 != 0; };
  if (isOdd(layout.offset) || std::ranges::any_of(layout.strides, isOdd)) return std::nullopt;
  layout.offset /= 2;
  for (std::int64_t& stride : layout.strides) stride /= 2;
  return MutableArray(array.storage(), complexType(array.type()), layout);
}

template <class Real>
void transformAxes(const FftRequest& request, const Array& input, const MutableArray& output,
                   const Progress& progress) {
  using Complex = std::complex<Real>;
  const auto passes = static_cast<double>(request.axes.size());
  double done = 0;
  const auto pass = [&](FftKind kind, int axis, const Array& from, const MutableArray& to) {
    const auto kernel = kind == FftKind::realToComplex   ? transformWholeLines<Real, Complex>
                        : kind == FftKind::complexToReal ? transformWholeLines<Complex, Real>
                                                         : transformWholeLines<Complex, Complex>;
    ++done;
    const Array source = from.withAxisMoved(axis, -1);
    const MutableArray target = to.withAxisMoved(axis, -1);
    const double scale = done == passes ? request.scale : 1;
    const Progress part = progress.part((done - 1) / passes, done / passes);
    if (!transformLongLines(kind, source, target, scale, part)) kernel(kind, source, target, scale, part);
  };

  const int last = request.axes.back();
  const AxisList others(request.axes.rbegin() + 1, request.axes.rend());
  if (request.kind != FftKind::complexToReal) {
    pass(request.kind, last, input, output);
    const FftKind kind = request.kind == FftKind::inverse ? FftKind::inverse : FftKind::forward;
    for (const int axis : others) pass(kind, axis, output, output);
  } else if (others.empty()) {
    pass(request.kind, last, input, output);
  } else if (const auto pairs = asPairs(output, last)) {
    // The output has room for all bins but the last, of which only the real part counts in the end.
    const std::int64_t half = pairs->extent(last);
    const MutableArray nyquist = allocateOnHost(withExtent(input.shape(), last, 1), input.type());
    transformAxes<Real>({FftKind::inverse, others}, input.sliced(last, half, 1), nyquist, progress.quiet());
    for (const int axis : others)
      pass(FftKind::inverse, axis, done == 0 ? input.sliced(last, 0, half) : Array(*pairs), *pairs);
    copyOnHost(nyquist.parts().selected(-1, 0), output.sliced(last, 1, 1), progress.quiet());
    pass(request.kind, last, *pairs, output);
  } else {
    const MutableArray between = allocateOnHost(input.shape(), input.type());
    for (const int axis : others) pass(FftKind::inverse, axis, done == 0 ? input : Array(between), between);
    pass(request.kind, last, between, output);
  }
}

/// The slowest axis of the result, if the passes along two or more others can be made on slabs across it that
/// stay in the cache. That axis may be the last one to be transformed.
std::optional<int> slabAxis(const FftRequest& request, const MutableArray& output) {
  constexpr std::int64_t mostSlabBytes = 2 << 20;
  const std::int64_t bytes = output.size() * sizeOf(output.type());
  int axis = 0;
  while (axis + 1 < output.rank() && output.extent(axis) == 1) ++axis;
  const auto own = std::ranges::count(request.axes, axis);
  const bool suits = std::ssize(request.axes) - own >= 2 && bytes > cachedBytes &&
                     bytes / output.extent(axis) <= mostSlabBytes &&
                     (own == 0 || (request.axes[0] == axis && request.kind != FftKind::complexToReal));
  return suits ? std::optional(axis) : std::nullopt;
}

}  // namespace

void CpuBackend::runFft(const FftRequest& request, const Array& input, const MutableArray& output,
                        const Progress& progress) const {
  const bool single = realType(output.type()) == DType::float32;
  const auto transform = single ? transformAxes<float> : transformAxes<double>;
  const std::optional<int> axis = slabAxis(request, output);
  if (!axis) return transform(request, input, output, progress);
  FftRequest within = request;
  const bool remains = std::erase(within.axes, *axis) > 0;
  const std::int64_t slabs =
      divideRoundingUp(8 * bytesPerBlock * output.extent(*axis), output.size() * sizeOf(output.type()));
  parallelForBlocks(output.extent(*axis), slabs, progress.part(0, remains ? 0.6 : 1),
                    [&](std::int64_t first, std::int64_t count) {
                      withoutHelpers([&] {
                        transform(within, input.sliced(*axis, first, count),
                                  output.sliced(*axis, first, count), progress.quiet());
                      });
                    });
  if (remains)
    transform({request.kind == FftKind::inverse ? FftKind::inverse : FftKind::forward, {*axis}}, output,
              output, progress.part(0.6, 1));
}

}  // namespace td
