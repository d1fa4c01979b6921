#include "engine/workspace/device_comparison.h"

#include <cmath>

#include "engine/device/device.h"
#include "engine/io/file_format.h"
#include "engine/workspace/storage/version1.h"

namespace td {
namespace {

double secondsFor(const Backend& backend, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  backend.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<Tensor> runTimed(const Step& step, std::vector<Tensor> inputs, DeviceTrial& trial,
                             const Progress& progress) {
  std::vector<Description> descriptions;
  descriptions.reserve(inputs.size());
  for (const Tensor& input : inputs) descriptions.push_back(input.description());
  infer(*step.operation, descriptions, step.arguments, trial.device);

  const Backend& backend = backendNamed(trial.device);
  trial.upload = secondsFor(backend, [&] {
    for (Tensor& input : inputs) {
      // What is still in its file, or must be converted first, is moved by the operation itself.
      if (!input.array().isInFile() && backend.supports(input.array().type()))
        input = movedTo(input, trial.device, progress);
    }
  });
  std::vector<Tensor> results;
  const auto run = [&] {
    results = execute(*step.operation, inputs, step.arguments, trial.device, progress);
  };
  trial.compute = secondsFor(backend, run);
  if (trial.compute < 1) {
    results.clear();
    trial.compute = secondsFor(backend, run);
  }
  trial.download = secondsFor(backend, [&] {
    for (Tensor& result : results) result = movedTo(result, hostDevice, progress);
  });
  return results;
}

void compare(const Array& found, const Array& expected, DeviceTrial& trial, const Progress& progress) {
  // An iteration that ends at another count has another length, and no difference to take.
  if (found.shape() != expected.shape() || found.size() == 0) return;
  double difference = 0;
  double magnitude = 0;
  const Array flat =
      backendNamed(hostDevice).loadPacked(found, found.type(), progress).reshaped({found.size()});
  std::int64_t first = 0;
  forEachBlock(expected, DType::complex128, progress, [&](const Array& block) {
    const Array other =
        backendNamed(hostDevice).loadPacked(flat.sliced(0, first, block.size()), block.type(), {});
    for (std::int64_t index = 0; index < block.size(); ++index) {
      const std::complex<double> mine = other.data<std::complex<double>>()[index];
      const std::complex<double> theirs = block.data<std::complex<double>>()[index];
      if (std::isfinite(std::abs(theirs))) magnitude = std::max(magnitude, std::abs(theirs));
      if (mine == theirs || (std::isnan(std::abs(mine)) && std::isnan(std::abs(theirs)))) continue;
      const double distance = std::abs(mine - theirs);
      difference = std::isnan(distance) ? HUGE_VAL : std::max(difference, distance);
    }
    first += block.size();
  });
  trial.difference = std::max(trial.difference, difference);
  if (difference > 0) trial.relativeDifference = std::max(trial.relativeDifference, difference / magnitude);
}

}  // namespace

std::vector<DeviceTrial> compareDevices(Workspace& workspace, StepId id, Origin origin,
                                        const Progress& progress) {
  const auto saved = workspace.step(id);
  if (!saved->operation) throw InputError("{} is data, which no device computes", saved->name);
  workspace.noteComparison(id, origin);
  std::vector<Tensor> inputs;
  std::vector<Description> descriptions;
  for (const Output input : saved->inputs) {
    const Tensor value = workspace.results().wait(input.step, [&] { progress.check(); })->at(input.index);
    inputs.push_back(movedTo(value, hostDevice, progress.quiet()));
    descriptions.push_back(value.description());
  }
  const Step step = version1::migrated(*saved, descriptions);

  std::vector<DeviceTrial> trials{{hostDevice}};
  const std::vector<Tensor> expected = runTimed(step, inputs, trials[0], progress.quiet());
  const std::vector<const Device*> all = devices().all();
  for (const Device* device : all) {
    progress.report(static_cast<double>(trials.size()) / static_cast<double>(all.size()));
    if (device->name == hostDevice) continue;
    DeviceTrial& trial = trials.emplace_back(DeviceTrial{device->name, device->whyUnavailable()});
    if (!trial.refusal.empty()) continue;
    try {
      const std::vector<Tensor> found = runTimed(step, inputs, trial, progress.quiet());
      for (std::size_t index = 0; index < found.size(); ++index)
        compare(found[index].array(), expected.at(index).array(), trial, progress.quiet());
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      trial.refusal = error.what();
    }
  }
  return trials;
}

}  // namespace td
