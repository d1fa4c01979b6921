#include "engine/views/texts.h"

#include <algorithm>
#include <span>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/tensor/annotations.h"
#include "engine/tensor/host_copy.h"

namespace td {

std::vector<std::string> elementTexts(const Array& array, bool exact, const Progress& progress) {
  const Array block =
      packedCopy(onHost(array, progress), array.type() == DType::float16 ? DType::float32 : array.type());
  std::vector<std::string> texts;
  texts.reserve(block.size());
  visitAnyType(block.type(), [&]<class Element>(Element) {
    for (const Element value : std::span(block.data<Element>(), block.size())) {
      if constexpr (isComplexElement<Element>) {
        texts.push_back(
            fmt::format(fmt::runtime(exact ? "{}{:+}j" : "{:.5g}{:+.5g}j"), value.real(), value.imag()));
      } else if constexpr (std::is_floating_point_v<Element>) {
        texts.push_back(fmt::format(fmt::runtime(exact ? "{}" : "{:.7g}"), value));
      } else if constexpr (std::is_integral_v<Element>) {
        texts.push_back(std::to_string(value));
      }
    }
  });
  return texts;
}

std::string scalarText(const Tensor& scalar) {
  const std::vector<double> parts = valuesOf(onHost(scalar.array()).parts());
  const Unit& unit = scalar.description().unit;
  if (scalar.array().type() == DType::boolean) return parts[0] != 0 ? "yes" : "no";
  if (kindOf(scalar.array().type()) == 'i' || kindOf(scalar.array().type()) == 'u')
    return elementTexts(scalar.array(), true, {})[0] + (unit.empty() ? "" : " " + unit.text());
  return parts.size() == 2 ? fmt::format("{:g}{:+g}i {}", parts[0], parts[1], unit.text())
                           : quantityText(parts[0], unit);
}

std::string elementText(const Tensor& line, std::int64_t index) {
  Description one = line.description();
  if (one.axes[0].units) one.unit = one.axes[0].units->at(index);
  one.axes.clear();
  return scalarText({line.array().selected(0, index), one});
}

std::string limitsText(const Description& data) {
  const auto [low, high] = ValueLimits::of(data);
  if (low && high) return fmt::format("{:g} to {}", *low, quantityText(*high, data.unit));
  if (low) return "at least " + quantityText(*low, data.unit);
  return high ? "at most " + quantityText(*high, data.unit) : "";
}

std::vector<NamedValue> valuesWithNames(const Tensor& data) {
  const Description& known = data.description();
  const std::vector<double> values = valuesOf(onHost(data.array()));
  const Shape strides = Layout::packed(data.shape()).strides;
  std::vector<NamedValue> all;
  for (const double value : values) {
    std::vector<std::string> parts;
    Unit unit = known.unit;
    for (int axis = 0; axis < known.rank(); ++axis) {
      const Axis& along = known.axes[axis];
      const std::int64_t position = std::ssize(all) / strides[axis] % along.size;
      if (along.units) unit = along.units->at(position);
      if (along.size > 1)
        parts.push_back(along.labels ? (*along.labels)[position] : labelOf(along, position));
    }
    all.push_back({join(parts, ", "), value, unit});
  }
  return all;
}

std::string headingOf(const std::string& name, const Unit& unit) {
  return name + (unit.empty() ? "" : " (" + unit.text() + ")");
}

std::string coordinateText(const Axis& axis, std::int64_t index) {
  if (axis.labels) return axis.labelWithUnit(index);
  // Coordinates that came from single precision have no more digits than that.
  const double coordinate = axis.coordinate(index);
  const auto single = static_cast<float>(coordinate);
  return axis.uneven && single == coordinate ? fmt::format("{}", single) : fmt::format("{:.12g}", coordinate);
}

std::string labelOf(const Axis& axis, std::int64_t index) {
  if (axis.labels) return axis.labelWithUnit(index);
  return (axis.name.empty() ? "" : axis.name + " ") + quantityText(axis.coordinate(index), axis.unit);
}

Facts factsOf(const Description& data) {
  Facts facts{{"Shape", summaryText(data)}};
  if (!data.unit.empty()) facts.emplace_back("Unit", data.unit.text());
  for (const Axis& axis : data.axes) {
    if (axis.name.empty() && !axis.isMarked()) continue;
    const std::string summary = summaryText(axis);
    facts.emplace_back(axis.name.empty() ? "Axis" : axis.name,
                       summary.substr(summary.find(": ", axis.name.size()) + 2));
  }
  const auto frequency = std::ranges::find_if(data.axes, &Axis::isFrequency);
  const Unit unit = frequency == data.axes.end() ? Unit() : frequency->unit;
  for (const auto& [key, label] : {std::pair("resolution", "Resolution"), {"enbw", "Noise bandwidth"}}) {
    if (const Value& value = lookUp(data.attributes, key); value.isNumber())
      facts.emplace_back(label, quantityText(value.real(), unit));
  }
  if (const Value& averages = lookUp(data.attributes, "averages"); averages.is<std::int64_t>())
    facts.emplace_back("Averages", std::to_string(averages.integer()));
  if (const Value& window = lookUp(data.attributes, "window"); !window.isNone()) {
    const Value& detrend = lookUp(data.attributes, "detrend");
    const bool weights = window.is<Value::List>() && window.list().size() > 2;
    facts.emplace_back("Window", weights ? "custom" : entryText(window));
    facts.emplace_back("Detrending", detrend.is<std::string>() ? detrend.text() : "none");
  }
  const auto attribute = [&](const char* name) { return lookUp(data.attributes, name); };
  if (attribute("low").isNumber() && attribute("high").isNumber())
    facts.emplace_back("Band", fmt::format("{:g} to {}", attribute("low").real(),
                                           quantityText(attribute("high").real(), unit)));
  if (attribute("weighting").is<std::string>())
    facts.emplace_back("Weighting", attribute("weighting").text());
  if (attribute("mended_pulses").isNumber())
    facts.emplace_back("Mended pulses", entryText(attribute("mended_pulses")));
  if (const Value& reference = lookUp(data.attributes, "reference"); reference.is<std::string>())
    facts.emplace_back("0 dB", reference.text());
  return facts;
}

std::string outcomeText(const Description& data) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : factsOf(data)) lines.push_back(fmt::format("{}: {}", name, value));
  return join(lines, "\n");
}

TextTable tableOf(const Tensor& data, std::int64_t mostRows, std::int64_t mostColumns,
                  const Progress& progress) {
  const Description& known = data.description();
  const Axis down = known.rank() > 0 ? known.axes[0] : Axis::withLabels({}, {""});
  const Axis across =
      known.rank() > 1 ? known.axes[1] : Axis::withLabels({}, {headingOf("value", known.unit)});
  Array plane = data.array();
  while (plane.rank() < 2) plane = plane.withNewAxis(plane.rank());
  const std::int64_t rows = std::min(down.size, mostRows);
  const std::int64_t columns = std::min(across.size, mostColumns);
  const std::vector<std::string> cells =
      elementTexts(plane.sliced(0, 0, rows).sliced(1, 0, columns), false, progress);

  TextTable table{{{headingOf(down)}}};
  for (std::int64_t column = 0; column < columns; ++column) table.rows[0].push_back(labelOf(across, column));
  for (std::int64_t row = 0; row < rows; ++row) {
    auto& line = table.rows.emplace_back(cells.begin() + row * columns, cells.begin() + (row + 1) * columns);
    line.insert(line.begin(), coordinateText(down, row));
  }
  std::vector<std::string> remarks;
  if (known.rank() > 1 && !known.unit.empty()) remarks.push_back("Values are in " + known.unit.text() + ".");
  if (rows < down.size) remarks.push_back(fmt::format("The first {} of {} rows.", rows, down.size));
  if (columns < across.size)
    remarks.push_back(fmt::format("The first {} of {} columns.", columns, across.size));
  table.remark = join(remarks, " ");
  return table;
}

}  // namespace td
