// How results follow live data. Work that is running finishes, and then takes the newest window.
#include <ranges>

#include "engine/base/changes.h"
#include "engine/workspace/evaluator.h"

namespace td {

void Evaluator::exchangeFeeds(StepId id, const Step* before, const Step* after) {
  Feed* const leaving = before ? before->feed.get() : nullptr;
  Feed* const coming = after ? after->feed.get() : nullptr;
  if (leaving == coming) return;
  // So an undo never leaves a microphone on that no step shows, and a redo turns none on.
  if (leaving) leaving->close();
  feeds_.erase(id);
  if (!coming) return;
  feeds_.insert(id);
  coming->onNews([pacer = pacer_] { pacer->wake(); });
}

void Evaluator::showWindow(StepId id, Node& current) {
  const auto& window = current.windows[id] = current.step->feed->window();
  current.results = window->results;
  current.status.state = JobState::done;
  current.status.progress = 1;
  current.status.outputs = {window->whole};
  keepTime(current);
  ++current.renewals;
}

void Evaluator::takeWindows(Node& current) {
  current.windows.clear();
  for (const Output input : current.step->inputs) {
    if (feeds_.contains(input.step)) current.windows[input.step] = node(input.step).windows.at(input.step);
  }
}

double Evaluator::keepTime(Node& current) {
  const double before = std::exchange(current.clock, 0);
  current.duration = 0;
  current.isFilling = false;
  const auto follow = [&](const auto& source) {
    current.clock = std::max(current.clock, source.clock);
    current.duration = std::max(current.duration, source.duration);
    current.isFilling |= source.isFilling;
  };
  for (const auto& [id, window] : current.windows) follow(*window);
  for (const Output input : current.step->inputs) {
    if (!current.windows.contains(input.step)) follow(node(input.step));
  }
  const double unseen = current.clock - before - current.duration;
  if (current.results && unseen > 1e-6 * current.duration) current.skipped += unseen;
  return current.results ? std::clamp(current.clock - before, 0.0, current.duration) : current.duration;
}

std::vector<Evaluator::Group> Evaluator::liveGroups() const {
  std::set<StepId> left = closure(feeds_);
  for (const StepId id : feeds_) left.erase(id);
  std::vector<Group> groups;
  while (!left.empty()) {
    Group& group = groups.emplace_back();
    for (std::vector fresh{*left.begin()}; !fresh.empty();) {
      const StepId id = fresh.back();
      fresh.pop_back();
      if (left.erase(id) == 0) continue;
      group.insert(id);
      std::ranges::copy(node(id).dependents, std::back_inserter(fresh));
      std::ranges::transform(node(id).step->inputs, std::back_inserter(fresh), &Output::step);
    }
  }
  return groups;
}

bool Evaluator::isBehind(const Group& group) const {
  return std::ranges::any_of(group, [&](StepId id) {
    return std::ranges::any_of(node(id).windows, [&](const auto& taken) {
      return taken.second != node(taken.first).windows.at(taken.first);
    });
  });
}

void Evaluator::renew(const Group& group) {
  for (const StepId id : group) {
    Node& current = node(id);
    if (current.job) std::exchange(current.job, nullptr)->discard();
    takeWindows(current);
    current.round = ++uses_;
    current.isStale = current.status.state != JobState::cancelled;
    if (!current.isStale) current.answered = current.round;
  }
  advance({group.begin(), group.end()});
}

void Evaluator::followFeeds() {
  const std::scoped_lock lock(mutex_);
  for (const StepId id : feeds_) {
    Node& current = node(id);
    const auto before = current.windows.at(id);
    if (before == current.step->feed->window()) continue;
    showWindow(id, current);
    if (current.windows.at(id)->layout != before->layout) recompute({id});
    changed_.notify_all();
  }
  announceChange();
  for (const Group& group : liveGroups()) {
    if (isBehind(group) && std::ranges::none_of(group, [&](StepId id) { return node(id).job != nullptr; }))
      renew(group);
  }
}

std::vector<std::shared_ptr<Feed>> Evaluator::feedsOf(StepId id) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Feed>> feeds;
  for (const StepId each : feeds_) {
    if (closure({each}).contains(id)) feeds.push_back(node(each).step->feed);
  }
  return feeds;
}

std::int64_t Evaluator::nextRound(StepId id) {
  const std::scoped_lock lock(mutex_);
  followFeeds();
  const bool mustWait = std::ranges::any_of(
      liveGroups(), [&](const Group& group) { return group.contains(id) && isBehind(group); });
  return mustWait ? uses_ + 1 : node(id).round;
}

}  // namespace td
