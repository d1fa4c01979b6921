#include <algorithm>

#include "engine/workspace/storage/manifest.h"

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
  // So that no other format reads the file, where this one is missing or a later one has its extension.
  if (step.format && !step.fromVersion1)
    entry["arguments"] = overlaid(entry.at("arguments").map(), {{"format", step.format->name}});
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

/// Every argument under `key`, and the names of those that the user gave.
Value::Map settingsEntry(const std::string& key, const Parameters& parameters, const Arguments& arguments,
                         const std::set<std::string>& inherited = {}) {
  Arguments all = arguments;
  for (const Parameter& parameter : parameters) all.try_emplace(parameter.name, parameter.fallback);
  Value::List given;
  for (const auto& [name, value] : arguments) {
    if (!inherited.contains(name)) given.emplace_back(name);
  }
  return {{key, std::move(all)}, {"given", std::move(given)}};
}

void addArray(Value::Map& entry, const Step& step, const Description& data, const StoredArray& stored) {
  if (stored.member.empty()) return;
  entry["array"] = overlaid(descriptionEntry(data), {{"member", stored.member}, {"device", data.device}});
  if (step.isFile())
    entry.insert({{"embedded", stored.embedded}, {"as_read", descriptionEntry(step.asRead)}});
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

Value manifestOf(const SavedWorkspace& workspace, const fs::path& folder,
                 const std::function<StoredArray(StepId, const Step&, const Tensor&)>& store) {
  const Steps& all = workspace.document.steps;
  Value::List steps;
  for (const StepId id : inputsFirst(all)) {
    const Step& step = *all.at(id);
    Value::Map entry = settingsEntry("arguments", step.parameters(), step.arguments, step.inherited);
    entry["name"] = step.name;
    if (!step.cautions.empty()) entry["cautions"] = Value::Map(step.cautions.begin(), step.cautions.end());
    if (step.fromVersion1) entry["from_version"] = 1;
    if (step.operation) {
      Value::List outputs;
      for (int index = 0; index < step.outputCount(); ++index) outputs.emplace_back(step.fieldOf(index));
      entry.insert({{"operation", step.operation->name},
                    {"inputs", referencesTo(step.inputs, all)},
                    {"outputs", outputs},
                    {"device", step.device}});
      if (step.operation->isExternal) entry["external"] = true;
    }
    if (step.feed) {
      // Its samples are not saved, since they may be what a microphone happened to hear.
      entry["live"] = step.feedKind->name;
      if (const Description whole = step.feed->window()->whole;
          !whole.isOpaque && !step.arguments.contains("path"))
        entry["window"] = descriptionEntry(whole);
    }
    if (step.isFile() || (step.feed && step.arguments.contains("path"))) addLinks(entry, step, folder);
    if (step.data) addArray(entry, step, step.data->description(), store(id, step, *step.data));
    steps.emplace_back(std::move(entry));
  }

  Value::List views;
  for (const auto& [id, view] : workspace.document.views) {
    views.emplace_back(overlaid(
        settingsEntry("options", viewParameters(), view->options),
        {{"source", referenceTo(view->source, all)}, {"overlay", referencesTo(view->overlays, all)}}));
  }
  return Value::Map{{"format", "tensordesk workspace"},
                    {"version", workspaceFormatVersion},
                    {"program_version", TD_VERSION},
                    {"steps", std::move(steps)},
                    {"views", std::move(views)},
                    {"report", settingsEntry("options", reportParameters(),
                                             workspace.document.report.value_or(Arguments()))},
                    {"layout", workspace.layout}};
}

}  // namespace td
