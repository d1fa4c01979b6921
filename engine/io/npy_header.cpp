#include "engine/io/npy_header.h"

#include "engine/base/error.h"
#include "engine/base/literal.h"

namespace td {

std::string npyHeader(const Shape& shape, DType type) {
  std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                  sizeOf(type) == 1 ? '|' : '<', kindOf(type), sizeOf(type), literal(Value::listOf(shape)));
  constexpr std::size_t opening = 10;
  constexpr std::size_t alignment = 64;
  header.append(alignment - 1 - (opening + header.size()) % alignment, ' ') += '\n';
  const std::string versionAndLength{'\1', '\0', static_cast<char>(header.size() & 0xff),
                                     static_cast<char>(header.size() >> 8)};
  return std::string(npyMagic) + versionAndLength + header;
}

}  // namespace td
