#pragma once

#include <filesystem>
#include <vector>

#include "engine/io/child_process.h"

namespace td::mat {

/// One run of the program that protocol.h describes.
class HelperProcess {
 public:
  HelperProcess(const std::filesystem::path& file, const std::vector<std::string>& command,
                const Progress& progress);

  // These throw FileError if it has failed or died.
  void awaitReady();
  void receive(std::byte* bytes, std::int64_t count);
  std::string receiveRest();
  void send(const void* bytes, std::int64_t count);

 private:
  Progress progress_;
  ChildProcess child_;
};

[[noreturn]] void failAsDamaged();

}  // namespace td::mat
