#include "engine/views/view_plan.h"

#include <algorithm>
#include <ranges>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/tensor/confidence.h"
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

/// The element whose label is that number.
std::optional<std::int64_t> labelledAs(const Axis& axis, std::int64_t number) {
  if (!axis.labels) return std::nullopt;
  const auto found = std::ranges::find(*axis.labels, std::to_string(number));
  return found == axis.labels->end() ? std::nullopt : std::optional(found - axis.labels->begin());
}

/// Clamped, so that a view survives its data becoming shorter.
std::int64_t positionOn(const Axis& axis, const Value& position) {
  if (position.is<std::string>()) return axis.indexOfLabel(position.text());
  if (const auto labelled = labelledAs(axis, position.integer()); labelled && position.integer() >= axis.size)
    return *labelled;
  return std::max<std::int64_t>(std::min(position.integer(), axis.size - 1), 0);
}

Look lookFrom(const Arguments& bound, Part part) {
  const auto text = [&](const char* name) { return bound.at(name).isNone() ? "" : bound.at(name).text(); };
  const auto texts = [&](const char* name) {
    return bound.at(name).isNone() ? std::vector<std::string>() : bound.at(name).texts();
  };
  Look look{
      .xLabel = text("x_label"),
      .yLabel = text("y_label"),
      .rightLabel = text("right_label"),
      .colourLabel = text("color_label"),
      .legend = chosenAs(bound, "legend", LegendPlace::automatic),
      .labels = texts("labels"),
      .map = chosenAs(bound, "color_map", part == Part::phase ? ColourMap::cyclic : ColourMap::sequential)};
  withParameter("colors", [&] {
    std::ranges::transform(texts("colors"), std::back_inserter(look.colours), colourFrom);
  });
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

Arguments fittedOptions(const Description& data, const Arguments& options) {
  Arguments kept = options;
  while (const std::optional<Error> refusal = refusalOf([&] { return ViewPlan(data, kept); })) {
    const std::array<std::string, 7> suspects{refusal->parameter(), "show", "at", "z", "y", "x", "kind"};
    const auto* const blamed =
        std::ranges::find_if(suspects, [&](const std::string& name) { return kept.contains(name); });
    // Notes are the user's own work, so their error is shown.
    if (blamed == suspects.end() || *blamed == "annotations") return options;
    Value::Map at = *blamed == "at" && refusal->parameter() == "at" && kept.at("at").is<Value::Map>()
                        ? kept.at("at").map()
                        : Value::Map();
    const auto isStale = [&](const auto& entry) {
      return refusalOf([&] { positionOn(data.axes[data.axisForKey(entry.first)], entry.second); })
          .has_value();
    };
    kept.erase(*blamed);
    if (std::erase_if(at, isStale) > 0 && !at.empty()) kept["at"] = at;
  }
  return kept;
}

void requireClearElements(const Description& data, const ViewPlan& plan, const Arguments& changes) {
  const auto require = [](const char* option, const Axis& axis, const Value& given) {
    if (!given.is<std::int64_t>()) return;
    const std::int64_t position = positionOn(axis, given);
    if (labelledAs(axis, given.integer()).value_or(position) == position) return;
    throw InputError(settledBy(option),
                     "{0}: {1} is a label, and also the position of the label {2}; give \"{1}\" or {2}",
                     option, given.integer(), literal(axis.labels->at(position)));
  };
  const Arguments bound = bindArguments(viewParameters(), changes);
  for (const auto& [key, position] : bound.at("at").map())
    require("at", data.axes[data.axisForKey(key)], position);
  if (plan.chosen.empty() || bound.at("show").isNone()) return;
  for (const Value& element : bound.at("show").list())
    require("show", data.axes[plan.kind->hasSeries ? plan.y : plan.z], element);
}

Value elementReference(const Axis& axis, std::int64_t position) {
  return labelledAs(axis, position).value_or(position) == position ? Value(position)
                                                                   : Value(axis.labels->at(position));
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
  if (kind->values == ValueSide::colours) setProportions(data, bound);
  if (!bound.at("right").isNone()) right = bound.at("right").texts();
  if (!bound.at("levels").isNone()) levels = bound.at("levels").reals();
  if (std::ssize(levels) > mostLines)
    throw InputError(concerning("levels"), "there are {} at most", mostLines);

  if (bound.at("bins").integer() > mostBins)
    throw InputError(concerning("bins"), "there are {} at most", mostBins);
  readAmounts(data, bound);
  const auto scaleOn = [&](ValueSide side, Scale own) { return kind->values == side ? valueScale : own; };
  framing = {
      .x = rangeFrom(bound, "x_range", scaleOn(ValueSide::across, xScale)),
      .y = rangeFrom(bound, "y_range", scaleOn(ValueSide::up, yScale)),
      .colours = rangeFrom(bound, "color_range", scaleOn(ValueSide::colours, Scale::linear)),
      .cursors = cursorsFrom(bound, "cursors"),
      .cursorHeights = cursorsFrom(bound, "cursors_y"),
      .fundamental = bound.at("harmonics").isNone() ? 0 : bound.at("harmonics").real(),
      .sidebands = bound.at("sidebands").isNone() ? std::vector<double>() : bound.at("sidebands").reals(),
      .peaks = static_cast<int>(std::min<std::int64_t>(bound.at("peaks").integer(), 100)),
      .bins = static_cast<int>(bound.at("bins").integer()),
      .right = rangeFrom(bound, "right_range", scaleOn(ValueSide::up, yScale))};
  if (!framing.sidebands.empty() && (framing.sidebands.size() != 2 || framing.sidebands[1] <= 0))
    throw InputError(concerning("sidebands"), "give (centre, spacing), with a spacing above 0");
  if (const Value& level = bound.at("confidence"); !level.isNone() && kind->takes("confidence")) {
    confidence = withParameter("confidence", [&] { return confidenceEnds(data, level.real()); });
    if (perDecade > 0)
      confidence = {perDecade * std::log10(confidence->first), perDecade * std::log10(confidence->second)};
  }
  addLabels(data);
  if (bound.at("annotations").isNone()) return;
  withParameter("annotations", [&] {
    for (const Value& entry : bound.at("annotations").list()) {
      const std::optional<Note> note =
          Note::from(entry, unitOn(data, ValueSide::across), unitOn(data, ValueSide::up));
      note ? framing.notes.push_back(*note) : framing.waitingNotes.push_back(entry);
    }
  });
}

/// Wavelengths are lengths too, but no side of a picture. A strip would be too thin to see.
void ViewPlan::setProportions(const Description& data, const Arguments& bound) {
  constexpr double thinnest = 20;
  const Axis& across = data.axes[x];
  const Axis& up = data.axes[y];
  const std::optional<Rescaling> shared = findRescaling(up.unit, across.unit, Zero::cancels);
  const double scale = shared.value_or(Rescaling()).scale();
  const auto measures = [&](const char* unit) { return shared && findRescaling(across.unit, Unit(unit)); };
  const auto isPlace = [](const Axis& axis) {
    const auto isInName = [&](const char* word) {
      return lowerCase(axis.name).find(word) != std::string::npos;
    };
    return axis.size > 1 &&
           std::ranges::none_of(std::array{"wave", "excitation", "emission", "shift"}, isInName);
  };
  const auto span = [](const Axis& axis) { return std::abs(axis.spacing) * static_cast<double>(axis.size); };
  const auto isNamed = [](const Axis& axis) { return roleOf({.name = axis.name}) == Role::space; };
  const bool lengths = (measures("m") || measures("1/m")) && isPlace(across) && isPlace(up) &&
                       (across.uneven || up.uneven ||
                        std::abs(std::log(span(up) * scale / span(across))) < std::log(thinnest));
  const bool suited = lengths || (shared && isNamed(across) && isNamed(up));
  if (xScale == Scale::linear && yScale == Scale::linear &&
      (bound.at("square").isNone() ? suited : bound.at("square").boolean()))
    aspect = scale;
  hasScaleBar = xScale == Scale::linear && (bound.at("scale_bar").isNone() ? aspect > 0 && measures("m")
                                                                           : bound.at("scale_bar").boolean());
}

Unit ViewPlan::unitOn(const Description& data, ValueSide side) const {
  if (kind->values == side || kind->coordinateAxes == 0)
    return valueScale == Scale::decibels ? Unit("dB") : (part == Part::phase ? Unit("rad") : data.unit);
  const int axis = side == ValueSide::across ? x : (side == ValueSide::up ? y : -1);
  return axis < 0 ? Unit() : data.axes[axis].unit;
}

/// Turns texts such as "10 ms" into numbers in the unit of their side.
void ViewPlan::readAmounts(const Description& data, Arguments& bound) const {
  using enum ValueSide;
  for (const auto& [name, side] : {std::pair("x_range", across),
                                   {"cursors", across},
                                   {"harmonics", across},
                                   {"sidebands", across},
                                   {"y_range", up},
                                   {"cursors_y", up},
                                   {"color_range", colours}}) {
    Value& given = bound.at(name);
    if (given.isNone()) continue;
    const auto read = [&, unit = unitOn(data, side)](const Value& item) {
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
  if (!bound.at("kind").isNone()) kind = &viewKindNamed(bound.at("kind").text());
  if (!kind || kind->takes("z")) z = given("z");
  if (!kind && z >= 0) kind = &viewKindNamed("image");
  if (x >= 0 && x == y) throw InputError("x and y are the same axis");
  if (z >= 0 && (z == x || z == y)) throw InputError(concerning("z"), "that axis is a side of the image");
  withParameter("at", [&] {
    for (const auto& [key, position] : bound.at("at").map()) {
      const int index = data.axisForKey(key);
      if (index != x && index != y) at[index] = positionOn(data.axes[index], position);
    }
  });

  // A position on an axis that must now be drawn dates from data of another shape.
  const int shownAxes = std::min(data.rank(), kind && kind->values == ValueSide::colours ? 2 : 1);
  if (z >= 0) at[z] = 0;
  if (data.rank() - std::ssize(at) < shownAxes)
    std::erase_if(at, [&](const auto& entry) { return entry.first != z; });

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
  if (kind->isTiled && z < 0 && !at.empty()) {
    z = std::ranges::max(at | std::views::keys, {}, size);
    at[z] = 0;
  }
}

void ViewPlan::chooseElements(const Description& data, const Value& given) {
  const int along = kind->hasSeries ? y : z;
  if (along < 0 || given.isNone()) return;
  const std::int64_t most = kind->hasSeries || kind->isTiled ? mostLines : mostColouredMaps;
  for (const Value& element : given.list()) {
    const std::int64_t position =
        withParameter("show", [&] { return positionOn(data.axes[along], element); });
    if (std::ranges::count(chosen, position) == 0) chosen.push_back(position);
  }
  if (chosen.empty() || std::ssize(chosen) > most)
    throw InputError(concerning("show"), "give from 1 to {} elements", most);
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
  if (!kind->takesOverlays || x < 0)
    throw InputError("only lines, bars and images can be drawn over each other");
  if (kind->takes("color_by")) return colouringPlan(data.axes[x], other, colourBy);
  const bool isImage = kind->values == ValueSide::colours;
  const auto namesake = [&](int axis) {
    const auto found = std::ranges::find(other.axes, data.axes[axis].name, &Axis::name);
    return found == other.axes.end() || found->name.empty() ? -1
                                                            : static_cast<int>(found - other.axes.begin());
  };
  Arguments options{{"kind", kind->name}};
  if (namesake(x) >= 0) options["x"] = namesake(x);
  if (isImage && namesake(y) >= 0) options["y"] = namesake(y);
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
  if (isImage &&
      !(other.axes[plan.x].hasCoordinatesOf(data.axes[x]) &&
        other.axes[plan.y].hasCoordinatesOf(data.axes[y]) && other.axes[plan.y].unit == data.axes[y].unit))
    throw InputError("maps in colour need the same coordinates; interp puts one on those of another");
  plan.yScale = yScale;
  plan.aspect = aspect;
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
