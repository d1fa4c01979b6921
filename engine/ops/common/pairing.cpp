#include "engine/ops/common/pairing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/tensor/default_axis.h"

namespace td {
namespace {

using Axes = std::span<const Axis>;

bool isNamed(const Axis& axis) {
  return !axis.name.empty();
}

/// The frequencies of a signal without a rate only count the bins.
bool countsBins(const Axis& axis) {
  return axis.origin && !axis.madeByInverse && !axis.origin->isCalibrated() && !axis.uneven;
}

bool agree(const Axis& first, const Axis& second) {
  if (!first.isMarked() || !second.isMarked()) return true;
  if (countsBins(first) == countsBins(second)) return first.hasCoordinatesOf(second);
  Axis counting = countsBins(first) ? first : second;
  const Axis& calibrated = countsBins(first) ? second : first;
  if (counting.hasCoordinatesOf(calibrated)) return true;
  const double scale = std::abs(calibrated.spacing / counting.spacing);
  counting.unit = calibrated.unit;
  counting.base *= scale;
  counting.spacing *= scale;
  return calibrated.origin && counting.hasCoordinatesOf(calibrated);
}

[[noreturn]] void refuse(const Axis& first, const Axis& second) {
  const std::string name = isNamed(first) || isNamed(second)
                               ? "axis " + literal(isNamed(first) ? first.name : second.name)
                               : "an axis without a name";
  if (first.labels && second.labels) {
    throw InputError(
        "the operands have different labels on {}: {}, against {}; gather or calibrate can match them", name,
        alternatives(*first.labels, " and "), alternatives(*second.labels, " and "));
  }
  throw InputError(
      "the operands have different coordinates on {} ({}; {}); interp or calibrate can match them", name,
      summaryText(first), summaryText(second));
}

/// The only axis along which something is sampled in time or down a table, or in hertz.
int soleAxis(Axes axes, bool inHertz) {
  const auto fits = [&](const Axis& axis) {
    return inHertz ? axis.unit.inHertz().has_value() : axis.isTime() || roleOf(axis) == Role::row;
  };
  return std::ranges::count_if(axes, fits) == 1
             ? static_cast<int>(std::ranges::find_if(axes, fits) - axes.begin())
             : -1;
}

/// For each of `axes`, the place of its namesake in `frame`, or −1. Time is time under any name.
AxisList namesakes(Axes frame, Axes axes) {
  AxisList places(axes.size(), -1);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const auto found = std::ranges::find(frame, axes[index].name, &Axis::name);
    if (isNamed(axes[index]) && found != frame.end()) places[index] = static_cast<int>(found - frame.begin());
  }
  for (const bool inHertz : {false, true}) {
    if (std::ranges::count(places, -1) == 0) break;
    const int own = soleAxis(axes, inHertz);
    const int place = own < 0 || places[own] >= 0 ? -1 : soleAxis(frame, inHertz);
    if (place >= 0 && std::ranges::count(places, place) == 0) places[own] = place;
  }
  return places;
}

/// Gives those without a place the free ones, from the last backwards.
void placeTheRest(AxisList& places, int count) {
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    if (*place >= 0) continue;
    while (std::ranges::count(places, --count) > 0) continue;
    *place = count;
  }
}

/// Whether `frame` is an N×1 column, as MATLAB keeps a signal, and `axes` are those of N samples.
bool isColumnFor(Axes frame, Axes axes) {
  return frame.size() == 2 && axes.size() == 1 && frame[1].size == 1 && axes[0].size > 1 &&
         frame[0].size == axes[0].size && !(isNamed(frame[0]) && isNamed(axes[0]) && !isNamed(frame[1]));
}

/// Whether one was read as a column of N values and the other as a row, and they still lie so.
bool areCrossedVectors(const Description& x, const Description& y) {
  const Value& first = lookUp(x.attributes, "vector");
  const Value& second = lookUp(y.attributes, "vector");
  return !first.isNone() && !second.isNone() && first != second && x.rank() == 2 &&
         (x.axes[0].size == 1) != (x.axes[1].size == 1) && y.shape() == Shape{x.axes[1].size, x.axes[0].size};
}

}  // namespace

Axis paired(const Axis& first, const Axis& second) {
  if (!agree(first, second)) refuse(first, second);
  // The choice does not depend on which comes first.
  const auto says = [](const Axis& axis) {
    const bool placed = axis.origin && axis.origin->isCalibrated() && axis.origin->size > 0;
    return std::tuple(axis.isCalibrated(), !countsBins(axis) && !axis.unit.empty(), axis.origin != nullptr,
                      axis.centered, placed ? std::abs(axis.origin->coordinate(0)) : -1, axis.norm);
  };
  const bool secondSaysMore = says(second) > says(first);
  Axis merged = secondSaysMore ? second : first;
  const Axis& other = secondSaysMore ? first : second;
  if (!isNamed(merged) || (isNamed(other) && says(other) == says(merged) && other.name < merged.name))
    merged.name = other.name;
  if (!merged.labels) merged.labels = other.labels;
  if (!merged.units) merged.units = other.units;
  if ((other.origin || other.norm != Norm::backward) && other.norm != merged.norm) merged.norm = Norm::mixed;
  return merged;
}

void requireSameCarrier(const Description& x, const Description& y) {
  if (!isComplex(x.type) || !isComplex(y.type)) return;
  const Value& first = lookUp(x.attributes, "carrier");
  const Value& second = lookUp(y.attributes, "carrier");
  if (first.isNumber() && second.isNumber() && first.real() != second.real()) {
    throw InputError(
        "the carriers differ, {:.12g} Hz and {:.12g} Hz, so the signals cover different frequencies",
        first.real(), second.real());
  }
}

AxisList orderLike(const Description& model, const Description& other) {
  AxisList order(other.axes.size());
  std::iota(order.begin(), order.end(), 0);
  if (model.rank() != other.rank()) return order;
  AxisList places = namesakes(model.axes, other.axes);
  placeTheRest(places, model.rank());
  for (int axis = 0; axis < other.rank(); ++axis) order[places[axis]] = axis;
  return order;
}

Description permuted(Description description, const AxisList& order) {
  const std::vector<Axis> all = std::exchange(description.axes, {});
  for (const int axis : order) description.axes.push_back(all[axis]);
  return description;
}

Array Alignment::placed(std::size_t operand, const Array& array) const {
  const AxisList& own = places.at(operand);
  Layout layout{
      .shape = Shape(axes.size(), 1), .strides = Shape(axes.size()), .offset = array.layout().offset};
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (axis >= std::ssize(own)) {
      layout.shape.push_back(array.extent(axis));
      layout.strides.push_back(array.stride(axis));
    } else if (array.extent(axis) != 1) {
      layout.shape[own[axis]] = array.extent(axis);
      layout.strides[own[axis]] = array.stride(axis);
    }
  }
  return {array.storage(), array.type(), std::move(layout)};
}

Array Alignment::apply(std::size_t operand, const Array& array) const {
  const Array own = placed(operand, array);
  Shape shape = own.shape();
  std::ranges::transform(axes, shape.begin(), &Axis::size);
  return own.broadcastTo(shape);
}

Alignment align(const std::vector<Description>& operands, int coreRank) {
  const auto leading = [&](const Description& operand) {
    return Axes(operand.axes).first(std::max(operand.rank() - coreRank, 0));
  };
  const Description& leader =
      *std::ranges::max_element(operands, {}, [&](const Description& each) { return leading(each).size(); });
  Alignment alignment{.axes = {leading(leader).begin(), leading(leader).end()}, .places = {}};
  std::vector<Axis>& frame = alignment.axes;
  alignment.places.reserve(operands.size());
  for (const Description& operand : operands) {
    const Axes axes = leading(operand);
    if (&operand == &leader) {
      AxisList& places = alignment.places.emplace_back(axes.size());
      std::iota(places.begin(), places.end(), 0);
      continue;
    }
    AxisList& places = alignment.places.emplace_back(namesakes(frame, axes));
    if (coreRank == 0 && isColumnFor(frame, axes) && places[0] < 0) {
      // Between bare arrays this is NumPy's way to ask for all pairs, unless the column is MATLAB's.
      if (!isBare(leader) || !isBare(operand)) {
        places[0] = 0;
      } else if (leader.attributes.contains("vector")) {
        throw InputError(
            "a column of {0}×1 and {0} values would make {0}×{0}; take [:, 0] of the column to pair them, or "
            "[None, :] of the values for that square",
            axes[0].size);
      }
    }
    if (!std::ranges::all_of(frame, isNamed) || !std::ranges::all_of(axes, isNamed))
      placeTheRest(places, static_cast<int>(frame.size()));
    if (coreRank == 0 && areCrossedVectors(leader, operand) && places[0] == 0)
      throw InputError(
          "a column and a row of {0} values would make {0}×{0}; transpose one to pair them, or use outer",
          elementCount(leader.shape()));

    for (std::size_t index = 0; index < axes.size(); ++index) {
      const Axis& axis = axes[index];
      if (places[index] < 0) {
        places[index] = static_cast<int>(frame.size());
        frame.push_back(axis);
      } else if (Axis& known = frame[places[index]]; known.size == axis.size) {
        known = paired(known, axis);
      } else if (known.size == 1) {
        known = axis;
      } else if (axis.size != 1) {
        std::vector<std::string> shapes(operands.size());
        std::ranges::transform(operands, shapes.begin(),
                               [](const Description& each) { return shapeText(each.shape()); });
        throw InputError("the shapes {} do not broadcast", alternatives(shapes, " and "));
      }
    }
  }
  return alignment;
}

}  // namespace td
