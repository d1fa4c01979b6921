// Transforms go one axis at a time. A short line is transformed in workgroup memory, a long one as a matrix
// of short ones, and one whose length has a large prime factor as a convolution, by Bluestein's method.
#include <bit>

#include "plugins/webgpu/backend/fft_tables.h"
#include "plugins/webgpu/backend/webgpu_backend.h"

namespace td::webgpu {
namespace {

// A stage costs its radix for each point, so beyond this a convolution is cheaper.
constexpr std::int64_t largestRadix = 31;
constexpr std::int64_t mostLinesPerGroup = 64;

bool hasSmallFactors(std::int64_t length) {
  for (std::int64_t factor = 2; factor <= largestRadix; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// The points that a workgroup can hold twice, beside a place and a peak for each line.
std::int64_t capacityFor(const Limits& limits) {
  const auto points = static_cast<std::uint64_t>((limits.storage - 20 * mostLinesPerGroup) / 16);
  return std::min<std::int64_t>(static_cast<std::int64_t>(std::bit_floor(points)), 2048);
}

/// The last axis as `rows` × the rest.
template <class View>
View asMatrix(const View& lines, std::int64_t rows) {
  const std::int64_t columns = lines.extent(-1) / rows;
  return lines.segmented(columns, columns);
}

struct Pass {
  bool inverse = false;
  double scale = 1;
  /// Of the output's shape. The inverse uses their conjugates.
  std::optional<Array> weights = {};
  bool fromHalfSpectrum = false;
};

/// Each function transforms the last axis. Either side may be real, and they may be the same array.
class Transformer {
 public:
  explicit Transformer(const WebGpuBackend& backend)
      : backend_(backend), capacity_(capacityFor(backend.limits())) {}

  void transform(FftKind kind, const Array& input, const MutableArray& output, double scale,
                 const Progress& progress) const {
    const bool toReal = kind == FftKind::complexToReal;
    const Pass pass{
        .inverse = toReal || kind == FftKind::inverse, .scale = scale, .fromHalfSpectrum = toReal};
    const std::int64_t length = std::max(input.extent(-1), output.extent(-1));
    const bool direct = hasSmallFactors(length);
    if (direct && length <= capacity_) return inWorkgroups(pass, input, output, progress);

    const auto padded =
        direct ? length
               : static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * length - 1)));
    const std::int64_t lines = output.size() / output.extent(-1);
    if (lines > 1 && lines > backend_.scratchBytes() / (padded * sizeOf(DType::complex64))) {
      const int axis = firstLongAxis(output);
      return forEachHalf(
          output.extent(axis), progress, [&](std::int64_t first, std::int64_t count, const Progress& part) {
            transform(kind, input.sliced(axis, first, count), output.sliced(axis, first, count), scale, part);
          });
    }

    const Progress quiet = progress.quiet();
    const bool cropped = kind == FftKind::realToComplex;
    const Array source = toReal ? wholeSpectrum(input, length, quiet) : input;
    const MutableArray result = cropped ? scratch(input.shape()) : output;
    if (direct) {
      inPasses({pass.inverse, scale}, source, result, progress);
    } else {
      byConvolution(pass, padded, source, result, progress);
    }
    if (!cropped) return;
    backend_.copy(result.sliced(-1, 0, output.extent(-1)), output, quiet);
    clearRealBins(output, length, quiet);
  }

 private:
  MutableArray scratch(const Shape& shape) const { return backend_.allocate(shape, DType::complex64); }

  /// A real signal has no imaginary part at zero, nor at the Nyquist frequency of an even length.
  void clearRealBins(const MutableArray& spectrum, std::int64_t length, const Progress& progress) const {
    backend_.fill(spectrum.sliced(-1, 0, length % 2 == 0 ? 2 : 1, length / 2).parts().selected(-1, 1), 0,
                  progress);
  }

  Array wholeSpectrum(const Array& half, std::int64_t length, const Progress& progress) const {
    const MutableArray whole = scratch(withExtent(half.shape(), -1, length));
    const std::int64_t mirrored = length - half.extent(-1);
    backend_.copy(half, whole.sliced(-1, 0, half.extent(-1)), progress);
    backend_.map(Unary::conjugate, half.sliced(-1, 1, mirrored), whole.sliced(-1, length - 1, mirrored, -1),
                 progress);
    clearRealBins(whole, length, progress);
    return whole;
  }

  void inWorkgroups(const Pass& pass, const Array& input, const MutableArray& output,
                    const Progress& progress) const {
    const std::int64_t length = std::max(input.extent(-1), output.extent(-1));
    const Array roots =
        rootsOfUnity(backend_, length, progress.quiet()).broadcastTo(withExtent(input.shape(), -1, length));
    const std::string sizes =
        fmt::format("const CAPACITY = {}u;\nconst MOST_LINES = {}u;\n", capacity_, mostLinesPerGroup);
    backend_.launch({.shader = {"fft", sizes + pairConversions(input.type(), output.type())},
                     .output = output,
                     .inputs = {input, roots, pass.weights.value_or(roots)},
                     .rank = output.rank() - 1,
                     .numbers = {pass.inverse, std::bit_cast<std::int32_t>(static_cast<float>(pass.scale)),
                                 pass.weights.has_value(), pass.fromHalfSpectrum},
                     .itemsPerGroup = std::min(capacity_ / length, mostLinesPerGroup)},
                    progress);
  }

  /// Down the columns of the line as a matrix, then along its rows into the columns of the output, which
  /// leaves the bins in order.
  void inPasses(const Pass& pass, const Array& input, const MutableArray& output,
                const Progress& progress) const {
    const std::int64_t length = input.extent(-1);
    if (length <= capacity_) return inWorkgroups(pass, input, output, progress);
    // A workgroup takes at least four columns, so that it reads runs of memory.
    std::int64_t rows = capacity_ / 4;
    while (length % rows != 0 || rows * rows > length) --rows;
    const std::int64_t columns = length / rows;

    const Array matrix = asMatrix(input, rows);
    const MutableArray between = scratch(matrix.shape());
    const Array turns = twiddles(backend_, rows, columns, progress.quiet()).broadcastTo(matrix.shape());
    // The scale comes first, so that nothing overflows on the way to a result that does not.
    inWorkgroups({pass.inverse, pass.scale, turns.transposed()}, matrix.transposed(), between.transposed(),
                 progress.part(0, 0.5));
    Pass rest{pass.inverse};
    if (pass.weights) rest.weights = asMatrix(*pass.weights, columns).transposed();
    inPasses(rest, between, asMatrix(output, columns).transposed(), progress.part(0.5, 1));
  }

  void byConvolution(const Pass& pass, std::int64_t padded, const Array& input, const MutableArray& output,
                     const Progress& progress) const {
    const Progress quiet = progress.quiet();
    const std::int64_t length = input.extent(-1);
    const MutableArray signal = scratch(withExtent(input.shape(), -1, padded));
    const MutableArray start = signal.sliced(-1, 0, length);
    const Array turns = chirp(backend_, length, pass.inverse, quiet).broadcastTo(input.shape());
    const Array filter =
        chirpFilter(backend_, length, padded, pass.inverse, quiet).broadcastTo(signal.shape());

    backend_.fill(signal.sliced(-1, length, padded - length), 0, quiet);
    backend_.evaluate(
        isComplex(input.type()) ? "complex64_multiply(a, b)" : "complex64_multiply(vec2(a, 0u), b)",
        {input, turns}, start, quiet);
    inPasses({.scale = pass.scale, .weights = filter}, signal, signal, progress.part(0, 0.5));
    inPasses({.inverse = true}, signal, signal, progress.part(0.5, 1));
    backend_.evaluate(isComplex(output.type()) ? "complex64_multiply(a, b)" : "complex64_multiply(a, b).x",
                      {start, turns}, output, quiet);
  }

  const WebGpuBackend& backend_;
  std::int64_t capacity_;
};

}  // namespace

void WebGpuBackend::runFft(const FftRequest& request, const Array& input, const MutableArray& output,
                           const Progress& progress) const {
  // The real axis comes first from a real signal, and last on the way to one.
  const bool toReal = request.kind == FftKind::complexToReal;
  const AxisList order = toReal ? request.axes : AxisList(request.axes.rbegin(), request.axes.rend());
  const FftKind others = toReal || request.kind == FftKind::inverse ? FftKind::inverse : FftKind::forward;
  const MutableArray between = toReal && order.size() > 1 ? allocate(input.shape(), input.type()) : output;
  const auto share = [&](std::size_t passes) {
    return static_cast<double>(passes) / static_cast<double>(order.size());
  };
  for (std::size_t index = 0; index < order.size(); ++index) {
    const int axis = order[index];
    const Array from = index == 0 ? input : Array(between);
    const MutableArray& to = index + 1 == order.size() ? output : between;
    Transformer(*this).transform(axis == request.axes.back() ? request.kind : others,
                                 from.withAxisMoved(axis, -1), to.withAxisMoved(axis, -1),
                                 index == 0 ? request.scale : 1,
                                 progress.part(share(index), share(index + 1)));
  }
}

}  // namespace td::webgpu
