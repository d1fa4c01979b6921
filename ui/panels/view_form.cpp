#include "ui/panels/view_form.h"

#include <QFormLayout>
#include <QLabel>

#include "ui/common/widgets.h"
#include "ui/panels/field.h"

namespace td {
namespace {

bool bearsOn(const std::string& option, const ViewKind& kind, const Description& data) {
  if (option == "part" && !isComplex(data.type)) return false;
  if (option == "decibels_of" && data.isLevel()) return false;
  if (data.rank() < 2 && (option == "x" || option == "y" || option == "at" || option == "show")) return false;
  return kind.takes(option) ||
         std::ranges::none_of(viewKinds(), [&](const ViewKind& other) { return other.takes(option); });
}

}  // namespace

ViewForm::ViewForm(Session& session, std::vector<std::string> only)
    : session_(session), only_(std::move(only)) {
  setAccessibleName("Plot settings");
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  build("Click a plot to see its settings.", {}, nullptr);
  connect(&session_, &Session::edited, this, &ViewForm::follow);
  // Some steps have their shape only once they have run.
  connect(&session_, &Session::changed, this, [this] {
    const std::optional<ViewId> id = session_.view();
    const std::int64_t now =
        id ? session_.snapshot().status(session_.document().views.at(*id)->source.step).generation : 0;
    if (std::exchange(generation_, now) != now) follow();
  });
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
  const Description* described = session_.snapshot().describe(session_.document().drawnBy(view), false);
  const Description data = described ? *described : Description();
  Parameters rows = viewParameters();
  // Options that no longer fit the data are all shown, so that the wrong one can be mended.
  if (const std::optional<ViewPlan> plan = ViewPlan::ifFitting(data, view.options); plan && described)
    std::erase_if(rows, [&](const Parameter& row) { return !bearsOn(row.name, *plan->kind, data); });
  const auto place = [&](const Parameter& row) { return std::ranges::find(only_, row.name); };
  std::erase_if(rows, [&](const Parameter& row) { return !only_.empty() && place(row) == only_.end(); });
  std::ranges::stable_sort(rows, {}, place);
  const std::string heading = variableFor(*id) + " · " + session_.document().nameOf(view.source);
  Value::List key{heading};
  for (const Parameter& row : rows) key.emplace_back(row.name);
  for (int axis = 0; axis < data.rank(); ++axis) key.push_back(data.axisReference(axis));
  if (std::exchange(layoutKey_, key) != key) build(qString(heading), rows, &data);
  const Arguments values = bindArguments(viewParameters(), view.options);
  for (Field* field : fields_) field->present(values.at(field->name()));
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
