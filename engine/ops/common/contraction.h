#pragma once

#include "engine/ops/common/algebra.h"

namespace td {

/// A sum of products, with a label for each axis. Labels that the output lacks are summed over, and a label
/// that stands twice in an operand takes its diagonal.
struct Contraction {
  std::vector<AxisList> operands;
  AxisList output;

  /// Throws InputError, with the shapes, if the axes of a label differ in length and neither is 1, or do not
  /// pair.
  Description describe(const std::vector<Description>& inputs) const;
  /// How many products add up to each element of the result.
  double terms(const std::vector<Shape>& shapes) const;
  /// Floating-point operations, in the order that `run` chooses.
  double cost(const std::vector<Shape>& shapes) const;
  /// Pair by pair, as matrix products on views wherever the strides allow.
  Array run(const Algebra& algebra, const std::vector<Array>& arrays,
            const Progress* progress = nullptr) const;
};

/// NumPy's einsum grammar. Throws InputError.
Contraction parseSubscripts(const std::string& subscripts, const std::vector<Description>& inputs);

/// 0, 1, … count − 1, each plus `first`.
AxisList counting(int count, int first = 0);
/// The other axes of so many.
AxisList allBut(const AxisList& axes, int rank);
/// The permutation that undoes `order`.
AxisList undoing(const AxisList& order);

}  // namespace td
