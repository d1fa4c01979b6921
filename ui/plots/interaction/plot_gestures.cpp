#include "ui/plots/interaction/plot_gestures.h"

#include <QKeyEvent>
#include <cmath>

#include "ui/plots/canvas/canvas.h"

namespace td {
namespace {

constexpr double reach = 5;  // Pixels from a line within which it can be taken hold of.
constexpr Qt::Edges allEdges = Qt::LeftEdge | Qt::RightEdge | Qt::TopEdge | Qt::BottomEdge;

/// The part of a ruler between two fractions of its length.
Ruler between(Ruler ruler, double from, double to) {
  ruler.range = {ruler.at(from), ruler.at(to)};
  return ruler;
}

Ruler scaledAbout(const Ruler& ruler, double centre, double factor) {
  return between(ruler, centre * (1 - factor), centre + (1 - centre) * factor);
}

Qt::CursorShape shapeFor(Qt::Orientations directions) {
  if (directions == Qt::Horizontal) return Qt::SizeHorCursor;
  return directions == Qt::Vertical ? Qt::SizeVerCursor : Qt::SizeAllCursor;
}

}  // namespace

double rounded(double value, const Ruler& ruler) {
  const double width = ruler.logarithmic
                           ? std::abs(value) * std::min(std::log(ruler.range.high / ruler.range.low), 1.0)
                           : ruler.range.high - ruler.range.low;
  const double digits =
      std::ceil(std::log10(std::fmax(std::abs(value) / width, std::isinf(width) ? 1 : 1e-3))) + 4;
  return QString::number(value, 'g', static_cast<int>(std::min(digits, 17.0))).toDouble();
}

Arguments fittingAll() {
  return {{"x_range", {}}, {"y_range", {}}, {"right_range", {}}};
}

PlotGestures::PlotGestures(Canvas& canvas) : QObject(&canvas), canvas_(canvas) {
  canvas.surface()->installEventFilter(this);
  canvas.surface()->setAccessibleDescription(
      "Arrow keys pan, plus and minus zoom, and Home fits the data. The menu key opens the other actions.");
}

void PlotGestures::setSelecting(bool selecting) {
  selecting_ = selecting;
  canvas_.surface()->setCursor(selecting ? Qt::CrossCursor : Qt::ArrowCursor);
}

Arguments PlotGestures::toggledCursors() const {
  if (!plan_ || !plan_->framing.cursors.empty()) return {{"cursors", {}}, {"cursors_y", {}}};
  const Mapping now = canvas_.mapping();
  const auto thirds = [](const Ruler& ruler) {
    return Value::List{rounded(ruler.at(1.0 / 3), ruler), rounded(ruler.at(2.0 / 3), ruler)};
  };
  return {{"cursors", thirds(now.x)}, {"cursors_y", isImage() ? thirds(now.y) : Value()}};
}

Region PlotGestures::middle() const {
  const Mapping now = canvas_.mapping();
  const auto half = [](const Ruler& ruler) {
    return Range{rounded(ruler.at(0.25), ruler), rounded(ruler.at(0.75), ruler)};
  };
  return {half(now.x), isImage() ? std::optional(half(now.y)) : std::nullopt};
}

/// Lines move sideways, and fit their height by themselves unless the user takes hold of that too.
Qt::Orientations PlotGestures::directionsAt(QPointF position, Qt::KeyboardModifiers modifiers) const {
  const QRectF area = canvas_.mapping().area;
  if (plan_ && plan_->aspect > 0) return Qt::Horizontal | Qt::Vertical;
  if (position.x() < area.left() || modifiers.testFlag(Qt::ControlModifier)) return Qt::Vertical;
  const bool plane = plan_ && plan_->kind->isMap();
  return plane && position.y() <= area.bottom() ? Qt::Horizontal | Qt::Vertical : Qt::Horizontal;
}

std::optional<PlotGestures::Grip> PlotGestures::selectionAt(QPointF position) const {
  const Mapping now = canvas_.mapping();
  std::optional<Grip> inside;
  for (const Annotations::Selection& selection : canvas_.annotations().selections) {
    const QRectF rectangle = now.rectangleOf(selection.region);
    if (selection.region.outline || !rectangle.adjusted(-reach, -reach, reach, reach).contains(position))
      continue;
    Grip grip{.kind = Grip::selection, .step = selection.step, .region = selection.region};
    const auto near = [](double one, double other) { return std::abs(one - other) <= reach; };
    grip.edges.setFlag(Qt::RightEdge, near(position.x(), rectangle.right()));
    grip.edges.setFlag(Qt::LeftEdge,
                       near(position.x(), rectangle.left()) && !grip.edges.testFlag(Qt::RightEdge));
    grip.directions.setFlag(Qt::Horizontal, grip.edges != 0);
    grip.edges.setFlag(Qt::TopEdge, near(position.y(), rectangle.top()));
    grip.edges.setFlag(Qt::BottomEdge,
                       near(position.y(), rectangle.bottom()) && !grip.edges.testFlag(Qt::TopEdge));
    grip.directions.setFlag(Qt::Vertical, grip.edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge));
    if (grip.edges != 0) return grip;
    // One that fills the plot must leave a way to pan.
    if (rectangle.contains(now.area) || (inside && !selection.current)) continue;
    grip.edges = allEdges;
    grip.directions = Qt::Horizontal | Qt::Vertical;
    inside = grip;
  }
  return inside;
}

PlotGestures::Grip PlotGestures::gripAt(QPointF position, Qt::KeyboardModifiers modifiers) const {
  const Mapping now = canvas_.mapping();
  const std::optional<Frame>& frame = canvas_.frame();
  if (!frame || !plan_) return {};
  if (hasColours() && canvas_.colourMapping().area.contains(position))
    return {Grip::contrast, 0, Qt::Vertical};
  if (now.area.contains(position)) {
    Grip fresh{.kind = Grip::selection, .edges = Qt::RightEdge | Qt::TopEdge};
    if (canSelect() && modifiers.testFlag(Qt::ShiftModifier)) return fresh;
    for (std::size_t index = frame->cursors.size(); index-- > 0;) {
      const QPointF offset = now.pixelOf(frame->cursors[index]) - position;
      Grip grip{Grip::cursor, index};
      grip.directions.setFlag(Qt::Horizontal, std::abs(offset.x()) <= reach);
      grip.directions.setFlag(Qt::Vertical, isImage() && std::abs(offset.y()) <= reach);
      if (grip.directions != 0) return grip;
    }
    if (frame->fundamental > 0 && std::abs(now.pixelX(frame->fundamental) - position.x()) <= reach)
      return {Grip::fundamental, 0, Qt::Horizontal};
    if (const auto grip = selectionAt(position)) return *grip;
    if (canSelect() && selecting_) return fresh;
  }
  Grip pan{Grip::pan, 0, directionsAt(position, modifiers)};
  if (plan_->framing.y && position.y() <= now.area.bottom()) pan.directions |= Qt::Vertical;
  return pan;
}

void PlotGestures::setRanges(const std::optional<Ruler>& x, const std::optional<Ruler>& y,
                             const std::optional<Ruler>& colours) {
  if (!plan_ || (plan_->kind->isTiled && !colours)) return;
  Framing wanted;
  Arguments options;
  for (const auto& [ruler, side, name] : {std::tuple(&x, &Framing::x, "x_range"),
                                          {&y, &Framing::y, "y_range"},
                                          {&colours, &Framing::colours, "color_range"}}) {
    if (!*ruler) continue;
    const Range range{rounded((*ruler)->range.low, **ruler), rounded((*ruler)->range.high, **ruler)};
    // Beyond these, doubles can no longer tell the pixels apart.
    const double width = range.high - range.low;
    if (!(width > 1e-12 * std::abs(range.high)) || ((*ruler)->logarithmic && range.low <= 0)) return;
    wanted.*side = range;
    options[name] = Value::List{range.low, range.high};
  }
  canvas_.setRanges(wanted);
  Q_EMIT changed(options);
}

void PlotGestures::zoom(QPointF centre, Qt::Orientations directions, double factor) {
  if (const Mapping bar = canvas_.colourMapping(); hasColours() && bar.area.contains(centre))
    return setRanges({}, {}, scaledAbout(bar.y, bar.y.fractionOf(bar.valueY(centre.y())), factor));
  const Mapping now = canvas_.mapping();
  const auto along = [&](Qt::Orientation direction, const Ruler& ruler, double fraction) {
    return directions.testFlag(direction) ? std::optional(scaledAbout(ruler, fraction, factor))
                                          : std::nullopt;
  };
  setRanges(along(Qt::Horizontal, now.x, (centre.x() - now.area.left()) / now.area.width()),
            along(Qt::Vertical, now.y, (centre.y() - now.lowEnd()) / now.rise()));
}

void PlotGestures::moveCursor(const Grip& grip, QPointF to) {
  if (!plan_) return;
  const Framing& framing = plan_->framing;
  const Mapping now = canvas_.mapping();
  const std::vector<Reading> shown = canvas_.frame().value_or(Frame{}).cursors;
  std::vector<double> across = framing.cursors;
  std::vector<double> up = framing.cursorHeights;
  if (grip.index >= std::min(across.size(), shown.size())) return;
  for (std::size_t index = up.size(); index < shown.size(); ++index)
    up.push_back(rounded(shown[index].y, now.y));
  Arguments options;
  if (grip.directions.testFlag(Qt::Horizontal)) {
    across[grip.index] = rounded(now.valueX(std::clamp(to.x(), now.area.left(), now.area.right())), now.x);
    options["cursors"] = Value::listOf(across);
  }
  if (grip.directions.testFlag(Qt::Vertical)) {
    up[grip.index] = rounded(now.valueY(std::clamp(to.y(), now.area.top(), now.area.bottom())), now.y);
    options["cursors_y"] = Value::listOf(up);
  }
  Q_EMIT changed(options);
}

void PlotGestures::moveSelection(const Grip& grip, const Mapping& start, QPointF shift) {
  const auto moved = [&](const std::optional<Range>& range, const Ruler& ruler, double by, Qt::Edge low,
                         Qt::Edge high) -> std::optional<Range> {
    if (!range) return range;
    const auto end = [&](double value, Qt::Edge edge) {
      const double fraction = ruler.fractionOf(value);
      return grip.edges.testFlag(edge) && std::isfinite(fraction) ? rounded(ruler.at(fraction + by), ruler)
                                                                  : value;
    };
    const auto [first, last] = std::minmax({end(range->low, low), end(range->high, high)});
    return Range{first, last};
  };
  Q_EMIT selectionMoved(
      {grip.step,
       {},
       {moved(grip.region.x, start.x, shift.x() / start.area.width(), Qt::LeftEdge, Qt::RightEdge),
        moved(grip.region.y, start.y, shift.y() / start.rise(),
              start.y.downward ? Qt::TopEdge : Qt::BottomEdge,
              start.y.downward ? Qt::BottomEdge : Qt::TopEdge)}});
}

void PlotGestures::drag(const Grip& grip, const Mapping& start, QPointF from, QPointF to) {
  const double right = (to.x() - from.x()) / start.area.width();
  const double up = (to.y() - from.y()) / start.rise();
  const auto along = [&](Qt::Orientation direction, const Ruler& ruler, double by) {
    return grip.directions.testFlag(direction) ? std::optional(between(ruler, -by, 1 - by)) : std::nullopt;
  };
  switch (grip.kind) {
    case Grip::pan: return setRanges(along(Qt::Horizontal, start.x, right), along(Qt::Vertical, start.y, up));
    case Grip::contrast: return setRanges({}, {}, along(Qt::Vertical, start.y, up));
    case Grip::cursor: return moveCursor(grip, to);
    case Grip::selection: return moveSelection(grip, start, to - from);
    case Grip::fundamental:
      if (const double value = start.valueX(to.x()); value > 0)
        Q_EMIT changed({{"harmonics", rounded(value, start.x)}});
      break;
    case Grip::none: break;
  }
}

bool PlotGestures::handleMouse(const QMouseEvent& event) {
  const QPointF position = event.position();
  const Mapping now = canvas_.mapping();
  const QPointF point(now.valueX(position.x()), now.valueY(position.y()));
  const bool inside = canvas_.frame() && now.area.contains(position);
  if (event.type() == QEvent::MouseMove && isDragging()) {
    moved_ |= (position - pressed_).manhattanLength() > 3;
    if (moved_) drag(grip_, start_, pressed_, position);
  } else if (event.type() == QEvent::MouseMove) {
    const Grip grip = gripAt(position, event.modifiers());
    const bool fresh = grip.kind == Grip::selection && grip.step == StepId();
    const bool plain = grip.kind == Grip::pan || grip.kind == Grip::none;
    canvas_.surface()->setCursor(plain ? Qt::ArrowCursor
                                       : (fresh ? Qt::CrossCursor : shapeFor(grip.directions)));
    Q_EMIT hovered(inside ? std::optional(point) : std::nullopt);
  } else if (event.type() == QEvent::MouseButtonPress) {
    canvas_.surface()->setFocus();
    Q_EMIT pressed();
    if (event.button() != Qt::LeftButton) return true;
    grip_ = gripAt(position, event.modifiers());
    start_ = grip_.kind == Grip::contrast ? canvas_.colourMapping() : now;
    pressed_ = position;
    moved_ = false;
    if (grip_.kind == Grip::selection && grip_.step == StepId()) {
      grip_.region.x = Range{rounded(point.x(), now.x), rounded(point.x(), now.x)};
      if (isImage()) grip_.region.y = Range{rounded(point.y(), now.y), rounded(point.y(), now.y)};
    }
    Q_EMIT hovered(std::nullopt);
  } else if (event.button() != Qt::LeftButton) {
    return true;
  } else if (event.type() == QEvent::MouseButtonRelease && std::exchange(grip_, {}).kind != Grip::none) {
    if (moved_) Q_EMIT released();
    if (!moved_ && inside) Q_EMIT clicked(point);
  } else if (event.type() == QEvent::MouseButtonDblClick) {
    if (canvas_.colourMapping().area.contains(position)) {
      Q_EMIT chosen({{"color_range", {}}});
    } else if (canSelect() &&
               (position.y() > now.area.bottom() || (isImage() && position.x() < now.area.left()))) {
      Q_EMIT axisActivated(position.y() > now.area.bottom());
    } else {
      Q_EMIT chosen(fittingAll());
    }
  }
  return true;
}

bool PlotGestures::handleKey(const QKeyEvent& key) {
  const std::optional<Frame>& frame = canvas_.frame();
  if (!frame || !plan_) return false;
  const Mapping now = canvas_.mapping();
  const QPointF centre = now.area.center();
  const int right = (key.key() == Qt::Key_Right ? 1 : 0) - (key.key() == Qt::Key_Left ? 1 : 0);
  const int down = (key.key() == Qt::Key_Down ? 1 : 0) - (key.key() == Qt::Key_Up ? 1 : 0);
  const Qt::Orientation direction = right != 0 ? Qt::Horizontal : Qt::Vertical;
  if (right == 0 && down == 0) {
    const bool closer = key.key() == Qt::Key_Plus || key.key() == Qt::Key_Equal;
    if (closer || key.key() == Qt::Key_Minus)
      zoom(centre, directionsAt(centre, key.modifiers()), closer ? 0.5 : 2);
    if (key.key() == Qt::Key_Home) Q_EMIT chosen(fittingAll());
    return closer || key.key() == Qt::Key_Minus || key.key() == Qt::Key_Home;
  }

  const QPointF tenth(right * now.area.width() / 10, down * now.area.height() / 10);
  const auto& selections = canvas_.annotations().selections;
  const auto current = std::ranges::find_if(selections, &Annotations::Selection::current);
  const std::size_t cursor = key.modifiers().testFlag(Qt::ShiftModifier) ? 1 : 0;
  if (key.modifiers().testFlag(Qt::ControlModifier)) {
    if (cursor < frame->cursors.size() && (right != 0 || isImage())) {
      // From where it was asked to be, or it could not leave a sample that is wider than its step.
      const std::vector<double>& heights = plan_->framing.cursorHeights;
      const QPointF from =
          now.pixelOf({plan_->framing.cursors.at(cursor),
                       cursor < heights.size() ? heights[cursor] : frame->cursors[cursor].y, 0});
      moveCursor({Grip::cursor, cursor, direction}, from + tenth / 10);
    }
  } else if (key.modifiers().testFlag(Qt::ShiftModifier) && current != selections.end()) {
    moveSelection({.edges = allEdges, .step = current->step, .region = current->region}, now, tenth / 4);
    Q_EMIT released();
  } else {
    drag({Grip::pan, 0, direction}, now, centre, centre - tenth);
  }
  return true;
}

bool PlotGestures::eventFilter(QObject* /*watched*/, QEvent* event) {
  switch (event->type()) {
    case QEvent::KeyPress: return handleKey(*static_cast<QKeyEvent*>(event));
    case QEvent::Leave: Q_EMIT hovered(std::nullopt); return false;
    case QEvent::MouseMove:
    case QEvent::MouseButtonPress:
    case QEvent::MouseButtonRelease:
    case QEvent::MouseButtonDblClick: return handleMouse(*static_cast<QMouseEvent*>(event));
    case QEvent::Wheel: {
      const auto& wheel = *static_cast<QWheelEvent*>(event);
      if (canvas_.frame() && !isDragging()) {
        zoom(wheel.position(), directionsAt(wheel.position(), wheel.modifiers()),
             std::pow(0.8, wheel.angleDelta().y() / 120.0));
      }
      return true;
    }
    default: return false;
  }
}

}  // namespace td
