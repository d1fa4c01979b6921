#include "engine/workspace/follow_up.h"

namespace td {

Step stepOnWhole(const Workspace& workspace, const Operation& operation, StepId id) {
  const auto source = workspace.step(id);
  Step step{.name = {}, .operation = &operation};
  if (operation.name == "evidence") {
    if (!source->operation || !source->operation->hasEvidence)
      throw InputError("select a matrix factorization");
    step.inputs = source->inputs;
    for (int index = 0; index < source->outputCount(); ++index) step.inputs.push_back({id, index});
    step.arguments = {{"of", source->operation->name}, {"axes", lookUp(source->arguments, "axes")}};
    return step;
  }
  if (!source->operation || source->operation->modelOutputs.empty())
    throw InputError("select a fitted model");
  for (const std::string& part : source->operation->modelOutputs) {
    for (int index = 0; index < source->outputCount(); ++index) {
      if (source->fieldOf(index) == part || source->fieldOf(index).starts_with(part + "["))
        step.inputs.push_back({id, index});
    }
  }
  return step;
}

}  // namespace td
