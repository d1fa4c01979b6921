#pragma once

#include "ui/common/session.h"

namespace td {

/// Pops up the name, unit and spacing of an axis at `place` on the screen. A change applies to all that uses
/// `output`.
void editAxis(Session& session, Output output, int axis, QWidget* parent, QPoint place);

}  // namespace td
