#include "tests/fuzz/harness.h"

#include <unistd.h>

#include <ctime>
#include <fstream>

#include "engine/base/memory.h"
#include "engine/runtime/plugin.h"
#include "engine/tensor/host_copy.h"

// Weak, for a fuzzer of something that is no plugin.
extern "C" __attribute__((weak)) void tensordesk_extension_v1(tensordesk::Registry& registry);

namespace td::fuzz {
namespace {

/// libFuzzer's own limit is by the clock, which says little on a busy machine.
bool outOfTime() {
  static const char* const seconds = std::getenv("TD_FUZZ_SECONDS");
  return seconds && std::clock() / CLOCKS_PER_SEC >= std::stol(seconds);
}

std::filesystem::path folder() {
  return std::filesystem::temp_directory_path() / fmt::format("tensordesk-fuzz-{}", getpid());
}

}  // namespace

std::filesystem::path written(const std::string& name, std::string_view content) {
  static const std::filesystem::path own = folder();
  std::ofstream(own / name, std::ios::binary) << content;
  return own / name;
}

void readAll(const std::filesystem::path& path, const Arguments& options) {
  constexpr std::size_t mostRead = 4;
  const std::vector<FileEntry> entries = fileContents(path, options);
  for (std::size_t index = 0; index < std::min(entries.size(), mostRead); ++index) {
    const Array& array = entries[index].tensor.array();
    packedCopy(array, array.type());
  }
}

}  // namespace td::fuzz

/// The first argument is the corpus, to which the seeds are added.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  td::setMemoryLimit(16 << 20);  // So that large sizes meet the limit, and do not only take long.
  td::Registries registries;
  if (tensordesk_extension_v1) tensordesk_extension_v1(registries);
  std::filesystem::create_directories(td::fuzz::folder());
  if (*count < 2 || !std::filesystem::is_directory((*arguments)[1])) return 0;
  int number = 0;
  for (const std::string& seed : td::fuzz::seeds())
    std::ofstream(fmt::format("{}/seed-{}", (*arguments)[1], ++number), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (td::fuzz::outOfTime()) {
    std::filesystem::remove_all(td::fuzz::folder());
    std::_Exit(0);
  }
  try {
    td::fuzz::run({reinterpret_cast<const char*>(bytes), size});
  } catch (const td::Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
