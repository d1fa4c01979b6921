#include "ui/panels/outcome_table.h"

#include <QGridLayout>
#include <QLabel>

#include "engine/tensor/default_axis.h"
#include "engine/workspace/kept_results.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

/// Each output that is one number, and the elements of the chosen one if they are few.
Facts numbersOf(const Step& step, int output, const std::vector<Tensor>& results) {
  Facts numbers;
  if (isKept(step)) {
    for (const KeptResult& row : keptResultsOf(step, results))
      numbers.emplace_back(
          row.name == step.name ? "Value" : row.name.substr(step.name.size() + 2),
          quantityText(row.value, row.unit) + (row.passed ? std::string(", ") + row.verdict() : ""));
    return numbers;
  }
  for (int index = 0; index < std::ssize(results); ++index) {
    const Tensor& result = results[index];
    if (result.array().rank() == 0 && !result.array().isInFile())
      numbers.emplace_back(step.hasSeveralOutputs() ? step.fieldOf(index) : "Value", scalarText(result));
  }
  const Tensor& chosen = results.at(output);
  if (chosen.array().rank() != 1 || chosen.array().isInFile() || chosen.shape()[0] > mostChannels)
    return numbers;
  for (std::int64_t index = 0; index < chosen.shape()[0]; ++index) {
    const Axis& axis = chosen.axis(0);
    numbers.emplace_back(axis.labels ? (*axis.labels)[index] : labelOf(axis, index),
                         elementText(chosen, index));
  }
  return numbers;
}

}  // namespace

OutcomeTable::OutcomeTable() : grid_(new QGridLayout(this)) {
  setObjectName("outcome");
  setAccessibleName("What the step gives");
  setAttribute(Qt::WA_StyledBackground);
  grid_->setContentsMargins(8, 6, 8, 6);
  grid_->setHorizontalSpacing(10);
  grid_->setVerticalSpacing(3);
  grid_->setColumnStretch(1, 1);
  hide();
}

void OutcomeTable::present(const Step& step, const StepStatus& status, int output, const Results& results) {
  Facts rows = results && status.state == JobState::done ? numbersOf(step, output, *results) : Facts();
  const std::size_t numbers = rows.size();
  if (!status.outputs.empty() && status.outputs.at(output).rank() > 0) {
    if (step.hasSeveralOutputs()) rows.emplace_back("Output", step.fieldOf(output));
    std::ranges::move(factsOf(status.outputs[output]), std::back_inserter(rows));
  }
  if (status.cost > 0)
    rows.emplace_back("Cost", fmt::format("{:.2g} floating-point operations", status.cost));
  if (step.operation && status.state == JobState::done && !status.isLive)
    rows.emplace_back("Took", durationText(status.elapsed).toStdString());
  if (status.state == JobState::cancelled) rows.emplace_back("Cancelled", "F5 runs it again");
  if (std::exchange(rows_, rows) == rows) return;

  setVisible(!rows.empty());
  for (int row = 0; row < std::max<int>(grid_->rowCount(), static_cast<int>(rows.size())); ++row) {
    if (!grid_->itemAtPosition(row, 0)) {
      grid_->addWidget(plainLabel("term"), row, 0, Qt::AlignTop);
      grid_->addWidget(wrappedLabel("fact"), row, 1);
    }
    const auto labelAt = [&](int column) {
      return static_cast<QLabel*>(grid_->itemAtPosition(row, column)->widget());
    };
    const auto [term, fact] = row < std::ssize(rows) ? rows[row] : Facts::value_type();
    showText(labelAt(0), fontMetrics().elidedText(qString(term), Qt::ElideMiddle, 110));
    showText(labelAt(1), qString(fact));
    setStyleFlag(labelAt(1), "number", std::cmp_less(row, numbers));
  }
}

}  // namespace td
