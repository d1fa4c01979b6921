#include "engine/base/json_text.h"
#include "engine/runtime/runtime.h"
#include "engine/workspace/storage/manifest.h"
#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  return {R"({"format": "tensordesk workspace", "version": 1, "layout": {"$map": {"$real": {"$real": "nan"}}},
    "steps": [
      {"name": "f", "arguments": {"path": ["a.npy"], "fs": 8}, "links": ["a.npy"],
       "fingerprints": [{"size": 1, "modified": 2, "sha256": "00"}]},
      {"name": "a", "arguments": {}, "array": {"member": "m", "dtype": "int8", "unit": "V²/Hz", "device": "cpu",
       "attrs": {"z": {"$complex": [1, 2]}}, "axes": [{"name": "t", "size": 2, "step": 0.5, "roll": 1},
       {"labels": ["x"], "coords": [3], "transform_of": {"size": 4}}]}},
      {"name": "i", "operation": "getitem", "inputs": [{"step": "a"}], "outputs": ["result"], "device": "",
       "arguments": {"index": [{"$slice": [null, 1, 2]}, {"$ellipsis": true}]}},
      {"name": "c", "operation": "cp", "inputs": [{"step": "i", "output": "result"}], "device": "other",
       "outputs": ["weights", "factors[0]"], "arguments": {"rank": 1}}],
    "views": [{"source": {"step": "c", "output": "factors[0]"}, "overlay": [{"step": "f"}],
               "options": {"cursors": [1, 2], "at": {"t": 1}}}]})"};
}

/// What has been read must be written again as something that can be read.
void run(std::string_view input) {
  startEngine();
  const ManifestSources sources{
      .folder = "/nowhere",
      .array =
          [](const std::string&, const Description& expected) {
            return Array(allocateOnHost({}, expected.type)).broadcastTo(expected.shape());
          },
      .file = [](const Step&) -> Step { throw FileError("it is not there"); }};
  const auto rewritten = [&](std::string_view text) {
    return jsonText(manifestOf(workspaceFrom(parseJson(text), sources), sources.folder,
                               [](StepId, const Step&, const Tensor&) { return StoredArray{"m", true}; }));
  };
  const std::string first = rewritten(input);
  try {
    rewritten(first);
  } catch (const Error&) {
    std::abort();
  }
}

}  // namespace td::fuzz
