#pragma once

#include <QScrollArea>

#include "ui/common/session.h"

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
  void build(const QString& heading, const Parameters& rows, const Description* data);

  Session& session_;
  std::vector<std::string> only_;
  Value::List layoutKey_;
  std::int64_t generation_ = 0;
  std::vector<Field*> fields_;
};

}  // namespace td
