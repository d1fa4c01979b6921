#include "engine/ops/linalg/pivoting.h"

#include <numeric>

#include "engine/tensor/host_copy.h"

namespace td {
namespace {

template <class Visit>
void forEachOrder(const MutableArray& orders, Visit visit) {
  const std::int64_t length = orders.extent(-1);
  for (std::int64_t entry = 0; entry * length < orders.size(); ++entry)
    visit(entry, orders.data<std::int64_t>() + entry * length, length);
}

}  // namespace

Array orderAfter(const Algebra& algebra, const Array& swaps, std::int64_t count) {
  const Array given = packedCopy(algebra.backend.download(swaps, algebra.quiet), DType::int64);
  const MutableArray orders = allocateOnHost(withExtent(swaps.shape(), -1, count), DType::int64);
  forEachOrder(orders, [&](std::int64_t entry, std::int64_t* order, std::int64_t length) {
    std::iota(order, order + length, 0);
    for (std::int64_t row = 0; row < given.extent(-1); ++row) {
      const std::int64_t other = given.data<std::int64_t>()[entry * given.extent(-1) + row];
      if (other < 0 || other >= length)
        throw InputError(concerning("pivots"), "{} is outside the {} rows", other, length);
      std::swap(order[row], order[other]);
    }
  });
  return orders;
}

Array inverseOrder(const Array& order) {
  const Array given = packedCopy(order, DType::int64);
  const MutableArray inverses = allocateOnHost(order.shape(), DType::int64);
  forEachOrder(inverses, [&](std::int64_t entry, std::int64_t* inverse, std::int64_t length) {
    for (std::int64_t index = 0; index < length; ++index)
      inverse[given.data<std::int64_t>()[entry * length + index]] = index;
  });
  return inverses;
}

Lu luOf(const Algebra& algebra, const MatrixAxes& matrix, const Array& matrices, bool fullPivoting) {
  const auto found =
      matrix.factorize(algebra, fullPivoting ? Factorization::fullPivotLu : Factorization::lu, matrices);
  const auto onHost = [&](const Array& order) {
    return packedCopy(algebra.backend.download(order, algebra.quiet), DType::int64);
  };
  if (fullPivoting) return {found[0], onHost(found[1]), onHost(found[2]), found[1]};
  return {found[0], orderAfter(algebra, found[1], matrices.extent(1)),
          orderAfter(algebra, found[1].sliced(1, 0, 0), matrices.extent(2)), found[1]};
}

Array parityOf(const Algebra& algebra, const Lu& lu) {
  std::vector<std::int64_t> signs(lu.factors.extent(0), 1);
  for (const Array& orders : {lu.rows, lu.columns}) {
    forEachOrder(packedCopy(orders, DType::int64),
                 [&](std::int64_t entry, std::int64_t* order, std::int64_t length) {
                   for (std::int64_t index = 0; index < length; ++index) {
                     for (; order[index] != index; signs[entry] *= -1)
                       std::swap(order[index], order[order[index]]);
                   }
                 });
  }
  return algebra.backend.load(indexArray(signs, {std::ssize(signs)}), DType::int32, algebra.quiet);
}

}  // namespace td
