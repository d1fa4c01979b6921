#include "engine/ops/models/polyadic/matched_products.h"

namespace td {
namespace {

/// Axis `done`, if there is one, runs over the components already.
Array contractOthers(const Algebra& algebra, const Array& tensor, const std::vector<Array>& factors, int axis,
                     std::optional<int> done) {
  const int component = tensor.rank();
  Contraction contraction{{counting(tensor.rank())}, {axis, component}};
  std::vector<Array> arrays{tensor};
  for (int other = 0; other < tensor.rank(); ++other) {
    if (other == done) {
      contraction.operands[0][other] = component;
    } else if (other != axis) {
      contraction.operands.push_back({other, component});
      arrays.push_back(factors[other]);
    }
  }
  return contraction.run(algebra, arrays);
}

}  // namespace

Array matchedProduct(const Algebra& algebra, const Array& tensor, const std::vector<Array>& factors,
                     int axis) {
  return contractOthers(algebra, tensor, factors, axis, std::nullopt);
}

Array MatchedProducts::operator()(const std::vector<Array>& factors, int axis) {
  if (!partial_ || contracted_ == axis) contractOne(factors, axis);
  return partial_ ? contractOthers(algebra_, *partial_, factors, axis, contracted_)
                  : matchedProduct(algebra_, tensor_, factors, axis);
}

void MatchedProducts::contractOne(const std::vector<Array>& factors, int axis) {
  constexpr std::int64_t shortestUsefulRow = 16;
  partial_.reset();
  // The factor that changed last has the longest wait for its turn.
  for (int back = 1; back < tensor_.rank(); ++back) {
    contracted_ = (axis + tensor_.rank() - back) % tensor_.rank();
    const Array weights = factors[contracted_].transposed();
    const auto [rank, length] = std::pair(weights.extent(0), weights.extent(1));
    const std::int64_t after =
        elementCount(Shape(tensor_.shape().begin() + contracted_ + 1, tensor_.shape().end()));
    const std::int64_t before = tensor_.size() / length / after;
    if (length < 2 * rank || (after > 1 && after < shortestUsefulRow)) continue;
    const Array product =
        after == 1 ? algebra_.product(weights, tensor_.reshaped({before, length}).transposed()).transposed()
                   : algebra_.product(weights, tensor_.reshaped({before, length, after}));
    partial_ = product.reshaped(withExtent(tensor_.shape(), contracted_, rank));
    return;
  }
}

}  // namespace td
