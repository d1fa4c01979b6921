#include "engine/workspace/suggestions/follow_up.h"

#include <algorithm>

namespace td {

Step stepOnWhole(const Workspace& workspace, const Operation& operation, StepId id) {
  const auto source = workspace.step(id);
  if (!source->operation || !source->operation->model) throw InputError("select a model or a factorization");
  const ModelTraits& model = *source->operation->model;
  Step step{.name = {}, .operation = &operation, .arguments = {{"of", source->operation->name}}};
  if (!model.arrangement.empty()) step.arguments["axes"] = lookUp(source->arguments, model.arrangement);
  if (operation.arity == Arity::dataAndModel) step.inputs = {source->inputs.at(0)};
  for (const std::string& part : model.parts) {
    for (const int index : source->operation->outputsNamed(part, source->outputCount()))
      step.inputs.push_back({id, index});
  }
  if (operation.arity == Arity::modelAndData) step.inputs.push_back(source->inputs.at(0));
  return step;
}

std::optional<Step> stepBesideKin(const Workspace& workspace, const Operation& operation, StepId id) {
  const auto source = workspace.step(id);
  if (operation.kin.empty() || !source->operation || source->operation->kin != operation.kin)
    return std::nullopt;
  Step step{.name = {}, .operation = &operation, .inputs = source->inputs, .arguments = source->arguments};
  std::erase_if(step.arguments, [&](const auto& entry) {
    return std::ranges::count(operation.parameters, entry.first, &Parameter::name) == 0;
  });
  return step;
}

EditStep withInputReplaced(StepId id, const Step& step, Output former, Output next) {
  EditStep edit{id};
  if (former == next || std::ranges::count(step.inputs, former) == 0) return edit;
  if (step.hasInputList())
    std::ranges::replace_copy(step.inputs, std::back_inserter(edit.inputList), former, next);
  for (const auto& [name, input] : step.namedInputs()) {
    if (input == former) edit.inputs[name] = next;
  }
  return edit;
}

}  // namespace td
