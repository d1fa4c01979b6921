#include "engine/operation/curve_terms.h"

#include <fmt/args.h>
#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <ranges>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {
namespace {

using TermFamily = CurveTerm::Family;

std::optional<CurveTerm> termNamed(const std::string& shape) {
  using enum CurveTerm::Family;
  static const std::vector<CurveTerm> all{
      {"gaussian", peak, {"height", "center", "fwhm"}, "{0}*bell((x-{1})/{2})"},
      {"lorentzian", peak, {"height", "center", "fwhm"}, "{0}/(1+4*((x-{1})/{2})**2)"},
      {"voigt", peak, {"height", "center", "fwhm", "shape"}, "{0}*voigt((x-{1})/{2},{3})"},
      {"exponential", decay, {"height", "tau"}, "{0}*exp(-x/{1})"},
      {"sine", wave, {"amplitude", "frequency", "phase"}, "{0}*sin(2*pi*{1}*x+{2})"},
      {"damped_sine",
       wave,
       {"amplitude", "frequency", "phase", "tau"},
       "{0}*sin(2*pi*{1}*x+{2})*exp(-x/{3})"},
      {"constant", background, {"offset"}, "{0}"},
      {"linear", background, {"offset", "slope"}, "{0}+{1}*x"}};
  if (const auto found = std::ranges::find(all, shape, &CurveTerm::shape); found != all.end()) return *found;
  constexpr std::string_view opening = "polynomial";
  if (!shape.starts_with(opening)) return std::nullopt;
  constexpr int highest = 20;
  CurveTerm term{shape, background, {"c0"}, "{0}"};
  for (int degree = 0; shape != fmt::format("{}({})", opening, degree);) {
    if (++degree > highest) throw InputError("give a degree up to {}, as in polynomial(2)", highest);
    term.parameters.push_back(fmt::format("c{}", degree));
    term.pattern += fmt::format("+{{{0}}}*x**{0}", degree);
  }
  return term;
}

/// Each family counts its own terms, so that center2 and height2 belong together. A name that would still
/// come twice counts its own uses.
void numberParameters(std::vector<CurveTerm>& terms) {
  std::map<std::string, std::vector<std::string*>> uses;
  std::map<std::string, int> counts;
  std::map<TermFamily, int> seen;
  const std::vector<CurveTerm> plain = terms;
  for (CurveTerm& term : terms) {
    const int number = ++seen[term.family];
    const bool repeats = term.family != TermFamily::background &&
                         std::ranges::count(plain, term.family, &CurveTerm::family) > 1;
    for (std::string& name : term.parameters) {
      uses[name].push_back(&name);
      if (repeats) name += std::to_string(number);
      ++counts[name];
    }
  }
  for (const auto& [stem, names] : uses) {
    if (std::ranges::all_of(names, [&](const std::string* name) { return counts.at(*name) == 1; })) continue;
    for (int number = 0; std::string * name : names) *name = stem + std::to_string(++number);
  }
}

}  // namespace

const char* curveShapeNames() {
  return "gaussian, lorentzian, voigt, exponential, sine, damped_sine, constant, linear and polynomial(n)";
}

std::optional<std::vector<CurveTerm>> curveTermsOf(const std::string& model) {
  std::string text = lowerCase(model);
  std::erase(text, ' ');
  std::vector<CurveTerm> terms;
  std::optional<std::string> stranger;
  for (const auto piece : std::views::split(text, '+')) {
    const std::string shape(piece.begin(), piece.end());
    const std::optional<CurveTerm> term = termNamed(shape);
    term ? terms.push_back(*term) : void(stranger = shape);
  }
  if (terms.empty()) return std::nullopt;
  if (stranger)
    throw InputError("{} is no shape; give a formula alone, or a sum of {}", briefLiteral(*stranger),
                     curveShapeNames());
  if (std::ranges::count(terms, TermFamily::background, &CurveTerm::family) > 1)
    throw InputError("give only one of constant, linear and polynomial(n), since each has an offset");
  numberParameters(terms);
  return terms;
}

std::string formulaOf(const std::vector<CurveTerm>& terms) {
  std::vector<std::string> parts;
  for (const CurveTerm& term : terms) {
    fmt::dynamic_format_arg_store<fmt::format_context> names;
    for (const std::string& name : term.parameters) names.push_back(name);
    parts.push_back(fmt::vformat(term.pattern, names));
  }
  return join(parts, "+");
}

}  // namespace td
