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
  bool rare = false;  ///< A step shows it only once it is given.

  /// `value` in its standard form, or InputError. None stands for the default.
  Value checked(const Value& value) const;
  bool isShownAmong(const Value::Map& given) const { return !rare || given.contains(name); }
};

using Parameters = std::vector<Parameter>;
using Arguments = Value::Map;

/// A checked value for every parameter. Throws InputError for an unknown name or a wrong value.
Arguments bindArguments(const Parameters& parameters, const Arguments& given);

/// `base` with the entries of `changes` put over it.
Arguments overlaid(Arguments base, const Arguments& changes);

}  // namespace td
