#pragma once

#include "ui/common/session.h"

namespace td {

class Autosave;

/// The .tdesk file behind a window: saving it, opening another, and never dropping unsaved work unasked.
class WorkspaceFile : public QObject {
  Q_OBJECT

 public:
  WorkspaceFile(Session& session, QWidget* window);

  void save(const std::function<void()>& then = {});
  void saveAs(bool embed, const std::function<void()>& then = {});
  void open(const QString& path, const std::function<void()>& then = {});
  void startAfresh();

  bool hasUnsavedWork() const;
  /// Says that the steps as they stand, an example's, are not worth asking about.
  void markDispensable() { dispensable_ = session_.document().steps; }
  /// Runs `then` once there is no unsaved work, or the user has given it up.
  void confirmLeaving(const std::function<void()>& then);
  void close();

 Q_SIGNALS:
  /// The window is to put its layout into the workspace.
  void layoutWanted();
  /// The workspace was replaced, from here or from the console, and has a layout to show.
  void replaced();

 private:
  void write(const QString& path, bool embed, const std::function<void()>& then, bool overwrite = false);
  /// For a file that was saved from elsewhere meanwhile.
  void askWhichToKeep(const QString& path, bool embed, const std::function<void()>& then);
  void follow();

  Session& session_;
  QWidget* window_;
  Autosave* autosave_;
  Steps dispensable_;
  int replacements_ = 0;
  QTimer clock_{this};
};

}  // namespace td
