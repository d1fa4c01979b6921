#include <cmath>

#include "engine/base/parallel.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/measure/measuring.h"
#include "engine/ops/spectral/averaging.h"

namespace td {
namespace {

struct Cepstrum : Recipe, Segmenting {
  Cepstrum() { window = "boxcar"; }

  void declare(Declaration& d) override {
    d.about("cepstrum", "Cepstrum", "Transform/Other spectra", "cepstrum",
            "The real cepstrum, which is the inverse transform of the logarithm of |FFT|, up to half of the "
            "record. An echo, or a family of "
            "harmonics or sidebands, shows as a peak at its period.");
    d.alsoCalled({"quefrency", "rceps", "echo"});
    declareWindow(d, window);
    d.parameter(size, "nperseg", "Segment",
                "The powers of a longer record's segments are averaged first. By default all samples, up to "
                "4194304.")
        .atLeast(2)
        .in(Quantity::samples);
    declareAxis(d, axis);
    declareRate(d, rate);
    // The first values hold the level and the slope of the spectrum, and would dwarf the rest.
    d.plotWith("result", [](const Description& data, const std::vector<Description>&) -> Arguments {
      constexpr std::int64_t skipped = 16;
      const auto along = std::ranges::find(data.axes, "quefrency", &Axis::name);
      if (along == data.axes.end() || along->size < 4 * skipped) return {};
      return {{"x_range", Value::List{along->coordinate(skipped), along->coordinate(along->size - 1)}},
              {"y_label", "cepstrum"}};
    });
  }

  Plan plan(const Request& request) override {
    AxisSetting along = axis;
    if (!size) size = std::min<std::int64_t>(Signals(request.inputs, along).length(), 1 << 22);
    trend = Trend::none;
    const Segments segments(request, *this);
    requireWaveform(request, segments, false);
    const Axis& time = segments.sampled[0];
    Description output = describeFigure(segments, {}, Kind::factor());
    output.type = segments.type;
    output.axes.insert(output.axes.begin() + segments.position,
                       {.name = output.unusedAxisName("quefrency"),
                        .size = segments.bins(),
                        .unit = time.unit,
                        .spacing = std::abs(time.samplingInterval())});
    return {
        output, [=](const Call& call) {
          const Algebra algebra(call);
          const SegmentSpectra spectra(call, segments, segments.lines(call));
          const double divisor = windowDivisor(segments.window.weights(segments.size), true, segments.rate());
          std::vector<Array> results = averaged(
              call, segments, Average::mean, powersOf(spectra), [&](const std::vector<Array>& means) {
                // What lies beneath the rounding of the highest bin may be 0, which has no logarithm.
                const Array sizes = algebra.map(Unary::sqrt, means[0]);
                const Array floor = algebra.map(Binary::multiply, algebra.reduce(Reduction::maximum, sizes),
                                                epsilonOf(segments.type));
                const Array logarithms = algebra.map(
                    Binary::add,
                    algebra.map(Unary::log, algebra.map(Binary::maximum, sizes, floor.withNewAxis(-1))),
                    std::log(divisor));
                const Array whole = linesOfTransform(
                    call.backend, call.backend.load(logarithms, complexType(segments.type), algebra.quiet),
                    segments.size, segments.type, 1 / static_cast<double>(segments.size), algebra.quiet);
                return std::vector{segments.arranged(algebra.copy(whole.sliced(-1, 0, segments.bins())))};
              });
          requireWholeSegment(call, results[0]);
          return results;
        }};
  }
};

const Family cepstra(17, [](OperationRegistry& registry) { registry.add(operationOf<Cepstrum>()); });

}  // namespace
}  // namespace td
