#include "engine/ops/measure/bin_powers.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/window.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

constexpr std::int64_t longestFrame = 1 << 21;

/// A density has its frequency's symbols an odd number of times, whatever was squared: V²/Hz, or µm³ along
/// µm.
bool isPer(const Unit& square, const Unit& frequency) {
  return !frequency.empty() && std::ranges::all_of(frequency.factors(), [&](const Unit::Factor& wanted) {
    return std::ranges::any_of(square.factors(), [&](const Unit::Factor& factor) {
      return factor.symbol == wanted.symbol && std::abs(std::fmod(factor.exponent, 2)) == 1;
    });
  });
}

/// Takes out the mean, and puts 0 for what is not finite. Returns the count of the rest, and the sums of the
/// squares of the mean and about it.
template <class Sample>
std::tuple<double, double, double> centre(std::span<Sample> samples) {
  const auto isFinite = [](Sample sample) { return std::isfinite(std::real(sample) + std::imag(sample)); };
  Sample sum = 0;
  std::int64_t count = 0;
  for (const Sample sample : samples) {
    if (!isFinite(sample)) continue;
    sum += sample;
    ++count;
  }
  const Sample mean = sum / static_cast<double>(std::max<std::int64_t>(count, 1));
  double squares = 0;
  for (Sample& sample : samples) squares += std::norm(sample = isFinite(sample) ? sample - mean : 0);
  return {static_cast<double>(count), std::norm(mean) * static_cast<double>(count), squares};
}

/// The power spectrum of `samples` in rising frequency, scaled to add up to `total`.
MutableArray sharesOf(const Algebra& algebra, const Array& samples, std::int64_t length, double total) {
  MutableArray spectrum =
      algebra.map(Unary::absoluteSquared,
                  transformOfLines(algebra.backend, samples, length, samples.type(), algebra.quiet));
  const std::span shares(spectrum.data<double>(), spectrum.size());
  if (isComplex(samples.type())) {
    std::ranges::rotate(shares, shares.end() - length / 2);
  } else {
    shares.front() /= 2;
    if (length % 2 == 0) shares.back() /= 2;
  }
  const double sum = std::reduce(shares.begin(), shares.end());
  algebra.backend.map(Binary::multiply, spectrum, sum > 0 ? std::max(total, 0.0) / sum : 0, spectrum,
                      algebra.quiet);
  return spectrum;
}

/// Fades a twentieth of the samples at each end. Returns the coarse spectrum of the energy that this takes.
MutableArray fadeEnds(const Algebra& algebra, const MutableArray& samples) {
  constexpr std::int64_t shortest = 8;
  const std::int64_t width = samples.size() / 20;
  if (width < shortest) return allocateOnHost({0}, DType::float64);
  const Array hann = arrayOf(Window("hann").weights(2 * width));
  const std::int64_t length = quickLength(2 * width);
  MutableArray lost = algebra.filled({isComplex(samples.type()) ? length : length / 2 + 1}, DType::float64);
  for (const bool atStart : {true, false}) {
    const MutableArray near = samples.sliced(0, atStart ? 0 : samples.size() - 2 * width, 2 * width);
    const Array windowed = algebra.map(Binary::multiply, near, hann);
    const MutableArray faded = (atStart ? near : near.flipped(0)).sliced(0, 0, width);
    const double before = algebra.norm(faded);
    algebra.backend.map(Binary::multiply, faded.parts(), hann.sliced(0, 0, width).withNewAxis(-1),
                        faded.parts(), algebra.quiet);
    algebra.backend.map(
        Binary::add, lost,
        sharesOf(algebra, windowed, length, before * before - std::pow(algebra.norm(faded), 2)), lost,
        algebra.quiet);
  }
  return lost;
}

/// Each coarse bin of `lost` goes to the fine ones within its window's main lobes, in proportion to what
/// those hold.
void restoreEnds(std::span<double> fine, std::span<const double> lost, bool twoSided) {
  constexpr std::int64_t reach = 5;
  const auto cells = std::ssize(lost);
  const double ratio = twoSided ? static_cast<double>(fine.size()) / static_cast<double>(cells)
                                : static_cast<double>(fine.size() - 1) / static_cast<double>(cells - 1);
  const auto cellOf = [&](std::int64_t cell) {
    const auto edge = [&](std::int64_t index) {
      return index == cells ? std::ssize(fine)
                            : std::max<std::int64_t>(
                                  static_cast<std::int64_t>((static_cast<double>(index) - 0.5) * ratio), 0);
    };
    return fine.subspan(edge(cell), edge(cell + 1) - edge(cell));
  };
  const auto around = [&](const std::vector<double>& values, std::int64_t cell) {
    const Span span = Span{cell, cell + 1}.widened(reach, reach, cells);
    return std::accumulate(values.begin() + span.first, values.begin() + span.end, 0.0);
  };
  std::vector<double> held(cells);
  std::vector<double> gains(cells);
  for (std::int64_t cell = 0; cell < cells; ++cell)
    held[cell] = std::reduce(cellOf(cell).begin(), cellOf(cell).end());
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    if (const double sum = around(held, cell); sum > 0) gains[cell] = lost[cell] / sum;
  }
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    const double gain = 1 + around(gains, cell);
    for (double& power : cellOf(cell)) power *= gain;
  }
}

}  // namespace

BinPowers::BinPowers(const Request& request, AxisSetting& axis, std::optional<double> rate)
    : signals(request.inputs, axis, rate, Role::frequency),
      isSpectrum(signals.sampled[0].isFrequency()),
      bins(signals.sampled[0]),
      weighting_(lookUp(request.inputs[0].attributes, "weighting")) {
  const Description& input = request.inputs[0];
  if (signals.length() < 2) throw InputError("needs at least 2 {}", isSpectrum ? "bins" : "samples");
  if (isSpectrum) {
    readScaling(input);
    return;
  }
  if (input.isLevel()) throw InputError("needs a waveform or its spectrum, and this is a level");
  frameLength_ = divideRoundingUp(signals.length(), divideRoundingUp(signals.length(), longestFrame));
  transformLength_ = quickLength(frameLength_ + frameLength_ % 2);
  resolution = signals.rate() / static_cast<double>(frameLength_);
  unit = input.unit.power(2);
  const bool twoSided = isComplex(signals.type);
  bins = {.name = frequencyName(bins),
          .size = twoSided ? transformLength_ : transformLength_ / 2 + 1,
          .unit = frequencyUnit(bins),
          .base = carrierOf(request, signals),
          .spacing = signals.rate() / static_cast<double>(transformLength_),
          .first = twoSided ? -(transformLength_ / 2) : 0};
}

void BinPowers::readScaling(const Description& input) {
  const auto attribute = [&](const char* name) -> const Value& { return lookUp(input.attributes, name); };
  if (isComplex(signals.type) || bins.origin || bins.direction() == 0 ||
      !attribute("input_onesided").isNone())
    throw InputError("a plain transform has no scale of power; take spectrum, welch or the waveform itself");
  isFalling_ = bins.direction() < 0;
  if (isFalling_) bins = bins.sliced(bins.size - 1, bins.size, -1);
  resolution = bins.uneven ? 0 : bins.spacing;

  // Columns differ in what they measure, and not in their scaling.
  Unit own = input.axisOfUnits() < 0 ? input.unit : input.axes[input.axisOfUnits()].units->at(0);
  int order = Kind::of(input).order;
  isLevel_ = input.isLevel();
  if (isLevel_) {
    const std::optional<LevelScale> named = LevelScale::of(own);
    if (!named && !attribute("reference").is<std::string>())
      throw InputError("these decibels do not say what they are referred to");
    const Amount reference = named ? named->reference : Amount::parse(attribute("reference").text());
    own = reference.unit;
    order =
        own.empty() ? (attribute("scaling").isNone() ? 2 : 1) : Kind::of({.unit = own.withoutRms()}).order;
    factor_ = std::pow(reference.number, 2.0 / order);
  } else if (order == 0 || Kind::of(input).isRatio()) {
    throw InputError("the values are neither surely amplitudes nor surely powers");
  }
  isAmplitude_ = order == 1;
  isPeak_ = attribute("scaling") == "amplitude";
  unit = own.withoutRms().power(2.0 / order);
  for (const Unit& frequency : {bins.unit, Unit("Hz")}) {
    const std::optional<Rescaling> width = findRescaling(bins.unit, frequency);
    if (!width || !isPer(unit, frequency)) continue;
    isDensity_ = true;
    unit = unit * frequency;
    factor_ *= width->scale();
    return;
  }
  if (attribute("fraction").isNumber()) return;  // Bands hold their own mean squares.
  if (!attribute("enbw").isNumber())
    throw InputError(
        "the spectrum is no density, and does not state its window; take spectrum, welch or the waveform "
        "itself");
  if (isAmplitude_ && attribute("scaling").isNone() && !own.isRms())
    throw InputError("the spectrum does not say whether it holds peaks or RMS values");
  // A tone is spread over the noise bandwidth.
  factor_ *= std::abs(bins.samplingInterval()) / attribute("enbw").real();
}

void BinPowers::scale(std::span<double> values) const {
  if (isFalling_) std::ranges::reverse(values);
  for (std::int64_t bin = 0; bin < bins.size; ++bin) {
    double& value = values[bin];
    value = factor_ * (isLevel_ ? std::pow(10, value / 10) : (isAmplitude_ ? value * value : value));
    if (isDensity_) value *= bins.uneven ? edge(bin + 1) - edge(bin) : bins.spacing;
    if (isPeak_ && bins.coordinate(bin) != 0) value /= 2;
  }
}

/// A frame's ends are faded, so that a strong tone stays out of other bands. What that takes away is put back
/// at the frequencies that the ends have, so that every moment counts alike.
double BinPowers::estimate(const Algebra& algebra, const Array& line, std::span<double> powers) const {
  const bool twoSided = isComplex(signals.type);
  const MutableArray frame =
      allocateOnHost({transformLength_}, twoSided ? DType::complex128 : DType::float64);
  std::ranges::fill(powers, 0);
  double counted = 0;
  for (std::int64_t first = 0; first < line.size(); first += frameLength_) {
    const std::int64_t length = std::min(frameLength_, line.size() - first);
    copyOnHost(line.sliced(0, first, length), frame.sliced(0, 0, length), algebra.quiet);
    algebra.backend.fill(frame.sliced(0, length, transformLength_ - length), 0, algebra.quiet);
    const auto [count, steady, squares] = twoSided
                                              ? centre(std::span(frame.data<std::complex<double>>(), length))
                                              : centre(std::span(frame.data<double>(), length));
    const MutableArray ends = fadeEnds(algebra, frame.sliced(0, 0, length));
    const std::span lost(ends.data<double>(), ends.size());
    const MutableArray spectrum =
        sharesOf(algebra, frame, transformLength_, squares - std::reduce(lost.begin(), lost.end()));
    const std::span shares(spectrum.data<double>(), powers.size());
    restoreEnds(shares, lost, twoSided);
    std::ranges::transform(powers, shares, powers.begin(), std::plus());
    powers[-bins.first] += steady;
    counted += count;
    algebra.reporting.report(static_cast<double>(first + length) / static_cast<double>(line.size()));
  }
  for (double& power : powers) power /= counted;
  return static_cast<double>(line.size()) - counted;
}

void BinPowers::forEach(const Call& call, const Visitor& visit) const {
  const Array lines = signals.lines(call);
  const std::int64_t count = lineCount(lines);
  std::atomic<double> missing = 0;
  std::atomic<double> done = 0;
  parallelFor(count, [&](std::int64_t line) {
    const MutableArray values = allocateOnHost({bins.size}, DType::float64);
    const std::span powers(values.data<double>(), bins.size);
    if (isSpectrum) {
      copyOnHost(lineAt(lines, line), values, call.progress.quiet());
      scale(powers);
    } else {
      const double from = done / static_cast<double>(count);
      missing += estimate({call.backend, call.progress.part(from, from + 1 / static_cast<double>(count))},
                          lineAt(lines, line), powers);
    }
    visit(line, powers);
    call.progress.report((done += 1) / static_cast<double>(count));
  });
  warnOfNonFiniteSamples(call, missing, "and left out");
}

double BinPowers::edge(std::int64_t bin) const {
  return (bins.coordinate(std::max<std::int64_t>(bin - 1, 0)) +
          bins.coordinate(std::min(bin, bins.size - 1))) /
         2;
}

double BinPowers::sum(std::span<const double> powers, double low, double high) const {
  double total = 0;
  within(powers, low, high, [&](double, double, double power) { total += power; });
  return total;
}

std::pair<double, double> BinPowers::band(std::optional<double>& low, std::optional<double>& high) const {
  const auto [first, last] = std::pair(edge(0), edge(bins.size));
  const double from = low.emplace(low.value_or(first));
  const double to = high.emplace(high.value_or(last));
  const double slack = 1.001 * std::max(bins.coordinate(1) - first, last - bins.coordinate(bins.size - 2));
  for (const auto& [name, end] : {std::pair("low", from), {"high", to}}) {
    if (end < first - slack || end > last + slack)
      throw InputError(concerning(name),
                       "{:.12g} is not within the spectrum, which runs from {:.12g} to {:.12g} {}", end,
                       first, last, bins.unit.text());
  }
  if (from >= to)
    throw InputError(concerning("low"), "{:.12g} must be below high, which is {:.12g}", from, to);
  if (to - from < 0.999 * resolution)
    throw InputError("the band is narrower than the resolution of {}; take a longer {}",
                     quantityText(resolution, bins.unit), isSpectrum ? "segment" : "record");
  return {from, to};
}

Description BinPowers::describe() const {
  Description output{.axes = signals.batch.axes};
  if (output.axisOfUnits() < 0) output.unit = unit;
  if (!weighting_.isNone()) output.attributes["weighting"] = weighting_;
  Kind::power().writeTo(output);
  return output;
}

}  // namespace td
