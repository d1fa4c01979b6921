#include "engine/tensor/axis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/tensor/units/conversion.h"
#include "engine/tensor/units/known_units.h"

namespace td {
namespace {

constexpr std::array<std::string_view, 4> normNames{"backward", "ortho", "forward", "mixed"};

struct Line {
  double step;
  double worstDeviation;
};

/// The largest power of ten of which each coordinate is a multiple: the last digit of the text they came
/// from.
double lastDigitOf(const std::vector<double>& coordinates, double step) {
  for (int finer = 0; finer < 4; ++finer) {
    const double digit = std::pow(10, std::floor(std::log10(step)) - finer);
    const auto isMultiple = [&](double value) {
      return std::abs(std::remainder(value, digit)) < 1e-3 * digit;
    };
    if (std::ranges::all_of(coordinates, isMultiple)) return digit;
  }
  return 0;
}

/// The straight line through the end points of at least two coordinates.
Line lineThrough(const std::vector<double>& coordinates) {
  Line line{(coordinates.back() - coordinates.front()) / static_cast<double>(coordinates.size() - 1), 0};
  for (std::size_t index = 0; index < coordinates.size(); ++index) {
    const double expected = coordinates.front() + line.step * static_cast<double>(index);
    line.worstDeviation = std::max(line.worstDeviation, std::abs(coordinates[index] - expected));
  }
  return line;
}

std::optional<double> nearlyEvenInterval(const std::vector<double>& coordinates) {
  const Line line = lineThrough(coordinates);
  // One missing sample moves its neighbours at least a quarter of a step off the line.
  const bool slightJitter = line.worstDeviation < 0.2 * std::abs(line.step);
  constexpr std::size_t fewestToFit = 16;
  if (coordinates.size() < fewestToFit || line.step == 0)
    return slightJitter ? std::optional(line.step) : std::nullopt;

  // The least-squares slope, since the end points are as rounded as the rest.
  const auto count = static_cast<double>(coordinates.size());
  const auto residual = [&](std::size_t index, double step) {
    return coordinates[index] - coordinates[0] - step * static_cast<double>(index);
  };
  double moment = 0;
  for (std::size_t index = 0; index < coordinates.size(); ++index)
    moment += (static_cast<double>(index) - (count - 1) / 2) * residual(index, line.step);
  const double step = line.step + 12 * moment / (count * (count * count - 1));
  if (slightJitter) return step;

  // Rounding spreads the residuals over one last digit; a gap spreads them over a whole step.
  const auto [lowest, highest] =
      std::ranges::minmax(std::views::iota(std::size_t{0}, coordinates.size()) |
                          std::views::transform([&](std::size_t index) { return residual(index, step); }));
  const double digit = lastDigitOf(coordinates, std::abs(step));
  return highest - lowest <= 1.1 * digit && std::abs(step) >= 1.2 * digit ? std::optional(step)
                                                                          : std::nullopt;
}

template <class Element, class Position>
std::vector<Element> elementsAt(const std::vector<Element>& elements, std::int64_t count, Position position) {
  std::vector<Element> chosen;
  chosen.reserve(count);
  for (std::int64_t index = 0; index < count; ++index) chosen.push_back(elements[position(index)]);
  return chosen;
}

template <class Element>
auto shared(std::vector<Element> elements) {
  return std::make_shared<const std::vector<Element>>(std::move(elements));
}

/// Gives `part` the labels and units of the elements of `whole` that it holds.
template <class Position>
void takeMarks(Axis& part, const Axis& whole, Position position) {
  if (whole.labels) part.labels = shared(elementsAt(*whole.labels, part.size, position));
  if (whole.units) part.units = shared(elementsAt(*whole.units, part.size, position));
}

/// "force" and "N" of "force (N)".
std::pair<std::string_view, std::string_view> nameAndBracket(std::string_view label) {
  const std::size_t opening = label.rfind(" (");
  if (opening == std::string_view::npos || !label.ends_with(')')) return {label, {}};
  return {label.substr(0, opening), label.substr(opening + 2, label.size() - opening - 3)};
}

}  // namespace

UnevenCoordinates::UnevenCoordinates(std::vector<double> coordinates)
    : values(std::move(coordinates)),
      direction(std::ranges::is_sorted(values) ? 1
                                               : (std::ranges::is_sorted(values, std::greater()) ? -1 : 0)),
      interval(nearlyEvenInterval(values)) {}

Axis Axis::withCoordinates(std::string name, std::vector<double> coordinates, Unit unit) {
  if (!std::ranges::all_of(coordinates, [](double value) { return std::isfinite(value); })) {
    throw InputError("the coordinates of an axis must be finite");
  }
  Axis axis{.name = std::move(name), .size = std::ssize(coordinates), .unit = std::move(unit)};
  if (!coordinates.empty()) axis.base = coordinates.front();
  if (coordinates.size() < 2) return axis;
  // The wrapped order of an FFT is even too, once it is turned to start at its lowest.
  const auto drop = std::ranges::is_sorted_until(coordinates);
  const bool wrapped = coordinates.size() > 2 && drop != coordinates.end() &&
                       std::is_sorted(drop, coordinates.end()) && coordinates.back() < coordinates.front();
  const auto roll = wrapped ? coordinates.end() - drop : 0;
  std::vector<double> turned;
  if (wrapped) std::ranges::rotate_copy(coordinates, drop, std::back_inserter(turned));
  const std::vector<double>& ordered = wrapped ? turned : coordinates;
  const Line line = lineThrough(ordered);
  const double rounding = 4 * std::numeric_limits<double>::epsilon() *
                          std::max(std::abs(ordered.front()), std::abs(ordered.back()));
  if (line.step != 0 && line.worstDeviation <= rounding) {
    axis.spacing = line.step;
    axis.first = -roll;
    axis.roll = roll;
  } else {
    axis.base = 0;
    axis.uneven = std::make_shared<UnevenCoordinates>(std::move(coordinates));
  }
  return axis;
}

Axis Axis::withLabels(std::string name, std::vector<std::string> labels) {
  const auto size = std::ssize(labels);
  return {.name = std::move(name), .size = size, .labels = shared(std::move(labels))};
}

std::vector<double> Axis::coordinates() const {
  std::vector<double> all(size);
  for (std::int64_t index = 0; index < size; ++index) all[index] = coordinate(index);
  return all;
}

int Axis::direction() const {
  if (size < 2) return 1;
  if (isEven()) return spacing > 0 ? 1 : -1;
  return uneven ? uneven->direction : 0;
}

bool Axis::isTime() const {
  return unit.empty() ? lowerCase(name) == "time" : unit.inSeconds().has_value();
}

bool Axis::isFrequency() const {
  return unit.inHertz() || lowerCase(name).starts_with("frequency") || unit.text() == "1/rev" ||
         (origin && !madeByInverse);
}

double Axis::samplingInterval() const {
  if (!uneven) return spacing;
  if (const std::optional<double> interval = uneven->interval) return *interval;
  const Line line = lineThrough(uneven->values);
  const auto gap = [&](std::int64_t index) { return coordinate(index) - coordinate(index - 1); };
  const std::int64_t worst =
      std::ranges::max(std::views::iota(std::int64_t{1}, size), {},
                       [&](std::int64_t index) { return std::abs(gap(index) - line.step); });
  throw InputError(
      "axis {} is not evenly sampled: it steps by {:g} at {:g}, and by {:g} on average; resample puts it on "
      "an even grid",
      literal(name), gap(worst), coordinate(worst - 1), line.step);
}

Axis Axis::sampledAt(double rate) const {
  Axis sampled = *this;
  if (unit.empty()) sampled.unit = Unit("s");
  if (unit.empty() && !uneven && spacing == 1) {
    sampled.base /= rate;
    sampled.spacing = 1 / rate;
    return sampled;
  }
  const double known = 1 / std::abs(samplingInterval() * unit.inSeconds().value_or(1));
  if (std::abs(known - rate) > (uneven ? 1e-3 : 1e-6) * known) {
    throw InputError("fs={:g} contradicts axis {}, whose rate is {:g}; leave fs out, or calibrate the axis",
                     rate, literal(name), known);
  }
  return sampled;
}

std::vector<std::int64_t> Axis::risingOrder() const {
  std::vector<std::int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  if (direction() != 1)
    std::ranges::stable_sort(order, {}, [&](std::int64_t index) { return coordinate(index); });
  return order;
}

std::int64_t Axis::countBefore(double value) const {
  const bool falling = size > 1 && coordinate(0) > coordinate(size - 1);
  std::int64_t low = 0;
  for (std::int64_t high = size; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (falling ? coordinate(middle) > value : coordinate(middle) < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::int64_t Axis::nearest(double value) const {
  const auto distance = [&](std::int64_t index) { return std::abs(coordinate(index) - value); };
  if (uneven) return std::ranges::min(std::views::iota(std::int64_t{0}, size), {}, distance);
  const double place = std::round((value - base) / spacing) - static_cast<double>(first);
  const auto unrolled = static_cast<std::int64_t>(std::clamp(place, 0.0, static_cast<double>(size - 1)));
  return (unrolled - roll + size) % size;
}

std::int64_t Axis::indexOfLabel(const std::string& label) const {
  if (!labels)
    throw InputError("axis {} has no labels, so {} selects nothing", literal(name), literal(label));
  auto found = std::ranges::find(*labels, label);
  const auto nameOfLabel = [](const std::string& each) { return nameAndBracket(each).first; };
  if (found == labels->end() && std::ranges::count(*labels, label, nameOfLabel) == 1)
    found = std::ranges::find(*labels, label, nameOfLabel);
  if (found == labels->end()) {
    throw InputError("axis {} has no label {}; choose {}", literal(name), literal(label),
                     alternatives(*labels));
  }
  return found - labels->begin();
}

std::string Axis::labelWithUnit(std::int64_t index) const {
  const std::string& label = labels->at(index);
  if (!units) return label;
  const std::string& now = units->at(index).text();
  const auto [stem, bracket] = nameAndBracket(label);
  const auto isKnown = [](const Unit::Factor& factor) { return !meaningsOf(factor.symbol).empty(); };
  const bool statesUnit = bracket == now || std::ranges::any_of(Unit(bracket).factors(), isKnown);
  return fmt::format("{}{}", statesUnit ? stem : label, now.empty() ? "" : " (" + now + ")");
}

double Axis::coordinateFrom(const Value& value) const {
  if (value.is<std::string>() && unit.empty() && !Amount::parse(value.text()).unit.empty())
    throw InputError("axis {} has no unit, so {} means nothing there; calibrate it", literal(name),
                     literal(value));
  return numberIn(value, unit);
}

Axis Axis::convertedTo(const Unit& wanted) const {
  const Rescaling rescale = rescaling(unit, wanted);
  Axis converted = *this;
  converted.unit = wanted;
  if (uneven) {
    std::vector<double> moved = uneven->values;
    std::ranges::transform(moved, moved.begin(), rescale);
    converted.uneven = std::make_shared<UnevenCoordinates>(std::move(moved));
  } else {
    converted.base = rescale(base);
    converted.spacing = spacing * rescale.multiplier / rescale.divisor;
  }
  // The opposite transform measures in seconds and hertz, and in any other unit as it stands.
  const bool restores = (unit.inHertz() && wanted.inHertz()) || (unit.inSeconds() && wanted.inSeconds());
  if (!restores && rescale != Rescaling()) converted.origin = nullptr;
  return converted;
}

Axis Axis::sliced(std::int64_t start, std::int64_t count, std::int64_t stride) const {
  if (start == 0 && count == size && stride == 1) return *this;
  const auto position = [&](std::int64_t index) { return start + index * stride; };
  Axis part = *this;
  const bool wraps = count > 0 && (position(0) + roll < size) != (position(count - 1) + roll < size);
  if (!isCalibrated()) {
    part.origin = nullptr;
  } else if (wraps && !uneven && count == size) {  // Reversed, it is still even but for the wrap.
    part.spacing = -spacing;
    part.first = -(first + size - 1);
    part.roll = size - roll;
  } else if (uneven || wraps) {
    std::vector<double> kept(count);
    for (std::int64_t index = 0; index < count; ++index) kept[index] = coordinate(position(index));
    part = withCoordinates(name, std::move(kept), unit);
    part.rememberAs(*this);
  } else if (count > 0 && stride == 1) {
    part.first += (start + roll) % size;
  } else if (count > 0) {
    part.base = coordinate(start);
    part.spacing *= static_cast<double>(stride);
    part.first = 0;
  }
  part.size = count;
  if (count != size) part.roll = 0;
  takeMarks(part, *this, position);
  return part;
}

Axis Axis::picked(const std::vector<std::int64_t>& positions) const {
  Axis part{.name = name, .size = std::ssize(positions)};
  if (isCalibrated()) {
    std::vector<double> kept(positions.size());
    std::ranges::transform(positions, kept.begin(), [&](std::int64_t index) { return coordinate(index); });
    part = withCoordinates(name, std::move(kept), unit);
    part.rememberAs(*this);
  }
  takeMarks(part, *this, [&](std::int64_t index) { return positions[index]; });
  return part;
}

Axis Axis::rolled(std::int64_t shift) const {
  if (size == 0) return *this;
  const auto position = [&](std::int64_t index) { return ((index - shift) % size + size) % size; };
  Axis moved = *this;
  takeMarks(moved, *this, position);
  if (uneven) {
    moved.uneven = std::make_shared<UnevenCoordinates>(elementsAt(uneven->values, size, position));
  } else if (isCalibrated()) {
    moved.roll = position(roll);
  }
  return moved;
}

bool Axis::hasCoordinatesOf(const Axis& other) const {
  if (size != other.size) return false;
  if (!unit.empty() && !other.unit.empty() && unit != other.unit)
    return findRescaling(other.unit, unit) && hasCoordinatesOf(other.convertedTo(unit));
  if (labels && other.labels) return *labels == *other.labels;
  const double span = size > 1 ? std::abs(coordinate(size - 1) - coordinate(0)) : 0;
  const auto agree = [&](std::int64_t index) {
    const double tolerance = 1e-6 * span / static_cast<double>(size) + 1e-14 * std::abs(coordinate(index));
    return std::abs(coordinate(index) - other.coordinate(index)) <= tolerance;
  };
  if (isEven() && other.isEven()) return size == 0 || (agree(0) && agree(size - 1));
  return std::ranges::all_of(std::views::iota(std::int64_t{0}, size), agree);
}

void Axis::rememberAs(const Axis& other) {
  origin = other.origin;
  madeByInverse = other.madeByInverse;
  centered = other.centered;
  norm = other.norm;
}

Value::Map Axis::toMap() const {
  Value::Map map{{"name", name}, {"size", size}};
  if (!unit.empty()) map["unit"] = unit.text();
  if (base != 0) map["start"] = base;
  if (spacing != 1) map["step"] = spacing;
  if (first != 0) map["first"] = first;
  if (roll != 0) map["roll"] = roll;
  if (uneven) map["coords"] = Value::listOf(uneven->values);
  if (labels) map["labels"] = Value::listOf(*labels);
  if (units) {
    Value::List texts;
    for (const Unit& each : *units) texts.emplace_back(each.text());
    map["units"] = std::move(texts);
  }
  if (origin) map[madeByInverse ? "inverse_of" : "transform_of"] = origin->toMap();
  if (centered) map["centered"] = true;
  if (norm != Norm::backward) map["norm"] = std::string(normNames.at(static_cast<std::size_t>(norm)));
  if (madeByInverse && !origin && (centered || norm != Norm::backward)) map["inverse_of"] = {};
  return map;
}

Axis Axis::fromMap(const Value::Map& map) {
  const auto entry = [&](const std::string& key, const Value& fallback) {
    return lookUp(map, key).isNone() ? fallback : map.at(key);
  };
  Axis axis{.name = entry("name", "").text(),
            .size = entry("size", 0).integer(),
            .unit = Unit(entry("unit", "").text()),
            .base = entry("start", 0).real(),
            .spacing = entry("step", 1).real(),
            .first = entry("first", 0).integer(),
            .roll = entry("roll", 0).integer()};
  if (!std::isfinite(axis.base) || !std::isfinite(axis.spacing) || axis.spacing == 0) {
    throw InputError("an axis needs a finite start and a finite step other than 0");
  }
  const Value& coordinates = lookUp(map, "coords");
  if (!coordinates.isNone()) axis = withCoordinates(axis.name, coordinates.reals(), axis.unit);
  if (const Value& names = lookUp(map, "labels"); !names.isNone()) {
    axis.labels = shared(names.texts());
    if (coordinates.isNone()) axis.size = std::ssize(*axis.labels);
  }
  if (axis.size < 0 || axis.roll < 0 || axis.roll >= std::max<std::int64_t>(axis.size, 1) ||
      (axis.labels && std::ssize(*axis.labels) != axis.size)) {
    throw InputError("the size, coordinates and labels of axis {} disagree", literal(axis.name));
  }
  if (const Value& given = lookUp(map, "units"); !given.isNone()) {
    const std::vector<std::string> texts = given.texts();
    if (!axis.labels || std::ssize(texts) != axis.size)
      throw InputError("axis {} needs one label for each of its units", literal(axis.name));
    axis.units = shared(std::vector<Unit>(texts.begin(), texts.end()));
  }
  axis.madeByInverse = map.contains("inverse_of");
  axis.centered = entry("centered", false).boolean();
  const auto* norm = std::ranges::find(normNames, entry("norm", "backward").text());
  if (norm == normNames.end()) throw InputError("axis {} has an unknown norm", literal(axis.name));
  axis.norm = static_cast<Norm>(norm - normNames.begin());
  if (const Value& origin = lookUp(map, axis.madeByInverse ? "inverse_of" : "transform_of");
      !origin.isNone()) {
    axis.origin = std::make_shared<const Axis>(fromMap(origin.map()));
  }
  return axis;
}

}  // namespace td
