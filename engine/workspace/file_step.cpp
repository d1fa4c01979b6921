#include "engine/workspace/file_step.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/io/stack.h"
#include "engine/workspace/storage/version1.h"

namespace td {
namespace {

/// The files themselves first, and then those that they bring with them.
std::vector<Fingerprint> fingerprintsOf(const std::vector<std::filesystem::path>& paths,
                                        const Arguments& options) {
  std::vector<std::filesystem::path> all = paths;
  for (const std::filesystem::path& path : paths) {
    if (const FileFormat& format = formatFor(path, options); format.companions)
      std::ranges::move(format.companions(path), std::back_inserter(all));
  }
  std::vector<Fingerprint> fingerprints(all.size());
  std::ranges::transform(all, fingerprints.begin(), Fingerprint::of);
  return fingerprints;
}

bool isLabel(const Arguments::value_type& argument) {
  return argument.first == "axes" || argument.first == "fs" || argument.first == "unit";
}

}  // namespace

Arguments readingOptions(const Step& step) {
  Arguments options = step.arguments;
  std::erase_if(options, [](const auto& entry) { return entry.first == "path" || entry.second.isNone(); });
  return options;
}

Step fileStep(const Arguments& arguments, const Progress& progress) {
  Step step{.name = {}, .arguments = arguments};
  const Value& path = lookUp(arguments, "path");
  const Arguments options = readingOptions(step);
  const auto earlierWarnings = std::ssize(progress.warnings());
  step.data = openPaths(path, options, progress, &step.asRead);
  const Warnings warnings = progress.warnings();
  // The files of a stack are likely to give the same ones.
  std::copy_if(warnings.begin() + earlierWarnings, warnings.end(), std::back_inserter(step.dataWarnings),
               [&](const Warning& warning) { return std::ranges::count(step.dataWarnings, warning) == 0; });

  Value::List absolute;
  for (const std::filesystem::path& each : step.paths())
    absolute.emplace_back(std::filesystem::absolute(each).string());
  step.format = &formatFor(absolute[0].text(), options);
  step.reading = openParameters(*step.format);
  step.arguments = checkedArguments(step.reading, options);
  step.arguments["path"] = path.is<Value::List>() ? absolute : absolute[0];
  step.fingerprints = fingerprintsOf(step.paths(), options);
  return step;
}

Step readAgain(Step step, const Progress& progress) {
  if (step.fromVersion1) return version1::read(std::move(step), progress);
  step.dropNeedlessFormat();
  if (!step.inherited.empty() && !step.paths().empty())
    step.dropNeedlessInherited(openParameters(formatFor(step.paths()[0], step.arguments)));
  Step read = fileStep(step.arguments, progress);
  read.name = step.name;
  read.inherited = step.inherited;
  read.cautions = step.cautions;
  if (std::string change = changeBetween(step.fingerprints, read.fingerprints); !step.data && !change.empty())
    read.dataWarnings.push_back({Code::changedFile, std::move(change), "path"});
  return read;
}

Step relabelled(Step step) {
  const Tensor held = step.data.value();  // NOLINT(bugprone-unchecked-optional-access)
  step.arguments = checkedArguments(step.parameters(), step.arguments);
  const Description labels = labelled(step.asRead, step.arguments);
  Description description = held.description();
  description.unit = labels.unit;
  // From the end, since a stack has an axis of its own in front.
  std::ranges::copy_backward(labels.axes, description.axes.end());
  if (description.rank() > labels.rank()) description.axes[0].name = labels.unusedAxisName("sample");
  step.data = Tensor(held.array(), description);
  return step;
}

Step editedFileStep(Step step, const Arguments& changes, const Progress& progress) {
  step.give(changes);
  if (step.data && std::ranges::all_of(changes, isLabel)) return relabelled(std::move(step));
  Step read = readAgain(step, progress);
  read.embedded = step.embedded && !changes.contains("path");
  if (read.embedded && !changeBetween(step.fingerprints, read.fingerprints).empty()) {
    throw FileError("the data of {} are embedded, and its file has changed since; set its path to read that",
                    literal(step.name));
  }
  return read;
}

}  // namespace td
