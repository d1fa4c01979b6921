#include "ui/panels/step_form.h"

#include <QFormLayout>
#include <QLabel>
#include <QPointer>
#include <QPushButton>
#include <QToolButton>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/tensor/units/conversion.h"
#include "engine/views/texts.h"
#include "engine/workspace/follow_up.h"
#include "ui/common/device_box.h"
#include "ui/common/widgets.h"
#include "ui/panels/field.h"
#include "ui/panels/response_view.h"

namespace td {
namespace {

/// Every output that could feed `id` without making a loop, by name.
std::map<std::string, Output> possibleInputs(const Session& session, StepId id) {
  const std::set<StepId> downstream = session.document().withDependents(id);
  std::map<std::string, Output> outputs;
  for (const auto& [other, step] : session.document().steps) {
    for (int index = 0; !downstream.contains(other) && index < step->outputCount(); ++index) {
      outputs[step->nameOfOutput(index)] = {other, index};
    }
  }
  return outputs;
}

/// A line for each output that is one number.
QString scalarsText(const Step& step, const Results& results) {
  std::string text;
  for (int index = 0; results && index < std::ssize(*results); ++index) {
    const Tensor& result = (*results)[index];
    if (result.array().rank() > 0 || result.array().isInFile()) continue;
    text +=
        fmt::format("\n{}: {}", step.hasSeveralOutputs() ? step.fieldOf(index) : "value", scalarText(result));
  }
  return qString(text);
}

}  // namespace

StepForm::StepForm(Session& session) : session_(session) {
  setAccessibleName("Parameters");
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  build({}, nullptr, nullptr);
  connect(&session_, &Session::edited, this, &StepForm::follow);
  connect(&session_, &Session::selectionChanged, this, &StepForm::follow);
  connect(&session_, &Session::changed, this, &StepForm::showOutcome);
}

Parameters StepForm::rowsFor(StepId id, const Step& step) const {
  if (!step.operation) return step.parameters();
  Value::List sources;
  for (const auto& [name, output] : possibleInputs(session_, id)) sources.emplace_back(name);
  Parameters rows;
  for (const auto& [input, constant, suggestion] : step.operation->inputs) {
    if (step.hasInputList()) {
      rows.push_back(
          {input, "Inputs", ParameterType::texts, "The names of steps, with commas between them."});
      continue;
    }
    const bool either = constant != Input::Constant::never;
    rows.push_back({input, step.operation->inputs.size() == 1 ? "Input" : "Input " + input,
                    either ? ParameterType::any : ParameterType::choice,
                    either ? "A step, or a constant." : "The step that this one works on.", "", sources});
  }
  std::ranges::copy_if(step.operation->parameters, std::back_inserter(rows),
                       [&](const Parameter& each) { return each.isShownAmong(step.arguments); });
  return rows;
}

void StepForm::follow() {
  const auto selection = session_.selection();
  if (!selection) {
    layoutKey_.clear();
    return build({}, nullptr, nullptr);
  }
  const Steps& steps = session_.document().steps;
  const Step& step = *steps.at(selection->step);
  const Parameters rows = rowsFor(selection->step, step);
  const Description* input = step.inputs.empty() ? nullptr : session_.snapshot().describe(step.inputs[0]);
  const StepStatus& status = session_.snapshot().status(selection->step);
  generation_ = status.generation;

  Value::List key{static_cast<std::int64_t>(selection->step), status.gain != nullptr};
  for (const Parameter& row : rows) key.insert(key.end(), {row.name, row.choices});
  for (int axis = 0; input && axis < input->rank(); ++axis) key.push_back(input->axisReference(axis));
  if (std::exchange(layoutKey_, key) != key) build(rows, input, &step);

  Arguments values = bindArguments(step.parameters(), step.arguments);
  if (device_) device_->present(!step.device.empty() ? step.device : (input ? input->device : hostDevice));
  for (const auto& [name, source] : step.namedInputs())
    values[name] = steps.at(source.step)->nameOfOutput(source.index);
  if (step.hasInputList()) {
    Value::List names;
    for (const Output source : step.inputs)
      names.emplace_back(steps.at(source.step)->nameOfOutput(source.index));
    values[step.operation->inputs[0].name] = names;
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Parameter& row = rows[index];
    Field& field = *fields_[index];
    field.present(values.at(row.name));
    field.setApplies(step.arguments.contains(row.name) ||
                     row.appliesAmong(step.arguments, !input || isComplex(input->type)));
    const Value& resolved = lookUp(status.resolved, row.name);
    if (row.type != ParameterType::map)
      field.setHint(resolved.isNumber() ? QString("auto: %1").arg(resolved.real(), 0, 'g', 9) : "auto");
  }
  heading_->setText(qString(step.name + " · " + step.title()));
  heading_->setToolTip(step.operation ? plainTip(qString(step.operation->description)) : QString());
}

void StepForm::addDeviceRow(QFormLayout* form) {
  const auto selected = [this] { return session_.selection().value_or(Output{}).step; };
  device_ = new DeviceBox([this, selected](const std::string& device) {
    Step moved = *session_.workspace().step(selected());
    moved.device = device;
    session_.workspace().check(moved);
  });
  device_->setObjectName("device");
  device_->setAccessibleName("Device");
  device_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(device_, &DeviceBox::chosen, this, [this, selected](const std::string& device) {
    session_.edit([&](Workspace& workspace) {
      workspace.edit(EditStep{.id = selected(), .device = device}, Origin::window);
    });
    follow();
  });
  form->addRow("Device", device_);
}

void StepForm::build(const Parameters& rows, const Description* input, const Step* step) {
  const Operation* operation = step ? step->operation : nullptr;
  device_ = nullptr;
  // The old fields may be running, and report once more as they lose the focus.
  for (Field* field : std::exchange(fields_, {})) field->disconnect(this);
  QVBoxLayout* layout = newFormPage();
  heading_ = wrappedLabel(session_.selection() ? "heading" : "muted");
  heading_->setText("Select a step to see its settings.");
  auto* top = new QHBoxLayout;
  top->addWidget(heading_, 1);
  if (operation)
    top->addWidget(
        iconButton("help", "Help on this operation (F1)", [this] { Q_EMIT session_.helpRequested(); }), 0,
        Qt::AlignTop);
  layout->addLayout(top);
  if (const auto chosen = session_.selection(); chosen && session_.snapshot().status(chosen->step).gain)
    layout->addWidget(new ResponseView(session_, chosen->step));
  QFormLayout* form = newFormIn(layout);
  for (const Parameter& row : rows) {
    Field* field = fields_.emplace_back(new Field(row, input, form));
    connect(field, &Field::entered, this, [this, field](const Value& value) { enter(field, value); });
  }
  if (operation) addDeviceRow(form);
  for (const auto& [label, role] :
       {std::pair(&error_, "error"), {&warnings_, "warning"}, {&outcome_, "muted"}}) {
    layout->addWidget(*label = wrappedLabel(role));
    (*label)->hide();
  }
  evidence_ = new QPushButton("Check the result");
  evidence_->setToolTip(
      "Adds a step with the relative residual, the loss of orthogonality and the condition number");
  evidence_->hide();
  connect(evidence_, &QPushButton::clicked, this, [this] {
    std::optional<StepId> added;
    session_.edit([&](Workspace& workspace) {
      added = workspace.add(
          stepOnWhole(workspace, operationNamed("evidence"), session_.selection().value_or(Output{}).step),
          Origin::window);
    });
    if (added) session_.select(Output{*added});
  });
  layout->addWidget(evidence_, 0, Qt::AlignLeft);
  if (operation && !operation->returnsViews) {
    auto* compare = new QPushButton("Compare devices");
    compare->setToolTip("Runs this step on each device, and shows its time and its difference from the CPU");
    connect(compare, &QPushButton::clicked, &session_, &Session::comparisonRequested);
    layout->addWidget(compare, 0, Qt::AlignLeft);
  }
  showFormPage(*this, layout);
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
        [field = QPointer(field)](const Session::Ending& ending) {
          if (field) field->showError(ending.error);
        });
  }
  const std::optional<Error> error = session_.tryEdit([&](Workspace& workspace) {
    const auto sourceNamed = [sources = possibleInputs(session_, edit.id)](const Value& name) {
      if (!sources.contains(name.text()))
        throw InputError("there is no step {} that could be this input", literal(name));
      return sources.at(name.text());
    };
    const bool isAmount = step->operation->takesConstant(field->name()) && value.is<std::string>() &&
                          !possibleInputs(session_, edit.id).contains(value.text()) &&
                          !refusalOf([&] { Amount::parse(value.text()); });
    if (step->hasInputList() && field->name() == step->operation->inputs[0].name) {
      std::ranges::transform(value.is<Value::List>() ? value.list() : Value::List(1, value),
                             std::back_inserter(edit.inputList), sourceNamed);
    } else if (step->operation->inputNamed(field->name()) && value.is<std::string>() && !isAmount) {
      edit.inputs[field->name()] = sourceNamed(value);
    } else {
      edit.arguments[field->name()] = value;
    }
    workspace.edit(edit, Origin::window);
  });
  field->showError(error);
  follow();  // A refused choice goes back to the step's own.
}

void StepForm::showOutcome() {
  const auto selection = session_.selection();
  if (!selection || !isVisible()) return;
  const StepStatus& status = session_.snapshot().status(selection->step);
  if (status.generation != generation_) follow();
  const Step& step = *session_.document().steps.at(selection->step);
  QString text;
  if (!status.outputs.empty()) {
    text = qString((step.hasSeveralOutputs() ? step.nameOfOutput(selection->index) + ": " : "") +
                   outcomeText(status.outputs.at(selection->index)));
    if (status.outputs[selection->index].rank() == 0) text.clear();
    if (std::ranges::count(status.outputs, 0, &Description::rank) > 0)
      text += scalarsText(step, session_.resultsOf(selection->step));
    if (status.cost > 0)
      text += qString(fmt::format("\nAbout {:.2g} floating-point operations", status.cost));
    if (step.operation && status.state == JobState::done)
      text += "\nComputed in " + durationText(status.elapsed);
    if (status.state == JobState::cancelled) text += "\nCancelled; F5 runs it again";
  }
  showText(outcome_, text.trimmed());
  evidence_->setVisible(step.operation && step.operation->model);
  showText(warnings_, qString(join(textsOf(status.warnings), "\n")));
  showText(error_, status.state == JobState::failed ? qString(messageOf(status.error)) : QString());
}

}  // namespace td
