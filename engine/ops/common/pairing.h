#pragma once

// Whatever sets the elements of two axes against each other goes through here.

#include "engine/tensor/tensor.h"

namespace td {

/// One axis for two of the same length, with all that either says. Throws InputError if their labels or
/// coordinates differ.
Axis paired(const Axis& first, const Axis& second);

/// Throws InputError for radio samples whose zero frequencies differ.
void requireSameCarrier(const Description& x, const Description& y);

/// The permutation that puts the axes of `other` where `model` has those of the same name.
AxisList orderLike(const Description& model, const Description& other);
Description permuted(Description description, const AxisList& order);

/// How the leading axes of some operands broadcast together.
struct Alignment {
  std::vector<Axis> axes;
  /// For each operand, the place among `axes` of each of its leading axes.
  std::vector<AxisList> places;

  /// An operand with its leading axes broadcast to `axes`, and any others after them.
  Array apply(std::size_t operand, const Array& array) const;
  /// The same for any block of it, with a length of 1 where it would be repeated.
  Array placed(std::size_t operand, const Array& array) const;
};

/// In the order of the first operand with most axes. Axes pair by name, and the rest as in NumPy unless all
/// have names. The last `coreRank` axes of each take no part. Throws InputError.
Alignment align(const std::vector<Description>& operands, int coreRank = 0);

}  // namespace td
