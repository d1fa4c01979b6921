#pragma once

#include <QWidget>

#include "ui/common/session.h"

namespace td {

/// Shows the session's errors and notices above the plots, without stopping the user.
class Banner : public QWidget {
 public:
  explicit Banner(Session& session);

 private:
  void show(const Notice& notice, bool isError);
  void withdraw(const QString& key);

  std::map<QString, QWidget*> rows_;
  QStringList errors_;
};

}  // namespace td
