#pragma once

#include <string>
#include <string_view>

#include "engine/tensor/dtype.h"

namespace td::webgpu {

/// A kernel from the shaders folder, and the WGSL that it leaves to its user.
struct Shader {
  std::string kernel;
  std::string definitions;

  /// With the functions that all kernels share.
  std::string source() const;
  auto operator<=>(const Shader&) const = default;
};

/// The name of the WGSL function that does `primitive` on `type`.
std::string functionName(DType type, std::string_view primitive);

/// Defines as_pair for operand 1 and from_pair for the output, with which one kernel serves real and complex.
std::string pairConversions(DType input, DType output);

/// Defines what a fold needs. `term` is an expression in `place`.
std::string foldDefinitions(std::string_view term, std::string_view combine);

}  // namespace td::webgpu
