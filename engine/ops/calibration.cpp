#include "engine/ops/algebra.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/fourier_axes.h"

namespace td {
namespace {

void setCoordinates(Axis& axis, const Request& request) {
  const Value& start = request["start"];
  const Value& rate = request["fs"];
  const Value& step = request["step"];
  if (!request["coords"].isNone()) {
    if (!start.isNone() || !rate.isNone() || !step.isNone())
      throw InputError("coords: cannot go with fs, start or step");
    axis = Axis::withCoordinates(axis.name, request["coords"].reals(), axis.unit);
  } else if (!rate.isNone() || !step.isNone()) {
    if (!rate.isNone() && !step.isNone()) throw InputError("step: cannot go with fs");
    if (step.isNumber() && step.real() == 0) throw InputError("step: cannot be 0");
    axis = {.name = axis.name,
            .size = axis.size,
            .unit = axis.unit,
            .base = start.isNone() ? (axis.size > 0 ? axis.coordinate(0) : 0) : start.real(),
            .spacing = step.isNone() ? 1 / rate.real() / axis.unit.inSeconds().value_or(1) : step.real()};
  } else if (!start.isNone() && axis.uneven) {
    std::vector<double> moved = axis.coordinates();
    for (double& coordinate : moved) coordinate = start.real() + (coordinate - axis.coordinate(0));
    axis = Axis::withCoordinates(axis.name, moved, axis.unit);
  } else if (!start.isNone()) {
    axis.base = start.real();
    axis.first = -axis.roll;
  }
}

Description calibrated(const Request& request) {
  Description output = request.inputs[0];
  Axis& axis = output.axes[signalAxis(output, request["axis"])];
  const Axis before = axis;
  if (!request["fs"].isNone()) {
    axis.unit = Unit("s");
    if (axis.name.empty()) axis.name = output.unusedAxisName("time");
  }
  if (!request["unit"].isNone()) axis.unit = Unit(request["unit"].text());
  if (!request["fs"].isNone() && axis.unit.inSeconds() && before.unit.inSeconds()) {
    // A new rate keeps the moment at which the recording starts, in whichever unit.
    axis = {
        .name = axis.name,
        .size = axis.size,
        .unit = axis.unit,
        .base = axis.size > 0 ? before.coordinate(0) * sizeOfUnit(before.unit) / sizeOfUnit(axis.unit) : 0};
  }
  if (!request["new_name"].isNone()) axis.name = request["new_name"].text();
  setCoordinates(axis, request);
  if (axis.size != before.size)
    throw InputError("coords: {} values for an axis of length {}", axis.size, before.size);
  // New coordinates leave no axis to restore, but the values are scaled and ordered as before.
  const auto origin = axis.unit == before.unit ? axis.origin : nullptr;
  axis.rememberAs(before);
  axis.origin = origin;

  axis.labels = before.labels;
  if (!request["labels"].isNone()) {
    const Axis labelled = Axis::withLabels({}, request["labels"].texts());
    if (labelled.size != axis.size)
      throw InputError("labels: {} for an axis of length {}", labelled.size, axis.size);
    axis.labels = labelled.labels;
  }
  return output;
}

}  // namespace

void addCalibration(OperationRegistry& registry) {
  using enum ParameterType;
  registry.add({
      .name = "with_unit",
      .title = "Set the unit",
      .menu = "Compute",
      .description = "The values times a scale, in a new unit: from a sensor's volts to g, say.",
      .parameters = {{"unit", "Unit", text, "The unit of the result.", ""},
                     {"scale", "Scale", real, "New units for each old one.", 1}},
      .stepName = "scaled",
      .infer = one([](const Request& request) {
        Description output = request.inputs[0];
        output.unit = Unit(request["unit"].text());
        // A stated kind outlasts a change of scale. Otherwise the new unit tells.
        const Kind before = Kind::of(request.inputs[0]);
        if (before.order == 0 && !output.unit.empty()) {
          Kind::of({.unit = output.unit}).writeTo(output);
        } else if (before.stated) {
          before.writeTo(output);
        }
        if (request["scale"].real() != 1) output.type = fractionalType(output.type);
        return output;
      }),
      .run = one([](const Call& call) {
        const double scale = call["scale"].real();
        return scale == 1 ? call.arrays[0]
                          : Array(Algebra(call).map(Binary::multiply, call.arrays[0], scale));
      }),
  });
  registry.add({
      .name = "coords",
      .title = "Coordinates",
      .menu = "Compute",
      .description = "The coordinates of an axis, as a tensor along it.",
      .parameters = {axisParameter()},
      .stepName = "coordinates",
      .infer = one([](const Request& request) {
        const Axis& along = request.inputs[0].axes[signalAxis(request.inputs[0], request["axis"])];
        Description output{.axes = {along}, .unit = along.unit};
        if (along.isFrequency()) Kind::factor().writeTo(output);
        return output;
      }),
      .run = one([](const Call& call) { return arrayOf(call.outputs[0].axes[0].coordinates()); }),
  });
  registry.add({
      .name = "calibrate",
      .title = "Calibrate an axis",
      .menu = "Compute",
      .description = "The same values, with a new name, unit or coordinates for one axis. What is left out "
                     "stays as it was.",
      .parameters = {axisParameter(),
                     {"new_name", "New name", text, "The name of the axis."},
                     {"fs", "Sample rate", positiveReal,
                      "Samples per second. It makes the axis one of time."},
                     {"start", "Start", real, "The first coordinate."},
                     {"step", "Step", real, "The distance between coordinates."},
                     {"coords", "Coordinates", reals, "A coordinate for each element."},
                     {"labels", "Labels", texts, "A label for each element."},
                     {"unit", "Unit", text, "The unit of the coordinates, which are not converted."}},
      .stepName = "calibrated",
      .returnsViews = true,
      .infer = [](const Request& request) { return std::vector{calibrated(request)}; },
      .run = [](const Call& call) { return call.arrays; },
  });
}

}  // namespace td
