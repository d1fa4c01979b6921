#include "engine/tensor/kind.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>

#include "engine/tensor/default_axis.h"
#include "engine/tensor/units/known_units.h"

namespace td {
namespace {

using Form = Kind::Form;
using Factor = Unit::Factor;

constexpr std::array<std::string_view, 6> formNames{"plain", "factor", "weight", "cross", "product", "level"};

/// Whether `symbol` stands for one of `stems`, with or without a decimal prefix.
bool isOneOf(std::string_view symbol, std::initializer_list<std::string_view> stems) {
  return std::ranges::any_of(meaningsOf(symbol), [&](const Meaning& meaning) {
    return std::ranges::count(stems, meaning.stem) > 0;
  });
}

double exponentOf(const Unit& unit, std::initializer_list<std::string_view> bases) {
  double sum = 0;
  for (const Factor& factor : unit.factors()) sum += isOneOf(factor.symbol, bases) ? factor.exponent : 0;
  return sum;
}

/// Watts or joules however they are spelled, and per anything but volts or amperes.
bool isInWatts(const Unit& unit) {
  const double watts = exponentOf(unit, {"W", "VA", "J"});
  const double volts = watts + exponentOf(unit, {"V"});
  const double amperes = watts + exponentOf(unit, {"A"});
  return volts + amperes == 2 && volts - amperes == -2 * exponentOf(unit, {"Ω"});
}

/// A square, perhaps per unit of frequency.
bool isSquare(const Unit& unit) {
  std::vector<Factor> rest = unit.factors();
  const auto perFrequency = std::erase_if(rest, [](const Factor& factor) {
    return factor == Factor{"Hz", -1} || factor == Factor{"cycles", -1} || factor == Factor{"sample", 1};
  });
  if (rest.empty()) return perFrequency > 0 && unit.text() != "sample";
  return std::ranges::any_of(rest, [](const Factor& factor) { return factor.exponent > 0; }) &&
         std::ranges::all_of(rest, [](const Factor& factor) { return std::fmod(factor.exponent, 2) == 0; });
}

/// Of what scales a signal without being one.
bool isPassive(const Factor& factor) {
  return isOneOf(factor.symbol, {"s", "Hz", "Ω", "F", "H", "kg", "cycles", "rpm", "rad", "%"}) ||
         factor.symbol == "sample";
}

int orderOfUnit(const Unit& unit) {
  return isInWatts(unit) || isSquare(unit) ? 2 : 1;
}

Kind kindOfUnit(const Unit& unit) {
  if (unit.empty()) return {.stated = false};
  const int order = orderOfUnit(unit);
  const std::vector<Factor>& factors = unit.factors();
  const bool density =
      order == 2 && std::ranges::any_of(factors, [](const Factor& factor) { return factor.exponent == -1; });
  if (!density && std::ranges::all_of(factors, isPassive)) return {0, order, Form::factor, false};
  double net = 0;
  for (const Factor& factor : factors) net += isPassive(factor) ? 0 : factor.exponent;
  // As a sensor's mV/g, or a compliance in m/N.
  const bool ratio = net == 0 && !density && !isInWatts(unit);
  return {ratio ? 0.0 : order, order, Form::plain, false};
}

int orderOf(double degree) {
  return std::abs(degree) == 1 || std::abs(degree) == 2 ? static_cast<int>(std::abs(degree)) : 0;
}

/// Whether `data`, of which nothing is known, only scales `other`: a window, a mask or a number beside a
/// signal that has more to say for itself.
bool onlyScales(const Description& data, const Kind& kind, const Description& other) {
  const bool reciprocal = kind.degree == -1;
  if ((kind.stated && !reciprocal) || !data.unit.empty()) return false;
  const auto standing = [](const Description& each) {
    double count = 1;
    for (const Axis& axis : each.axes) count *= static_cast<double>(axis.size);
    return std::tuple(!each.unit.empty(), !isBare(each), count);
  };
  return data.type == DType::boolean || standing(data) < standing(other) ||
         (data.rank() == 0 && Kind::of(other).stated);
}

Kind timesRatio(const Kind& value, const Kind& ratio) {
  // A gain times a power is a cross spectrum, and a second gain makes that a power again.
  if (ratio.order != 1 || value.order != 2 || value.form == Form::product) return value;
  return {value.degree, 2, value.form == Form::cross ? Form::plain : Form::cross};
}

/// Where the degrees cancel.
Kind ratioOf(const Kind& x, const Kind& y) {
  if (x.form == Form::product || y.form == Form::product || (x.form == Form::cross && y.form == Form::cross))
    return Kind::ratio(0);
  return Kind::ratio(orderOf(x.form == y.form ? x.degree : x.degree / 2));
}

}  // namespace

Kind Kind::unknown() {
  return {std::numeric_limits<double>::quiet_NaN(), 0};
}

Kind Kind::of(const Description& data) {
  if (data.isLevel()) return {0, 0, Form::level, data.attributes.contains("kind")};
  const Value& name = lookUp(data.attributes, "kind");
  if (!name.is<std::string>()) return kindOfUnit(data.unit);
  if (name.text() == "factor") return {0, orderOfUnit(data.unit), Form::factor};
  const Value& form = lookUp(data.attributes, "form");
  if (form == "weight" && !data.unit.empty()) return kindOfUnit(data.unit);
  Kind kind;
  if (name.text() == "power") {
    kind = power();
  } else if (name.text() == "unknown") {
    kind = unknown();
  } else if (name.text() != "amplitude") {
    return kindOfUnit(data.unit);
  }
  if (const Value& degree = lookUp(data.attributes, "degree"); degree.isNumber()) kind.degree = degree.real();
  if (const auto* found = std::ranges::find(formNames, form.is<std::string>() ? form.text() : "");
      found != formNames.end())
    kind.form = static_cast<Form>(found - formNames.begin());
  return kind;
}

void Kind::writeTo(Description& data) const {
  Value::Map& attributes = data.attributes;
  for (const char* name : {"kind", "degree", "form"}) attributes.erase(name);
  if (form != Form::level) attributes.erase("reference");
  if (!stated) {
    const Kind implied = of(data);
    if (implied.degree == degree && implied.order == order && implied.form == form) return;
  }
  if (form == Form::level || form == Form::factor) {
    attributes["kind"] = form == Form::level ? "level" : "factor";
    return;
  }
  if (order != 2 && isInWatts(data.unit)) return power().writeTo(data);
  attributes["kind"] = std::array{"unknown", "amplitude", "power"}.at(order);
  if (!std::isnan(degree) && (order == 0 || degree != order)) attributes["degree"] = degree;
  if (form != Form::plain) attributes["form"] = std::string(formNames.at(static_cast<std::size_t>(form)));
}

Kind Kind::raised(double exponent) const {
  if (exponent == 1) return *this;
  if (form == Form::level) return unknown();
  if (form == Form::factor) return factor();
  if (form == Form::weight) return {degree * exponent, orderOf(degree * exponent) == 2 ? 2 : 1, form};
  if (degree == 0) return ratio(orderOf(order * exponent));
  // Whoever takes the root of a plain number takes it for a power.
  if (!stated && degree == 1 && std::abs(exponent) == 0.5) return {2 * exponent, 1, form, exponent < 0};
  const int raisedOrder = orderOf(degree * exponent);
  return {degree * exponent, raisedOrder, raisedOrder == 1 ? Form::plain : form};
}

Kind kindOfProduct(const Description& x, const Description& y, int exponent) {
  const Kind left = Kind::of(x);
  const Kind right = Kind::of(y);
  if (left.form == Form::level && right.form == Form::level)
    return exponent < 0 ? Kind{.stated = false} : Kind::unknown();
  if (left.form == Form::level) return left;
  if (right.form == Form::level) return right.raised(exponent);
  if (right.form == Form::factor) return left.form == Form::factor ? Kind::factor() : left;
  if (left.form == Form::factor) return right.raised(exponent);
  if (left.form == Form::weight && right.form == Form::weight) return {.form = Form::weight};
  if (right.form == Form::weight) return left;
  if (left.form == Form::weight) return right.raised(exponent);
  if (onlyScales(y, right, x)) return left;
  if (onlyScales(x, left, y)) return right.raised(exponent);

  if (left.degree == 0 && right.degree == 0) {
    // Two gains in a row are a gain, but one gain times itself is a ratio of powers.
    return Kind::ratio(left.order == right.order && (exponent < 0 || left.order == 2) ? left.order : 0);
  }
  if (right.degree == 0) return timesRatio(left, right);
  if (left.degree == 0) return timesRatio(right.raised(exponent), left);
  const double degree = left.degree + exponent * right.degree;
  if (degree == 0) return ratioOf(left, right);

  Kind kind{degree, orderOf(degree)};
  if (left.degree * exponent * right.degree < 0) return kind;
  const bool unsaid = !left.stated && !right.stated && x.unit.empty() && y.unit.empty();
  // Without a conjugate, a product of spectra is as likely to be a filter at work, or a mixer.
  if (unsaid && isComplex(x.type) && isComplex(y.type) &&
      x.attributes.contains("conjugated") == y.attributes.contains("conjugated"))
    return {degree, 0, Form::product};
  if (left.order == 1 && right.order == 1 && (unsaid || (isComplex(x.type) && isComplex(y.type))))
    kind.form = Form::product;
  if (left.form != Form::plain || right.form != Form::plain)
    kind.form = left.form == right.form ? left.form : Form::product;
  return kind;
}

Kind commonKind(const Description& x, const Description& y) {
  const Kind first = Kind::of(x);
  const Kind second = Kind::of(y);
  // What says nothing of itself, such as an offset, is taken to be like the other.
  const auto weight = [](const Kind& kind, const Description& data) {
    if (kind.form == Form::level) return 4;
    if (kind.form == Form::weight) return 0;
    if (data.unit.empty()) return kind.form == Form::factor ? -1 : (kind.stated ? 3 : 1);
    return kind.stated ? 3 : 2;
  };
  if (weight(first, x) != weight(second, y)) return weight(first, x) > weight(second, y) ? first : second;
  return {first.degree == second.degree ? first.degree : Kind::unknown().degree,
          first.order == second.order ? first.order : 0,
          first.form == second.form ? first.form : Form::product, first.stated || second.stated};
}

double decibelsPerDecade(const Description& data, std::string_view remedy) {
  const Kind kind = Kind::of(data);
  int order = kind.order;
  if (const int axis = data.axisOfUnits(); axis >= 0 && !kind.stated) {
    const auto [lowest, highest] =
        std::ranges::minmax(*data.axes[axis].units | std::views::transform(orderOfUnit));
    order = lowest == highest ? lowest : 0;
  }
  if (order == 0)
    throw InputError("the values are neither surely amplitudes (20·log) nor surely powers (10·log); {}",
                     remedy);
  return 20.0 / order;
}

}  // namespace td
