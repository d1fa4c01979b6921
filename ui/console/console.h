#pragma once

#include <QFrame>

#include "ui/common/session.h"
#include "ui/console/interpreter.h"

class QKeyEvent;
class QLabel;
class QPlainTextEdit;

namespace td {

class CodeEdit;

/// A Python prompt, under a transcript in which each action of the window appears as the line that does it.
class Console : public QFrame {
  Q_OBJECT

 public:
  Console(Session& session, Interpreter& interpreter);

  Interpreter& interpreter() const { return interpreter_; }
  void runFile(const QString& path);
  void runText(const QString& script);

 Q_SIGNALS:
  /// A script has begun, whose output will appear here.
  void started();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  enum class Voice { prompt, code, output, error };

  void follow();
  void append(const QString& text, Voice voice);
  void appendCode(const QString& prompt, const QString& source);
  bool handleKey(const QKeyEvent& key);
  bool isComplete() const;
  void submit();
  void recall(int step);

  Session& session_;
  Interpreter& interpreter_;
  QPlainTextEdit* transcript_;
  QLabel* prompt_;
  CodeEdit* input_;
  bool lineEnded_ = false;
  std::size_t echoed_ = 0;
  QStringList history_;
  qsizetype recalled_ = 0;
  QString draft_;  ///< What was being typed when the history was turned to.
};

}  // namespace td
