#pragma once

#include <QObject>

#include "ui/plots/canvas/annotations.h"

class QKeyEvent;
class QMouseEvent;

namespace td {

class Canvas;

/// With no more digits than the screen can tell apart along `ruler`, so that the echoed line is short.
double rounded(double value, const Ruler& ruler);

/// The options that show all of the data.
Arguments fittingAll();

/// Turns the mouse and the keys on a canvas into what they mean. It changes nothing but the canvas's ranges.
class PlotGestures : public QObject {
  Q_OBJECT

 public:
  explicit PlotGestures(Canvas& canvas);

  void setPlan(const ViewPlan& plan) { plan_ = plan; }
  /// Whether a plain drag selects, as it does with Shift, rather than pans.
  void setSelecting(bool selecting);
  bool isDragging() const { return grip_.kind != Grip::none; }
  /// The options that add two cursors in view, or take them away.
  Arguments toggledCursors() const;
  /// The middle half of what is in view.
  Region middle() const;

 Q_SIGNALS:
  /// View options, as they are so far in a gesture.
  void changed(const td::Arguments& options);
  /// Options that are a whole edit.
  void chosen(const td::Arguments& options);
  void selectionMoved(const td::Annotations::Selection& selection);
  void released();
  void pressed();
  void clicked(QPointF point);
  void hovered(std::optional<QPointF> point);
  /// A double click on the axis across, or else on the upright one.
  void axisActivated(bool across);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  /// What a press takes hold of.
  struct Grip {
    enum Kind { none, pan, contrast, cursor, fundamental, selection } kind = none;
    std::size_t index = 0;             ///< Of the cursor.
    Qt::Orientations directions = {};  ///< That it moves in.
    Qt::Edges edges = {};              ///< Of the selection. All four move it whole.
    StepId step = {};
    Region region = {};
  };

  bool isImage() const { return plan_ && plan_->kind->coordinateAxes > 1; }
  bool hasColours() const { return plan_ && plan_->kind->values == ValueSide::colours; }
  bool canSelect() const { return plan_ && plan_->kind->coordinateAxes > 0; }
  Qt::Orientations directionsAt(QPointF position, Qt::KeyboardModifiers modifiers) const;
  Grip gripAt(QPointF position, Qt::KeyboardModifiers modifiers) const;
  std::optional<Grip> selectionAt(QPointF position) const;
  bool handleMouse(const QMouseEvent& event);
  void drag(const Grip& grip, const Mapping& start, QPointF from, QPointF to);
  void moveCursor(const Grip& grip, QPointF to);
  void moveSelection(const Grip& grip, const Mapping& start, QPointF shift);
  void zoom(QPointF centre, Qt::Orientations directions, double factor);
  void setRanges(const std::optional<Ruler>& x, const std::optional<Ruler>& y,
                 const std::optional<Ruler>& colours = {});
  bool handleKey(const QKeyEvent& key);

  Canvas& canvas_;
  std::optional<ViewPlan> plan_;
  bool selecting_ = false;
  Grip grip_;
  Mapping start_;
  QPointF pressed_;
  bool moved_ = false;
};

}  // namespace td
