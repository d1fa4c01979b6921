#pragma once

// A range or a shape on a plot, as the step that takes it out and back.

#include "engine/workspace/document.h"

namespace td {

struct Region {
  std::optional<Range> x;
  std::optional<Range> y;               ///< Only on an image.
  std::optional<Outline> outline = {};  ///< In place of those, for a step of `region` or `profile`.
  bool operator==(const Region&) const = default;
};

/// Whether it is one of `region` or `profile`.
bool isOutlined(const Step& step);

/// Selects by coordinate where the axes have names, and otherwise by position.
Step selectionStep(Output source, const Description& data, const ViewPlan& plan, const Region& region);

/// The arguments that move `step` to `region`. Its cuts along other axes stay.
Arguments movedSelection(const Step& step, const Description& data, const ViewPlan& plan,
                         const Region& region);

/// What `step` cuts out of `data` along the axes that the plot shows, if it is such a step.
std::optional<Region> selectedRegion(const Step& step, const Description& data, const ViewPlan& plan);

}  // namespace td
