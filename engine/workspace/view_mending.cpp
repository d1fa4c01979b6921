#include "engine/workspace/view_mending.h"

#include <algorithm>

namespace td {
namespace {

bool isSameSide(const Description& before, int was, const Description& after, int is) {
  if (was < 0 || is < 0) return was == is;
  const Axis& one = before.axes[was];
  const Axis& other = after.axes[is];
  return one.unit == other.unit && (one.name == other.name || one.hasCoordinatesOf(other));
}

std::optional<ViewPlan> planWithoutNotes(const Description& data, Arguments options) {
  options.erase("annotations");
  return ViewPlan::ifFitting(data, fittedOptions(data, options));
}

std::optional<Description> knownDescription(Output output, const Evaluator& results) {
  return results.status(output.step).describes(output.index) ? std::optional(results.describe(output))
                                                             : std::nullopt;
}

std::vector<Output> seriesOf(const View& view, const Document& document) {
  std::vector<Output> series = view.overlays;
  series.push_back(document.drawnBy(view));
  return series;
}

}  // namespace

Arguments refitted(const Arguments& given, const Drawn& before, const Drawn& after) {
  const auto isAlike = [](const Axis& one, const Axis& other) {
    return one.name == other.name && one.unit == other.unit;
  };
  if (std::ranges::equal(before.data.axes, after.data.axes, isAlike))
    return withNotesInPlace(given, after.data, given, before.data);
  Arguments options = given;
  for (const auto& [name, usual] : overlaid(before.usual, after.usual)) {
    if (lookUp(given, name) == lookUp(before.usual, name)) options[name] = lookUp(after.usual, name);
  }
  options = fittedOptions(after.data, withNotesInPlace(checkedArguments(viewParameters(), options),
                                                       after.data, given, before.data));
  const auto was = ViewPlan::ifFitting(before.data, given);
  const auto is = ViewPlan::ifFitting(after.data, options);
  if (!was || !is) return options;
  const bool across = isSameSide(before.data, was->x, after.data, is->x);
  const bool up = is->kind->coordinateAxes > 1 ? isSameSide(before.data, was->y, after.data, is->y) : across;
  for (const char* name : {"x_range", "cursors", "harmonics", "sidebands", "x_label"}) {
    if (!across) options.erase(name);
  }
  for (const char* name : {"y_range", "right_range", "cursors_y"}) {
    if (!up) options.erase(name);
  }
  return options;
}

Arguments withNotesInPlace(Arguments options, const Description& data, const Arguments& earlier,
                           const Description& earlierData) {
  if (!options.contains("annotations")) return options;
  const auto unitsOf = [](const Description& each, const Arguments& own) {
    const std::optional<ViewPlan> plan = planWithoutNotes(each, own);
    return plan ? Value(Value::List{plan->unitOn(each, ValueSide::across).text(),
                                    plan->unitOn(each, ValueSide::up).text()})
                : Value();
  };
  const Value units = unitsOf(earlierData, earlier);
  if (units.isNone() || units == unitsOf(data, options)) return options;
  Value::List notes = options.at("annotations").list();
  for (Value& note : notes) note = overlaid({{"units", units}}, note.map());
  options["annotations"] = notes;
  return options;
}

bool namesLine(const std::string& name, const View& view, const Document& document, const Description& data,
               const ViewPlan& plan) {
  for (std::int64_t line = 0; plan.kind->hasSeries && plan.y >= 0 && line < data.axes[plan.y].size; ++line) {
    if (namesElement(name, data.axes[plan.y], line)) return true;
  }
  return std::ranges::any_of(seriesOf(view, document),
                             [&](Output output) { return document.nameOf(output) == name; });
}

View mended(View view, const Document& document, const Evaluator& results) {
  const std::optional<Description> data = knownDescription(document.drawnBy(view), results);
  const std::optional<ViewPlan> plan = data ? ViewPlan::ifFitting(*data, view.options) : std::nullopt;
  if (!data || !plan) return view;
  std::erase_if(view.overlays, [&](Output overlay) {
    const std::optional<Description> other = knownDescription(overlay, results);
    return other && refusalOf([&] { plan->forOverlay(*data, *other); });
  });
  if (std::optional<std::vector<std::string>> right = plan->right; right && plan->kind->takes("right")) {
    std::erase_if(*right,
                  [&](const std::string& name) { return !namesLine(name, view, document, *data, *plan); });
    view.options["right"] = Value::listOf(*right);
  }
  if (!refusalOf([&] { requireClearElements(*data, *plan, view.options); })) return view;
  Value::Map at;
  for (const auto& [axis, position] : plan->at)
    at[data->keyOf(axis)] = elementReference(data->axes[axis], position);
  view.options["at"] = at;
  Value::List elements;
  for (const std::int64_t position : plan->chosen)
    elements.push_back(elementReference(data->axes[plan->kind->hasSeries ? plan->y : plan->z], position));
  if (!elements.empty()) view.options["show"] = elements;
  return view;
}

Views followingRename(const Document& document, StepId id, const Step& before) {
  Views renamed;
  for (const auto& [each, view] : document.views) {
    if (!view->options.contains("right")) continue;
    Value::List names = view->options.at("right").list();
    for (const Output output : seriesOf(*view, document)) {
      if (output.step == id)
        std::ranges::replace(names, Value(before.nameOfOutput(output.index)), Value(document.nameOf(output)));
    }
    renamed[each] = std::make_shared<const View>(
        View{view->source, overlaid(view->options, {{"right", names}}), view->overlays});
  }
  return renamed;
}

}  // namespace td
