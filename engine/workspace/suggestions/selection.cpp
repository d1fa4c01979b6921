#include "engine/workspace/suggestions/selection.h"

#include <algorithm>

namespace td {
namespace {

using Side = std::optional<Range> Region::*;

std::vector<std::pair<int, Side>> sidesOf(const ViewPlan& plan) {
  std::vector<std::pair<int, Side>> sides;
  if (plan.x >= 0 && plan.kind->coordinateAxes > 0) sides.emplace_back(plan.x, &Region::x);
  if (plan.kind->coordinateAxes > 1) sides.emplace_back(plan.y, &Region::y);
  return sides;
}

Value sliceOf(Value start, Value stop) {
  return Value::Slice{{std::move(start), std::move(stop), {}}};
}

Value positionsIn(const Axis& axis, const Range& range) {
  if (axis.direction() == 0)
    throw InputError(
        "this axis is not in order, so it cannot be cut by position; fftshift orders a spectrum");
  const auto [first, end] = std::minmax({axis.countBefore(range.low), axis.countBefore(range.high)});
  if (first == end) throw InputError("the selection holds no sample");
  return sliceOf(first, end);
}

std::optional<Range> coveredBy(const Axis& axis, const Value& cut, bool byPosition) {
  if (!cut.is<Value::Slice>() || axis.size < 1) return std::nullopt;
  const Value::List& bounds = cut.slice().bounds;
  const auto isPlace = [&](const Value& bound) { return !refusalOf([&] { axis.coordinateFrom(bound); }); };
  if (!isPlace(bounds[0]) || !isPlace(bounds[1]) || !bounds[2].isNone()) return std::nullopt;
  const auto edge = [&](const Value& bound) {
    if (!byPosition || !bound.is<std::int64_t>()) return axis.coordinateFrom(bound);
    // Half way to the sample before, which is where its cell begins.
    const std::int64_t given = bound.integer();
    const std::int64_t place = std::clamp<std::int64_t>(given < 0 ? given + axis.size : given, 0, axis.size);
    return (axis.coordinate(std::max<std::int64_t>(place - 1, 0)) +
            axis.coordinate(std::min(place, axis.size - 1))) /
               2 +
           (place == 0 ? -axis.spacing / 2 : (place == axis.size ? axis.spacing / 2 : 0));
  };
  const auto [low, high] = std::minmax({edge(bounds[0]), edge(bounds[1])});
  return Range{low, high};
}

/// The entries of an index, if each stands for one axis.
Value::List plainIndex(const Step& step, int rank) {
  const Value& given = lookUp(step.arguments, "index");
  Value::List index = given.isNone() ? Value::List() : given.list();
  const auto standsForOne = [](const Value& item) {
    return item.is<Value::Slice>() || item.is<std::int64_t>();
  };
  if (!std::ranges::all_of(index, standsForOne)) index.clear();
  index.resize(rank, sliceOf({}, {}));
  return index;
}

Value::Map selectionOf(const Step& step) {
  const Value& given = lookUp(step.arguments, "selection");
  return given.isNone() ? Value::Map() : given.map();
}

Step outlineStep(Output source, const Description& data, const ViewPlan& plan, Form form) {
  Step step{.name = {},
            .operation = &operationNamed(form == Form::profile ? "profile" : "region"),
            .inputs = {source},
            .arguments = {{"axes", Value::List{data.axisReference(plan.x), data.axisReference(plan.y)}}}};
  if (form == Form::profile) return step;
  step.arguments["shape"] = nameOf(form);
  // On a spectrum, a region is meant as a filter.
  if (isComplex(data.type)) step.arguments["gives"] = "inside";
  return step;
}

std::optional<Outline> outlineOf(const Step& step, const Description& data, const ViewPlan& plan) {
  Outline outline{Form::profile};
  for (const Form form : {Form::rectangle, Form::ellipse, Form::polygon}) {
    const Value& shape = lookUp(step.arguments, "shape");
    if (step.operation->name == "region" && (shape.isNone() ? "rectangle" : shape.text()) == nameOf(form))
      outline.form = form;
  }
  const std::optional<Error> misfit = refusalOf([&] {
    const Arguments resolved = infer(*step.operation, {data}, step.arguments, hostDevice).arguments;
    const AxisList axes = data.axisIndices(resolved.at("axes"));
    const std::size_t across = axes[0] == plan.x ? 0 : 1;
    if (axes[across] != plan.x || axes[1 - across] != plan.y) return;
    for (const Value& point : resolved.at("points").list()) {
      outline.x.push_back(data.axes[plan.x].coordinateFrom(point.list()[across]));
      outline.y.push_back(data.axes[plan.y].coordinateFrom(point.list()[1 - across]));
    }
  });
  return misfit || outline.x.empty() ? std::nullopt : std::optional(outline);
}

}  // namespace

bool isOutlined(const Step& step) {
  return step.operation && !step.operation->isExternal &&
         (step.operation->name == "region" || step.operation->name == "profile");
}

Step selectionStep(Output source, const Description& data, const ViewPlan& plan, const Region& region) {
  const bool named = std::ranges::none_of(
      sidesOf(plan), [&](const auto& side) { return data.axes[side.first].name.empty(); });
  Step step{.name = {}, .operation = &operationNamed(named ? "sel" : "getitem"), .inputs = {source}};
  if (region.outline) step = outlineStep(source, data, plan, region.outline->form);
  step.arguments = overlaid(step.arguments, movedSelection(step, data, plan, region));
  return step;
}

Arguments movedSelection(const Step& step, const Description& data, const ViewPlan& plan,
                         const Region& region) {
  if (const std::optional<Outline>& outline = region.outline) {
    Value::List points;
    for (std::size_t index = 0; index < outline->x.size(); ++index)
      points.emplace_back(Value::List{outline->x[index], outline->y[index]});
    Arguments moved{{"points", points}};
    const Value axes = Value::List{data.axisReference(plan.x), data.axisReference(plan.y)};
    if (lookUp(step.arguments, "axes") != axes) moved["axes"] = axes;
    return moved;
  }
  Value::Map selection = selectionOf(step);
  Value::List index = plainIndex(step, data.rank());
  const bool byPosition = step.operation->name == "getitem";
  for (const auto& [axis, side] : sidesOf(plan)) {
    const std::optional<Range>& range = region.*side;
    if (range && byPosition) index[axis] = positionsIn(data.axes[axis], *range);
    if (range && !byPosition) selection[data.axes[axis].name] = sliceOf(range->low, range->high);
  }
  return byPosition ? Arguments{{"index", index}} : Arguments{{"selection", selection}};
}

std::optional<Region> selectedRegion(const Step& step, const Description& data, const ViewPlan& plan) {
  if (isOutlined(step)) {
    const std::optional<Outline> outline =
        plan.kind->coordinateAxes > 1 ? outlineOf(step, data, plan) : std::nullopt;
    return outline ? std::optional(Region{{}, {}, outline}) : std::nullopt;
  }
  const bool byPosition = step.operation && step.operation->name == "getitem";
  if (!byPosition && (!step.operation || step.operation->name != "sel")) return std::nullopt;
  Region region;
  for (const auto& [axis, side] : sidesOf(plan)) {
    const Value cut =
        byPosition ? plainIndex(step, data.rank())[axis] : lookUp(selectionOf(step), data.axes[axis].name);
    region.*side = coveredBy(data.axes[axis], cut, byPosition);
  }
  return region.x || region.y ? std::optional(region) : std::nullopt;
}

}  // namespace td
