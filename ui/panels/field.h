#pragma once

#include <QObject>

#include "engine/base/parameter.h"
#include "engine/tensor/tensor.h"

class QFormLayout;
class QLabel;
class QScrollArea;
class QVBoxLayout;
class QWidget;

namespace td {

QVBoxLayout* newFormPage();
/// Puts a page that has been filled in the place of what `area` shows.
void showFormPage(QScrollArea& area, QVBoxLayout* page);
QFormLayout* newFormIn(QVBoxLayout* page);

/// One row of a form: the editor that suits a parameter, and beneath it the reason why a value was refused.
class Field : public QObject {
  Q_OBJECT

 public:
  /// `input` names the choices of an axis parameter.
  Field(Parameter parameter, const Description* input, QFormLayout* form);

  /// What an empty field shows, to say what it takes.
  void setHint(const QString& hint);

  const std::string& name() const { return parameter_.name; }
  /// Shows the step's value, unless it is unchanged and the user is working on another.
  void present(const Value& value);
  void showError(const std::optional<Error>& error);
  /// Greys out a parameter that would have no effect.
  void setApplies(bool applies);

 Q_SIGNALS:
  void entered(const td::Value& value);

 private:
  void addChoices(const Description* input);
  void enterText(const QString& text);
  QString textOf(const Value& value) const;

  Parameter parameter_;
  Value::List choices_;
  std::optional<Value> value_;
  QWidget* editor_ = nullptr;
  QLabel* error_;
  QFormLayout* form_;
};

}  // namespace td
