#include "engine/ops/fourier_axes.h"

#include <cmath>

namespace td {
namespace {

const Unit& cyclesPerSample() {
  static const Unit unit("cycles/sample");
  return unit;
}

std::string transformedName(const Axis& axis, const AxisTransform& transform) {
  constexpr std::string_view prefix = "frequency_";
  if (axis.unit.inHertz()) return "time";
  if (axis.isTime() || (!transform.inverse && transform.alone)) return "frequency";
  if (axis.name.empty()) return "";
  if (!transform.inverse) return std::string(prefix) + axis.name;
  if (axis.name.starts_with(prefix)) return axis.name.substr(prefix.size());
  if (axis.name == "kx" || axis.name == "ky" || axis.name == "kz") return axis.name.substr(1);
  return axis.name == "frequency" ? "position" : axis.name;
}

/// `axis` after cropping or padding at its end.
Axis resized(const Axis& axis, std::int64_t length, double interval) {
  if (length == axis.size) return axis;
  return {.name = axis.name,
          .size = length,
          .unit = axis.unit,
          .base = axis.size > 0 ? axis.coordinate(0) : axis.base,
          .spacing = interval};
}

Axis restoredAxis(const Axis& axis, std::int64_t length) {
  const Axis& origin = *axis.origin;
  const double step = binSpacing(axis, length) / sizeOfUnit(origin.unit);
  const double before = origin.uneven ? step : std::abs(origin.spacing);
  if (length == origin.size && std::abs(step - before) <= 1e-9 * before) return origin;
  Axis restored = resized(origin, length, step);
  restored.spacing = std::copysign(step, origin.spacing);
  return restored;
}

}  // namespace

double sizeOfUnit(const Unit& unit) {
  return unit.inSeconds().value_or(unit.inHertz().value_or(1));
}

Unit frequencyUnit(const Axis& axis) {
  if (axis.unit.inSeconds()) return Unit("Hz");
  if (axis.unit.inHertz()) return Unit("s");
  if (axis.unit == cyclesPerSample()) return {};
  if (axis.unit.empty() && std::abs(axis.samplingInterval()) == 1) return cyclesPerSample();
  return axis.unit.power(-1);
}

double binSpacing(const Axis& axis, std::int64_t length) {
  return 1 / (static_cast<double>(length) * std::abs(axis.samplingInterval()) * sizeOfUnit(axis.unit));
}

Axis transformedAxis(const Axis& axis, const AxisTransform& transform) {
  const std::int64_t length = transform.length;
  const bool halved = transform.oneSided && !transform.inverse;
  Axis result;
  if (axis.origin && axis.madeByInverse != transform.inverse && !halved) {
    result = restoredAxis(axis, length);
  } else {
    result = {.name = transformedName(axis, transform), .size = halved ? length / 2 + 1 : length};
    if (!transform.inverse || axis.isCalibrated()) {
      result.unit = frequencyUnit(axis);
      result.spacing = binSpacing(axis, length);
      if (!transform.oneSided && (!transform.inverse || transform.centered)) {
        result.first = -(length / 2);
        result.roll = length / 2;
      }
    }
    // The opposite of a one-sided inverse builds its own axis, from zero.
    if (!transform.oneSided || halved) {
      const Axis shifted = transform.centered ? axis.rolled(-(axis.size / 2)) : axis;
      result.origin = std::make_shared<const Axis>(resized(shifted, length, axis.samplingInterval()));
      result.madeByInverse = transform.inverse;
    }
  }
  return transform.centered ? result.rolled(length / 2) : result;
}

}  // namespace td
