#pragma once

#include "engine/operation/recipe.h"

namespace td {

/// A backend's primitives as expressions: each loads its operands, broadcasts them and allocates its result.
/// Matrices lie in the last two axes. Work can be cancelled, and reports no progress unless it is given one.
class Algebra {
 public:
  Algebra(const Backend& device, const Progress& progress)
      : backend(device), quiet(progress.quiet()), reporting(progress) {}
  explicit Algebra(const Call& call) : Algebra(call.backend, call.progress) {}

  Algebra onHost() const;

  /// A fractional type in double precision, where the device has it.
  DType wide(DType type) const {
    return type == fractionalType(type) ? promote(type, backend.widestReal()) : type;
  }

  Array load(const Array& array) const { return backend.load(array, array.type(), quiet); }
  MutableArray copy(const Array& array) const { return backend.copyOf(array, array.type(), quiet); }
  MutableArray filled(const Shape& shape, DType type, double value = 0) const;
  MutableArray identity(const Shape& shape, DType type) const;
  /// The same on every run and platform.
  Array gaussian(const Shape& shape, DType type, std::uint64_t seed) const;
  /// Copies only if strides cannot express it.
  Array reshape(const Array& array, const Shape& shape) const;
  std::vector<double> values(const Array& real) const;

  MutableArray map(Unary function, const Array& input) const;
  MutableArray map(Binary function, const Array& left, const Array& right) const;
  MutableArray map(Binary function, const Array& left, double right) const;
  MutableArray select(const Array& condition, const Array& ifTrue, double ifFalse) const;
  /// `left`/`right`, and 0 where `right` is.
  MutableArray ratioOrZero(const Array& left, const Array& right) const;
  /// These act along the last axis.
  MutableArray reduce(Reduction function, const Array& input) const;
  MutableArray take(const Array& input, const Array& indices) const;
  /// Euclidean, without overflow or underflow on the way.
  MutableArray norms(const Array& input) const;
  double norm(const Array& whole) const { return values(norms(reshape(whole, {whole.size()})))[0]; }

  Array adjoint(const Array& matrices) const;
  MutableArray product(const Array& left, const Array& right, const Progress* progress = nullptr) const;
  /// Zeros above diagonal number `offset` if `lower`, and otherwise below it.
  MutableArray triangle(const Array& matrices, bool lower, std::int64_t offset = 0) const;
  /// Each matrix as one line.
  Array flattened(const Array& matrices) const;

  const Backend& backend;
  Progress quiet;
  Progress reporting;  ///< For the step that takes most of the time.
};

double epsilonOf(DType type);
/// An int64 array on the host.
Array indexArray(const std::vector<std::int64_t>& indices, const Shape& shape);

}  // namespace td
