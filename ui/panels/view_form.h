#pragma once

#include <QScrollArea>

#include "ui/common/session.h"
#include "ui/panels/waiting_edits.h"

class QToolButton;

namespace td {

class Field;

/// Every option of the current plot that bears on its kind, generated from their declaration.
class ViewForm : public QScrollArea {
  Q_OBJECT

 public:
  /// With `only`, just those options, in that order.
  explicit ViewForm(Session& session, std::vector<std::string> only = {});

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void follow();
  void enter(const std::string& name, const Value& value);
  void build(const QString& heading, const Parameters& rows, const Description* data);

  Session& session_;
  std::vector<std::string> only_;
  Value::List layoutKey_;
  std::int64_t generation_ = 0;
  std::vector<Field*> fields_;
  QToolButton* fold_ = nullptr;
  WaitingEdits waiting_;
  std::shared_ptr<const View> waitingOn_;  ///< Any other edit of the view ends the wait.
  bool unfolded_ = false;
};

}  // namespace td
