#include <cmath>

#include "engine/cpu/cpu_backend.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

template <class Element, class Function>
void mapRun(const Run& run, Function function) {
  using Result = decltype(function(Element{}));
  Result* output = run.start<Result>(0);
  const Element* input = run.start<Element>(1);
  const auto [outputStride, inputStride, count] = std::tuple(run.strides[0], run.strides[1], run.count);
  if (outputStride == 1 && inputStride == 1) {  // Apart, so that the compiler vectorises it.
    for (std::int64_t index = 0; index < count; ++index) output[index] = function(input[index]);
  } else {
    for (std::int64_t index = 0; index < count; ++index) {
      output[index * outputStride] = function(input[index * inputStride]);
    }
  }
}

template <class Element, class Function>
void combineRun(const Run& run, Function function) {
  auto* output = run.start<Element>(0);
  const Element* left = run.start<Element>(1);
  const Element* right = run.start<Element>(2);
  const auto [strides, count] = std::pair(run.strides, run.count);
  if (strides[0] == 1 && strides[1] == 1 && strides[2] == 1) {
    for (std::int64_t index = 0; index < count; ++index) output[index] = function(left[index], right[index]);
  } else if (strides[0] == 1 && strides[1] == 1 && strides[2] == 0) {
    const Element constant = *right;
    for (std::int64_t index = 0; index < count; ++index) output[index] = function(left[index], constant);
  } else {
    for (std::int64_t index = 0; index < count; ++index) {
      output[index * strides[0]] = function(left[index * strides[1]], right[index * strides[2]]);
    }
  }
}

template <class Element>
auto absolute(Element value) {
  if constexpr (std::is_same_v<Element, bool>) {
    return value;
  } else if constexpr (std::is_integral_v<Element>) {
    // Negated without a sign, so that the lowest integer wraps as it does in NumPy.
    return value < 0 ? static_cast<Element>(-static_cast<std::make_unsigned_t<Element>>(value)) : value;
  } else {
    return std::abs(value);
  }
}

}  // namespace

void CpuBackend::runMap(Unary function, const Array& input, const MutableArray& output,
                        const Progress& progress) const {
  const auto apply = [&]<class Element>(Element, auto kernel) {
    forEachRun(output, {input}, {}, progress, [kernel](const Run& run) { mapRun<Element>(run, kernel); });
  };
  if (function == Unary::absolute) {
    return visitKernelType(input.type(),
                           [&](auto type) { apply(type, [](auto value) { return absolute(value); }); });
  }
  visitFractional(input.type(), [&]<class Element>(Element type) {
    if (function == Unary::log10) {
      apply(type, [](Element value) { return std::log10(value); });
    } else if (function == Unary::absoluteSquared) {
      apply(type, [](Element value) { return std::norm(value); });
    } else if constexpr (isComplexElement<Element>) {
      apply(type, [](Element value) { return std::conj(value); });
    } else {
      runCopy(input, output, progress);
    }
  });
}

void CpuBackend::runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
                        const Progress& progress) const {
  visitFractional(output.type(), [&]<class Element>(Element) {
    const auto apply = [&](auto kernel) {
      forEachRun(output, {left, right}, {}, progress,
                 [kernel](const Run& run) { combineRun<Element>(run, kernel); });
    };
    switch (function) {
      case Binary::add: return apply(std::plus<Element>());
      case Binary::subtract: return apply(std::minus<Element>());
      case Binary::multiply: return apply(std::multiplies<Element>());
      case Binary::maximum:
        if constexpr (isComplexElement<Element>) {
          throw UnsupportedError("complex values have no order");
        } else {
          return apply([](Element first, Element second) {
            return first > second || std::isnan(first) ? first : second;
          });
        }
    }
  });
}

}  // namespace td
