#include "engine/base/error.h"

#include <algorithm>
#include <array>

namespace td {

const char* nameOf(Code code) {
  constexpr std::array names{"failed",          "invalid",      "ambiguous",       "beyond_range",
                             "out_of_memory",   "file",         "saved_meanwhile", "not_factorized",
                             "unsupported",     "cancelled",    "remark",          "guessed",
                             "left_out",        "approximated", "not_finite",      "not_converged",
                             "ill_conditioned", "changed_file", "former_default"};
  static_assert(names.size() == static_cast<std::size_t>(Code::formerDefault) + 1);
  return names.at(static_cast<std::size_t>(code));
}

std::vector<std::string> textsOf(const Warnings& warnings) {
  std::vector<std::string> texts(warnings.size());
  std::ranges::transform(warnings, texts.begin(), &Warning::text);
  return texts;
}

void Error::concern(const std::string& parameter) {
  cause_.parameter = parameter;
  reason_ = message_;
  addContext(parameter);
}

Error errorOf(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& other) {
    return Error("{}", other.what());
  }
}

}  // namespace td
