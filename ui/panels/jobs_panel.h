#pragma once

#include <QTreeWidget>

#include "ui/common/session.h"

namespace td {

/// Running and recent jobs, newest first. Each unfinished one has its progress and a Cancel button.
class JobsPanel : public QTreeWidget {
  Q_OBJECT

 public:
  explicit JobsPanel(Session& session);

 private:
  void follow();
  QTreeWidgetItem* addRow(const std::shared_ptr<Job>& job);

  Session& session_;
  std::map<std::shared_ptr<Job>, QTreeWidgetItem*> rows_;
};

}  // namespace td
