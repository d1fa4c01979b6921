#include "engine/tensor/annotations.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/tensor/default_axis.h"

namespace td {
namespace {

const Value::List& entriesOf(const Description& data) {
  static const Value::List none;
  const auto found = data.attributes.find("annotations");
  return found != data.attributes.end() && found->second.is<Value::List>() ? found->second.list() : none;
}

std::optional<Annotation> annotationIn(const Value& entry) {
  if (!entry.is<Value::Map>()) return std::nullopt;
  const auto field = [&](const char* name) { return lookUp(entry.map(), name); };
  if (!field("start").isNumber()) return std::nullopt;
  Annotation annotation{field("label").is<std::string>() ? field("label").text() : "",
                        field("start").real(),
                        field(field("stop").isNumber() ? "stop" : "start").real(),
                        {},
                        entry};
  if (field("low").isNumber() && field("high").isNumber())
    annotation.band = {field("low").real(), field("high").real()};
  return annotation;
}

bool keepsPlaces(const Axis& from, const Axis& to) {
  // The same numbers, which may have been given a name or a unit.
  if (from.size == to.size && from.size > 0 && from.isEven() && to.isEven() && from.spacing == to.spacing &&
      from.coordinate(0) == to.coordinate(0) && from.isFrequency() == to.isFrequency())
    return true;
  if (from.unit != to.unit) return false;
  // An axis without calibration counts afresh after a slice.
  return from.isCalibrated() && (from.name == to.name || (from.name.empty() && to.name == "time"));
}

bool touches(const Annotation& annotation, const Axis& axis) {
  if (axis.size < 1 || axis.direction() == 0) return axis.size != 0;
  const auto [low, high] = std::minmax({axis.coordinate(0), axis.coordinate(axis.size - 1)});
  const double slack = axis.uneven ? 0 : std::abs(axis.spacing) / 2;
  return std::min(annotation.start, annotation.stop) <= high + slack &&
         std::max(annotation.start, annotation.stop) >= low - slack;
}

}  // namespace

int annotatedAxis(const Description& data) {
  AxisList all(data.axes.size());
  std::iota(all.begin(), all.end(), 0);
  const auto time = std::ranges::find_if(data.axes, &Axis::isTime);
  if (time != data.axes.end()) return static_cast<int>(time - data.axes.begin());
  return all.empty() ? -1 : chooseAxis(data, all).likelier(data);
}

std::vector<Annotation> annotationsOf(const Description& data) {
  std::vector<Annotation> all;
  for (const Value& entry : entriesOf(data)) {
    if (std::optional<Annotation> annotation = annotationIn(entry)) all.push_back(std::move(*annotation));
  }
  return all;
}

Value::List movedAnnotations(const Description& data, const std::function<double(double)>& move) {
  Value::List entries = entriesOf(data);
  for (Value& entry : entries) {
    if (!entry.is<Value::Map>()) continue;
    Value::Map fields = entry.map();
    for (const char* name : {"start", "stop"}) {
      if (lookUp(fields, name).isNumber()) fields[name] = move(fields[name].real());
    }
    entry = std::move(fields);
  }
  return entries;
}

Value::List movedAnnotations(const Description& data, const Axis& to, std::int64_t offset) {
  const Axis& from = data.axes.at(annotatedAxis(data));
  if (from.size == 0) return {};
  if (!from.isEven() || !to.isEven())
    return movedAnnotations(data, [&](double place) { return to.coordinate(offset + from.nearest(place)); });
  const std::pair<double, double> ends = std::minmax({from.coordinate(0), from.coordinate(from.size)});
  const double scale = to.spacing / from.spacing;
  const double shift = to.coordinate(offset) - scale * from.coordinate(0);
  return movedAnnotations(
      data, [&](double place) { return scale * std::clamp(place, ends.first, ends.second) + shift; });
}

ValueLimits ValueLimits::of(const Description& data) {
  const Value& entry = lookUp(data.attributes, "limits");
  const auto limit = [&](const char* name) -> std::optional<double> {
    if (!entry.is<Value::Map>() || lookUp(entry.map(), "unit") != data.unit.text() ||
        !lookUp(entry.map(), name).isNumber())
      return std::nullopt;
    return entry.map().at(name).real();
  };
  return {limit("min"), limit("max")};
}

Value ValueLimits::entryFor(const Unit& unit) const {
  Value::Map entry{{"unit", unit.text()}};
  if (low) entry["min"] = *low;
  if (high) entry["max"] = *high;
  return entry;
}

void followAnnotations(Description& output, const std::vector<Description>& inputs) {
  if (std::ranges::all_of(inputs, [](const Description& input) { return entriesOf(input).empty(); })) return;
  const auto isSource = [&](const Description& input) {
    return !entriesOf(input).empty() && entriesOf(input) == entriesOf(output);
  };
  const bool hasOwn = output.attributes.contains("annotations") && std::ranges::none_of(inputs, isSource);
  Value::List kept = hasOwn ? entriesOf(output) : Value::List();
  const int axis = annotatedAxis(output);
  for (const Description& input : inputs) {
    if (hasOwn || axis < 0 || input.axes.empty() ||
        !keepsPlaces(input.axes[annotatedAxis(input)], output.axes[axis]))
      continue;
    const auto earlier = std::ssize(kept);
    for (const Value& entry : entriesOf(input)) {
      const std::optional<Annotation> annotation = annotationIn(entry);
      if ((!annotation || touches(*annotation, output.axes[axis])) &&
          std::count(kept.begin(), kept.begin() + earlier, entry) == 0)
        kept.push_back(entry);
    }
  }
  output.attributes.erase("annotations");
  if (!kept.empty()) output.attributes["annotations"] = std::move(kept);
}

}  // namespace td
