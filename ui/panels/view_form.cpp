#include "ui/panels/view_form.h"

#include <QFormLayout>
#include <QLabel>

#include "ui/common/widgets.h"
#include "ui/panels/field.h"

namespace td {
namespace {

bool bearsOn(const std::string& option, ViewKind kind, const Description& data) {
  using enum ViewKind;
  static const std::map<std::string, std::vector<ViewKind>> onlyFor{{"show", {line, scatter}},
                                                                    {"part", {line, image, histogram}},
                                                                    {"color_scale", {image}},
                                                                    {"color_range", {image}},
                                                                    {"cursors_y", {image}},
                                                                    {"cursors", {line, image, histogram}},
                                                                    {"harmonics", {line, image}},
                                                                    {"peaks", {line}},
                                                                    {"bins", {histogram}},
                                                                    {"linked", {line, image}},
                                                                    {"color_label", {image, scatter}},
                                                                    {"color_map", {image, scatter}},
                                                                    {"legend", {line, scatter, histogram}},
                                                                    {"labels", {line, scatter, histogram}},
                                                                    {"colors", {line, scatter, histogram}}};
  if (option == "part" && !isComplex(data.type)) return false;
  if (option == "decibels_of" && (kind == table || kind == scatter || data.isLevel())) return false;
  if (option == "x" || option == "y" || option == "at" || option == "show") {
    if (data.rank() < 2) return false;
  }
  if (onlyFor.contains(option)) return std::ranges::count(onlyFor.at(option), kind) > 0;
  return kind != table ||
         (!option.ends_with("_scale") && !option.ends_with("_range") && !option.ends_with("_label"));
}

}  // namespace

ViewForm::ViewForm(Session& session, std::vector<std::string> only)
    : session_(session), only_(std::move(only)) {
  setAccessibleName("Plot settings");
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  build("Click a plot to see its settings.", {}, nullptr);
  connect(&session_, &Session::edited, this, &ViewForm::follow);
  connect(&session_, &Session::viewChanged, this, &ViewForm::follow);
}

void ViewForm::showEvent(QShowEvent* /*event*/) {
  follow();
}

void ViewForm::follow() {
  const std::optional<ViewId> id = session_.view();
  if (!isVisible()) return;
  if (!id || !session_.document().views.contains(*id)) {
    layoutKey_.clear();
    return build("Click a plot to see its settings.", {}, nullptr);
  }
  const View& view = *session_.document().views.at(*id);
  Session::quietly([&] {
    const Description data =
        session_.workspace().results().describe(session_.workspace().drawnBy(view), false);
    Parameters rows = viewParameters();
    // Options that no longer fit the data are all shown, so that the wrong one can be mended.
    Session::quietly([&] {
      const ViewKind kind = ViewPlan(data, view.options).kind;
      std::erase_if(rows, [&](const Parameter& row) { return !bearsOn(row.name, kind, data); });
    });
    const auto place = [&](const Parameter& row) { return std::ranges::find(only_, row.name); };
    std::erase_if(rows, [&](const Parameter& row) { return !only_.empty() && place(row) == only_.end(); });
    std::ranges::stable_sort(rows, {}, place);
    const std::string heading = variableFor(*id) + " · " + session_.workspace().nameOf(view.source);
    Value::List key{heading};
    for (const Parameter& row : rows) key.emplace_back(row.name);
    for (int axis = 0; axis < data.rank(); ++axis) key.push_back(data.axisReference(axis));
    if (std::exchange(layoutKey_, key) != key) build(qString(heading), rows, &data);
    const Arguments values = bindArguments(viewParameters(), view.options);
    for (Field* field : fields_) field->present(values.at(field->name()));
  });
}

void ViewForm::build(const QString& heading, const Parameters& rows, const Description* data) {
  // The old fields may be running, and report once more as they lose the focus.
  for (Field* field : std::exchange(fields_, {})) field->disconnect(this);
  QVBoxLayout* page = newFormPage();
  QLabel* label = wrappedLabel(data ? "heading" : "muted");
  label->setText(heading);
  page->addWidget(label);
  QFormLayout* form = newFormIn(page);
  for (const Parameter& row : rows) {
    Field* field = fields_.emplace_back(new Field(row, data, form));
    if (row.name == "at") field->setHint("first");
    if (row.name.starts_with("cursors") || row.name == "harmonics") field->setHint("none");
    connect(field, &Field::entered, this, [this, field](const Value& value) {
      field->showError(session_.tryEdit([&](Workspace& workspace) {
        workspace.edit(EditView{session_.view().value_or(ViewId()), {{field->name(), value}}},
                       Origin::window);
      }));
      follow();  // A refused choice goes back to the view's own.
    });
  }
  showFormPage(*this, page);
}

}  // namespace td
