#include "ui/plots/interaction/plot_sketching.h"

#include <QKeyEvent>
#include <QLineEdit>

#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/plots/interaction/plot_gestures.h"

namespace td {
namespace {

constexpr double gripPixels = 6;

bool touches(const Outline& outline, const Handle& handle, QPointF pixel) {
  const QPointF offset = handle.pixel - pixel;
  return (outline.x.empty() || std::abs(offset.x()) <= gripPixels) &&
         (outline.y.empty() || std::abs(offset.y()) <= gripPixels);
}

bool covers(const Note& note, const Mapping& mapping, QPointF pixel) {
  const Form form = note.outline.form;
  const QPainterPath path = pathOf(note.outline, mapping);
  if (textBoxOf(note, mapping).contains(pixel)) return true;
  if (form == Form::arrow || form == Form::profile)
    return QPainterPathStroker(QPen(Qt::black, 2 * gripPixels)).createStroke(path).contains(pixel);
  // The inside of a band, or of a region that fills the plot, is left for panning.
  return note.outline.isRegion() && path.contains(pixel) && !path.contains(mapping.area);
}

}  // namespace

PlotSketching::PlotSketching(Canvas& canvas, const std::optional<Shown>& shown, PlotSelections& selections)
    : QObject(&canvas), canvas_(canvas), shown_(shown), selections_(selections) {
  canvas.surface()->installEventFilter(this);
}

std::vector<SketchTool> PlotSketching::tools() const {
  std::vector<SketchTool> all{{"Rectangle", Qt::Key_R, {Form::rectangle, {0.4, 0.6}, {0.35, 0.65}}},
                              {"Ellipse", Qt::Key_E, {Form::ellipse, {0.4, 0.6}, {0.35, 0.65}}},
                              {"Polygon", Qt::Key_G, {Form::polygon, {0.4, 0.6, 0.5}, {0.35, 0.35, 0.65}}},
                              {"Line profile", Qt::Key_L, {Form::profile, {0.4, 0.6}, {0.5, 0.5}}},
                              {"Text", Qt::Key_T, {Form::text, {0.5}, {0.5}}},
                              {"Arrow", Qt::Key_A, {Form::arrow, {0.6, 0.5}, {0.7, 0.5}}},
                              {"Upright line", Qt::Key_V, {Form::line, {0.5}, {}}},
                              {"Level line", Qt::Key_H, {Form::line, {}, {0.5}}},
                              {"Upright band", Qt::Key_B, {Form::band, {0.4, 0.6}, {}}},
                              {"Level band", Qt::Key_N, {Form::band, {}, {0.4, 0.6}}}};
  std::erase_if(all, [&](const SketchTool& tool) {
    return !shown_ || !canvas_.frame() ||
           (tool.usual.isRegion() ? shown_->plan.kind->coordinateAxes < 2
                                  : !shown_->plan.kind->takes("annotations"));
  });
  return all;
}

void PlotSketching::take(const SketchTool& tool) {
  end();
  tool_ = tool.usual;
  canvas_.surface()->setFocus();
  canvas_.surface()->setCursor(Qt::CrossCursor);
  const bool isPoint = std::max(tool.usual.x.size(), tool.usual.y.size()) == 1;
  Q_EMIT remarked(QString(tool.usual.form == Form::polygon
                              ? "Click each corner, and the first again to close it."
                              : (isPoint ? "Click where it goes." : "Drag to draw it.")) +
                  " Esc cancels.");
}

std::vector<Note> PlotSketching::notes() const {
  std::vector<Note> all = shown_ ? shown_->plan.framing.notes : std::vector<Note>();
  if (!draft_ || draft_->note.outline.isRegion()) return all;
  const std::size_t index = draft_->index.value_or(all.size());
  (index < all.size() ? all[index] : all.emplace_back()) = draft_->note;
  return all;
}

std::optional<PlotSketching::Hold> PlotSketching::holdAt(QPointF pixel) const {
  const Mapping now = canvas_.mapping();
  if (!canvas_.frame() || !now.area.contains(pixel)) return std::nullopt;
  std::vector<Sketch> all;
  for (const Note& note : canvas_.annotations().notes) all.push_back({note, {}, all.size()});
  std::ranges::reverse(all);
  for (const Annotations::Selection& selection : canvas_.annotations().selections) {
    if (selection.region.outline) all.push_back({{*selection.region.outline}, selection.step});
  }
  for (const Sketch& sketch : all) {
    for (const Handle& handle : handlesOf(sketch.note.outline, now)) {
      if (touches(sketch.note.outline, handle, pixel)) return Hold{sketch, handle, pixel};
    }
  }
  const auto found =
      std::ranges::find_if(all, [&](const Sketch& sketch) { return covers(sketch.note, now, pixel); });
  return found == all.end() ? std::nullopt : std::optional(Hold{*found, {}, pixel});
}

std::optional<std::size_t> PlotSketching::noteAt(QPointF pixel) const {
  const std::optional<Hold> hold = holdAt(pixel);
  return hold ? hold->before.index : std::nullopt;
}

void PlotSketching::setPoint(Outline& outline, const Handle& handle, QPointF pixel) const {
  const Mapping now = canvas_.mapping();
  if (!outline.x.empty()) outline.x[handle.x] = rounded(now.valueX(pixel.x()), now.x);
  if (!outline.y.empty()) outline.y[handle.y] = rounded(now.valueY(pixel.y()), now.y);
}

PlotSketching::Sketch PlotSketching::shifted(Sketch sketch, QPointF shift) const {
  const Mapping now = canvas_.mapping();
  const auto move = [](std::vector<double>& places, const Ruler& ruler, double by) {
    for (double& place : places) {
      if (const double fraction = ruler.fractionOf(place); by != 0 && std::isfinite(fraction))
        place = rounded(ruler.at(fraction + by), ruler);
    }
  };
  move(sketch.note.outline.x, now.x, shift.x() / now.area.width());
  move(sketch.note.outline.y, now.y, shift.y() / now.rise());
  return sketch;
}

void PlotSketching::show(const Sketch& sketch) {
  draft_ = sketch;
  if (sketch.note.outline.isRegion()) selections_.move(sketch.step, {{}, {}, sketch.note.outline});
  Q_EMIT changed();
}

void PlotSketching::finish() {
  if (!draft_) return end();
  const Sketch sketch = *draft_;
  if (sketch.note.outline.isRegion()) {
    selections_.release();
  } else if (sketch.index) {
    commit(notes());
  } else {
    tool_.reset();
    hold_.reset();
    Q_EMIT remarked({});
    return askForText();
  }
  end();
}

/// A region that is being moved stays where it has got to.
void PlotSketching::end() {
  if (const QPointer<QLineEdit> editor = std::exchange(editor_, nullptr)) {
    if (editor->hasFocus()) canvas_.surface()->setFocus();
    editor->hide();
    editor->deleteLater();
  }
  const std::optional<Sketch> draft = std::exchange(draft_, std::nullopt);
  if (draft && draft->note.outline.isRegion())
    draft->step == StepId() ? selections_.abandon() : selections_.release();
  if (std::exchange(tool_, std::nullopt)) Q_EMIT remarked({});
  hold_.reset();
  canvas_.surface()->unsetCursor();
  Q_EMIT changed();
}

void PlotSketching::commit(const std::vector<Note>& notes) {
  Value::List entries = shown_ ? shown_->plan.framing.waitingNotes : Value::List();
  std::ranges::transform(notes, std::back_inserter(entries), &Note::entry);
  Q_EMIT chosen({{"annotations", entries.empty() ? Value() : entries}});
}

void PlotSketching::editText(std::size_t note) {
  end();
  if (note >= notes().size()) return;
  show({notes()[note], {}, note});
  askForText();
}

void PlotSketching::remove(std::size_t note) {
  end();
  std::vector<Note> rest = notes();
  if (note >= rest.size()) return;
  rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(note));
  commit(rest);
}

void PlotSketching::askForText() {
  if (!draft_) return;
  const Mapping now = canvas_.mapping();
  const std::vector<Handle> handles = handlesOf(draft_->note.outline, now);
  auto* editor = new QLineEdit(qString(draft_->note.text), canvas_.surface());
  editor_ = editor;
  editor->setObjectName("noteText");
  editor->setAccessibleName("Text of the annotation");
  editor->setPlaceholderText(draft_->note.outline.form == Form::text ? "Text" : "Label, or just Enter");
  QRect place(0, 0, 160, editor->sizeHint().height());
  place.moveCenter((handles.empty() ? now.area.center() : handles[0].pixel).toPoint());
  place.moveLeft(std::max(std::min(place.left(), canvas_.width() - place.width()), 0));
  place.moveTop(std::max(place.top(), 0));
  editor->setGeometry(place);
  editor->selectAll();
  editor->show();
  editor->setFocus();
  editor->installEventFilter(this);
}

void PlotSketching::press(QPointF pixel) {
  if (!tool_) return;
  Outline outline = draft_ ? draft_->note.outline : *tool_;
  const bool isPolygon = outline.form == Form::polygon;
  if (draft_ && !isPolygon) return;
  if (!draft_) {
    if (isPolygon) outline = {Form::polygon, {0, 0}, {0, 0}};
    for (std::size_t index = 0; index < std::max(outline.x.size(), outline.y.size()); ++index)
      setPoint(outline, {index, index, {}}, pixel);
  } else {
    // The last vertex is the one that follows the pointer.
    const std::vector<Handle> handles = handlesOf(outline, canvas_.mapping());
    const bool closes = handles.size() > 3 && (touches(outline, handles[0], pixel) ||
                                               touches(outline, handles[handles.size() - 2], pixel));
    setPoint(outline, {outline.x.size() - 1, outline.y.size() - 1, {}}, pixel);
    for (std::vector<double>* side : {&outline.x, &outline.y})
      closes ? side->pop_back() : side->push_back(side->back());
    show({{outline}});
    if (closes) return finish();
  }
  const std::size_t last = std::max(outline.x.size(), outline.y.size()) - 1;
  hold_ = {{{outline}}, Handle{last, last, {}}, pixel, last == 0 || isPolygon};
  show({{outline}});
}

bool PlotSketching::handleMouse(const QMouseEvent& event) {
  const QPointF pixel = event.position();
  if (event.type() == QEvent::MouseMove && hold_) {
    hold_->moved |= (pixel - hold_->from).manhattanLength() > 3;
    Sketch sketch = hold_->handle ? hold_->before : shifted(hold_->before, pixel - hold_->from);
    if (hold_->handle) setPoint(sketch.note.outline, *hold_->handle, pixel);
    if (hold_->moved) show(sketch);
    return true;
  }
  if (event.type() == QEvent::MouseMove) {
    const std::optional<Hold> hold = tool_ || event.buttons() != Qt::NoButton ? std::nullopt : holdAt(pixel);
    // Inside a region the pointer goes on reading values.
    const bool isGrip = hold && (hold->handle || hold->before.index);
    if (isGrip) canvas_.surface()->setCursor(Qt::SizeAllCursor);
    return isGrip || tool_;
  }
  if (event.button() != Qt::LeftButton) return hold_.has_value();
  if (event.type() == QEvent::MouseButtonRelease) {
    if (!hold_) return false;
    if (!tool_ || tool_->form != Form::polygon) hold_->moved ? finish() : end();
    return true;
  }
  if (tool_) {
    if (canvas_.mapping().area.contains(pixel)) press(pixel);
    return true;
  }
  canvas_.surface()->setFocus();
  const std::optional<Hold> hold =
      event.modifiers().testFlag(Qt::ShiftModifier) ? std::nullopt : holdAt(pixel);
  if (!hold) return false;
  Q_EMIT pressed();
  latest_ = hold->before.index.value_or(latest_);
  if (!hold->before.index) Q_EMIT stepPressed({hold->before.step});
  event.type() == QEvent::MouseButtonDblClick && hold->before.index ? editText(latest_) : void(hold_ = hold);
  return true;
}

bool PlotSketching::nudge(const QKeyEvent& key) {
  const QPointF shift((key.key() == Qt::Key_Right ? 1 : 0) - (key.key() == Qt::Key_Left ? 1 : 0),
                      (key.key() == Qt::Key_Down ? 1 : 0) - (key.key() == Qt::Key_Up ? 1 : 0));
  const auto& [selections, hovered, crossing, notes] = canvas_.annotations();
  const auto current = std::ranges::find_if(selections, &Annotations::Selection::current);
  std::optional<Sketch> sketch;
  if (key.modifiers() == Qt::AltModifier && latest_ < notes.size()) sketch = {notes[latest_], {}, latest_};
  if (key.modifiers() == Qt::ShiftModifier && current != selections.end()) {
    if (const std::optional<Outline>& outline = current->region.outline) sketch = {{*outline}, current->step};
  }
  if (!sketch || shift.isNull()) return false;
  show(shifted(*sketch, 8 * shift));
  finish();
  return true;
}

bool PlotSketching::handleKey(const QKeyEvent& key) {
  if (tool_ || hold_) {
    if (key.key() == Qt::Key_Escape) end();
    return true;
  }
  latest_ = std::min(latest_, std::max<std::size_t>(notes().size(), 1) - 1);
  if (key.modifiers() != Qt::NoModifier) return nudge(key);
  if (!notes().empty() && (key.key() == Qt::Key_Delete || key.key() == Qt::Key_Return)) {
    key.key() == Qt::Key_Delete ? remove(latest_) : editText(latest_);
    return true;
  }
  for (const SketchTool& tool : tools()) {
    if (tool.key != key.key()) continue;
    const Mapping now = canvas_.mapping();
    const auto& [form, across, up] = tool.usual;
    Outline outline{form};
    for (const double share : across) outline.x.push_back(rounded(now.x.at(share), now.x));
    for (const double share : up) outline.y.push_back(rounded(now.y.at(share), now.y));
    Q_EMIT pressed();
    show({{outline}});
    finish();
    return true;
  }
  return false;
}

bool PlotSketching::eventFilter(QObject* watched, QEvent* event) {
  // Events still come while QWidget's destructor takes apart what was the canvas.
  if (!qobject_cast<Canvas*>(parent())) return false;
  const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
  if (watched != canvas_.surface()) {
    const bool leaves = event->type() == QEvent::FocusOut &&
                        static_cast<QFocusEvent*>(event)->reason() != Qt::PopupFocusReason;
    const bool enters = key == Qt::Key_Return || key == Qt::Key_Enter;
    if (watched != editor_ || !draft_ || !(leaves || enters || key == Qt::Key_Escape)) return false;
    draft_->note.text = editor_->text().trimmed().toStdString();
    latest_ = draft_->index.value_or(notes().size() - 1);
    std::vector<Note> all = notes();
    std::erase_if(all, [](const Note& note) { return note.outline.form == Form::text && note.text.empty(); });
    end();
    if (key != Qt::Key_Escape) commit(all);
    return !leaves;
  }
  if (key != 0) return editor_ || handleKey(*static_cast<QKeyEvent*>(event));
  constexpr std::array ofMouse{QEvent::MouseMove, QEvent::MouseButtonPress, QEvent::MouseButtonRelease,
                               QEvent::MouseButtonDblClick};
  return std::ranges::count(ofMouse, event->type()) > 0 && handleMouse(*static_cast<QMouseEvent*>(event));
}

}  // namespace td
