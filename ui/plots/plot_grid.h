#pragma once

#include <QScrollArea>

#include "ui/common/session.h"

class QGridLayout;

namespace td {

class PlotPanel;

/// Tiles a panel for each of the workspace's views.
class PlotGrid : public QScrollArea {
  Q_OBJECT

 public:
  explicit PlotGrid(Session& session);

  /// The view that was last clicked, or else that of the selected step.
  std::optional<ViewId> current() const { return current_; }
  void commitGestures();

 Q_SIGNALS:
  void saveRequested(td::ViewId id);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void matchViews();
  void arrange();
  void markCurrent();
  void followSelection();

  Session& session_;
  QGridLayout* grid_;
  std::map<ViewId, PlotPanel*> panels_;
  std::optional<ViewId> current_;
};

}  // namespace td
