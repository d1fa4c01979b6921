#pragma once

#include <QFrame>

class QVBoxLayout;

namespace td {

class FileActions;
class LiveActions;

/// What a window without plots offers: Open, the examples and recent files.
class WelcomePage : public QFrame {
  Q_OBJECT

 public:
  WelcomePage(FileActions& files, LiveActions& live);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  FileActions& files_;
  QVBoxLayout* recent_;
};

}  // namespace td
