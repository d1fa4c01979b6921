#pragma once

// What helps to fill a field in: its unit, its slider, and the things that it can name.

#include "engine/base/parameter.h"
#include "engine/tensor/tensor.h"
#include "engine/views/ruler.h"

namespace td {

struct Scope {
  std::string unit = {};             ///< Of a plain number.
  std::optional<Ruler> slider = {};  ///< Where the values have two ends.
};
/// `input` is null if it is not known. `resolved` has the step's arguments, with what each came to.
Scope scopeOf(const Parameter& parameter, const Description* input, const Arguments& resolved);

/// The axis that a step works along, with the rate that it was given.
std::optional<Axis> workingAxis(const Description* input, const Arguments& resolved);

/// An entry of a field's menu, and the value that it leads to.
struct Suggestion {
  std::string text;
  Value value;
  std::optional<bool> checked = {};
};
using Picker = std::function<std::vector<Suggestion>(const Value& current)>;

/// Any of `items`, each once.
Picker subsetPicker(std::vector<std::pair<std::string, Value>> items);
/// The same for the elements of an axis.
Picker elementPicker(const Axis& axis);
/// Chooses one of those of a table.
Picker columnPicker(const Description& table);
/// A list of `names`, which may repeat.
Picker listPicker(Value::List names);
/// A label for each axis that has them.
Picker labelPicker(const Description& data);

}  // namespace td
