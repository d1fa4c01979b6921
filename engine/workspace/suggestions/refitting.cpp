#include "engine/workspace/suggestions/refitting.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/operation/curve_terms.h"
#include "engine/operation/names.h"
#include "engine/workspace/suggestions/follow_up.h"

namespace td {
namespace {

/// Where `data` has that axis. Otherwise −1.
int positionOfAxis(const Description& data, const Axis& along) {
  const auto found = std::ranges::find_if(
      data.axes, [&](const Axis& axis) { return axis.name == along.name && axis.hasCoordinatesOf(along); });
  return found == data.axes.end() ? -1 : static_cast<int>(found - data.axes.begin());
}

Value argumentOf(const Step& step, const std::string& name) {
  return bindArguments(step.parameters(), step.arguments).at(name);
}

std::vector<CurveTerm> termsOf(const std::string& model) {
  if (auto terms = curveTermsOf(model)) return *std::move(terms);
  throw InputError(concerning("model"), "a peak can be added only to a sum of shapes");
}

}  // namespace

std::optional<Output> modelledData(const Workspace::Snapshot& snapshot, Output scores, const Axis& along) {
  const Step* step = snapshot.document.steps.at(scores.step).get();
  if (step->operation && step->operation->arity == Arity::modelAndData)
    step = snapshot.document.steps.at(step->inputs[0].step).get();
  if (!step->operation || !step->operation->model || step->inputs.empty()) return std::nullopt;
  const Description* data = snapshot.describe(step->inputs[0]);
  return data && positionOfAxis(*data, along) >= 0 ? std::optional(step->inputs[0]) : std::nullopt;
}

void leaveOut(Workspace& workspace, Output data, const Axis& along, const Value::List& elements) {
  const Document before = workspace.document();
  const Description described = workspace.results().describe(data);
  const std::string key = described.keyOf(positionOfAxis(described, along));
  const Operation* drop = builtInOperation("drop");
  if (const Step& step = *before.steps.at(data.step); step.operation == drop) {
    Value::Map selection = argumentOf(step, "selection").map();
    const Value& given = lookUp(selection, key);
    Value::List all = given.is<Value::List>() ? given.list() : Value::List(given.isNone() ? 0 : 1, given);
    all.insert(all.end(), elements.begin(), elements.end());
    selection[key] = all;
    return workspace.edit(EditStep{data.step, {{"selection", selection}}}, Origin::window);
  }
  workspace.together([&] {
    const Output kept{workspace.add({.name = {},
                                     .operation = drop,
                                     .inputs = {data},
                                     .arguments = {{"selection", Value::Map{{key, elements}}}}},
                                    Origin::window)};
    for (const StepId id : inputsFirst(before.steps)) {
      const Step& user = *before.steps.at(id);
      if (std::ranges::count(user.inputs, data) > 0)
        workspace.edit(withInputReplaced(id, user, data, kept), Origin::window);
    }
  });
}

std::optional<StepId> fitDrawnOver(const Document& document, const View& view) {
  for (const Output overlay : view.overlays) {
    const Step& step = *document.steps.at(overlay.step);
    if (step.operation == builtInOperation("fit") && step.inputs[0] == view.source &&
        curveTermsOf(argumentOf(step, "model").text()))
      return overlay.step;
  }
  return std::nullopt;
}

EditStep withPeakAt(const Document& document, StepId fit, double centre) {
  const Step& step = *document.steps.at(fit);
  const std::vector<CurveTerm> before = termsOf(argumentOf(step, "model").text());
  std::vector<std::string> shapes;
  std::size_t place = 0;
  for (const CurveTerm& term : before) {
    shapes.push_back(term.shape);
    if (term.family == CurveTerm::Family::peak) place = shapes.size();
  }
  shapes.insert(shapes.begin() + static_cast<std::ptrdiff_t>(place),
                place == 0 ? "gaussian" : std::string(shapes[place - 1]));
  const std::string model = join(shapes, " + ");
  const std::vector<CurveTerm> after = termsOf(model);

  // One more peak may number the parameters anew.
  std::map<std::string, std::string> names;
  for (std::size_t term = 0; term < before.size(); ++term) {
    for (std::size_t index = 0; index < before[term].parameters.size(); ++index)
      names[before[term].parameters[index]] = after[term < place ? term : term + 1].parameters[index];
  }
  const auto renamed = [&](const char* parameter) {
    Value::Map entries;
    for (const auto& [name, value] :
         step.arguments.contains(parameter) ? step.arguments.at(parameter).map() : Value::Map())
      entries[names.at(name)] = value;
    return entries;
  };
  Value::Map start = renamed("start");
  start[after[place].parameters[1]] = centre;
  EditStep edit{fit, {{"model", model}, {"start", start}}};
  if (step.arguments.contains("bounds")) edit.arguments["bounds"] = renamed("bounds");
  if (step.arguments.contains("fixed")) {
    Value::List fixed;
    for (const std::string& name : step.arguments.at("fixed").texts()) fixed.emplace_back(names.at(name));
    edit.arguments["fixed"] = fixed;
  }
  return edit;
}

}  // namespace td
