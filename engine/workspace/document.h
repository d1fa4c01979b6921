#pragma once

#include "engine/workspace/evaluator.h"
#include "engine/workspace/view.h"

namespace td {

using Views = std::map<ViewId, std::shared_ptr<const View>>;

/// What a workspace holds, apart from results and history. The same type states a change, in which null
/// entries are removals.
struct Document {
  Steps steps;
  Views views;
  /// The options of reports that were given. In a change, nothing leaves them as they are.
  std::optional<Arguments> report = {};

  bool operator==(const Document&) const = default;
};

/// `options` checked, without those that are None. Throws InputError.
Arguments checkedReportOptions(const Arguments& options);

struct EditStep {
  StepId id;
  Arguments arguments = {};  ///< Only those that change. None restores the default.
  std::map<std::string, Output> inputs = {};
  std::optional<std::string> device = {};
  std::optional<std::string> name = {};
  std::vector<Output> inputList = {};  ///< All the inputs anew, for an operation that takes any number.
};

struct EditView {
  ViewId id;
  Arguments options;  ///< Only those that change.
  std::optional<Output> source = {};
  std::optional<std::vector<Output>> overlays = {};
};

}  // namespace td
