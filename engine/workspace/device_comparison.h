#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// One step on one device. Times are in seconds.
struct DeviceTrial {
  std::string device;
  std::string refusal = {};  ///< Why it could not run there. The rest then means nothing.
  double upload = 0;
  double compute = 0;  ///< Of a second run, with its plans cached, unless the first took over a second.
  double download = 0;
  double difference = 0;          ///< The largest from the CPU's result, over all outputs.
  double relativeDifference = 0;  ///< The same, each as a share of its output's largest magnitude.
};

/// Runs a step on each device in turn, the CPU first. It waits for the step's inputs, and changes nothing.
std::vector<DeviceTrial> compareDevices(Workspace& workspace, StepId id, Origin origin,
                                        const Progress& progress);

}  // namespace td
