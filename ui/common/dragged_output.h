#pragma once

#include <QMimeData>

#include "engine/workspace/step.h"

namespace td {

/// A step on its way from the tree to a plot. It means nothing to another program.
class DraggedOutput : public QMimeData {
 public:
  explicit DraggedOutput(Output dragged) : output(dragged) { setData("application/x-tensordesk-step", "1"); }

  const Output output;
};

inline std::optional<Output> draggedOutput(const QMimeData& data) {
  const auto* dragged = dynamic_cast<const DraggedOutput*>(&data);
  return dragged ? std::optional(dragged->output) : std::nullopt;
}

}  // namespace td
