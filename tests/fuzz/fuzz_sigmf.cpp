#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  return {
      R"({"global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:offset": 1}, "annotations": [{}]})",
      R"({"global": {"core:datatype": "cu16_be", "core:num_channels": 2, "core:trailing_bytes": 8,
              "core:dataset": "input.sigmf-data"}, "captures": [{"core:sample_start": 0, "core:header_bytes": 4,
              "core:frequency": 1e9}, {"core:sample_start": 5, "core:header_bytes": 4}]})"};
}

void run(std::string_view input) {
  static const auto data = written("input.sigmf-data", std::string(240, '\1'));
  written("input.sigmf-meta", input);
  readAll(data);
}

}  // namespace td::fuzz
