#include "engine/tensor/host_copy.h"

#include "engine/tensor/source.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

template <class Element>
constexpr int kindRank = isComplexElement<Element> ? 2 : (std::is_integral_v<Element> ? 0 : 1);

template <class To, class From>
To converted(From value) {
  if constexpr (isComplexElement<To> && !isComplexElement<From>) {
    return To(static_cast<typename To::value_type>(value));
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void copyRun(const Run& run) {
  To* to = run.start<To>(0);
  const From* from = run.start<From>(1);
  const auto [toStride, fromStride, count] = std::tuple(run.strides[0], run.strides[1], run.count);
  if (toStride == 1 && fromStride == 1) {
    for (std::int64_t index = 0; index < count; ++index) to[index] = converted<To>(from[index]);
  } else {
    for (std::int64_t index = 0; index < count; ++index)
      to[index * toStride] = converted<To>(from[index * fromStride]);
  }
}

}  // namespace

void copyOnHost(const Array& from, const MutableArray& to, const Progress& progress) {
  if (from.shape() != to.shape()) {
    throw InputError("cannot copy the shape {} into {}", shapeText(from.shape()), shapeText(to.shape()));
  }
  if (to.size() == 0) return;
  if (from.isInFile()) return from.storage()->source->read(from.layout(), to, progress);

  void (*kernel)(const Run&) = nullptr;
  visitAnyType(from.type(), [&]<class From>(From) {
    if (to.type() == from.type()) {
      kernel = copyRun<From, From>;
      return;
    }
    visitKernelType(to.type(), [&]<class To>(To) {
      if constexpr (kindRank<To> >= kindRank<From>) kernel = copyRun<To, From>;
    });
  });
  if (!kernel)
    throw InputError("converting {} to {} would lose data", nameOf(from.type()), nameOf(to.type()));
  forEachRun(to, {from}, {}, progress, kernel);
}

MutableArray packedCopy(const Array& array, DType type, const Progress& progress) {
  MutableArray copy = allocateOnHost(array.shape(), type);
  copyOnHost(array, copy, progress);
  return copy;
}

std::vector<double> valuesOf(const Array& array) {
  const Array packed = packedCopy(array, DType::float64);
  return {packed.data<double>(), packed.data<double>() + packed.size()};
}

}  // namespace td
