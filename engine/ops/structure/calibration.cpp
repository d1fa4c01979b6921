#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/common/conventions.h"
#include "engine/tensor/annotations.h"

namespace td {
namespace {

struct WithUnit : Recipe {
  std::string unit;
  double scale = 1;

  void declare(Declaration& d) override {
    d.about("with_unit", "Set the unit", "Compute", "scaled",
            "The values times a scale, in a new unit: from a sensor's volts to g, say.");
    d.alsoCalled({"sensitivity", "gain", "scale"});
    d.parameter(unit, "unit", "Unit", "The unit of the result.");
    d.parameter(scale, "scale", "Scale", "New units for each old one.");
    d.pointwise();
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    output.unit = Unit(unit);
    // A stated kind outlasts a change of scale. Otherwise the new unit tells.
    const Kind before = Kind::of(request.inputs[0]);
    if (before.order == 0 && !output.unit.empty()) {
      Kind::of({.unit = output.unit}).writeTo(output);
    } else if (before.stated) {
      before.writeTo(output);
    }
    if (scale != 1) output.type = fractionalType(output.type);
    return {output, [this](const Call& call) {
              return scale == 1 ? call.arrays[0]
                                : Array(Algebra(call).map(Binary::multiply, call.arrays[0], scale));
            }};
  }
};

struct CoordinatesOf : Recipe {
  AxisSetting axis;

  void declare(Declaration& d) override {
    d.about("coords", "Coordinates", "Compute", "coordinates",
            "The coordinates of an axis, as a tensor along it.");
    declareAxis(d, axis);
  }

  Plan plan(const Request& request) override {
    const Axis& along = request.inputs[0].axes[axis.in(request.inputs[0])];
    Description output{.axes = {along}, .unit = along.unit};
    if (along.isFrequency()) Kind::factor().writeTo(output);
    return {output, [](const Call& call) { return arrayOf(call.outputs[0].axes[0].coordinates()); }};
  }
};

struct Calibrate : Recipe {
  AxisSetting along;
  std::optional<std::string> name;
  std::optional<double> rate;
  std::optional<double> start;
  std::optional<double> step;
  std::optional<std::vector<double>> coordinates;
  std::optional<std::vector<std::string>> labels;
  std::optional<std::string> unit;

  void declare(Declaration& d) override {
    d.about("calibrate", "Calibrate an axis", "Compute", "calibrated",
            "The same values, with a new name, unit or coordinates for one axis. What is left out stays as "
            "it was.");
    d.alsoCalled({"set the sample rate", "rename an axis"});
    declareAxis(d, along);
    d.parameter(name, "new_name", "New name", "The name of the axis.");
    d.parameter(rate, "fs", "Sample rate", "Samples per second. It makes the axis one of time.")
        .positive()
        .in(Quantity::rate)
        .unlessGiven("step");
    d.parameter(start, "start", "Start", "The first coordinate.")
        .in(Quantity::coordinate)
        .unlessGiven("coords");
    d.parameter(step, "step", "Step", "The distance between coordinates.")
        .in(Quantity::coordinate)
        .unlessGiven("fs");
    d.parameter(coordinates, "coords", "Coordinates", "A coordinate for each element.")
        .in(Quantity::coordinate);
    d.parameter(labels, "labels", "Labels", "A label for each element.");
    d.parameter(unit, "unit", "Unit", "The unit of the coordinates, which are not converted.");
    d.returnsViews();
  }

  void setCoordinates(Axis& axis) const {
    if (coordinates) {
      if (start || rate || step) throw InputError(concerning("coords"), "cannot go with fs, start or step");
      axis = Axis::withCoordinates(axis.name, *coordinates, axis.unit);
    } else if (rate || step) {
      if (rate && step) throw InputError(concerning("step"), "cannot go with fs");
      if (step == 0) throw InputError(concerning("step"), "cannot be 0");
      axis = {.name = axis.name,
              .size = axis.size,
              .unit = axis.unit,
              .base = start.value_or(axis.size > 0 ? axis.coordinate(0) : 0),
              .spacing = step.value_or(1 / rate.value_or(1) / axis.unit.inSeconds().value_or(1))};
    } else if (start && axis.uneven) {
      std::vector<double> moved = axis.coordinates();
      for (double& coordinate : moved) coordinate = *start + (coordinate - axis.coordinate(0));
      axis = Axis::withCoordinates(axis.name, moved, axis.unit);
    } else if (start) {
      axis.base = *start;
      axis.first = -axis.roll;
    }
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    Axis& axis = output.axes[along.in(output)];
    const Axis before = axis;
    if (rate) axis.unit = Unit("s");
    if (rate && axis.name.empty()) axis.name = output.unusedAxisName("time");
    if (unit) axis.unit = Unit(*unit);
    if (rate && axis.unit.inSeconds() && before.unit.inSeconds()) {
      // A new rate keeps the moment at which the recording starts, in whichever unit.
      axis = {
          .name = axis.name,
          .size = axis.size,
          .unit = axis.unit,
          .base = axis.size > 0 ? before.coordinate(0) * sizeOfUnit(before.unit) / sizeOfUnit(axis.unit) : 0};
    }
    if (name) axis.name = *name;
    setCoordinates(axis);
    if (axis.size != before.size)
      throw InputError(concerning("coords"), "{} values for an axis of length {}", axis.size, before.size);
    // New coordinates leave no axis to restore, but the values are scaled and ordered as before.
    const auto origin = axis.unit == before.unit ? axis.origin : nullptr;
    axis.rememberAs(before);
    axis.origin = origin;

    if (labels && std::ssize(*labels) != axis.size)
      throw InputError(concerning("labels"), "{} for an axis of length {}", labels->size(), axis.size);
    axis.labels = labels ? Axis::withLabels({}, *labels).labels : before.labels;
    axis.units = before.units;
    if (output.attributes.contains("annotations") &&
        along.in(request.inputs[0]) == annotatedAxis(request.inputs[0]))
      output.attributes["annotations"] = movedAnnotations(request.inputs[0], axis);
    return {output, [](const Call& call) { return call.arrays; }};
  }
};

const Family calibration(210, [](OperationRegistry& registry) {
  registry.add(operationOf<WithUnit>());
  registry.add(operationOf<CoordinatesOf>());
  registry.add(operationOf<Calibrate>());
});

}  // namespace
}  // namespace td
