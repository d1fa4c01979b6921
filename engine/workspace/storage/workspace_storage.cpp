// The commands and queries of a workspace that concern its file.
#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/io/atomic_write.h"
#include "engine/io/file_format.h"
#include "engine/workspace/storage/archive.h"
#include "engine/workspace/storage/version1.h"
#include "engine/workspace/workspace.h"

namespace td {

namespace fs = std::filesystem;

namespace {

std::vector<fs::path> filesReadBy(const Step& step) {
  if (step.operation || !step.arguments.contains("path")) return {};
  std::vector all = step.allPaths();
  for (const fs::path& path : step.paths()) {
    try {
      if (const FileFormat& format = formatFor(path, step.arguments); format.linked && !step.feed)
        std::ranges::move(format.linked(path, step.arguments), std::back_inserter(all));
    } catch (const FileError&) {
      continue;  // A file that is away must not stop a save.
    }
  }
  return all;
}

}  // namespace

void Workspace::requireNoInput(const fs::path& path) const {
  const Steps steps = document().steps;
  for (const fs::path& written : pathsSavedWith(path)) {
    const fs::path target = targetOf(written);
    const auto isTarget = [&](const fs::path& input) {
      std::error_code absent;  // The place of a file that is away is still its own.
      const bool inFolder = fs::is_directory(input, absent) &&
                            !target.lexically_relative(targetOf(input)).string().starts_with("..");
      return inFolder || fs::equivalent(input, target, absent) || targetOf(input) == target;
    };
    for (const auto& [id, step] : steps) {
      if (std::ranges::any_of(filesReadBy(*step), isTarget))
        throw FileError("{} is read by the step {}; choose another name", written.string(),
                        literal(step->name));
      if (const std::string recording = step->feed ? step->feed->status().recording : "";
          !recording.empty() && isTarget(recording))
        throw FileError("the step {} is being recorded to {}; choose another name", literal(step->name),
                        written.string());
    }
  }
}

Document Workspace::migratedDocument() const {
  const std::scoped_lock lock(mutex_);
  Document migrated = document_;
  const auto computed = [&](StepId id) { return evaluator_->status(id).outputs; };
  for (const auto& [id, step] : version1::migrations(migrated.steps, computed)) migrated.steps[id] = step;
  for (auto& [id, view] : migrated.views)
    view = std::make_shared<const View>(mended(*view, document_, *evaluator_));
  return migrated;
}

void Workspace::save(const fs::path& path, bool embed, Origin origin, const Progress& progress,
                     bool overwrite) {
  const std::scoped_lock turn(saving_);
  requireNoInput(path);
  const fs::path target = targetOf(path);
  std::unique_lock lock(mutex_);
  const Document before = document_;
  const SavedWorkspace contents{migratedDocument(), layout_};
  const std::string known = overwrite ? "" : digests_[target];
  const int replacements = home_.replacements;
  lock.unlock();  // So that edits go on while the file is written.

  const Written written = writeWorkspace(path, contents, embed, progress, [&] {
    std::error_code absent;
    if (!known.empty() && fs::exists(target, absent) && Fingerprint::of(target).digest != known)
      throw FileError({Code::savedMeanwhile, "overwrite"},
                      "it was saved from elsewhere meanwhile; choose another name, or give overwrite=True");
  });

  lock.lock();
  digests_[target] = written.digest;
  if (replacements != home_.replacements) return;  // What it holds by now does not belong there.
  home_.path = fs::absolute(path);
  home_.digest = written.digest;
  saved_ = before;
  Document marked;
  for (const auto& [id, data] : written.newlyEmbedded) {
    const auto step = before.steps.at(id);
    if (!document_.steps.contains(id) || document_.steps.at(id) != step) continue;
    Step copy = *step;
    copy.embedded = true;  // So that a later plain save does not drop what this one holds.
    copy.data = data;
    saved_->steps[id] = marked.steps[id] = std::make_shared<const Step>(std::move(copy));
  }
  record(fmt::format("ws.save({}{}{})", literal(home_.path.string()), embed ? ", embed=True" : "",
                     overwrite ? ", overwrite=True" : ""),
         origin);
  exchange(marked);
}

/// Ids are never reused, so those of `document` are moved past all that were given out.
void Workspace::replace(const Document& document) {
  settle();
  Document change{{}, {}, document.report.value_or(Arguments())};
  for (const auto& [id, step] : document_.steps) change.steps[id] = nullptr;
  for (const auto& [id, view] : document_.views) change.views[id] = nullptr;
  const auto moved = [offset = lastStep_](StepId id) {
    return StepId{static_cast<std::int64_t>(id) + offset};
  };
  for (const auto& [id, step] : document.steps) {
    Step copy = *step;
    for (Output& input : copy.inputs) input.step = moved(input.step);
    change.steps[moved(id)] = std::make_shared<const Step>(std::move(copy));
  }
  for (const auto& [id, view] : document.views) {
    View copy = *view;
    copy.source.step = moved(copy.source.step);
    for (Output& overlay : copy.overlays) overlay.step = moved(overlay.step);
    change.views[ViewId{++lastView_}] = std::make_shared<const View>(std::move(copy));
  }
  lastStep_ += std::ssize(document.steps);
  exchange(change);
  past_.clear();
  future_.clear();
  digests_.clear();
  saved_ = document_;
  ++home_.replacements;
}

void Workspace::restore(const fs::path& path, Origin origin, const Progress& progress,
                        const Value::Map& inputs, const std::function<void(const Warnings&)>& heed) {
  if (std::error_code error; fs::is_directory(path, error))
    throw FileError("{}: this is a folder, not a file", path.string());
  // Taken first, so that a save from elsewhere during the reading is noticed too.
  const std::string digest = Fingerprint::of(path).digest;
  const SavedWorkspace read = readWorkspace(path, progress, inputs);
  for (const auto& [id, step] : heed ? read.document.steps : Steps()) {
    Warnings warnings = step->dataWarnings;
    for (const auto& [parameter, caution] : step->cautions)
      warnings.push_back({Code::formerDefault, step->name + ": " + caution, parameter});
    if (!warnings.empty()) heed(warnings);
  }
  progress.check();
  const std::scoped_lock lock(mutex_);
  replace(read.document);
  layout_ = read.layout;
  home_.path = fs::absolute(path);
  digests_[targetOf(path)] = home_.digest = digest;
  if (!inputs.empty()) saved_.reset();
  std::vector<std::string> variables;
  for (const auto& [id, view] : document_.views) variables.push_back(variableFor(id));
  const std::string call = fmt::format("ws.restore({}{})", literal(home_.path.string()),
                                       inputs.empty() ? "" : ", " + literal(inputs));
  record(variables.empty() ? call : fmt::format("[{}] = {}.views", join(variables, ", "), call), origin);
}

void Workspace::clear(Origin origin) {
  const std::scoped_lock lock(mutex_);
  replace({});
  layout_.clear();
  home_.path.clear();
  home_.digest.clear();
  record("ws.clear()", origin);
}

Workspace::Home Workspace::home() const {
  const std::scoped_lock lock(mutex_);
  return {home_.path, saved_ != document_, home_.replacements, home_.digest};
}

void Workspace::rehome(const fs::path& path, const std::string& digest) {
  const std::scoped_lock lock(mutex_);
  home_.path = path;
  digests_[targetOf(path)] = home_.digest = digest;
  saved_.reset();
}

Value::Map Workspace::layout() const {
  const std::scoped_lock lock(mutex_);
  return layout_;
}

void Workspace::setLayout(Value::Map layout) {
  const std::scoped_lock lock(mutex_);
  layout_ = std::move(layout);
}

}  // namespace td
