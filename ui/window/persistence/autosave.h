#pragma once

#include <QLockFile>

#include "ui/common/errand.h"
#include "ui/common/session.h"

namespace td {

/// Keeps a copy of unsaved work in a folder of the window's own, and offers back what a window that crashed
/// left.
class Autosave : public QObject {
 public:
  /// `confirm` runs its argument once the user has agreed to give up what the window holds.
  Autosave(Session& session, std::function<void(std::function<void()>)> confirm, QObject* parent);

  /// Writes a copy, unless the last is up to date or so recent that copying would take a tenth of the time.
  /// Returns false if it is too soon.
  bool keep();
  /// Deletes the copy.
  void drop();
  /// For a window that closes in good order.
  void end();

 private:
  void offerLeftovers();
  void recover(const QString& folder);

  Session& session_;
  std::function<void(std::function<void()>)> confirm_;
  QString folder_;
  QLockFile lock_;
  std::optional<Document> kept_;
  std::chrono::steady_clock::time_point next_;
  Errand writing_;
};

}  // namespace td
