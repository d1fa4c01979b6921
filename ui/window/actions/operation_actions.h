#pragma once

#include "ui/common/session.h"

class QAction;
class QMenu;
class QMenuBar;

namespace td {

/// A menu entry for each operation in the registry. One click applies it to the selection with its defaults;
/// one that does not fit is disabled, and its tooltip says why.
class OperationActions : public QObject {
  Q_OBJECT

 public:
  OperationActions(Session& session, QMenuBar* menus);

  /// An entry that is always in sight, and so is always kept up to date.
  QAction* toolFor(const std::string& name);
  /// Adds a step on the selection, or says why it does not fit.
  void apply(const Operation& operation);
  /// The device of new steps.
  void setDevice(std::string device);

 private:
  /// Throws the reason why the operation does not fit.
  Step stepFor(const Operation& operation, const std::vector<Output>& chosen,
               const std::string& device) const;
  /// The same on the default device, or on the CPU with the reason why not there.
  std::pair<Step, QString> placedStepFor(const Operation& operation, const std::vector<Output>& chosen) const;
  /// The inputs of each step that a click would add: all that is selected if it takes several, or else each.
  std::vector<std::vector<Output>> targetsOf(const Operation& operation) const;
  void followRegistry();
  void enableThoseThatFit(const QMenu* menu = nullptr);

  Session& session_;
  QMenuBar* menus_;
  std::size_t revision_ = 0;
  std::set<const QMenu*> watched_;
  std::map<const Operation*, QAction*> actions_;
  std::vector<QAction*> tools_;
  std::string device_ = hostDevice;
  bool described_ = false;  ///< Whether the size of the selection was known in the last snapshot.
};

}  // namespace td
