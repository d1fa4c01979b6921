#pragma once

#include <QFrame>

#include "ui/plots/frame_producer.h"
#include "ui/plots/interaction/plot_selections.h"

class QLabel;
class QMenu;
class QToolButton;

namespace td {

class Canvas;
class PlotChoices;
class PlotGestures;
class PlotPicking;
class PlotSketching;
class PlotSliders;
class ValueTable;

/// One view of the workspace, kept up to date. While its step fails or recomputes, the last good plot stays.
class PlotPanel : public QFrame {
  Q_OBJECT

 public:
  PlotPanel(Session& session, ViewId id);

  ViewId id() const { return id_; }
  /// Whether the frame that was last asked for has arrived.
  bool isUpToDate() const { return !producer_.isReducing(); }
  /// Makes a zoom or a slide that is still under way an edit now.
  void commitGesture();
  /// Follows the gesture of a view that it may be linked to, until that is an edit. No options end that.
  void followLeader(const std::optional<Unit>& unit, const Arguments& options);
  /// Shows other positions for as long as the pointer is over the image that it runs through.
  void browse(const Arguments& options);

 Q_SIGNALS:
  void browsed(td::ViewId line, const td::Arguments& options);
  /// Its header has been dragged to that point of the screen.
  void dragged(QPoint place);
  void exportRequested(td::Export what);
  void activated();
  /// `unit` is that across, if the view is linked.
  void gestured(const std::optional<td::Unit>& unit, const td::Arguments& options);

 protected:
  void changeEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void closeEvent(QCloseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QLayout* makeHeader();
  void connectGestures();
  void connectSketching();
  void connectProducer();
  void showHeader(const View& view);
  View view() const;
  void follow();
  void followData(const View& view);
  void present(const Tensor& data, bool fresh);
  void annotate();
  void extendGesture(const Arguments& options);
  void edit(Arguments options);
  void hover(const std::optional<Reading>& reading);
  void browseThrough(std::optional<QPointF> point);
  bool isOnImage(QPointF point) const;
  void click(QPointF point);
  void calibrate(int axis, QPoint place);

  // In plot_menu.cpp. `point` is where in the plot it was asked for.
  void showMenu(QPoint place, std::optional<QPointF> point);
  void addMeasures(QMenu* menu, const Shown& shown, std::optional<QPointF> point);
  void addAxes(QMenu* menu, const Shown& shown);
  void addRightAxis(QMenu* menu, const Shown& shown);
  void addTools(QMenu* menu);
  void addArrangement(QMenu* menu);
  struct Command {
    QString text;
    Qt::Key key;
    std::function<void(Workspace&)> edit;
    std::optional<bool> checked = {};
  };
  /// Those that say where and how large the plot is.
  std::vector<Command> placings() const;
  bool runPlacing(int key);
  QAction* addOption(QMenu* menu, const QString& text, const Arguments& options,
                     std::optional<bool> checked = {});
  void selectMiddle();
  void markHarmonics(QPointF peak);

  Session& session_;
  ViewId id_;
  QLabel* title_;
  QLabel* state_;
  QLabel* error_;
  QLabel* measures_;
  PlotChoices* choices_;
  QToolButton* selecting_ = nullptr;
  QToolButton* cursors_ = nullptr;
  QToolButton* drawing_ = nullptr;
  QToolButton* pin_ = nullptr;
  QToolButton* maximize_ = nullptr;
  Canvas* canvas_;
  ValueTable* table_;
  PlotSliders* sliders_;
  PlotGestures* gestures_;

  FrameProducer producer_;
  QString drawingError_;
  std::map<Output, Results> lastGood_;
  std::optional<Shown> shown_;
  bool isRenewed_ = false;  ///< Only a new window of live data has changed it.
  PlotSelections* selections_;
  PlotSketching* sketching_;
  PlotPicking* picking_;
  std::optional<Reading> hovered_;
  Errand hovering_;
  Errand findingPeak_;
  /// What a zoom, pan or slide has changed so far. When it ends, it becomes one edit and one echoed line.
  Arguments gesture_;
  Arguments borrowed_;
  Arguments browsed_;
  std::optional<ViewId> browsing_;
  std::optional<QPoint> headerHeld_;
  QTimer pause_;
};

}  // namespace td
