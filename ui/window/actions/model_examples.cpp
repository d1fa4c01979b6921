// Examples that unmix generated spectra.
#include <cmath>
#include <random>

#include "engine/workspace/suggestions/follow_up.h"
#include "ui/window/actions/example.h"
#include "ui/window/actions/job_writer.h"

namespace td {
namespace {

/// Mixtures of three fluorophores. `stray` is added to each value, from its sample, excitation and emission.
Tensor fluorescenceLandscapes(const Axis& samples, const std::function<double(int, double, double)>& stray) {
  struct Fluorophore {
    double excitation, emission, width;
  };
  constexpr std::array<Fluorophore, 3> fluorophores{{{262, 305, 13}, {280, 355, 24}, {320, 420, 28}}};
  const Description description{
      .axes = {samples,
               {.name = "excitation", .size = 41, .unit = Unit("nm"), .base = 240, .spacing = 3},
               {.name = "emission", .size = 121, .unit = Unit("nm"), .base = 260, .spacing = 2}},
      .unit = Unit("counts")};
  std::mt19937 random(2);
  std::uniform_real_distribution amount(100.0, 1000.0);
  std::normal_distribution noise(0.0, 8.0);
  const MutableArray array = allocateOnHost(description.shape(), DType::float64);
  auto* value = array.data<double>();
  for (int sample = 0; sample < array.extent(0); ++sample) {
    const std::array amounts{amount(random), amount(random), amount(random)};
    for (const double excitation : description.axes[1].coordinates()) {
      for (const double emission : description.axes[2].coordinates()) {
        double light = noise(random);
        for (std::size_t index = 0; index < amounts.size(); ++index) {
          const Fluorophore& each = fluorophores[index];
          light += amounts[index] * bell(excitation, each.excitation, 14) *
                   bell(emission, each.emission, each.width);
        }
        *value++ = light + stray(sample, excitation, emission);
      }
    }
  }
  return {array, description};
}

/// Counts of a matrix with a particle and a layer in it. The peak that all three share lies higher in the
/// particle.
Tensor spectrumImage() {
  const Description description{
      .type = DType::int32,
      .axes = {{.name = "y", .size = 48, .unit = Unit("nm"), .spacing = 2},
               {.name = "x", .size = 64, .unit = Unit("nm"), .spacing = 2},
               {.name = "energy", .size = 256, .unit = Unit("eV"), .base = 400, .spacing = 1}},
      .unit = Unit("counts")};
  std::mt19937 random(4);
  const MutableArray array = allocateOnHost(description.shape(), description.type);
  auto* count = array.data<std::int32_t>();
  for (const double y : description.axes[0].coordinates()) {
    for (const double x : description.axes[1].coordinates()) {
      const double particle = 1 / (1 + std::exp((std::hypot(x - 45, y - 50) - 22) / 2));
      const double layer = bell(x + 0.3 * y, 112, 6);
      for (const double energy : description.axes[2].coordinates()) {
        const double mean = 4 + 90 * particle * bell(energy, 456, 6) + 70 * layer * bell(energy, 610, 9) +
                            (80 - 40 * particle - 30 * layer) * bell(energy, 532 + 2 * particle, 7);
        *count++ = std::poisson_distribution(mean)(random);
      }
    }
  }
  return {array, description};
}

}  // namespace

void addFluorescenceExample(Workspace& workspace, const std::filesystem::path& folder,
                            const Progress& progress) {
  // Where scattered light would swamp them, the values are missing.
  const auto gaps = [](int, double excitation, double emission) {
    return std::abs(emission - excitation) < 7 ? std::nan("") : 0;
  };
  const StepId mixtures =
      saveAndOpen(workspace, folder / "mixtures.h5",
                  fluorescenceLandscapes({.name = "sample", .size = 24}, gaps), {}, progress);
  workspace.plot({{mixtures}, {}}, Origin::window);
  workspace.addAndPlot(stepOn(mixtures, "cp", {{"rank", 3}, {"non_negative", true}}));
}

void addFluorophoresExample(Workspace& workspace, const std::filesystem::path& folder,
                            const Progress& progress) {
  constexpr int soiled = 16;
  std::vector<std::string> names(60);
  for (std::size_t index = 0; index < names.size(); ++index) names[index] = fmt::format("s{:02}", index + 1);
  const auto stray = [](int sample, double excitation, double emission) {
    const double scatter =
        3000 * bell(emission, excitation, 3) + 300 * bell(emission, 1 / (1 / excitation - 3.4e-4), 3);
    return scatter + (sample == soiled ? 500 * bell(excitation, 300, 20) * bell(emission, 470, 15) : 0);
  };
  const JobWriter job(workspace);
  const Output landscapes{saveAndOpen(workspace, folder / "landscapes.h5",
                                      fluorescenceLandscapes(Axis::withLabels("sample", names), stray), {},
                                      progress)};
  const Output masked = job.add("mask_scatter", {landscapes}, {{"width", "10 nm"}}, "masked");
  const Output kept = job.add("drop", {masked},
                              {{"selection", Value::Map{{"sample", Value::List(1, names[soiled])}}}}, "kept");
  const Output sweep = job.add(
      "cp_sweep", {kept}, {{"ranks", Value::List{2, 3, 4}}, {"non_negative", true}, {"tol", 1e-6}}, "sweep");
  const Arguments settings{{"rank", 3}, {"non_negative", true}};
  const Output model = job.add("cp", {kept}, settings, "model");
  job.add("split_half", {kept}, settings, "halves");
  const auto factor = [&](int axis) {
    return Output{model.step, static_cast<int>(operationNamed("cp").outputs.size()) + axis};
  };
  const auto lines = [](const char* axis) {
    return Arguments{{"kind", "line"}, {"x", axis}, {"y", "component"}, {"y_label", "loading"}};
  };
  job.plot({sweep.step, 3}, "Do split halves agree?", "They do up to the true rank, and not above it.",
           {{"kind", "bar"}, {"y_label", "congruence"}});
  job.plot(factor(0), "Scores", "Each point is a sample.",
           {{"kind", "scatter"}, {"x", "sample"}, {"y", "component"}});
  job.plot(factor(1), "Excitation", "The loadings of the three fluorophores.", lines("excitation"));
  job.plot(factor(2), "Emission", "The loadings of the three fluorophores.", lines("emission"));
  job.describe("How many fluorophores?",
               "Scattered light is masked, and one soiled sample is left out. Halves of the others agree on "
               "three components.");
}

void addSpectrumImageExample(Workspace& workspace, const std::filesystem::path& folder,
                             const Progress& progress) {
  const JobWriter job(workspace);
  const Output cube{saveAndOpen(workspace, folder / "particle.h5", spectrumImage(), {}, progress)};
  const Value pixels = Value::List{"y", "x"};
  const Output principal =
      job.add("pca", {cube}, {{"rank", 3}, {"axis", pixels}, {"scale", "poisson"}}, "principal");
  const Step rebuilding = stepOnWhole(workspace, operationNamed("reconstruct"), principal.step);
  const Output denoised = job.add("reconstruct", rebuilding.inputs, rebuilding.arguments, "denoised");
  const Output phases = job.add("nmf", {denoised}, {{"rank", 3}, {"axis", pixels}}, "phases");
  const Output window = job.add(
      "sel", {denoised}, {{"selection", Value::Map{{"energy", Value::Slice{{490, 575, {}}}}}}}, "window");
  const Output peak = job.add("fit", {window}, {{"sigma", false}}, "peak");
  const auto map = [](const char* axis, const Value& element) {
    return Arguments{{"kind", "image"}, {"x", "x"}, {"y", "y"}, {"at", Value::Map{{axis, element}}}};
  };
  job.plot(phases, "Phases", "Each of the three has a colour.",
           {{"kind", "image"}, {"x", "x"}, {"y", "y"}, {"z", "component"}});
  job.plot({phases.step, 1}, "Their spectra", "Each has unit length.",
           {{"kind", "line"}, {"x", "energy"}, {"y", "component"}});
  job.plot(peak, "Height of the shared peak", "A Gaussian on a constant, fitted in each pixel.",
           map("parameter", "height"));
  job.plot(peak, "Its centre", "It lies 2 eV higher in the particle.", map("parameter", "center"));
  job.describe("Maps of a spectrum image",
               "It is denoised by PCA and unmixed by NMF, and one peak is fitted everywhere.");
}

}  // namespace td
