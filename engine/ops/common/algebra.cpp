#include "engine/ops/common/algebra.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "engine/device/device.h"
#include "engine/device/fused_kernels.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Of operands that are known to fit, with all but their last `coreRank` axes.
Shape commonShape(const Shape& left, const Shape& right, std::size_t coreRank = 0) {
  Shape shape = left.size() >= right.size() ? left : right;
  const Shape& other = left.size() >= right.size() ? right : left;
  for (std::size_t back = coreRank + 1; back <= other.size(); ++back) {
    if (shape[shape.size() - back] == 1) shape[shape.size() - back] = other[other.size() - back];
  }
  return shape;
}

}  // namespace

double epsilonOf(DType type) {
  return realType(type) == DType::float32 ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon();
}

Array indexArray(const std::vector<std::int64_t>& indices, const Shape& shape) {
  const MutableArray array = allocateOnHost({std::ssize(indices)}, DType::int64);
  std::ranges::copy(indices, array.data<std::int64_t>());
  return array.reshaped(shape);
}

Algebra Algebra::onHost() const {
  return {backendNamed(hostDevice), reporting};
}

MutableArray Algebra::filled(const Shape& shape, DType type, double value) const {
  MutableArray array = backend.allocate(shape, type);
  backend.fill(array, value, quiet);
  return array;
}

MutableArray Algebra::identity(const Shape& shape, DType type) const {
  MutableArray array = filled(shape, type);
  backend.fill(array.diagonal(), 1, quiet);
  return array;
}

Array Algebra::gaussian(const Shape& shape, DType type, std::uint64_t seed) const {
  // The standard fixes this generator's numbers, but not those of its distributions.
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return std::ldexp(static_cast<double>((random() >> 11) + 1), -53); };
  const MutableArray array = allocateOnHost(shape, isComplex(type) ? DType::complex128 : DType::float64);
  const std::int64_t count = array.parts().size();
  auto* value = array.data<double>();
  for (std::int64_t index = 0; index < count; index += 2) {
    if (index % (1 << 16) == 0) quiet.check();
    const double radius = std::sqrt((isComplex(type) ? -1 : -2) * std::log(uniform()));
    const std::complex<double> pair = std::polar(radius, 2 * std::numbers::pi * uniform());
    value[index] = pair.real();
    if (index + 1 < count) value[index + 1] = pair.imag();
  }
  return backend.load(array, type, quiet);
}

Array Algebra::reshape(const Array& array, const Shape& shape) const {
  return (array.layout().reshaped(shape) ? array : Array(copy(array))).reshaped(shape);
}

std::vector<double> Algebra::values(const Array& real) const {
  return valuesOf(backend.download(real, quiet));
}

MutableArray Algebra::map(Unary function, const Array& input) const {
  const DType type = (function >= Unary::conjugate ? fractionalType : kernelType)(input.type());
  MutableArray output = backend.allocate(input.shape(), resultType(function, type));
  backend.map(function, backend.load(input, type, quiet), output, quiet);
  return output;
}

MutableArray Algebra::map(Binary function, const Array& left, const Array& right) const {
  const DType type =
      (function == Binary::divide ? fractionalType : kernelType)(promote(left.type(), right.type()));
  MutableArray output =
      backend.allocate(commonShape(left.shape(), right.shape()), resultType(function, type));
  backend.map(function, backend.load(left, type, quiet), backend.load(right, type, quiet), output, quiet);
  return output;
}

MutableArray Algebra::map(Binary function, const Array& left, double right) const {
  // Whole numbers can be compared with zero as they are, also on a device without double precision.
  const bool asTheyAre = function >= Binary::equal && right == 0;
  return map(function, left,
             filled({}, realType((asTheyAre ? kernelType : fractionalType)(left.type())), right));
}

MutableArray Algebra::select(const Array& condition, const Array& ifTrue, double ifFalse) const {
  const DType type = kernelType(ifTrue.type());
  MutableArray output = backend.allocate(commonShape(condition.shape(), ifTrue.shape()), type);
  backend.select(load(condition), backend.load(ifTrue, type, quiet), filled({}, type, ifFalse), output,
                 quiet);
  return output;
}

MutableArray Algebra::ratioOrZero(const Array& left, const Array& right) const {
  return select(map(Binary::notEqual, right, 0.0), map(Binary::divide, left, right), 0);
}

MutableArray Algebra::reduce(Reduction function, const Array& input) const {
  MutableArray output = backend.allocate(Shape(input.shape().begin(), input.shape().end() - 1),
                                         resultType(function, input.type()));
  backend.reduce(function, load(input), output, quiet);
  return output;
}

MutableArray Algebra::take(const Array& input, const Array& indices) const {
  MutableArray output = backend.allocate(
      withExtent(commonShape(input.shape(), indices.shape(), 1), -1, indices.extent(-1)), input.type());
  backend.take(load(input), backend.load(indices, DType::int64, quiet), output, quiet);
  return output;
}

MutableArray Algebra::norms(const Array& input) const {
  if (backend.fused() && input.size() > 0) {
    const DType type = fractionalType(input.type());
    MutableArray output =
        backend.allocate(Shape(input.shape().begin(), input.shape().end() - 1), realType(type));
    backend.fused()->norms(backend.load(input, type, quiet), output, quiet);
    return output;
  }
  const MutableArray sizes = map(Unary::absolute, backend.load(input, fractionalType(input.type()), quiet));
  const Array largest = reduce(Reduction::maximum, sizes);
  const Array scale = select(
      map(Binary::multiply, map(Unary::isFinite, largest), map(Binary::notEqual, largest, 0.0)), largest, 1);
  backend.map(Binary::divide, sizes, scale.withNewAxis(-1), sizes, quiet);
  backend.map(Unary::absoluteSquared, sizes, sizes, quiet);
  return map(Binary::multiply, map(Unary::sqrt, reduce(Reduction::sum, sizes)), scale);
}

Array Algebra::adjoint(const Array& matrices) const {
  return (isComplex(matrices.type()) ? Array(map(Unary::conjugate, matrices)) : matrices).transposed();
}

MutableArray Algebra::product(const Array& left, const Array& right, const Progress* progress) const {
  const DType type = kernelType(promote(left.type(), right.type()));
  const Shape shape = withExtent(withExtent(commonShape(left.shape(), right.shape(), 2), -2, left.extent(-2)),
                                 -1, right.extent(-1));
  MutableArray output = backend.allocate(shape, type);
  backend.gemm(backend.load(left, type, quiet).broadcastTo(withExtent(shape, -1, left.extent(-1))),
               backend.load(right, type, quiet).broadcastTo(withExtent(shape, -2, right.extent(-2))), output,
               progress ? *progress : quiet);
  return output;
}

MutableArray Algebra::triangle(const Array& matrices, bool lower, std::int64_t offset) const {
  // Each row of the mask is the row above, moved along by one.
  const auto [rows, columns] = std::pair(matrices.extent(-2), matrices.extent(-1));
  const MutableArray line = filled({rows + columns + 1}, DType::boolean, lower ? 0 : 1);
  backend.fill(line.sliced(0, 0, rows + std::clamp(offset, -rows, columns) + (lower ? 1 : 0)), lower ? 1 : 0,
               quiet);
  return select({line.storage(), DType::boolean, {{rows, columns}, {-1, 1}, rows}}, matrices, 0);
}

Array Algebra::flattened(const Array& matrices) const {
  Shape shape(matrices.shape().begin(), matrices.shape().end() - 1);
  shape.back() *= matrices.extent(-1);
  return reshape(matrices, shape);
}

}  // namespace td
