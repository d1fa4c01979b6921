#include "ui/plots/plot_grid.h"

#include <QGridLayout>

#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"

namespace td {

PlotGrid::PlotGrid(Session& session) : session_(session), grid_(new QGridLayout) {
  setObjectName("plots");
  setWidgetResizable(true);
  setWidget(new QWidget);
  widget()->setObjectName("plotGrid");
  widget()->setLayout(grid_);
  grid_->setContentsMargins({});
  grid_->setSpacing(5);
  connect(&session_, &Session::edited, this, &PlotGrid::matchViews);
  connect(&session_, &Session::selectionChanged, this, &PlotGrid::followSelection);
}

void PlotGrid::commitGestures() {
  for (const auto& [id, panel] : std::map(panels_)) panel->commitGesture();
}

void PlotGrid::matchViews() {
  const Views& views = session_.document().views;
  bool changed = 0 < std::erase_if(panels_, [&](const auto& entry) {
                   if (views.contains(entry.first)) return false;
                   grid_->removeWidget(entry.second);
                   entry.second->hide();
                   entry.second->deleteLater();  // Its own close button may be what is running.
                   return true;
                 });
  for (const auto& [id, view] : views) {
    if (panels_.contains(id)) continue;
    auto* panel = panels_[id] = new PlotPanel(session_, id, view->source);
    connect(panel, &PlotPanel::saveRequested, this, [this, panel] { Q_EMIT saveRequested(panel->id()); });
    connect(panel, &PlotPanel::activated, this, [this, panel] {
      current_ = panel->id();
      session_.select(panel->source());
      followSelection();
    });
    changed = true;
    QTimer::singleShot(50, panel,
                       [this, panel] { ensureWidgetVisible(panel, 0, 0); });  // Once it is laid out.
  }
  if (!changed) return;
  arrange();
  markCurrent();
}

/// Signals read best wide, so plots stack until they would be too low, and only then go side by side.
void PlotGrid::arrange() {
  constexpr QSize comfortable(340, 220);
  const int count = static_cast<int>(panels_.size());
  const int rowsThatFit = std::max(height() / comfortable.height(), 1);
  const int columns =
      std::clamp((count + rowsThatFit - 1) / rowsThatFit, 1, std::max(width() / comfortable.width(), 1));
  for (int row = 0; row < grid_->rowCount(); ++row) grid_->setRowStretch(row, 0);
  for (int column = 0; column < grid_->columnCount(); ++column) grid_->setColumnStretch(column, 0);
  const int spare =
      (columns - count % columns) % columns;  // The first plot takes the cells that are left over.
  int cell = 0;
  for (const auto& [id, panel] : panels_) {
    const int span = cell == 0 ? 1 + spare : 1;
    grid_->removeWidget(panel);
    grid_->addWidget(panel, cell / columns, cell % columns, 1, span);
    grid_->setRowStretch(cell / columns, 1);
    grid_->setColumnStretch(cell % columns, 1);
    cell += span;
  }
}

void PlotGrid::markCurrent() {
  const auto selected = [&](ViewId id) {
    return panels_.contains(id) && panels_.at(id)->source() == session_.selection();
  };
  if (!current_ || !selected(*current_)) {
    current_.reset();
    for (const auto& [id, panel] : panels_) {
      if (selected(id)) current_ = id;
    }
  }
  for (const auto& [id, panel] : panels_)
    setStyleFlag(panel, "current", id == current_ && panels_.size() > 1);
}

void PlotGrid::followSelection() {
  markCurrent();
  if (current_) ensureWidgetVisible(panels_.at(*current_), 0, 0);
}

void PlotGrid::resizeEvent(QResizeEvent* event) {
  QScrollArea::resizeEvent(event);
  arrange();
}

}  // namespace td
