#include "engine/workspace/step.h"

#include "engine/base/text.h"

namespace td {

Parameters Step::parameters() const {
  if (operation) return operation->parametersFor(arguments);
  if (feedKind) return feedKind->parameters(arguments);
  if (!isFile()) return {};
  Parameters all = reading;
  all.insert(all.begin(), arguments.at("path").is<Value::List>()
                              ? Parameter{"path", "Files", ParameterType::texts, "The files to stack."}
                              : Parameter{"path", "File", ParameterType::path, "The file to read."});
  return all;
}

void Step::give(const Arguments& changes) {
  cautions.erase("");
  const Value& path = lookUp(changes, "path");
  if (isFile() && inherited.contains("format") && !path.isNone() && path != arguments.at("path")) {
    // Another file gets its own format, unless it is of the kind that a user's format or version 1 read.
    const FileFormat* saved = formats().find(arguments.at("format").text());
    const std::vector others = Step{.name = {}, .arguments = changes}.paths();
    const bool special = !saved || saved->isUsersOwn || cautions.contains("format");
    if (!special || others.empty() ||
        lowerCase(others[0].extension().string()) != lowerCase(paths().at(0).extension().string()))
      give({{"format", {}}});
  }
  for (const auto& [parameter, value] : changes) {
    arguments[parameter] = value;
    inherited.erase(parameter);
    cautions.erase(parameter);
  }
}

void Step::dropNeedlessFormat() {
  if (!inherited.contains("format") || paths().empty()) return;
  try {
    if (arguments.at("format") != formatFor(paths()[0]).name) return;
  } catch (const FileError&) {
    return;
  }
  arguments.erase("format");
  inherited.erase("format");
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

Warnings Step::warnings() const {
  Warnings all = dataWarnings;
  for (const auto& [parameter, caution] : cautions) all.push_back({Code::formerDefault, caution, parameter});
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
  if (feedKind) return feedKind->title;
  if (!isFile()) return "Array";
  if (arguments.at("path").is<Value::List>()) return "Stack of " + counted(std::ssize(paths()), "file");
  return format && data && !embedded ? format->name : "File";
}

bool Step::computesSameAs(const Step& other) const {
  const auto recipe = [](const Step& step) {
    const Storage* storage = step.data ? step.data->array().storage().get() : nullptr;
    return std::tuple(step.operation, step.inputs, step.arguments, step.device, storage, step.failure,
                      step.fromVersion1, step.feed.get());
  };
  return recipe(*this) == recipe(other);
}

Step liveStep(const FeedKind& kind, const Arguments& arguments) {
  const Parameters parameters = kind.parameters(arguments);
  Step step{.name = {}, .arguments = checkedArguments(parameters, arguments), .feedKind = &kind};
  if (step.arguments.contains("path"))
    step.arguments["path"] = std::filesystem::absolute(step.paths()[0]).string();
  step.feed = kind.create(bindArguments(parameters, step.arguments));
  return step;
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
