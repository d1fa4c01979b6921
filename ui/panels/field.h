#pragma once

#include <QObject>

#include "ui/panels/field_aids.h"
#include "ui/panels/waiting_edits.h"

class QGridLayout;
class QHBoxLayout;
class QLabel;
class QLineEdit;
class QScrollArea;
class QSlider;
class QToolButton;
class QVBoxLayout;
class QWidget;

namespace td {

QVBoxLayout* newFormPage();
/// Puts a page that has been filled in the place of what `area` shows.
void showFormPage(QScrollArea& area, QVBoxLayout* page);
QGridLayout* newFormIn(QVBoxLayout* page);
/// Returns the label.
QLabel* addFormRow(QGridLayout* form, const QString& label, QWidget* editor);
/// The row that shows and hides the folded fields after it. It keeps `unfolded` up to date, and then calls
/// `follow`.
QToolButton* addFoldButton(QGridLayout* form, bool& unfolded, const std::function<void()>& follow);

/// One row of a form: the editor that suits a parameter, and beneath it the reason why a value was refused.
class Field : public QObject {
  Q_OBJECT

 public:
  /// `input` names the choices of an axis parameter.
  Field(Parameter parameter, const Description* input, QGridLayout* form);

  /// What an empty field shows, to say what it takes.
  void setHint(const QString& hint);
  void setScope(const Scope& scope);
  /// What the step's value came to, which an automatic one and one with a unit show.
  void setResolved(const Value& resolved);
  /// Gives it a button with a menu.
  void setPicker(Picker picker);
  void addBrowseButton(const std::function<void()>& browse);

  const Parameter& parameter() const { return parameter_; }
  const std::string& name() const { return parameter_.name; }
  /// Shows the step's value, unless it is unchanged and the user is working on another. One that waits is
  /// shown in its place, and marked.
  void present(const Value& value, const WaitingEdits& waiting = {});
  void showError(const std::optional<Error>& error);
  void setShown(bool shown);

 Q_SIGNALS:
  void entered(const td::Value& value);
  /// The user has taken back a value that was waiting.
  void withdrawn();
  /// While the slider is held, and as it is let go.
  void slid(const td::Value& value);
  void slideEnded();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void addChoices(const Description* input);
  void addSlider();
  Value sliderValue() const;
  void enterText(const QString& text);
  QString textOf(const Value& value) const;
  void display(const Value& value);
  void showUnit();
  QString reasonOf(const Error& error) const;
  void showRemark(const QString& text);

  Parameter parameter_;
  Value::List choices_;
  std::optional<Value> value_;
  Value resolved_;
  Scope scope_;
  Picker picker_;
  bool waits_ = false;
  bool shown_ = true;
  QWidget* editor_ = nullptr;
  QLineEdit* line_ = nullptr;  ///< The editor, or a part of it.
  QLabel* unit_ = nullptr;
  QSlider* slider_ = nullptr;
  QHBoxLayout* beside_;
  QVBoxLayout* cell_;
  QLabel* error_;
  QLabel* label_;
};

}  // namespace td
