#pragma once

#include <QFrame>

#include "ui/console/console.h"

namespace td {

/// A longer piece of Python that runs in the console. Its text is kept from one start to the next.
class ScriptEditor : public QFrame {
  Q_OBJECT

 public:
  explicit ScriptEditor(Console& console);

  QString text() const;
  /// Undo brings back what it replaces.
  void setText(const QString& text);

 Q_SIGNALS:
  void openRequested();
  void saveRequested();

 private:
  CodeEdit* editor_;
};

}  // namespace td
