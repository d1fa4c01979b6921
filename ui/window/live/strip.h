#pragma once

#include <QFrame>

class QLabel;
class QToolButton;

namespace td {

/// A line above the plots for something that is going on, with the buttons that steer it.
class Strip : public QFrame {
 public:
  Strip();

  void present(const QString& heading, const QString& detail, bool alerts = false);
  /// It takes no focus from a click, so that Space goes on playing.
  QToolButton* addButton(QAction* action);

 private:
  QLabel* heading_;
  QLabel* detail_;
};

}  // namespace td
