#include "engine/tensor/dtype.h"

#include <algorithm>
#include <array>

namespace td {
namespace {

struct Facts {
  std::string_view name;
  char kind;
  std::int64_t size;
};

// In the order of DType.
constexpr std::array<Facts, 14> facts{{
    {"bool", 'b', 1},
    {"int8", 'i', 1},
    {"int16", 'i', 2},
    {"int32", 'i', 4},
    {"int64", 'i', 8},
    {"uint8", 'u', 1},
    {"uint16", 'u', 2},
    {"uint32", 'u', 4},
    {"uint64", 'u', 8},
    {"float16", 'f', 2},
    {"float32", 'f', 4},
    {"float64", 'f', 8},
    {"complex64", 'c', 8},
    {"complex128", 'c', 16},
}};

bool isInteger(DType type) {
  return kindOf(type) == 'i' || kindOf(type) == 'u';
}

/// The size of the narrowest float that NumPy trusts with every value of `type`.
std::int64_t floatSizeFor(DType type) {
  return isInteger(type) ? std::min<std::int64_t>(2 * sizeOf(type), 8) : sizeOf(realType(type));
}

}  // namespace

std::string_view nameOf(DType type) {
  return facts[static_cast<std::size_t>(type)].name;
}

char kindOf(DType type) {
  return facts[static_cast<std::size_t>(type)].kind;
}

std::int64_t sizeOf(DType type) {
  return facts[static_cast<std::size_t>(type)].size;
}

std::optional<DType> findType(char kind, std::int64_t size) {
  for (std::size_t index = 0; index < facts.size(); ++index) {
    if (facts[index].kind == kind && facts[index].size == size) return static_cast<DType>(index);
  }
  return std::nullopt;
}

DType typeNamed(std::string_view name) {
  const auto* entry = std::ranges::find(facts, name, &Facts::name);
  if (entry == facts.end())
    throw InputError("a tensor holds booleans or numbers up to complex128, not {}", name);
  return static_cast<DType>(entry - facts.begin());
}

DType promote(DType first, DType second) {
  if (first == DType::boolean) return second;
  if (second == DType::boolean) return first;
  if (kindOf(first) == kindOf(second)) return std::max(first, second);
  if (isInteger(first) && isInteger(second)) {
    const auto [withSign, withoutSign] = std::minmax(first, second);
    return findType('i', std::max(sizeOf(withSign), 2 * sizeOf(withoutSign))).value_or(DType::float64);
  }
  const DType real =
      findType('f', std::max(floatSizeFor(first), floatSizeFor(second))).value_or(DType::float64);
  return isComplex(first) || isComplex(second) ? complexType(real) : real;
}

DType kernelType(DType type) {
  if (type == DType::float16) return DType::float32;
  return isInteger(type) ? promote(type, DType::int32) : type;
}

DType fractionalType(DType type) {
  return isInteger(type) || type == DType::boolean ? DType::float64 : kernelType(type);
}

DType summedType(DType type) {
  return isInteger(type) || type == DType::boolean ? promote(type, DType::int64) : kernelType(type);
}

DType complexType(DType type) {
  return realType(fractionalType(type)) == DType::float32 ? DType::complex64 : DType::complex128;
}

DType realType(DType type) {
  if (!isComplex(type)) return type;
  return type == DType::complex64 ? DType::float32 : DType::float64;
}

}  // namespace td
