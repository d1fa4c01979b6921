#pragma once

#include <QWidget>

#include "engine/tensor/annotations.h"
#include "engine/workspace/suggestions/measurements.h"
#include "ui/common/session.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace td {

/// The figures of the current plot and its selection, those that were kept, and the labels of its data.
class MeasurePanel : public QWidget {
 public:
  explicit MeasurePanel(Session& session);

 private:
  void follow();
  void measure();
  void showFigures(std::vector<MeasuredFigure> figures);
  void showKept();
  void showLabels();
  void keep(int row);
  void label();
  void goToLabel(int row);

  Session& session_;
  QLabel* heading_;
  QLabel* remark_;
  QTreeWidget* table_;
  QLineEdit* labelling_;
  QPushButton* tuning_;
  QTreeWidget* kept_;
  QTreeWidget* labels_;

  std::optional<Subject> subject_;
  /// What the figures are of, or are being computed for.
  std::weak_ptr<const std::vector<Tensor>> data_;
  Output measuredOutput_{};
  std::vector<Measurement> measurements_;
  std::vector<MeasuredFigure> figures_;
  std::vector<std::pair<StepId, std::int64_t>> keptGenerations_;
  std::vector<StepId> keptRows_;
  std::vector<Annotation> annotations_;
  std::int64_t revision_ = -1;
  QElapsedTimer sinceMeasured_;
  Errand measuring_;
};

}  // namespace td
