#include "engine/workspace/suggestions/measurements.h"

#include <algorithm>
#include <numeric>

#include "engine/base/text.h"
#include "engine/operation/settings.h"
#include "engine/tensor/annotations.h"
#include "engine/tensor/default_axis.h"
#include "engine/tensor/units/conversion.h"
#include "engine/workspace/default_views.h"
#include "engine/workspace/step_names.h"

namespace td {
namespace {

using StepSketches = std::vector<StepSketch>;

StepSketches followedBy(StepSketches steps, StepSketch next) {
  steps.push_back(std::move(next));
  return steps;
}

/// What takes `region` out of the plane that a plot shows, if that is not all of the data.
StepSketches planeCut(const Description& data, const ViewPlan& plan, const Region& region) {
  StepSketches steps;
  if (region.x || region.y) {
    const Step step = selectionStep({}, data, plan, region);
    steps.push_back({step.operation->name, step.arguments});
  }
  // Channels are measured side by side while they are few.
  Value::List index(data.rank(), Value::Slice{{{}, {}, {}}});
  const Value::List whole = index;
  for (const auto& [axis, position] : plan.at) index[axis] = Value::Slice{{position, position + 1, {}}};
  if (plan.kind->hasSeries && plan.y >= 0 && data.axes[plan.y].size > mostChannels) {
    const std::int64_t first = plan.chosen.empty() ? 0 : plan.chosen[0];
    index[plan.y] = Value::Slice{{first, first + (plan.chosen.empty() ? mostChannels : 1), {}}};
  }
  if (index != whole) steps.push_back({"getitem", {{"index", index}}});
  return steps;
}

bool isPressure(const Unit& unit) {
  const auto measures = [&](const char* other) {
    return findRescaling(unit.withoutRms(), Unit(other)).has_value();
  };
  return !unit.empty() &&
         (unit.text() == "dB re 20 µPa" || measures("Pa") || measures("Pa²") || measures("Pa²/Hz"));
}

std::vector<Measurement> ofPower(const StepSketches& cut, const Description& data, Arguments band) {
  std::vector<Measurement> all{{followedBy(cut, {"band_power", band}), {{"result", "Band power"}}},
                               {followedBy(cut, {"occupied_bandwidth", band}),
                                {{"width", "99 % width"}, {"low", "99 % from"}, {"high", "99 % to"}}}};
  band["level"] = true;
  if (isPressure(data.unit))
    all.insert(all.begin(), {followedBy(cut, {"band_power", band}), {{"result", "Sound level"}}});
  return all;
}

std::vector<Measurement> ofWaveform(const StepSketches& cut, const Description& data,
                                    const Arguments& along) {
  std::vector<Measurement> all{{followedBy(cut, {"measure", along}),
                                {{"rms", "RMS"},
                                 {"mean", "Mean"},
                                 {"std", "Deviation"},
                                 {"min", "Lowest"},
                                 {"max", "Highest"},
                                 {"peak_to_peak", "Peak to peak"},
                                 {"crest_factor", "Crest factor"},
                                 {"skewness", "Skewness"},
                                 {"kurtosis", "Kurtosis"}}}};
  if (data.isLevel()) all[0].figures = {{"min", "Lowest"}, {"max", "Highest"}, {"peak_to_peak", "Range"}};
  if (isComplex(data.type)) std::ranges::move(ofPower(cut, data, along), std::back_inserter(all));
  if (isPressure(data.unit))
    all.push_back(
        {followedBy(cut, {"sound_level", overlaid(along, {{"speed", "leq"}})}), {{"result", "Leq"}}});
  return all;
}

std::vector<Measurement> ofSpectrum(const Description& data, const ViewPlan& plan, const Region& region) {
  const Arguments along{{"axis", data.axisReference(plan.x)}};
  Arguments band = along;
  if (const Axis& bins = data.axes[plan.x]; region.x && bins.direction() > 0)
    band.insert({{"low", std::max(region.x->low, bins.coordinate(0))},
                 {"high", std::min(region.x->high, bins.coordinate(bins.size - 1))}});
  std::vector<Measurement> all = ofPower(planeCut(data, plan, {}), data, band);
  StepSketches cut = planeCut(data, plan, region);
  if (isComplex(data.type)) cut.push_back({"abs"});
  if (data.axes[plan.x].roll != 0) cut.push_back({"fftshift", {{"axes", along.at("axis")}}});
  all.push_back({followedBy(cut, {"find_peaks", overlaid(along, {{"count", 1}})}),
                 {{"position", "Peak at"}, {"height", "Peak bin"}}});
  all.push_back({followedBy(cut, {"distortion", along}),
                 {{"amplitude", "Tone"},
                  {"thd", "THD"},
                  {"snr", "SNR"},
                  {"sinad", "SINAD"},
                  {"sfdr", "SFDR"},
                  {"enob", "ENOB"}}});
  return all;
}

std::string rangeInWords(const Range& range, const Unit& unit) {
  const auto [prefixed, factor] = withSuitedPrefix(unit, std::max(std::abs(range.low), std::abs(range.high)));
  return fmt::format("{:.7g} to {:.7g} {}", range.low / factor, range.high / factor, prefixed.text());
}

/// The last step, which is one that was there already wherever that does the same.
Output addSketched(Workspace& workspace, Output source, const StepSketches& steps) {
  for (const auto& [name, arguments] : steps) {
    Step step{.name = {}, .operation = &operationNamed(name), .inputs = {source}};
    step.arguments = checkedArguments(step.operation->parameters, arguments);
    if (workspace.results().describe(source).device != hostDevice) step.device = hostDevice;
    const Steps present = workspace.document().steps;
    const auto same =
        std::ranges::find_if(present, [&](const auto& entry) { return entry.second->computesSameAs(step); });
    source = {same != present.end() ? same->first : workspace.add(step, Origin::window)};
  }
  return source;
}

bool addsLabels(const Step& step) {
  return step.operation && step.operation->name == "annotate";
}

Value::List labelsOf(const Step& step) {
  const Value& given = lookUp(step.arguments, "annotations");
  return given.isNone() ? Value::List() : given.list();
}

/// Whether a label on the step's first input comes out as it went in.
bool passesOn(const Workspace& workspace, Output output, const Value& label) {
  const auto step = workspace.step(output.step);
  if (step->inputs.empty()) return false;
  std::vector<Description> inputs;
  for (const Output input : step->inputs) inputs.push_back(workspace.results().describe(input));
  inputs[0].attributes["annotations"] = Value::List(1, label);
  const std::vector<Annotation> after =
      annotationsOf(infer(*step->operation, inputs, step->arguments, step->device).outputs.at(output.index));
  return std::ranges::count(after, label, &Annotation::entry) > 0 &&
         inputs[0].axes[annotatedAxis(inputs[0])].isCalibrated();
}

/// All that took `from` takes `to` instead.
void redirect(Workspace& workspace, Output from, Output to) {
  const Document document = workspace.document();
  for (const auto& [id, step] : document.steps) {
    if (id == to.step || std::ranges::count(step->inputs, from) == 0) continue;
    EditStep edit{id};
    if (step->hasInputList())
      std::ranges::replace_copy(step->inputs, std::back_inserter(edit.inputList), from, to);
    for (const auto& [name, input] : step->namedInputs()) {
      if (input == from) edit.inputs[name] = to;
    }
    workspace.edit(edit, Origin::window);
  }
  for (const auto& [id, view] : document.views) {
    if (view->source != from) continue;
    // It stays where the plot of opened data would.
    const bool stays = !view->options.contains("pinned") && document.steps.at(from.step)->inputs.empty();
    workspace.edit(EditView{id, stays ? Arguments{{"pinned", true}} : Arguments(), to}, Origin::window);
  }
}

}  // namespace

Subject::Subject(const Workspace::Snapshot& snapshot, const View& view, std::optional<Output> selected)
    : drawn(snapshot.document.drawnBy(view)), source(drawn) {
  const Description* known = snapshot.describe(drawn);
  if (!known) throw InputError("its step has no result yet");
  const Description& data = *known;
  const ViewPlan plan(data, fittedOptions(data, view.options));
  if (plan.kind->coordinateAxes == 0 || plan.x < 0 || elementCount(data.shape()) == 0)
    throw InputError("lines and images can be measured");
  const bool isImage = plan.kind->coordinateAxes > 1;
  const auto between = [](const std::vector<double>& cursors) {
    return cursors.size() == 2 && cursors[0] != cursors[1]
               ? std::optional(Range{std::ranges::min(cursors), std::ranges::max(cursors)})
               : std::nullopt;
  };
  region = {between(plan.framing.cursors), isImage ? between(plan.framing.cursorHeights) : std::nullopt};
  const bool hasCursors = region.x.has_value();
  for (const auto& [id, step] : snapshot.document.steps) {
    const std::optional<Region> own =
        step->inputs == std::vector{drawn} ? selectedRegion(*step, data, plan) : std::nullopt;
    const bool isSelected = selected && selected->step == id;
    if (!own || own->outline || (hasCursors && !isSelected)) continue;
    region = *own;
    if (isSelected) break;
  }
  std::vector<std::string> sides;
  if (region.x) sides.push_back(rangeInWords(*region.x, data.axes[plan.x].unit));
  if (region.y) sides.push_back(rangeInWords(*region.y, data.axes[plan.y].unit));
  extent = join(sides, ", ");

  const Axis& across = data.axes[plan.x];
  if (annotatedAxis(data) == plan.x && across.isCalibrated()) span = region.x;
  if (!isImage) {
    measurements = across.isFrequency() ? ofSpectrum(data, plan, region)
                                        : ofWaveform(planeCut(data, plan, region), data,
                                                     {{"axis", data.axisReference(plan.x)}});
    return;
  }
  const std::optional<double> hertz = data.axes[plan.y].unit.inHertz();
  if (span && hertz && region.y) band = {region.y->low * *hertz, region.y->high * *hertz};
  const Step& maker = *snapshot.document.steps.at(drawn.step);
  const Description* signal =
      hertz && across.isTime() && !maker.inputs.empty() ? snapshot.describe(maker.inputs[0]) : nullptr;
  if (!signal || signal->rank() != data.rank() - 1 ||
      std::ranges::count(signal->axes, across.name, &Axis::name) == 0) {
    const Arguments plane{{"axis", Value::List{data.axisReference(plan.x), data.axisReference(plan.y)}},
                          {"skipna", true}};
    StepSketches part = planeCut(data, plan, region);
    if (isComplex(data.type)) part.push_back({"abs"});
    for (const auto& [name, title] :
         {std::pair("mean", "Mean"), {"std", "Deviation"}, {"min", "Lowest"}, {"max", "Highest"}})
      measurements.push_back({followedBy(part, {name, plane}), {{"result", title}}});
    return;
  }
  source = maker.inputs[0];
  if (span)
    cut = {{"sel", {{"selection", Value::Map{{across.name, Value::Slice{{span->low, span->high, {}}}}}}}}};
  Arguments limits{{"axis", across.name}};
  if (band && hertz) {
    const Axis& rows = data.axes[plan.y];
    band = {std::max(band->low, rows.coordinate(0) * *hertz),
            std::min(band->high, rows.coordinate(rows.size - 1) * *hertz)};
    limits.insert({{"low", band->low}, {"high", band->high}});
  }
  measurements = ofPower(cut, *signal, limits);
  if (band)
    cut.push_back(
        {"tune",
         {{"frequency", std::midpoint(band->low, band->high)}, {"bandwidth", band->high - band->low}}});
}

std::vector<MeasuredFigure> measured(const Tensor& source, const std::vector<Measurement>& measurements,
                                     const Progress& progress) {
  std::vector<MeasuredFigure> figures;
  const auto count = static_cast<double>(measurements.size());
  std::optional<Error> firstRefusal;
  for (std::size_t index = 0; index < measurements.size(); ++index) {
    std::vector<Tensor> results{source};
    const auto& [steps, wanted] = measurements[index];
    const std::optional<Error> refusal = refusalOf([&, &all = steps] {
      for (const auto& [name, arguments] : all)
        results = execute(
            operationNamed(name), {results[0]}, arguments, hostDevice,
            progress.part(static_cast<double>(index) / count, static_cast<double>(index + 1) / count));
    });
    progress.check();
    if (refusal && !firstRefusal) firstRefusal = refusal;
    const Operation& last = operationNamed(steps.back().operation);
    for (const auto& [output, title] : refusal ? decltype(wanted)() : wanted) {
      const Tensor& result = results.at(last.outputsNamed(output, static_cast<int>(results.size())).at(0));
      const Value& weighting = lookUp(result.description().attributes, "weighting");
      const bool isWeighted = weighting.is<std::string>() && output == "result";
      if (result.array().size() > 0)
        figures.push_back({index, output, title + (isWeighted ? " (" + weighting.text() + ")" : ""),
                           valuesWithNames(result)});
    }
  }
  if (figures.empty() && firstRefusal) throw InputError("{}", firstRefusal->reason());
  return figures;
}

StepId keepFigure(Workspace& workspace, Output source, const Measurement& measurement,
                  const std::string& output) {
  StepId kept{};
  workspace.together([&] {
    Output figure = addSketched(workspace, source, measurement.steps);
    const auto step = workspace.step(figure.step);
    figure.index = step->operation->outputsNamed(output, step->outputCount()).at(0);
    Step check{.name = {}, .operation = &operationNamed("check"), .inputs = {figure}};
    const bool isLevel = lookUp(step->arguments, "level") == true;
    check.name = figureName(check, workspace.document().steps,
                            output == "result" ? (isLevel ? "level" : step->operation->name) : output);
    kept = workspace.add(check, Origin::window);
  });
  return kept;
}

StepId addCut(Workspace& workspace, Output source, const std::vector<StepSketch>& steps) {
  StepId last{};
  workspace.together([&] {
    const Output part = addSketched(workspace, source, {steps.begin(), steps.end() - 1});
    last = workspace
               .addAndPlot({.name = {},
                            .operation = &operationNamed(steps.back().operation),
                            .inputs = {part},
                            .arguments = steps.back().arguments})
               .first;
  });
  return last;
}

void addLabel(Workspace& workspace, Output drawn, const Value::Map& label) {
  workspace.together([&] {
    Output owner = drawn;
    while (!addsLabels(*workspace.step(owner.step)) && passesOn(workspace, owner, label))
      owner = workspace.step(owner.step)->inputs[0];
    const auto step = workspace.step(owner.step);
    Value::List labels = addsLabels(*step) ? labelsOf(*step) : Value::List();
    labels.emplace_back(label);
    if (addsLabels(*step))
      return workspace.edit(EditStep{owner.step, {{"annotations", labels}}}, Origin::window);
    redirect(workspace, owner,
             {workspace.add({.name = {},
                             .operation = &operationNamed("annotate"),
                             .inputs = {owner},
                             .arguments = {{"annotations", labels}}},
                            Origin::window)});
  });
}

void removeLabel(Workspace& workspace, Output drawn, const Value& label) {
  for (Output output = drawn; !workspace.step(output.step)->inputs.empty();
       output = workspace.step(output.step)->inputs[0]) {
    const auto step = workspace.step(output.step);
    if (!addsLabels(*step)) continue;
    // Its own are the last, in the form that they have on the data.
    const std::vector<Annotation> all = annotationsOf(workspace.results().describe(output));
    Value::List labels = labelsOf(*step);
    const auto fromEnd = all.end() - std::ranges::find(all, label, &Annotation::entry);
    if (fromEnd == 0 || fromEnd > std::ssize(labels)) continue;
    labels.erase(labels.end() - fromEnd);
    return workspace.edit(EditStep{output.step, {{"annotations", labels}}}, Origin::window);
  }
  throw InputError("that label came with the file, or a step has moved it since; it cannot be removed here");
}

}  // namespace td
