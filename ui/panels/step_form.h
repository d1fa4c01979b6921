#pragma once

#include <QScrollArea>

#include "ui/common/session.h"
#include "ui/panels/waiting_edits.h"

class QGridLayout;
class QLabel;
class QPushButton;
class QToolButton;

namespace td {

class DeviceBox;
class ElementList;
class Field;
class OutcomeTable;

/// The selected step's inputs, parameters and device, generated from its declaration, and what it gives.
/// Each change applies at once, or waits for others that it fits with.
class StepForm : public QScrollArea {
  Q_OBJECT

 public:
  explicit StepForm(Session& session);

 private:
  void follow();
  Parameters rowsFor(StepId id, const Step& step) const;
  void build(const Parameters& rows, const Description* input, const Step* step);
  void addDeviceRow(QGridLayout* form);
  void addField(const Parameter& row, const Description* input, QGridLayout* form);
  void present(const Step& step, const Description* input);
  void enter(const std::string& name, const Value& value);
  void slide(const std::string& name, const Value& value);
  void showOutcome();

  Session& session_;
  /// All that decides which fields there are. While it stays the same, so do they, and the focus with them.
  Value::List layoutKey_;
  std::int64_t generation_ = 0;  ///< Of the step, when the fields were filled.
  std::vector<Field*> fields_;
  WaitingEdits waiting_;
  std::shared_ptr<const Step> waitingOn_;  ///< Any other edit of the step ends the wait.
  bool unfolded_ = false;
  DeviceBox* device_ = nullptr;
  ElementList* elements_ = nullptr;
  QLabel* heading_ = nullptr;
  QToolButton* fold_ = nullptr;
  OutcomeTable* outcome_ = nullptr;
  QLabel* warnings_ = nullptr;
  QLabel* error_ = nullptr;
  QPushButton* evidence_ = nullptr;
};

}  // namespace td
