#pragma once

#include <algorithm>

#include "engine/workspace/workspace.h"

namespace td {

/// Adds the steps and plots of an example, as if they had been clicked.
class JobWriter {
 public:
  explicit JobWriter(Workspace& workspace) : workspace_(workspace) {}

  Output add(const char* operation, std::vector<Output> inputs, Arguments arguments = {},
             const std::string& name = {}) const {
    Step step{.name = name,
              .operation = &operationNamed(operation),
              .inputs = std::move(inputs),
              .arguments = std::move(arguments)};
    const Steps steps = workspace_.document().steps;
    if (std::ranges::any_of(steps, [&](const auto& other) { return other.second->name == name; }))
      step.name.clear();
    return {workspace_.add(std::move(step), Origin::window)};
  }

  void plot(Output output, const char* title, const char* caption, const Arguments& options = {}) const {
    workspace_.plot({output, overlaid(options, {{"title", title}, {"caption", caption}})}, Origin::window);
  }

  /// A report that the user has begun is left alone.
  void describe(const char* title, const char* notes) const {
    if (workspace_.reportOptions().empty())
      workspace_.editReport(
          {{"title", title},
           {"notes", notes},
           {"sections", Value::List{"notes", "results", "figures", "inputs", "steps", "versions"}}},
          Origin::window);
  }

 private:
  Workspace& workspace_;
};

}  // namespace td
