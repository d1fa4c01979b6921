#include "engine/workspace/step.h"

#include "engine/base/text.h"
#include "engine/io/stack.h"

namespace td {
namespace {

Arguments optionsIn(Arguments arguments) {
  std::erase_if(arguments, [](const auto& entry) { return entry.first == "path" || entry.second.isNone(); });
  return arguments;
}

/// The files themselves first, and then those that they bring with them.
std::vector<Fingerprint> fingerprintsOf(const std::vector<std::filesystem::path>& paths) {
  std::vector<std::filesystem::path> all = paths;
  for (const std::filesystem::path& path : paths) {
    if (const FileFormat& format = formatFor(path); format.companions)
      std::ranges::move(format.companions(path), std::back_inserter(all));
  }
  std::vector<Fingerprint> fingerprints(all.size());
  std::ranges::transform(all, fingerprints.begin(), Fingerprint::of);
  return fingerprints;
}

}  // namespace

Parameters Step::parameters() const {
  if (operation) return operation->parametersFor(arguments);
  if (!isFile()) return {};
  Parameters all;
  try {
    all = openParameters(paths().at(0));
    if (!data) bindArguments(all, optionsIn(arguments));
  } catch (const Error&) {
    all = uncheckedParameters(optionsIn(arguments));
  }
  all.insert(all.begin(), arguments.at("path").is<Value::List>()
                              ? Parameter{"path", "Files", ParameterType::texts, "The files to stack."}
                              : Parameter{"path", "File", ParameterType::path, "The file to read."});
  return all;
}

std::vector<std::filesystem::path> Step::paths() const {
  const Value& path = arguments.at("path");
  if (!path.is<Value::List>()) return {path.text()};
  const std::vector<std::string> names = path.texts();
  return {names.begin(), names.end()};
}

void Step::compareWith(const Step& saved) {
  if (std::string change = changeBetween(saved.fingerprints, fingerprints); !change.empty())
    dataWarnings.push_back(std::move(change));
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
  return data && !embedded ? formatFor(paths()[0]).name : "File";
}

bool Step::computesSameAs(const Step& other) const {
  const auto recipe = [](const Step& step) {
    const Storage* storage = step.data ? step.data->array().storage().get() : nullptr;
    return std::tuple(step.operation, step.inputs, step.arguments, step.device, storage, step.failure);
  };
  return recipe(*this) == recipe(other);
}

Step fileStep(const Arguments& arguments, const Progress& progress) {
  const Value& path = lookUp(arguments, "path");
  const Arguments options = optionsIn(arguments);
  const auto earlierWarnings = std::ssize(progress.warnings());
  Step step{.name = {}, .arguments = {{"path", path}}, .data = openPaths(path, options, progress)};
  const std::vector<std::string> warnings = progress.warnings();
  // The files of a stack are likely to give the same ones.
  std::copy_if(
      warnings.begin() + earlierWarnings, warnings.end(), std::back_inserter(step.dataWarnings),
      [&](const std::string& warning) { return std::ranges::count(step.dataWarnings, warning) == 0; });

  Value::List absolute;
  for (const std::filesystem::path& each : step.paths())
    absolute.emplace_back(std::filesystem::absolute(each).string());
  step.arguments = withoutDefaults(openParameters(absolute[0].text()), options);
  step.arguments["path"] = path.is<Value::List>() ? absolute : absolute[0];
  step.fingerprints = fingerprintsOf(step.paths());
  return step;
}

Parameters uncheckedParameters(const Arguments& arguments) {
  Parameters parameters;
  for (const auto& [name, value] : arguments) parameters.push_back({name, name, ParameterType::any, {}});
  return parameters;
}

Arguments withoutDefaults(const Parameters& parameters, const Arguments& arguments) {
  Arguments bound = bindArguments(parameters, arguments);
  for (const Parameter& parameter : parameters) {
    if (bound.at(parameter.name) == parameter.fallback) bound.erase(parameter.name);
  }
  return bound;
}

}  // namespace td
