#pragma once

#include "engine/workspace/workspace.h"

namespace td {

struct Example {
  const char* name;
  const char* icon;
  const char* summary;
  /// Writes generated data to a folder, opens it, and adds a short analysis.
  std::function<void(Workspace&, const std::filesystem::path& folder, const Progress&)> add;
};

const std::vector<Example>& examples();

/// Writes a generated recording of a bearing with an outer-race fault to `folder`, opens it, and plots it
/// with its spectrum. Returns the two views.
std::pair<ViewId, ViewId> addVibrationExample(Workspace& workspace, const std::filesystem::path& folder,
                                              const Progress& progress);

/// Whole jobs, which are ready for their reports.
void addBearingExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress);
void addRunUpExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress);
void addChirpExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress);
void addBurstExample(Workspace& workspace, const std::filesystem::path& folder, const Progress& progress);
void addFluorophoresExample(Workspace& workspace, const std::filesystem::path& folder,
                            const Progress& progress);
void addSpectrumImageExample(Workspace& workspace, const std::filesystem::path& folder,
                             const Progress& progress);

void addFluorescenceExample(Workspace& workspace, const std::filesystem::path& folder,
                            const Progress& progress);

double bell(double value, double centre, double width);
StepId saveAndOpen(Workspace& workspace, const std::filesystem::path& path, const Tensor& data,
                   Arguments options, const Progress& progress);
Step stepOn(StepId input, const char* operation, Arguments arguments);

}  // namespace td
