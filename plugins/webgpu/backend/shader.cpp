#include "plugins/webgpu/backend/shader.h"

#include <algorithm>

namespace td::webgpu {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr File files[] = {
#include "shaders.inc"
};

}  // namespace

std::string Shader::source() const {
  std::string text = definitions;
  for (const std::string_view name :
       {"integers", "float32", "functions", "complex64", "job", kernel.c_str()}) {
    const File* file = std::ranges::find(files, name, &File::name);
    if (file == std::end(files)) throw Error("there is no shader {}", name);
    text += file->text;
  }
  return text;
}

std::string functionName(DType type, std::string_view primitive) {
  return fmt::format("{}_{}", nameOf(type == DType::boolean ? DType::int32 : type), primitive);
}

std::string pairConversions(DType input, DType output) {
  return fmt::format(
      "fn as_pair(a: Value1) -> vec2u {{ return {}; }}\nfn from_pair(z: vec2u) -> Value0 {{ return {}; }}\n",
      isComplex(input) ? "a" : "vec2(a, 0u)", isComplex(output) ? "z" : "z.x");
}

std::string foldDefinitions(std::string_view term, std::string_view combine) {
  return fmt::format(
      "fn term(place: vec4i) -> Value0 {{ return {}; }}\n"
      "fn combine(a: Value0, b: Value0) -> Value0 {{ return {}(a, b); }}\n",
      term, combine);
}

}  // namespace td::webgpu
