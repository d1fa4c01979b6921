#pragma once

#include <optional>

#include "engine/ops/operation.h"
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
  /// Only those that differ from their defaults. For files, "path" and the options of openFile.
  Arguments arguments = {};
  std::string device = {};  ///< Empty: where the inputs are.
  /// Set instead of `operation`. Holding it here lets undo bring back exactly what was read.
  std::optional<Tensor> data = {};
  std::vector<std::string> dataWarnings = {};
  int outputsPerAxis = 0;  ///< Set as the step is added.

  std::vector<Fingerprint> fingerprints = {};  ///< Of the files that `data` was read from.
  bool embedded = false;                       ///< The workspace's own file holds what they held.
  std::string failure = {};                    ///< Why a saved workspace's file could not be read.

  bool isFile() const { return !operation && arguments.contains("path"); }
  /// One file, or those that are stacked.
  std::vector<std::filesystem::path> paths() const;
  /// Warns if this step's files differ from those that `saved` was made from.
  void compareWith(const Step& saved);
  bool hasInputList() const { return operation && operation->arity != Operation::Arity::fixed; }
  int outputCount() const {
    return operation ? static_cast<int>(operation->outputs.size()) + outputsPerAxis : 1;
  }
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
  std::string title() const;
  /// Whether the two differ in name at most.
  bool computesSameAs(const Step& other) const;
};

/// Reads a file, which can take long. The step has no name yet.
Step fileStep(const Arguments& arguments, const Progress& progress);

/// A parameter that takes anything for each of `arguments`, where the plugin that declares them is missing.
Parameters uncheckedParameters(const Arguments& arguments);

/// Checks `arguments`, and keeps those that differ from their defaults.
Arguments withoutDefaults(const Parameters& parameters, const Arguments& arguments);

}  // namespace td
