#include "ui/panels/step_form.h"

#include <QFormLayout>
#include <QLabel>
#include <QPointer>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "ui/common/widgets.h"
#include "ui/panels/field.h"

namespace td {
namespace {

/// Every output that could feed `id` without making a loop, by name.
std::map<std::string, Output> possibleInputs(const Session& session, StepId id) {
  const std::set<StepId> downstream = session.workspace().results().withDependents(id);
  std::map<std::string, Output> outputs;
  for (const auto& [other, step] : session.document().steps) {
    for (int index = 0; !downstream.contains(other) && index < step->outputCount(); ++index) {
      outputs[step->nameOfOutput(index)] = {other, index};
    }
  }
  return outputs;
}

std::string outcomeText(const Description& data) {
  std::vector<std::string> lines{summaryText(data) + (data.unit.empty() ? "" : ", " + data.unit.text())};
  for (const Axis& axis : data.axes) lines.push_back(summaryText(axis));
  const auto frequency = std::ranges::find_if(data.axes, &Axis::isFrequency);
  const Unit unit = frequency == data.axes.end() ? Unit() : frequency->unit;
  for (const auto& [key, label] : {std::pair("resolution", "Resolution "), {"enbw", "Noise bandwidth "}}) {
    if (const Value& value = lookUp(data.attributes, key); value.isNumber())
      lines.push_back(label + quantityText(value.real(), unit));
  }
  if (const Value& averages = lookUp(data.attributes, "averages"); averages.is<std::int64_t>()) {
    lines.push_back(counted(averages.integer(), "average"));
  }
  if (const Value& window = lookUp(data.attributes, "window"); !window.isNone()) {
    const Value& detrend = lookUp(data.attributes, "detrend");
    const bool weights = window.is<Value::List>() && window.list().size() > 2;
    lines.push_back(fmt::format("Window {}, {} detrending", weights ? "custom" : entryText(window),
                                detrend.is<std::string>() ? detrend.text() : "no"));
  }
  if (const Value& reference = lookUp(data.attributes, "reference"); reference.is<std::string>())
    lines.push_back("0 dB is " + reference.text());
  return join(lines, "\n");
}

}  // namespace

StepForm::StepForm(Session& session) : session_(session) {
  setAccessibleName("Parameters");
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  build({}, nullptr);
  const auto followQuietly = [this] { Session::quietly([this] { follow(); }); };
  connect(&session_, &Session::edited, this, followQuietly);
  connect(&session_, &Session::selectionChanged, this, followQuietly);
  connect(&session_, &Session::ticked, this, [this] { Session::quietly([this] { showOutcome(); }); });
}

Parameters StepForm::rowsFor(StepId id, const Step& step) const {
  if (!step.operation) return step.parameters();
  Value::List sources;
  for (const auto& [name, output] : possibleInputs(session_, id)) sources.emplace_back(name);
  Parameters rows;
  for (const std::string& input : step.operation->inputs) {
    const bool constant = step.operation->takesConstant(input);
    rows.push_back({input, step.operation->inputs.size() == 1 ? "Input" : "Input " + input,
                    constant ? ParameterType::any : ParameterType::choice,
                    constant ? "A step, or a constant." : "The step that this one works on.", "", sources});
  }
  rows.insert(rows.end(), step.operation->parameters.begin(), step.operation->parameters.end());
  rows.push_back({"device", "Device", ParameterType::choice, "Where to compute.", hostDevice,
                  Value::listOf(usableDevices()).list()});
  return rows;
}

void StepForm::follow() {
  const auto selection = session_.selection();
  if (!selection) {
    layoutKey_.clear();
    return build({}, nullptr);
  }
  const Steps& steps = session_.document().steps;
  const Step& step = *steps.at(selection->step);
  const Parameters rows = rowsFor(selection->step, step);
  std::optional<Description> input;
  if (!step.inputs.empty())
    Session::quietly([&] { input = session_.workspace().results().describe(step.inputs[0]); });

  Value::List key{static_cast<std::int64_t>(selection->step)};
  for (const Parameter& row : rows) key.insert(key.end(), {row.name, row.choices});
  for (int axis = 0; input && axis < input->rank(); ++axis) key.push_back(input->axisReference(axis));
  if (std::exchange(layoutKey_, key) != key) build(rows, input ? &*input : nullptr);

  Arguments values = bindArguments(step.parameters(), step.arguments);
  values["device"] = !step.device.empty() ? step.device : (input ? input->device : hostDevice);
  for (const auto& [name, source] : step.namedInputs())
    values[name] = steps.at(source.step)->nameOfOutput(source.index);
  for (Field* field : fields_) field->present(values.at(field->name()));
  heading_->setText(qString(step.name + " · " + step.title()));
  heading_->setToolTip(step.operation ? plainTip(qString(step.operation->description)) : QString());
}

void StepForm::build(const Parameters& rows, const Description* input) {
  // The old fields may be running, and report once more as they lose the focus.
  for (Field* field : std::exchange(fields_, {})) field->disconnect(this);
  if (QWidget* old = takeWidget()) old->deleteLater();

  auto* page = new QWidget;
  page->setObjectName("form");
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(12, 10, 12, 10);
  layout->setSpacing(10);
  heading_ = wrappedLabel(session_.selection() ? "heading" : "muted");
  heading_->setText("Select a step to see its settings.");
  layout->addWidget(heading_);
  auto* form = new QFormLayout;
  form->setVerticalSpacing(5);
  form->setHorizontalSpacing(12);
  form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  layout->addLayout(form);
  for (const Parameter& row : rows) {
    Field* field = fields_.emplace_back(new Field(row, input, form));
    connect(field, &Field::entered, this, [this, field](const Value& value) { enter(field, value); });
  }
  for (const auto& [label, role] :
       {std::pair(&error_, "error"), {&warnings_, "warning"}, {&outcome_, "muted"}}) {
    layout->addWidget(*label = wrappedLabel(role));
    (*label)->hide();
  }
  layout->addStretch();
  setWidget(page);
}

void StepForm::enter(Field* field, const Value& value) {
  const auto selection = session_.selection();
  if (!selection) return;
  const auto step = session_.document().steps.at(selection->step);
  EditStep edit{selection->step};
  if (step->isFile()) {
    edit.arguments[field->name()] = value;
    return session_.inBackground(
        qString("Read " + step->name),
        [edit](Workspace& workspace, const Progress& progress) {
          workspace.edit(edit, Origin::window, progress);
        },
        [field = QPointer(field)](const QString& error) {
          if (field) field->showError(error);
        });
  }
  const QString error = session_.tryEdit([&](Workspace& workspace) {
    if (field->name() == "device") {
      edit.device = value.text();
    } else if (std::ranges::count(step->operation->inputs, field->name()) > 0 && value.is<std::string>()) {
      const auto sources = possibleInputs(session_, edit.id);
      if (!sources.contains(value.text()))
        throw InputError("there is no step {} that could be this input", literal(value));
      edit.inputs[field->name()] = sources.at(value.text());
    } else {
      edit.arguments[field->name()] = value;
    }
    workspace.edit(edit, Origin::window);
  });
  field->showError(error);
  Session::quietly([this] { follow(); });  // A refused choice goes back to the step's own.
}

void StepForm::showOutcome() {
  const auto selection = session_.selection();
  if (!selection) return;
  const StepStatus status = session_.workspace().results().status(selection->step);
  const Step& step = *session_.document().steps.at(selection->step);
  QString text;
  if (status.isDescribed()) {
    text = qString((step.hasSeveralOutputs() ? step.nameOfOutput(selection->index) + ": " : "") +
                   outcomeText(status.outputs.at(selection->index)));
    if (step.operation && status.state == JobState::done)
      text += "\nComputed in " + durationText(status.elapsed);
    if (status.state == JobState::cancelled) text += "\nCancelled; F5 runs it again";
  }
  showText(outcome_, text);
  showText(warnings_, qString(join(status.warnings, "\n")));
  showText(error_, status.state == JobState::failed ? qString(messageOf(status.error)) : QString());
}

}  // namespace td
