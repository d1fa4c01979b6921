#pragma once

#include <QWidget>

#include "ui/common/session.h"

namespace td {

/// Adds a sound input with its waveform, the spectrum of its last second, and its waterfall. It opens the
/// device.
StepId addListener(Workspace& workspace, const Arguments& arguments);

/// Starting and steering live steps. Devices and files are opened by jobs.
class LiveActions : public QObject {
 public:
  LiveActions(Session& session, QWidget* window) : QObject(window), session_(session), window_(window) {}

  void listen();
  void chooseFile();
  void pauseOrResume(StepId source);
  void recordOrEnd(StepId source);
  void freeze(Output output);

  /// The live step that the selection depends on, or else the newest.
  std::optional<StepId> currentSource() const;

 private:
  /// Selects the step that `work` gives.
  void add(const QString& title, std::function<StepId(Workspace&, const Progress&)> work);

  Session& session_;
  QWidget* window_;
};

}  // namespace td
