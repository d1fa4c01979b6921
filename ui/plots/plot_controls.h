#pragma once

#include <QWidget>

#include "engine/workspace/view.h"

class QComboBox;
class QGridLayout;
class QLabel;
class QSlider;

namespace td {

/// The choices in a plot's header: lines or image, which part of complex values, and the scale.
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
};

/// A slider for each axis that the plot does not show.
class PlotSliders : public QWidget {
  Q_OBJECT

 public:
  PlotSliders();
  void present(const Description& data, const ViewPlan& plan);
  /// The `at` option for where the sliders are now.
  Value::Map positions() const;
  bool isDragging() const;

 Q_SIGNALS:
  void moved();

 private:
  struct Row {
    int axis;
    std::string key;
    QLabel* name;
    QSlider* slider;
    QLabel* value;
  };

  QGridLayout* grid_;
  std::vector<Row> rows_;
};

}  // namespace td
