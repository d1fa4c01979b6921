#include "engine/device/backend.h"

#include <algorithm>

#include "engine/tensor/host_copy.h"

namespace td {
namespace {

Array scalarOf(double value) {
  return arrayOf({value}).selected(0, 0);
}

}  // namespace

DType resultType(Unary function, DType input) {
  if (function == Unary::isFinite) return DType::boolean;
  const bool real =
      function == Unary::absolute || function == Unary::absoluteSquared || function == Unary::angle;
  return real ? realType(input) : input;
}

DType resultType(Binary function, DType inputs) {
  return function >= Binary::equal ? DType::boolean : inputs;
}

DType resultType(Reduction function, DType input) {
  if (function == Reduction::placeOfMaximum || function == Reduction::placeOfMinimum) return DType::int64;
  return function == Reduction::countNonFinite ? realType(input) : input;
}

void Backend::expect(const Array& array, const Shape& shape, DType type, bool packed) const {
  if (!holds(array) || array.shape() != shape || array.type() != type ||
      (packed && !array.layout().isPacked())) {
    throw Error("a primitive of {} expected {}{} {}, and was given {} {} on {}", name_,
                packed ? "packed " : "", shapeText(shape), nameOf(type), shapeText(array.shape()),
                nameOf(array.type()), array.isInFile() ? "disk" : array.storage()->device);
  }
}

std::vector<std::pair<Shape, DType>> factorShapes(Factorization kind, const Shape& input, DType type) {
  const auto [batch, rows, columns] = std::tuple(input.at(0), input.at(1), input.at(2));
  const std::int64_t shorter = std::min(rows, columns);
  switch (kind) {
    case Factorization::singularValues: return {{{batch, shorter}, realType(type)}};
    case Factorization::qr: return {{{batch, rows, shorter}, type}, {{batch, shorter, columns}, type}};
    case Factorization::cholesky: return {{{batch, rows, rows}, type}};
    case Factorization::eigh: return {{{batch, rows}, realType(type)}, {{batch, rows, rows}, type}};
    case Factorization::eig:
      return {{{batch, rows}, complexType(type)}, {{batch, rows, rows}, complexType(type)}};
    case Factorization::lu: return {{input, type}, {{batch, shorter}, DType::int32}};
    case Factorization::fullPivotLu: break;
  }
  return {{input, type}, {{batch, rows}, DType::int32}, {{batch, columns}, DType::int32}};
}

void Backend::requireSupport(DType type) const {
  if (!supports(type))
    throw UnsupportedError("{} has no {}; use device=\"{}\"", name_, nameOf(type), hostDevice);
}

MutableArray Backend::allocate(const Shape& shape, DType type) const {
  requireSupport(type);
  MutableArray array = runAllocate(shape, type);
  expect(array, shape, type, true);
  return array;
}

Array Backend::load(const Array& array, DType type, const Progress& progress) const {
  return holds(array) && array.type() == type ? array : Array(copyOf(array, type, progress));
}

Array Backend::loadPacked(const Array& array, DType type, const Progress& progress) const {
  return array.layout().isPacked() ? load(array, type, progress) : Array(copyOf(array, type, progress));
}

MutableArray Backend::copyOf(const Array& array, DType type, const Progress& progress) const {
  MutableArray packed = allocate(array.shape(), type);
  copy(array, packed, progress);
  return packed;
}

Array Backend::download(const Array& array, const Progress& progress) const {
  if (array.storage()->device == hostDevice && !array.isInFile()) return array;
  const MutableArray onHost = allocateOnHost(array.shape(), array.type());
  if (onHost.size() > 0) runCopy(array, onHost, progress);
  return onHost;
}

void Backend::copy(const Array& from, const MutableArray& to, const Progress& progress) const {
  if (from.storage()->device != hostDevice) expect(from, from.shape(), from.type());
  expect(to, to.shape(), to.type());
  if (to.size() > 0) runCopy(from.broadcastTo(to.shape()), to, progress);
}

void Backend::fill(const MutableArray& to, double value, const Progress& progress) const {
  const MutableArray element = allocateOnHost({}, to.type());
  visitAnyType(to.type(), [&]<class Element>(Element) {
    if constexpr (isComplexElement<Element>) {
      *element.data<Element>() = static_cast<typename Element::value_type>(value);
    } else {
      *element.data<Element>() = static_cast<Element>(value);
    }
  });
  copy(element, to, progress);
}

void Backend::map(Unary function, const Array& input, const MutableArray& output,
                  const Progress& progress) const {
  expect(input, input.shape(), (function >= Unary::conjugate ? fractionalType : kernelType)(input.type()));
  expect(output, output.shape(), resultType(function, input.type()));
  if (output.size() > 0) runMap(function, input.broadcastTo(output.shape()), output, progress);
}

void Backend::map(Binary function, const Array& left, const Array& right, const MutableArray& output,
                  const Progress& progress) const {
  const DType type = (function == Binary::divide ? fractionalType : kernelType)(left.type());
  for (const Array* array : {&left, &right}) expect(*array, array->shape(), type);
  expect(output, output.shape(), resultType(function, type));
  if (output.size() == 0) return;
  if (left.shape() == output.shape() && right.shape() == output.shape())
    return runMap(function, left, right, output, progress);
  runMap(function, left.broadcastTo(output.shape()), right.broadcastTo(output.shape()), output, progress);
}

void Backend::map(Binary function, const Array& left, double right, const MutableArray& output,
                  const Progress& progress) const {
  map(function, left, load(scalarOf(right), left.type(), {}), output, progress);
}

void Backend::select(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                     const MutableArray& output, const Progress& progress) const {
  expect(condition, condition.shape(), DType::boolean);
  for (const Array& array : {ifTrue, ifFalse, Array(output)})
    expect(array, array.shape(), kernelType(output.type()));
  const Shape& shape = output.shape();
  if (output.size() > 0)
    runSelect(condition.broadcastTo(shape), ifTrue.broadcastTo(shape), ifFalse.broadcastTo(shape), output,
              progress);
}

void Backend::reduce(Reduction function, const Array& input, const MutableArray& output,
                     const Progress& progress) const {
  Shape shape = output.shape();
  shape.push_back(input.rank() > 0 ? input.extent(-1) : 0);
  expect(input, shape, (function >= Reduction::countNonFinite ? fractionalType : kernelType)(input.type()));
  expect(output, output.shape(), resultType(function, input.type()));
  if (input.size() == 0) return fill(output, function == Reduction::product ? 1 : 0, progress);
  runReduce(function, input, output, progress);
}

void Backend::fft(const FftRequest& request, const Array& input, const MutableArray& output,
                  const Progress& progress) const {
  const bool fromReal = request.kind == FftKind::realToComplex;
  const bool real = fromReal || request.kind == FftKind::complexToReal;
  const Array written = output;
  const Array& whole = fromReal ? input : written;
  const int last = request.axes.at(request.axes.size() - 1);
  const DType type = complexType(whole.type());
  expect(whole, whole.shape(), real ? realType(type) : type);
  expect(fromReal ? written : input,
         real ? withExtent(whole.shape(), last, whole.extent(last) / 2 + 1) : whole.shape(), type);
  if (whole.size() > 0) runFft(request, input, output, progress);
}

void Backend::gemm(const Array& left, const Array& right, const MutableArray& output,
                   const Progress& progress, bool exact) const {
  const std::int64_t inner = left.extent(-1);
  expect(output, output.shape(), kernelType(output.type()), true);
  expect(left, withExtent(output.shape(), -1, inner), output.type());
  expect(right, withExtent(output.shape(), -2, inner), output.type());
  if (inner == 0 || output.size() == 0) return fill(output, 0, progress);
  runGemm(left, right, output, progress, exact);
}

std::optional<std::int64_t> Backend::factorize(Factorization kind, const Array& input,
                                               const std::vector<MutableArray>& outputs,
                                               const Progress& progress) const {
  const auto expected = factorShapes(kind, input.shape(), input.type());
  expect(input, input.shape(), fractionalType(input.type()), true);
  for (std::size_t index = 0; index < outputs.size(); ++index)
    expect(outputs[index], expected.at(index).first, expected[index].second, true);
  if (input.extent(0) == 0 || (input.size() == 0 && kind != Factorization::fullPivotLu)) return std::nullopt;
  return runFactorize(kind, input, outputs, progress);
}

void Backend::solveTriangular(const Array& matrices, bool lower, bool unitDiagonal,
                              const MutableArray& values, const Progress& progress) const {
  expect(values, values.shape(), fractionalType(values.type()), true);
  expect(matrices, withExtent(values.shape(), -1, values.extent(-2)), values.type());
  if (values.size() == 0) return;
  if (values.extent(-2) > 1 && (matrices.stride(-1) != 1 || matrices.stride(-2) != values.extent(-2)))
    throw Error("a triangular solve expected packed matrices");
  runSolveTriangular(matrices, lower, unitDiagonal, values, progress);
}

void Backend::take(const Array& input, const Array& indices, const MutableArray& output,
                   const Progress& progress) const {
  expect(output, output.shape(), input.type());
  expect(input, input.shape(), input.type());
  expect(indices, indices.shape(), DType::int64);
  if (output.size() > 0)
    runTake(input.broadcastTo(withExtent(output.shape(), -1, input.extent(-1))),
            indices.broadcastTo(output.shape()), output, progress);
}

void Backend::svd(const Array& input, const MutableArray& u, const MutableArray& s, const MutableArray& vh,
                  const Progress& progress) const {
  const auto [batch, rows, columns] = std::tuple(input.extent(0), input.extent(-2), input.extent(-1));
  const std::int64_t shorter = std::min(rows, columns);
  const bool full = u.extent(-1) != shorter || vh.extent(-2) != shorter;
  expect(input, {batch, rows, columns}, fractionalType(input.type()), true);
  expect(u, {batch, rows, full ? rows : shorter}, input.type(), true);
  expect(s, {batch, shorter}, realType(input.type()), true);
  expect(vh, {batch, full ? columns : shorter, columns}, input.type(), true);
  if (input.size() > 0) return runSvd(input, u, s, vh, progress);

  // Any orthonormal basis serves for a matrix without elements.
  for (const MutableArray& basis : {u, vh}) {
    if (basis.size() == 0) continue;

    fill(basis, 0, progress);
    fill(basis.diagonal(), 1, progress);
  }
}

}  // namespace td
