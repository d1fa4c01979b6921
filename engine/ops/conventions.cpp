#include "engine/ops/conventions.h"

#include <algorithm>

#include "engine/base/literal.h"

namespace td {

Parameter axisParameter() {
  return {"axis", "Axis", ParameterType::axis,
          "The axis to work along, by name or position. By default the only long one, else time or "
          "frequency, else "
          "the last."};
}

int signalAxis(const Description& input, const Value& given, Prefer preference) {
  if (!given.isNone()) return input.axisIndex(given);
  if (input.axes.empty()) throw InputError("the input is a scalar, which has no axis");
  using Test = bool (*)(const Axis&);
  std::array<Test, 3> tests{[](const Axis& axis) { return axis.size > 1; },
                            [](const Axis& axis) { return axis.isTime(); },
                            [](const Axis& axis) { return axis.isFrequency(); }};
  if (preference == Prefer::frequency) std::swap(tests[1], tests[2]);
  for (const Test test : tests) {
    if (std::ranges::count_if(input.axes, test) == 1) {
      return static_cast<int>(std::ranges::find_if(input.axes, test) - input.axes.begin());
    }
  }
  return input.rank() - 1;
}

Description derivedFrom(const Description& input, DType type) {
  Description output = input;
  output.type = type;
  std::erase_if(output.attributes,
                [](const auto& entry) { return entry.first != "kind" && entry.first != "carrier"; });
  return output;
}

void appendAxis(Description& description, Axis axis) {
  axis.name = description.unusedAxisName(axis.name);
  description.axes.push_back(std::move(axis));
}

Array Alignment::apply(std::size_t operand, const Array& array) const {
  const AxisList& own = sources.at(operand);
  Layout layout{.shape = {}, .strides = {}, .offset = array.layout().offset};
  int used = 0;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    layout.shape.push_back(axes[index].size);
    layout.strides.push_back(own[index] < 0 || array.extent(own[index]) == 1 ? 0 : array.stride(own[index]));
    used += own[index] < 0 ? 0 : 1;
  }
  for (int axis = used; axis < array.rank(); ++axis) {
    layout.shape.push_back(array.extent(axis));
    layout.strides.push_back(array.stride(axis));
  }
  return {array.storage(), array.type(), layout};
}

Alignment align(const Description& left, const Description& right, std::array<int, 2> coreRanks) {
  const int leftRank = left.rank() - coreRanks[0];
  const int rightRank = right.rank() - coreRanks[1];
  const auto named = [](const Axis& axis) { return !axis.name.empty(); };
  const bool byName = std::ranges::all_of(left.axes, named) && std::ranges::all_of(right.axes, named);

  Alignment alignment;
  auto& [fromLeft, fromRight] = alignment.sources;
  const int length = byName ? leftRank : std::max(leftRank, rightRank);
  for (int index = 0; index < length; ++index) fromLeft.push_back(std::max(index - (length - leftRank), -1));
  fromRight.assign(length, -1);
  for (int axis = 0; axis < rightRank; ++axis) {
    const auto twin = std::ranges::find(left.axes, right.axes[axis].name, &Axis::name) - left.axes.begin();
    if (!byName || twin < leftRank) {
      fromRight[byName ? twin : axis + length - rightRank] = axis;
    } else {
      fromLeft.push_back(-1);
      fromRight.push_back(axis);
    }
  }

  const Axis absent{.size = 1};
  for (std::size_t index = 0; index < fromLeft.size(); ++index) {
    const Axis& first = fromLeft[index] < 0 ? absent : left.axes[fromLeft[index]];
    const Axis& second = fromRight[index] < 0 ? absent : right.axes[fromRight[index]];
    if (first.size != second.size && first.size != 1 && second.size != 1) {
      throw InputError("the shapes {} and {} do not broadcast", shapeText(left.shape()),
                       shapeText(right.shape()));
    }
    const auto marked = [](const Axis& axis) { return axis.isCalibrated() || axis.labels; };
    if (byName && first.size == second.size && marked(first) && marked(second) &&
        !first.hasCoordinatesOf(second)) {
      throw InputError("the operands have different coordinates on axis {}", literal(first.name));
    }
    const bool secondSaysMore = !marked(first) && (marked(second) || !named(first));
    alignment.axes.push_back((first.size == second.size ? secondSaysMore : first.size == 1) ? second : first);
  }
  return alignment;
}

}  // namespace td
