#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/literal.h"
#include "engine/operation/declaration.h"
#include "engine/operation/shift.h"
#include "engine/ops/common/conventions.h"

namespace td {
namespace {

/// What happens to one axis. Every kind of slicing comes down to a list of these, in the order of the result.
struct Cut {
  enum class Kind { range, single, newAxis } kind = Kind::range;
  std::int64_t start = 0;
  std::int64_t count = 0;
  std::int64_t step = 1;
  /// Instead of those, for a range that lies in pieces.
  std::vector<std::int64_t> positions = {};
};
using Cuts = std::vector<Cut>;

Cuts wholeAxes(const Description& input) {
  Cuts cuts;
  for (const Axis& axis : input.axes) cuts.push_back({.count = axis.size});
  return cuts;
}

/// Python's rule for start:stop:step.
Cut byPosition(const Value::List& bounds, std::int64_t size) {
  const std::int64_t given = bounds[2].isNone() ? 1 : bounds[2].integer();
  if (given == 0) throw InputError("the step of a slice cannot be 0");
  const std::int64_t step = std::clamp(given, -size - 1, size + 1);
  const auto bound = [&](const Value& value, std::int64_t fallback) {
    if (value.isNone()) return fallback;
    if (!value.is<std::int64_t>())
      throw InputError("{} is no position; select by coordinate with sel", briefLiteral(value));
    const std::int64_t position = value.integer() < 0 ? value.integer() + size : value.integer();
    return step > 0 ? std::clamp<std::int64_t>(position, 0, size)
                    : std::clamp<std::int64_t>(position, -1, size - 1);
  };
  const std::int64_t start = bound(bounds[0], step > 0 ? 0 : size - 1);
  const std::int64_t distance = (bound(bounds[1], step > 0 ? size : -1) - start) * (step > 0 ? 1 : -1);
  return {.start = start, .count = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0, .step = step};
}

Cut atPositions(std::vector<std::int64_t> positions) {
  return {.count = std::ssize(positions), .positions = std::move(positions)};
}

std::int64_t positionIn(const Description& input, int axis, const Value& item) {
  const std::int64_t size = input.axes[axis].size;
  if (item.is<std::string>()) return input.axes[axis].indexOfLabel(item.text());
  if (item.integer() < -size || item.integer() >= size) {
    throw InputError("index {} is outside axis {}, of length {}", item.integer(),
                     literal(input.axisReference(axis)), size);
  }
  return (item.integer() + size) % size;
}

/// Positions or labels, or a truth for each element.
Cut byList(const Description& input, int axis, const Value::List& items) {
  const bool isMask = !items.empty() && items[0].is<bool>();
  if (isMask && std::ssize(items) != input.axes[axis].size)
    throw InputError("a mask of {} does not fit axis {}, of length {}", items.size(),
                     literal(input.axisReference(axis)), input.axes[axis].size);
  std::vector<std::int64_t> positions;
  for (std::int64_t index = 0; index < std::ssize(items); ++index) {
    if (!isMask || items[index].boolean())
      positions.push_back(isMask ? index : positionIn(input, axis, items[index]));
  }
  return atPositions(std::move(positions));
}

Cuts indexCuts(const Description& input, Value::List items) {
  const auto ellipses = std::ranges::count(items, Value(Value::Ellipsis{}));
  const auto used = std::ssize(items) - ellipses - std::ranges::count(items, Value());
  if (ellipses > 1) throw InputError("an index can have only one ellipsis");
  if (used > input.rank())
    throw InputError("{} indices are too many for the shape {}", used, shapeText(input.shape()));
  if (std::ranges::count_if(items, &Value::is<Value::List>) > 1)
    throw InputError("an index can have only one list; choose along one axis after another");
  if (ellipses == 0) items.emplace_back(Value::Ellipsis{});

  Cuts cuts;
  int axis = 0;
  for (const Value& item : items) {
    if (item.isNone()) {
      cuts.push_back({.kind = Cut::Kind::newAxis});
    } else if (item.is<Value::Ellipsis>()) {
      for (auto left = input.rank() - used; left > 0; --left)
        cuts.push_back({.count = input.axes[axis++].size});
    } else if (item.is<Value::Slice>()) {
      cuts.push_back(byPosition(item.slice().bounds, input.axes[axis++].size));
    } else if (item.is<std::int64_t>() || item.is<std::string>()) {
      cuts.push_back({.kind = Cut::Kind::single, .start = positionIn(input, axis++, item)});
    } else if (item.is<Value::List>()) {
      cuts.push_back(byList(input, axis++, item.list()));
    } else {
      throw InputError("an index holds whole numbers, labels, slices, a list, None and ..., not {}",
                       briefLiteral(item));
    }
  }
  return cuts;
}

double coordinateOf(const Axis& axis, const Value& value) {
  const double coordinate = axis.coordinateFrom(value);
  if (std::isnan(coordinate)) throw InputError("NaN is no coordinate");
  return coordinate;
}

/// Text is a label wherever it can be, and otherwise a coordinate with its unit.
std::int64_t positionOf(const Axis& axis, const Value& wanted) {
  const bool isLabel =
      wanted.is<std::string>() &&
      (axis.unit.empty() || (axis.labels && std::ranges::count(*axis.labels, wanted.text()) > 0));
  return isLabel ? axis.indexOfLabel(wanted.text()) : axis.nearest(coordinateOf(axis, wanted));
}

/// The elements from `start` up to, but not including, `stop`.
Cut byCoordinates(const Axis& axis, const Value::List& bounds) {
  if (!bounds[2].isNone()) throw InputError("a range of coordinates takes no step");
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double start = bounds[0].isNone() ? -infinity : coordinateOf(axis, bounds[0]);
  const double stop = bounds[1].isNone() ? infinity : coordinateOf(axis, bounds[1]);
  if (axis.size == 0) return {};
  const int direction = axis.direction();
  const bool downwards = start > stop && direction < 0;

  // A bound that equals a coordinate but for rounding counts as equal, so both move back by a little.
  const double last = axis.coordinate(axis.size - 1);
  const double slack = 1e-9 * std::abs(last - axis.coordinate(0)) / static_cast<double>(axis.size) +
                       1e-15 * std::max(std::abs(last), std::abs(axis.coordinate(0))) +
                       std::numeric_limits<double>::min();
  const double low = downwards ? stop + slack : start - slack;
  const double high = downwards ? start + slack : stop - slack;
  if (direction != 0) {
    const std::int64_t first = axis.countBefore(direction > 0 ? low : high);
    return {.start = first,
            .count = std::max<std::int64_t>(axis.countBefore(direction > 0 ? high : low) - first, 0)};
  }

  std::vector<std::int64_t> positions;
  for (std::int64_t index = 0; index < axis.size; ++index) {
    if (axis.coordinate(index) >= low && axis.coordinate(index) < high) positions.push_back(index);
  }
  const std::int64_t count = std::ssize(positions);
  if (count == 0) return {};
  if (positions.back() - positions.front() + 1 == count) return {.start = positions.front(), .count = count};
  std::ranges::stable_sort(positions, {}, [&](std::int64_t index) { return axis.coordinate(index); });
  return atPositions(std::move(positions));
}

Cuts selectionCuts(const Description& input, const Value::Map& selection) {
  Cuts cuts = wholeAxes(input);
  for (const auto& [name, wanted] : selection) {
    const int index = input.axisIndex(name);
    const Axis& axis = input.axes[index];
    if (wanted.is<Value::Slice>()) {
      cuts[index] = byCoordinates(axis, wanted.slice().bounds);
    } else if (wanted.is<Value::List>()) {
      std::vector<std::int64_t> positions;
      for (const Value& each : axis.size > 0 ? wanted.list() : Value::List())
        positions.push_back(positionOf(axis, each));
      cuts[index] = atPositions(std::move(positions));
    } else if (axis.size > 0) {
      cuts[index] = {.kind = Cut::Kind::single, .start = positionOf(axis, wanted), .count = 1};
    }
    if (cuts[index].count == 0)
      throw InputError("{} selects nothing of {}", entryText(wanted), summaryText(axis));
  }
  return cuts;
}

Rearrangement piecesOf(int axis, const std::vector<std::int64_t>& positions) {
  Rearrangement pieces{axis, std::ssize(positions), {}};
  for (std::int64_t index = 0; index < pieces.length; ++index) {
    if (index == 0 || positions[index] != positions[index - 1] + 1)
      pieces.runs.push_back({positions[index], index, 0});
    ++pieces.runs.back().count;
  }
  return pieces;
}

Plan cutting(const Description& input, Cuts cuts) {
  Description output = input;
  output.axes.clear();
  auto along = input.axes.begin();
  for (const Cut& cut : cuts) {
    if (cut.kind == Cut::Kind::range)
      output.axes.push_back(cut.positions.empty() ? along->sliced(cut.start, cut.count, cut.step)
                                                  : along->picked(cut.positions));
    if (cut.kind == Cut::Kind::single && along->units) output.unit = along->units->at(cut.start);
    cut.kind == Cut::Kind::newAxis ? output.axes.push_back({.size = 1}) : std::advance(along, 1);
  }
  return {std::move(output), [cuts = std::move(cuts)](const Call& call) {
            Array view = call.arrays[0];
            int axis = 0;
            std::vector<Rearrangement> pieces;
            for (const Cut& cut : cuts) {
              if (!cut.positions.empty()) {
                pieces.push_back(piecesOf(axis++, cut.positions));
                continue;
              }
              switch (cut.kind) {
                case Cut::Kind::range: view = view.sliced(axis++, cut.start, cut.count, cut.step); break;
                case Cut::Kind::single: view = view.selected(axis, cut.start); break;
                case Cut::Kind::newAxis: view = view.withNewAxis(axis++); break;
              }
            }
            if (!pieces.empty()) view = rearranged(call.backend, view, view.type(), pieces, call.progress);
            return view;
          }};
}

void declareCutting(Declaration& d, const char* name, const char* title, const char* description) {
  d.about(name, title, "Compute", "part", description);
  d.returnsViews();
}

struct Select : Recipe {
  Value::Map selection;

  void declare(Declaration& d) override {
    declareCutting(
        d, "sel", "Select by coordinate",
        "The part within half-open ranges of coordinates. A single coordinate or label drops its axis.");
    d.alsoCalled({"crop", "region of interest", "ROI", "trim"});
    d.parameter(selection, "selection", "Selection",
                "For each axis a range, a coordinate, a label or a list of those two, such as time=10 ms:20 "
                "ms, channel=1.");
  }
  Plan plan(const Request& request) override {
    return cutting(request.inputs[0], selectionCuts(request.inputs[0], selection));
  }
};

/// The nearest will do for one that is selected, but not for one that is lost.
std::int64_t positionToDrop(const Axis& axis, const Value& wanted) {
  if (axis.size == 0) throw InputError("there is nothing to drop");
  const std::int64_t position = positionOf(axis, wanted);
  if (wanted.is<std::string>() && (axis.unit.empty() || axis.labels)) return position;
  const std::int64_t neighbour = position > 0 ? position - 1 : std::min<std::int64_t>(1, axis.size - 1);
  const double own = axis.coordinate(position);
  if (std::abs(coordinateOf(axis, wanted) - own) > std::abs(axis.coordinate(neighbour) - own) / 4)
    throw InputError("{} is no element of {}", entryText(wanted), summaryText(axis));
  return position;
}

struct Drop : Recipe {
  Value::Map selection;

  void declare(Declaration& d) override {
    d.about(
        "drop", "Leave out", "Compute", "kept",
        "All but some labels, coordinates or ranges. Elements that were only numbered keep their numbers.");
    d.returnsViews();
    d.alsoCalled({"exclude samples", "remove outliers", "delete"});
    d.parameter(selection, "selection", "Leave out",
                "For each axis a label, a coordinate, a range or a list of those, such as sample=(a, b).");
  }

  Plan plan(const Request& request) override {
    Description input = request.inputs[0];
    Cuts cuts = wholeAxes(input);
    for (const auto& [name, wanted] : selection) {
      const int index = input.axisForKey(name);
      Axis& axis = input.axes[index];
      std::vector<bool> dropped(axis.size);
      for (const Value& each : wanted.is<Value::List>() ? wanted.list() : Value::List(1, wanted)) {
        const Cut cut = each.is<Value::Slice>() ? byCoordinates(axis, each.slice().bounds)
                                                : Cut{.start = positionToDrop(axis, each), .count = 1};
        for (std::int64_t place = 0; place < cut.count; ++place)
          dropped[cut.positions.empty() ? cut.start + place : cut.positions[place]] = true;
      }
      std::vector<std::int64_t> kept;
      for (std::int64_t position = 0; position < axis.size; ++position) {
        if (!dropped[position]) kept.push_back(position);
      }
      if (kept.empty()) throw InputError("{} leaves nothing of {}", entryText(wanted), summaryText(axis));
      if (std::ssize(kept) == axis.size) continue;
      if (!axis.isMarked()) axis.uneven = std::make_shared<UnevenCoordinates>(axis.coordinates());
      cuts[index] = atPositions(std::move(kept));
    }
    return cutting(input, cuts);
  }
};

struct SliceByPosition : Recipe {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
  AxisSetting axis;

  void declare(Declaration& d) override {
    declareCutting(d, "slice", "Slice by position",
                   "The elements start:stop:step along one axis. Negative positions count from the end.");
    d.parameter(start, "start", "Start", "The first position.").in(Quantity::position);
    d.parameter(stop, "stop", "Stop", "The position after the last.").in(Quantity::position);
    d.parameter(step, "step", "Step", "The distance between the positions that are kept.")
        .in(Quantity::samples);
    declareAxis(d, axis);
  }

  Plan plan(const Request& request) override {
    Cuts cuts = wholeAxes(request.inputs[0]);
    Cut& cut = cuts[axis.in(request.inputs[0])];
    cut = byPosition({start ? Value(*start) : Value(), stop ? Value(*stop) : Value(), step}, cut.count);
    return cutting(request.inputs[0], cuts);
  }
};

struct Indexing : Recipe {
  Value::List index = Value::List(1, Value::Ellipsis{});

  void declare(Declaration& d) override {
    declareCutting(d, "getitem", "Index",
                   "NumPy's basic indexing, with labels and one list, which is also written x[index].");
    d.parameter(index, "index", "Index",
                "Whole numbers, labels, slices, a list, None and ..., such as 0:100, 2.");
  }
  Plan plan(const Request& request) override {
    return cutting(request.inputs[0], indexCuts(request.inputs[0], index));
  }
};

const Family slicing(200, [](OperationRegistry& registry) {
  registry.add(operationOf<Select>());
  registry.add(operationOf<Drop>());
  registry.add(operationOf<SliceByPosition>());
  registry.add(operationOf<Indexing>());
});

}  // namespace
}  // namespace td
