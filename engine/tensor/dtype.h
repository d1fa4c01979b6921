#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "engine/base/error.h"

namespace td {

// clang-format off
enum class DType {
  boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64,
  float16, float32, float64, complex64, complex128,
};
// clang-format on

/// NumPy's name, kind letter ('b', 'i', 'u', 'f' or 'c') and item size.
std::string_view nameOf(DType type);
char kindOf(DType type);
std::int64_t sizeOf(DType type);
std::optional<DType> findType(char kind, std::int64_t size);
/// Throws InputError.
DType typeNamed(std::string_view name);

inline bool isComplex(DType type) {
  return kindOf(type) == 'c';
}

/// NumPy 2's common type.
DType promote(DType first, DType second);
/// The nearest type that has kernels.
DType kernelType(DType type);
/// The type of work whose result needs fractions: integers go to float64.
DType fractionalType(DType type);
/// The type of a sum: whole numbers go to int64.
DType summedType(DType type);
DType complexType(DType type);
/// The type of a complex type's parts; any other type itself.
DType realType(DType type);

template <class Element>
inline constexpr bool isComplexElement = false;
template <class Real>
inline constexpr bool isComplexElement<std::complex<Real>> = true;
template <class Element>
using RealOf = decltype(std::real(Element{}));

/// Each of these calls `visitor(Element{})` with the C++ type for `type`. Use the narrowest, since every
/// type is an instantiation.
template <class Visitor>
void visitFractional(DType type, Visitor&& visitor) {
  switch (type) {
    case DType::float32: return visitor(float{});
    case DType::float64: return visitor(double{});
    case DType::complex64: return visitor(std::complex<float>{});
    case DType::complex128: return visitor(std::complex<double>{});
    default: throw UnsupportedError("no kernel takes {}", nameOf(type));
  }
}

template <class Visitor>
void visitKernelType(DType type, Visitor&& visitor) {
  switch (type) {
    case DType::boolean: return visitor(bool{});
    case DType::int32: return visitor(std::int32_t{});
    case DType::int64: return visitor(std::int64_t{});
    default: return visitFractional(type, visitor);
  }
}

template <class Visitor>
void visitAnyType(DType type, Visitor&& visitor) {
  switch (type) {
    case DType::int8: return visitor(std::int8_t{});
    case DType::int16: return visitor(std::int16_t{});
    case DType::uint8: return visitor(std::uint8_t{});
    case DType::uint16: return visitor(std::uint16_t{});
    case DType::uint32: return visitor(std::uint32_t{});
    case DType::uint64: return visitor(std::uint64_t{});
    case DType::float16: return visitor(_Float16{});
    default: return visitKernelType(type, visitor);
  }
}

}  // namespace td
