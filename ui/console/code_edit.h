#pragma once

#include <QPlainTextEdit>

#include "ui/console/interpreter.h"

class QCompleter;
class QLabel;

namespace td {

QFont codeFont();

/// A place to type Python, with colours, indentation, completion and call tips.
class CodeEdit : public QPlainTextEdit {
  Q_OBJECT

 public:
  explicit CodeEdit(Interpreter& interpreter);

  /// Whether a list of completions is open, and so has the arrows and Enter.
  bool isCompleting() const;

 Q_SIGNALS:
  /// Ctrl+Enter.
  void runRequested();

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  QString textBeforeCursor() const;
  void breakLine();
  void indent(bool deeper);
  void ask(bool completing);
  void offer(const Interpreter::Suggestions& suggestions);
  void showTip(const QString& text);
  void completeWith(const QString& word);

  Interpreter& interpreter_;
  QCompleter* completer_;
  QLabel* tip_ = nullptr;
};

}  // namespace td
