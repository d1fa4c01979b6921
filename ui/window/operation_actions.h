#pragma once

#include "ui/common/session.h"

class QAction;
class QLineEdit;
class QMenuBar;

namespace td {

/// A menu entry for each operation in the registry. One click applies it to the selection with its defaults;
/// one that does not fit is disabled, and its tooltip says why.
class OperationActions : public QObject {
  Q_OBJECT

 public:
  OperationActions(Session& session, QMenuBar* menus);

  QAction* actionFor(const std::string& name) const { return actions_.at(&operationNamed(name)); }
  /// A field that finds an operation by any part of its title or name.
  QLineEdit* makeSearchField();
  /// The device of new steps. Empty means where their inputs are.
  void setDevice(std::string device);

 private:
  /// Throws the reason why the operation does not fit.
  Step stepFor(const Operation& operation) const;
  void apply(const Operation& operation);
  void enableThoseThatFit();

  Session& session_;
  std::map<const Operation*, QAction*> actions_;
  std::string device_;
  bool described_ = false;  ///< Whether the size of the selection was known at the last tick.
};

}  // namespace td
