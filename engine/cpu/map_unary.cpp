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
    auto* output = run.start<std::invoke_result_t<Function, Element>>(0);
    const Element* input = run.start<Element>(1);
    const auto [strides, count] = std::pair(run.strides, run.count);
    if (strides[0] == 1 && strides[1] == 1) {  // Apart, so that the compiler vectorises it.
      for (std::int64_t index = 0; index < count; ++index) output[index] = Function()(input[index]);
    } else {
      for (std::int64_t index = 0; index < count; ++index)
        output[index * strides[0]] = Function()(input[index * strides[1]]);
    }
  };
}

template <class Element>
Element negated(Element value) {
  return static_cast<Element>(-static_cast<Wrapping<Element>>(value));
}

template <class Element>
Element signOf(Element value) {
  if constexpr (isComplexElement<Element>) {
    return value == Element() ? value : value / std::abs(value);
  } else {
    return value > Element() ? Element(1) : (value < Element() ? negated(Element(1)) : value);
  }
}

// The library has these two for real values only. Both forms keep their accuracy near zero.
template <class Real>
std::complex<Real> expm1(std::complex<Real> value) {
  const Real half = std::sin(value.imag() / 2);
  return {std::expm1(value.real()) * std::cos(value.imag()) - 2 * half * half,
          std::exp(value.real()) * std::sin(value.imag())};
}

template <class Real>
std::complex<Real> log1p(std::complex<Real> value) {
  if (!(std::abs(value) < 0.5)) return std::log(Real(1) + value);
  return {std::log1p(2 * value.real() + std::norm(value)) / 2, std::atan2(value.imag(), 1 + value.real())};
}

template <class Element>
RunKernel exactKernel(Unary function) {
  if (function == Unary::negative) return kernelOf<Element>([](Element value) { return negated(value); });
  if (function == Unary::sign) return kernelOf<Element>([](Element value) { return signOf(value); });
  if constexpr (std::is_integral_v<Element>) {
    return kernelOf<Element>([](Element value) { return value < Element() ? negated(value) : value; });
  } else {
    return kernelOf<Element>([](Element value) { return absoluteOf(value); });
  }
}

template <class Element>
RunKernel fractionalKernel(Unary function) {
  using std::expm1;
  using std::log1p;
  using td::expm1;
  using td::log1p;
  switch (function) {
    case Unary::conjugate:
      return kernelOf<Element>([](Element x) {
        if constexpr (isComplexElement<Element>) x = std::conj(x);
        return x;
      });
    case Unary::absoluteSquared: return kernelOf<Element>([](Element x) { return std::norm(x); });
    case Unary::angle:
      return kernelOf<Element>([](Element x) { return std::atan2(std::imag(x), std::real(x)); });
    case Unary::isFinite:
      return kernelOf<Element>(
          [](Element x) { return std::isfinite(std::real(x)) && std::isfinite(std::imag(x)); });
    case Unary::exp: return kernelOf<Element>([](Element x) { return std::exp(x); });
    case Unary::expm1: return kernelOf<Element>([](Element x) { return expm1(x); });
    case Unary::log: return kernelOf<Element>([](Element x) { return std::log(x); });
    case Unary::log1p: return kernelOf<Element>([](Element x) { return log1p(x); });
    case Unary::log10: return kernelOf<Element>([](Element x) { return std::log10(x); });
    case Unary::sin: return kernelOf<Element>([](Element x) { return std::sin(x); });
    case Unary::cos: return kernelOf<Element>([](Element x) { return std::cos(x); });
    case Unary::tanh: return kernelOf<Element>([](Element x) { return std::tanh(x); });
    case Unary::sqrt: return kernelOf<Element>([](Element x) { return std::sqrt(x); });
    case Unary::rsqrt: return kernelOf<Element>([](Element x) { return RealOf<Element>(1) / std::sqrt(x); });
    default: return exactKernel<Element>(function);
  }
}

}  // namespace

void CpuBackend::runMap(Unary function, const Array& input, const MutableArray& output,
                        const Progress& progress) const {
  if (const RunKernel wide = hasWideVectors() ? vectorKernel(function, input.type()) : nullptr)
    return forEachRun(output, {input}, {}, progress, wide);
  visitKernelType(input.type(), [&]<class Element>(Element) {
    if constexpr (std::is_integral_v<Element>) {
      forEachRun(output, {input}, {}, progress, exactKernel<Element>(function));
    } else {
      forEachRun(output, {input}, {}, progress, fractionalKernel<Element>(function));
    }
  });
}

}  // namespace td
