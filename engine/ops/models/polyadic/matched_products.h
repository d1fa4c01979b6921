#pragma once

#include <optional>

#include "engine/ops/common/contraction.h"

namespace td {

/// The unfolding of `tensor` along `axis` times the Khatri–Rao product of the other factors, which is never
/// formed whole.
Array matchedProduct(const Algebra& algebra, const Array& tensor, const std::vector<Array>& factors,
                     int axis);

/// The same for factors that change one at a time, in rising and cyclic order. Nearly all of the cost is the
/// product of the tensor with one factor, so that is kept until the turn of this factor comes.
class MatchedProducts {
 public:
  /// `tensor` is packed.
  MatchedProducts(const Algebra& algebra, Array tensor) : algebra_(algebra), tensor_(std::move(tensor)) {}

  /// Only the factors of this axis, and of that of the last call, may have changed since.
  Array operator()(const std::vector<Array>& factors, int axis);
  /// For when others have.
  void forget() { partial_.reset(); }

 private:
  void contractOne(const std::vector<Array>& factors, int axis);

  const Algebra& algebra_;
  Array tensor_;
  /// The tensor with components in the place of `contracted_`.
  std::optional<Array> partial_;
  int contracted_ = 0;
};

}  // namespace td
