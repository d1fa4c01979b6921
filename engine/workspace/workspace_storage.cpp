// The commands and queries of a workspace that concern its file.
#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/workspace/archive.h"
#include "engine/workspace/workspace.h"

namespace td {

namespace fs = std::filesystem;

void Workspace::save(const fs::path& path, bool embed, Origin origin, const Progress& progress) {
  // The file is written without the lock, so that edits go on meanwhile.
  const Document written = document();
  writeWorkspace(path, {written, layout()}, embed, progress);

  const std::scoped_lock lock(mutex_);
  home_.path = fs::absolute(path);
  saved_ = written;
  Document marked;
  for (const auto& [id, step] : embed ? written.steps : Steps()) {
    if (!step->isFile() || !document_.steps.contains(id) || document_.steps.at(id) != step) continue;
    Step copy = *step;
    copy.embedded = true;  // So that a later plain save does not drop what this one holds.
    saved_->steps[id] = marked.steps[id] = std::make_shared<const Step>(std::move(copy));
  }
  record(fmt::format("ws.save({}{})", literal(home_.path.string()), embed ? ", embed=True" : ""), origin);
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
  saved_ = document_;
  ++home_.replacements;
}

void Workspace::restore(const fs::path& path, Origin origin, const Progress& progress,
                        const Value::Map& inputs) {
  const SavedWorkspace read = readWorkspace(path, progress, inputs);
  progress.check();
  const std::scoped_lock lock(mutex_);
  replace(read.document);
  layout_ = read.layout;
  home_.path = fs::absolute(path);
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
  record("ws.clear()", origin);
}

Workspace::Home Workspace::home() const {
  const std::scoped_lock lock(mutex_);
  return {home_.path, saved_ != document_, home_.replacements};
}

void Workspace::rehome(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  home_.path = path;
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
