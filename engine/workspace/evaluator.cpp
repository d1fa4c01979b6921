#include "engine/workspace/evaluator.h"

#include <algorithm>
#include <thread>

#include "engine/base/changes.h"
#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/device/device.h"
#include "engine/jobs/job_queue.h"
#include "engine/tensor/source.h"
#include "engine/workspace/storage/version1.h"

namespace td {
namespace {

JobState stateAfter(const std::exception_ptr& error) {
  if (!error) return JobState::done;
  try {
    std::rethrow_exception(error);
  } catch (const Cancelled&) {
    return JobState::cancelled;
  } catch (const std::exception&) {
    return JobState::failed;
  }
}

std::int64_t bytesHeldBy(const Tensor& tensor) {
  return tensor.array().isInFile() ? 0 : tensor.array().storage()->bytes;
}

/// A small result of a long recording is computed once, here, where its progress shows and it can be
/// cancelled.
void loadIfSmall(Tensor& result, const Progress& progress) {
  const Array& array = result.array();
  if (array.isInFile() && array.storage()->source->stages() > 0 &&
      byteCount(array.shape(), array.type()) < smallestLazyBytes)
    result = {onHost(array, progress), result.description()};
}

}  // namespace

std::vector<StepId> inputsFirst(const Steps& steps) {
  std::vector<StepId> order;
  std::set<StepId> left;
  for (const auto& [id, step] : steps) left.insert(id);
  std::vector<StepId> path(left.rbegin(), left.rend());  // A stack of our own, since chains can be very long.
  while (!path.empty()) {
    const auto& inputs = steps.at(path.back())->inputs;
    const auto pending =
        std::ranges::find_if(inputs, [&](Output input) { return left.contains(input.step); });
    if (pending != inputs.end()) {
      path.push_back(pending->step);
      continue;
    }
    if (left.erase(path.back()) > 0) order.push_back(path.back());
    path.pop_back();
  }
  return order;
}

std::shared_ptr<Evaluator> Evaluator::create(std::optional<std::int64_t> cacheBytes) {
  auto evaluator = std::make_shared<Evaluator>(cacheBytes);
  evaluator->offer_ = offerMemory([weak = std::weak_ptr(evaluator)](std::int64_t bytes) {
    if (const auto self = weak.lock()) self->reclaim(bytes);
  });
  evaluator->pacer_ = std::make_shared<Pacer>([weak = std::weak_ptr(evaluator)] {
    if (const auto self = weak.lock()) self->followFeeds();
  });
  return evaluator;
}

Evaluator::~Evaluator() {
  for (auto& [id, each] : nodes_) {
    if (each.job) each.job->discard();
    if (each.step->feed) each.step->feed->close();
  }
}

const Evaluator::Node& Evaluator::node(StepId id) const {
  const auto found = nodes_.find(id);
  if (found == nodes_.end()) throw InputError("that step is no longer in the workspace");
  return found->second;
}

void Evaluator::apply(const Steps& changes) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, step] : changes) {
    const Node& changed = nodes_[id];
    if (!changed.step) continue;
    for (const Output input : changed.step->inputs) node(input.step).dependents.erase(id);
  }
  std::set<StepId> outdated;
  for (const auto& [id, step] : changes) {
    Node& changed = node(id);
    exchangeFeeds(id, changed.step.get(), step.get());
    if (!step) {
      if (changed.job) changed.job->discard();
      nodes_.erase(id);
      continue;
    }
    const auto before = std::exchange(changed.step, step);
    if (!before || !step->computesSameAs(*before) || step->cautions != before->cautions) outdated.insert(id);
    for (const Output input : step->inputs) node(input.step).dependents.insert(id);
  }
  recompute(outdated);
}

std::set<StepId> Evaluator::closure(std::set<StepId> ids) const {
  for (std::vector<StepId> fresh(ids.begin(), ids.end()); !fresh.empty();) {
    const Node& current = node(fresh.back());
    fresh.pop_back();
    std::ranges::copy_if(current.dependents, std::back_inserter(fresh),
                         [&](StepId id) { return ids.insert(id).second; });
  }
  return ids;
}

void Evaluator::recompute(const std::set<StepId>& ids) {
  Steps outdated;
  for (const StepId id : closure(ids)) outdated[id] = node(id).step;
  const std::vector<StepId> order = inputsFirst(outdated);
  for (const StepId id : order) reset(id, node(id));
  for (const Group& group : liveGroups()) {
    // Or a step that was reset would meet newer windows than its other inputs have.
    if (std::ranges::any_of(group, [&](StepId id) { return outdated.contains(id); }) && isBehind(group))
      renew(group);
  }
  advance({order.rbegin(), order.rend()});
}

void Evaluator::reset(StepId id, Node& current) {
  if (current.job) std::exchange(current.job, nullptr)->discard();
  current.results = nullptr;
  current.round = current.answered = current.generation = ++uses_;
  current.isStale = current.isFilling = false;
  current.skipped = 0;
  const Step& step = *current.step;
  current.status = {.warnings = step.warnings()};
  current.isLive =
      step.feed || std::ranges::any_of(step.inputs, [&](Output input) { return node(input.step).isLive; });
  takeWindows(current);
  if (step.feed) return showWindow(id, current);
  if (step.data) {
    current.results = std::make_shared<const std::vector<Tensor>>(1, *step.data);
    current.status = {.state = JobState::done,
                      .progress = 1,
                      .warnings = step.warnings(),
                      .outputs = {step.data->description()}};
    return;
  }
  try {
    if (!step.operation) throw FileError("{}", step.failure);
    std::vector<Description> inputs;
    for (const Output input : step.inputs) {
      const StepStatus& status = node(input.step).status;
      if (status.outputs.empty() && status.error) std::rethrow_exception(status.error);
      if (current.isLive && !status.outputs.empty() && status.outputs[0].isOpaque)
        current.status.outputs.assign(step.outputCount(), Description::opaque());
      if (!status.describes(input.index)) return;  // It is checked when it runs, once its input has a size.
      inputs.push_back(status.outputs.at(input.index));
    }
    const Arguments arguments = version1::migrated(step, inputs).arguments;
    Inference inferred = infer(*step.operation, inputs, arguments, step.device);
    step.requireOutputs(inferred.outputs.size());
    current.status.outputs = std::move(inferred.outputs);
    current.status.resolved = std::move(inferred.arguments);
    current.status.cost = inferred.cost.value_or(0);
    current.status.gain = std::move(inferred.gain);
  } catch (const std::exception&) {
    current.status = {
        .state = JobState::failed, .error = std::current_exception(), .warnings = step.warnings()};
  }
}

/// Starts each candidate whose inputs are ready, brings back evicted inputs, and passes failures on.
void Evaluator::advance(std::vector<StepId> candidates) {
  while (!candidates.empty()) {
    const StepId id = candidates.back();
    candidates.pop_back();
    Node& current = node(id);
    if ((current.status.state != JobState::waiting && !current.isStale) || current.job) continue;
    bool ready = true;
    for (const Output input : current.step->inputs) {
      Node& source = node(input.step);
      if (source.results && !source.isStale) continue;
      ready = false;
      if (source.isStale) continue;
      if (source.status.error) {
        current.isFilling = source.isFilling;
        conclude(current, nullptr, source.status.error);
        candidates.insert(candidates.end(), current.dependents.begin(), current.dependents.end());
      } else if (source.status.state == JobState::done) {
        source.status.state = JobState::waiting;
        candidates.push_back(input.step);
      }
    }
    if (ready) start(id, current);
  }
  changed_.notify_all();
  announceChange();
}

void Evaluator::start(StepId id, Node& current) {
  std::vector<Tensor> inputs;
  for (const Output input : current.step->inputs) {
    const auto window = current.windows.find(input.step);
    inputs.push_back((window == current.windows.end() ? node(input.step).results : window->second->results)
                         ->at(input.index));
    node(input.step).lastUse = ++uses_;
  }
  std::optional<Earlier> earlier;
  if (const double seconds = keepTime(current); current.isLive && current.step->operation->remembers)
    earlier = {current.results, seconds};
  const bool isEmpty =
      std::ranges::any_of(current.windows, [](const auto& entry) { return entry.second->duration == 0; });
  struct Outcome {
    Results results;
    std::weak_ptr<Job> job;
  };
  const auto outcome = std::make_shared<Outcome>();
  const auto work = [saved = current.step, inputs, outcome, earlier, isEmpty](Job& job) {
    if (isEmpty) throw InputError("its live step holds no samples yet");
    std::vector<Description> descriptions(inputs.size());
    std::ranges::transform(inputs, descriptions.begin(), &Tensor::description);
    const Step step = version1::migrated(*saved, descriptions);
    for (Warning& warning : step.warnings()) job.progress().warn(std::move(warning));
    std::vector<Tensor> results = execute(*step.operation, inputs, step.arguments, step.device,
                                          job.progress(), &job.snapshots(), earlier ? &*earlier : nullptr);
    for (Tensor& result : results) loadIfSmall(result, job.progress());
    outcome->results = std::make_shared<const std::vector<Tensor>>(std::move(results));
    step.requireOutputs(outcome->results->size());
  };
  const auto completion = [weak = weak_from_this(), id, outcome](const std::exception_ptr& error) {
    const auto self = weak.lock();
    if (!self) return;
    const std::scoped_lock lock(self->mutex_);
    const auto found = self->nodes_.find(id);
    if (found == self->nodes_.end() || found->second.job != outcome->job.lock())
      return;  // Outdated meanwhile.
    self->finish(id, error ? nullptr : outcome->results, error);
  };
  current.job = std::make_shared<Job>(current.step->name + " · " + current.step->title(), work, completion);
  outcome->job = current.job;
  (current.isStale ? liveJobs() : computeJobs()).submit(current.job);
}

void Evaluator::conclude(Node& current, const Results& results, const std::exception_ptr& error) {
  current.status.state = stateAfter(error);
  current.status.error = error;
  current.results = results;
  current.answered = current.round;
  current.lastUse = ++uses_;
  std::exchange(current.isStale, false) ? ++current.renewals : current.generation = uses_;
  if (current.isLive &&
      std::ranges::any_of(liveGroups(), [&](const Group& group) { return isBehind(group); }))
    pacer_->wake();
}

void Evaluator::finish(StepId id, const Results& results, const std::exception_ptr& error) {
  Node& current = node(id);
  if (const auto job = std::exchange(current.job, nullptr)) {
    current.status.progress = job->fraction();
    current.status.elapsed = job->elapsed();
    current.status.warnings = job->warnings();
    job->discard();
  }
  conclude(current, results, error);
  advance({current.dependents.rbegin(), current.dependents.rend()});
  if (!results) return;
  // While a window fills, new steps are checked against what it will give.
  std::vector<Description>& outputs = current.status.outputs;
  if (!current.isFilling || outputs.empty() || !std::ranges::all_of(outputs, &Description::isKnown)) {
    outputs.clear();
    for (const Tensor& tensor : *results) outputs.push_back(tensor.description());
  }

  const auto [device, limit] = cacheFor(results->front().description().device);
  for (const Tensor& tensor : *results) cachedAtMost_[device] += bytesHeldBy(tensor);
  if (cachedAtMost_[device] > limit) evict();
}

/// Drops the least recently used results until the rest fit their devices. Views share storage, which counts
/// once, and the data of a step without a recipe does not count, since nothing could bring it back.
void Evaluator::evict(std::int64_t pressure) {
  std::vector<Node*> holders;
  std::set<const Storage*> counted;
  for (auto& [id, each] : nodes_) {
    if (const std::optional<Tensor>& data = each.step->data) {
      counted.insert(data->array().storage().get());
    } else if (each.isLive && each.results) {
      // Its window could not be had again.
      for (const Tensor& tensor : *each.results) counted.insert(tensor.array().storage().get());
    } else if (each.results) {
      holders.push_back(&each);
    }
  }
  std::ranges::sort(holders, std::greater(), &Node::lastUse);
  const std::int64_t hostLimit = std::exchange(cachedAtMost_, {})[hostDevice] - pressure;
  for (Node* holder : holders) {
    auto [device, limit] = cacheFor(holder->results->front().description().device);
    if (pressure > 0 && device == hostDevice) limit = std::min(limit, hostLimit);
    std::int64_t bytes = 0;
    for (const Tensor& tensor : *holder->results) {
      if (!counted.contains(tensor.array().storage().get())) bytes += bytesHeldBy(tensor);
    }
    const bool needed = (holder == holders.front() && pressure == 0) || holder->waiters > 0 ||
                        std::ranges::any_of(holder->dependents, [&](StepId id) {
                          return isActive(node(id).status.state) || node(id).isLive;
                        });
    if (!needed && bytes > 0 && cachedAtMost_[device] + bytes > limit) {
      holder->results = nullptr;
      continue;
    }
    cachedAtMost_[device] += bytes;
    for (const Tensor& tensor : *holder->results) counted.insert(tensor.array().storage().get());
  }
}

void Evaluator::reclaim(std::int64_t bytes) {
  // It does not wait for good, since whoever has the lock may be waiting to reclaim from the caller.
  std::unique_lock lock(mutex_, std::defer_lock);
  for (int tries = 0; tries < 1000 && !lock.try_lock(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (!lock) return;
  evict();  // To count what is held.
  evict(bytes);
  // A result that is in use elsewhere, or shares its memory, has freed nothing.
  if (memoryInUse() > memoryLimit()) evict(memoryLimit());
}

std::pair<std::string, std::int64_t> Evaluator::cacheFor(const std::string& device) {
  const auto [card, isNew] = cardBytes_.try_emplace(device, 0);
  if (isNew && device != hostDevice) card->second = backendNamed(device).hardware().memory;
  // A device that tells of no memory of its own may well be using the host's.
  if (card->second == 0) return {hostDevice, cacheBytes_.value_or(memoryLimit() / 2)};
  return {device, card->second / 2};
}

void Evaluator::need(StepId id) {
  Node& current = node(id);
  current.lastUse = ++uses_;
  if (current.results || current.status.state != JobState::done) return;
  current.status.state = JobState::waiting;
  advance({id});
}

StepStatus Evaluator::statusOf(const Node& current) {
  StepStatus status = current.status;
  status.generation = current.generation;
  status.results = current.results;
  status.isLive = current.isLive;
  status.renewals = current.renewals;
  if (const auto& feed = current.step->feed) status.warnings = status.feed.emplace(feed->status()).warnings();
  if (current.skipped > 0 && current.step->operation && current.step->operation->remembers)
    status.warnings.push_back(
        {Code::leftOut,
         fmt::format(
             "it has not seen {:.3g} s of the data, which passed between two windows; keep more seconds",
             current.skipped)});
  if (status.state == JobState::failed && current.isFilling) {
    status.state = JobState::waiting;
  } else if (current.job && (!current.isStale || isActive(status.state))) {
    status.state = current.job->state() == JobState::waiting ? JobState::waiting : JobState::running;
    status.elapsed = current.job->elapsed();
    status.results = current.job->snapshots().latest();
    status.partial = true;
  }
  if (isActive(status.state)) status.progress = current.job ? current.job->fraction() : 0;
  return status;
}

StepStatus Evaluator::status(StepId id) const {
  const std::scoped_lock lock(mutex_);
  return statusOf(node(id));
}

Statuses Evaluator::statuses() const {
  const std::scoped_lock lock(mutex_);
  Statuses all;
  for (const auto& [id, each] : nodes_) {
    const bool holds = each.published && !each.job && !each.isLive &&
                       each.published->generation == each.generation &&
                       each.published->state == each.status.state;
    if (!holds) each.published = std::make_shared<const StepStatus>(statusOf(each));
    all.emplace_hint(all.end(), id, each.published);
  }
  return all;
}

Description Evaluator::describe(Output output, bool whole) const {
  const std::scoped_lock lock(mutex_);
  const StepStatus& status = node(output.step).status;
  const bool enough = !status.outputs.empty() && (!whole || status.describes(output.index));
  if (!enough && status.error) std::rethrow_exception(status.error);
  if (!enough)
    throw InputError("the size of {} is not known until it is computed",
                     literal(node(output.step).step->name));
  if (output.index < 0 || output.index >= std::ssize(status.outputs))
    throw InputError("there is no output {}", output.index);
  return status.outputs[output.index];
}

std::set<StepId> Evaluator::withDependents(StepId id) const {
  const std::scoped_lock lock(mutex_);
  return closure({id});
}

std::optional<StepId> Evaluator::stepOf(const Job& job) const {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(nodes_, [&](const auto& entry) { return entry.second.job.get() == &job; });
  return found == nodes_.end() ? std::nullopt : std::optional(found->first);
}

void Evaluator::want(StepId id) {
  const std::scoped_lock lock(mutex_);
  if (nodes_.contains(id)) need(id);
}

Results Evaluator::wait(StepId id, const std::function<void()>& poll) {
  constexpr std::chrono::milliseconds pollInterval{50};
  // Pinned for the whole wait, or another result could evict this one before it is picked up, again and
  // again.
  const auto changeWaiters = [&](int change) {
    const std::scoped_lock lock(mutex_);
    if (nodes_.contains(id)) node(id).waiters = std::max(node(id).waiters + change, 0);
  };
  changeWaiters(1);
  const std::shared_ptr<void> unpin(nullptr, [&](void*) { changeWaiters(-1); });
  const std::vector<std::shared_ptr<Feed>> feeds = feedsOf(id);
  for (const auto& feed : feeds) feed->catchUp();
  const std::int64_t round = feeds.empty() ? 0 : nextRound(id);
  const auto hasEnded = [&] {
    if (node(id).round < round) followFeeds();
    const Node& current = node(id);
    const bool lacksSamples =
        current.isFilling && (current.step->feed || current.status.state == JobState::failed) &&
        (current.status.error || current.duration == 0) && std::ranges::any_of(feeds, &Feed::isHearing);
    return !isActive(current.status.state) && current.answered >= round && !lacksSamples;
  };
  while (true) {
    {
      std::unique_lock lock(mutex_);
      need(id);
      if (changed_.wait_for(lock, pollInterval, hasEnded)) {
        if (node(id).status.error) std::rethrow_exception(node(id).status.error);
        if (node(id).results) return node(id).results;
      }
    }
    if (poll) poll();
  }
}

void Evaluator::cancel(StepId id) {
  const std::scoped_lock lock(mutex_);
  if (isActive(node(id).status.state) || node(id).isStale)
    finish(id, nullptr, std::make_exception_ptr(Cancelled()));
}

void Evaluator::restart(StepId id) {
  const std::scoped_lock lock(mutex_);
  std::set<StepId> stopped;
  for (std::vector<StepId> fresh{id}; !fresh.empty();) {
    const StepId next = fresh.back();
    fresh.pop_back();
    if (!node(next).status.error || !stopped.insert(next).second) continue;
    for (const Output input : node(next).step->inputs) fresh.push_back(input.step);
  }
  if (const Node& current = node(id);
      current.isLive && current.step->operation && current.step->operation->remembers)
    stopped.insert(id);
  recompute(stopped);
}

}  // namespace td
