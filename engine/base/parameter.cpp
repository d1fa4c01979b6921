#include "engine/base/parameter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {
namespace {

Value checkedItem(const Parameter& parameter, const Value& value) {
  using enum ParameterType;
  // Only whoever knows the data can tell what it comes to.
  if (parameter.quantity != Quantity::none && value.is<std::string>()) return value;
  switch (parameter.type) {
    case boolean: return value.boolean();
    case integer:
    case integers:
      if (value.integer() < parameter.minimum) {
        throw InputError("must be at least {}, not {}", parameter.minimum, value.integer());
      }
      if (value.integer() > parameter.maximum)
        throw InputError("must be at most {}, not {}", parameter.maximum, value.integer());
      return value;
    case real:
    case reals:
    case positiveReal:
      if (!std::isfinite(value.real())) throw InputError("must be finite, not {}", value.real());
      if (parameter.type == positiveReal && value.real() <= 0) {
        throw InputError("must be above 0, not {}", value.real());
      }
      return value;
    case text:
    case texts:
    case path: return value.text();
    case axis:
    case axes:
      if (value.is<std::string>() || value.is<std::int64_t>()) return value;
      throw InputError("expected the name or position of an axis, not {}", briefLiteral(value));
    case map: return value.map();
    case choice: {
      if (std::ranges::find(parameter.choices, value) != parameter.choices.end()) return value;
      std::vector<std::string> names(parameter.choices.size());
      std::ranges::transform(parameter.choices, names.begin(), literal);
      throw InputError("choose {}, not {}", alternatives(names), briefLiteral(value));
    }
    case list:
    case any: break;
  }
  return value;
}

}  // namespace

Value Parameter::checked(const Value& value) const {
  using enum ParameterType;
  if (value.isNone()) return fallback;
  return withParameter(name, [&]() -> Value {
    if (type == boolean && several && (value.is<Value::List>() || value.is<std::string>()))
      return Parameter{{}, {}, axes, {}}.checked(value);
    const bool listed = type == axes || type == integers || type == reals || type == texts || type == list;
    if (!listed && !(several && value.is<Value::List>())) return checkedItem(*this, value);
    Value::List items = value.is<Value::List>() ? value.list() : Value::List(1, value);
    for (Value& item : items) item = checkedItem(*this, item);
    return items;
  });
}

bool Parameter::appliesAmong(const Value::Map& given, bool inputIsComplex, bool axisHasUnit) const {
  const Value& other = lookUp(given, condition.other);
  const bool otherIsGiven = !other.isNone() && other != false;
  switch (condition.kind) {
    case Condition::Kind::otherIsGiven: return otherIsGiven;
    case Condition::Kind::otherIsLeftOut: return !otherIsGiven;
    case Condition::Kind::otherIsAmong: return std::ranges::count(condition.values, other) > 0;
    case Condition::Kind::inputIsComplex: return inputIsComplex;
    case Condition::Kind::axisHasNoUnit: return !axisHasUnit;
    case Condition::Kind::always: break;
  }
  return true;
}

const char* nameOf(Quantity quantity) {
  constexpr std::array names{"",           "frequency", "frequency", "frequency", "duration",
                             "coordinate", "samples",   "position",  "value",     "value",
                             "value",      "angle",     "speed"};
  return names.at(static_cast<std::size_t>(quantity));
}

void failAsUnknownParameter(const Parameters& parameters, const std::string& name) {
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Parameter::name);
  throw InputError("no parameter {}{}", literal(name),
                   names.empty() ? "" : "; choose " + alternatives(names));
}

Arguments bindArguments(const Parameters& parameters, const Arguments& given) {
  Arguments bound;
  for (const Parameter& parameter : parameters)
    bound.emplace(parameter.name, parameter.checked(lookUp(given, parameter.name)));
  for (const auto& [name, value] : given) {
    if (!bound.contains(name)) failAsUnknownParameter(parameters, name);
  }
  return bound;
}

Arguments overlaid(Arguments base, const Arguments& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

}  // namespace td
