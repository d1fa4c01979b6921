#include "ui/window/example.h"

#include <cmath>
#include <numbers>
#include <random>

#include "engine/io/file_format.h"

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

}  // namespace

std::pair<ViewId, ViewId> addExample(Workspace& workspace, const std::filesystem::path& folder,
                                     const Progress& progress) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw FileError("{}: {}", folder.string(), error.message());
  const std::filesystem::path path = folder / "bearing.wav";
  saveFile(path, bearingRecording(), progress);

  const StepId bearing =
      workspace.add(fileStep({{"path", path.string()}, {"unit", "g"}}, progress), Origin::window);
  const ViewId waveform = workspace.plot({{bearing}, {{"x_range", Value::List{0, 0.1}}}}, Origin::window);
  const Step spectrum{.name = {},
                      .operation = &operationNamed("welch"),
                      .inputs = {{bearing}},
                      .arguments = {{"nperseg", 4096}}};
  return {waveform, workspace.addAndPlot(spectrum).second};
}

}  // namespace td
