// Thomson's spectrum, under Slepian's tapers.
#include <cmath>
#include <numbers>

#include "engine/base/machine/openblas.h"
#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/device/device.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/spectral/averaging.h"

namespace td {
namespace {

/// (count, length), each of norm 1: the leading eigenvectors of Slepian's (1978) tridiagonal matrix. `half`
/// is half of their bandwidth, as a fraction of the rate.
Array slepianTapers(int length, int count, double half) {
  const Reservation room(bytesFor<double>(32 * std::int64_t{length}));
  std::vector<double> diagonal(length);
  std::vector<double> beside(length);
  for (int index = 0; index < length; ++index) {
    diagonal[index] = std::pow((length - 1) / 2.0 - index, 2) * std::cos(2 * std::numbers::pi * half);
    beside[index] = (index + 1.0) * (length - 1 - index) / 2;
  }
  const MutableArray tapers = allocateOnHost({count, length}, DType::float64);
  std::vector<double> values(length);
  std::vector<int> support(2 * static_cast<std::size_t>(length));
  int found = 0;
  const int status = TD_OPENBLAS(LAPACKE_dstevr)(
      LAPACK_COL_MAJOR, 'V', 'I', length, diagonal.data(), beside.data(), 0, 0, length - count + 1, length, 0,
      &found, values.data(), tapers.data<double>(), length, support.data());
  if (status != 0 || found != count) throw LinAlgError("the tapers did not converge");
  return tapers.flipped(0);
}

/// The share of each taper's energy that lies within its band, from its correlation with itself.
std::vector<double> concentrationsOf(const Algebra& host, const Array& tapers, double half) {
  const std::int64_t length = tapers.extent(1);
  const std::int64_t padded = quickLength(2 * length);
  const Array powers = host.map(Unary::absoluteSquared,
                                transformOfLines(host.backend, tapers, padded, DType::float64, host.quiet));
  const Array correlations =
      linesOfTransform(host.backend, host.backend.load(powers, DType::complex128, host.quiet), padded,
                       DType::float64, 1 / static_cast<double>(padded), host.quiet);
  std::vector<double> kernel(length, 2 * half);
  for (std::int64_t lag = 1; lag < length; ++lag) {
    const double angle = std::numbers::pi * static_cast<double>(lag);
    kernel[lag] = 2 * std::sin(2 * half * angle) / angle;
  }
  return host.values(host.reduce(
      Reduction::sum, host.map(Binary::multiply, correlations.sliced(1, 0, length), arrayOf(kernel))));
}

struct Multitaper : Recipe, Segmenting {
  double product = 4;
  std::optional<std::int64_t> count;

  void declare(Declaration& d) override {
    d.about("multitaper", "Multitaper spectrum", "Transform/Other spectra", "psd",
            "The power spectral density as the mean under Slepian's tapers: steady like Welch's, without "
            "cutting a short record up.");
    d.alsoCalled({"Thomson", "DPSS", "pmtm"});
    d.parameter(product, "nw", "Time-bandwidth", "A tone is spread over this many bins to each side.")
        .positive();
    d.parameter(count, "tapers", "Tapers", "By default 2·nw − 1.").atLeast(1).atMost(256).folded();
    d.parameter(size, "nperseg", "Segment",
                "Longer records are averaged, without overlap. By default all samples, up to 262144.")
        .atLeast(2)
        .atMost(1 << 22)
        .in(Quantity::samples)
        .folded();
    declareTrend(d);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.plot("result", {{"y_scale", "db"}});
  }

  Plan plan(const Request& request) override {
    AxisSetting along = axis;
    const std::int64_t length = Signals(request.inputs, along).length();
    // Equal segments, so that nearly every sample counts.
    if (!size) size = length / divideRoundingUp(length, 1 << 18);
    window = "boxcar";
    overlap = 0;
    const Segments segments(request, *this);
    const double half = product / static_cast<double>(segments.size);
    if (half >= 0.5 || product < 1 || product > 128)
      throw InputError(concerning("nw"), "must be from 1 to 128, and under half of the {} samples",
                       segments.size);
    const std::int64_t tapers = count.emplace(count.value_or(static_cast<std::int64_t>(2 * product) - 1));
    if (static_cast<double>(tapers) > 2 * product)
      throw InputError(concerning("tapers"), "those beyond 2·nw lie outside the band");
    Description output = describePower(request, segments);
    output.attributes = overlaid(output.attributes, {{"window", Value::List{"dpss", product}},
                                                     {"averages", tapers * segments.count},
                                                     {"freedom", 2 * tapers * segments.count},
                                                     {"enbw", static_cast<double>(tapers) * segments.rate() /
                                                                  static_cast<double>(segments.size)}});
    return {output, [=](const Call& call) {
              const Algebra algebra(call);
              const Array plain =
                  slepianTapers(static_cast<int>(segments.size), static_cast<int>(tapers), half);
              const Algebra host(backendNamed(hostDevice), call.progress);
              call.findings["concentrations"] = Value::listOf(concentrationsOf(host, plain, half));
              const Array scaled = call.backend.load(
                  host.map(Binary::divide, plain, std::sqrt(static_cast<double>(tapers) * segments.rate())),
                  segments.type, algebra.quiet);
              const SegmentSpectra reader(call, segments, segments.lines(call));
              const auto terms = [&](std::int64_t first, std::int64_t some, bool /*mayPool*/) {
                const MutableArray frames = algebra.copy(reader.frames(first, some));
                if (segments.trend != Trend::none)
                  removeTrend(call.backend, frames, frames,
                              segments.trend == Trend::linear ? std::optional(Axis{.size = segments.size})
                                                              : std::nullopt,
                              algebra.quiet);
                const MutableArray sum =
                    algebra.filled(withExtent(frames.shape(), -1, segments.bins()), realType(segments.type));
                for (std::int64_t taper = 0; taper < tapers; ++taper) {
                  const Array bins = transformOfLines(
                      call.backend, algebra.map(Binary::multiply, frames, scaled.selected(0, taper)),
                      segments.size, segments.type, algebra.quiet);
                  call.backend.map(Binary::add, sum, algebra.map(Unary::absoluteSquared, bins), sum,
                                   algebra.quiet);
                }
                return std::vector<Array>{sum};
              };
              std::vector<Array> results =
                  averaged(call, segments, Average::mean, terms, [&](const std::vector<Array>& means) {
                    return std::vector{asOutput(call, segments, means[0], 2)};
                  });
              requireWholeSegment(call, results[0]);
              return results;
            }};
  }
};

const Family multitapers(14, [](OperationRegistry& registry) { registry.add(operationOf<Multitaper>()); });

}  // namespace
}  // namespace td
