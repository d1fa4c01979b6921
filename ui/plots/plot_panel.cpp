#include "ui/plots/plot_panel.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QLabel>
#include <QMenu>
#include <QToolButton>

#include "engine/workspace/default_views.h"
#include "engine/workspace/suggestions/refitting.h"
#include "ui/common/dragged_output.h"
#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/plots/canvas/readings.h"
#include "ui/plots/interaction/axis_editor.h"
#include "ui/plots/interaction/play_cursor.h"
#include "ui/plots/interaction/plot_controls.h"
#include "ui/plots/interaction/plot_gestures.h"
#include "ui/plots/interaction/plot_picking.h"
#include "ui/plots/interaction/plot_sketching.h"
#include "ui/plots/kinds/image/line_through.h"
#include "ui/plots/kinds/table/value_table.h"
#include "ui/plots/plot_placing.h"

namespace td {

PlotPanel::PlotPanel(Session& session, ViewId id)
    : session_(session),
      id_(id),
      title_(plainLabel("heading")),
      state_(plainLabel("state")),
      error_(wrappedLabel("error")),
      measures_(wrappedLabel("measures")),
      choices_(new PlotChoices),
      canvas_(new Canvas),
      table_(new ValueTable),
      sliders_(new PlotSliders),
      gestures_(new PlotGestures(*canvas_)),
      selections_(new PlotSelections(session, shown_, this)),
      sketching_(new PlotSketching(*canvas_, shown_, *selections_)),
      picking_(new PlotPicking(session, *canvas_, shown_, this)) {
  setObjectName("plotPanel");
  setMinimumSize(280, 150);
  setAcceptDrops(true);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(2, 2, 2, 3);
  layout->setSpacing(0);
  layout->addLayout(makeHeader());
  layout->addWidget(error_);
  layout->addWidget(canvas_, 1);
  layout->addWidget(table_, 1);
  layout->addWidget(measures_);
  layout->addWidget(sliders_);
  for (QLabel* label : {error_, measures_}) label->setIndent(8);
  for (QWidget* widget : std::initializer_list<QWidget*>{error_, measures_, table_}) widget->hide();

  new PlayCursor(session, id, *canvas_, shown_);
  connectGestures();
  connectSketching();
  connectProducer();
  connect(&session_, &Session::changed, this, &PlotPanel::follow);
}

QLayout* PlotPanel::makeHeader() {
  auto* header = new QHBoxLayout;
  header->setContentsMargins(8, 2, 2, 0);
  header->setSpacing(1);
  title_->setMinimumWidth(30);
  state_->setMinimumWidth(1);
  state_->setIndent(8);
  header->addWidget(title_);
  header->addWidget(state_, 1);
  header->addWidget(choices_);
  header->addSpacing(3);
  selecting_ =
      iconButton("select", "Select a range, or lasso samples to leave out (or drag with Shift)", [this] {
        gestures_->setSelecting(selecting_->isChecked());
        picking_->setLassoing(selecting_->isChecked());
      });
  cursors_ =
      iconButton("cursors", "Measure with two cursors (C)", [this] { edit(gestures_->toggledCursors()); });
  drawing_ = iconButton("draw", "Draw a region, a profile or an annotation", [this] {
    Q_EMIT activated();
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    addTools(menu);
    menu->popup(drawing_->mapToGlobal(drawing_->rect().bottomLeft()));
  });
  pin_ = iconButton("pin", "Pinned: it stays when the next step is added (P)",
                    [this] { runPlacing(Qt::Key_P); });
  maximize_ = iconButton("maximize", "Maximize (M, or a double click on the title)",
                         [this] { runPlacing(Qt::Key_M); });
  for (QToolButton* button : {selecting_, cursors_, drawing_, pin_, maximize_}) {
    button->setCheckable(button != drawing_);
    header->addWidget(button);
  }
  QToolButton* more = iconButton("more", "More actions (also a right click)", [] {});
  connect(more, &QToolButton::clicked, this,
          [this, more] { showMenu(more->mapToGlobal(more->rect().bottomLeft()), {}); });
  header->addWidget(more);
  header->addWidget(iconButton("close", "Close the plot", [this] {
    session_.edit([this](Workspace& workspace) { workspace.remove(id_, Origin::window); });
  }));
  return header;
}

void PlotPanel::connectGestures() {
  pause_.setSingleShot(true);
  pause_.setInterval(350);
  connect(&pause_, &QTimer::timeout, this,
          [this] { gestures_->isDragging() || sliders_->isMoving() ? pause_.start() : commitGesture(); });
  connect(gestures_, &PlotGestures::changed, this, &PlotPanel::extendGesture);
  connect(gestures_, &PlotGestures::chosen, this, &PlotPanel::edit);
  connect(gestures_, &PlotGestures::pressed, this, &PlotPanel::activated);
  connect(gestures_, &PlotGestures::clicked, this, &PlotPanel::click);
  connect(gestures_, &PlotGestures::selectionMoved, this, [this](const Annotations::Selection& moved) {
    selections_->move(moved.step, moved.region);
    annotate();
  });
  const auto release = [this] {
    selecting_->setChecked(false);
    gestures_->setSelecting(false);
    selections_->release();
    commitGesture();
  };
  connect(gestures_, &PlotGestures::released, this, release);
  connect(picking_, &PlotPicking::released, this, release);
  connect(picking_, &PlotPicking::changed, this, &PlotPanel::annotate);
  connect(gestures_, &PlotGestures::hovered, this, [this](std::optional<QPointF> point) {
    const Mapping now = canvas_->mapping();
    hovering_.stop();
    browseThrough(point);
    if (!point) return hover({});
    producer_.probe(hovering_, *point, {now.x.range, now.y.range},
                    [this](const std::optional<Reading>& reading) { hover(reading); });
  });
  connect(gestures_, &PlotGestures::axisActivated, this, [this](bool across) {
    if (shown_) calibrate(across ? shown_->plan.x : shown_->plan.y, QCursor::pos());
  });
  connect(sliders_, &PlotSliders::moved, this, [this] { extendGesture({{"at", sliders_->positions()}}); });
  connect(choices_, &PlotChoices::chosen, this, &PlotPanel::edit);
  connect(table_, &ValueTable::pressed, this, &PlotPanel::activated);
  connect(table_, &ValueTable::remarked, &session_, &Session::remarked);
  connect(table_, &ValueTable::drawn, sliders_, &PlotSliders::noteDrawn);
}

void PlotPanel::connectSketching() {
  connect(sketching_, &PlotSketching::pressed, this, &PlotPanel::activated);
  connect(sketching_, &PlotSketching::stepPressed, &session_, &Session::select);
  connect(sketching_, &PlotSketching::changed, this, &PlotPanel::annotate);
  connect(sketching_, &PlotSketching::chosen, this, &PlotPanel::edit);
  connect(sketching_, &PlotSketching::remarked, &session_, &Session::remarked);
}

void PlotPanel::connectProducer() {
  connect(&producer_, &FrameProducer::failed, this,
          [this](const QString& message) { drawingError_ = message; });
  connect(&producer_, &FrameProducer::produced, this, [this](Frame frame) {
    const std::optional<Frame>& before = canvas_->frame();
    if (isRenewed_ && before && shown_ && !shown_->plan.framing.y && shown_->plan.kind->name == "line")
      steady(frame, *before);
    drawingError_.clear();
    showText(measures_, table_->isHidden() ? cursorsText(frame) : QString());
    canvas_->draw(std::move(frame), currentTheme());
    sliders_->noteDrawn();
  });
}

void PlotPanel::hover(const std::optional<Reading>& reading) {
  const std::optional<Frame>& frame = canvas_->frame();
  if (reading || hovered_)
    Q_EMIT session_.remarked(reading && frame ? readingText(*reading, *frame) : QString());
  hovered_ = reading;
  annotate();
}

View PlotPanel::view() const {
  const auto found = session_.document().views.find(id_);
  return found == session_.document().views.end() ? View{} : *found->second;
}

void PlotPanel::extendGesture(const Arguments& options) {
  gesture_ = overlaid(gesture_, options);
  pause_.start();
  follow();
  if (const std::optional<Unit> unit = linkedUnit(session_.workspace(), view()))
    Q_EMIT gestured(unit, gesture_);
}

void PlotPanel::followLeader(const std::optional<Unit>& unit, const Arguments& options) {
  const bool led = unit && linkedUnit(session_.workspace(), view()) == unit;
  Arguments shared = led ? options : Arguments();
  std::erase_if(shared,
                [](const auto& option) { return option.first != "x_range" && option.first != "cursors"; });
  if (shared.contains("x_range") && canvas_->mapping().x.logarithmic && shared.at("x_range").reals()[0] <= 0)
    shared.erase("x_range");
  if (std::exchange(borrowed_, shared) != shared) follow();
}

void PlotPanel::browseThrough(std::optional<QPointF> point) {
  if (shown_ && point && isOnImage(*point)) {
    if (const std::optional<LineThrough> line = lineThrough(session_.document(), *shown_))
      return Q_EMIT browsed(browsing_.emplace(line->view),
                            {{"at", positionsThrough(*shown_, *point, line->axis)}});
  }
  if (const auto before = std::exchange(browsing_, std::nullopt)) Q_EMIT browsed(*before, {});
}

void PlotPanel::browse(const Arguments& options) {
  if (std::exchange(browsed_, options) != options) follow();
}

void PlotPanel::commitGesture() {
  if (!gesture_.empty()) edit({});
}

void PlotPanel::edit(Arguments options) {
  pause_.stop();
  sliders_->stop();
  canvas_->releaseRanges();
  const Arguments gesture = std::exchange(gesture_, {});
  options = overlaid(gesture, options);
  session_.edit([&](Workspace& workspace) {
    const auto view = workspace.view(id_);
    std::erase_if(options, [&](const auto& entry) {
      return entry.second.isNone() && !view->options.contains(entry.first);
    });
    workspace.edit(EditView{id_, options}, Origin::window);
  });
  if (!gesture.empty()) Q_EMIT gestured({}, {});
  if (shown_) choices_->present(shown_->data, shown_->plan);  // A refused choice goes back to the view's own.
}

bool PlotPanel::isOnImage(QPointF point) const {
  if (!shown_ || shown_->plan.kind->coordinateAxes < 2 || !canvas_->frame()) return false;
  const Raster& raster = canvas_->frame()->raster;
  return point.x() >= raster.x.low && point.x() <= raster.x.high && point.y() >= raster.y.low &&
         point.y() <= raster.y.high;
}

/// On an image with further axes, the first click opens the line along one of them. Later ones move that
/// line.
void PlotPanel::click(QPointF point) {
  if (picking_->canPick()) return picking_->click(point);
  if (const std::optional<StepId> fit = shown_ && shown_->plan.kind->coordinateAxes == 1
                                            ? fitDrawnOver(session_.document(), view())
                                            : std::nullopt) {
    const double centre = rounded(point.x(), canvas_->mapping().x);
    return session_.edit([&](Workspace& workspace) {
      workspace.edit(withPeakAt(workspace.document(), *fit, centre), Origin::window);
    });
  }
  if (shown_ && shown_->plan.kind->coordinateAxes == 1 && shown_->data.rank() > 2 &&
      elementCount(shown_->data.shape()) > 0)
    return session_.edit(
        [point, line = *shown_](Workspace& workspace) { showSlicesAt(workspace, line, point.x()); });
  if (!shown_ || !isOnImage(point)) return;
  const Shown image = *shown_;
  int axis = -1;
  for (const auto& [other, position] : image.plan.at) {
    if (image.data.axes[other].size > (axis < 0 ? 1 : image.data.axes[axis].size)) axis = other;
  }
  if (const auto known = lineThrough(session_.document(), image)) axis = known->axis;
  if (axis < 0) return;
  commitGesture();
  session_.edit([&](Workspace& workspace) {
    showLineThrough(workspace, image, point, axis, lookUp(view().options, "tab"));
  });
}

void PlotPanel::calibrate(int axis, QPoint place) {
  commitGesture();
  if (shown_ && axis >= 0 && session_.document().steps.contains(shown_->output.step))
    editAxis(session_, shown_->output, axis, this, place);
}

void PlotPanel::follow() {
  if (!isVisible() || !session_.document().views.contains(id_)) return;
  try {
    followData(view());
  } catch (const Error& error) {
    showText(error_, error.what());
  }
}

void PlotPanel::showHeader(const View& view) {
  const Value& title = lookUp(view.options, "title");
  const Value& letter = lookUp(view.options, "letter");
  title_->setText(qString((letter.isNone() ? "" : letter.text() + "  ") +
                          (title.isNone() ? session_.document().nameOf(view.source) : title.text())));
  if (isWindow()) setWindowTitle(title_->text());
  pin_->setChecked(isPinned(session_.snapshot(), view));
  maximize_->setChecked(showsOnePlot(session_.document(), tabOf(view)));
  resizeEvent(nullptr);
}

void PlotPanel::followData(const View& view) {
  const Document& document = session_.document();
  showHeader(view);
  const StepStatus& status = session_.snapshot().status(view.source.step);
  const Output drawn = document.drawnBy(view);

  std::vector<Output> outputs = view.overlays;
  outputs.insert(outputs.begin(), drawn);
  const std::map<Output, Results> earlier = std::exchange(lastGood_, {});
  std::vector<FrameProducer::Source> sources;
  bool partial = false;
  for (const Output output : outputs) {
    const Results newest = session_.resultsOf(output.step);
    partial |= newest && session_.snapshot().status(output.step).partial;
    const Results results = newest || !earlier.contains(output) ? newest : earlier.at(output);
    if (results) sources.push_back({document.nameOf(output), lastGood_[output] = results, output.index});
  }

  const auto percent = [](double fraction) { return QString(" %1 %").arg(qRound(100 * fraction)); };
  QString state = partial ? "partial" : "";
  if (isActive(status.state)) state = (partial ? "partial," : "computing,") + percent(status.progress);
  if (status.state == JobState::waiting && status.error) state = "waiting for samples";
  if (status.state == JobState::cancelled)
    state = lastGood_.contains(drawn) ? "cancelled; this is not its result" : "cancelled";
  const std::optional<Frame>& frame = canvas_->frame();
  if (state.isEmpty() && frame && frame->sampled && table_->isHidden())
    state = "partial: sampled" +
            (producer_.surveyed() ? ", reading" + percent(producer_.surveyed().value_or(0)) : "");
  if (state.isEmpty() && producer_.sharpened())
    state = "sharpening," + percent(producer_.sharpened().value_or(0));
  if (state.isEmpty() && producer_.isSlow()) state = "drawing…";
  if (state.isEmpty() && picking_->canPick()) state = "a click leaves a sample out";
  if (state.isEmpty() && fitDrawnOver(document, view)) state = "a click adds a peak";
  state_->setText(state);

  if (lastGood_.contains(drawn)) {
    const Tensor& data = sources[0].results->at(drawn.index);
    const ViewPlan plan(
        data.description(),
        fittedOptions(data.description(),
                      overlaid(overlaid(overlaid(view.options, borrowed_), browsed_), gesture_)));
    const bool fresh = !earlier.contains(drawn) || earlier.at(drawn) != sources[0].results;
    if (fresh || !shown_ || shown_->plan != plan) {
      isRenewed_ = status.isLive && shown_ && shown_->plan == plan;
      ViewPlan before = shown_ ? shown_->plan : plan;
      before.framing = plan.framing;
      const bool reframed = shown_ && !fresh && before == plan;
      shown_ = {drawn, data.description(), plan};
      present(data, !reframed);
    }
    if (!plan.kind->isText) {
      const Results marks = drawn == view.source ? nullptr : session_.resultsOf(view.source.step);
      producer_.request({sources, marks, plan, canvas_->plotSize() * devicePixelRatioF()});
      annotate();
    }
  }
  showText(error_, status.state == JobState::failed ? qString(messageOf(status.error)) : drawingError_);
}

void PlotPanel::present(const Tensor& data, bool fresh) {
  if (!shown_) return;
  const ViewPlan& plan = shown_->plan;
  gestures_->setPlan(plan);
  cursors_->setChecked(!plan.framing.cursors.empty());
  if (!fresh) return;
  const bool table = plan.kind->isText;
  canvas_->setVisible(!table);
  table_->setVisible(table);
  if (table) table_->present(data, plan);
  if (table) measures_->hide();
  sliders_->present(data.description(), plan);
  if (isRenewed_) return;
  choices_->present(data.description(), plan);
  resizeEvent(nullptr);
}

void PlotPanel::annotate() {
  Annotations annotations{.selections = selections_->all(), .notes = sketching_->notes()};
  if (const auto lasso = picking_->lasso()) annotations.selections.push_back(*lasso);
  if (hovered_ && std::isfinite(hovered_->y)) annotations.hovered = {hovered_->x, hovered_->y};
  if (const auto line = shown_ ? lineThrough(session_.document(), *shown_) : std::nullopt) {
    if (!std::isnan(line->crossing.x() + line->crossing.y())) annotations.crossing = line->crossing;
  }
  canvas_->setAnnotations(annotations);
}

void PlotPanel::changeEvent(QEvent* event) {
  if (const std::optional<Frame>& frame = canvas_->frame(); event->type() == QEvent::StyleChange && frame)
    canvas_->draw(*frame, currentTheme());
  QFrame::changeEvent(event);
}

void PlotPanel::resizeEvent(QResizeEvent* /*event*/) {
  // A narrow header keeps its room for the title. The menu has all of these as well.
  const bool cuts = shown_ && shown_->plan.kind->coordinateAxes > 0;
  const bool draws = shown_ && shown_->plan.kind->takes("annotations");
  int room = width() - choices_->sizeHint().width() - std::min(title_->sizeHint().width(), 160) - 85;
  for (const auto& [button, suits] : {std::pair(drawing_, draws),
                                      {maximize_, !isWindow()},
                                      {pin_, true},
                                      {selecting_, cuts || picking_->canPick()},
                                      {cursors_, cuts}}) {
    room -= suits ? button->sizeHint().width() + 1 : 0;
    button->setVisible(suits && room >= 0);
  }
}

void PlotPanel::mousePressEvent(QMouseEvent* event) {
  Q_EMIT activated();
  if (event->button() == Qt::LeftButton && event->position().y() <= title_->geometry().bottom() + 4)
    headerHeld_ = event->pos();
}

void PlotPanel::mouseMoveEvent(QMouseEvent* event) {
  if (headerHeld_ && (event->pos() - *headerHeld_).manhattanLength() > 10) setCursor(Qt::ClosedHandCursor);
}

void PlotPanel::mouseReleaseEvent(QMouseEvent* event) {
  unsetCursor();
  if (std::exchange(headerHeld_, std::nullopt) && !rect().contains(event->pos()))
    Q_EMIT dragged(mapToGlobal(event->pos()));
}

void PlotPanel::mouseDoubleClickEvent(QMouseEvent* event) {
  if (event->position().y() <= title_->geometry().bottom() + 4) runPlacing(Qt::Key_M);
}

/// Closing its own window sends it back to its tab.
void PlotPanel::closeEvent(QCloseEvent* event) {
  if (!event->spontaneous()) return;
  event->ignore();
  QTimer::singleShot(0, this, [this] { edit({{"window", {}}}); });
}

void PlotPanel::contextMenuEvent(QContextMenuEvent* event) {
  const Mapping now = canvas_->mapping();
  const QPointF position = canvas_->surface()->mapFromGlobal(event->globalPos());
  const bool inside = canvas_->isVisible() && now.area.contains(position);
  showMenu(
      event->globalPos(),
      inside ? std::optional(QPointF(now.valueX(position.x()), now.valueY(position.y()))) : std::nullopt);
}

void PlotPanel::keyPressEvent(QKeyEvent* event) {
  const bool plain = event->modifiers() == Qt::NoModifier && shown_ && canvas_->isVisible();
  if (plain && event->key() == Qt::Key_C && shown_->plan.kind->takes("cursors"))
    return edit(gestures_->toggledCursors());
  if (plain && event->key() == Qt::Key_S) return selectMiddle();
  if (event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::MetaModifier) || !runPlacing(event->key()))
    event->ignore();
}

void PlotPanel::dragEnterEvent(QDragEnterEvent* event) {
  if (draggedOutput(*event->mimeData())) event->acceptProposedAction();
}

void PlotPanel::dropEvent(QDropEvent* event) {
  const std::optional<Output> dropped = draggedOutput(*event->mimeData());
  std::vector<Output> overlays = view().overlays;
  if (!dropped || dropped == view().source || std::ranges::count(overlays, *dropped) > 0) return;
  event->acceptProposedAction();
  overlays.push_back(*dropped);
  commitGesture();
  session_.edit(
      [&](Workspace& workspace) { workspace.edit(EditView{id_, {}, {}, overlays}, Origin::window); });
}

}  // namespace td
