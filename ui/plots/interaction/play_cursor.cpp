#include "ui/plots/interaction/play_cursor.h"

#include <QPainter>

#include "ui/plots/canvas/canvas.h"

namespace td {

PlayCursor::PlayCursor(Session& session, ViewId view, Canvas& canvas, const std::optional<Shown>& shown)
    : QWidget(canvas.surface()), session_(session), view_(view), shown_(shown) {
  setObjectName("playCursor");
  setAttribute(Qt::WA_TransparentForMouseEvents);
  hide();
  connect(&session, &Session::played, this, [this, &canvas](const std::optional<Playhead>& playhead) {
    const std::optional<double> place = playhead ? placeOf(*playhead) : std::nullopt;
    const Mapping now = canvas.mapping();
    const double pixel = place ? now.pixelX(*place) : -1;
    setVisible(pixel >= now.area.left() && pixel <= now.area.right());
    if (!isHidden()) setGeometry(qRound(pixel) - 1, qRound(now.area.top()), 2, qRound(now.area.height()));
  });
}

std::optional<double> PlayCursor::placeOf(const Playhead& playhead) const {
  const Document& document = session_.document();
  if (!shown_ || shown_->plan.x < 0 || shown_->plan.kind->coordinateAxes == 0 ||
      !document.views.contains(view_))
    return std::nullopt;
  const auto rootOf = [&](StepId id) {
    while (!document.steps.at(id)->inputs.empty()) id = document.steps.at(id)->inputs[0].step;
    return id;
  };
  const View& view = *document.views.at(view_);
  const std::optional<double> unit = shown_->data.axes[shown_->plan.x].unit.inSeconds();
  if (!unit || (rootOf(view.source.step) != rootOf(playhead.step) && lookUp(view.options, "linked") != true))
    return std::nullopt;
  return playhead.seconds / *unit;
}

void PlayCursor::paintEvent(QPaintEvent* /*event*/) {
  QPainter(this).fillRect(rect(), currentTheme().error);
}

}  // namespace td
