#pragma once

#include <QTimer>
#include <QWidget>

#include "engine/views/view_plan.h"

class QComboBox;
class QGridLayout;
class QLabel;
class QSlider;
class QToolButton;

namespace td {

/// `options` with the ranges and cursors reset that the change robs of their meaning.
Arguments withStaleOptionsReset(Arguments options, const ViewPlan& before);

/// The choices in a plot's header: its kind, which part of complex values, and the scale of the values.
class PlotChoices : public QWidget {
  Q_OBJECT

 public:
  PlotChoices();
  void present(const Description& data, const ViewPlan& plan);

 Q_SIGNALS:
  void chosen(const td::Arguments& options);

 private:
  QComboBox* addChoice(const std::string& option, const QStringList& labels);

  QComboBox* kind_;
  QComboBox* part_;
  QComboBox* scale_;
  std::optional<ViewPlan> plan_;
};

/// A slider for each axis that the plot does not show, which can also play through it.
class PlotSliders : public QWidget {
  Q_OBJECT

 public:
  PlotSliders();
  void present(const Description& data, const ViewPlan& plan);
  /// The `at` option for where the sliders are now.
  Value::Map positions() const;
  /// Whether one is being dragged or played.
  bool isMoving() const;
  /// Lets a slider that is playing go on. Until then it waits, so that no slice is skipped.
  void noteDrawn() { drawn_ = true; }
  void stop();

 Q_SIGNALS:
  void moved();

 private:
  struct Row {
    int axis;
    std::string key;
    QLabel* name;
    QToolButton* play;
    QSlider* slider;
    QLabel* value;
    Axis elements = {};
  };

  Row addRow(int axis);
  void play(int axis);

  QGridLayout* grid_;
  std::vector<Row> rows_;
  int playing_ = -1;
  bool drawn_ = true;
  QTimer clock_;
};

}  // namespace td
