#include "engine/ops/sound/acoustics.h"

#include <cmath>

#include "engine/ops/filters/responses.h"

namespace td {
namespace {

// The poles, in hertz.
constexpr double lowestPole = 20.598997;
constexpr double secondPole = 107.65265;
constexpr double thirdPole = 737.86223;
constexpr double highestPole = 12194.217;

constexpr double unscaledGainSquared(Weighting weighting, double hertz) {
  const auto highPass = [&](double pole) { return hertz * hertz / (hertz * hertz + pole * pole); };
  const double both = highPass(lowestPole) * (1 - highPass(highestPole));
  return both * both * (weighting == Weighting::a ? highPass(secondPole) * highPass(thirdPole) : 1);
}

double phaseOfWeighting(Weighting weighting, double hertz) {
  const double both = 2 * (std::atan2(lowestPole, hertz) - std::atan2(hertz, highestPole));
  return both +
         (weighting == Weighting::a ? std::atan2(secondPole, hertz) + std::atan2(thirdPole, hertz) : 0);
}

const char* letterOf(Weighting weighting) {
  return std::array{"A", "C", "Z"}.at(static_cast<std::size_t>(weighting));
}

}  // namespace

void declareWeighting(Declaration& d, Weighting& weighting, const char* name) {
  d.choice(weighting, name, "Weighting", "A follows the ear at low levels, and C at high ones. Z is flat.",
           {{"A", Weighting::a}, {"C", Weighting::c}, {"Z", Weighting::z}});
}

double weightingGainSquared(Weighting weighting, double hertz) {
  constexpr std::array atReference{unscaledGainSquared(Weighting::a, 1000),
                                   unscaledGainSquared(Weighting::c, 1000)};
  return weighting == Weighting::z
             ? 1
             : unscaledGainSquared(weighting, hertz) / atReference.at(static_cast<std::size_t>(weighting));
}

Weighting weightingToApply(Weighting wanted, const Description& input, Description& output) {
  const Value& earlier = lookUp(input.attributes, "weighting");
  if (!earlier.is<std::string>()) {
    if (wanted != Weighting::z) output.attributes["weighting"] = letterOf(wanted);
    return wanted;
  }
  if (wanted != Weighting::z && earlier != letterOf(wanted))
    throw InputError("the input is {}-weighted already", earlier.text());
  output.attributes["weighting"] = earlier;
  return Weighting::z;
}

Array weightedLines(const Algebra& algebra, const Array& lines, DType type, Weighting weighting,
                    double rate) {
  constexpr double secondsOfReach = 0.16;  // Twenty time constants of the lowest pole.
  if (weighting == Weighting::z) return lines;
  const auto response = [&](double frequency) {
    return std::polar(std::sqrt(weightingGainSquared(weighting, frequency * rate)),
                      phaseOfWeighting(weighting, frequency * rate) * fadeAtNyquist(frequency));
  };
  return slid(algebra, lines, type,
              withResponse(std::llround(secondsOfReach * rate), response, algebra.quiet));
}

bool SoundLevelScale::suits(const Unit& square) {
  return !square.empty() && findRescaling(square, Unit("Pa²"));
}

SoundLevelScale::SoundLevelScale(const Unit& square) {
  constexpr double reference = 20e-6;
  if (!suits(square))
    throw InputError(
        "a sound level needs a pressure, and the input {}; calibrate_sound or with_unit gives pascals",
        square.empty() ? "has no one unit" : "is in " + square.power(0.5).text());
  offset_ = 10 * std::log10(rescaling(square, Unit("Pa²")).scale() / (reference * reference));
}

void SoundLevelScale::describe(Description& output) {
  output.unit = Unit("dB re 20 µPa");
  Kind{.form = Kind::Form::level}.writeTo(output);
}

void declareSoundLevel(Declaration& d, bool& level) {
  d.parameter(level, "level", "As a sound level", "In dB re 20 µPa, for a pressure.");
}

}  // namespace td
