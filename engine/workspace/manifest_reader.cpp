#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/workspace/manifest.h"

namespace td {
namespace {

namespace fs = std::filesystem;

const Value& required(const Value& entry, const std::string& key) {
  const Value& found = lookUp(entry.map(), key);
  if (found.isNone()) throw InputError("{} is missing", literal(key));
  return found;
}

/// The names of what a missing plugin declares go into scripts as they are, so they must be no more than
/// names.
void requireName(const std::string& name) {
  const auto plain = [](char character) {
    return isLetter(character) || isDigit(character) || character == '_' ||
           static_cast<unsigned char>(character) >= 0x80;
  };
  const std::size_t bracket = name.ends_with(']') ? name.find('[') : std::string::npos;
  const std::string index =
      bracket == std::string::npos ? "" : name.substr(bracket + 1, name.size() - bracket - 2);
  if (name.empty() || !std::ranges::all_of(name.substr(0, bracket), plain) ||
      !std::ranges::all_of(index, isDigit))
    throw InputError("{} is no name", briefLiteral(name));
}

/// Opens it now, so that whoever asks next does not wait for its libraries.
bool isUsable(const std::string& name) {
  const Device* device = devices().find(name);
  return device && device->whyUnavailable().empty();
}

/// Holds the place of an operation that this installation cannot run, so that its step is saved again whole.
const Operation* standInFor(const std::string& name, const Step& step, std::vector<std::string> outputs,
                            const std::string& reason) {
  Operation operation{.name = name, .title = name, .menu = {}, .description = reason, .inputs = {}};
  for (std::size_t index = 1; index <= step.inputs.size(); ++index)
    operation.inputs.push_back(fmt::format("input{}", index));
  operation.parameters = uncheckedParameters(step.arguments);
  operation.outputs = std::move(outputs);
  operation.infer = [reason](const Request&) -> std::vector<Description> {
    throw UnsupportedError("{}", reason);
  };

  // Steps and scripts point to operations without owning them, so these are never freed either.
  struct StandIns {
    std::mutex mutex;
    std::map<std::string, Operation> known;
  };
  const std::scoped_lock lock(immortal<StandIns>().mutex);
  Value::List key{name, reason, std::ssize(step.inputs), Value::listOf(operation.outputs)};
  for (const Parameter& parameter : operation.parameters) key.emplace_back(parameter.name);
  return &immortal<StandIns>().known.try_emplace(literal(key), std::move(operation)).first->second;
}

class Reader {
 public:
  explicit Reader(const ManifestSources& sources) : sources_(sources) {}

  void addStep(const Value& entry) {
    const std::string& name = required(entry, "name").text();
    if (trimmed(name).empty() || names_.contains(name))
      throw InputError("the name {} is blank, or given twice", literal(name));
    Step step = withContext(
        name, [&] { return entry.map().contains("operation") ? operationStep(entry) : dataStep(entry); });
    for (const auto& [parameter, value] : step.arguments) requireName(parameter);
    step.name = name;
    const StepId id{std::ssize(document.steps) + 1};
    document.steps[names_[name] = id] = std::make_shared<const Step>(std::move(step));
  }

  void addView(const Value& entry) {
    const ViewId id{static_cast<int>(document.views.size()) + 1};
    document.views[id] =
        std::make_shared<const View>(View{outputFor(required(entry, "source")),
                                          withoutDefaults(viewParameters(), required(entry, "options").map()),
                                          outputsFor(required(entry, "overlay"))});
  }

  Document document;

 private:
  /// Only an earlier step can be named, which rules out loops.
  Output outputFor(const Value& reference) const {
    const auto id = names_.find(required(reference, "step").text());
    if (id != names_.end()) {
      const Step& step = *document.steps.at(id->second);
      if (!step.operation) return {id->second};
      for (int index = 0; index < step.outputCount(); ++index) {
        if (required(reference, "output") == step.fieldOf(index)) return {id->second, index};
      }
    }
    throw InputError("there is no {}", briefLiteral(reference));
  }

  std::vector<Output> outputsFor(const Value& references) const {
    std::vector<Output> outputs;
    for (const Value& reference : references.list()) outputs.push_back(outputFor(reference));
    return outputs;
  }

  Step operationStep(const Value& entry) const {
    const std::string& name = required(entry, "operation").text();
    const std::vector<std::string> outputs = required(entry, "outputs").texts();
    requireName(name);
    std::ranges::for_each(outputs, requireName);
    if (outputs.empty()) throw InputError("it has no outputs");
    Step step{.name = {},
              .operation = operations().find(name),
              .inputs = outputsFor(required(entry, "inputs")),
              .arguments = required(entry, "arguments").map(),
              .device = required(entry, "device").text()};
    isUsable(step.device);
    try {
      if (!step.operation) throw UnsupportedError("no plugin that is installed has this operation");
      bindArguments(step.parameters(), step.arguments);
      const bool fits = step.hasInputList()
                            ? !step.inputs.empty()
                            : step.inputs.size() == step.operation->inputsLeftBy(step.arguments).size();
      if (!fits) throw InputError("it was saved with {}", counted(std::ssize(step.inputs), "input"));
    } catch (const Error& error) {
      step.operation = standInFor(name, step, outputs, error.what());
    }
    const std::string& perAxis = step.operation->outputPerAxis;
    step.outputsPerAxis = static_cast<int>(std::ranges::count_if(outputs, [&](const std::string& output) {
      return !perAxis.empty() && output.starts_with(perAxis + "[");
    }));
    return step;
  }

  Step dataStep(const Value& entry) const {
    Step step{.name = {}, .arguments = required(entry, "arguments").map()};
    const Value& array = lookUp(entry.map(), "array");
    if (!step.isFile() && (array.isNone() || !step.arguments.empty()))
      throw InputError("it has no operation, file or array");
    if (sources_.replaced.contains(required(entry, "name").text())) return step;
    if (step.isFile()) followLinks(step, entry);
    if (array.isNone()) return reread(std::move(step));

    step.embedded = step.isFile();
    const Description description = descriptionIn(array);
    step.data = Tensor(sources_.array(required(array, "member").text(), description), description);
    if (const std::string& device = required(array, "device").text(); isUsable(device)) {
      step.data = movedTo(*step.data, device);
    } else {
      step.dataWarnings = {fmt::format("it was on {}, which is not here; it is on the cpu now", device)};
    }
    return step;
  }

  /// A file is looked for where it lay from the workspace, where it lay on the disk, and beside the
  /// workspace.
  void followLinks(Step& step, const Value& entry) const {
    for (const Value& each : required(entry, "fingerprints").list()) {
      step.fingerprints.push_back({{},
                                   required(each, "size").integer(),
                                   required(each, "modified").integer(),
                                   required(each, "sha256").text()});
    }
    const std::vector<fs::path> paths = step.paths();
    const std::vector<std::string> links = required(entry, "links").texts();
    if (paths.empty() || links.size() != paths.size()) throw InputError("its links and paths disagree");
    Value::List found;
    for (std::size_t index = 0; index < paths.size(); ++index) {
      const std::array places{(sources_.folder / links[index]).lexically_normal(), paths[index],
                              sources_.folder / paths[index].filename()};
      std::error_code error;
      const auto place =
          std::ranges::find_if(places, [&](const fs::path& each) { return fs::exists(each, error); });
      found.emplace_back((place == places.end() ? places[0] : *place).string());
    }
    Value& path = step.arguments.at("path");
    path = path.is<Value::List>() ? found : found[0];
  }

  Step reread(Step saved) const {
    try {
      Step step = sources_.file(saved.arguments);
      step.compareWith(saved);
      return step;
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      saved.failure = error.what();
      return saved;
    }
  }

  const ManifestSources& sources_;
  std::map<std::string, StepId> names_;
};

}  // namespace

Description descriptionIn(const Value& entry) {
  Description description{.type = typeNamed(required(entry, "dtype").text()),
                          .unit = Unit(required(entry, "unit").text()),
                          .attributes = required(entry, "attrs").map()};
  for (const Value& axis : required(entry, "axes").list())
    description.axes.push_back(Axis::fromMap(axis.map()));
  description.validate();
  return description;
}

SavedWorkspace workspaceFrom(const Value& manifest, const ManifestSources& sources) {
  if (required(manifest, "format") != "tensordesk workspace") throw InputError("it is of another format");
  const std::int64_t version = required(manifest, "version").integer();
  if (version > workspaceFormatVersion) {
    throw UnsupportedError("a newer Tensordesk saved it, in format version {}; this one reads up to {}",
                           version, workspaceFormatVersion);
  }
  Reader reader(sources);
  for (const Value& step : required(manifest, "steps").list()) reader.addStep(step);
  for (const Value& view : required(manifest, "views").list()) reader.addView(view);
  const Value& report = lookUp(manifest.map(), "report");
  reader.document.report = checkedReportOptions(report.isNone() ? Arguments() : report.map());
  return {std::move(reader.document), required(manifest, "layout").map()};
}

}  // namespace td
