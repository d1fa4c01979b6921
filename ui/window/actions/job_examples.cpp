// Examples that answer a question, on generated recordings.
#include <cmath>
#include <numbers>
#include <random>

#include "ui/window/actions/example.h"
#include "ui/window/actions/job_writer.h"

namespace td {
namespace {

constexpr double fullTurn = 2 * std::numbers::pi;

/// `sample` gets the time, and a number from Gaussian noise that is the same for each run of the program.
Tensor generated(double rate, double seconds, const char* unit,
                 const std::function<double(double time, double noise)>& sample) {
  std::mt19937 random(static_cast<unsigned>(rate + seconds));
  std::normal_distribution noise;
  std::vector<double> values(std::llround(rate * seconds));
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = sample(static_cast<double>(index) / rate, noise(random));
  return {arrayOf(values),
          {.axes = {{.name = "time", .size = std::ssize(values), .unit = Unit("s"), .spacing = 1 / rate}},
           .unit = Unit(unit)}};
}

}  // namespace

void addBearingExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress) {
  constexpr double shaft = 1797.0 / 60;
  constexpr double fault = 5.4152 * shaft;
  // The damage turns with the shaft, in and out of the load.
  const Tensor recording = generated(12'000, 5, "g", [](double time, double noise) {
    const double since = std::fmod(time, 1 / fault);
    const double load = 1 + 0.5 * std::cos(fullTurn * shaft * (time - since));
    return 0.8 * load * std::exp(-since / 0.0007) * std::sin(fullTurn * 3400 * since) +
           0.06 * std::sin(fullTurn * shaft * time) + 0.05 * noise;
  });
  const JobWriter job(workspace);
  const Output motor{saveAndOpen(workspace, folder / "motor.h5", recording, {}, progress)};
  const Output band =
      job.add("filter", {job.add("integrate", {motor}, {{"low", 5}})}, {{"low", 10}, {"high", 1000}});
  job.add("check", {job.add("convert", {job.add("rms", {band})}, {{"unit", "mm/s"}})}, {{"max", "4.5 mm/s"}},
          "velocity");
  const Output statistics = job.add("measure", {motor});
  job.add("check", {{statistics.step, workspace.step(statistics.step)->outputCount() - 1}}, {{"max", 4}},
          "kurtosis");
  const Output faults = job.add("bearing_faults", {job.add("envelope_spectrum", {motor})},
                                {{"speed", 1797}, {"geometry", Value::List{9, 0.3126, 1.537}}});
  job.plot(motor, "Drive end",
           "A tenth of a second of the acceleration. The knocks come and go with the shaft.",
           {{"x_range", Value::List{0, 0.1}}});
  job.plot(faults, "Envelope spectrum",
           "The bearing's fault frequencies at 1797 rpm, and their multiples. The lines are those of the "
           "inner race.",
           {{"y_label", "envelope"}});
  job.describe("Motor bearing, drive end",
               "The overall velocity from 10 to 1000 Hz is within its limit, but the acceleration is "
               "impulsive. Its envelope has lines at 162 Hz and "
               "its multiples, with sidebands at the shaft's rate. That is a damaged inner race: plan to "
               "replace the bearing.\nThe recording is generated.");
}

void addRunUpExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress) {
  // From 600 to 3000 rpm in 10 s. Order 2 passes through a resonance at 70 Hz.
  const auto turns = [](double time) { return 10 * time + 2 * time * time; };
  const Tensor sound = generated(25'600, 10, "Pa", [&](double time, double noise) {
    const auto order = [&](double multiple) { return std::sin(fullTurn * multiple * turns(time)); };
    const double resonance = 1 / std::hypot(1, (2 * (10 + 4 * time) - 70) / 6);
    return 0.1 * order(1) + (0.05 + resonance) * order(2) + 0.04 * order(3) + 0.01 * time * order(23) +
           0.02 * noise;
  });
  const Tensor tachometer = generated(25'600, 10, "V", [&](double time, double noise) {
    return 2.5 + 2.5 * std::tanh(20 * std::sin(fullTurn * turns(time))) + 0.01 * noise;
  });
  const JobWriter job(workspace);
  const Output microphone{saveAndOpen(workspace, folder / "microphone.h5", sound, {}, progress)};
  const Output speed =
      job.add("tachometer", {{saveAndOpen(workspace, folder / "pulses.h5", tachometer, {}, progress)}});
  job.add("check", {job.add("sound_level", {microphone}, {{"speed", "leq"}})}, {{"max", 70}}, "LAeq");
  job.plot(job.add("octaves", {microphone}, {{"weighting", "A"}, {"level", true}}), "Third octaves",
           "A-weighted, over the whole run.", {{"kind", "bar"}, {"x_scale", "log"}});
  job.plot(job.add("order_map", {microphone, speed}, {{"max_order", 30}}), "Order map",
           "Orders 1 to 3, and the mesh of a gear with 23 teeth.",
           {{"kind", "image"}, {"x", "speed"}, {"y_scale", "db"}, {"color_range", Value::List{-60, 0}}});
  job.plot(
      job.add("order_track", {microphone, speed}, {{"orders", Value::List{2, 23}}, {"against", "speed"}}),
      "Order tracks", "Order 2 peaks at 2100 rpm, where it meets a resonance at 70 Hz.",
      {{"x", "speed"}, {"y_label", "RMS"}});
  job.describe("Run-up from 600 to 3000 rpm",
               "The A-weighted level over the run is within its limit, and comes mostly from order 23, the "
               "gear mesh. Order 2 booms at 2100 rpm; "
               "avoid running there.\nThe recording is generated.");
}

void addChirpExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress) {
  constexpr double merger = 10.4;
  // An inspiral's frequency goes as the time that is left to the power −3/8.
  const Tensor recording =
      generated(2048, 16, "", [rumble = 0.0, slower = 0.0](double time, double noise) mutable {
        rumble += 0.01 * (noise - rumble);
        slower += 0.01 * (rumble - slower);
        const double left = std::max(merger - time, 0.0) + 0.0015;
        const double sweep =
            std::pow(0.0015 / left, 0.25) * std::exp(-std::pow(left / 0.4, 2)) *
            std::exp(-std::max(time - merger, 0.0) / 0.004) *
            std::cos(fullTurn * (35 * std::pow(left, 0.625) - 250 * std::max(time - merger, 0.0)));
        return 1e-22 * (noise + 4000 * slower + 6 * std::sin(fullTurn * 60 * time) + 9 * sweep);
      });
  const JobWriter job(workspace);
  const Output strain{saveAndOpen(workspace, folder / "strain.h5", recording, {}, progress)};
  const Output labelled = job.add("annotate", {strain},
                                  {{"annotations", Value::List(1, Value::Map{{"label", "chirp"},
                                                                             {"start", merger - 0.2},
                                                                             {"stop", merger + 0.03},
                                                                             {"low", 33},
                                                                             {"high", 330}})}});
  const Output clean =
      job.add("filter", {job.add("whiten", {labelled}, {{"nperseg", "1 s"}})}, {{"low", 30}, {"high", 350}});
  const Value near = Value::List{merger - 0.5, merger + 0.2};
  const Output peak = job.add(
      "measure", {job.add("sel", {clean}, {{"selection", Value::Map{{"time", Value::Slice{{1, 15, {}}}}}}})});
  job.add("check", {{peak.step, workspace.step(peak.step)->operation->outputsNamed("crest_factor", 9).at(0)}},
          {{"min", 6}}, "peak_over_noise");
  job.plot(labelled, "As recorded", "Slow noise hides the event.", {{"y_label", "strain"}});
  job.plot(clean, "Whitened, 30 to 350 Hz", "The same, over its own noise.",
           {{"x_range", near}, {"linked", true}});
  job.plot(job.add("cwt", {clean}, {{"low", 25}, {"high", 450}}), "Scalogram",
           "Morlet wavelets. The frequency rises until the merger.",
           {{"kind", "image"}, {"x", "time"}, {"y_scale", "log"}, {"x_range", near}, {"linked", true}});
  job.describe("A chirp at 10.4 s",
               "After whitening, a sweep from 40 to 250 Hz stands out, and ends at 10.4 s. Its peak is over "
               "six times the RMS of the noise, which "
               "noise alone would not reach in a record of this length.\nThe recording is generated.");
}

void addBurstExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress) {
  constexpr double rate = 1e6;
  constexpr double carrier = 433.92e6;
  constexpr std::uint64_t message = 0xAAAA'2DD4'5465'6E73;
  const MutableArray samples = allocateOnHost({500'000}, DType::complex64);
  std::mt19937 random(4);
  std::normal_distribution noise(0.0, 0.003);
  double phase = 0;
  double shift = 0;
  for (std::int64_t index = 0; index < samples.size(); ++index) {
    // 64 bits of a millisecond, 10 kHz to either side of a channel 150 kHz above the carrier.
    const std::int64_t bit = index / 1000 - 200;
    const bool isOn = bit >= 0 && bit < 64;
    shift += 0.01 * ((isOn && (message >> (63 - bit) & 1U) != 0 ? 10e3 : -10e3) - shift);
    phase += fullTurn * (150e3 + shift) / rate;
    samples.data<std::complex<float>>()[index] =
        std::complex<float>(std::polar(isOn ? 0.1 : 0.0, phase) + std::complex{noise(random), noise(random)});
  }
  const Tensor recording(
      samples, {.type = samples.type(),
                .axes = {{.name = "time", .size = samples.size(), .unit = Unit("s"), .spacing = 1 / rate}},
                .unit = Unit("V"),
                .attributes = {{"carrier", carrier}}});
  const JobWriter job(workspace);
  const Output air{saveAndOpen(workspace, folder / "air.sigmf-meta", recording, {}, progress)};
  const Output labelled = job.add("annotate", {air},
                                  {{"annotations", Value::List(1, Value::Map{{"label", "burst"},
                                                                             {"start", 0.2},
                                                                             {"stop", 0.264},
                                                                             {"low", carrier + 120e3},
                                                                             {"high", carrier + 180e3}})}});
  const Output burst = job.add(
      "tune",
      {job.add("sel", {labelled}, {{"selection", Value::Map{{"time", Value::Slice{{0.2, 0.264, {}}}}}}})},
      {{"frequency", carrier + 150e3}, {"bandwidth", 60e3}});
  job.add("check", {{job.add("occupied_bandwidth", {burst}).step, 2}}, {{"max", "25 kHz"}}, "bandwidth");
  job.add("check", {job.add("band_power", {burst})}, {}, "power");
  job.plot(job.add("spectrogram", {labelled}, {{"nperseg", 512}}), "Waterfall",
           "One burst, 150 kHz above the centre.",
           {{"kind", "image"}, {"x", "time"}, {"y_scale", "db"}, {"color_range", Value::List{-115, -55}}});
  job.plot(job.add("demodulate", {burst}, {{"kind", "fm"}}), "Its frequency",
           "Two frequencies 20 kHz apart, at 1000 bits a second.", {{"y_label", "frequency"}});
  job.describe("A burst at 434.07 MHz",
               "The burst lasts 64 ms, and is frequency-shift keyed. It fits a channel of 25 kHz.\nThe "
               "recording is generated.");
}

}  // namespace td
