#include "ui/plots/plot_grid.h"

#include <QGridLayout>
#include <QScrollArea>
#include <QTabBar>
#include <QToolButton>

#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/plots/plot_panel.h"

namespace td {

PlotGrid::PlotGrid(Session& session)
    : session_(session), tabs_(new QTabBar), scroll_(new QScrollArea), grid_(new QGridLayout) {
  tabs_->setObjectName("plotTabs");
  tabs_->setAccessibleName("Tabs of plots");
  tabs_->setExpanding(false);
  tabs_->hide();
  scroll_->setObjectName("plots");
  scroll_->setWidgetResizable(true);
  scroll_->setWidget(new QWidget);
  scroll_->widget()->setObjectName("plotGrid");
  scroll_->widget()->setLayout(grid_);
  grid_->setContentsMargins({});
  grid_->setSpacing(5);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(4);
  layout->addWidget(tabs_);
  layout->addWidget(scroll_);
  connect(tabs_, &QTabBar::currentChanged, this, [this](int index) { showTab(names_.at(index)); });
  connect(&session_, &Session::edited, this, &PlotGrid::matchViews);
  connect(&session_, &Session::selectionChanged, this, &PlotGrid::followSelection);
  connect(&session_, &Session::viewChanged, this, &PlotGrid::markCurrent);
}

void PlotGrid::commitGestures() {
  for (const auto& [id, panel] : std::map(panels_)) panel->commitGesture();
}

PlotPanel* PlotGrid::addPanel(ViewId id) {
  auto* panel = new PlotPanel(session_, id);
  panel->setParent(scroll_->widget());
  connect(panel, &PlotPanel::exportRequested, this,
          [this, id](Export what) { Q_EMIT exportRequested(id, what); });
  connect(panel, &PlotPanel::activated, this, [this, id] {
    if (!session_.document().views.contains(id)) return;
    session_.setView(id);
    // A selection on this plot stays selected, so that the next operation still applies to it.
    const Output source = session_.document().views.at(id)->source;
    const std::optional<Output> chosen = session_.selection();
    const auto step = chosen ? session_.document().steps.at(chosen->step) : nullptr;
    const auto& drawn = panels_.at(id)->findChild<Canvas*>()->annotations().selections;
    const bool onSelection = step &&
                             std::ranges::count(drawn, chosen->step, &Annotations::Selection::step) > 0 &&
                             step->inputs == std::vector{source};
    if (!onSelection) session_.select(source);
  });
  connect(panel, &PlotPanel::gestured, this,
          [this, panel](const std::optional<Unit>& unit, const Arguments& options) {
            for (const auto& [other, follower] : panels_) {
              if (follower != panel) follower->followLeader(unit, options);
            }
          });
  return panel;
}

void PlotGrid::matchViews() {
  std::map<ViewId, std::string> placed;
  for (const auto& [id, view] : session_.document().views) placed[id] = tabOf(*view);
  if (placed == placed_) return;
  std::erase_if(panels_, [&](const auto& entry) {
    if (placed.contains(entry.first)) return false;
    grid_->removeWidget(entry.second);
    entry.second->hide();
    entry.second->deleteLater();  // Its own close button may be what is running.
    return true;
  });
  std::optional<ViewId> arrived;
  for (const auto& [id, name] : placed) {
    if (!panels_.contains(id)) panels_[id] = addPanel(id);
    const bool moved = !placed_.contains(id) || placed_.at(id) != name;
    if (moved && (!arrived || placed.at(*arrived) != name)) arrived = id;
  }
  placed_ = std::move(placed);
  if (arrived) tab_ = placed_.at(*arrived);
  matchTabs();
  if (!arrived) return followSelection();
  PlotPanel* panel = panels_.at(*arrived);
  QTimer::singleShot(50, panel,
                     [this, panel] { scroll_->ensureWidgetVisible(panel, 0, 0); });  // Once it is laid out.
  if (session_.document().views.at(*arrived)->source == session_.selection()) session_.setView(arrived);
}

void PlotGrid::matchTabs() {
  std::vector<std::string> names;
  for (const auto& [id, name] : placed_) {
    if (std::ranges::count(names, name) == 0) names.insert(name.empty() ? names.begin() : names.end(), name);
  }
  const QSignalBlocker silent(tabs_);
  if (std::exchange(names_, names) != names) {
    while (tabs_->count() > 0) tabs_->removeTab(0);
    for (const std::string& name : names) {
      QToolButton* close =
          iconButton("close", "Close all the plots on this tab", [this, name] { closeTab(name); });
      close->setIconSize({11, 11});
      tabs_->setTabButton(tabs_->addTab(name.empty() ? firstTabName : menuText(name)), QTabBar::RightSide,
                          close);
    }
  }
  if (std::ranges::count(names, tab_) == 0) tab_ = names.empty() ? "" : names[0];
  tabs_->setCurrentIndex(static_cast<int>(std::ranges::find(names, tab_) - names.begin()));
  tabs_->setVisible(names.size() > 1);
  arrange();
  markCurrent();
}

void PlotGrid::showTab(const std::string& name) {
  if (name == tab_ || std::ranges::count(names_, name) == 0) return;
  tab_ = name;
  matchTabs();
}

void PlotGrid::cycleTabs(int step) {
  if (tabs_->count() > 0)
    tabs_->setCurrentIndex((tabs_->currentIndex() + step + tabs_->count()) % tabs_->count());
}

void PlotGrid::focusNextPlot() {
  const std::vector<PlotPanel*> panels = panelsOnTab();
  if (panels.empty()) return;
  auto next =
      std::ranges::find_if(panels, [&](const PlotPanel* panel) { return panel->id() == session_.view(); });
  if (next != panels.end() && (*next)->isAncestorOf(window()->focusWidget())) ++next;
  PlotPanel* panel = next == panels.end() ? panels[0] : *next;
  auto* canvas = panel->findChild<Canvas*>();
  (canvas->isVisible() ? static_cast<QWidget*>(canvas)
                       : panel->findChild<QAbstractScrollArea*>({}, Qt::FindDirectChildrenOnly))
      ->setFocus();
  Q_EMIT panel->activated();
  scroll_->ensureWidgetVisible(panel, 0, 0);
}

void PlotGrid::closeTab(const std::string& name) {
  session_.edit([&, placed = placed_](Workspace& workspace) {
    workspace.together([&] {
      for (const auto& [id, tab] : placed) {
        if (tab == name) workspace.remove(id, Origin::window);
      }
    });
  });
}

std::vector<PlotPanel*> PlotGrid::panelsOnTab() const {
  std::vector<PlotPanel*> panels;
  for (const auto& [id, panel] : panels_) {
    if (placed_.at(id) == tab_) panels.push_back(panel);
  }
  return panels;
}

std::vector<ViewId> PlotGrid::viewsOnTab() const {
  std::vector<ViewId> views;
  std::ranges::transform(panelsOnTab(), std::back_inserter(views), &PlotPanel::id);
  return views;
}

/// Signals read best wide, so plots stack until they would be too low, and only then go side by side.
void PlotGrid::arrange() {
  constexpr QSize comfortable(340, 210);
  const std::vector<PlotPanel*> panels = panelsOnTab();
  const int count = static_cast<int>(panels.size());
  const int rowsThatFit = std::max((height() - (tabs_->isHidden() ? 0 : 30)) / comfortable.height(), 1);
  const int columns =
      std::clamp((count + rowsThatFit - 1) / rowsThatFit, 1, std::max(width() / comfortable.width(), 1));
  for (int row = 0; row < grid_->rowCount(); ++row) grid_->setRowStretch(row, 0);
  for (int column = 0; column < grid_->columnCount(); ++column) grid_->setColumnStretch(column, 0);
  for (const auto& [id, panel] : panels_) {
    grid_->removeWidget(panel);
    panel->setVisible(placed_.at(id) == tab_);
  }
  const int spare =
      (columns - count % columns) % columns;  // The first plot takes the cells that are left over.
  for (int cell = 0; PlotPanel * panel : panels) {
    const int span = cell == 0 ? 1 + spare : 1;
    grid_->addWidget(panel, cell / columns, cell % columns, 1, span);
    grid_->setRowStretch(cell / columns, 1);
    grid_->setColumnStretch(cell % columns, 1);
    cell += span;
  }
}

/// The current view is one of the selected step's, if it has any, and best on the tab that is showing.
void PlotGrid::followSelection() {
  const Views& views = session_.document().views;
  std::optional<ViewId> best;
  const auto merit = [&](ViewId id) { return std::tuple(id == session_.view(), placed_.at(id) == tab_, id); };
  for (const auto& [id, panel] : panels_) {
    if (views.contains(id) && views.at(id)->source == session_.selection() &&
        (!best || merit(id) > merit(*best)))
      best = id;
  }
  if (!best) return;
  session_.setView(best);
  showTab(placed_.at(*best));
  scroll_->ensureWidgetVisible(panels_.at(*best), 0, 0);
}

void PlotGrid::markCurrent() {
  const bool several = panelsOnTab().size() > 1;
  for (const auto& [id, panel] : panels_) setStyleFlag(panel, "current", several && id == session_.view());
}

void PlotGrid::resizeEvent(QResizeEvent* event) {
  QWidget::resizeEvent(event);
  arrange();
}

}  // namespace td
