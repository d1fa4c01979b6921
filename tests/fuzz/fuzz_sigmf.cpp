#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  return {
      R"({"global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:offset": 1}, "annotations": [{}]})",
      R"({"global": {"core:datatype": "cu16_be", "core:num_channels": 2, "core:trailing_bytes": 8,
              "core:dataset": "input.sigmf-data"}, "captures": [{"core:sample_start": 0, "core:header_bytes": 4,
              "core:frequency": 1e9}, {"core:sample_start": 5, "core:header_bytes": 4}]})",
      R"({"global": {"core:datatype": "ri8", "core:sample_rate": 10}, "captures": [{"core:sample_start": 0,
              "core:datetime": "2024-01-01T00:00:00.5Z"}, {"core:sample_start": 5, "core:global_index": 9},
              {"core:sample_start": 7, "core:datetime": "2024-01-01T00:01:00Z"}], "annotations": [
              {"core:sample_start": 3, "core:sample_count": 4, "core:label": "a", "core:freq_lower_edge": 1}]})"};
}

void run(std::string_view input) {
  static const auto data = written("input.sigmf-data", std::string(240, '\1'));
  written("input.sigmf-meta", input);
  readAll(data);
}

}  // namespace td::fuzz
