#include "ui/panels/view_form.h"

#include <QGridLayout>
#include <QLabel>

#include "ui/common/widgets.h"
#include "ui/panels/field.h"

namespace td {
namespace {

bool bearsOn(const std::string& option, const ViewKind& kind, const Description& data) {
  if (option == "part" && !isComplex(data.type)) return false;
  if (option == "decibels_of" && data.isLevel()) return false;
  if (data.rank() < 3 && (option == "z" || (option == "show" && !kind.hasSeries))) return false;
  if (data.rank() < 2 && (option == "x" || option == "y" || option == "at" || option == "show")) return false;
  return kind.takes(option) ||
         std::ranges::none_of(viewKinds(), [&](const ViewKind& other) { return other.takes(option); });
}

void assist(Field& field, const Description& data, const ViewPlan& plan) {
  const std::string& name = field.name();
  const auto reference = [&](int axis) { return axis < 0 ? Value() : data.axisReference(axis); };
  const int listed = plan.kind->hasSeries ? plan.y : plan.z;
  if (name == "show" && listed >= 0) field.setPicker(elementPicker(data.axes[listed]));
  if (name == "right" && listed >= 0 && data.axes[listed].labels)
    field.setPicker(elementPicker(data.axes[listed]));
  if (name == "at" && !plan.at.empty()) field.setPicker(labelPicker(data));
  if (name == "x" || name == "y") field.setResolved(reference(name == "x" ? plan.x : plan.y));
  if (name == "kind") field.setResolved(plan.kind->name);
  if (field.parameter().quantity != Quantity::coordinate) return;
  const ValueSide side = name == "color_range"
                             ? ValueSide::colours
                             : (name == "y_range" || name == "cursors_y" ? ValueSide::up : ValueSide::across);
  field.setScope({plan.unitOn(data, side).text()});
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
  if (std::exchange(waitingOn_, session_.document().views.at(*id)).get() != &view) waiting_.clear();
  const Arguments options = described ? fittedOptions(data, view.options) : view.options;
  const std::optional<ViewPlan> plan = described ? ViewPlan::ifFitting(data, options) : std::nullopt;
  // Without a plan all are shown, so that the wrong one can be mended.
  if (plan) std::erase_if(rows, [&](const Parameter& row) { return !bearsOn(row.name, *plan->kind, data); });
  const auto place = [&](const Parameter& row) { return std::ranges::find(only_, row.name); };
  std::erase_if(rows, [&](const Parameter& row) { return !only_.empty() && place(row) == only_.end(); });
  for (Parameter& row : rows) row.folded &= only_.empty();
  std::ranges::stable_sort(rows, {}, [&](const Parameter& row) { return std::pair(row.folded, place(row)); });
  const std::string heading = variableFor(*id) + " · " + session_.document().nameOf(view.source);
  Value::List key{heading};
  for (const Parameter& row : rows) key.emplace_back(row.name);
  for (int axis = 0; axis < data.rank(); ++axis) key.push_back(data.axisReference(axis));
  if (std::exchange(layoutKey_, key) != key) build(qString(heading), rows, &data);
  const Arguments values = bindArguments(viewParameters(), options);
  for (Field* field : fields_) {
    field->present(values.at(field->name()), waiting_);
    field->setShown(unfolded_ || !field->parameter().folded || options.contains(field->name()) ||
                    waiting_.contains(field->name()));
    if (plan) assist(*field, data, *plan);
    if (const Description* table =
            view.overlays.empty() ? nullptr : session_.snapshot().describe(view.overlays[0]);
        table && field->name() == "color_by")
      field->setPicker(columnPicker(*table));
  }
}

void ViewForm::enter(const std::string& name, const Value& value) {
  const ViewId id = session_.view().value_or(ViewId());
  const WaitingEdits left = applyTogether(waiting_, name, value, [&](const Arguments& values) {
    session_.workspace().edit(EditView{id, values}, Origin::window);
  });
  session_.refresh();
  if (session_.view() != id) return;
  waiting_ = left;
  waitingOn_ = session_.document().views.at(id);
  follow();
}

void ViewForm::build(const QString& heading, const Parameters& rows, const Description* data) {
  // The old fields may be running, and report once more as they lose the focus.
  for (Field* field : std::exchange(fields_, {})) field->disconnect(this);
  QVBoxLayout* page = newFormPage();
  QLabel* label = wrappedLabel(data ? "heading" : "muted");
  label->setText(heading);
  page->addWidget(label);
  QGridLayout* form = newFormIn(page);
  fold_ = nullptr;
  for (const Parameter& row : rows) {
    if (row.folded && !fold_) fold_ = addFoldButton(form, unfolded_, [this] { follow(); });
    Field* field = fields_.emplace_back(new Field(row, data, form));
    if (row.name == "at") field->setHint("first");
    if (row.name.starts_with("cursors") || row.name == "harmonics" || row.name == "sidebands" ||
        row.name == "confidence" || row.name == "annotations" || row.name == "letter")
      field->setHint("none");
    connect(field, &Field::entered, this,
            [this, name = row.name](const Value& value) { enter(name, value); });
    connect(field, &Field::withdrawn, this, [this, name = row.name] {
      waiting_.erase(name);
      follow();
    });
  }
  showFormPage(*this, page);
}

}  // namespace td
