#include "engine/operation/operation.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/device/device.h"

namespace td {
namespace {

class ExternalRecipe : public Model {
 public:
  struct Code {
    Parameters parameters;
    std::size_t outputCount;
    ExternalWork work;
    ExternalWork rebuild;
  };

  ExternalRecipe(std::shared_ptr<const Code> code, const Arguments& arguments)
      : code_(std::move(code)), arguments_(bindArguments(code_->parameters, arguments)) {}

  void declare(Declaration& /*declaration*/) override {}
  Plan plan(const Request& request) override { return planOf(code_->work, request, code_->outputCount); }
  Plan rebuild(const Request& parts) override { return planOf(code_->rebuild, parts, 1); }

 private:
  Plan planOf(const ExternalWork& work, const Request& request, std::size_t outputCount) const {
    return Plan::opaque(request, outputCount,
                        [this, &work](const std::vector<Tensor>& inputs, const Progress& progress) {
                          return work(inputs, arguments_, progress);
                        });
  }

  std::shared_ptr<const Code> code_;
  Arguments arguments_;
};

}  // namespace

std::unique_ptr<Recipe> Operation::recipeFor(const Arguments& arguments) const {
  std::unique_ptr<Recipe> recipe = create(arguments);
  if (isExternal) return recipe;
  for (const auto& [key, value] : arguments) {
    const auto parameter = std::ranges::find(parameters, key, &Parameter::name);
    if (parameter == parameters.end()) {
      if (!takesConstant(key)) failAsUnknownParameter(parameters, key);
    } else if (!value.isNone()) {
      fields[parameter - parameters.begin()].set(*recipe, parameter->checked(value));
    }
  }
  return recipe;
}

Arguments Operation::argumentsOf(const Recipe& recipe, const Arguments& given) const {
  Arguments arguments = bindArguments(parametersFor(given), given);
  for (std::size_t index = 0; index < fields.size(); ++index)
    arguments[parameters[index].name] = fields[index].get(recipe);
  return arguments;
}

int Operation::mainOutput() const {
  return plots.empty() ? 0 : static_cast<int>(std::ranges::find(outputs, plots[0].output) - outputs.begin());
}

bool Operation::isDrawnOverInput(int output) const {
  return std::ranges::any_of(
      plots, [&](const DefaultPlot& plot) { return plot.overInput && plot.output == outputs.at(output); });
}

std::vector<int> Operation::outputsNamed(const std::string& output, int count) const {
  std::vector<int> found;
  for (int index = 0; index < count; ++index) {
    if (output == (index < std::ssize(outputs) ? outputs[index] : outputPerAxis)) found.push_back(index);
  }
  return found;
}

std::vector<std::pair<int, Arguments>> Operation::plotsOf(const std::vector<Description>& results) const {
  std::vector<std::pair<int, Arguments>> all;
  const auto count = static_cast<int>(results.size());
  for (const DefaultPlot& plot : plots) {
    for (const int index : outputsNamed(plot.output, count)) {
      for (Arguments& options : plot.options(results[index], results))
        all.emplace_back(index, std::move(options));
    }
  }
  // Unless it says, outputs like the first are taken for further measures.
  for (int index = 0; isPlotted && plots.empty() && index < (marksAlong.empty() ? count : 1); ++index) {
    if (results[index].shape() == results[0].shape() && results[index].type == results[0].type)
      all.emplace_back(index, Arguments());
  }
  std::erase_if(all, [&](const auto& plot) { return results[plot.first].rank() == 0; });
  return all;
}

const Input* Operation::inputNamed(const std::string& input) const {
  const auto found = std::ranges::find(inputs, input, &Input::name);
  return found == inputs.end() ? nullptr : &*found;
}

bool Operation::takesConstant(const std::string& input) const {
  return inputNamed(input) && inputNamed(input)->constant != Input::Constant::never;
}

std::vector<std::string> Operation::inputsLeftBy(const Arguments& arguments) const {
  std::vector<std::string> left;
  for (const Input& input : inputs) {
    if (input.constant == Input::Constant::never || lookUp(arguments, input.name).isNone())
      left.push_back(input.name);
  }
  return left;
}

Parameters Operation::parametersFor(const Arguments& arguments) const {
  Parameters all;
  for (const Input& input : inputs) {
    if (input.constant != Input::Constant::never && !lookUp(arguments, input.name).isNone())
      all.push_back({input.name, input.name, ParameterType::any, "A constant."});
  }
  all.insert(all.end(), parameters.begin(), parameters.end());
  return all;
}

Arguments Operation::argumentsForClick(const Description& input, int across) const {
  Arguments arguments;
  const auto axis = std::ranges::find(parameters, "axis", &Parameter::name);
  if (across >= 0 && axis != parameters.end() && axis->fallback.isNone())
    arguments["axis"] = input.axisReference(across);
  const std::unique_ptr<Recipe> recipe = recipeFor(arguments);
  const Arguments before = argumentsOf(*recipe, arguments);
  recipe->suggest({{input}, backendNamed(hostDevice)});
  for (const auto& [key, value] : argumentsOf(*recipe, arguments)) {
    if (value != before.at(key)) arguments[key] = value;
  }
  for (const Input& each : inputs) arguments[each.name] = each.suggestion;
  std::erase_if(arguments, [](const auto& entry) { return entry.second.isNone(); });
  return arguments;
}

OperationRegistry& operations() {
  return immortal<OperationRegistry>();
}

const Operation& operationNamed(const std::string& name) {
  if (const Operation* operation = operations().find(name)) return *operation;
  throw InputError("there is no operation {}", literal(name));
}

Operation externalOperation(Operation operation, ExternalWork work, ExternalWork rebuild) {
  operation.isExternal = operation.hostOnly = true;
  const auto code = std::make_shared<const ExternalRecipe::Code>(ExternalRecipe::Code{
      operation.parameters, operation.outputs.size(), std::move(work), std::move(rebuild)});
  operation.create = [code](const Arguments& arguments) {
    return std::make_unique<ExternalRecipe>(code, arguments);
  };
  return operation;
}

}  // namespace td
