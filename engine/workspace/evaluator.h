#pragma once

#include <algorithm>
#include <condition_variable>
#include <set>

#include "engine/jobs/job.h"
#include "engine/live/pacer.h"
#include "engine/workspace/step.h"

namespace td {

/// Steps by id. In a change, null stands for a step that is removed.
using Steps = std::map<StepId, std::shared_ptr<const Step>>;

struct StepStatus {
  JobState state = JobState::waiting;
  double progress = 0;
  double elapsed = 0;
  std::exception_ptr error = {};
  Warnings warnings = {};
  /// Empty if the step does not fit its inputs, or their size is not known yet.
  std::vector<Description> outputs = {};
  Arguments resolved = {};  ///< With those, every argument with what it came to.
  double cost = 0;          ///< Floating-point operations, where the operation states them.
  std::function<double(double frequency)> gain = {};  ///< Of a filter.
  std::int64_t generation = 0;                        ///< Changes whenever the step starts afresh or ends.
  /// Not held, so that no status keeps what the cache has let go.
  std::weak_ptr<const std::vector<Tensor>> results = {};
  bool partial = false;
  bool isLive = false;        ///< It is a live step, or depends on one.
  std::int64_t renewals = 0;  ///< Counts its results for new windows, which leave `generation` as it is.
  std::optional<FeedStatus> feed = {};

  /// It follows a file that is still too short to tell its columns, so nothing can be checked against it.
  bool awaitsLayout() const {
    return isLive && !outputs.empty() && outputs[0].isOpaque &&
           (feed || (error && state == JobState::waiting));
  }
  /// Changes whenever its values may have.
  std::int64_t edition() const { return generation + renewals; }
  bool describes(int index) const {
    return index >= 0 && index < std::ssize(outputs) && outputs[index].isKnown();
  }
};

using Statuses = std::map<StepId, std::shared_ptr<const StepStatus>>;

/// Each step after those of its inputs that are among them, and otherwise the oldest first.
std::vector<StepId> inputsFirst(const Steps& steps);

/// Keeps the results of a graph of steps up to date on worker threads. Safe from any thread, and no call but
/// `wait` blocks. Functions that take an id throw InputError if the step is gone.
class Evaluator : public std::enable_shared_from_this<Evaluator> {
 public:
  /// It lets results go when the budget for memory asks for that.
  static std::shared_ptr<Evaluator> create(std::optional<std::int64_t> cacheBytes);
  explicit Evaluator(std::optional<std::int64_t> cacheBytes) : cacheBytes_(cacheBytes) {}
  ~Evaluator();

  /// Recomputes whatever the changes touch. The newest request wins: outdated jobs are dropped.
  void apply(const Steps& changes);

  StepStatus status(StepId id) const;
  Statuses statuses() const;
  /// What the operation will give. Throws if the step does not fit its inputs, or if the `whole` shape is
  /// wanted and is not known yet.
  Description describe(Output output, bool whole = true) const;
  /// `id` and all that depends on it.
  std::set<StepId> withDependents(StepId id) const;

  /// The step that `job` is computing, if any.
  std::optional<StepId> stepOf(const Job& job) const;

  /// Says that its results are in use, if it is still there. Any that were evicted start to be recomputed.
  void want(StepId id);
  /// Blocks until the step ends, and throws its error. Live results reflect all that had arrived before.
  /// `poll` is called meanwhile, and may throw to give up.
  Results wait(StepId id, const std::function<void()>& poll = {});

  void cancel(StepId id);
  /// Runs a cancelled or failed step again, with the inputs that held it up. One that remembers begins anew.
  void restart(StepId id);

 private:
  struct Node {
    std::shared_ptr<const Step> step;
    std::set<StepId> dependents;
    StepStatus status;
    Results results;
    std::shared_ptr<Job> job;
    std::int64_t lastUse = 0;
    int waiters = 0;
    std::int64_t generation = 0;
    mutable std::shared_ptr<const StepStatus> published;

    bool isLive = false;
    std::int64_t renewals = 0;
    /// Its own, or those that it has taken from its inputs that are feeds.
    std::map<StepId, std::shared_ptr<const FeedWindow>> windows;
    /// Its outcome is for earlier windows, and stands until the next is there.
    bool isStale = false;
    std::int64_t round =
        0;  ///< When it was last given new inputs, and of those the one that it has answered.
    std::int64_t answered = 0;
    /// As in FeedWindow, for the inputs that it last started on.
    double clock = 0;
    double duration = 0;
    bool isFilling = false;
    double skipped = 0;  ///< Seconds that were in none of its windows.
  };
  /// Steps that follow live data, and are joined other than through a feed. They work on the same windows.
  using Group = std::set<StepId>;

  static StepStatus statusOf(const Node& current);
  const Node& node(StepId id) const;
  Node& node(StepId id) { return const_cast<Node&>(std::as_const(*this).node(id)); }
  std::set<StepId> closure(std::set<StepId> ids) const;
  void recompute(const std::set<StepId>& ids);
  void reset(StepId id, Node& current);
  void need(StepId id);
  void advance(std::vector<StepId> candidates);
  void start(StepId id, Node& current);
  void conclude(Node& current, const Results& results, const std::exception_ptr& error);
  void finish(StepId id, const Results& results, const std::exception_ptr& error);

  // In evaluator_live.cpp.
  void exchangeFeeds(StepId id, const Step* before, const Step* after);
  void showWindow(StepId id, Node& current);
  void takeWindows(Node& current);
  /// Returns the seconds of its inputs that are new to it.
  double keepTime(Node& current);
  std::vector<Group> liveGroups() const;
  bool isBehind(const Group& group) const;
  void renew(const Group& group);
  /// Gives the newest windows to each group that has finished with its last.
  void followFeeds();
  std::vector<std::shared_ptr<Feed>> feedsOf(StepId id) const;
  /// The round that a step must answer in order to reflect all that has arrived.
  std::int64_t nextRound(StepId id);

  /// With `pressure`, the host's results give up that many bytes, whatever their share.
  void evict(std::int64_t pressure = 0);
  void reclaim(std::int64_t bytes);

  /// The device whose memory holds what is on `device`, and how much of it results may take.
  std::pair<std::string, std::int64_t> cacheFor(const std::string& device);

  const std::optional<std::int64_t> cacheBytes_;
  mutable std::recursive_mutex mutex_;  ///< Checking a step reserves memory, which may ask for some back.
  std::condition_variable_any changed_;
  std::map<StepId, Node> nodes_;
  std::int64_t uses_ = 0;
  std::map<std::string, std::int64_t> cachedAtMost_;  ///< By device, here and below.
  std::map<std::string, std::int64_t> cardBytes_;
  std::shared_ptr<void> offer_;
  std::set<StepId> feeds_;
  std::shared_ptr<Pacer> pacer_;
};

}  // namespace td
