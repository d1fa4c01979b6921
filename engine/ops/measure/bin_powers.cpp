#include "engine/ops/measure/bin_powers.h"

#include <algorithm>
#include <atomic>
#include <numbers>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/padding.h"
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

/// Takes out the mean, and puts 0 for what is not finite. Returns the count of the rest, and the energy of
/// the mean.
template <class Sample>
std::pair<double, double> centre(std::span<Sample> samples) {
  const auto isFinite = [](Sample sample) { return std::isfinite(std::real(sample) + std::imag(sample)); };
  Sample sum = 0;
  std::int64_t count = 0;
  for (const Sample sample : samples) {
    if (!isFinite(sample)) continue;
    sum += sample;
    ++count;
  }
  const Sample mean = sum / static_cast<double>(std::max<std::int64_t>(count, 1));
  for (Sample& sample : samples) sample = isFinite(sample) ? sample - mean : 0;
  return {static_cast<double>(count), std::norm(mean) * static_cast<double>(count)};
}

/// The energy of `pieces` in each bin of a transform of `length`, in rising frequency.
MutableArray energiesOf(const Algebra& algebra, const std::vector<MutableArray>& pieces,
                        std::int64_t length) {
  const DType type = pieces[0].type();
  const auto squared = [&](const Array& piece) {
    return algebra.map(Unary::absoluteSquared,
                       transformOfLines(algebra.backend, piece, length, type, algebra.quiet));
  };
  MutableArray spectrum = squared(pieces[0]);
  if (pieces.size() > 1)
    algebra.backend.map(Binary::add, spectrum, squared(pieces[1]), spectrum, algebra.quiet);
  algebra.backend.map(Binary::multiply, spectrum, (isComplex(type) ? 1 : 2) / static_cast<double>(length),
                      spectrum, algebra.quiet);
  const std::span energies(spectrum.data<double>(), spectrum.size());
  if (isComplex(type)) {
    std::ranges::rotate(energies, energies.end() - length / 2);
  } else {
    energies.front() /= 2;
    if (length % 2 == 0) energies.back() /= 2;
  }
  return spectrum;
}

/// Each coarse bin of `lost` goes to the fine ones within its window's main lobes, in proportion to what
/// those hold.
void restoreEnds(std::span<double> fine, std::span<const double> lost, bool twoSided) {
  constexpr std::int64_t reach = 10;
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

/// The same without the leakage of hard ends. The start of the first piece and the end of the last are faded
/// over `width`. What that takes is two shorter pieces, whose energies are found in the same way and put
/// back, so that every sample counts alike.
MutableArray energiesWithoutLeakage(const Algebra& algebra, const std::vector<MutableArray>& pieces,
                                    std::int64_t length, std::int64_t width) {
  constexpr std::int64_t narrowest = 8;
  if (width < narrowest) return energiesOf(algebra, pieces, length);
  std::vector<double> kept(width);
  std::vector<double> taken(width);
  for (std::int64_t index = 0; index < width; ++index) {
    const double place = (static_cast<double>(index) + 0.5) / static_cast<double>(width);
    kept[index] = std::sin(std::numbers::pi / 2 * place * place * (3 - 2 * place));
    taken[index] = std::sqrt(1 - kept[index] * kept[index]);
  }
  std::vector<MutableArray> ends;
  for (const std::int64_t step : {1, -1}) {
    const MutableArray end = step > 0 ? pieces.front().sliced(0, 0, width)
                                      : pieces.back().sliced(0, pieces.back().size() - width, width);
    const auto inwards = [&](const std::vector<double>& weights) {
      return step > 0 ? arrayOf(weights) : arrayOf(weights).flipped(0);
    };
    ends.push_back(algebra.map(Binary::multiply, end, inwards(taken)));
    algebra.backend.map(Binary::multiply, end.parts(), inwards(kept).withNewAxis(-1), end.parts(),
                        algebra.quiet);
  }
  MutableArray fine = energiesOf(algebra, pieces, length);
  const Array lost = energiesWithoutLeakage(algebra, ends, quickLength(width), width / 2);
  restoreEnds(std::span(fine.data<double>(), fine.size()), std::span(lost.data<double>(), lost.size()),
              isComplex(pieces[0].type()));
  return fine;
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
  if (attribute("of_power") == true) {
    if (order != 2)
      throw InputError(
          "these amplitudes are of a power; take them as spectrum gave them, or the waveform itself");
    order = 1;
  }
  if (attribute("resolution").isNumber() && resolution > 1.001 * attribute("resolution").real())
    throw InputError("bins of the spectrum have been left out; take it whole");
  if (attribute("fraction").isNumber()) halfBand_ = std::pow(10, 0.15 / attribute("fraction").real());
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
  if (halfBand_ > 0) return;  // Bands hold their own mean squares.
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

double BinPowers::estimate(const Algebra& algebra, const Array& line, std::span<double> powers) const {
  const bool twoSided = isComplex(signals.type);
  const MutableArray frame = allocateOnHost({frameLength_}, twoSided ? DType::complex128 : DType::float64);
  std::ranges::fill(powers, 0);
  double counted = 0;
  for (std::int64_t first = 0; first < line.size(); first += frameLength_) {
    const std::int64_t length = std::min(frameLength_, line.size() - first);
    copyOnHost(line.sliced(0, first, length), frame.sliced(0, 0, length), algebra.quiet);
    const auto [count, steady] = twoSided ? centre(std::span(frame.data<std::complex<double>>(), length))
                                          : centre(std::span(frame.data<double>(), length));
    const Array energies =
        energiesWithoutLeakage(algebra, {frame.sliced(0, 0, length)}, transformLength_, length / 20);
    std::transform(powers.begin(), powers.end(), energies.data<double>(), powers.begin(), std::plus());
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
  if (halfBand_ > 0)
    return bin < bins.size ? bins.coordinate(bin) / halfBand_ : bins.coordinate(bin - 1) * halfBand_;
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
