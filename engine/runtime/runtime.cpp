#include "engine/runtime/runtime.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <sstream>

#include "engine/base/text.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/jobs/job_queue.h"
#include "engine/live/pacer.h"
#include "engine/operation/declaration.h"
#include "engine/platform/libraries.h"
#include "engine/platform/processes.h"
#include "engine/runtime/plugin.h"

namespace td {
namespace {

namespace fs = std::filesystem;

std::string loadPlugin(PluginReport& report) {
  const Library library(report.path);
  if (!library.failure().empty()) return library.failure();
  const auto entry = library.function<void(tensordesk::Registry&)>(TENSORDESK_PLUGIN_ENTRY_NAME);
  if (!entry)
    return "it has no " TENSORDESK_PLUGIN_ENTRY_NAME ", so it was not built for this version of Tensordesk";
  try {
    Registries registries;
    entry(registries);
    report.isOurs = registries.areUsed;
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

/// An exit frees static objects and OpenBLAS's buffers, which crashes or hangs a job that still uses them.
/// Quitting does not wait for such a job, so it skips the clean-up instead.
void leaveAtOnceIfBusy(int status, void* /*unused*/) {
  if (!computeJobs().isBusy() && !displayJobs().isBusy() && !savingJobs().isBusy() && !liveJobs().isBusy() &&
      !anyLiveThread())
    return;
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace

const char* version() {
  return TD_VERSION;
}

std::vector<PluginReport> loadPlugins(const fs::path& folder) {
  std::vector<PluginReport> reports;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".so") reports.push_back({entry.path(), {}});
  }
  if (error) return {{folder, error.message()}};
  std::ranges::sort(reports, {}, &PluginReport::path);
  for (PluginReport& report : reports) report.failure = loadPlugin(report);
  return reports;
}

const std::vector<PluginReport>& pluginReports() {
  return immortal<std::vector<PluginReport>>();
}

void startEngine() {
  static std::once_flag started;
  std::call_once(started, [] {
    registerCpuDevice();
    addBuiltInOperations(operations());
    auto& reports = immortal<std::vector<PluginReport>>();
    reports = loadPlugins(pluginFolder());
    const char* extra = std::getenv("TENSORDESK_PLUGIN_PATH");
    std::istringstream folders(extra ? extra : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (!folder.empty()) std::ranges::move(loadPlugins(folder), std::back_inserter(reports));
    }
  });
  atExit(leaveAtOnceIfBusy);
}

DeviceSummary summaryOf(const Device& device) {
  DeviceSummary summary{device.name, device.description, device.whyUnavailable()};
  if (!summary.whyUnavailable.empty()) return summary;
  const Backend& backend = device.backend();
  summary.hardware = backend.hardware();
  summary.factorizes = backend.factorizes();
  for (int number = 0; number <= static_cast<int>(DType::complex128); ++number) {
    const auto type = static_cast<DType>(number);
    if (type == kernelType(type) && backend.supports(type)) summary.types.push_back(type);
  }
  return summary;
}

std::vector<DeviceSummary> deviceSummaries() {
  std::vector<DeviceSummary> summaries;
  for (const Device* device : devices().all()) summaries.push_back(summaryOf(*device));
  return summaries;
}

std::string summaryText(const DeviceSummary& device) {
  if (!device.whyUnavailable.empty())
    return fmt::format("{}: unavailable: {}\n", device.name, device.whyUnavailable);
  const auto& [model, memory, software] = device.hardware;
  std::string text = fmt::format("{}: {}\n", device.name, device.description);
  if (!model.empty() || software)
    text += fmt::format("  model: {}{}\n", model, software ? " (software, on the processor)" : "");
  if (memory > 0) text += fmt::format("  memory: {}\n", byteText(static_cast<double>(memory)));
  text += "  types:";
  for (const DType type : device.types) text += fmt::format(" {}", nameOf(type));
  return text + (device.factorizes ? "\n" : "\n  no factorizations or solves\n");
}

std::string deviceReport() {
  std::string report;
  for (const DeviceSummary& device : deviceSummaries()) report += summaryText(device);
  for (const auto& [path, failure, isOurs] : pluginReports()) {
    if (!failure.empty()) report += fmt::format("plugin {} did not load: {}\n", path.string(), failure);
  }
  return report;
}

}  // namespace td
