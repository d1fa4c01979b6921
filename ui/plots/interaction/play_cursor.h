#pragma once

#include <QWidget>

#include "ui/plots/interaction/plot_selections.h"

namespace td {

class Canvas;

/// Marks what is being heard, on each plot along time that has the same source or is linked. It moves without
/// the plot being drawn again.
class PlayCursor : public QWidget {
 public:
  PlayCursor(Session& session, ViewId view, Canvas& canvas, const std::optional<Shown>& shown);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::optional<double> placeOf(const Playhead& playhead) const;

  Session& session_;
  ViewId view_;
  const std::optional<Shown>& shown_;
};

}  // namespace td
