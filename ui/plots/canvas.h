#pragma once

#include <QWidget>

#include "ui/common/theme.h"
#include "ui/plots/frame.h"

class QCustomPlot;

namespace td {

/// Draws frames, and lets the user zoom and pan. The only class that knows QCustomPlot.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  Canvas();

  /// `title` is for figures; on the screen the panel has one.
  void draw(const Frame& frame, const Theme& theme, const QString& title = {});
  /// The size of the area inside the axes, in logical pixels.
  QSize plotSize() const;
  /// For a canvas that is never shown, in logical pixels. Call it before `draw`.
  void setFigureSize(QSize size);
  /// As a figure with `scale` dots for each logical pixel.
  QImage toImage(QSize dots, double scale);

  /// Whether the user's ranges are newer than any frame's, and so must survive `draw`.
  void holdRanges(bool x, bool y);
  bool isDragging() const { return dragging_; }

 Q_SIGNALS:
  /// Only a range that the user moved is set.
  void moved(std::optional<td::Range> x, std::optional<td::Range> y);
  void fitRequested();
  void pointed(const QString& position);
  void clicked();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  Qt::Orientations directionsAt(QPointF position, Qt::KeyboardModifiers modifiers) const;
  bool handleKey(int key);
  void drawCurves(const Frame& frame, const Theme& theme);
  void drawRaster(const Frame& frame, const Ruler& colours, const Theme& theme);

  QCustomPlot* plot_;
  Ruler x_;
  Ruler y_;
  bool image_ = false;
  bool drawing_ = false;
  bool dragging_ = false;
  bool holdX_ = false;
  bool holdY_ = false;
};

}  // namespace td
