#include "engine/operation/operands.h"

#include <algorithm>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/operation/blocks.h"
#include "engine/tensor/kind.h"

namespace td {
namespace {

/// One for all of the data, or one for each column.
std::vector<Unit> unitsOf(const Description& data) {
  const int axis = data.axisOfUnits();
  return axis < 0 ? std::vector{data.unit} : *data.axes[axis].units;
}

bool hasUnit(const Description& data) {
  return !data.unit.empty() || data.axisOfUnits() >= 0;
}

/// As kelvin is, and degrees are not.
bool countsFromNothing(const Unit& unit) {
  return isTemperature(unit) && rescaling(unit, Unit("K")).offset == 0;
}

}  // namespace

Zero zeroOf(const Description& data) {
  const bool transformed =
      std::ranges::any_of(data.axes, [](const Axis& axis) { return axis.origin && !axis.madeByInverse; });
  const bool differences = (transformed && !data.isLevel()) || lookUp(data.attributes, "difference") == true;
  return differences ? Zero::cancels : Zero::counts;
}

void markAsDifference(Description& data) {
  if (hasUnit(data) && std::ranges::any_of(unitsOf(data), isTemperature))
    data.attributes["difference"] = true;
}

bool Operands::differ() const {
  const Unit* first = nullptr;
  for (const Description& input : inputs) {
    if (input.axisOfUnits() >= 0 || (first && !input.unit.empty() && input.unit != *first)) return true;
    if (!first && !input.unit.empty()) first = &input.unit;
  }
  return false;
}

void Operands::shareUnit(std::vector<std::size_t> chosen, Purpose purpose) {
  if (!differ()) return;
  if (chosen.empty()) {
    chosen.resize(inputs.size());
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  std::erase_if(chosen, [&](std::size_t input) { return !hasUnit(inputs[input]); });
  if (chosen.size() < 2) return;
  const auto isPlainDecibels = [&](std::size_t input) { return inputs[input].unit.text() == "dB"; };
  const auto isReferred = [&](std::size_t input) { return LevelScale::of(inputs[input].unit).has_value(); };
  if (purpose != Purpose::comparison && std::ranges::any_of(chosen, isReferred) &&
      std::ranges::any_of(chosen, isPlainDecibels)) {
    inputs[*std::ranges::find_if(chosen, isPlainDecibels)].unit = {};
    return;
  }

  // Columns keep their own units only where every operand has such.
  const auto hasOne = [&](std::size_t input) { return !inputs[input].unit.empty(); };
  const auto leader = std::ranges::find_if(chosen, hasOne);
  const Description first = inputs[leader == chosen.end() ? chosen[0] : *leader];
  for (const std::size_t input : chosen) {
    // In 20 °C + 5 K, only the degrees have a zero. That is so in either order, but for the result's unit.
    const bool added = purpose == Purpose::sum && countsFromNothing(inputs[input].unit);
    convert(input, unitsOf(first), added ? Zero::cancels : zeroOf(inputs[input]));
  }
}

void Operands::shareUnitAlong(std::size_t input, const AxisList& axes) {
  const Description& data = inputs[input];
  if (data.axisOfUnits() < 0 || std::ranges::count(axes, data.axisOfUnits()) == 0) return;
  const std::vector<Unit> units = unitsOf(data);
  try {
    convert(input, {*std::ranges::find_if(units, std::not_fn(&Unit::empty))}, zeroOf(data));
  } catch (const InputError& error) {
    throw InputError("across the columns, {}; choose one, or work along another axis", error.reason());
  }
}

void Operands::convert(std::size_t input, const std::vector<Unit>& wanted, Zero zero) {
  Description& data = inputs[input];
  const std::vector<Unit> units = unitsOf(data);
  if (wanted.size() > 1 && wanted.size() != units.size())
    throw InputError("the inputs have {} and {} columns with units of their own", wanted.size(),
                     units.size());
  Change change{input, data.axisOfUnits(), fractionalType(data.type), {}};
  for (std::size_t index = 0; index < units.size(); ++index) {
    const Unit& target = wanted[index % wanted.size()];
    const bool matchesAny = change.axis >= 0 && (units[index].empty() || target.empty());
    change.rescalings.push_back(matchesAny ? Rescaling() : rescaling(units[index], target, zero));
  }
  if (change.axis >= 0)
    data.axes[change.axis].units = wanted.size() > 1 ? std::make_shared<std::vector<Unit>>(wanted) : nullptr;
  if (wanted.size() == 1) data.unit = wanted[0];
  if (std::ranges::count(change.rescalings, Rescaling()) == std::ssize(units)) return;
  data.type = change.type;
  changes_.push_back(std::move(change));
}

Array Operands::converted(std::size_t input, Array array, const Backend& backend,
                          const Progress& progress) const {
  for (const Change& change : changes_) {
    if (change.input != input) continue;
    const auto fill = [&backend, array, change](const Shape& start, const MutableArray& block,
                                                const Progress& quiet) {
      backend.copy(blockAt(array, start, block.shape()), block, quiet);
      for (const auto& [function, term] : {std::pair(Binary::multiply, &Rescaling::multiplier),
                                           {Binary::divide, &Rescaling::divisor},
                                           {Binary::add, &Rescaling::offset}}) {
        std::vector<double> terms(change.rescalings.size());
        std::ranges::transform(change.rescalings, terms.begin(), term);
        if (std::ranges::count(terms, Rescaling().*term) == std::ssize(terms)) continue;
        Shape shape(block.rank(), 1);
        Array operand = arrayOf(terms);
        if (change.axis >= 0)
          operand = operand.sliced(0, start[change.axis], shape[change.axis] = block.extent(change.axis));
        backend.map(function, block, backend.load(operand.reshaped(shape), block.type(), quiet), block,
                    quiet);
      }
    };
    array = inBlocks(backend, array.shape(), change.type, {fill, {array}}, progress);
  }
  return array;
}

void followColumnUnits(
    std::vector<Description>& outputs, const std::vector<Description>& inputs,
    const std::function<std::vector<Description>(const std::vector<Description>&)>& describe) {
  // Then the operation has given each its own.
  if (std::ranges::all_of(inputs, [](const Description& input) { return input.axisOfUnits() < 0; })) return;
  std::map<std::vector<std::string>, std::vector<Description>> known;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    Description& output = outputs[index];
    const int axis = output.axisOfUnits();
    if (axis < 0) continue;
    std::vector<Unit> units = *output.axes[axis].units;
    const auto linesUp = [&](const Description& input) {
      return input.axisOfUnits() < 0 || input.axes[input.axisOfUnits()].size == std::ssize(units);
    };
    // Otherwise columns were chosen or joined, and have brought their units.
    if (!std::ranges::all_of(inputs, linesUp)) continue;
    for (std::size_t column = 0; column < units.size(); ++column) {
      std::vector<Description> uniform = inputs;
      std::vector<std::string> key;
      for (Description& input : uniform) {
        if (input.axisOfUnits() < 0) continue;
        input.unit = std::exchange(input.axes[input.axisOfUnits()].units, nullptr)->at(column);
        key.push_back(input.unit.text());
      }
      if (!known.contains(key)) known[key] = describe(uniform);
      const Description& alone = known[key].at(index);
      units[column] = alone.unit;
      if (alone.attributes.contains("difference")) output.attributes["difference"] = true;
    }
    output.unit = {};
    output.axes[axis].units = std::make_shared<std::vector<Unit>>(std::move(units));
  }
}

}  // namespace td
