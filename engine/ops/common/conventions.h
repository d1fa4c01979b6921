#pragma once

// Rules that hold across families: which axis is meant, and what travels with the values.

#include "engine/operation/declaration.h"
#include "engine/operation/operands.h"
#include "engine/tensor/kind.h"

namespace td {

void declareAxis(Declaration& d, AxisSetting& axis);
/// The same for one or several.
void declareAxes(Declaration& d, AxesSetting& axes);
/// For one whose default is a position.
void declarePosition(Declaration& d, AxisSetting& axis);
void declareDiagonal(Declaration& d, std::int64_t& offset, const char* name);

/// `input` as the start of a result of `type`: without the attributes that describe how it was computed.
Description derivedFrom(const Description& input, DType type);

/// Gives `output` the unit and kind of `input` raised to `exponent`. An exponent of 0 stands for any function
/// whose result is a pure number.
void raiseUnit(Description& output, const Description& input, double exponent);
/// The same for x·y, or for x/y if `exponent` is −1.
void multiplyUnits(Description& output, const Description& x, const Description& y, int exponent = 1);
/// The same for a sum of the two, or their values side by side. Throws InputError if the units still differ
/// after `harmonize`; no unit matches any.
void shareUnit(Description& output, const Description& x, const Description& y);

/// Those of the inputs with most axes, less any on which they disagree, and what the others add.
Value::Map sharedAttributes(const std::vector<Description>& inputs);

/// The axes of the first input, with the type, unit and attributes that all of `inputs` share.
Description combined(const std::vector<Description>& inputs);

/// Throws InputError for a complex type.
void requireOrder(DType type);
bool isInDegrees(const Description& data);

/// `dtype`: any type, or only those with fractions.
void declareType(Declaration& d, DType& type, bool anyType);

/// Appends an axis, renaming it if its name is taken.
void appendAxis(Description& description, Axis axis);

}  // namespace td
