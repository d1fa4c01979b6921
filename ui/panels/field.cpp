#include "ui/panels/field.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QRegularExpression>
#include <QScrollArea>
#include <QSlider>
#include <QToolButton>
#include <QWheelEvent>

#include "engine/base/literal.h"
#include "engine/operation/settings.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

/// The wheel scrolls the form, and never changes a value by accident.
template <class Editor>
class WithoutWheel : public Editor {
 public:
  WithoutWheel() { this->setFocusPolicy(Qt::StrongFocus); }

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

QString resolvedText(const Value& value) {
  if (value.is<double>()) return QString::number(value.real(), 'g', 6);
  return choiceText(value);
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

QGridLayout* newFormIn(QVBoxLayout* page) {
  auto* form = new QGridLayout;  // The QFormLayout of Qt 6.4 lets rows overlap where others are hidden.
  form->setVerticalSpacing(5);
  form->setHorizontalSpacing(12);
  form->setColumnStretch(1, 1);
  page->addLayout(form);
  return form;
}

QLabel* addFormRow(QGridLayout* form, const QString& label, QWidget* editor) {
  const int row = form->rowCount();
  QLabel* text = plainLabel({}, label);
  text->setMinimumHeight(text->sizeHint().height() + 10);
  form->addWidget(text, row, 0, Qt::AlignTop);
  form->addWidget(editor, row, 1);
  return text;
}

QToolButton* addFoldButton(QGridLayout* form, bool& unfolded, const std::function<void()>& follow) {
  auto* button = new QToolButton;
  button->setObjectName("fold");
  button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  button->setIconSize({12, 12});
  const auto show = [button, &unfolded] {
    button->setText(unfolded ? "Fewer settings" : "More settings");
    button->setIcon(icon(unfolded ? "fewer" : "further"));
  };
  show();
  QObject::connect(button, &QToolButton::clicked, button, [show, &unfolded, follow] {
    unfolded = !unfolded;
    show();
    follow();
  });
  form->addWidget(button, form->rowCount(), 0, 1, 2, Qt::AlignLeft);
  return button;
}

Field::Field(Parameter parameter, const Description* input, QGridLayout* form)
    : QObject(form),
      parameter_(std::move(parameter)),
      beside_(new QHBoxLayout),
      cell_(new QVBoxLayout(new QWidget)),
      error_(wrappedLabel("error")),
      label_(addFormRow(form, qString(parameter_.label), cell_->parentWidget())) {
  if (parameter_.type == ParameterType::boolean) {
    auto* box = new QCheckBox;
    connect(box, &QCheckBox::clicked, this, [this](bool checked) { Q_EMIT entered(checked); });
    editor_ = box;
  } else if (!parameter_.choices.empty() || (parameter_.type == ParameterType::axis && input)) {
    addChoices(input);
  } else {
    editor_ = line_ = new QLineEdit;
    line_->setPlaceholderText(parameter_.type != ParameterType::map
                                  ? "auto"
                                  : (name() == "selection" ? "time=0.5:0.6" : "name=value"));
    line_->setMaxLength(std::numeric_limits<int>::max());
    auto* inside = new QHBoxLayout(line_);
    inside->setContentsMargins(0, 0, 7, 0);
    inside->addWidget(unit_ = plainLabel("suffix"), 0, Qt::AlignRight);
    connect(line_, &QLineEdit::textChanged, this, &Field::showUnit);
  }
  if (line_) connect(line_, &QLineEdit::editingFinished, this, [this] { enterText(line_->text()); });
  editor_->setObjectName(qString(name()));
  editor_->setAccessibleName(qString(parameter_.label));
  editor_->setToolTip(plainTip(qString(name() + ": " + parameter_.description)));
  editor_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  editor_->installEventFilter(this);
  cell_->setContentsMargins({});
  cell_->setSpacing(1);
  cell_->addLayout(beside_);
  beside_->addWidget(editor_, 1);
  form->addWidget(error_, form->rowCount(), 0, 1, 2);
  error_->hide();
}

void Field::setHint(const QString& hint) {
  if (line_) line_->setPlaceholderText(hint);
}

void Field::setScope(const Scope& scope) {
  if (slider_ && slider_->isSliderDown()) return;
  scope_ = scope;
  if (scope_.slider && unit_ && !slider_) addSlider();
  if (slider_) slider_->setVisible(scope_.slider.has_value());
  showUnit();
}

void Field::setResolved(const Value& resolved) {
  resolved_ = resolved;
  const bool isAutomatic = value_ == Value() && !resolved.isNone();
  const QString hint = isAutomatic ? "auto: " + resolvedText(resolved) : "auto";
  if (parameter_.type != ParameterType::map) setHint(hint);
  if (auto* box = qobject_cast<QComboBox*>(editor_);
      box && !line_ && !choices_.empty() && choices_[0].isNone())
    box->setItemText(0, hint);
  showUnit();
  if (!slider_ || !scope_.slider || slider_->isSliderDown()) return;
  const Ruler& ruler = *scope_.slider;
  const QSignalBlocker silent(slider_);
  const double whole =
      ruler.logarithmic ? std::floor(std::log2(ruler.range.high)) : ruler.range.high - ruler.range.low;
  slider_->setMaximum(ruler.wholeNumbers ? static_cast<int>(std::min(whole, 200.0)) : 200);
  const double fraction = resolved.isNumber() ? ruler.fractionOf(resolved.real()) : 0;
  const double steps =
      ruler.wholeNumbers && ruler.logarithmic ? std::log2(ruler.range.high) : slider_->maximum();
  slider_->setValue(qRound(std::fmin(std::fmax(fraction, 0), 1) * steps));
}

void Field::addSlider() {
  slider_ = new WithoutWheel<QSlider>;
  slider_->setOrientation(Qt::Horizontal);
  slider_->setObjectName(qString(name() + "Slider"));
  slider_->setAccessibleName(qString(parameter_.label));
  cell_->addWidget(slider_);
  QWidget::setTabOrder(editor_, slider_);
  connect(slider_, &QSlider::valueChanged, this,
          [this] { slider_->isSliderDown() ? Q_EMIT slid(sliderValue()) : Q_EMIT entered(sliderValue()); });
  connect(slider_, &QSlider::sliderReleased, this, &Field::slideEnded);
}

/// Lengths go in powers of two, and other numbers have three digits.
Value Field::sliderValue() const {
  const Ruler ruler = scope_.slider.value_or(Ruler());
  if (ruler.wholeNumbers && ruler.logarithmic) return std::int64_t{1} << slider_->value();
  const double value = ruler.at(static_cast<double>(slider_->value()) / slider_->maximum());
  return plainNumber(ruler.wholeNumbers ? std::round(value) : QString::number(value, 'g', 3).toDouble());
}

void Field::setPicker(Picker picker) {
  const bool hadOne = static_cast<bool>(std::exchange(picker_, std::move(picker)));
  if (hadOne || !picker_) return;
  QToolButton* button = iconButton("further", "Choose " + qString(parameter_.label).toLower(), [] {});
  button->setObjectName(qString(name() + "Picker"));
  button->setIconSize({12, 12});
  connect(button, &QToolButton::clicked, this, [this, button] {
    auto* menu = new QMenu(button);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const Suggestion& each : picker_ ? picker_(value_.value_or(Value())) : std::vector<Suggestion>()) {
      QAction* action =
          menu->addAction(menuText(each.text), this, [this, value = each.value] { Q_EMIT entered(value); });
      action->setCheckable(each.checked.has_value());
      action->setChecked(each.checked.value_or(false));
    }
    menu->popup(button->mapToGlobal(button->rect().bottomLeft()));
  });
  beside_->addWidget(button);
  button->show();
  QWidget::setTabOrder(editor_, button);
}

void Field::addBrowseButton(const std::function<void()>& browse) {
  QToolButton* button = iconButton("open", "Browse…", browse);
  button->setObjectName("browse");
  beside_->addWidget(button);
}

void Field::setShown(bool shown) {
  if (std::exchange(shown_, shown) == shown) return;
  label_->setVisible(shown);
  cell_->parentWidget()->setVisible(shown);
  showRemark(error_->text());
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
  auto* box = new WithoutWheel<QComboBox>;
  for (const Value& choice : choices_) box->addItem(choiceText(choice));
  connect(box, &QComboBox::activated, this, [this](int index) { Q_EMIT entered(Value(choices_.at(index))); });
  if (parameter_.type == ParameterType::any) {
    box->setEditable(true);
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setCompleter(nullptr);
    line_ = box->lineEdit();
  }
  editor_ = box;
}

QString Field::textOf(const Value& value) const {
  const bool verbatim = parameter_.type == ParameterType::text || parameter_.type == ParameterType::path;
  return qString(verbatim && value.is<std::string>() ? value.text() : entryText(value));
}

void Field::enterText(const QString& text) {
  if (value_ && text == textOf(*value_)) return waits_ ? void() : showError({});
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

void Field::present(const Value& value, const WaitingEdits& waiting) {
  const auto held = waiting.find(name());
  const bool waited = std::exchange(waits_, held != waiting.end());
  const Value& shown = waits_ ? held->second.value : value;
  const bool isNews = std::exchange(value_, shown) != shown || waited != waits_;
  if (isNews || !line_ || !(line_->isModified() || !error_->text().isEmpty())) display(shown);
  if (waits_) {
    const std::optional<Error>& reason = held->second.reason;
    const QString running = QFontMetrics(error_->font()).elidedText(choiceText(value), Qt::ElideLeft, 150);
    showRemark((reason ? reasonOf(*reason) + "\n" : "") + "Waiting; it ran with " + running +
               ". Esc goes back.");
  } else if (isNews) {
    showRemark({});
  }
}

void Field::display(const Value& value) {
  if (auto* box = qobject_cast<QComboBox*>(editor_)) {
    if (!line_ && std::ranges::count(choices_, value) == 0) {  // An axis given by its position, say.
      choices_.push_back(value);
      box->addItem(choiceText(value));
    }
    const auto index = std::ranges::find(choices_, value) - choices_.begin();
    box->setCurrentIndex(index < std::ssize(choices_) ? static_cast<int>(index) : -1);
  }
  if (line_) line_->setText(textOf(value));
  if (line_ && !line_->hasFocus() && parameter_.type != ParameterType::path) line_->setCursorPosition(0);
  if (auto* check = qobject_cast<QCheckBox*>(editor_)) {
    check->setChecked(value == true || value.is<Value::List>());
    check->setText(value.is<Value::List>() ? menuText(entryText(value)) : QString());
  }
}

/// Text that has a unit of its own gets what it came to instead, if that is a count.
void Field::showUnit() {
  if (!unit_) return;
  const QString text = line_->text();
  QString unit = qString(scope_.unit);
  if (text.contains(QRegularExpression(R"([^-+.,\d\seE])")))
    unit = parameter_.quantity == Quantity::samples && resolved_.isNumber() && !waits_ && !line_->isModified()
               ? "= " + resolvedText(resolved_)
               : "";
  const QFontMetrics metrics = line_->fontMetrics();
  // A count goes without saying where it would crowd out the number.
  if (unit == "samples" && text.isEmpty() && !resolved_.isNone()) unit.clear();
  unit_->setText(unit);
  line_->setTextMargins(0, 0, metrics.horizontalAdvance(unit), 0);
}

bool Field::eventFilter(QObject* /*watched*/, QEvent* event) {
  const bool differs = !error_->text().isEmpty() || (line_ && line_->isModified());
  if (event->type() != QEvent::KeyPress || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Escape ||
      !differs)
    return false;
  display(value_.value_or(Value()));
  showRemark({});
  Q_EMIT withdrawn();
  return true;
}

/// The form says already which operation and which parameter this is.
QString Field::reasonOf(const Error& error) const {
  return error.parameter() == name() ? qString(error.reason()) : error.what();
}

void Field::showError(const std::optional<Error>& error) {
  showRemark(error ? reasonOf(*error) : QString());
}

void Field::showRemark(const QString& text) {
  error_->setText(text);
  error_->setVisible(shown_ && !text.isEmpty());
  setStyleFlag(editor_, "invalid", !text.isEmpty());
}

}  // namespace td
