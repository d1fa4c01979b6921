#include "engine/views/notes.h"

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/parameter.h"
#include "engine/base/text.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

constexpr std::array formNames{"rectangle", "ellipse", "polygon", "profile", "text", "arrow", "line", "band"};

const Parameters& noteFields() {
  const auto side = [](const char* name) {
    return Parameter{.name = name,
                     .label = {},
                     .type = ParameterType::reals,
                     .description = {},
                     .quantity = Quantity::coordinate};
  };
  static const auto* const fields =
      new Parameters{{"kind",
                      {},
                      ParameterType::choice,
                      {},
                      "text",
                      Value::List(formNames.begin() + static_cast<int>(Form::text), formNames.end())},
                     side("x"),
                     side("y"),
                     {"text", {}, ParameterType::text, {}, ""},
                     {"color", {}, ParameterType::text, {}},
                     {"units", {}, ParameterType::texts, {}}};
  return *fields;
}

}  // namespace

const char* nameOf(Form form) {
  return formNames.at(static_cast<std::size_t>(form));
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
      R"(give "#rrggbb", or blue, red, green, orange, purple, sky, yellow, black or gray, not {})",
      briefLiteral(given));
}

std::optional<Note> Note::from(const Value& entry, const Unit& across, const Unit& up) {
  const Arguments fields = bindArguments(noteFields(), entry.map());
  if (const Value& units = fields.at("units"); !units.isNone()) {
    if (units.list().size() != 2) throw InputError(concerning("units"), "give those across and up");
    if ((!fields.at("x").isNone() && units.list()[0] != across.text()) ||
        (!fields.at("y").isNone() && units.list()[1] != up.text()))
      return std::nullopt;
  }
  const auto places = [&](const char* name, const Unit& unit) {
    std::vector<double> numbers;
    for (const Value& each : fields.at(name).isNone() ? Value::List() : fields.at(name).list())
      numbers.push_back(numberIn(each, unit));
    return numbers;
  };
  const auto form =
      static_cast<Form>(std::ranges::find(formNames, fields.at("kind").text()) - formNames.begin());
  Note note{{form, places("x", across), places("y", up)}, fields.at("text").text()};
  if (!fields.at("color").isNone()) note.colour = colourFrom(fields.at("color").text());
  const std::size_t count = form == Form::arrow || form == Form::band ? 2 : 1;
  const bool spans = form == Form::line || form == Form::band;
  const auto [fewer, more] = std::minmax({note.outline.x.size(), note.outline.y.size()});
  if (more != count || fewer != (spans ? 0 : count))
    throw InputError("for the kind {}, give {} as {}", literal(nameOf(form)),
                     spans ? "either x or y" : "x and y", count == 1 ? "one coordinate" : "(from, to)");
  return note;
}

Value Note::entry() const {
  Value::Map fields{{"kind", nameOf(outline.form)}};
  for (const auto& [name, places] : {std::pair("x", &outline.x), {"y", &outline.y}}) {
    if (!places->empty())
      fields[name] = places->size() == 1 ? Value(places->front()) : Value::listOf(*places);
  }
  if (!text.empty()) fields["text"] = text;
  if (colour) fields["color"] = fmt::format("#{:06x}", *colour);
  return fields;
}

}  // namespace td
