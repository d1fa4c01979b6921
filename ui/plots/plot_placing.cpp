#include "ui/plots/plot_placing.h"

namespace td {

std::vector<ViewId> tiledOn(const Document& document, const std::string& tab) {
  std::vector<ViewId> ids;
  for (const auto& [id, view] : document.views) {
    if (tabOf(*view) == tab && lookUp(view->options, "window") != true) ids.push_back(id);
  }
  std::ranges::stable_sort(ids, {}, [&](ViewId id) {
    const Value& place = lookUp(document.views.at(id)->options, "place");
    return place.isNone() ? HUGE_VAL : place.real();
  });
  return ids;
}

bool showsOnePlot(const Document& document, const std::string& tab) {
  return std::ranges::any_of(tiledOn(document, tab), [&](ViewId id) {
    return lookUp(document.views.at(id)->options, "maximized") == true;
  });
}

void toggleMaximized(Workspace& workspace, ViewId id) {
  const std::string tab = tabOf(*workspace.view(id));
  if (!showsOnePlot(workspace.document(), tab))
    return workspace.edit(EditView{id, {{"maximized", true}}}, Origin::window);
  workspace.together([&] {
    for (const ViewId each : tiledOn(workspace.document(), tab))
      workspace.edit(EditView{each, {{"maximized", {}}}}, Origin::window);
  });
}

void movePlot(Workspace& workspace, ViewId id, std::ptrdiff_t position) {
  const std::vector<ViewId> before = tiledOn(workspace.document(), tabOf(*workspace.view(id)));
  std::vector<ViewId> order = before;
  if (std::erase(order, id) == 0) return;
  order.insert(order.begin() + std::clamp<std::ptrdiff_t>(position, 0, std::ssize(order)), id);
  if (order == before) return;
  workspace.together([&] {
    for (int place = 0; const ViewId each : order)
      workspace.edit(EditView{each, {{"place", ++place}}}, Origin::window);
  });
}

void toggleLetters(Workspace& workspace, const std::string& tab) {
  const std::vector<ViewId> ids = tiledOn(workspace.document(), tab);
  const bool lettered =
      std::ranges::all_of(ids, [&](ViewId id) { return workspace.view(id)->options.contains("letter"); });
  workspace.together([&] {
    for (std::size_t index = 0; index < ids.size(); ++index) {
      const std::string letter(1 + index / 26, static_cast<char>('a' + index % 26));
      workspace.edit(EditView{ids[index], {{"letter", lettered ? Value() : letter}}}, Origin::window);
    }
  });
}

}  // namespace td
