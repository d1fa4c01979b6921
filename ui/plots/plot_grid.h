#pragma once

#include <QWidget>

#include "ui/common/session.h"

class QGridLayout;
class QScrollArea;
class QTabBar;

namespace td {

class PlotPanel;

/// Tiles a panel for each of the workspace's views, on the tab that the view names.
class PlotGrid : public QWidget {
  Q_OBJECT

 public:
  explicit PlotGrid(Session& session);

  void commitGestures();
  const std::string& tab() const { return tab_; }
  void showTab(const std::string& name);

  /// The views on the tab that is showing.
  std::vector<ViewId> viewsOnTab() const;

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
  std::vector<PlotPanel*> panelsOnTab() const;
  void arrange();
  void followSelection();
  void markCurrent();

  Session& session_;
  QTabBar* tabs_;
  QScrollArea* scroll_;
  QGridLayout* grid_;
  std::map<ViewId, PlotPanel*> panels_;
  std::map<ViewId, std::string> placed_;  ///< The tab of each view.
  std::vector<std::string> names_;
  std::string tab_;
};

}  // namespace td
