#pragma once

// Rules that hold across families: which axis is meant, what travels with the values, how operands align.

#include "engine/ops/operation.h"

namespace td {

enum class Prefer { time, frequency };

Parameter axisParameter();
/// One that is the first unless it is given.
Parameter positionalAxisParameter();

/// The axis named by `given`. If that is None: the only one longer than 1, else the only one of the preferred
/// kind, else the only one of the other kind, else the last.
int signalAxis(const Description& input, const Value& given, Prefer preference = Prefer::time);

/// `input` as the start of a result of `type`: without the attributes that describe how it was computed.
Description derivedFrom(const Description& input, DType type);

/// Gives `output` the unit and kind of `input` raised to `exponent`: a squared amplitude is a power, and the
/// root of a power an amplitude. An exponent of 0 stands for any function whose result is a pure number.
void raiseUnit(Description& output, const Description& input, double exponent);

/// Throws InputError if they differ. No unit matches any.
Unit commonUnit(const Description& first, const Description& second);

/// The first input, in the type and unit that all of `inputs` share.
Description combined(const std::vector<Description>& inputs);

/// Throws InputError for a complex type.
void requireOrder(DType type);
bool isInDegrees(const Description& data);

/// `dtype`: any type, or only those with fractions.
Parameter typeParameter(bool anyType);

/// Appends an axis, renaming it if its name is taken.
void appendAxis(Description& description, Axis axis);

/// How the leading axes of some operands broadcast together.
struct Alignment {
  std::vector<Axis> axes;
  /// For each operand and each of `axes`, the operand's own axis, or −1 if it has none.
  std::vector<AxisList> sources;

  /// An operand with its leading axes broadcast to `axes`, and any others after them.
  Array apply(std::size_t operand, const Array& array) const;
};

/// By name where every axis of every operand has one, and otherwise as NumPy does. The last `coreRank` axes
/// of each take no part. Throws InputError with the shapes.
Alignment align(const std::vector<Description>& operands, int coreRank = 0);

}  // namespace td
