#include "engine/operation/fourier_axes.h"
#include "engine/base/literal.h"

#include <algorithm>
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
  if (axis.unit.text() == "rev") return "order";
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

std::string frequencyName(const Axis& axis) {
  return axis.unit.inHertz() ? "quefrency" : (axis.unit.text() == "rev" ? "order" : "frequency");
}

double binSpacing(const Axis& axis, std::int64_t length) {
  return 1 / (static_cast<double>(length) * std::abs(axis.samplingInterval()) * sizeOfUnit(axis.unit));
}

bool isOneSided(const Axis& axis) {
  if (!undoes(axis, true) || axis.size != axis.origin->size / 2 + 1) return false;
  const std::int64_t wrap = axis.size - axis.roll;
  return std::min(axis.coordinate(wrap % axis.size), axis.coordinate(wrap - 1)) == 0;
}

std::optional<Rearrangement> placementOf(const Axis& axis, int index) {
  if (!axis.isFrequency() || !axis.isCalibrated() || axis.size == 0) return std::nullopt;
  const double step = axis.samplingInterval();
  const auto binAt = [&](std::int64_t position) { return axis.coordinate(position) / std::abs(step); };
  const double slack = axis.uneven ? 0.25 : 1e-3;
  if (std::abs(binAt(0)) < slack && step > 0) return std::nullopt;

  // The bins run evenly up to the place where the axis wraps, and again from there.
  const std::int64_t wrap = axis.size - axis.roll;
  const auto [lowest, highest] = std::minmax({binAt(wrap % axis.size), binAt(wrap - 1)});
  const bool whole = std::abs(lowest - std::round(lowest)) < slack;
  std::int64_t length = axis.size;
  if (undoes(axis, true) && std::abs(binSpacing(*axis.origin, axis.origin->size) / std::abs(step) - 1) < 1e-6)
    length = std::max(length, axis.origin->size);
  const double reach = static_cast<double>(length) / 2 + slack;
  if (!whole || lowest < -reach || highest > reach) {
    if (!undoes(axis, true)) return std::nullopt;
    throw InputError(
        "the bins of axis {} are no longer those of its transform; interp or calibrate can put them back",
        literal(axis.name));
  }

  Rearrangement placement{index, length, {}};
  const std::int64_t direction = step > 0 ? 1 : -1;
  for (const auto& [first, end] : {std::pair<std::int64_t, std::int64_t>(0, wrap), {wrap, axis.size}}) {
    for (std::int64_t position = direction > 0 ? first : end - 1, left = end - first; left > 0;) {
      const std::int64_t place = (std::llround(binAt(position)) + length) % length;
      const std::int64_t count = std::min(left, length - place);
      placement.runs.push_back({position, place, count, direction});
      position += direction * count;
      left -= count;
    }
  }
  return placement;
}

Axis placedAxis(const Axis& axis, std::int64_t length) {
  Axis placed{.name = axis.name,
              .size = length,
              .unit = axis.unit,
              .spacing = std::abs(axis.samplingInterval()),
              .first = -(length / 2),
              .roll = length / 2};
  placed.rememberAs(axis);
  return placed;
}

Axis transformedAxis(const Axis& axis, const AxisTransform& transform) {
  const std::int64_t length = transform.length;
  const bool halved = transform.oneSided && !transform.inverse;
  Axis result;
  if (undoes(axis, transform.inverse) && !halved) {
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
    }
    result.madeByInverse = transform.inverse;
    result.centered = transform.centered;
    result.norm = transform.norm;
  }
  return transform.centered ? result.rolled(length / 2) : result;
}

}  // namespace td
