// What all reductions share.
#pragma once

#include <algorithm>

#include "engine/ops/common/conventions.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/common/reducer.h"

namespace td {

inline void declareSkipping(Declaration& d, bool& skipNan) {
  d.parameter(skipNan, "skipna", "Skip NaN", "Leave NaN out, where it would otherwise spread.").folded();
}

struct Reducing : Recipe {
  AxesSetting axes;
  bool keepAxes = false;
  bool skipNan = false;
  AxisList reduced;
  double count = 1;  ///< Of the elements that go into each result.

  void declareReduction(Declaration& d, const char* name, const char* title, const char* stepName,
                        const char* description) {
    d.about(name, title, "Compute/Reductions", stepName, description);
    d.parameter(axes, "axis", "Axes", "The axes to reduce. By default all.");
    d.parameter(keepAxes, "keepdims", "Keep axes", "Keep them, at length 1.").folded();
    declareSkipping(d, skipNan);
  }

  void harmonize(Operands& operands) override {
    if (operands.inputs[0].axisOfUnits() >= 0) operands.shareUnitAlong(0, axes.in(operands.inputs[0]));
  }

  Description describe(const Description& input, DType type, bool needsElements = false) {
    reduced = axes.in(input);
    Description output = derivedFrom(input, type);
    raiseUnit(output, input, 1);
    output.axes.clear();
    for (int axis = 0; axis < input.rank(); ++axis) {
      const bool gone = std::ranges::count(reduced, axis) > 0;
      if (gone && needsElements && input.axes[axis].size == 0)
        throw InputError("the shape {} has no elements along axis {}", shapeText(input.shape()), axis);
      if (gone) count *= static_cast<double>(input.axes[axis].size);
      if (!gone || keepAxes)
        output.axes.push_back(gone ? Axis{.name = input.axes[axis].name, .size = 1} : input.axes[axis]);
    }
    return output;
  }

  Plan planFor(Description output, std::function<Array(const Call&, const Reducer&)> reduce) const {
    return {std::move(output), [this, reduce = std::move(reduce)](const Call& call) {
              return asOutputs(call, {reduce(call, Reducer(call, call.arrays[0], reduced, skipNan))});
            }};
  }
};

}  // namespace td
