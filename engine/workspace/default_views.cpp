#include "engine/workspace/default_views.h"

#include <algorithm>

namespace td {
namespace {

constexpr std::int64_t componentsShown = 4;

bool countsComponents(const Axis& axis) {
  return axis.name.find("component") != std::string::npos || axis.name == "right";
}

/// For an output of a decomposition other than its main one, which is `main`.
Arguments factorOptions(const Step& step, const std::string& field, const Description& data,
                        const Description& main) {
  if (data.rank() <= main.rank() && data.rank() < 2) return {};
  const int last = data.rank() - 1;
  const bool acrossLast = countsComponents(data.axes[last - 1]) && !countsComponents(data.axes[last]);
  const bool matrices = !step.operation->outputPerAxis.empty() ? countsComponents(data.axes[last - 1])
                                                               : data.rank() == main.rank();
  if (matrices) return {{"kind", "image"}};
  const int components = acrossLast ? last - 1 : last;
  const std::int64_t count = data.axes[components].size;
  Arguments options{{"kind", field == "scores" && count > 1 ? "scatter" : "line"},
                    {"x", data.axisReference(acrossLast ? last : last - 1)},
                    {"y", data.axisReference(components)}};
  // Every loading of a model matters, but of a full set of vectors only the leading ones.
  if (count > componentsShown && step.operation->outputPerAxis.empty() && options.at("kind") == "line") {
    const bool rising = step.operation->name == "eigh";
    Value::List shown;
    for (std::int64_t index = 0; index < componentsShown; ++index)
      shown.emplace_back(rising ? count - 1 - index : index);
    options["show"] = shown;
  }
  return options;
}

bool isDecomposition(const Step& step, const std::vector<Description>& outputs) {
  return step.hasSeveralOutputs() && (step.operation->hasEvidence || !step.operation->modelOutputs.empty() ||
                                      std::ranges::any_of(outputs.back().axes, countsComponents));
}

}  // namespace

View defaultView(const Workspace& workspace, Output output) {
  if (const Output drawn = workspace.drawnBy({output, {}}); drawn != output)
    return {output, defaultView(workspace, drawn).options};
  const auto step = workspace.step(output.step);
  const Description data = workspace.results().describe(output, false);
  if (!step->operation) {
    // A picture is one however small it is.
    const auto has = [&](const char* name) { return std::ranges::count(data.axes, name, &Axis::name) > 0; };
    if (!has("x") || !has("y")) return {output, {}};
    return {output, {{"kind", "image"}, {"x", "x"}, {"y", "y"}}};
  }
  const Operation& operation = *step->operation;
  const std::vector<Description> outputs = workspace.results().status(output.step).outputs;
  if (output.index != operation.mainOutput) {
    if (!isDecomposition(*step, outputs)) return {output, {}};
    return {output,
            factorOptions(*step, step->fieldOf(output.index), data, outputs.at(operation.mainOutput))};
  }
  if (isComplex(data.type) && data.rank() > 0 && countsComponents(data.axes.back()) &&
      lookUp(operation.plotOptions, "kind") == "line")
    return {output, {{"kind", "scatter"}, {"x", -1}}};  // Eigenvalues lie in the complex plane.
  if (operation.plotOptions.empty() && operation.hasEvidence && data.rank() >= 2)
    return {output, {{"kind", "image"}}};
  return {output, operation.plotOptions};
}

std::vector<View> defaultViews(const Workspace& workspace, StepId id) {
  const auto step = workspace.step(id);
  const int first = step->operation ? step->operation->mainOutput : 0;
  const Description main = workspace.results().describe({id, first}, false);
  if (main.rank() == 0) return {};  // The form shows a number.
  std::vector<View> views{defaultView(workspace, {id, first})};
  if (!step->operation || step->operation->marksInput) return views;

  const std::vector<Description> outputs = workspace.results().status(id).outputs;
  const bool decomposition = isDecomposition(*step, outputs);
  for (int index = 0; index < std::ssize(outputs); ++index) {
    const Description& data = outputs[index];
    const bool factor = data.rank() >= std::max(2, main.rank());
    const bool measure = data.shape() == main.shape() && data.type == main.type;
    if (index != first && (decomposition ? factor : measure))
      views.push_back(defaultView(workspace, {id, index}));
  }
  for (View& view : views) {
    if (views.size() > 1) view.options["tab"] = step->name;
  }
  return views;
}

int axisAcross(const Workspace& workspace, Output output, std::optional<ViewId> current) {
  const Description data = workspace.results().describe(output, false);
  if (!data.isKnown()) return -1;
  std::optional<int> across;
  const Document document = workspace.document();
  for (const auto& [id, view] : document.views) {
    if (view->source != output || workspace.drawnBy(*view) != output) continue;
    try {
      const ViewPlan plan(data, view->options);
      if (plan.kind != ViewKind::line && plan.kind != ViewKind::image) continue;
      across = plan.x;
    } catch (const InputError&) {
      continue;  // A view whose options no longer fit draws nothing.
    }
    if (id == current) break;
  }
  if (across) return *across;
  // A selection is drawn on the plot of its input.
  const auto step = workspace.step(output.step);
  const bool selects =
      step->operation && (step->operation->name == "sel" || step->operation->name == "getitem");
  if (selects && workspace.results().describe(step->inputs[0], false).rank() == data.rank())
    return axisAcross(workspace, step->inputs[0], current);
  return ViewPlan(data, {}).x;
}

std::optional<Unit> linkedUnit(const Workspace& workspace, const View& view) {
  if (lookUp(view.options, "linked") != true) return std::nullopt;
  try {
    const Description data = workspace.results().describe(workspace.drawnBy(view), false);
    const ViewPlan plan(data, view.options);
    if (plan.x < 0 || (plan.kind != ViewKind::line && plan.kind != ViewKind::image)) return std::nullopt;
    return data.axes[plan.x].unit;
  } catch (const Error&) {
    return std::nullopt;  // A view whose step has failed follows nothing.
  }
}

}  // namespace td
