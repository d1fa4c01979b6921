#include "ui/panels/field.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpression>
#include <QScrollArea>
#include <QWheelEvent>

#include "engine/base/literal.h"
#include "engine/tensor/default_axis.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

/// The wheel scrolls the form, and never changes a value by accident.
class ChoiceBox : public QComboBox {
 protected:
  void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

QString choiceText(const Value& value) {
  if (value.isNone()) return "auto";
  if (value.is<bool>()) return value.boolean() ? "yes" : "no";
  if (value == "\t") return "tab";
  if (value == " ") return "blanks";
  return qString(value.is<std::string>() ? value.text() : entryText(value));
}

}  // namespace

QVBoxLayout* newFormPage() {
  auto* page = new QWidget;
  page->setObjectName("form");
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(12, 8, 12, 10);
  layout->setSpacing(8);
  return layout;
}

void showFormPage(QScrollArea& area, QVBoxLayout* page) {
  page->addStretch();
  if (QWidget* old = area.takeWidget()) old->deleteLater();
  area.setWidget(page->parentWidget());
}

QFormLayout* newFormIn(QVBoxLayout* page) {
  auto* form = new QFormLayout;
  form->setVerticalSpacing(5);
  form->setHorizontalSpacing(12);
  form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  page->addLayout(form);
  return form;
}

Field::Field(Parameter parameter, const Description* input, QFormLayout* form)
    : QObject(form), parameter_(std::move(parameter)), error_(wrappedLabel("error")), form_(form) {
  if (parameter_.type == ParameterType::boolean) {
    auto* box = new QCheckBox;
    connect(box, &QCheckBox::clicked, this, [this](bool checked) { Q_EMIT entered(checked); });
    editor_ = box;
  } else if (!parameter_.choices.empty() || (parameter_.type == ParameterType::axis && input)) {
    addChoices(input);
  } else {
    auto* line = new QLineEdit;
    line->setPlaceholderText(parameter_.type == ParameterType::map ? "time=0.5:0.6" : "auto");
    line->setMaxLength(std::numeric_limits<int>::max());
    connect(line, &QLineEdit::editingFinished, this, [this, line] { enterText(line->text()); });
    editor_ = line;
  }
  editor_->setObjectName(qString(name()));
  editor_->setAccessibleName(qString(parameter_.label));
  editor_->setToolTip(plainTip(qString(name() + ": " + parameter_.description)));
  editor_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  form->addRow(qString(parameter_.label), editor_);
  form->addRow(error_);
  form->setRowVisible(error_, false);
}

void Field::setHint(const QString& hint) {
  if (auto* line = qobject_cast<QLineEdit*>(editor_)) line->setPlaceholderText(hint);
}

void Field::setApplies(bool applies) {
  editor_->setEnabled(applies);
  form_->labelForField(editor_)->setEnabled(applies);
}

void Field::addChoices(const Description* input) {
  choices_ = parameter_.choices;
  if (parameter_.type == ParameterType::axis) {
    for (int axis = 0; axis < input->rank(); ++axis) choices_.push_back(input->axisReference(axis));
    Value::List longAxes;
    for (int axis = 0; parameter_.several && axis < input->rank(); ++axis) {
      if (roleOf(input->axes[axis]) != Role::channel) longAxes.push_back(input->axisReference(axis));
    }
    if (longAxes.size() > 2) choices_.emplace_back(Value::List(longAxes.end() - 2, longAxes.end()));
    if (longAxes.size() > 1) choices_.emplace_back(longAxes);
  }
  if (parameter_.fallback.isNone() && std::ranges::count(choices_, Value()) == 0)
    choices_.insert(choices_.begin(), Value());
  auto* box = new ChoiceBox;
  box->setFocusPolicy(Qt::StrongFocus);
  for (const Value& choice : choices_) box->addItem(choiceText(choice));
  connect(box, &QComboBox::activated, this, [this](int index) { Q_EMIT entered(Value(choices_.at(index))); });
  if (parameter_.type == ParameterType::any) {
    box->setEditable(true);
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setCompleter(nullptr);
    connect(box->lineEdit(), &QLineEdit::editingFinished, this,
            [this, box] { enterText(box->currentText()); });
  }
  editor_ = box;
}

QString Field::textOf(const Value& value) const {
  const bool verbatim = parameter_.type == ParameterType::text || parameter_.type == ParameterType::path;
  return qString(verbatim && !value.isNone() ? value.text() : entryText(value));
}

void Field::enterText(const QString& text) {
  if (value_ && text == textOf(*value_)) return showError({});
  const std::string typed = text.trimmed().toStdString();
  const bool verbatim = parameter_.type == ParameterType::text || parameter_.type == ParameterType::path;
  const std::string sides =
      QString(text).replace(QRegularExpression("[x×]"), ",").toStdString();  // As in 85×60.
  if (parameter_.type == ParameterType::texts && !typed.empty() &&
      typed.find_first_of("'\"") == std::string::npos) {
    Value::List items;
    for (const QString& item : text.split(',', Qt::SkipEmptyParts))
      items.emplace_back(item.trimmed().toStdString());
    return Q_EMIT entered(items);
  }
  try {
    Q_EMIT entered(verbatim && !typed.empty() ? Value(typed)
                                              : parseEntry(parameter_.type == ParameterType::reals &&
                                                                   parameter_.quantity == Quantity::none
                                                               ? sides
                                                               : typed));
  } catch (const Error& error) {
    showError(error);
  }
}

void Field::present(const Value& value) {
  auto* box = qobject_cast<QComboBox*>(editor_);
  auto* line = box ? box->lineEdit() : qobject_cast<QLineEdit*>(editor_);
  if (value_ == value && line && (line->isModified() || !error_->text().isEmpty())) return;
  if (std::exchange(value_, value) != value) showError({});
  if (box) {
    if (!line && std::ranges::count(choices_, value) == 0) {  // An axis given by its position, say.
      choices_.push_back(value);
      box->addItem(choiceText(value));
    }
    const auto index = std::ranges::find(choices_, value) - choices_.begin();
    box->setCurrentIndex(index < std::ssize(choices_) ? static_cast<int>(index) : -1);
  }
  if (line) line->setText(textOf(value));
  if (auto* check = qobject_cast<QCheckBox*>(editor_)) check->setChecked(value == true);
}

void Field::showError(const std::optional<Error>& error) {
  QString message;
  // The form says already which operation and which parameter this is.
  if (error) message = error->parameter() == name() ? qString(error->reason()) : error->what();
  error_->setText(message);
  form_->setRowVisible(error_, !message.isEmpty());
  setStyleFlag(editor_, "invalid", !message.isEmpty());
}

}  // namespace td
