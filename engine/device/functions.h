#pragma once

// What the elementwise and reducing primitives compute. It includes nothing, so that any compiler can read
// it.

namespace td {

// clang-format off
/// Those from `conjugate` on need fractions. Integers wrap around on overflow.
enum class Unary {
  absolute, negative, sign,
  conjugate, absoluteSquared, angle, isFinite, exp, expm1, log, log1p, log10, sin, cos, tanh, sqrt, rsqrt,
};

/// `multiplyConjugate` conjugates its left operand. Those from `equal` on give booleans.
enum class Binary {
  add, subtract, multiply, multiplyConjugate, divide, power, maximum, minimum,
  equal, notEqual, less, lessEqual,
};
// clang-format on

enum class Reduction {
  sum,  ///< Fractions are accumulated in double precision, or pairwise on a device without it.
  product,
  maximum,  ///< NaN spreads, here and in the next three.
  minimum,
  placeOfMaximum,  ///< The first such place, as int64.
  placeOfMinimum,
  countNonFinite,  ///< The output is real.
  /// x/|x| for the first element that is, within `leadingTolerance`, the largest in magnitude; 1 for zeros.
  leadingPhase,
};

}  // namespace td
