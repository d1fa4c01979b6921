#pragma once

#include <optional>
#include <set>

#include "engine/live/feed_kinds.h"
#include "engine/operation/execution.h"
#include "engine/workspace/fingerprint.h"

namespace td {

/// Never reused, so a handle stays right through renaming, undo and redo.
enum class StepId : std::int64_t {};

struct Output {
  StepId step;
  int index = 0;
  auto operator<=>(const Output&) const = default;
};

/// A recipe: an operation with its inputs, or data that came from outside.
struct Step {
  std::string name;
  const Operation* operation = nullptr;
  /// In the order of the operation, but for those that `arguments` gives as constants.
  std::vector<Output> inputs = {};
  /// Those that were given, and those that are `inherited`. For files, "path" and the options of openFile.
  Arguments arguments = {};
  std::string device = {};  ///< Empty: where the inputs are.
  /// Set instead of `operation`. Holding it here lets undo bring back exactly what was read.
  std::optional<Tensor> data = {};
  Warnings dataWarnings = {};
  int outputsPerAxis = 0;  ///< Set as the step is added.

  /// The arguments that nobody gave: the defaults that a saved step had, where today's are others.
  std::set<std::string> inherited = {};
  /// By parameter, why its inherited value may be wrong. Setting the parameter ends the caution, and
  /// any edit ends the one under "", which is about the whole step.
  std::map<std::string, std::string> cautions = {};
  /// What version 1 chose by looking at the data is not written out yet, since the data were away.
  bool fromVersion1 = false;

  std::vector<Fingerprint> fingerprints = {};  ///< Of the files that `data` was read from.
  const FileFormat* format = nullptr;          ///< What read them, where that is known.
  Parameters reading = {};                     ///< What openFile takes for them.
  Description asRead = {};                     ///< One of them, before `axes`, `fs` and `unit`.
  bool embedded = false;                       ///< The workspace's own file holds what they held.
  std::string failure = {};                    ///< Why a saved workspace's file could not be read.

  /// Set for a live step, in place of `operation` and `data`. New samples leave the step as it is.
  const FeedKind* feedKind = nullptr;
  std::shared_ptr<Feed> feed = {};

  bool isFile() const { return !operation && !feed && arguments.contains("path"); }
  /// One file, or those that are stacked.
  std::vector<std::filesystem::path> paths() const;
  /// Those, and the files that they bring with them.
  std::vector<std::filesystem::path> allPaths() const;
  /// Whether any of them is missing.
  bool isAway() const;
  bool hasInputList() const { return operation && operation->arity != Arity::fixed; }
  int outputCount() const {
    return operation ? static_cast<int>(operation->outputs.size()) + outputsPerAxis : 1;
  }
  int mainOutput() const { return operation ? operation->mainOutput() : 0; }
  bool marksInput() const { return operation && !operation->marksAlong.empty(); }
  bool hasSeveralOutputs() const { return outputCount() > 1; }
  /// "S" or "factors[0]".
  std::string fieldOf(int index) const;
  /// "psd", or "svd.S".
  std::string nameOfOutput(int index) const {
    return hasSeveralOutputs() ? name + "." + fieldOf(index) : name;
  }
  /// Throws InputError unless it would still have its outputs, which other steps and views refer to.
  void requireOutputs(std::size_t count) const;
  std::map<std::string, Output> namedInputs() const;
  /// What `arguments` may hold.
  Parameters parameters() const;
  /// Puts `changes` over the arguments, as the user's own. It checks nothing.
  void give(const Arguments& changes);
  /// Drops an inherited format that its file would get anyway.
  void dropNeedlessFormat();
  /// Drops the inherited arguments that `current` has as its defaults, or does not have.
  void dropNeedlessInherited(const Parameters& current);
  /// What is known to be amiss before it runs.
  Warnings warnings() const;
  std::string title() const;
  /// Whether the two differ in name at most.
  bool computesSameAs(const Step& other) const;
};

/// Reads a file, which can take long. The step has no name yet.
Step fileStep(const Arguments& arguments, const Progress& progress);

/// With a new feed, which is paused. Throws InputError.
Step liveStep(const FeedKind& kind, const Arguments& arguments);

/// A parameter that takes anything for each of `arguments`, where the plugin that declares them is missing.
Parameters uncheckedParameters(const Arguments& arguments);

/// Checks `arguments`, and keeps all but those that are None, which asks for the default.
Arguments checkedArguments(const Parameters& parameters, const Arguments& arguments);

}  // namespace td
