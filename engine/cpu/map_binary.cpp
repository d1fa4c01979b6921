#include <cmath>

#include "engine/base/machine/wide_vectors.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/cpu/scalars.h"
#include "engine/cpu/vector/functions.h"

namespace td {
namespace {

template <class Element, class Function>
RunKernel kernelOf(Function /*function*/) {
  return [](const Run& run) {
    const Function function;
    auto* output = run.start<std::invoke_result_t<Function, Element, Element>>(0);
    const Element* left = run.start<Element>(1);
    const Element* right = run.start<Element>(2);
    const auto strides = run.strides;
    const std::int64_t count = run.count;
    // The common strides have loops of their own, so that the compiler vectorises them.
    if (strides[0] == 1 && strides[1] == 1 && strides[2] == 1) {
      inWideVectors([=] {
        for (std::int64_t index = 0; index < count; ++index)
          output[index] = function(left[index], right[index]);
      });
    } else if (strides[0] == 1 && strides[1] == 1 && strides[2] == 0) {
      const Element constant = *right;
      inWideVectors([=] {
        for (std::int64_t index = 0; index < count; ++index) output[index] = function(left[index], constant);
      });
    } else if (strides[0] == 1 && strides[1] == 0 && strides[2] == 1) {
      const Element constant = *left;
      inWideVectors([=] {
        for (std::int64_t index = 0; index < count; ++index) output[index] = function(constant, right[index]);
      });
    } else {
      for (std::int64_t index = 0; index < count; ++index) {
        output[index * strides[0]] = function(left[index * strides[1]], right[index * strides[2]]);
      }
    }
  };
}

template <class Element>
Element raised(Element base, Element exponent) {
  if constexpr (std::is_integral_v<Element>) {
    if (exponent < Element())
      throw InputError("a whole number has no negative power; multiply it by 1.0 first");
    std::uint64_t result = 1;
    auto square = static_cast<std::uint64_t>(base);
    for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits /= 2, square *= square)
      result *= bits % 2 == 1 ? square : 1;
    return static_cast<Element>(result);
  } else {
    return exponent == Element() ? Element(1) : std::pow(base, exponent);
  }
}

template <class Element>
RunKernel orderKernel(Binary function) {
  if constexpr (isComplexElement<Element>) {
    throw UnsupportedError("complex values have no order");
  } else {
    if (function == Binary::maximum)
      return kernelOf<Element>([](Element x, Element y) { return x > y || std::isnan(x) ? x : y; });
    if (function == Binary::minimum)
      return kernelOf<Element>([](Element x, Element y) { return x < y || std::isnan(x) ? x : y; });
    return function == Binary::less ? kernelOf<Element>(std::less<Element>())
                                    : kernelOf<Element>(std::less_equal<Element>());
  }
}

template <class Element, class Operator>
RunKernel wrappingKernel() {
  return kernelOf<Element>([](Element x, Element y) {
    return static_cast<Element>(
        Operator()(static_cast<Wrapping<Element>>(x), static_cast<Wrapping<Element>>(y)));
  });
}

template <class Element>
RunKernel kernelFor(Binary function) {
  switch (function) {
    case Binary::add: return wrappingKernel<Element, std::plus<>>();
    case Binary::subtract: return wrappingKernel<Element, std::minus<>>();
    case Binary::multiplyConjugate:
      if constexpr (isComplexElement<Element>)
        return kernelOf<Element>([](Element x, Element y) { return std::conj(x) * y; });
      [[fallthrough]];
    case Binary::multiply: return wrappingKernel<Element, std::multiplies<>>();
    case Binary::divide:
      return wrappingKernel<Element, std::divides<>>();  // The seam lets no integer through.
    case Binary::power: return kernelOf<Element>([](Element x, Element y) { return raised(x, y); });
    case Binary::equal: return kernelOf<Element>(std::equal_to<Element>());
    case Binary::notEqual: return kernelOf<Element>(std::not_equal_to<Element>());
    default: return orderKernel<Element>(function);
  }
}

}  // namespace

void CpuBackend::runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
                        const Progress& progress) const {
  if (const RunKernel wide = hasWideVectors() ? vectorKernel(function, left.type()) : nullptr)
    return forEachRun(output, {left, right}, {}, progress, wide);
  visitKernelType(left.type(), [&]<class Element>(Element) {
    forEachRun(output, {left, right}, {}, progress, kernelFor<Element>(function));
  });
}

void CpuBackend::runSelect(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                           const MutableArray& output, const Progress& progress) const {
  visitKernelType(output.type(), [&]<class Element>(Element) {
    forEachRun(output, {condition, ifTrue, ifFalse}, {}, progress, [](const Run& run) {
      for (std::int64_t index = 0; index < run.count; ++index) {
        *run.start<Element>(0, index) = *run.start<Element>(*run.start<bool>(1, index) ? 2 : 3, index);
      }
    });
  });
}

}  // namespace td
