#pragma once

#include <QPolygonF>

#include "ui/plots/interaction/plot_selections.h"

namespace td {

class Canvas;

/// On a scatter of a model's samples, leaves out the one that is clicked, or those inside a lasso.
class PlotPicking : public QObject {
  Q_OBJECT

 public:
  PlotPicking(Session& session, Canvas& canvas, const std::optional<Shown>& shown, QObject* parent);

  bool canPick() const { return data().has_value(); }
  /// The next drag is a lasso, as one with Shift always is.
  void setLassoing(bool lassoing) { lassoing_ = lassoing; }
  void click(QPointF point);
  std::optional<Annotations::Selection> lasso() const;

 Q_SIGNALS:
  void changed();
  void released();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  std::optional<Output> data() const;
  void drop(const std::vector<Reading>& points);

  Session& session_;
  Canvas& canvas_;
  const std::optional<Shown>& shown_;
  bool lassoing_ = false;
  QPolygonF path_;  ///< In pixels.
};

}  // namespace td
