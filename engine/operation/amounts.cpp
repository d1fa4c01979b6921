#include "engine/operation/amounts.h"

#include <algorithm>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/operation/fourier_axes.h"
#include "engine/operation/operands.h"
#include "engine/operation/settings.h"
#include "engine/tensor/default_axis.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

bool holdsText(const Value& value) {
  return value.is<std::string>() || (value.is<Value::List>() && std::ranges::any_of(value.list(), holdsText));
}

class AmountReader {
 public:
  AmountReader(const Operation& operation, const std::vector<Description>& inputs, Arguments& arguments)
      : operation_(operation), inputs_(inputs), arguments_(arguments) {}

  Value read(const Parameter& parameter, const Value& given) {
    const bool forEachAxis =
        parameter.quantity == Quantity::samples && parameter.type != ParameterType::integer;
    if (!forEachAxis) return readAlong(parameter, given, -1);
    const AxisList axes = axesOf(parameter);
    const bool listed = given.is<Value::List>();
    if (axes.size() <= 1 || (listed && given.list().size() != axes.size()))
      return readAlong(parameter, given, axes.size() == 1 ? axes[0] : -1);
    Value::List each;
    for (const int axis : axes)
      each.push_back(readAlong(parameter, listed ? given.list()[each.size()] : given, axis));
    return each;
  }

 private:
  bool takes(const char* name) const {
    return std::ranges::count(operation_.parameters, name, &Parameter::name) > 0;
  }

  const Description& input() const {
    if (inputs_.empty()) throw InputError("takes a plain number");
    return inputs_[0];
  }

  /// Those that a list of lengths is for. Empty where that is the default axis.
  AxisList axesOf(const Parameter& parameter) const {
    for (const char* name : {"axes", "axis"}) {
      if (!lookUp(arguments_, name).isNone()) return input().axisIndices(arguments_.at(name));
    }
    if (input().rank() > 1 && !takes("axis"))
      throw InputError("a length with a unit needs {}", takes("axes") ? "axes=" : "an input with one axis");
    return parameter.type == ParameterType::list ? AxisList{0} : AxisList();
  }

  /// The default axis is the one that the unit suits, and the operation is then told so.
  Axis axisFor(const Amount& amount, Quantity quantity, int axis) {
    if (axis < 0 && !lookUp(arguments_, "axis").isNone()) axis = input().axisIndex(arguments_.at("axis"));
    if (axis < 0) {
      const bool ofFrequency = quantity == Quantity::spectralFrequency ||
                               (quantity != Quantity::frequency && amount.unit.inHertz());
      axis = defaultAxis(input(), ofFrequency ? Role::frequency : Role::time);
      if (takes("axis")) arguments_["axis"] = input().axisReference(axis);
    }
    Axis along = input().axes[axis];
    const auto rate = std::ranges::find(operation_.parameters, "fs", &Parameter::name);
    const Value& given = lookUp(arguments_, "fs");
    if (along.unit.empty() && !given.isNone() && rate != operation_.parameters.end() &&
        rate->quantity == Quantity::rate && !takes("unit"))
      along = along.sampledAt(numberIn(given, Unit("Hz")));
    return along;
  }

  /// Whoever sets coordinates may set their unit too, by `unit`, by `fs`, or by the text itself.
  double coordinateOf(const Amount& amount, const Axis& axis) {
    if (!lookUp(arguments_, "unit").isNone()) return amount.in(Unit(arguments_.at("unit").text()));
    if (!lookUp(arguments_, "fs").isNone()) return amount.in(Unit("s"));
    if (findRescaling(amount.unit, axis.unit) && !axis.unit.empty()) return amount.in(axis.unit);
    arguments_["unit"] = amount.unit.text();
    return amount.number;
  }

  double valueOf(const Amount& amount, Quantity quantity) const {
    const Description& data = input();
    if (data.axisOfUnits() >= 0) throw InputError("the columns differ in unit; choose one, or convert them");
    if (data.unit.empty() && !findRescaling(amount.unit, {}) && !LevelScale::of(amount.unit))
      throw InputError("the input has no unit, so {} means nothing; with_unit sets one",
                       quantityText(amount.number, amount.unit));
    const Unit square = amount.unit.power(2);
    for (const Unit& power : {square, square / Unit("Hz")}) {
      if (quantity == Quantity::reference && !data.unit.empty() && findRescaling(power, data.unit))
        return Amount{amount.number * amount.number, power}.in(data.unit);
    }
    return amount.in(data.unit, quantity == Quantity::value ? zeroOf(data) : Zero::cancels);
  }

  Value readAlong(const Parameter& parameter, const Value& given, int index) {
    if (given.is<Value::List>()) {
      Value::List items;
      for (const Value& item : given.list()) items.push_back(readAlong(parameter, item, index));
      return items;
    }
    if (!given.is<std::string>()) return given;
    const Amount amount = Amount::parse(given.text());
    if (amount.unit.empty()) return plainNumber(amount.number);
    using enum Quantity;
    const Quantity quantity = parameter.quantity;
    if (quantity == rate) return amount.in(Unit("Hz"));
    if (quantity == duration) return amount.in(Unit("s"));
    if (quantity == speed) return amount.in(Unit("rpm"));
    if (quantity == angle) return amount.in(Unit("rad"));
    if (quantity == value || quantity == difference || quantity == reference)
      return valueOf(amount, quantity);

    Axis axis = axisFor(amount, quantity, index);
    if (quantity == coordinate) return coordinateOf(amount, axis);
    if (axis.unit.empty())
      throw InputError("the axis has no unit, so {} means nothing there; calibrate it", literal(given));
    if (quantity == frequency || quantity == spectralFrequency)
      return amount.in(quantity == spectralFrequency && axis.isFrequency() ? axis.unit : frequencyUnit(axis));
    if (quantity == position) {
      if (axis.direction() == 0) throw InputError("the axis is not in order; sel selects by coordinate");
      const double slack = axis.uneven ? 0 : 1e-9 * axis.spacing;
      return axis.countBefore(amount.in(axis.unit) - slack);
    }
    // The length of an inverse transform is that of its result.
    if (axis.origin && findRescaling(amount.unit, axis.origin->unit)) axis = Axis(*axis.origin);
    const double count = amount.in(axis.unit, Zero::cancels) / std::abs(axis.samplingInterval());
    const bool keepsFraction =
        parameter.type == ParameterType::positiveReal && std::abs(count - std::round(count)) > 1e-9 * count;
    return plainNumber(keepsFraction ? count : std::round(count));
  }

  const Operation& operation_;
  const std::vector<Description>& inputs_;
  Arguments& arguments_;
};

}  // namespace

std::optional<Arguments> withoutAmounts(const Operation& operation, const std::vector<Description>& inputs,
                                        const Arguments& arguments) {
  std::optional<Arguments> numbers;
  if (arguments.empty()) return numbers;
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.quantity == Quantity::none) continue;
    const Value& given = lookUp(arguments, parameter.name);
    if (!holdsText(given)) continue;
    if (!numbers) numbers = arguments;
    (*numbers)[parameter.name] = withParameter(
        parameter.name, [&] { return AmountReader(operation, inputs, *numbers).read(parameter, given); });
  }
  return numbers;
}

}  // namespace td
