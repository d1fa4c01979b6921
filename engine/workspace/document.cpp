#include "engine/workspace/document.h"

#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {

std::string tabOf(const View& view) {
  const Value& tab = lookUp(view.options, "tab");
  return tab.isNone() ? "" : tab.text();
}

std::pair<double, double> proportionsOf(const View& view) {
  const Value& given = lookUp(view.options, "size");
  const std::vector<double> size = given.isNone() ? std::vector{1.0, 1.0} : given.reals();
  if (size.size() != 2 || std::ranges::min(size) < 0.01 || std::ranges::max(size) > 100)
    throw InputError(concerning("size"), "give (width, height), each from 0.01 to 100");
  return {size[0], size[1]};
}

Output Document::drawnBy(const View& view) const {
  const Step& source = *steps.at(view.source.step);
  return source.marksInput() && view.source.index == 0 ? source.inputs[0] : view.source;
}

std::set<StepId> Document::withDependents(StepId id) const {
  std::set<StepId> found{id};
  for (const StepId each : inputsFirst(steps)) {
    if (std::ranges::any_of(steps.at(each)->inputs, [&](Output input) { return found.contains(input.step); }))
      found.insert(each);
  }
  return found;
}

const Parameters& reportParameters() {
  using enum ParameterType;
  const Value::List sections{"notes", "inputs", "figures", "results", "steps", "versions", "script"};
  static const auto* const parameters = new Parameters{
      {"title", "Title", text, "By default, after the first input."},
      {"notes", "Notes", text, "Plain text, in which line breaks are kept."},
      {"sections", "Sections", texts, "Those to include, in their order.", sections, sections},
      {"paper", "Paper", choice, "The size of a PDF's pages.", "A4", {"A4", "Letter"}},
  };
  return *parameters;
}

Arguments checkedReportOptions(const Arguments& options) {
  const Parameter& known = *std::ranges::find(reportParameters(), "sections", &Parameter::name);
  const Value sections = known.checked(lookUp(options, known.name));
  for (const Value& section : sections.list()) {
    if (std::ranges::count(known.choices, section) == 0 || std::ranges::count(sections.list(), section) > 1) {
      throw InputError(concerning("sections"), "give each of {} once at most, not {}",
                       alternatives(Value(known.choices).texts(), " and "), briefLiteral(section));
    }
  }
  return checkedArguments(reportParameters(), options);
}

}  // namespace td
