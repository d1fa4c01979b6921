#pragma once

#include "ui/plots/canvas/annotations.h"

namespace td {

/// The names of a frame's curves: in rows above the plot, where they cover nothing, or in a corner of it.
class Legend {
 public:
  /// `page` is the size of the whole canvas.
  Legend(const Frame& frame, QSizeF page);

  /// The room that it needs above the axes.
  double heightAbove() const { return place_ == LegendPlace::automatic ? size_.height() : 0; }
  void paint(QPainter& painter, const QRectF& area, const Theme& theme) const;

 private:
  struct Entry {
    std::size_t curve;
    QString text;
    QPointF place;
  };

  const Frame& frame_;
  LegendPlace place_;
  QSizeF page_;
  std::vector<Entry> entries_;
  QSizeF size_{0, 0};
};

}  // namespace td
