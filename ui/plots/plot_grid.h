#pragma once

#include <QWidget>

#include "ui/common/session.h"

class QScrollArea;
class QTabBar;

namespace td {

class PlotPanel;
class PlotTiles;

/// Tiles a panel for each of the workspace's views, on the tab that the view names or in a window of its own.
class PlotGrid : public QWidget {
  Q_OBJECT

 public:
  explicit PlotGrid(Session& session);

  void commitGestures();
  const std::string& tab() const { return tab_; }
  void showTab(const std::string& name);

  /// The views on the tab that is showing.
  std::vector<ViewId> viewsOnTab() const;

  /// Their shortcuts work in the windows of plots too.
  void shareWithWindows(const QList<QAction*>& actions) { shared_ += actions; }

  void cycleTabs(int step);
  void focusNextPlot();

 Q_SIGNALS:
  void exportRequested(td::ViewId id, td::Export what);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  PlotPanel* addPanel(ViewId id);
  void matchViews();
  void matchTabs();
  void closeTab(const std::string& name);
  void drop(ViewId id, QPoint place);
  void reveal(ViewId id);
  void arrange();
  void followSelection();

  Session& session_;
  QTabBar* tabs_;
  QScrollArea* scroll_;
  PlotTiles* tiles_;
  QList<QAction*> shared_;
  std::map<ViewId, PlotPanel*> panels_;
  std::map<ViewId, std::string> placed_;  ///< The tab of each view that is tiled.
  std::vector<std::string> names_;
  std::string tab_;
};

}  // namespace td
