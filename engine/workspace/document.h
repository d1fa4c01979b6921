#pragma once

#include "engine/views/view_plan.h"
#include "engine/workspace/evaluator.h"

namespace td {

enum class ViewId : int {};

/// A plot as plain data. The screen and exported figures both draw from it.
struct View {
  Output source;
  Arguments options;                  ///< Only those that were given.
  std::vector<Output> overlays = {};  ///< Drawn as further lines.

  bool operator==(const View&) const = default;
};

/// The tab that a view is tiled on. Empty for the first.
std::string tabOf(const View& view);
/// Its width and height beside the others there. Throws InputError.
std::pair<double, double> proportionsOf(const View& view);

using Views = std::map<ViewId, std::shared_ptr<const View>>;

/// What a workspace holds, apart from results and history. The same type states a change, in which null
/// entries are removals.
struct Document {
  Steps steps;
  Views views;
  /// The options of reports that were given. In a change, nothing leaves them as they are.
  std::optional<Arguments> report = {};

  std::string nameOf(Output output) const { return steps.at(output.step)->nameOfOutput(output.index); }
  /// The data that a view draws: its source, or the input that its source marks.
  Output drawnBy(const View& view) const;
  /// `id` and all that depends on it.
  std::set<StepId> withDependents(StepId id) const;

  bool operator==(const Document&) const = default;
};

const Parameters& reportParameters();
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
