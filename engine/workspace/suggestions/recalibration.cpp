#include "engine/workspace/suggestions/recalibration.h"

#include <algorithm>

#include "engine/workspace/suggestions/follow_up.h"

namespace td {
namespace {

struct Renaming {
  std::string from;
  std::string to;

  /// The arguments that name the axis, as they must be now.
  Arguments applied(const Parameters& parameters, const Arguments& arguments) const {
    Arguments changes;
    for (const Parameter& parameter : from == to || from.empty() ? Parameters() : parameters) {
      const Value& given = lookUp(arguments, parameter.name);
      Value changed = given;
      if (parameter.type == ParameterType::axis && given == from) changed = to;
      if (parameter.takesAxes() && given.is<Value::List>()) {
        Value::List axes = given.list();
        std::ranges::replace(axes, Value(from), Value(to));
        changed = axes;
      }
      if (given.is<Value::Map>() && given.map().contains(from)) {
        Value::Map entries = given.map();
        entries[to] = entries.extract(from).mapped();
        changed = entries;
      }
      if (changed != given) changes[parameter.name] = changed;
    }
    return changes;
  }
};

}  // namespace

StepId recalibrate(Workspace& workspace, Output output, int axis, const Arguments& changes, Origin origin) {
  Output calibrated = output;
  workspace.together([&] {
    const Document before = workspace.document();
    const std::set<StepId> downstream = workspace.results().withDependents(output.step);
    const Description data = workspace.results().describe(output);
    const Value& newName = lookUp(changes, "new_name");
    const Renaming renaming{data.axes.at(axis).name,
                            newName.isNone() ? data.axes[axis].name : newName.text()};

    const Operation& calibrate = operationNamed("calibrate");
    const Step& step = *before.steps.at(output.step);
    const Value& given = lookUp(step.arguments, "axis");
    if (step.operation == &calibrate && !given.isNone() &&
        workspace.results().describe(step.inputs[0]).axisIndex(given) == axis) {
      // A rate and a step are two ways to say one thing, so the newer takes the place of the older.
      Arguments replaced;
      if (changes.contains("fs")) replaced = {{"step", {}}, {"unit", {}}};
      if (changes.contains("step") || changes.contains("unit")) replaced = {{"fs", {}}};
      if (changes.contains("unit") && step.arguments.contains("fs"))
        replaced["step"] = data.axes[axis].spacing;
      if (changes.contains("step") && step.arguments.contains("fs")) replaced["unit"] = "s";
      workspace.edit(EditStep{output.step, overlaid(replaced, changes)}, origin);
    } else {
      calibrated = {workspace.add({.name = {},
                                   .operation = &calibrate,
                                   .inputs = {output},
                                   .arguments = overlaid({{"axis", data.axisReference(axis)}}, changes)},
                                  origin)};
    }

    for (const StepId id : inputsFirst(before.steps)) {
      if (id == output.step || !downstream.contains(id)) continue;
      const Step& user = *before.steps.at(id);
      EditStep edit = withInputReplaced(id, user, output, calibrated);
      edit.arguments = renaming.applied(user.parameters(), user.arguments);
      if (!edit.arguments.empty() || !edit.inputs.empty() || !edit.inputList.empty())
        workspace.edit(edit, origin);
    }
    for (const auto& [id, view] : before.views) {
      if (!downstream.contains(view->source.step)) continue;
      EditView edit{id, renaming.applied(viewParameters(), view->options)};
      if (view->source == output && calibrated != output) edit.source = calibrated;
      // Ranges and cursors are in the coordinates of before.
      for (const char* name : {"x_range", "y_range", "cursors", "cursors_y", "harmonics"}) {
        if (view->options.contains(name) && changes.size() > changes.count("new_name"))
          edit.options[name] = {};
      }
      workspace.edit(edit, origin);
    }
  });
  return calibrated.step;
}

}  // namespace td
