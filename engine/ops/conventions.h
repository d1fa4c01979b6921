#pragma once

// Rules that hold across families: which axis is meant, what travels with the values, how operands align.

#include <array>

#include "engine/ops/operation.h"

namespace td {

enum class Prefer { time, frequency };

Parameter axisParameter();

/// The axis named by `given`. If that is None: the only one longer than 1, else the only one of the preferred
/// kind, else the only one of the other kind, else the last.
int signalAxis(const Description& input, const Value& given, Prefer preference = Prefer::time);

/// `input` as the start of a result of `type`: without the attributes that describe how it was computed.
Description derivedFrom(const Description& input, DType type);

/// Appends an axis, renaming it if its name is taken.
void appendAxis(Description& description, Axis axis);

/// How the leading axes of two operands broadcast together.
struct Alignment {
  std::vector<Axis> axes;
  /// For each operand and each of `axes`, the operand's own axis, or −1 if it has none.
  std::array<AxisList, 2> sources;

  /// An operand with its leading axes broadcast to `axes`, and any others after them.
  Array apply(std::size_t operand, const Array& array) const;
};

/// By name where every axis of both operands has one, and otherwise as NumPy does. The last `coreRanks` axes
/// take no part. Throws InputError with both shapes.
Alignment align(const Description& left, const Description& right, std::array<int, 2> coreRanks);

}  // namespace td
