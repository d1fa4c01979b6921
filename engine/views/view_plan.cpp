#include "engine/views/view_plan.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/tensor/default_axis.h"
#include "engine/tensor/kind.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

// Beyond the first, lines are hard to tell apart and an image is the default. Beyond the second they get a
// slider.
constexpr std::int64_t mostLinesByDefault = 8;
constexpr std::int64_t mostLines = 64;
constexpr std::int64_t mostBins = 10'000;

template <class Enumeration>
Enumeration chosenAs(const Arguments& bound, const std::string& name, Enumeration fallback) {
  if (bound.at(name).isNone()) return fallback;
  const Value::List& choices = std::ranges::find(viewParameters(), name, &Parameter::name)->choices;
  return static_cast<Enumeration>(std::ranges::find(choices, bound.at(name)) - choices.begin());
}

std::optional<Range> rangeFrom(const Arguments& options, const std::string& name, Scale scale) {
  if (options.at(name).isNone()) return std::nullopt;
  const std::vector<double> ends = options.at(name).reals();
  if (ends.size() != 2 || ends[0] >= ends[1] || (scale == Scale::log && ends[0] <= 0)) {
    throw InputError(concerning(name), "give (low, high){}, not {}", scale == Scale::log ? " above 0" : "",
                     briefLiteral(options.at(name)));
  }
  return Range{ends[0], ends[1]};
}

std::vector<double> cursorsFrom(const Arguments& options, const std::string& name) {
  if (options.at(name).isNone()) return {};
  if (options.at(name).list().size() > 2) throw InputError(concerning(name), "there are two cursors at most");
  return options.at(name).reals();
}

/// An axis without a name is given by its position, as text.
int axisForKey(const Description& data, const std::string& key) {
  const bool position = !key.empty() && std::ranges::all_of(key, isDigit) &&
                        std::ranges::count(data.axes, key, &Axis::name) == 0;
  return data.axisIndex(position ? parseLiteral(key) : Value(key));
}

/// Clamped, so that a view survives its data becoming shorter.
std::int64_t positionOn(const Axis& axis, const Value& position) {
  if (position.is<std::string>()) return axis.indexOfLabel(position.text());
  return std::max<std::int64_t>(std::min(position.integer(), axis.size - 1), 0);
}

std::uint32_t colourFrom(const std::string& given) {
  // Okabe and Ito's set, as in the themes.
  static const std::map<std::string, std::uint32_t> named{
      {"blue", 0x0072b2},   {"red", 0xd55e00}, {"green", 0x009e73},  {"orange", 0xe69f00},
      {"purple", 0xcc79a7}, {"sky", 0x56b4e9}, {"yellow", 0xf0e442}, {"black", 0x000000},
      {"gray", 0x808080},   {"grey", 0x808080}};
  const std::string name = lowerCase(given);
  if (named.contains(name)) return named.at(name);
  if (name.size() == 7 && name[0] == '#' &&
      name.find_first_not_of("0123456789abcdef", 1) == std::string::npos)
    return std::stoul(name.substr(1), nullptr, 16);
  throw InputError(
      concerning("colors"),
      R"(give "#rrggbb", or blue, red, green, orange, purple, sky, yellow, black or gray, not {})",
      briefLiteral(given));
}

Look lookFrom(const Arguments& bound, Part part) {
  const auto text = [&](const char* name) { return bound.at(name).isNone() ? "" : bound.at(name).text(); };
  const auto texts = [&](const char* name) {
    return bound.at(name).isNone() ? std::vector<std::string>() : bound.at(name).texts();
  };
  Look look{
      .xLabel = text("x_label"),
      .yLabel = text("y_label"),
      .colourLabel = text("color_label"),
      .legend = chosenAs(bound, "legend", LegendPlace::automatic),
      .labels = texts("labels"),
      .map = chosenAs(bound, "color_map", part == Part::phase ? ColourMap::cyclic : ColourMap::sequential)};
  std::ranges::transform(texts("colors"), std::back_inserter(look.colours), colourFrom);
  if (const double points = bound.at("font_size").real(); points < 4 || points > 72)
    throw InputError(concerning("font_size"), "give from 4 to 72 points, not {:g}", points);
  return look;
}

}  // namespace

std::optional<Range> pooledRange(const Tensor& data, const ViewPlan& plan, const Framing& framing,
                                 std::int64_t count) {
  const auto& detail = data.detail();
  if (!detail || plan.kind->coordinateAxes < 2) return std::nullopt;
  const std::optional<Range> range =
      detail->axis == plan.x ? framing.x : (detail->axis == plan.y ? framing.y : std::nullopt);
  const Axis& axis = data.axis(detail->axis);
  const double spacing = std::abs(axis.spacing);
  // All of it is in view as it was asked for.
  const auto wanted = static_cast<double>(std::min(count, axis.size * 3 / 4));
  return range && range->high - range->low < wanted * spacing ? range : std::nullopt;
}

std::string positionKey(const Description& data, int axis) {
  return data.axes[axis].name.empty() ? std::to_string(axis) : data.axes[axis].name;
}

ViewPlan::ViewPlan(const Description& data, const Arguments& options) {
  Arguments bound = bindArguments(viewParameters(), options);
  placeAxes(data, bound);
  chooseElements(data, bound.at("show"));
  if (!bound.at("title").isNone()) title = bound.at("title").text();
  partIsGiven = !bound.at("part").isNone();
  part = chosenAs(bound, "part", isComplex(data.type) ? Part::magnitude : Part::real);
  setScales(data, bound);
  look = lookFrom(bound, part);
  if (kind->settle) kind->settle(*this, data, bound);

  if (bound.at("bins").integer() > mostBins)
    throw InputError(concerning("bins"), "there are {} at most", mostBins);
  readAmounts(data, bound);
  const auto scaleOn = [&](ValueSide side, Scale own) { return kind->values == side ? valueScale : own; };
  framing = {.x = rangeFrom(bound, "x_range", scaleOn(ValueSide::across, xScale)),
             .y = rangeFrom(bound, "y_range", scaleOn(ValueSide::up, yScale)),
             .colours = rangeFrom(bound, "color_range", scaleOn(ValueSide::colours, Scale::linear)),
             .cursors = cursorsFrom(bound, "cursors"),
             .cursorHeights = cursorsFrom(bound, "cursors_y"),
             .fundamental = bound.at("harmonics").isNone() ? 0 : bound.at("harmonics").real(),
             .peaks = static_cast<int>(std::min<std::int64_t>(bound.at("peaks").integer(), 100)),
             .bins = static_cast<int>(bound.at("bins").integer())};
}

/// Turns texts such as "10 ms" into numbers in the unit of their side.
void ViewPlan::readAmounts(const Description& data, Arguments& bound) const {
  const auto unitOn = [&](ValueSide side, int axis) {
    if (kind->values == side || kind->coordinateAxes == 0)
      return valueScale == Scale::decibels ? Unit("dB") : (part == Part::phase ? Unit("rad") : data.unit);
    return axis < 0 ? Unit() : data.axes[axis].unit;
  };
  using enum ValueSide;
  for (const auto& [name, side, axis] : {std::tuple("x_range", across, x),
                                         {"cursors", across, x},
                                         {"harmonics", across, x},
                                         {"y_range", up, y},
                                         {"cursors_y", up, y},
                                         {"color_range", colours, -1}}) {
    Value& given = bound.at(name);
    if (given.isNone()) continue;
    const auto read = [&, unit = unitOn(side, axis)](const Value& item) {
      return numberIn(item, unit, Zero::counts);
    };
    withParameter(name, [&] {
      if (!given.is<Value::List>()) return void(given = read(given));
      std::vector<double> numbers;
      std::ranges::transform(given.list(), std::back_inserter(numbers), read);
      given = Value::listOf(numbers);
    });
  }
}

std::optional<ViewPlan> ViewPlan::ifFitting(const Description& data, const Arguments& options) {
  try {
    return ViewPlan(data, options);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void ViewPlan::placeAxes(const Description& data, const Arguments& bound) {
  const auto given = [&](const std::string& name) {
    return bound.at(name).isNone() ? -1 : withParameter(name, [&] { return data.axisIndex(bound.at(name)); });
  };
  x = given("x");
  y = given("y");
  if (x >= 0 && x == y) throw InputError("x and y are the same axis");
  for (const auto& [key, position] : bound.at("at").map()) {
    const int index = axisForKey(data, key);
    if (index != x && index != y) at[index] = positionOn(data.axes[index], position);
  }

  // A position on an axis that must now be drawn dates from data of another shape.
  if (!bound.at("kind").isNone()) kind = &viewKindNamed(bound.at("kind").text());
  const int shownAxes = std::min(data.rank(), std::max(kind ? kind->coordinateAxes : 0, 1));
  if (data.rank() - std::ssize(at) < shownAxes) at.clear();

  AxisList free;
  for (int axis = 0; axis < data.rank(); ++axis) {
    if (axis != x && axis != y && !at.contains(axis)) free.push_back(axis);
  }
  const auto size = [&](int axis) { return data.axes[axis].size; };
  const auto isLong = [&](int axis) { return axis >= 0 && size(axis) > mostLinesByDefault; };
  const auto longAxes = std::ranges::count_if(free, isLong) + (isLong(x) ? 1 : 0) + (isLong(y) ? 1 : 0);
  const bool lines = longAxes < 2 || !bound.at("show").isNone();
  if (!kind) kind = &viewKindNamed(lines ? "line" : "image");

  const auto take = [&](auto merit) {
    if (free.empty()) return -1;
    const int best = std::ranges::max(free, {}, [&](int axis) { return std::pair(merit(axis), axis); });
    std::erase(free, best);
    return best;
  };
  const bool plane = !kind->hasSeries;
  const bool anyNumber = kind->values != ValueSide::up || !bound.at("show").isNone();
  if (x < 0 && !free.empty()) {
    // A matrix is laid out as it is written, unless its axes or its proportions say which is the signal's.
    AxisList candidates = free;
    if (plane && std::ranges::any_of(free, isLong)) std::erase_if(candidates, std::not_fn(isLong));
    const AxisChoice choice = chooseAxis(data, candidates);
    x = choice.likelier(data);
    if (plane && size(x) <= mostChannels * size(choice.axis)) x = choice.axis;
    std::erase(free, x);
  }
  if (y < 0) {
    y = take([&](int axis) { return plane ? isLong(axis) : size(axis) > 1 && size(axis) <= mostLines; });
  }
  if (!anyNumber && y >= 0 && size(y) > mostLines) free.push_back(std::exchange(y, -1));
  for (const int axis : free) at[axis] = 0;
}

void ViewPlan::chooseElements(const Description& data, const Value& given) {
  if (y < 0 || !kind->hasSeries || given.isNone()) return;
  for (const Value& element : given.list()) {
    const std::int64_t position = withParameter("show", [&] { return positionOn(data.axes[y], element); });
    if (std::ranges::count(chosen, position) == 0) chosen.push_back(position);
  }
  if (chosen.empty() || std::ssize(chosen) > mostLines)
    throw InputError(concerning("show"), "give from 1 to {} elements", mostLines);
}

bool ViewPlan::choosePair(const Description& data) {
  if (y < 0 || data.axes[y].size == 1) return false;
  if (chosen.size() < 2) chosen = {0, 1};
  chosen.resize(2);
  return true;
}

void ViewPlan::setScales(const Description& data, const Arguments& bound) {
  xScale = chosenAs(bound, "x_scale", Scale::linear);
  yScale = chosenAs(bound, "y_scale", Scale::linear);
  if (xScale == Scale::decibels && kind->values != ValueSide::across)
    throw InputError(concerning("x_scale"), "only a histogram has values across, and so decibels");
  const bool upInDecibels = yScale == Scale::decibels;
  if (upInDecibels) yScale = Scale::linear;
  const Scale inherited = upInDecibels ? Scale::decibels : Scale::linear;
  switch (kind->values) {
    case ValueSide::up: valueScale = upInDecibels ? inherited : std::exchange(yScale, Scale::linear); break;
    case ValueSide::colours: valueScale = chosenAs(bound, "color_scale", inherited); break;
    case ValueSide::across:
      valueScale = xScale == Scale::linear ? inherited : std::exchange(xScale, Scale::linear);
      break;
    case ValueSide::none: break;
  }
  if (valueScale == Scale::decibels && (data.isLevel() || part == Part::phase)) valueScale = Scale::linear;
  if (valueScale != Scale::decibels) return;
  const Value& stated = bound.at("decibels_of");
  perDecade = stated.isNone() ? decibelsPerDecade(data, "give decibels_of, or plot td.db(x, kind=…)")
                              : (stated == "power" ? 10 : 20);
}

ViewPlan ViewPlan::forOverlay(const Description& data, const Description& other) const {
  if (!kind->takesOverlays() || x < 0) throw InputError("only lines can be drawn over each other");
  const auto namesake = [&](int axis) {
    const auto found = std::ranges::find(other.axes, data.axes[axis].name, &Axis::name);
    return found == other.axes.end() || found->name.empty() ? -1
                                                            : static_cast<int>(found - other.axes.begin());
  };
  Arguments options{{"kind", kind->name}};
  if (namesake(x) >= 0) options["x"] = namesake(x);
  Value::Map positions;
  for (const auto& [axis, position] : at) {
    if (namesake(axis) >= 0) positions[data.axes[axis].name] = position;
  }
  options["at"] = positions;

  ViewPlan plan(other, options);
  const Unit across = plan.x < 0 ? Unit() : other.axes[plan.x].unit;
  if (across != data.axes[x].unit) {
    throw InputError(R"(it runs along "{}", and the plot along "{}")", across.text(),
                     data.axes[x].unit.text());
  }
  if (partIsGiven && isComplex(other.type)) plan.part = part;
  plan.xScale = xScale;
  const bool levels = valueScale == Scale::decibels || data.isLevel();
  plan.valueScale = levels ? (other.isLevel() ? Scale::linear : Scale::decibels) : valueScale;
  if (plan.valueScale != Scale::decibels) return plan;
  plan.perDecade = Kind::of(other).order == 0 && perDecade > 0 && other.unit == data.unit
                       ? perDecade
                       : decibelsPerDecade(other, "draw td.db(x, kind=…) instead");
  return plan;
}

}  // namespace td
