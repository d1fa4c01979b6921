#include <cmath>
#include <numbers>

#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/sliding.h"
#include "engine/ops/spectral/averaging.h"

namespace td {
namespace {

/// For each line, a filter as long as a segment whose gain is one over the root of `densities`, which are
/// two-sided and in the order of the FFT.
Array whiteningWeights(const Algebra& algebra, const Segments& segments, const Array& densities) {
  const std::int64_t size = segments.size;
  const Array amplitudes =
      algebra.map(Unary::sqrt, algebra.map(Binary::multiply, densities, segments.oneSided ? 2.0 : 1.0));
  const Array gains = algebra.ratioOrZero(algebra.filled({}, amplitudes.type(), 1), amplitudes);
  const Array wrapped = linesOfTransform(
      algebra.backend, algebra.backend.load(gains, complexType(segments.type), algebra.quiet), size,
      segments.type, 1 / static_cast<double>(size), algebra.quiet);
  std::vector<double> hann(size);
  for (std::int64_t index = 0; index < size; ++index) {
    const std::int64_t lag = index - size / 2;
    hann[index] =
        std::pow(std::cos(std::numbers::pi * static_cast<double>(lag) / static_cast<double>(size)), 2);
  }
  const Array taper = algebra.backend.load(arrayOf(hann), segments.type, algebra.quiet);
  Array response = algebra.map(
      Binary::multiply, taper,
      shifted(algebra.backend, wrapped, segments.type, {wrapped.rank() - 1}, false, algebra.quiet));
  // The estimate has left out the mean, so the filter must too.
  if (segments.oneSided) {
    const Array offset = algebra.map(Binary::divide, algebra.reduce(Reduction::sum, response),
                                     algebra.reduce(Reduction::sum, taper));
    response =
        algebra.map(Binary::subtract, response, algebra.map(Binary::multiply, offset.withNewAxis(-1), taper));
  }
  return response.flipped(-1);
}

/// Where the filter reaches beyond the record, the strong tones that it stops elsewhere ring through it. They
/// would pass for an event.
Array slidAndFaded(const Algebra& algebra, const Array& lines, DType type, Sliding sliding) {
  const auto slider = std::make_shared<const Slider>(std::move(sliding), algebra.wide(type));
  const std::int64_t length = lines.extent(-1);
  return alongLines(algebra, lines, length, type, slider->reach(), [=](const LineBlock& block) {
    std::vector<double> gains(block.span.size(), 1);
    const std::int64_t reach = slider->reach().samples;
    for (std::int64_t place = block.span.first; place < block.span.end; ++place) {
      const auto inside =
          static_cast<double>(std::min(place, length - 1 - place)) / static_cast<double>(reach);
      if (inside < 1) gains[place - block.span.first] = std::pow(std::sin(inside * std::numbers::pi / 2), 2);
    }
    const Algebra& own = block.algebra;
    const Array sums = slider->over(block).sums;
    block.write(own.map(Binary::multiply, sums, own.backend.load(arrayOf(gains), sums.type(), own.quiet)));
  });
}

struct Whiten : Recipe, Segmenting {
  void declare(Declaration& d) override {
    d.about("whiten", "Whiten", "Signal", "whitened",
            "The signal over its own amplitude spectral density, so that its Welch spectrum is 1 throughout. "
            "Half a segment at each end fades.");
    d.alsoCalled({"prewhiten", "equalize", "flatten the spectrum"});
    d.parameter(size, "nperseg", "Segment", "Of the estimate, as in welch. The filter is as long.")
        .atLeast(4)
        .in(Quantity::samples);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.streams();
  }

  Plan plan(const Request& request) override {
    if (AxisSetting along = axis; !size && Signals(request.inputs, along).length() < 32) size = 4;
    Segments segments(request, *this);
    Description output = segments.describe(request);
    output.unit = frequencyUnit(segments.sampled[0]).power(0.5);
    Kind().writeTo(output);
    // Its purpose is a spectrum of great range.
    segments.type = promote(segments.type, request.backend.widestReal());
    return {
        output, [=](const Call& call) {
          const Call estimating{call, call.arrays, call.outputs,
                                call.progress.part(0, call.outputs[0].isLazy ? 1 : 0.5)};
          const SegmentSpectra spectra(estimating, segments, segments.lines(call));
          const Array densities = averaged(estimating, segments, Average::mean, powersOf(spectra),
                                           [](const std::vector<Array>& averages) { return averages; })[0];
          const Algebra algebra(call);
          const std::int64_t before = segments.size - 1 - segments.size / 2;
          const Array weights = whiteningWeights(algebra, segments, densities);
          return segments.arranged(slidAndFaded(algebra, segments.lines(call), call.outputs[0].type,
                                                {weights, before, Edge::pointMirrored, 1, AtGaps::bridged}));
        }};
  }
};

const Family whitening(55, [](OperationRegistry& registry) { registry.add(operationOf<Whiten>()); });

}  // namespace
}  // namespace td
