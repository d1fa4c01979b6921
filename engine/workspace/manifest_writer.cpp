#include <algorithm>

#include "engine/workspace/manifest.h"

namespace td {
namespace {

namespace fs = std::filesystem;

Value referenceTo(Output output, const Steps& steps) {
  const Step& step = *steps.at(output.step);
  Value::Map reference{{"step", step.name}};
  // By name, since a later release may give a model more outputs.
  if (step.operation) reference["output"] = step.fieldOf(output.index);
  return reference;
}

Value referencesTo(const std::vector<Output>& outputs, const Steps& steps) {
  Value::List references;
  for (const Output output : outputs) references.push_back(referenceTo(output, steps));
  return references;
}

void addLinks(Value::Map& entry, const Step& step, const fs::path& folder) {
  Value::List links;
  for (const fs::path& path : step.paths()) links.emplace_back(path.lexically_proximate(folder).string());
  entry["links"] = links;
  Value::List fingerprints;
  for (const Fingerprint& each : step.fingerprints) {
    fingerprints.emplace_back(
        Value::Map{{"size", each.size}, {"modified", each.modified}, {"sha256", each.digest}});
  }
  entry["fingerprints"] = fingerprints;
}

/// A link to a file that is gone would lose the only copy, which is the one in memory.
bool hasLostItsFile(const Step& step) {
  std::error_code error;
  return std::ranges::any_of(step.paths(), [&](const fs::path& path) { return !fs::exists(path, error); });
}

}  // namespace

Value::Map descriptionEntry(const Description& data) {
  Value::List axes;
  for (const Axis& axis : data.axes) axes.emplace_back(axis.toMap());
  return {{"dtype", std::string(nameOf(data.type))},
          {"axes", std::move(axes)},
          {"unit", data.unit.text()},
          {"attrs", data.attributes}};
}

Value manifestOf(const SavedWorkspace& workspace, const fs::path& folder, bool embed,
                 const std::function<std::string(const Tensor&)>& store) {
  const Steps& all = workspace.document.steps;
  Value::List steps;
  for (const StepId id : inputsFirst(all)) {
    const Step& step = *all.at(id);
    Value::Map entry{{"name", step.name}, {"arguments", step.arguments}};
    if (step.operation) {
      Value::List outputs;
      for (int index = 0; index < step.outputCount(); ++index) outputs.emplace_back(step.fieldOf(index));
      entry.insert({{"operation", step.operation->name},
                    {"inputs", referencesTo(step.inputs, all)},
                    {"outputs", outputs},
                    {"device", step.device}});
    }
    if (step.isFile()) addLinks(entry, step, folder);
    if (step.data && (!step.isFile() || embed || step.embedded || hasLostItsFile(step)))
      entry["array"] = overlaid(descriptionEntry(step.data->description()),
                                {{"member", store(*step.data)}, {"device", step.data->description().device}});
    steps.emplace_back(std::move(entry));
  }

  Value::List views;
  for (const auto& [id, view] : workspace.document.views) {
    views.emplace_back(Value::Map{{"source", referenceTo(view->source, all)},
                                  {"overlay", referencesTo(view->overlays, all)},
                                  {"options", view->options}});
  }
  return Value::Map{{"format", "tensordesk workspace"},
                    {"version", workspaceFormatVersion},
                    {"steps", std::move(steps)},
                    {"views", std::move(views)},
                    {"report", workspace.document.report.value_or(Arguments())},
                    {"layout", workspace.layout}};
}

}  // namespace td
