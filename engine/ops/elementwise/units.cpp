// The same quantities in another unit.
#include <cmath>
#include <numbers>

#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/common/conventions.h"
#include "engine/tensor/annotations.h"

namespace td {
namespace {

/// The attributes that are measured along `axis` follow it to its new unit.
void convertFacts(Description& data, int axis, const Unit& unit) {
  Value::Map& attributes = data.attributes;
  const Rescaling rescale = rescaling(data.axes[axis].unit, unit);
  for (const char* name : {"resolution", "enbw"}) {
    if (data.axes[axis].isFrequency() && lookUp(attributes, name).isNumber())
      attributes[name] = attributes[name].real() * rescale.scale();
  }
  if (attributes.contains("annotations") && axis == annotatedAxis(data))
    attributes["annotations"] = movedAnnotations(data, rescale);
}

struct UnitConversion : Recipe {
  std::optional<std::string> wanted;
  AxisSetting axis;
  /// Where the conversion is from a level or to one.
  std::optional<LevelScale> fromLevel;
  std::optional<LevelScale> toLevel;

  void declare(Declaration& d) override {
    d.about("convert", "Convert the unit", "Compute", "converted",
            "The same quantities in another unit: the values, or the coordinates of an axis.");
    d.alsoCalled({"units", "SI", "imperial", "Celsius", "dBm"});
    d.parameter(wanted, "unit", "Unit", "Such as mm/s, psi, °F or dBm.");
    d.parameter(axis, "axis", "Axis",
                "The axis whose coordinates are converted. Without it, the values are.");
    d.pointwise();
  }

  /// A click means the values, and not the axis that they are drawn along.
  void suggest(const Request& /*request*/) override { axis = {}; }

  void harmonize(Operands& operands) override {
    if (!wanted || axis.isGiven()) return;
    Description& input = operands.inputs[0];
    const Unit target =
        input.unit.isRms() && !LevelScale::of(Unit(*wanted)) ? Unit(*wanted).withRms() : Unit(*wanted);
    // The result of db states what it is referred to.
    const Value& reference = lookUp(input.attributes, "reference");
    if (input.unit.text() == "dB" && target != input.unit && reference.is<std::string>() &&
        !Amount::parse(reference.text()).unit.empty()) {
      input.unit = Unit("dB re " + reference.text());
      input.attributes.erase("reference");
    }
    const auto own = LevelScale::of(input.unit);
    const auto theirs = LevelScale::of(target);
    if (theirs && !own) operands.shareUnitAlong(0, {input.axisOfUnits()});
    if (own && !theirs) fromLevel = own->in(target);
    if (theirs && !own) toLevel = theirs->in(input.unit);
    if (fromLevel || toLevel) return;
    if (input.unit.empty() && input.axisOfUnits() < 0 && !findRescaling({}, target))
      throw InputError("the input has no unit to convert from; with_unit sets one");
    operands.convert(0, {target}, own ? Zero::counts : zeroOf(input));
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    if (wanted && axis.isGiven()) {
      Axis& along = output.axes[axis.in(output)];
      if (along.unit.empty())
        throw InputError(concerning("axis"), "it has no unit to convert from; calibrate sets one");
      convertFacts(output, axis.in(output), Unit(*wanted));
      along = along.convertedTo(Unit(*wanted));
    }
    if (!wanted || (!fromLevel && !toLevel)) return {output, [](const Call& call) { return call.arrays; }};

    if (fromLevel && isComplex(output.type)) throw InputError("a level cannot be complex");
    output.type = realType(fractionalType(output.type));
    output.unit = Unit(*wanted);
    for (const char* name : {"kind", "degree", "form", "reference"}) output.attributes.erase(name);
    return {output, [this](const Call& call) { return withLevels(Algebra(call), call.arrays[0]); }};
  }

  Array withLevels(const Algebra& algebra, const Array& input) const {
    if (fromLevel) {
      const Array exponent = algebra.map(Binary::multiply, input, std::numbers::ln10 / fromLevel->perDecade);
      return algebra.map(Binary::multiply, algebra.map(Unary::exp, exponent), fromLevel->reference.number);
    }
    const auto [reference, perDecade] = toLevel.value_or(LevelScale());
    const Array fractions = algebra.backend.load(input, fractionalType(input.type()), algebra.quiet);
    const Array decades = algebra.map(Unary::log10, algebra.map(Unary::absolute, fractions));
    return algebra.map(Binary::multiply, algebra.map(Binary::subtract, decades, std::log10(reference.number)),
                       perDecade);
  }
};

const Family unitConversion(205,
                            [](OperationRegistry& registry) { registry.add(operationOf<UnitConversion>()); });

}  // namespace
}  // namespace td
