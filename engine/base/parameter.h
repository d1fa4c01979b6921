#pragma once

#include <limits>
#include <string>
#include <vector>

#include "engine/base/value.h"

namespace td {

enum class ParameterType {
  boolean,
  integer,
  real,
  positiveReal,
  text,
  path,
  choice,
  axis,  ///< A name or a position.
  axes,  ///< A list of those. A single item stands for a list of one, here and in the next four.
  integers,
  reals,
  texts,
  list,
  map,
  any,  ///< Checked by its operation; `choices` are suggestions.
};

/// What a number measures. It may then be given as text with its unit, such as "12 kHz".
enum class Quantity {
  none,
  rate,               ///< In hertz.
  frequency,          ///< In hertz, or the inverse of the axis's unit.
  spectralFrequency,  ///< The same, or in the axis's unit if that is one of frequency.
  duration,           ///< In seconds.
  coordinate,         ///< In the axis's unit.
  samples,            ///< A length along the axis.
  position,           ///< An element of the axis.
  value,              ///< In the unit of the input.
  difference,         ///< Of two such values.
  reference,          ///< Such a value, or the amplitude whose power it is.
  angle,              ///< In radians.
  speed,              ///< Of rotation, in rpm.
};
const char* nameOf(Quantity quantity);

/// When a parameter has an effect.
struct Condition {
  enum class Kind {
    always,
    otherIsGiven,
    otherIsLeftOut,
    otherIsAmong,
    inputIsComplex,
    axisHasNoUnit
  } kind = Kind::always;
  std::string other = {};
  Value::List values = {};
};

/// One declared setting of an operation, a file format or a view. Forms, Python signatures and
/// validation all derive from it.
struct Parameter {
  std::string name;
  std::string label;
  ParameterType type = ParameterType::any;
  std::string description;
  Value fallback = {};  ///< The default. None leaves the choice to the operation.
  Value::List choices = {};
  std::int64_t minimum = std::numeric_limits<std::int64_t>::min();  ///< For integers.
  std::int64_t maximum = std::numeric_limits<std::int64_t>::max();
  Quantity quantity = Quantity::none;
  Condition condition = {};
  bool rare = false;     ///< A step shows it only once it is given.
  bool folded = false;   ///< Few change it, so a form keeps it out of sight until asked.
  bool several = false;  ///< A list of such values will do too, or for a boolean the axes that it holds for.
  Value none = {};       ///< The choice that Python's None stands for, where that is not the default.

  /// `value` in its standard form, or InputError. None stands for the default.
  Value checked(const Value& value) const;
  bool takesAxes() const {
    return type == ParameterType::axes || (type == ParameterType::boolean && several);
  }
  bool isShownAmong(const Value::Map& given) const { return !rare || given.contains(name); }
  /// Whether it would have an effect beside the `given` arguments.
  bool appliesAmong(const Value::Map& given, bool inputIsComplex, bool axisHasUnit = false) const;
};

using Parameters = std::vector<Parameter>;
using Arguments = Value::Map;

/// Throws the InputError for a name that is not among `parameters`.
[[noreturn]] void failAsUnknownParameter(const Parameters& parameters, const std::string& name);

/// A checked value for every parameter. Throws InputError for an unknown name or a wrong value.
Arguments bindArguments(const Parameters& parameters, const Arguments& given);

/// `base` with the entries of `changes` put over it.
Arguments overlaid(Arguments base, const Arguments& changes);

}  // namespace td
