#pragma once

// The stand-ins hold all values as complex doubles, and compute in the precision that they were given.

#include <cublas_v2.h>

#include <algorithm>
#include <complex>

#include "tests/cuda/card.h"

namespace td::stand_in {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

template <class Element>
inline constexpr cudaDataType typeOf = std::is_same_v<Element, float>       ? CUDA_R_32F
                                       : std::is_same_v<Element, double>    ? CUDA_R_64F
                                       : std::is_same_v<Element, cuComplex> ? CUDA_C_32F
                                                                            : CUDA_C_64F;

inline bool isSingle(cudaDataType type) {
  return type == CUDA_R_32F || type == CUDA_C_32F;
}
inline cudaDataType realOf(cudaDataType type) {
  return isSingle(type) ? CUDA_R_32F : CUDA_R_64F;
}
inline cudaDataType complexOf(cudaDataType type) {
  return isSingle(type) ? CUDA_C_32F : CUDA_C_64F;
}
inline std::int64_t bytesOf(cudaDataType type) {
  return std::int64_t{isSingle(type) ? 4 : 8} * (type == realOf(type) ? 1 : 2);
}

/// Values in single precision, which go back to where they came from at the end.
template <class Wide, class Narrow>
struct Narrowed {
  std::vector<Wide>& wide;
  std::vector<Narrow> values{wide.begin(), wide.end()};

  ~Narrowed() { std::ranges::copy(values, wide.begin()); }
  operator Narrow*() { return values.data(); }
};

template <bool single, class Argument>
auto passed(Argument& argument) {
  if constexpr (std::is_scalar_v<Argument>) {
    return argument;
  } else if constexpr (single) {
    using Wide = typename Argument::value_type;
    return Narrowed<Wide, std::conditional_t<std::is_same_v<Wide, double>, float, std::complex<float>>>{
        argument};
  } else {
    return argument.data();
  }
}

/// Calls the routine of the type's precision, with each vector as an array of that precision.
template <class Single, class Double, class... Arguments>
auto inPrecisionOf(cudaDataType type, Single single, Double wide, Arguments&&... arguments) {
  return isSingle(type) ? single(passed<true>(arguments)...) : wide(passed<false>(arguments)...);
}

inline Number numberAt(const void* address, cudaDataType type) {
  require(!isOnCard(address), "this address is one on the host");
  const auto part = [&](int index) {
    return isSingle(type) ? static_cast<const float*>(address)[index]
                          : static_cast<const double*>(address)[index];
  };
  return {part(0), type == realOf(type) ? 0 : part(1)};
}

/// Elements on the card, within the present step.
struct Elements {
  const void* start;
  cudaDataType type;

  Elements(const void* address, cudaDataType of) : start(address), type(of) {}
  template <class Element>
  Elements(const Element* address) : Elements(address, typeOf<Element>) {}

  Elements operator+(std::int64_t count) const {
    return {static_cast<const char*>(start) + count * bytesOf(type), type};
  }

  Number get() const {
    return numberAt(Step::present().reach(start, bytesOf(type), bytesOf(type), false), type);
  }

  void set(Number value) const {
    void* place = Step::present().reach(start, bytesOf(type), bytesOf(type), true);
    for (int index = 0; index < (type == realOf(type) ? 1 : 2); ++index) {
      const double part = index == 0 ? value.real() : value.imag();
      if (isSingle(type)) static_cast<float*>(place)[index] = static_cast<float>(part);
      if (!isSingle(type)) static_cast<double*>(place)[index] = part;
    }
  }

  void spoil(std::int64_t count) const { Step::present().spoil(start, count * bytesOf(type)); }
};

/// A column-major matrix on the card. What is read from it and written to it is packed.
struct CardMatrix {
  Elements elements;
  int rows;
  int columns;
  std::int64_t leading;

  CardMatrix(Elements first, std::int64_t height, std::int64_t width, std::int64_t distance)
      : elements(first), rows(static_cast<int>(height)), columns(static_cast<int>(width)), leading(distance) {
    require(height > 0 && width > 0 && leading >= height,
            "a matrix has elements, and a leading dimension of at least its rows");
  }

  Numbers read() const {
    Numbers values(static_cast<std::size_t>(rows) * columns);
    for (std::int64_t index = 0; index < std::ssize(values); ++index) values[index] = at(index).get();
    return values;
  }

  void write(const Numbers& values) const {
    for (std::int64_t index = 0; index < std::int64_t{rows} * columns; ++index) at(index).set(values[index]);
  }

  void spoil() const { elements.spoil((columns - 1) * leading + rows); }
  Elements at(std::int64_t index) const { return elements + (index / rows * leading + index % rows); }
};

/// One of an array of addresses, which itself lies on the card.
template <class Element>
Element* fromCard(Element* const* entry) {
  constexpr std::int64_t size = sizeof(void*);
  return *static_cast<Element**>(Step::present().reach(static_cast<const void*>(entry), size, size, false));
}

template <class Value>
void toCard(Value* address, std::type_identity_t<Value> value) {
  *static_cast<Value*>(Step::present().reach(address, sizeof(Value), alignof(Value), true)) = value;
}

/// These two serve both libraries. The first gives `info`, and swaps that count from 1.
int factorLu(const CardMatrix& a, std::vector<int>& swaps);
void factorQr(const CardMatrix& a, Elements scales);

}  // namespace td::stand_in
