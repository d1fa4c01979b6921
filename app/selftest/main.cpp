#include <CLI/CLI.hpp>
#include <cstdio>

#include "app/selftest/trial.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/runtime/runtime.h"

namespace td::selftest {
namespace {

constexpr int failure = 1;
constexpr int wrongUsage = 2;

bool conforms(const Backend& backend, std::optional<std::int64_t> first) {
  Suite suite(backend, first);
  for (const auto part : {tryCopies, tryMaps, tryReductions, tryTransforms, tryProducts, tryFactorizations})
    part(suite);
  fmt::print("  {} of {} cases passed\n", suite.passed, suite.passed + suite.failed);
  return suite.failed == 0;
}

int run(int count, char** arguments) {
  CLI::App app("Checks each primitive of a device against plain references.", "tensordesk-selftest");
  app.set_version_flag("--version", std::string("tensordesk-selftest ") + version());
  std::string chosen;
  std::optional<std::int64_t> first;
  bool bench = false;
  app.add_option("--device", chosen, "The one device to check, and not all that can be used")->type_name("D");
  app.add_option("--from", first, "Start at this case, and name each as it starts")->type_name("N");
  app.add_flag("--bench", bench, "Also time the device, beside the CPU");
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrongUsage;
  }

  startEngine();
  std::vector<std::string> faulty;
  for (const std::string& name : chosen.empty() ? usableDevices() : std::vector{chosen}) {
    const Backend& backend = backendNamed(name);
    fmt::print("{}", summaryText(summaryOf(*devices().find(name))));
    std::fflush(stdout);
    if (!conforms(backend, first)) faulty.push_back(name);
    if (bench) printTimes(backend);
  }
  if (!faulty.empty()) throw Error("do not rely on {}: see the cases above", alternatives(faulty));
  return 0;
}

}  // namespace
}  // namespace td::selftest

int main(int count, char** arguments) {
  try {
    return td::selftest::run(count, arguments);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "tensordesk-selftest: %s\n", error.what());
    return td::selftest::failure;
  }
}
