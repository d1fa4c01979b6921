// The commands of a workspace that concern its live steps.

#include "engine/base/literal.h"
#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "engine/workspace/workspace.h"

namespace td {

std::shared_ptr<Feed> Workspace::feedOf(StepId id) const {
  const auto live = step(id);
  if (!live->feed) throw InputError("{} is no live step", literal(live->name));
  return live->feed;
}

StepId Workspace::addLive(const std::string& name, const FeedKind& kind, const Arguments& arguments,
                          Origin origin, const std::function<void(StepId)>& then) {
  Step live = liveStep(kind, arguments);
  live.name = name;
  live.feed->resume();
  StepId id{};
  try {
    together([&] {
      id = add(live, origin);
      if (then) then(id);
    });
  } catch (const std::exception&) {
    live.feed->close();
    throw;
  }
  return id;
}

void Workspace::pause(StepId id, Origin origin) {
  const std::scoped_lock lock(mutex_);
  feedOf(id)->pause();
  record(writer_.reference(id) + ".pause()", origin);
}

void Workspace::resume(StepId id, Origin origin) {
  const auto feed = feedOf(id);
  feed->resume();  // It can take long, so the workspace is not held.
  const std::scoped_lock lock(mutex_);
  if (!document_.steps.contains(id) || step(id)->feed != feed) return feed->close();
  record(writer_.reference(id) + ".resume()", origin);
}

void Workspace::recordTo(StepId id, const std::filesystem::path& path, bool overwrite, Origin origin) {
  const auto feed = feedOf(id);
  if (!path.empty()) requireNoInput(path);
  for (const std::filesystem::path& each : pathsSavedWith(path)) {
    std::error_code absent;
    // It is replaced from the first moment, and not once the new one is whole.
    if (const auto size = std::filesystem::file_size(each, absent); !absent && size > 0 && !overwrite)
      throw FileError({Code::file, "overwrite"},
                      "{} is there already; choose another name, or give overwrite=True", each.string());
  }
  feed->record(path);
  const std::scoped_lock lock(mutex_);
  if (!document_.steps.contains(id) || step(id)->feed != feed) return feed->close();
  record(fmt::format("{}.record({}{})", writer_.reference(id),
                     literal(path.empty() ? Value() : Value(path.string())),
                     overwrite ? ", overwrite=True" : ""),
         origin);
}

void Workspace::reopen(const EditStep& edit, Origin origin) {
  const auto before = step(edit.id);
  const Step fresh = liveStep(*before->feedKind, overlaid(before->arguments, edit.arguments));
  const FeedStatus status = before->feed->status();
  if (fresh.arguments == before->arguments)
    return this->edit({edit.id, {}, edit.inputs, edit.device, edit.name}, origin);
  if (!status.recording.empty())
    throw InputError("{} is being recorded; end that first", literal(before->name));
  try {
    // A device may serve only one stream.
    before->feed->pause();
    before->feed->catchUp();
    if (status.isRunning) fresh.feed->resume();
    const std::scoped_lock lock(mutex_);
    std::optional<Step> after = edited(edit, fresh);
    record(writer_.editStep(edit), origin);
    commitWithViews(edit.id, {{edit.id, std::make_shared<const Step>(std::move(after).value_or(fresh))}});
  } catch (const Error&) {
    fresh.feed->close();
    fresh.feed->catchUp();
    if (status.isRunning) before->feed->resume();
    throw;
  }
}

StepId Workspace::freeze(Output output, const std::string& name, Origin origin, const Progress& progress) {
  const Tensor now = evaluator_->wait(output.step, [&] { progress.check(); })->at(output.index);
  if (now.array().size() == 0) throw InputError("{} holds no samples yet", literal(nameOf(output)));
  Description description = now.description();
  description.device = hostDevice;
  // A copy, since a window keeps a longer buffer alive, or reads a file that may be replaced.
  const Array array = now.array().isInFile() ? now.array() : onHost(now.array(), progress.quiet());
  Step frozen{.name = name, .data = Tensor(packedCopy(array, array.type(), progress), description)};
  const std::scoped_lock lock(mutex_);
  step(output.step);
  for (int number = 1; name.empty() && (frozen.name.empty() || names_.contains(frozen.name)); ++number)
    frozen.name = number == 1 ? "frozen" : fmt::format("frozen{}", number);
  checkName(frozen.name);
  const StepId id{++lastStep_};
  const std::string line =
      fmt::format("{}.freeze({})", writer_.reference(output), name.empty() ? "" : literal(name));
  commit({{{id, std::make_shared<const Step>(std::move(frozen))}}, {}});
  record(writer_.bind(step(id)->name, id) + line, origin);
  return id;
}

void Workspace::notePlaying(Output output, const Arguments& options) {
  const std::scoped_lock lock(mutex_);
  step(output.step);
  std::string line = "td.play(" + writer_.reference(output);
  for (const auto& [name, value] : options) line += fmt::format(", {}={}", name, literal(value));
  record(line + ")", Origin::window);
}

}  // namespace td
