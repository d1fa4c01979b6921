#include "ui/window/actions/example.h"

#include <cmath>
#include <numbers>
#include <random>

#include "engine/io/atomic_write.h"
#include "engine/io/file_format.h"
#include "ui/window/live/live_actions.h"

namespace td {
namespace {

/// The shaft's harmonics, and a knock each time a ball crosses the fault, which rings the housing.
Tensor bearingRecording() {
  constexpr double rate = 25600;
  constexpr std::int64_t samples = 8 * 25600LL;
  constexpr double shaftRate = 30;
  constexpr double faultRate = 108;
  constexpr double resonance = 3200;
  constexpr double decayTime = 0.0011;
  constexpr double turn = 2 * std::numbers::pi;

  std::mt19937 random(1);  // The example is the same each time.
  std::normal_distribution noise(0.0, 0.015);
  const MutableArray array = allocateOnHost({samples}, DType::float32);
  for (std::int64_t index = 0; index < samples; ++index) {
    const double time = static_cast<double>(index) / rate;
    const double knocks = faultRate * time + 0.05 * std::sin(turn * 0.37 * time);  // The balls slip a little.
    const double sinceKnock = (knocks - std::floor(knocks)) / faultRate;
    double value =
        0.55 * std::exp(-sinceKnock / decayTime) * std::sin(turn * resonance * sinceKnock) + noise(random);
    for (int order = 1; order <= 3; ++order)
      value += 0.12 / (order * order) * std::sin(turn * order * shaftRate * time);
    array.data<float>()[index] = static_cast<float>(value);
  }
  return {array,
          {.type = DType::float32,
           .axes = {{.name = "time", .size = samples, .unit = Unit("s"), .spacing = 1 / rate}}}};
}

/// What six coils around a head of ellipsoids would record, slice by slice.
Tensor scannerData() {
  struct Ellipsoid {
    double x, y, z, width, height, depth, density;
  };
  constexpr std::array<Ellipsoid, 6> parts{{{0, 0, 0, 0.7, 0.88, 1.4, 1},
                                            {0, 0, 0, 0.63, 0.81, 1.3, -0.6},
                                            {-0.17, 0.05, 0, 0.1, 0.33, 0.6, -0.3},
                                            {0.17, 0.05, 0, 0.09, 0.28, 0.6, -0.3},
                                            {0, -0.5, 0.2, 0.2, 0.14, 0.5, 0.2},
                                            {0.33, 0.48, -0.2, 0.07, 0.07, 0.35, 0.5}}};
  constexpr std::int64_t side = 128;
  const Axis across{.size = side, .unit = Unit("mm"), .spacing = 2, .first = -side / 2};
  Description description{
      .type = DType::complex64,
      .axes = {{.name = "slice", .size = 9}, {.name = "coil", .size = 6}, across, across}};
  description.axes[2].name = "y";
  description.axes[3].name = "x";
  std::mt19937 random(3);
  std::normal_distribution noise(0.0F, 0.004F);
  const MutableArray array = allocateOnHost(description.shape(), description.type);
  for (std::int64_t index = 0; index < array.size(); ++index) {
    const auto place = [&](int axis) {
      return static_cast<double>(index / array.stride(axis) % array.extent(axis));
    };
    const std::complex<double> point(2 * place(3) / side - 1, 2 * place(2) / side - 1);
    double density = 0;
    for (const Ellipsoid& part : parts) {
      if (std::hypot((point.real() - part.x) / part.width, (point.imag() - part.y) / part.height,
                     (place(0) / 4 - 1 - part.z) / part.depth) < 1)
        density += part.density;
    }
    const double distance = std::abs(point - std::polar(1.1, place(1) * std::numbers::pi / 3));
    array.data<std::complex<float>>()[index] =
        std::complex<float>(std::polar(density * bell(distance, 0, 0.9), 2 * distance)) +
        std::complex{noise(random), noise(random)};
  }
  const Tensor spectrum =
      compute("fft2", {Tensor(array, description)}, {{"norm", "ortho"}, {"centered", true}});
  Description recorded = spectrum.description();
  for (const auto& [axis, name] : {std::pair(2, "ky"), {3, "kx"}}) {
    recorded.axes[axis].name = name;
    recorded.axes[axis].origin = nullptr;
  }
  return {spectrum.array(), recorded};
}

void addImagingExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress) {
  const StepId scan = saveAndOpen(workspace, folder / "scan.h5", scannerData(), {}, progress);
  const Value middle = Value::Map{{"slice", 4}};
  workspace.plot({{scan}, {{"y_scale", "db"}, {"at", middle}}}, Origin::window);
  const StepId coils =
      workspace.add(stepOn(scan, "ifft2", {{"norm", "ortho"}, {"centered", true}}), Origin::window);
  const StepId combined = workspace.add(stepOn(coils, "rms", {{"axis", "coil"}}), Origin::window);
  workspace.plot({{combined}, {{"at", middle}}}, Origin::window);
}

}  // namespace

double bell(double value, double centre, double width) {
  return std::exp(-std::pow((value - centre) / width, 2) / 2);
}

StepId saveAndOpen(Workspace& workspace, const std::filesystem::path& path, const Tensor& data,
                   Arguments options, const Progress& progress) {
  createFolder(path.parent_path());
  saveFile(path, data, progress);
  options["path"] = path.string();
  return workspace.add(fileStep(options, progress), Origin::window);
}

Step stepOn(StepId input, const char* operation, Arguments arguments) {
  return {.name = {},
          .operation = &operationNamed(operation),
          .inputs = {{input}},
          .arguments = std::move(arguments)};
}

const std::vector<Example>& examples() {
  static const std::vector<Example> all{
      {"Vibration", "welch", "A failing bearing, and its spectrum", addVibrationExample},
      {"Fluorescence", "cp", "Three compounds, unmixed by CP", addFluorescenceExample},
      {"Imaging", "imaging", "A scan, from k-space to slices", addImagingExample},
      {"Bearing check", "bearing", "Which race is damaged, and is the machine within its limit?",
       addBearingExample},
      {"Run-up", "speed", "How loud is it, and which order is to blame?", addRunUpExample},
      {"Chirp", "chirp", "A faint sweep, brought out of strong noise", addChirpExample},
      {"Radio burst", "spectrogram", "The bandwidth, power and message of a burst", addBurstExample},
      {"Fluorophores", "cp", "How many are there, and do split halves agree?", addFluorophoresExample},
      {"Spectrum image", "imaging", "Maps of phases, and of one peak", addSpectrumImageExample},
      {"Live", "listen", "A simulated hum and whistle, analysed as they happen",
       [](Workspace& workspace, const std::filesystem::path&, const Progress&) {
         addListener(workspace, {{"source", simulatedInput}});
       }}};
  return all;
}

std::pair<ViewId, ViewId> addVibrationExample(Workspace& workspace, const std::filesystem::path& folder,
                                              const Progress& progress) {
  const StepId bearing =
      saveAndOpen(workspace, folder / "bearing.wav", bearingRecording(), {{"unit", "g"}}, progress);
  const ViewId waveform = workspace.plot({{bearing}, {{"x_range", Value::List{0, 0.1}}}}, Origin::window);
  return {waveform, workspace.addAndPlot(stepOn(bearing, "welch", {{"nperseg", 4096}})).second};
}

}  // namespace td
