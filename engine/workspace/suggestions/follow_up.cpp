#include "engine/workspace/suggestions/follow_up.h"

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
  return step;
}

}  // namespace td
