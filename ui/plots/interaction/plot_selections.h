#pragma once

#include <QElapsedTimer>

#include "ui/common/session.h"
#include "ui/plots/canvas/annotations.h"

namespace td {

/// What a panel draws, as the things that act on it need to know.
struct Shown {
  Output output;
  Description data;
  ViewPlan plan;
};

/// The steps that cut a range or a rectangle out of a plot's data. While one is dragged, all that depends on
/// it follows; the whole drag is one edit.
class PlotSelections : public QObject {
 public:
  PlotSelections(Session& session, const std::optional<Shown>& shown, QObject* parent);

  std::vector<Annotations::Selection> all() const;
  /// `step` is none for a new selection, which becomes a step at `release`.
  void move(StepId step, const Region& region);
  void release();
  /// Forgets a new selection that is being drawn.
  void abandon() { drag_.reset(); }

 private:
  struct Drag {
    StepId step;
    Region region;
    bool applied = false;
  };

  bool hasCaughtUp(StepId step) const;
  std::optional<Error> apply(Drag& drag);

  Session& session_;
  const std::optional<Shown>& shown_;
  std::optional<Drag> drag_;
  QElapsedTimer sinceApplied_;
};

}  // namespace td
