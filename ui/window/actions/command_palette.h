#pragma once

#include <QLineEdit>

class QMenuBar;

namespace td {

class OperationActions;
class Session;

/// A field that finds and runs any operation or menu entry, by any words of its title or name.
QLineEdit* makeCommandPalette(Session& session, QMenuBar* menus, OperationActions& operations);

}  // namespace td
