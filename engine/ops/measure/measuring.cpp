#include "engine/ops/measure/measuring.h"

#include <algorithm>

#include "engine/base/parallel_blocks.h"
#include "engine/device/device.h"
#include "engine/operation/execution.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

void visitStretches(const Array& lines, std::int64_t firstLine, const Progress& progress,
                    const StretchVisitor& visit) {
  constexpr std::int64_t perRead = 1 << 20;
  constexpr std::int64_t mostTogether = 64;
  const std::int64_t count = lineCount(lines);
  const std::int64_t length = lines.extent(-1);
  if (lines.size() == 0) return;
  if (count > mostTogether && lines.size() > perRead) {
    if (lines.extent(0) == 1) return visitStretches(lines.selected(0, 0), firstLine, progress, visit);
    const Array half = lines.sliced(0, 0, lines.extent(0) / 2);
    visitStretches(half, firstLine, progress.part(0, 0.5), visit);
    return visitStretches(lines.sliced(0, half.extent(0), lines.extent(0) - half.extent(0)),
                          firstLine + lineCount(half), progress.part(0.5, 1), visit);
  }
  const Algebra host(backendNamed(hostDevice), progress);
  for (std::int64_t first = 0; first < length; first += perRead / count) {
    const std::int64_t taken = std::min(perRead / count, length - first);
    const Array part = lines.sliced(-1, first, taken);
    const Array block = host.backend.loadPacked(
        isComplex(part.type()) ? host.map(Unary::absolute, part) : part, DType::float64, host.quiet);
    parallelForBlocks(count, divideRoundingUp(1 << 14, taken), host.quiet,
                      [&](std::int64_t from, std::int64_t some) {
                        for (std::int64_t line = from; line < from + some; ++line)
                          visit(firstLine + line, first,
                                {block.data<double>() + line * taken, static_cast<std::size_t>(taken)});
                      });
    progress.report(static_cast<double>(first + taken) / static_cast<double>(length));
  }
}

/// The same sums about a centre that lies `shift` below the mean, by the binomial theorem.
Moments about(Moments sums, long double shift) {
  const long double own = shift * shift * sums.count;
  sums.fourth += shift * (4 * sums.third + shift * (6 * sums.second + own));
  sums.third += shift * (3 * sums.second + own);
  sums.second += own;
  return sums;
}

}  // namespace

std::int64_t lineCount(const Array& lines) {
  return elementCount(withExtent(lines.shape(), -1, 1));
}

void forEachStretch(const Array& lines, const Progress& progress, const StretchVisitor& visit) {
  visitStretches(lines, 0, progress, visit);
}

void Moments::add(std::span<const double> samples) {
  Moments part{.least = HUGE_VAL, .most = -HUGE_VAL};
  long double sum = 0;
  std::int64_t finite = 0;
  for (const double sample : samples) {
    if (!std::isfinite(sample)) continue;
    sum += sample;
    ++finite;
    part.least = std::min(part.least, sample);
    part.most = std::max(part.most, sample);
  }
  if (finite == 0) return;
  part.count = finite;
  part.mean = part.least == part.most ? part.least : sum / part.count;
  // In extended precision, whose range holds the fourth power of any sample.
  for (const double sample : samples) {
    if (!std::isfinite(sample)) continue;
    const long double deviation = sample - part.mean;
    const long double square = deviation * deviation;
    part.second += square;
    part.third += square * deviation;
    part.fourth += square * square;
  }
  const long double centre =
      count == 0 ? part.mean : mean + (part.mean - mean) * part.count / (count + part.count);
  const Moments one = about(*this, mean - centre);
  const Moments other = about(part, part.mean - centre);
  *this = {count + part.count,        centre,
           one.second + other.second, one.third + other.third,
           one.fourth + other.fourth, std::fmin(least, part.least),
           std::fmax(most, part.most)};
}

std::vector<Moments> momentsOf(const Array& lines, const Progress& progress) {
  std::vector<Moments> moments(lineCount(lines));
  forEachStretch(lines, progress, [&](std::int64_t line, std::int64_t, std::span<const double> samples) {
    moments[line].add(samples);
  });
  return moments;
}

void warnOfLeftOut(const Call& call, const Signals& signals, const std::vector<Moments>& moments) {
  double missing = 0;
  for (const Moments& each : moments) missing += static_cast<double>(signals.length() - each.count);
  warnOfNonFiniteSamples(call, missing, "and left out");
}

Description describeFigure(const Request& request, const Signals& signals, double exponent) {
  Description output = derivedFrom(request.inputs[0], DType::float64);
  output.axes = signals.batch.axes;
  output.attributes.erase("carrier");
  raiseUnit(output, Description(output), exponent);
  return output;
}

Description describeFigure(const Signals& signals, Unit unit, Kind kind) {
  Description output{.axes = signals.batch.axes, .unit = std::move(unit)};
  for (Axis& axis : output.axes) axis.units = nullptr;
  kind.writeTo(output);
  return output;
}

std::vector<Array> figuresOf(const Call& call, const std::vector<std::vector<double>>& values) {
  std::vector<Array> arrays;
  arrays.reserve(values.size());
  for (const std::vector<double>& each : values)
    arrays.push_back(arrayOf(each).reshaped(call.outputs[arrays.size()].shape()));
  return arrays;
}

void requireSome(const Call& call, const std::vector<char>& succeeded, const std::string& reason) {
  const auto failed = std::ranges::count(succeeded, 0);
  if (failed == 0) return;
  if (failed == std::ssize(succeeded)) throw InputError("{}", reason);
  call.progress.warn(Code::leftOut, fmt::format("{} of the {} lines {} NaN: {}", failed, succeeded.size(),
                                                failed == 1 ? "gives" : "give", reason));
}

void requireWaveform(const Request& request, const Signals& signals, bool inSeconds) {
  if (request.inputs[0].isLevel() || signals.sampled[0].isFrequency())
    throw InputError("needs the waveform, and this is {}",
                     request.inputs[0].isLevel() ? "in decibels" : "a spectrum");
  if (isComplex(signals.type)) throw InputError("needs real samples; take real, or demodulate");
  if (inSeconds && !signals.sampled[0].unit.inSeconds())
    throw InputError(settledBy("fs"), "needs an axis of time; give fs, or calibrate it");
}

std::vector<Tensor> appliedToLines(const char* operation, const Array& lines, Axis axis, Arguments arguments,
                                   const Progress& progress) {
  Description description = Tensor(lines).description();
  description.axes.back() = std::move(axis);
  arguments["axis"] = lines.rank() - 1;
  return execute(operationNamed(operation), {Tensor(lines, description)}, arguments, {}, progress);
}

}  // namespace td
