#include "ui/plots/plot_grid.h"

#include <QApplication>
#include <QBoxLayout>
#include <QPointer>
#include <QScrollArea>
#include <QTabBar>
#include <QToolButton>

#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/plots/plot_panel.h"
#include "ui/plots/plot_placing.h"
#include "ui/plots/plot_tiles.h"

namespace td {

PlotGrid::PlotGrid(Session& session)
    : session_(session), tabs_(new QTabBar), scroll_(new QScrollArea), tiles_(new PlotTiles) {
  tabs_->setObjectName("plotTabs");
  tabs_->setAccessibleName("Tabs of plots");
  tabs_->setExpanding(false);
  tabs_->hide();
  scroll_->setObjectName("plots");
  scroll_->setWidgetResizable(true);
  scroll_->setWidget(tiles_);
  tiles_->setObjectName("plotGrid");
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(4);
  layout->addWidget(tabs_);
  layout->addWidget(scroll_);
  connect(tabs_, &QTabBar::currentChanged, this, [this](int index) { showTab(names_.at(index)); });
  connect(&session_, &Session::edited, this, &PlotGrid::matchViews);
  connect(&session_, &Session::selectionChanged, this, &PlotGrid::followSelection);
  connect(&session_, &Session::viewChanged, this, &PlotGrid::arrange);
  connect(tiles_, &PlotTiles::resized, this, [this](const std::vector<PlotTiles::Tile>& tiles) {
    session_.edit([&](Workspace& workspace) {
      workspace.together([&] {
        for (const auto& [panel, size, isSquare, isLinked] : tiles)
          workspace.edit(EditView{static_cast<PlotPanel*>(panel)->id(),
                                  {{"size", Value::List{size.first, size.second}}}},
                         Origin::window);
      });
    });
  });
}

void PlotGrid::commitGestures() {
  tiles_->commitResizing();
  for (const auto& [id, panel] : std::map(panels_)) panel->commitGesture();
}

PlotPanel* PlotGrid::addPanel(ViewId id) {
  // `arrange` gives it a parent. Each change of that styles all of its parts again.
  auto* panel = new PlotPanel(session_, id);
  connect(panel, &PlotPanel::dragged, this, [this, id](QPoint place) { drop(id, place); });
  connect(panel, &PlotPanel::browsed, this, [this](ViewId line, const Arguments& options) {
    if (panels_.contains(line)) panels_.at(line)->browse(options);
  });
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
  const Views& views = session_.document().views;
  for (const auto& [id, view] : views) {
    if (lookUp(view->options, "window") != true) placed[id] = tabOf(*view);
    if (!panels_.contains(id)) panels_[id] = addPanel(id);
  }
  std::erase_if(panels_, [&](const auto& entry) {
    if (views.contains(entry.first)) return false;
    entry.second->setParent(this);
    entry.second->hide();
    entry.second->deleteLater();  // Its own close button may be what is running.
    return true;
  });
  if (placed == placed_) return arrange();
  std::optional<ViewId> arrived;
  for (const auto& [id, name] : placed) {
    const bool moved = !placed_.contains(id) || placed_.at(id) != name;
    if (moved && (!arrived || placed.at(*arrived) != name)) arrived = id;
  }
  placed_ = std::move(placed);
  if (arrived) tab_ = placed_.at(*arrived);
  matchTabs();
  if (!arrived) return followSelection();
  QTimer::singleShot(50, this, [this, id = *arrived] { reveal(id); });  // Once it is laid out.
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
  std::vector<PlotPanel*> panels;
  for (const ViewId id : viewsOnTab()) panels.push_back(panels_.at(id));
  if (panels.empty()) return;
  auto next =
      std::ranges::find_if(panels, [&](const PlotPanel* panel) { return panel->id() == session_.view(); });
  if (next != panels.end() && (*next)->isAncestorOf(window()->focusWidget())) ++next;
  PlotPanel* panel = next == panels.end() ? panels[0] : *next;
  Q_EMIT panel->activated();
  auto* canvas = panel->findChild<Canvas*>();
  (canvas->isVisible() ? static_cast<QWidget*>(canvas)
                       : panel->findChild<QAbstractScrollArea*>({}, Qt::FindDirectChildrenOnly))
      ->setFocus();
  reveal(panel->id());
}

void PlotGrid::reveal(ViewId id) {
  if (placed_.contains(id) && panels_.at(id)->isVisible()) scroll_->ensureWidgetVisible(panels_.at(id), 0, 0);
}

/// On a tab it goes there, and on another plot it takes that one's place.
void PlotGrid::drop(ViewId id, QPoint place) {
  const int tab = tabs_->isVisible() ? tabs_->tabAt(tabs_->mapFromGlobal(place)) : -1;
  const std::vector<ViewId> tiled = viewsOnTab();
  const auto target = std::ranges::find_if(tiled, [&](ViewId other) {
    const PlotPanel* panel = panels_.at(other);
    return panel->isVisible() && panel->rect().contains(panel->mapFromGlobal(place));
  });
  session_.edit([&](Workspace& workspace) {
    if (tab >= 0)
      return workspace.edit(EditView{id, {{"tab", names_.at(tab).empty() ? Value() : names_[tab]}}},
                            Origin::window);
    if (target != tiled.end()) movePlot(workspace, id, target - tiled.begin());
  });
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

std::vector<ViewId> PlotGrid::viewsOnTab() const {
  std::vector<ViewId> views = tiledOn(session_.document(), tab_);
  std::erase_if(views, [this](ViewId id) { return !panels_.contains(id); });
  return views;
}

void PlotGrid::arrange() {
  const Views& views = session_.document().views;
  std::vector<ViewId> shown = viewsOnTab();
  // A maximized tab shows whichever plot is current, so that a new one is not hidden behind it.
  const auto merit = [&](ViewId id) {
    return std::pair(id == session_.view(), lookUp(views.at(id)->options, "maximized") == true);
  };
  if (!shown.empty() && showsOnePlot(session_.document(), tab_)) shown = {std::ranges::max(shown, {}, merit)};
  const QPointer<QWidget> focused = QApplication::focusWidget();
  for (const auto& [id, panel] : panels_) {
    const bool isTile = std::ranges::count(shown, id) > 0;
    const bool isApart = views.contains(id) && !placed_.contains(id);
    setStyleFlag(panel, "current", isTile && shown.size() > 1 && id == session_.view());
    if (isApart == (panel->isWindow() && panel->parent()) && (isTile || panel->parent() == this)) continue;
    panel->setParent(this, isApart ? Qt::Window : Qt::Widget);
    for (QAction* action : shared_) isApart ? panel->addAction(action) : panel->removeAction(action);
    if (isApart) panel->resize(760, 480);
    panel->setVisible(isApart);
  }
  std::vector<PlotTiles::Tile> tiles;
  tiles.reserve(shown.size());
  for (const ViewId id : shown) {
    const View& view = *views.at(id);
    const Description* data = session_.snapshot().describe(view.source);
    const std::optional<ViewPlan> plan =
        data && data->rank() > 1 ? ViewPlan::ifFitting(*data, view.options) : std::nullopt;
    tiles.push_back({panels_.at(id), proportionsOf(view), plan && plan->aspect > 0,
                     lookUp(view.options, "linked") == true});
  }
  tiles_->arrange(tiles, size() - QSize(0, tabs_->isHidden() ? 0 : 30));
  if (focused && focused->isVisible() && focused != QApplication::focusWidget()) focused->setFocus();
}

/// The current view is one of the selected step's, if it has any, and best on the tab that is showing.
void PlotGrid::followSelection() {
  const Views& views = session_.document().views;
  std::optional<ViewId> best;
  const auto merit = [&](ViewId id) {
    return std::tuple(id == session_.view(), placed_.contains(id) && placed_.at(id) == tab_, id);
  };
  for (const auto& [id, panel] : panels_) {
    if (views.contains(id) && views.at(id)->source == session_.selection() &&
        (!best || merit(id) > merit(*best)))
      best = id;
  }
  if (!best) return;
  session_.setView(best);
  if (placed_.contains(*best)) showTab(placed_.at(*best));
  reveal(*best);
}

void PlotGrid::resizeEvent(QResizeEvent* event) {
  QWidget::resizeEvent(event);
  arrange();
}

}  // namespace td
