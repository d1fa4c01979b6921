#include "ui/plots/plot_controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QSlider>
#include <algorithm>

#include "ui/common/widgets.h"

namespace td {

PlotChoices::PlotChoices() {
  (new QHBoxLayout(this))->setContentsMargins({});
  layout()->setSpacing(4);
  kind_ = addChoice("kind", {"Lines", "Image"});
  part_ = addChoice("part", {"Magnitude", "Phase", "Real", "Imaginary"});
  scale_ = addChoice("y_scale", {"Linear", "Log", "dB"});
}

QComboBox* PlotChoices::addChoice(const std::string& option, const QStringList& labels) {
  const Parameter& parameter = *std::ranges::find(viewParameters(), option, &Parameter::name);
  auto* box = new QComboBox;
  box->setObjectName(qString(option));
  box->addItems(labels);
  box->setAccessibleName(qString(parameter.label));
  box->setToolTip(plainTip(qString(parameter.description)));
  layout()->addWidget(box);
  box->hide();
  connect(box, &QComboBox::activated, this, [this, &parameter](int index) {
    // A range on the old scale means nothing on the new.
    Arguments options{{parameter.name, parameter.choices.at(index)}, {"y_range", {}}};
    if (parameter.name == "kind") options["x_range"] = {};
    Q_EMIT chosen(options);
  });
  return box;
}

void PlotChoices::present(const Description& data, const ViewPlan& plan) {
  kind_->setVisible(data.rank() > 1);
  part_->setVisible(isComplex(data.type));
  scale_->setVisible(true);
  kind_->setCurrentIndex(plan.image ? 1 : 0);
  part_->setCurrentIndex(static_cast<int>(plan.part));
  scale_->setCurrentIndex(static_cast<int>(std::max(plan.valueScale, plan.yScale)));
}

PlotSliders::PlotSliders() : grid_(new QGridLayout(this)) {
  grid_->setContentsMargins(10, 0, 10, 4);
  grid_->setVerticalSpacing(2);
  grid_->setColumnStretch(1, 1);
  grid_->setColumnMinimumWidth(2, 70);
  hide();
}

void PlotSliders::present(const Description& data, const ViewPlan& plan) {
  AxisList wanted;
  for (const auto& [axis, position] : plan.at) {
    if (data.axes[axis].size > 1) wanted.push_back(axis);
  }
  if (!std::ranges::equal(wanted, rows_, {}, {}, &Row::axis)) {
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    rows_.clear();
    for (const int axis : wanted) {
      const Row row{axis, {}, plainLabel("muted"), new QSlider(Qt::Horizontal), plainLabel()};
      int column = 0;
      for (QWidget* widget : std::initializer_list<QWidget*>{row.name, row.slider, row.value}) {
        grid_->addWidget(widget, static_cast<int>(rows_.size()), column++);
      }
      connect(row.slider, &QSlider::valueChanged, this, &PlotSliders::moved);
      rows_.push_back(row);
    }
  }
  for (Row& row : rows_) {
    const Axis& axis = data.axes[row.axis];
    const std::int64_t position = plan.at.at(row.axis);
    row.key = axis.name.empty() ? std::to_string(row.axis) : axis.name;
    row.name->setText(qString(axis.name.empty() ? "axis " + row.key : axis.name));
    row.value->setText(
        qString(axis.labels ? (*axis.labels)[position] : quantityText(axis.coordinate(position), axis.unit)));
    const QSignalBlocker silent(row.slider);
    row.slider->setAccessibleName(row.name->text());
    row.slider->setMaximum(
        static_cast<int>(std::min<std::int64_t>(axis.size - 1, std::numeric_limits<int>::max())));
    row.slider->setValue(static_cast<int>(position));
  }
  setVisible(!rows_.empty());
}

Value::Map PlotSliders::positions() const {
  Value::Map positions;
  for (const Row& row : rows_) positions[row.key] = row.slider->value();
  return positions;
}

bool PlotSliders::isDragging() const {
  return std::ranges::any_of(rows_, [](const Row& row) { return row.slider->isSliderDown(); });
}

}  // namespace td
