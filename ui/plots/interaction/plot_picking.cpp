#include "ui/plots/interaction/plot_picking.h"

#include <QMouseEvent>

#include "engine/base/text.h"
#include "engine/operation/settings.h"
#include "engine/workspace/suggestions/refitting.h"
#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"

namespace td {

PlotPicking::PlotPicking(Session& session, Canvas& canvas, const std::optional<Shown>& shown, QObject* parent)
    : QObject(parent), session_(session), canvas_(canvas), shown_(shown) {
  canvas.surface()->installEventFilter(this);
}

std::optional<Output> PlotPicking::data() const {
  if (!shown_ || !shown_->plan.kind->takes("point_labels") || shown_->plan.x < 0 ||
      !session_.document().steps.contains(shown_->output.step))
    return std::nullopt;
  return modelledData(session_.snapshot(), shown_->output, shown_->data.axes[shown_->plan.x]);
}

void PlotPicking::click(QPointF point) {
  constexpr double reach = 8;
  const std::optional<Frame>& frame = canvas_.frame();
  if (!frame || frame->points.empty() || !canPick()) return;
  const Mapping now = canvas_.mapping();
  const auto distance = [&](const Reading& each) {
    return QLineF(now.pixelOf(each), now.pixelOf({point.x(), point.y(), 0})).length();
  };
  const Reading nearest = std::ranges::min(frame->points, {}, distance);
  if (distance(nearest) <= reach) drop({nearest});
}

void PlotPicking::drop(const std::vector<Reading>& points) {
  const std::optional<Output> source = data();
  if (!source || !shown_ || points.empty()) return;
  const Axis along = shown_->data.axes[shown_->plan.x];
  Value::List elements;
  std::vector<std::string> names;
  for (const Reading& point : points) {
    elements.push_back(along.labels ? Value(point.series) : plainNumber(point.value));
    names.push_back(point.series);
  }
  bool done = false;
  session_.edit([&](Workspace& workspace) {
    leaveOut(workspace, *source, along, elements);
    done = true;
  });
  if (done)
    Q_EMIT session_.noticed({"leftOut", qString("Left out " + alternatives(names, " and ") +
                                                ", and fitted again. Undo takes that back.")});
}

std::optional<Annotations::Selection> PlotPicking::lasso() const {
  if (path_.size() < 2) return std::nullopt;
  const Mapping now = canvas_.mapping();
  Outline outline{Form::polygon};
  for (const QPointF pixel : path_) {
    outline.x.push_back(now.valueX(pixel.x()));
    outline.y.push_back(now.valueY(pixel.y()));
  }
  return Annotations::Selection{{}, {}, {{}, {}, outline}};
}

bool PlotPicking::eventFilter(QObject* /*watched*/, QEvent* event) {
  const auto* mouse = dynamic_cast<QMouseEvent*>(event);
  if (!mouse) return false;
  const bool starts = event->type() == QEvent::MouseButtonPress && mouse->button() == Qt::LeftButton &&
                      (lassoing_ || mouse->modifiers().testFlag(Qt::ShiftModifier)) && canPick();
  if (!starts && path_.isEmpty()) return false;
  path_ << mouse->position();
  if (event->type() == QEvent::MouseButtonRelease) {
    const QPolygonF path = std::exchange(path_, {});
    const Mapping now = canvas_.mapping();
    std::vector<Reading> inside = canvas_.frame().value_or(Frame{}).points;
    std::erase_if(inside, [&](const Reading& point) {
      return !path.containsPoint(now.pixelOf(point), Qt::OddEvenFill);
    });
    lassoing_ = false;
    drop(inside);
    Q_EMIT released();
  }
  Q_EMIT changed();
  return true;
}

}  // namespace td
