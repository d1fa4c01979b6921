// Migrates what needs more than one step's inputs: the kinds of values, and views.
#include <algorithm>
#include <cmath>

#include "engine/tensor/default_axis.h"
#include "engine/tensor/kind.h"
#include "engine/workspace/storage/version1.h"

namespace td::version1 {
namespace {

/// Watts or a square, perhaps per unit of frequency.
bool wasOfPower(const Unit& unit) {
  using Factor = Unit::Factor;
  // It took "W m-2" and "m2" for names.
  const std::string& text = unit.text();
  if (text.find('^') == std::string::npos && text.find("**") == std::string::npos &&
      text.find_first_of(" 23") != std::string::npos && text.find(" /") == std::string::npos)
    return false;
  std::vector<Factor> rest = unit.factors();
  const auto perFrequency = std::erase_if(rest, [](const Factor& each) {
    return each == Factor{"Hz", -1} || each == Factor{"cycles", -1} || each == Factor{"sample", 1};
  });
  if (rest.empty()) return perFrequency > 0 && unit.text() != "sample";
  const auto even = [](const Factor& each) { return std::fmod(each.exponent, 2) == 0; };
  const bool watts = rest[0].exponent == 1 && isAmong(rest[0].symbol, "W mW µW nW kW MW");
  return (watts || (rest[0].exponent > 0 && even(rest[0]))) &&
         std::all_of(rest.begin() + 1, rest.end(), even);
}

/// What is known of an output.
struct Known {
  Description description;
  std::string kind = {};  ///< As version 1 had it among the attributes, or empty.

  bool wasPower() const { return kind.empty() ? wasOfPower(description.unit) : kind == "power"; }
};

std::string formerKind(const Step& step, const std::vector<Known>& inputs, int output) {
  const std::string& name = step.operation->name;
  const Value& scaling = lookUp(step.arguments, "scaling");
  if (name == "spectrum") return scaling == "power" || scaling == "density" ? "power" : "amplitude";
  if (name == "transfer_function") return "amplitude";
  if (isAmong(name, "welch csd coherence spectrogram correlate")) return "power";
  if (name == "multiply" && inputs.size() == 2 && !inputs[0].description.unit.empty() &&
      inputs[0].description.unit == inputs[1].description.unit)
    return "power";
  if (inputs.empty()) return "";
  if (isAmong(name, "power sqrt rsqrt")) {
    const Value exponent = name == "power" ? lookUp(step.arguments, "y") : Value(0.5);
    return exponent.isNumber() && std::abs(exponent.real()) * (inputs[0].wasPower() ? 2 : 1) == 2 ? "power"
                                                                                                  : "";
  }
  if (name == "svdvals" || (name == "svd" && output == 1)) return inputs[0].wasPower() ? "power" : "";
  if (isAmong(name, "add subtract multiply divide maximum minimum where clip")) {
    const auto stated = std::ranges::find_if(inputs, [](const Known& each) { return !each.kind.empty(); });
    return stated == inputs.end() ? "" : stated->kind;
  }
  constexpr std::string_view passOn =
      "fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn fftshift ifftshift butterworth "
      "envelope hilbert detrend taper unwrap resample interp convolve sum mean std rms max min cumsum sel "
      "slice "
      "getitem with_unit calibrate abs conj real imag negative transpose reshape squeeze broadcast_to flip "
      "unfold fold dynamic_slice concatenate stack pad diag_embed gather scatter dynamic_update_slice astype";
  return isAmong(name, passOn) || (name == "find_peaks" && output > 0) ? inputs[0].kind : "";
}

/// Goes through the steps from their sources, as far as they can be described.
class Survey {
 public:
  Survey(const Steps& steps, const std::function<std::vector<Description>(StepId)>& computed) {
    for (const StepId id : inputsFirst(steps)) {
      const Step& step = *steps.at(id);
      if (step.data) {
        const Value& kind = lookUp(step.data->description().attributes, "kind");
        known[{id}] = {step.data->description(), kind.is<std::string>() ? kind.text() : ""};
      }
      if (step.operation &&
          std::ranges::all_of(step.inputs, [&](Output each) { return known.contains(each); }))
        visit(id, step, computed ? computed(id) : std::vector<Description>());
    }
  }

  Steps migrations;
  std::map<Output, Known> known;

 private:
  void visit(StepId id, const Step& saved, std::vector<Description> outputs) {
    std::vector<Known> inputs;
    std::vector<Description> descriptions;
    descriptions.reserve(saved.inputs.size());
    for (const Output input : saved.inputs)
      descriptions.push_back(inputs.emplace_back(known.at(input)).description);
    Step step = migrated(saved, descriptions);
    if (step.fromVersion1 != saved.fromVersion1) {
      const bool byDefault = step.operation->name == "db" && !step.arguments.contains("kind");
      if (byDefault && Kind::of(descriptions[0]).order != (inputs[0].wasPower() ? 2 : 1))
        keep(step, "kind", inputs[0].wasPower() ? "power" : "amplitude", "may double or halve the decibels");
      migrations[id] = std::make_shared<const Step>(step);
    }
    try {
      if (outputs.empty()) outputs = infer(*step.operation, descriptions, step.arguments, hostDevice).outputs;
    } catch (const Error&) {
      return;  // The step itself will say why.
    }
    for (int index = 0; index < std::ssize(outputs); ++index) {
      if (outputs[index].isKnown()) known[{id, index}] = {outputs[index], formerKind(step, inputs, index)};
    }
  }
};

/// The axis that ran across: for lines time or frequency, else the longest; for a plane time, else the last
/// long one.
int formerAcross(const Description& data, const Arguments& options, const ViewPlan& plan) {
  AxisList free{plan.x};
  if (plan.y >= 0 && !options.contains("y")) free.push_back(plan.y);
  for (const auto& [axis, position] : plan.at) {
    const Value& fixed = lookUp(options, "at");
    if (fixed.isNone() ||
        (!fixed.map().contains(data.keyOf(axis)) && !fixed.map().contains(std::to_string(axis))))
      free.push_back(axis);
  }
  const bool plane = !plan.kind->hasSeries;
  return std::ranges::max(free, {}, [&](int index) {
    const Axis& axis = data.axes[index];
    const bool isLong = axis.size > 8;
    return plane ? std::tuple(isLong, std::int64_t{isLong && axis.isTime() ? 1 : 0}, index)
                 : std::tuple(axis.size > 1 && (axis.isTime() || axis.isFrequency()), axis.size, index);
  });
}

}  // namespace

Steps migrations(const Steps& steps, const std::function<std::vector<Description>(StepId)>& computed) {
  const bool any = std::ranges::any_of(steps, [](const auto& entry) { return entry.second->fromVersion1; });
  return any ? Survey(steps, computed).migrations : Steps();
}

void migrateViews(Document& document) {
  const Survey survey(document.steps, {});
  for (auto& [id, view] : document.views) {
    const Step& step = *document.steps.at(view->source.step);
    const bool marks = step.marksInput() && view->source.index == 0;
    const auto drawn = survey.known.find(marks ? step.inputs[0] : view->source);
    if (drawn == survey.known.end()) continue;
    try {
      const Description& data = drawn->second.description;
      View kept = *view;
      // A scale that is surely another today was plainly wrong.
      const Kind kind = Kind::of(data);
      const bool wasPower = drawn->second.wasPower();
      if (!data.isLevel() &&
          (kind.order == 0 || (kind.form == Kind::Form::product && !wasPower && data.unit.empty())))
        kept.options["decibels_of"] = wasPower ? "power" : "amplitude";
      const ViewPlan plan(data, kept.options);
      if (plan.valueScale != Scale::decibels) kept.options.erase("decibels_of");
      if (plan.x >= 0 && !plan.kind->isText && !kept.options.contains("x")) {
        if (const int across = formerAcross(data, kept.options, plan); across != plan.x)
          kept.options["x"] = data.axisReference(across);
      }
      view = std::make_shared<const View>(std::move(kept));
    } catch (const InputError&) {
      continue;  // Its panel will say why.
    }
  }
}

}  // namespace td::version1
