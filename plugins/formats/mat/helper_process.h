#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "engine/base/progress.h"

namespace td::mat {

/// One run of the program that protocol.h describes. It is killed at the end of the scope, so Cancel is
/// prompt.
class HelperProcess {
 public:
  HelperProcess(const std::filesystem::path& file, const std::vector<std::string>& command,
                const Progress& progress);
  ~HelperProcess();
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;

  // These throw FileError if it has failed or died.
  void awaitReady();
  void receive(std::byte* bytes, std::int64_t count);
  std::string receiveRest();
  void send(const void* bytes, std::int64_t count);

 private:
  void await(short event) const;
  std::int64_t receiveSome(void* bytes, std::int64_t count) const;

  Progress progress_;
  int socket_ = -1;
  pid_t process_ = 0;
};

[[noreturn]] void failAsDamaged();

}  // namespace td::mat
