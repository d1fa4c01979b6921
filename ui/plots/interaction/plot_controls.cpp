#include "ui/plots/interaction/plot_controls.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QSlider>
#include <QToolButton>
#include <algorithm>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {

Arguments withStaleOptionsReset(Arguments options, const ViewPlan& before) {
  const auto changes = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return options.contains(name); });
  };
  const bool values =
      changes({"part", "color_scale"}) || (changes({"y_scale"}) && before.kind->values != ValueSide::colours);
  const bool axes = changes({"kind", "x", "y"});
  Arguments reset;
  if (axes || (before.kind->values == ValueSide::across && (values || changes({"x_scale"}))))
    reset = {{"x_range", {}}, {"cursors", {}}, {"cursors_y", {}}, {"harmonics", {}}};
  if (changes({"x_scale"}) && before.framing.x && before.framing.x->low <= 0) reset["x_range"] = {};
  if (axes || changes({"y_scale"}) || (values && before.kind->values != ValueSide::colours))
    reset.insert({{"y_range", {}}, {"right_range", {}}});
  if (axes || values) reset.insert({{"color_range", {}}, {"levels", {}}});
  if (changes({"kind"})) reset["x_scale"] = {};
  // Elements along one axis say nothing of another.
  if (axes && (before.z >= 0 || lookUp(options, "kind") == "montage"))
    reset.insert({{"z", {}}, {"show", {}}});
  return overlaid(reset, options);
}

PlotChoices::PlotChoices() {
  (new QHBoxLayout(this))->setContentsMargins({});
  layout()->setSpacing(4);
  QStringList kinds;
  for (const ViewKind& kind : viewKinds()) kinds.append(qString(kind.label));
  kind_ = addChoice("kind", kinds);
  part_ = addChoice("part", {"Magnitude", "Phase", "Real", "Imaginary"});
  scale_ = addChoice("y_scale", {"Linear", "Log", "dB"});
}

QComboBox* PlotChoices::addChoice(const std::string& option, const QStringList& labels) {
  const Parameter& parameter = *std::ranges::find(viewParameters(), option, &Parameter::name);
  auto* box = new QComboBox;
  box->setObjectName(qString(option));
  box->addItems(labels);
  box->setMaxVisibleItems(static_cast<int>(labels.size()));
  box->setAccessibleName(qString(parameter.label));
  box->setToolTip(plainTip(qString(parameter.description)));
  layout()->addWidget(box);
  box->hide();
  connect(box, &QComboBox::activated, this, [this, &parameter](int index) {
    if (!plan_) return;
    const Value& choice = parameter.choices.at(index);
    Arguments options{{parameter.name, choice}};
    // This box is for the scale of the values, wherever the plot shows them.
    if (parameter.name == "y_scale" && plan_->kind->values == ValueSide::colours)
      options = {{"color_scale", choice}};
    if (parameter.name == "kind" && plan_->kind->values == ValueSide::colours)
      options["y_scale"] = plan_->valueScale == Scale::decibels ? "db" : Value();
    if (parameter.name == "kind" && viewKinds()[index].values == ValueSide::colours &&
        plan_->valueScale == Scale::log)
      options["y_scale"] = {};
    Q_EMIT chosen(withStaleOptionsReset(options, *plan_));
  });
  return box;
}

void PlotChoices::present(const Description& data, const ViewPlan& plan) {
  plan_ = plan;
  const bool showsValues = plan.kind->values != ValueSide::none;
  kind_->show();
  part_->setVisible(isComplex(data.type) && showsValues);
  scale_->setVisible(showsValues);
  kind_->setCurrentIndex(static_cast<int>(plan.kind - viewKinds().data()));
  part_->setCurrentIndex(static_cast<int>(plan.part));
  const bool counts = plan.kind->values == ValueSide::across && plan.valueScale != Scale::decibels;
  scale_->setCurrentIndex(static_cast<int>(counts ? plan.yScale : plan.valueScale));
  // As wide as what they say now, since a narrow header needs the room for its title.
  for (QComboBox* box : {kind_, part_, scale_}) {
    box->ensurePolished();
    box->setFixedWidth(box->fontMetrics().horizontalAdvance(box->currentText()) + 27);
    box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 8);
  }
}

PlotSliders::PlotSliders() : grid_(new QGridLayout(this)) {
  grid_->setContentsMargins(10, 0, 10, 2);
  grid_->setVerticalSpacing(0);
  grid_->setHorizontalSpacing(4);
  grid_->setColumnStretch(2, 1);
  grid_->setColumnMinimumWidth(3, 60);
  hide();
  connect(&clock_, &QTimer::timeout, this, [this] {
    const auto row = std::ranges::find(rows_, playing_, &Row::axis);
    if (row == rows_.end() || !isVisible()) return stop();
    if (std::exchange(drawn_, false))
      row->slider->setValue(row->slider->value() == row->slider->maximum() ? 0 : row->slider->value() + 1);
  });
}

PlotSliders::Row PlotSliders::addRow(int axis) {
  const Row row{axis,
                {},
                plainLabel("muted"),
                iconButton("play", "Play or pause", [this, axis] { play(playing_ == axis ? -1 : axis); }),
                new QSlider(Qt::Horizontal),
                plainLabel()};
  row.play->setIconSize({12, 12});
  int column = 0;
  for (QWidget* widget : std::initializer_list<QWidget*>{row.name, row.play, row.slider, row.value})
    grid_->addWidget(widget, static_cast<int>(rows_.size()), column++);
  connect(row.slider, &QSlider::valueChanged, this, &PlotSliders::moved);
  return row;
}

void PlotSliders::play(int axis) {
  playing_ = axis;
  drawn_ = true;
  clock_.stop();
  for (const Row& row : rows_) {
    row.play->setIcon(icon(row.axis == axis ? "pause" : "play"));
    // A round takes about three seconds, at between 4 and 30 slices a second.
    if (row.axis == axis) clock_.start(std::clamp(3000 / std::max(row.slider->maximum(), 1), 33, 250));
  }
}

void PlotSliders::stop() {
  play(-1);
}

void PlotSliders::present(const Description& data, const ViewPlan& plan) {
  AxisList wanted;
  for (const auto& [axis, position] : plan.at) {
    if (data.axes[axis].size > 1 && axis != plan.z) wanted.push_back(axis);
  }
  if (!std::ranges::equal(wanted, rows_, {}, {}, &Row::axis)) {
    stop();
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    rows_.clear();
    for (const int axis : wanted) rows_.push_back(addRow(axis));
  }
  for (Row& row : rows_) {
    const Axis& axis = data.axes[row.axis];
    const std::int64_t position = plan.at.at(row.axis);
    row.key = data.keyOf(row.axis);
    row.elements = axis;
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
  for (const Row& row : rows_) positions[row.key] = elementReference(row.elements, row.slider->value());
  return positions;
}

bool PlotSliders::isMoving() const {
  return playing_ >= 0 ||
         std::ranges::any_of(rows_, [](const Row& row) { return row.slider->isSliderDown(); });
}

}  // namespace td
