#include "engine/workspace/step.h"

#include "engine/base/text.h"
#include "engine/io/file_format.h"

namespace td {

Parameters Step::parameters() const {
  if (operation) return operation->parametersFor(arguments);
  if (!isFile()) return {};
  Parameters all = reading;
  all.insert(all.begin(), arguments.at("path").is<Value::List>()
                              ? Parameter{"path", "Files", ParameterType::texts, "The files to stack."}
                              : Parameter{"path", "File", ParameterType::path, "The file to read."});
  return all;
}

void Step::give(const Arguments& changes) {
  cautions.erase("");
  for (const auto& [parameter, value] : changes) {
    arguments[parameter] = value;
    inherited.erase(parameter);
    cautions.erase(parameter);
  }
}

void Step::dropNeedlessInherited(const Parameters& current) {
  std::erase_if(inherited, [&](const std::string& key) {
    const auto parameter = std::ranges::find(current, key, &Parameter::name);
    const Value& value = lookUp(arguments, key);
    if (parameter != current.end() && !value.isNone() && value != parameter->fallback) return false;
    arguments.erase(key);
    return true;
  });
}

std::vector<std::string> Step::warnings() const {
  std::vector<std::string> all = dataWarnings;
  for (const auto& [parameter, caution] : cautions) all.push_back(caution);
  return all;
}

std::vector<std::filesystem::path> Step::paths() const {
  const Value& path = arguments.at("path");
  if (!path.is<Value::List>()) return {path.text()};
  const std::vector<std::string> names = path.texts();
  return {names.begin(), names.end()};
}

std::vector<std::filesystem::path> Step::allPaths() const {
  std::vector all = paths();
  for (std::size_t index = all.size(); index < fingerprints.size(); ++index) {
    if (!fingerprints[index].path.empty()) all.push_back(fingerprints[index].path);
  }
  return all;
}

bool Step::isAway() const {
  std::error_code error;
  return !std::ranges::all_of(allPaths(),
                              [&](const auto& path) { return std::filesystem::exists(path, error); });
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
  if (!isFile()) return "Array";
  if (arguments.at("path").is<Value::List>()) return "Stack of " + counted(std::ssize(paths()), "file");
  try {
    return data && !embedded ? formatFor(paths()[0]).name : "File";
  } catch (const FileError&) {
    return "File";  // It was known by its content, and has gone.
  }
}

bool Step::computesSameAs(const Step& other) const {
  const auto recipe = [](const Step& step) {
    const Storage* storage = step.data ? step.data->array().storage().get() : nullptr;
    return std::tuple(step.operation, step.inputs, step.arguments, step.device, storage, step.failure,
                      step.fromVersion1);
  };
  return recipe(*this) == recipe(other);
}

Parameters uncheckedParameters(const Arguments& arguments) {
  Parameters parameters;
  for (const auto& [name, value] : arguments) parameters.push_back({name, name, ParameterType::any, {}});
  return parameters;
}

Arguments checkedArguments(const Parameters& parameters, const Arguments& arguments) {
  Arguments bound = bindArguments(parameters, arguments);
  std::erase_if(bound, [&](const auto& entry) { return lookUp(arguments, entry.first).isNone(); });
  return bound;
}

}  // namespace td
