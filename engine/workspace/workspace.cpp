#include "engine/workspace/workspace.h"

#include <algorithm>

#include "engine/base/changes.h"
#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/workspace/file_step.h"
#include "engine/workspace/step_names.h"
#include "engine/workspace/storage/version1.h"
#include "engine/workspace/suggestions/selection.h"

namespace td {
namespace {

/// The memory of the data that `entries` hold, and that their steps in `document` no longer do.
std::int64_t bytesOnlyIn(const Document& entries, const Document& document) {
  const auto storageIn = [](const Steps& steps, StepId id) -> const Storage* {
    const auto found = steps.find(id);
    if (found == steps.end() || !found->second) return nullptr;
    const std::optional<Tensor>& data = found->second->data;
    return data && !data->array().isInFile() ? data->array().storage().get() : nullptr;
  };
  std::int64_t bytes = 0;
  for (const auto& [id, step] : entries.steps) {
    const Storage* held = storageIn(entries.steps, id);
    if (held && held != storageIn(document.steps, id)) bytes += held->bytes;
    if (!step || !step->feed || (document.steps.contains(id) && document.steps.at(id)->feed == step->feed))
      continue;
    const auto window = step->feed->window();
    if (const Array& rows = window->results->at(0).array(); !rows.isInFile()) bytes += rows.storage()->bytes;
  }
  return bytes;
}

/// Puts `entries` into `all`, and leaves in `entries` what was there. Doing it twice changes nothing.
template <class Map>
void swapEntries(Map& all, Map& entries) {
  for (auto& [id, entry] : entries) {
    std::swap(all[id], entry);
    if (!all[id]) all.erase(id);
  }
}

std::vector<Description> inputsOf(const Step& step, const Evaluator& evaluator) {
  std::vector<Description> inputs;
  inputs.reserve(step.inputs.size());
  for (const Output input : step.inputs) inputs.push_back(evaluator.describe(input));
  return inputs;
}

}  // namespace

Workspace::Workspace(std::optional<std::int64_t> cacheBytes) : evaluator_(Evaluator::create(cacheBytes)) {}

std::vector<Description> Workspace::check(const Step& step) const {
  if (!step.operation) return {};
  const auto isUnknown = [&](Output input) { return evaluator_->status(input.step).awaitsLayout(); };
  if (step.operation->outputPerAxis.empty() && std::ranges::any_of(step.inputs, isUnknown))
    return {step.operation->outputs.size(), Description::opaque()};
  const std::vector<Description> inputs = inputsOf(step, *evaluator_);
  return infer(*step.operation, inputs, version1::migrated(step, inputs).arguments, step.device).outputs;
}

void Workspace::checkName(const std::string& name) const {
  if (trimmed(name).empty()) throw InputError(concerning("name"), "cannot be blank");
  if (names_.contains(name))
    throw InputError(concerning("name"), "there is a step {} already; choose another, or remove it",
                     literal(name));
}

void Workspace::exchange(Document& entries) {
  const Steps arriving = entries.steps;
  swapEntries(document_.steps, entries.steps);
  swapEntries(document_.views, entries.views);
  if (entries.report) std::swap(document_.report, entries.report);
  for (const auto& [id, step] : entries.steps) {
    if (step) names_.erase(step->name);
  }
  for (const auto& [id, step] : arriving) {
    if (step) names_[step->name] = id;
  }
  evaluator_->apply(arriving);
  ++revision_;
}

void Workspace::commit(Document entries) {
  settle();
  exchange(entries);
  remember(std::move(entries));
}

void Workspace::remember(Document before) {
  past_.push_back({std::move(before)});
  past_.back().bytes = bytesOnlyIn(past_.back().swapped, document_);
  future_.clear();
  boundHistory();
}

/// The last edit can always be undone.
void Workspace::boundHistory() {
  constexpr std::size_t mostEdits = 1000;
  if (transactions_ > 0) return;
  std::int64_t bytes = 0;
  for (const Change& change : past_) bytes += change.bytes;
  while (past_.size() > mostEdits || (bytes > memoryLimit() / 4 && past_.size() > 1)) {
    bytes -= past_.front().bytes;
    past_.pop_front();
  }
}

void Workspace::record(std::string text, Origin origin) {
  settle();
  trace_.push_back({std::move(text), origin});
  announceChange();
}

StepId Workspace::add(Step step, Origin origin) {
  const std::scoped_lock lock(mutex_);
  const auto outputs = std::ssize(check(step));
  const auto sharesFeed = [&](const auto& other) { return other.second->feed == step.feed; };
  if (step.feed && std::ranges::any_of(document_.steps, sharesFeed))
    step.feed = liveStep(*step.feedKind, step.arguments).feed;
  step.outputsPerAxis = 0;
  if (step.operation) step.outputsPerAxis = static_cast<int>(outputs) - step.outputCount();
  if (step.operation) step.arguments = checkedArguments(step.parameters(), step.arguments);
  if (step.name.empty() && origin == Origin::window) step.name = tellingName(step, document_.steps, names_);
  const std::string plain = step.name.empty() || origin == Origin::window ? plainName(step, names_) : "";
  if (step.name.empty()) step.name = plain;
  const bool named = step.name != plain;
  checkName(step.name);
  const StepId id{++lastStep_};
  commit({{{id, std::make_shared<const Step>(std::move(step))}}, {}});
  // Only the window's lines are shown, so no other needs its array spelled out. A large one would stall it.
  constexpr std::int64_t mostEchoed = 1 << 16;
  const std::optional<Tensor>& data = document_.steps.at(id)->data;
  record(writer_.addStep(id, named, origin == Origin::window && data && data->array().size() <= mostEchoed),
         origin);
  return id;
}

void Workspace::rewire(Step& step, std::map<std::string, Output> inputs, const EditStep& edit) const {
  const auto requireNoLoop = [&](Output input) {
    if (evaluator_->withDependents(edit.id).contains(input.step))
      throw InputError("{} depends on this step, so it cannot be its input", literal(nameOf(input)));
  };
  if (step.hasInputList()) {
    std::ranges::for_each(edit.inputList, requireNoLoop);
    if (!edit.inputList.empty()) step.inputs = edit.inputList;
    return;
  }
  for (const auto& [name, input] : edit.inputs) {
    if (!step.operation->inputNamed(name))
      throw InputError("{} has no input {}", step.operation->name, literal(name));
    requireNoLoop(input);
    inputs[name] = input;
    step.arguments.erase(name);
  }
  step.inputs.clear();
  for (const std::string& name : step.operation->inputsLeftBy(step.arguments)) {
    if (!inputs.contains(name)) throw InputError(concerning(name), "give a step or a constant");
    step.inputs.push_back(inputs.at(name));
  }
}

std::optional<Step> Workspace::edited(const EditStep& edit, const std::optional<Step>& reread) const {
  const auto before = step(edit.id);
  Step after = reread.value_or(*before);
  after.name = edit.name.value_or(before->name);
  if (after.name != before->name) checkName(after.name);
  if (!after.operation && (edit.device || !edit.inputs.empty()))
    throw InputError("{} has no inputs or device to set", literal(before->name));
  after.device = edit.device.value_or(after.device);
  if (!after.operation && !reread && !edit.arguments.empty()) {
    throw InputError("{} holds an array, and has no {} to set; open a file as a step of its own",
                     literal(before->name), edit.arguments.begin()->first);
  }
  // Or None would go on meaning the default of version 1.
  if (after.operation && after.fromVersion1 && !edit.arguments.empty())
    after = version1::migrated(after, inputsOf(after, *evaluator_));
  if (!reread) after.give(edit.arguments);
  if (after.operation) rewire(after, before->namedInputs(), edit);
  // A step must be able to leave a missing device while its inputs are still held up by the same.
  const bool unchecked = edit.device == hostDevice && edit.arguments.empty() && edit.inputs.empty() &&
                         edit.inputList.empty() && evaluator_->status(edit.id).outputs.empty();
  if (after.operation && !after.computesSameAs(*before) && !unchecked)
    after.requireOutputs(check(after).size());
  after.arguments = checkedArguments(after.parameters(), after.arguments);
  if (after.name == before->name && after.inherited == before->inherited &&
      after.cautions == before->cautions && after.computesSameAs(*before))
    return std::nullopt;
  return after;
}

void Workspace::edit(const EditStep& edit, Origin origin, const Progress& progress) {
  if (!edit.arguments.empty() && step(edit.id)->feed) return reopen(edit, origin);
  std::optional<Step> reread;
  std::unique_lock lock(mutex_);
  // The file is read without the lock, and once more if another edit has come first.
  for (std::shared_ptr<const Step> file; !edit.arguments.empty() && file != step(edit.id);) {
    file = step(edit.id);
    if (!file->isFile()) break;
    lock.unlock();
    reread = editedFileStep(*file, edit.arguments, progress);
    progress.check();
    lock.lock();
  }
  std::optional<Step> after = edited(edit, reread);
  if (!after) return evaluator_->restart(edit.id);
  Steps changes{{edit.id, std::make_shared<const Step>(std::move(*after))}};
  if (reread) {
    // Steps of version 1 may have been waiting for this file.
    Steps all = document_.steps;
    all[edit.id] = changes[edit.id];
    changes.merge(version1::migrations(all));
  }
  record(writer_.editStep(edit), origin);
  commitWithViews(edit.id, std::move(changes));
}

void Workspace::followOperations() {
  const std::scoped_lock lock(mutex_);
  Document change;
  for (const auto& [id, step] : document_.steps) {
    const Operation* current = step->operation ? operations().find(step->operation->name) : nullptr;
    if (!current || current == step->operation || !current->isExternal || !step->operation->isExternal ||
        current->outputs != step->operation->outputs || current->inputs.size() != step->inputs.size())
      continue;
    Step followed = *step;
    followed.operation = current;
    followed.dropNeedlessInherited(current->parameters);
    try {
      // A parameter that was left at its default follows the new default.
      followed.arguments = checkedArguments(current->parameters, followed.arguments);
    } catch (const InputError&) {
      continue;
    }
    change.steps[id] = std::make_shared<const Step>(std::move(followed));
  }
  if (!change.steps.empty()) commit(std::move(change));
}

void Workspace::preview(const EditStep& edit) {
  const std::scoped_lock lock(mutex_);
  if (preview_ && preview_->edit.id != edit.id) settle();
  std::optional<Step> after = edited(edit, {});
  if (!after) return;
  if (!preview_) preview_ = Preview{{edit.id}, step(edit.id)};
  preview_->edit.arguments = overlaid(preview_->edit.arguments, edit.arguments);
  Document change{{{edit.id, std::make_shared<const Step>(std::move(*after))}}, {}};
  exchange(change);
}

void Workspace::settle() {
  const std::scoped_lock lock(mutex_);
  const std::optional<Preview> ended = std::exchange(preview_, std::nullopt);
  if (!ended || ended->before->computesSameAs(*step(ended->edit.id))) return;
  record(writer_.editStep(ended->edit), Origin::window);
  remember({{{ended->edit.id, ended->before}}, {}});
}

void Workspace::together(const std::function<void()>& commands) {
  const std::scoped_lock lock(mutex_);
  settle();
  const std::size_t firstChange = past_.size();
  const std::size_t firstLine = trace_.size();
  const int lastView = lastView_;
  History future = std::exchange(future_, {});
  ++transactions_;
  try {
    commands();
  } catch (...) {
    --transactions_;
    for (; past_.size() > firstChange; past_.pop_back()) exchange(past_.back().swapped);
    trace_.resize(firstLine);
    lastView_ = lastView;
    future_ = std::move(future);
    throw;
  }
  --transactions_;
  if (past_.size() == firstChange) future_ = std::move(future);
  for (std::size_t index = firstChange + 1; index < past_.size(); ++index) past_[index].joinsPrevious = true;
  boundHistory();
}

void Workspace::remove(StepId id, Origin origin) {
  const std::scoped_lock lock(mutex_);
  Document removals;
  for (const StepId each : evaluator_->withDependents(id)) removals.steps[each] = nullptr;
  for (const auto& [viewId, each] : document_.views) {
    View rest = *each;
    const auto isRemoved = [&](Output output) { return removals.steps.contains(output.step); };
    std::erase_if(rest.overlays, isRemoved);
    // The traces of regions share a plot as equals.
    if (isRemoved(rest.source) && !rest.overlays.empty() && isOutlined(*step(rest.source.step))) {
      rest.source = rest.overlays.front();
      rest.overlays.erase(rest.overlays.begin());
    }
    if (rest != *each)
      removals.views[viewId] = std::make_shared<const View>(mended(rest, document_, *evaluator_));
    if (isRemoved(rest.source)) removals.views[viewId] = nullptr;
  }
  record("ws.remove(" + writer_.reference(id) + ")", origin);
  commit(std::move(removals));
}

bool Workspace::travel(History& from, History& to, Origin origin) {
  const std::scoped_lock lock(mutex_);
  settle();
  if (from.empty()) return false;
  const bool backwards = &from == &past_;
  do {
    exchange(from.back().swapped);
    from.back().bytes = bytesOnlyIn(from.back().swapped, document_);
    to.push_back(std::move(from.back()));
    from.pop_back();
    record(backwards ? "ws.undo()" : "ws.redo()", origin);
  } while (origin == Origin::window && !from.empty() && (backwards ? to : from).back().joinsPrevious);
  return true;
}

bool Workspace::undo(Origin origin) {
  return travel(past_, future_, origin);
}

bool Workspace::redo(Origin origin) {
  return travel(future_, past_, origin);
}

bool Workspace::canUndo() const {
  const std::scoped_lock lock(mutex_);
  return !past_.empty() || preview_;
}

bool Workspace::canRedo() const {
  const std::scoped_lock lock(mutex_);
  return !future_.empty();
}

void Workspace::cancel(StepId id, Origin origin) {
  const std::scoped_lock lock(mutex_);
  evaluator_->cancel(id);
  record(writer_.reference(id) + ".cancel()", origin);
}

void Workspace::restart(StepId id, Origin origin) {
  const std::scoped_lock lock(mutex_);
  evaluator_->restart(id);
  record(writer_.reference(id) + ".restart()", origin);
}

void Workspace::noteComparison(StepId id, Origin origin) {
  const std::scoped_lock lock(mutex_);
  step(id);
  record(writer_.reference(id) + ".compare_devices()", origin);
}

void Workspace::note(std::string line) {
  const std::scoped_lock lock(mutex_);
  record(std::move(line), Origin::window);
}

void Workspace::noteExport(Output output, const std::string& path) {
  const std::scoped_lock lock(mutex_);
  step(output.step);
  record(fmt::format("td.save({}, {})", literal(path), writer_.reference(output)), Origin::window);
}

void Workspace::noteExport(StepId id, const std::string& path) {
  const std::scoped_lock lock(mutex_);
  step(id);
  record(fmt::format("td.save({}, {})", literal(path), writer_.reference(id)), Origin::window);
}

void Workspace::shadow(const std::vector<StepId>& ids) {
  const std::scoped_lock lock(mutex_);
  for (const StepId id : ids) writer_.forget(id);
}

Workspace::Snapshot Workspace::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return {revision_, document_, evaluator_->statuses(), home(), canUndo(), canRedo()};
}

const Description* Workspace::Snapshot::describe(Output output, bool whole) const {
  const StepStatus& state = status(output.step);
  const bool enough = whole ? state.describes(output.index) : output.index < std::ssize(state.outputs);
  return enough ? &state.outputs[output.index] : nullptr;
}

Document Workspace::document() const {
  const std::scoped_lock lock(mutex_);
  return document_;
}

std::shared_ptr<const Step> Workspace::step(StepId id) const {
  const std::scoped_lock lock(mutex_);
  if (!document_.steps.contains(id)) throw InputError("that step is no longer in the workspace");
  return document_.steps.at(id);
}

std::shared_ptr<const View> Workspace::view(ViewId id) const {
  const std::scoped_lock lock(mutex_);
  if (!document_.views.contains(id)) throw InputError("that view is no longer in the workspace");
  return document_.views.at(id);
}

StepId Workspace::stepNamed(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (names_.contains(name)) return names_.at(name);
  std::vector<std::string> known;
  known.reserve(names_.size());
  for (const auto& [each, id] : names_) known.push_back(each);
  throw InputError("there is no step {}{}", literal(name),
                   known.empty() ? "" : "; choose " + alternatives(known));
}

std::vector<Workspace::TraceEntry> Workspace::trace(std::size_t first) const {
  const std::scoped_lock lock(mutex_);
  return {trace_.begin() + static_cast<std::ptrdiff_t>(std::min(first, trace_.size())), trace_.end()};
}

}  // namespace td
