#pragma once

#include <QFileSystemWatcher>

#include "ui/common/session.h"

namespace td {

/// Tells the user when a step's file has changed or gone, or its device is absent, and offers the remedy.
class SourceWatcher : public QObject {
 public:
  SourceWatcher(Session& session, QWidget* window);

 private:
  /// Shows `notice` about `steps` unless it was shown for just those, and withdraws it if there are none.
  void tell(const Steps& steps, const QString& key, const std::function<Notice()>& notice);
  void lookAtSteps();
  void lookAtFiles();
  void reread(const Steps& steps);
  void locate(StepId id, const Step& step);

  Session& session_;
  QWidget* window_;
  std::map<QString, Steps> told_;
  QFileSystemWatcher watch_;
  QTimer soon_{this};
  Errand looking_;
};

}  // namespace td
