#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/io/file_format.h"
#include "engine/operation/names.h"
#include "engine/workspace/file_step.h"
#include "engine/workspace/storage/manifest.h"
#include "engine/workspace/storage/version1.h"

namespace td {
namespace {

namespace fs = std::filesystem;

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
                            const std::string& reason, bool external) {
  Operation operation{.name = name, .title = name, .menu = {}, .description = reason, .inputs = {}};
  for (std::size_t index = 1; index <= step.inputs.size(); ++index)
    operation.inputs.push_back({fmt::format("input{}", index)});
  operation.parameters = uncheckedParameters(step.arguments);
  operation.outputs = std::move(outputs);
  operation.isExternal = external;
  operation.create = [reason](const Arguments&) -> std::unique_ptr<Recipe> {
    throw UnsupportedError("{}", reason);
  };

  // Steps and scripts point to operations without owning them, so these are never freed either.
  struct StandIns {
    std::mutex mutex;
    std::map<std::string, Operation> known;
  };
  const std::scoped_lock lock(immortal<StandIns>().mutex);
  Value::List key{name, reason, external, std::ssize(step.inputs), Value::listOf(operation.outputs)};
  for (const Parameter& parameter : operation.parameters) key.emplace_back(parameter.name);
  return &immortal<StandIns>().known.try_emplace(literal(key), std::move(operation)).first->second;
}

/// A step with the settings under `key` of an entry, which may also be a view's or the report's.
Step settingsIn(const Value& entry, const std::string& key) {
  Step step{.name = {}, .arguments = required(entry, key).map()};
  const Value::List& given = required(entry, "given").list();
  for (const auto& [name, value] : step.arguments) {
    requireName(name);
    if (std::ranges::count(given, Value(name)) == 0) step.inherited.insert(name);
  }
  if (const Value& cautions = lookUp(entry.map(), "cautions"); !cautions.isNone()) {
    for (const auto& [name, caution] : cautions.map()) step.cautions[name] = caution.text();
  }
  step.fromVersion1 = lookUp(entry.map(), "from_version") == 1;
  return step;
}

/// Those that were given, and those whose default has changed since.
Arguments optionsIn(const Value& entry, const Parameters& parameters) {
  Step settings = settingsIn(entry, "options");
  settings.dropNeedlessInherited(parameters);
  return checkedArguments(parameters, settings.arguments);
}

/// Finds what a step's file takes without reading it. Where its format is unknown, all that was saved is
/// kept.
void settleReading(Step& step) {
  Step settled = step;
  try {
    settled.format = &formatFor(step.paths()[0], step.arguments);
    settled.reading = openParameters(*settled.format);
    settled.dropNeedlessFormat();
    bindArguments(settled.reading, readingOptions(step));
    settled.dropNeedlessInherited(settled.parameters());
    step = std::move(settled);
  } catch (const Error&) {
    Arguments options = step.arguments;
    options.erase("path");
    step.reading = uncheckedParameters(options);
    step.dropNeedlessInherited(step.parameters());
  }
}

class Reader {
 public:
  explicit Reader(const ManifestSources& sources) : sources_(sources) {}

  void addStep(const Value& entry) {
    const std::string& name = required(entry, "name").text();
    if (trimmed(name).empty() || names_.contains(name))
      throw InputError("the name {} is blank, or given twice", literal(name));
    Step step = withContext(name, [&] {
      if (entry.map().contains("live")) return feedStep(entry);
      return entry.map().contains("operation") ? operationStep(entry) : dataStep(entry);
    });
    step.name = name;
    const StepId id{std::ssize(document.steps) + 1};
    document.steps[names_[name] = id] = std::make_shared<const Step>(std::move(step));
  }

  void addView(const Value& entry) {
    const ViewId id{static_cast<int>(document.views.size()) + 1};
    document.views[id] = std::make_shared<const View>(View{outputFor(required(entry, "source")),
                                                           optionsIn(entry, viewParameters()),
                                                           outputsFor(required(entry, "overlay"))});
    proportionsOf(*document.views[id]);  // The window relies on them.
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
    Step saved = settingsIn(entry, "arguments");
    saved.inputs = outputsFor(required(entry, "inputs"));
    saved.device = required(entry, "device").text();
    Step step = saved;
    const bool external = lookUp(entry.map(), "external") == true;
    step.operation = external ? nullptr : builtInOperation(name);
    if (const Operation* found = operations().find(name); !step.operation && found && found->isExternal)
      step.operation = found;
    isUsable(step.device);
    try {
      if (!step.operation) throw UnsupportedError("no plugin that is installed has this operation");
      step.dropNeedlessInherited(step.parameters());
      step.arguments = checkedArguments(step.parameters(), step.arguments);
      const bool fits = step.hasInputList()
                            ? !step.inputs.empty()
                            : step.inputs.size() == step.operation->inputsLeftBy(step.arguments).size();
      if (!fits) throw InputError("it was saved with {}", counted(std::ssize(step.inputs), "input"));
    } catch (const Error& error) {
      step = saved;
      step.operation = standInFor(name, saved, outputs, error.what(), external || !builtInOperation(name));
      step.dropNeedlessInherited(step.parameters());
    }
    const std::string& perAxis = step.operation->outputPerAxis;
    step.outputsPerAxis = static_cast<int>(std::ranges::count_if(outputs, [&](const std::string& output) {
      return !perAxis.empty() && output.starts_with(perAxis + "[");
    }));
    return step;
  }

  Step feedStep(const Value& entry) const {
    const FeedKind& kind = feedKindNamed(required(entry, "live").text());
    Step saved = settingsIn(entry, "arguments");
    const bool follows = kind.name == std::string_view("follow");
    if (sources_.replaced.contains(required(entry, "name").text())) {
      // A file takes its place, and is read as the followed one was.
      std::erase_if(saved.arguments, [&](const auto& each) {
        return follows ? each.first == "seconds" || saved.inherited.contains(each.first)
                       : each.first != "unit";
      });
      return {.name = {}, .arguments = lookUp(saved.arguments, "unit") == "" ? Arguments() : saved.arguments};
    }
    if (follows) followLinks(saved, entry);
    std::erase_if(saved.arguments, [](const auto& each) { return each.second.isNone(); });
    saved.dropNeedlessInherited(kind.parameters(saved.arguments));
    Step step = liveStep(kind, saved.arguments);
    // What the device turned out to have.
    if (const Value& window = lookUp(entry.map(), "window");
        !window.isNone() && kind.name == std::string_view("listen")) {
      const Description whole = descriptionIn(window);
      if (whole.rank() == 0) throw InputError("its window has no axis");
      Arguments found = bindArguments(step.parameters(), step.arguments);
      found["fs"] = 1 / whole.axes[0].spacing;
      found["channels"] = whole.rank() > 1 ? whole.axes[1].size : 1;
      step.feed->begin(liveStep(kind, found).feed->window()->whole);
    }
    return step;
  }

  Step dataStep(const Value& entry) const {
    Step step = settingsIn(entry, "arguments");
    step.name = required(entry, "name").text();
    const Value& array = lookUp(entry.map(), "array");
    if (!step.isFile() && (array.isNone() || !step.arguments.empty()))
      throw InputError("it has no operation, file or array");
    if (step.inherited.contains("path")) throw InputError("its path was not given");
    if (lookUp(step.arguments, "format").isNone()) step.inherited.erase("format");
    if (sources_.replaced.contains(step.name)) return step;
    if (step.isFile()) {
      followLinks(step, entry);
      step.embedded = !array.isNone() && required(entry, "embedded").boolean();
      try {
        if (!step.embedded) return sources_.file(step);
      } catch (const Cancelled&) {
        throw;
      } catch (const Error& error) {
        if (array.isNone()) step.failure = error.what();
        // No later save may give up a spare copy for a file that is there but cannot be read.
        step.embedded = !array.isNone() && !step.isAway();
      }
      settleReading(step);
      if (array.isNone()) return step;
    }

    const Description description = descriptionIn(array);
    if (step.isFile()) {
      step.asRead = descriptionIn(required(entry, "as_read"));
      if (step.asRead.rank() + (step.arguments.at("path").is<Value::List>() ? 1 : 0) != description.rank())
        throw InputError("its array does not have the axes that were read");
    }
    step.data = Tensor(sources_.array(required(array, "member").text(), description), description);
    if (const std::string& device = required(array, "device").text(); isUsable(device)) {
      step.data = movedTo(*step.data, device);
    } else {
      step.dataWarnings = {{Code::unsupported,
                            fmt::format("it was on {}, which is not here; it is on the cpu now", device),
                            "device"}};
    }
    return step;
  }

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
      const std::array places = placesOf(paths[index], links[index], sources_.folder);
      std::error_code error;
      const auto place =
          std::ranges::find_if(places, [&](const fs::path& each) { return fs::exists(each, error); });
      found.emplace_back((place == places.end() ? places[0] : *place).string());
      if (index < step.fingerprints.size()) step.fingerprints[index].path = found.back().text();
    }
    Value& path = step.arguments.at("path");
    path = path.is<Value::List>() ? found : found[0];
  }

  const ManifestSources& sources_;
  std::map<std::string, StepId> names_;
};

}  // namespace

const Value& required(const Value& map, const std::string& key) {
  const Value& found = lookUp(map.map(), key);
  if (found.isNone()) throw InputError("{} is missing", literal(key));
  return found;
}

Description descriptionIn(const Value& entry) {
  Description description{.type = typeNamed(required(entry, "dtype").text()),
                          .unit = Unit(required(entry, "unit").text()),
                          .attributes = required(entry, "attrs").map()};
  for (const Value& axis : required(entry, "axes").list())
    description.axes.push_back(Axis::fromMap(axis.map()));
  description.validate();
  return description;
}

SavedWorkspace workspaceFrom(Value manifest, const ManifestSources& sources) {
  if (required(manifest, "format") != "tensordesk workspace") throw InputError("it is of another format");
  const std::int64_t version = required(manifest, "version").integer();
  if (version > workspaceFormatVersion) {
    throw UnsupportedError("a newer Tensordesk saved it, in format version {}; this one reads up to {}",
                           version, workspaceFormatVersion);
  }
  if (version < 2) manifest = version1::upgraded(manifest);
  Reader reader(sources);
  for (const Value& step : required(manifest, "steps").list()) reader.addStep(step);
  for (const Value& view : required(manifest, "views").list()) reader.addView(view);
  reader.document.report = checkedReportOptions(optionsIn(required(manifest, "report"), reportParameters()));
  return {std::move(reader.document), required(manifest, "layout").map(), version};
}

}  // namespace td
