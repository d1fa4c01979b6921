// The menu of a plot.
#include <QLabel>
#include <QMenu>
#include <set>

#include "engine/views/texts.h"
#include "engine/workspace/default_views.h"
#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/plots/interaction/plot_controls.h"
#include "ui/plots/interaction/plot_gestures.h"
#include "ui/plots/interaction/plot_sketching.h"
#include "ui/plots/kinds/image/line_through.h"
#include "ui/plots/kinds/table/value_table.h"
#include "ui/plots/plot_panel.h"
#include "ui/plots/plot_placing.h"

namespace td {
namespace {

QString axisText(const Description& data, int axis) {
  return menuText(data.axes[axis].name.empty() ? fmt::format("axis {}", axis) : data.axes[axis].name);
}

/// The highest point of the first line within a few pixels of `x`, since that is the peak that was meant.
QPointF peakNear(QPointF point, const Frame& frame, const Mapping& now) {
  QPointF best(point.x(), -HUGE_VAL);
  for (std::size_t index = 0; !frame.curves.empty() && index < frame.curves[0].x.size(); ++index) {
    const QPointF each(frame.curves[0].x[index], frame.curves[0].y[index]);
    if (std::abs(now.pixelX(each.x()) - now.pixelX(point.x())) <= 6 && each.y() > best.y()) best = each;
  }
  if (!std::isfinite(best.y())) return point;
  // One at the edge of that reach may be only the flank of the peak.
  return std::abs(now.pixelX(best.x()) - now.pixelX(point.x())) > 3 ? peakNear(best, frame, now) : best;
}

}  // namespace

QAction* PlotPanel::addOption(QMenu* menu, const QString& text, const Arguments& options,
                              std::optional<bool> checked) {
  QAction* action = menu->addAction(text, this, [this, options] { edit(options); });
  action->setCheckable(checked.has_value());
  action->setChecked(checked.value_or(false));
  return action;
}

void PlotPanel::selectMiddle() {
  if (!shown_ || shown_->plan.kind->coordinateAxes == 0) return;
  selections_->move({}, gestures_->middle());
  selections_->release();
}

/// The peak is found between the samples, since an error of a pixel would grow with each multiple.
void PlotPanel::markHarmonics(QPointF peak) {
  const Mapping now = canvas_->mapping();
  producer_.probe(
      findingPeak_, peak, {now.x.range, now.y.range}, [this](const std::optional<Reading>& reading) {
        if (reading)
          edit({{"harmonics", QString::number(reading->summit.value_or(reading->x), 'g', 7).toDouble()}});
      });
}

void PlotPanel::showMenu(QPoint place, std::optional<QPointF> point) {
  commitGesture();
  Q_EMIT activated();
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  if (const std::optional<Shown> shown = shown_) {
    if (shown->plan.kind->isText) {
      menu->addAction("&Copy\tCtrl+C", table_, &ValueTable::copy);
    } else {
      addOption(menu, "&Fit the data\tHome", fittingAll());
      addMeasures(menu, *shown, point);
      if (!sketching_->tools().empty()) addTools(menu->addMenu("&Draw"));
      if (const auto note = point
                                ? sketching_->noteAt(canvas_->mapping().pixelOf({point->x(), point->y(), 0}))
                                : std::nullopt) {
        menu->addAction("Edit this annotation's text\tEnter", this,
                        [this, note = *note] { sketching_->editText(note); });
        menu->addAction("Remove this annotation\tDel", this,
                        [this, note = *note] { sketching_->remove(note); });
      }
    }
    menu->addSeparator();
    addAxes(menu, *shown);
    menu->addSeparator();
  }
  addArrangement(menu);
  menu->popup(place);
}

void PlotPanel::addTools(QMenu* menu) {
  for (const SketchTool& tool : sketching_->tools()) {
    if (tool.usual.form == Form::text) menu->addSeparator();
    menu->addAction(QString(tool.text) + "\t" + QKeySequence(tool.key).toString(), this,
                    [this, tool] { sketching_->take(tool); });
  }
}

std::vector<PlotPanel::Command> PlotPanel::placings() const {
  const Document& document = session_.document();
  if (!document.views.contains(id_)) return {};
  const View own = view();
  const std::string tab = tabOf(own);
  const auto setting = [id = id_](const char* option, const Value& value) {
    return [=](Workspace& workspace) { workspace.edit(EditView{id, {{option, value}}}, Origin::window); };
  };
  const bool pinned = isPinned(session_.snapshot(), own);
  std::vector<Command> commands{
      {"&Pin", Qt::Key_P, setting("pinned", !pinned), pinned},
      {"In a &window of its own", Qt::Key_W, setting("window", isWindow() ? Value() : true), isWindow()}};
  if (isWindow()) return commands;
  const std::vector<ViewId> tiled = tiledOn(document, tab);
  const auto moving = [id = id_, position = std::ranges::find(tiled, id_) - tiled.begin()](int step) {
    return [=](Workspace& workspace) { movePlot(workspace, id, position + step); };
  };
  const auto growing = [&, size = proportionsOf(own)](double factor) {
    const auto grown = [&](double side) {
      return std::clamp(std::round(100 * side * factor) / 100, 0.1, 10.0);
    };
    return setting("size", Value::List{grown(size.first), grown(size.second)});
  };
  commands.insert(commands.end(), {{"&Maximize", Qt::Key_M,
                                    [id = id_](Workspace& workspace) { toggleMaximized(workspace, id); },
                                    showsOnePlot(document, tab)},
                                   {"&Earlier", Qt::Key_BracketLeft, moving(-1)},
                                   {"&Later", Qt::Key_BracketRight, moving(1)},
                                   {"&Smaller", Qt::Key_Less, growing(0.8)},
                                   {"La&rger", Qt::Key_Greater, growing(1.25)},
                                   {"Le&tter the plots on this tab", Qt::Key_NumberSign,
                                    [tab](Workspace& workspace) { toggleLetters(workspace, tab); }}});
  return commands;
}

bool PlotPanel::runPlacing(int key) {
  const std::vector<Command> commands = placings();
  const auto command = std::ranges::find(commands, key, &Command::key);
  if (command == commands.end()) return false;
  commitGesture();
  Q_EMIT activated();
  session_.edit(command->edit);
  return true;
}

void PlotPanel::addMeasures(QMenu* menu, const Shown& shown, std::optional<QPointF> point) {
  const Framing& framing = shown.plan.framing;
  const Frame frame = canvas_->frame().value_or(Frame{});
  const ViewKind& kind = *shown.plan.kind;
  if (kind.takes("cursors"))
    addOption(menu, "&Cursors\tC", gestures_->toggledCursors(), !framing.cursors.empty());
  if (kind.takes("point_labels"))
    addOption(menu, "&Label the points", {{"point_labels", !shown.plan.labelsPoints}},
              shown.plan.labelsPoints);
  if (kind.coordinateAxes == 0) return;
  menu->addAction("&Select the middle\tS", this, &PlotPanel::selectMiddle);
  if (kind.values == ValueSide::colours) {
    QMenu* contrast = menu->addMenu("C&ontrast");
    if (const auto bulk = frame.raster.bulk) {
      const Ruler ruler{.logarithmic = shown.plan.valueScale == Scale::log, .range = *bulk};
      addOption(contrast, "From 1 to 99 % of what is in view",
                {{"color_range", Value::List{rounded(bulk->low, ruler), rounded(bulk->high, ruler)}}});
    }
    addOption(contrast, "All of the values", {{"color_range", {}}});
    if (kind.takes("z") && shown.data.rank() > 2) {
      QMenu* maps = menu->addMenu("Maps in colour, alon&g");
      addOption(maps, "None", {{"z", {}}, {"show", {}}}, shown.plan.z < 0);
      for (const auto& [axis, position] : shown.plan.at)
        addOption(maps, axisText(shown.data, axis), {{"z", shown.data.axisReference(axis)}, {"show", {}}},
                  axis == shown.plan.z);
    }
    addOption(menu, "Scale &bar", {{"scale_bar", !shown.plan.hasScaleBar}}, shown.plan.hasScaleBar);
    QMenu* through = menu->addMenu(point ? "&Line through here along" : "&Line through the middle along");
    const QPointF at = point.value_or(QPointF(frame.x.at(0.5), frame.y.at(0.5)));
    for (int axis = 0; axis < shown.data.rank(); ++axis) {
      through->addAction(axisText(shown.data, axis), this, [this, shown, at, axis] {
        session_.edit([&](Workspace& workspace) {
          showLineThrough(workspace, shown, at, axis, lookUp(view().options, "tab"));
        });
      });
    }
    return;
  }
  addOption(menu, "Mark the &peaks", {{"peaks", framing.peaks > 0 ? Value() : 5}}, framing.peaks > 0);
  if (kind.takes("right") && frame.curves.size() > 1)
    addRightAxis(menu->addMenu("On the r&ight axis"), shown);
  if (point && point->x() > 0) {
    const QPointF peak = peakNear(*point, frame, canvas_->mapping());
    menu->addAction("Mark the &harmonics of this peak", this, [this, peak] { markHarmonics(peak); });
  }
  if (const std::vector<double>& cursors = framing.cursors;
      cursors.size() == 2 && cursors[0] != cursors[1] && frame.cursors.size() == 2) {
    const double spacing =
        QString::number(std::abs(frame.cursors[1].x - frame.cursors[0].x), 'g', 7).toDouble();
    if (spacing > 0)
      addOption(menu, "Mark side&bands around A, as far apart as B",
                {{"sidebands", Value::List{frame.cursors[0].x, spacing}}, {"cursors", {}}});
  }
  if (!framing.sidebands.empty()) addOption(menu, "Remove the sidebands", {{"sidebands", {}}});
  if (kind.takes("confidence") && shown.data.attributes.contains("freedom"))
    addOption(menu, "Confidence band, &95 %", {{"confidence", shown.plan.confidence ? Value() : 0.95}},
              shown.plan.confidence.has_value());
  if (framing.fundamental > 0) addOption(menu, "Remove the harmonics", {{"harmonics", {}}});
}

void PlotPanel::addRightAxis(QMenu* menu, const Shown& shown) {
  const ViewPlan& plan = shown.plan;
  std::vector<std::string> names;
  for (std::int64_t line = 0; plan.y >= 0 && line < shown.data.axes[plan.y].size; ++line) {
    if (plan.chosen.empty() || std::ranges::count(plan.chosen, line) > 0)
      names.push_back(labelOf(shown.data.axes[plan.y], line));
  }
  for (const Output overlay : view().overlays) names.push_back(session_.document().nameOf(overlay));
  addOption(menu, "Those in a second unit", {{"right", {}}}, !plan.right);
  addOption(menu, "None", {{"right", Value::List()}}, plan.right && plan.right->empty());
  for (const std::string& name : names) {
    std::vector<std::string> changed = plan.right.value_or(std::vector<std::string>());
    const bool isThere = std::erase(changed, name) > 0;
    if (!isThere) changed.push_back(name);
    addOption(menu, menuText(name), {{"right", Value::listOf(changed)}}, isThere);
  }
}

void PlotPanel::addAxes(QMenu* menu, const Shown& shown) {
  const ViewPlan& plan = shown.plan;
  const ViewKind& kind = *plan.kind;
  const QString upright = kind.hasSeries ? "A line for &each" : (kind.isText ? "&Down" : "&Up");
  for (const bool across : {true, false}) {
    if (shown.data.rank() < 2) break;
    QMenu* axes = menu->addMenu(across ? "&Across" : upright);
    const auto [own, other] = across ? std::pair(plan.x, plan.y) : std::pair(plan.y, plan.x);
    for (int axis = 0; axis < shown.data.rank(); ++axis) {
      // Taking the other side's axis swaps the two.
      const int left = axis == other ? own : other;
      const Arguments options{{across ? "x" : "y", shown.data.axisReference(axis)},
                              {across ? "y" : "x", left < 0 ? Value() : shown.data.axisReference(left)},
                              {"kind", kind.name},
                              {"show", {}}};
      addOption(axes, axisText(shown.data, axis), withStaleOptionsReset(options, plan), axis == own);
    }
    if (!across && kind.values == ValueSide::up && plan.y >= 0) {
      Value::Map at = sliders_->positions();
      at[shown.data.keyOf(plan.y)] = elementReference(shown.data.axes[plan.y], 0);
      addOption(axes, "None: one line, and a slider",
                {{"y", {}}, {"show", {}}, {"at", at}, {"kind", kind.name}});
    }
  }
  if (kind.isText) return;

  const bool logAcross = (kind.values == ValueSide::across ? plan.valueScale : plan.xScale) == Scale::log;
  if (kind.takes("x_scale"))
    addOption(menu, "Log scale across",
              withStaleOptionsReset({{"x_scale", logAcross ? Value() : "log"}}, plan), logAcross);
  if (kind.isMap() && kind.takes("y_scale")) {
    const bool logUp = plan.yScale == Scale::log;
    Arguments options = withStaleOptionsReset({{"y_scale", logUp ? Value() : "log"}}, plan);
    if (plan.valueScale == Scale::decibels) options["color_scale"] = "db";
    addOption(menu, "Log scale up", options, logUp);
  }
  QMenu* calibrated = menu->addMenu("&Rename or calibrate");
  for (int axis = 0; axis < shown.data.rank(); ++axis)
    calibrated->addAction(axisText(shown.data, axis) + "…", this,
                          [this, axis] { calibrate(axis, mapToGlobal(QPoint(60, 30))); });
}

void PlotPanel::addArrangement(QMenu* menu) {
  const View own = view();
  const Document& document = session_.document();
  const bool linked = lookUp(own.options, "linked") == true;
  if (shown_ && shown_->plan.kind->takesOverlays) {
    QMenu* overlays = menu->addMenu(shown_->plan.kind->takes("color_by") ? "Col&our by" : "O&verlay");
    for (const auto& [id, step] : document.steps) {
      const Output output = session_.mainOutput(id);
      std::vector<Output> changed = own.overlays;
      const bool drawn = std::erase(changed, output) > 0;
      const Description* other = session_.snapshot().describe(output);
      const bool fits = drawn || (other && output != shown_->output && !refusalOf([&, &shown = *shown_] {
                                    shown.plan.forOverlay(shown.data, *other);
                                  }));
      if (!fits) continue;
      if (shown_->plan.kind->takes("color_by")) changed.clear();
      if (!drawn) changed.push_back(output);
      QAction* action =
          overlays->addAction(menuText(step->nameOfOutput(output.index)), this, [this, changed] {
            session_.edit([&](Workspace& workspace) {
              workspace.edit(EditView{id_, {}, {}, changed}, Origin::window);
            });
          });
      action->setCheckable(true);
      action->setChecked(drawn);
    }
    if (!own.overlays.empty()) {
      overlays->addAction("None", this, [this] {
        session_.edit([&](Workspace& workspace) {
          workspace.edit(EditView{id_, {}, {}, std::vector<Output>()}, Origin::window);
        });
      });
    }
    overlays->setEnabled(!overlays->isEmpty());
  }
  addOption(menu, "Lin&k axis and cursors", {{"linked", !linked}}, linked);

  QMenu* placing = menu->addMenu("Arran&ge");
  for (const Command& command : placings()) {
    QAction* action = placing->addAction(command.text + "\t" + QKeySequence(command.key).toString(), this,
                                         [this, key = command.key] { runPlacing(key); });
    action->setCheckable(command.checked.has_value());
    action->setChecked(command.checked.value_or(false));
  }
  QMenu* tabs = menu->addMenu("Move to a &tab");
  std::set<std::string> names{""};
  for (const auto& [id, other] : document.views) names.insert(tabOf(*other));
  for (const std::string& name : names)
    addOption(tabs, name.empty() ? firstTabName : menuText(name), {{"tab", name.empty() ? Value() : name}},
              name == tabOf(own));
  std::string fresh = title_->text().toStdString();
  while (names.contains(fresh)) fresh += "′";
  addOption(tabs, "A &new one", {{"tab", fresh}});
  menu->addAction("Duplicate", this, [this, own] {
    session_.edit([&](Workspace& workspace) { workspace.plot(own, Origin::window); });
  });
  menu->addAction("All settings", &session_, &Session::viewSettingsRequested);
  menu->addSeparator();
  menu->addAction("Export as a figure…", this, [this] { Q_EMIT exportRequested(Export::figure); });
  menu->addAction("Copy as a picture", this, [this] { Q_EMIT exportRequested(Export::clipboard); });
  menu->addAction("Export its data…", this, [this] { Q_EMIT exportRequested(Export::data); });
}

}  // namespace td
