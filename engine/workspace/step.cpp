#include "engine/workspace/step.h"

#include "engine/io/file_format.h"

namespace td {

Parameters Step::parameters() const {
  if (operation) return operation->parametersFor(arguments);
  if (!isFile()) return {};
  Parameters all = openParameters(arguments.at("path").text());
  all.insert(all.begin(), {"path", "File", ParameterType::path, "The file to read."});
  return all;
}

std::map<std::string, Output> Step::namedInputs() const {
  std::map<std::string, Output> named;
  const auto names =
      operation && !hasInputList() ? operation->inputsLeftBy(arguments) : std::vector<std::string>();
  for (std::size_t index = 0; index < names.size(); ++index) named[names[index]] = inputs.at(index);
  return named;
}

std::string Step::fieldOf(int index) const {
  const auto fixed = std::ssize(operation->outputs);
  return index < fixed ? operation->outputs.at(index)
                       : fmt::format("{}[{}]", operation->outputPerAxis, index - fixed);
}

void Step::requireOutputs(std::size_t count) const {
  if (static_cast<int>(count) != outputCount())
    throw InputError("{}: this step is for an input with {} axes; add a new one", operation->name,
                     outputsPerAxis);
}

std::string Step::title() const {
  if (operation) return operation->title;
  return isFile() ? formatFor(arguments.at("path").text()).name : "Array";
}

bool Step::computesSameAs(const Step& other) const {
  const auto recipe = [](const Step& step) {
    const Storage* storage = step.data ? step.data->array().storage().get() : nullptr;
    return std::tuple(step.operation, step.inputs, step.arguments, step.device, storage);
  };
  return recipe(*this) == recipe(other);
}

Step fileStep(const Arguments& arguments, const Progress& progress) {
  const std::filesystem::path path = withContext("path", [&] { return lookUp(arguments, "path").text(); });
  Arguments options = arguments;
  options.erase("path");
  std::erase_if(options, [](const auto& option) { return option.second.isNone(); });
  Step step{.name = {}, .data = openFile(path, options, progress), .dataWarnings = progress.warnings()};
  step.arguments = withoutDefaults(openParameters(path), options);
  step.arguments["path"] = std::filesystem::absolute(path).string();
  return step;
}

Arguments withoutDefaults(const Parameters& parameters, const Arguments& arguments) {
  Arguments bound = bindArguments(parameters, arguments);
  for (const Parameter& parameter : parameters) {
    if (bound.at(parameter.name) == parameter.fallback) bound.erase(parameter.name);
  }
  return bound;
}

}  // namespace td
