#include "ui/panels/field_aids.h"

#include <algorithm>
#include <ranges>

#include "engine/operation/fourier_axes.h"
#include "engine/tensor/default_axis.h"
#include "engine/views/texts.h"

namespace td {
namespace {

constexpr std::int64_t mostEntries = 64;

Value::List itemsOf(const Value& value) {
  if (value.is<Value::List>()) return value.list();
  return value.isNone() || value.is<bool>() ? Value::List() : Value::List(1, value);
}

Scope scopeAlong(const Parameter& parameter, const Axis& axis, bool isTwoSided) {
  const auto size = static_cast<double>(axis.size);
  if (parameter.quantity == Quantity::coordinate) return {axis.unit.text()};
  if (parameter.quantity == Quantity::position)
    return {"samples", Ruler{.wholeNumbers = true, .range = {0, size}}};
  if (parameter.quantity == Quantity::samples)
    return {"samples", Ruler{.logarithmic = true, .wholeNumbers = true, .range = {1, size}}};
  if (parameter.quantity == Quantity::spectralFrequency && axis.isFrequency()) return {axis.unit.text()};
  Scope scope{frequencyUnit(axis).text()};
  double rate = 0;
  if (!isTwoSided && !refusalOf([&] { rate = 1 / std::abs(axis.samplingInterval()); }))
    scope.slider = {.logarithmic = true, .range = {rate / size, rate / 2}};
  return scope;
}

}  // namespace

std::optional<Axis> workingAxis(const Description* input, const Arguments& resolved) {
  std::optional<Axis> axis;
  const Value::List given = itemsOf(lookUp(resolved, "axis"));
  const std::optional<Error> misfit = refusalOf([&] {
    if (input && given.size() == 1) axis = input->axes[input->axisIndex(given[0])];
    if (axis && axis->unit.empty() && lookUp(resolved, "fs").isNumber())
      axis = axis->sampledAt(resolved.at("fs").real());
  });
  return misfit ? std::nullopt : axis;
}

Scope scopeOf(const Parameter& parameter, const Description* input, const Arguments& resolved) {
  using enum Quantity;
  switch (parameter.quantity) {
    case rate: return {"Hz"};
    case duration: return {"s"};
    case speed: return {"rpm"};
    case angle: return {"rad"};
    case value:
    case difference:
    case reference: return {input ? input->unit.text() : ""};
    case none:
      if (parameter.type != ParameterType::integer || parameter.minimum < 0 || parameter.maximum > 100)
        return {};
      return {
          {},
          Ruler{.wholeNumbers = true,
                .range = {static_cast<double>(parameter.minimum), static_cast<double>(parameter.maximum)}}};
    default: break;
  }
  const std::optional<Axis> axis = workingAxis(input, resolved);
  if (!input || !axis || axis->size < 4) return {parameter.quantity == samples ? "samples" : ""};
  Scope scope = scopeAlong(parameter, *axis, isComplex(input->type));
  if (parameter.folded || lookUp(resolved, parameter.name).is<Value::List>()) scope.slider.reset();
  return scope;
}

Picker subsetPicker(std::vector<std::pair<std::string, Value>> items) {
  return [items = std::move(items)](const Value& current) {
    std::vector<Suggestion> suggestions;
    for (const auto& [text, item] : items) {
      Value::List changed = itemsOf(current);
      const bool checked = std::erase(changed, item) > 0;
      if (!checked) changed.push_back(item);
      suggestions.push_back({text, changed.empty() ? Value() : changed, checked});
    }
    return suggestions;
  };
}

Picker elementPicker(const Axis& axis) {
  std::vector<std::pair<std::string, Value>> items;
  items.reserve(mostEntries);
  for (std::int64_t position = 0; position < std::min(axis.size, mostEntries); ++position)
    items.emplace_back(labelOf(axis, position),
                       axis.labels ? Value((*axis.labels)[position]) : Value(position));
  return subsetPicker(std::move(items));
}

Picker columnPicker(const Description& table) {
  if (table.rank() != 2 || !table.axes[1].labels) return {};
  return [labels = table.axes[1].labels](const Value& current) {
    std::vector<Suggestion> suggestions;
    for (const std::string& label : *labels | std::views::take(mostEntries))
      suggestions.push_back({label, label, current == label});
    return suggestions;
  };
}

Picker listPicker(Value::List names) {
  return [names = std::move(names)](const Value& current) {
    std::vector<Suggestion> suggestions;
    const Value::List items = itemsOf(current);
    for (const Value& name : names) {
      Value::List longer = items;
      longer.push_back(name);
      suggestions.push_back({"Add " + name.text(), longer});
    }
    if (items.size() > 1)
      suggestions.push_back({"Remove the last", Value::List(items.begin(), items.end() - 1)});
    return suggestions;
  };
}

Picker labelPicker(const Description& data) {
  std::vector<std::tuple<std::string, std::string, Value>> elements;
  for (const Axis& axis : data.axes) {
    if (axis.name.empty() || roleOf(axis) != Role::channel) continue;
    for (std::int64_t position = 0; position < std::min(axis.size, mostEntries); ++position)
      elements.emplace_back(axis.name, labelOf(axis, position),
                            axis.labels ? Value((*axis.labels)[position]) : Value(position));
  }
  if (elements.empty()) return {};
  return [elements](const Value& current) {
    std::vector<Suggestion> suggestions;
    for (const auto& [axis, text, element] : elements) {
      Value::Map changed = current.is<Value::Map>() ? current.map() : Value::Map();
      const bool checked = lookUp(changed, axis) == element;
      changed[axis] = element;
      if (checked) changed.erase(axis);
      suggestions.push_back({text, changed, checked});
    }
    return suggestions;
  };
}

}  // namespace td
