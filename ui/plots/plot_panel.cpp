#include "ui/plots/plot_panel.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QToolButton>
#include <cmath>

#include "ui/common/widgets.h"
#include "ui/plots/canvas.h"
#include "ui/plots/plot_controls.h"

namespace td {
namespace {

/// With no more digits than the screen can tell apart, so that the echoed line is short.
Value rounded(const Range& range) {
  const auto shortened = [&](double value) {
    const double digits = std::log10(std::max(std::abs(value) / (range.high - range.low), 1.0));
    return QString::number(value, 'g', std::min(static_cast<int>(std::ceil(digits)) + 4, 17)).toDouble();
  };
  return Value::List{shortened(range.low), shortened(range.high)};
}

}  // namespace

PlotPanel::PlotPanel(Session& session, ViewId id, Output source)
    : session_(session),
      id_(id),
      source_(source),
      title_(plainLabel("heading")),
      state_(plainLabel("muted")),
      error_(wrappedLabel("error")),
      choices_(new PlotChoices),
      canvas_(new Canvas),
      sliders_(new PlotSliders) {
  setObjectName("plotPanel");
  setMinimumSize(300, 215);
  const auto fit = [this] { edit({{"x_range", {}}, {"y_range", {}}}); };
  auto* header = new QHBoxLayout;
  header->setContentsMargins(8, 2, 2, 0);
  header->setSpacing(2);
  title_->setMinimumWidth(30);
  state_->setMinimumWidth(1);
  state_->setIndent(8);
  header->addWidget(title_);
  header->addWidget(state_, 1);
  header->addWidget(choices_);
  header->addWidget(iconButton("fit", "Fit the data (double-click the plot)", fit));
  header->addWidget(iconButton("save", "Save the plot as PNG", [this] { Q_EMIT saveRequested(); }));
  header->addWidget(iconButton("close", "Close the plot", [this] {
    session_.edit([this](Workspace& workspace) { workspace.remove(id_, Origin::window); });
  }));
  error_->setIndent(8);
  error_->hide();
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(2, 2, 2, 3);
  layout->setSpacing(0);
  layout->addLayout(header);
  layout->addWidget(error_);
  layout->addWidget(canvas_, 1);
  layout->addWidget(sliders_);

  pause_.setSingleShot(true);
  pause_.setInterval(350);
  connect(&pause_, &QTimer::timeout, this,
          [this] { canvas_->isDragging() || sliders_->isDragging() ? pause_.start() : commitGesture(); });
  connect(canvas_, &Canvas::moved, this, [this](std::optional<Range> x, std::optional<Range> y) {
    if (x) extendGesture({{"x_range", rounded(*x)}});
    if (y) extendGesture({{"y_range", rounded(*y)}});
  });
  connect(sliders_, &PlotSliders::moved, this, [this] { extendGesture({{"at", sliders_->positions()}}); });
  connect(choices_, &PlotChoices::chosen, this, &PlotPanel::edit);
  connect(canvas_, &Canvas::fitRequested, this, fit);
  connect(canvas_, &Canvas::clicked, this, &PlotPanel::activated);
  connect(canvas_, &Canvas::pointed, &session_, &Session::remarked);
  connect(&producer_, &FrameProducer::failed, this,
          [this](const QString& message) { drawingError_ = message; });
  connect(&producer_, &FrameProducer::produced, this, [this](const Frame& frame) {
    drawingError_.clear();
    frame_ = frame;
    canvas_->holdRanges(gesture_.contains("x_range"), gesture_.contains("y_range"));
    canvas_->draw(frame, currentTheme());
  });
  connect(&session_, &Session::ticked, this, &PlotPanel::follow);
}

void PlotPanel::extendGesture(const Arguments& options) {
  gesture_ = overlaid(gesture_, options);
  pause_.start();
}

void PlotPanel::commitGesture() {
  if (!gesture_.empty()) edit({});
}

void PlotPanel::edit(Arguments options) {
  pause_.stop();
  options = overlaid(std::exchange(gesture_, {}), options);
  session_.edit([&](Workspace& workspace) {
    const auto view = workspace.view(id_);
    std::erase_if(options, [&](const auto& entry) {
      return entry.second.isNone() && !view->options.contains(entry.first);
    });
    workspace.edit(EditView{id_, options}, Origin::window);
  });
}

void PlotPanel::follow() {
  const auto view = session_.document().views.find(id_);
  if (view == session_.document().views.end()) return;
  try {
    followData(*view->second);
  } catch (const Error& error) {
    showText(error_, error.what());
  }
}

void PlotPanel::followData(const View& view) {
  Workspace& workspace = session_.workspace();
  const Value& title = lookUp(view.options, "title");
  title_->setText(qString(title.isNone() ? workspace.nameOf(source_) : title.text()));
  const StepStatus status = workspace.results().status(source_.step);
  const Output drawn = workspace.drawnBy(view);
  const auto [results, partial] = workspace.results().peek(drawn.step);
  const Results marks = drawn == source_ ? nullptr : workspace.results().peek(source_.step).results;
  if (results) shownOutput_ = drawn.index;
  const bool fresh = results && std::exchange(shown_, results) != results;

  QString state;
  if (isActive(status.state))
    state = QString("%1 %2 %")
                .arg(results && partial ? "partial," : "computing,")
                .arg(qRound(100 * status.progress));
  if (status.state == JobState::cancelled) state = shown_ ? "cancelled; this is not its result" : "cancelled";
  if (state.isEmpty() && producer_.isSlow()) state = "drawing…";
  state_->setText(state);

  if (shown_) {
    const Description& data = shown_->at(shownOutput_).description();
    const ViewPlan plan(data, overlaid(view.options, gesture_));
    if (fresh || presented_ != plan) {
      choices_->present(data, plan);
      sliders_->present(data, plan);
      presented_ = plan;
    }
    const QSize pixels = canvas_->plotSize() * devicePixelRatioF();
    producer_.request(
        {shown_, shownOutput_, marks, plan, {pixels.width(), pixels.height(), plan.xRange, plan.yRange}});
  }
  showText(error_, status.state == JobState::failed ? qString(messageOf(status.error)) : drawingError_);
}

void PlotPanel::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange && frame_) canvas_->draw(*frame_, currentTheme());
  QFrame::changeEvent(event);
}

void PlotPanel::resizeEvent(QResizeEvent* /*event*/) {
  // A narrow header keeps its room for the title. These two are a double click and a toolbar button as well.
  for (const char* name : {"fit", "save"}) findChild<QToolButton*>(name)->setVisible(width() >= 480);
}

void PlotPanel::mousePressEvent(QMouseEvent* /*event*/) {
  Q_EMIT activated();
}

}  // namespace td
