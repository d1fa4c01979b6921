#pragma once

#include <QScrollArea>

#include "ui/common/session.h"

class QFormLayout;
class QLabel;
class QPushButton;

namespace td {

class DeviceBox;
class Field;

/// The selected step's inputs, parameters and device, generated from its declaration, and what it gives.
/// Each change applies at once.
class StepForm : public QScrollArea {
  Q_OBJECT

 public:
  explicit StepForm(Session& session);

 private:
  void follow();
  Parameters rowsFor(StepId id, const Step& step) const;
  void build(const Parameters& rows, const Description* input, const Step* step);
  void addDeviceRow(QFormLayout* form);
  void enter(Field* field, const Value& value);
  void showOutcome();

  Session& session_;
  /// All that decides which fields there are. While it stays the same, so do they, and the focus with them.
  Value::List layoutKey_;
  std::int64_t generation_ = 0;  ///< Of the step, when the fields were filled.
  std::vector<Field*> fields_;
  DeviceBox* device_ = nullptr;
  QLabel* heading_ = nullptr;
  QLabel* outcome_ = nullptr;
  QLabel* warnings_ = nullptr;
  QLabel* error_ = nullptr;
  QPushButton* evidence_ = nullptr;
};

}  // namespace td
