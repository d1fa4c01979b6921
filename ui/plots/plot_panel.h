#pragma once

#include <QFrame>

#include "ui/common/session.h"
#include "ui/plots/frame_producer.h"

class QLabel;

namespace td {

class Canvas;
class PlotChoices;
class PlotSliders;

/// One view of the workspace, kept up to date. While its step fails or recomputes, the last good plot stays.
class PlotPanel : public QFrame {
  Q_OBJECT

 public:
  PlotPanel(Session& session, ViewId id, Output source);

  ViewId id() const { return id_; }
  Output source() const { return source_; }
  /// Makes a zoom or a slide that is still under way an edit now.
  void commitGesture();

 Q_SIGNALS:
  void saveRequested();
  void activated();

 protected:
  void changeEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  void follow();
  void followData(const View& view);
  void extendGesture(const Arguments& options);
  void edit(Arguments options);

  Session& session_;
  ViewId id_;
  Output source_;
  QLabel* title_;
  QLabel* state_;
  QLabel* error_;
  PlotChoices* choices_;
  Canvas* canvas_;
  PlotSliders* sliders_;

  FrameProducer producer_;
  std::optional<Frame> frame_;
  QString drawingError_;
  Results shown_;
  int shownOutput_ = 0;
  std::optional<ViewPlan> presented_;
  /// What a zoom, pan or slide has changed so far. When it pauses, it becomes one edit and one echoed line.
  Arguments gesture_;
  QTimer pause_;
};

}  // namespace td
