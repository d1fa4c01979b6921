#include "plugins/formats/mat/helper_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "plugins/formats/mat/protocol.h"

namespace td::mat {
namespace {

/// Beside this plugin.
std::filesystem::path helperPath() {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&helperPath), &plugin);
  return std::filesystem::path(plugin.dli_fname).replace_filename("mat_helper");
}

}  // namespace

void failAsDamaged() {
  throw FileError("matio could not finish; the file is damaged, or needs more memory than there is");
}

HelperProcess::HelperProcess(const std::filesystem::path& file, const std::vector<std::string>& command,
                             const Progress& progress)
    : progress_(progress) {
  std::vector<std::string> words{helperPath(), std::to_string(memoryLimit()), file};
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  std::array<int, 2> ends{};
  int code = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
  if (code == 0) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    code = posix_spawn(&process_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (code != 0) close(ends[0]);
  }
  if (code != 0) throw FileError("cannot start {}: {}", words[0], std::generic_category().message(code));
  socket_ = ends[0];
}

HelperProcess::~HelperProcess() {
  // If the host program has reaped it already, its number may be another's by now.
  if (waitpid(process_, nullptr, WNOHANG) == 0) {
    kill(process_, SIGKILL);
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  close(socket_);
}

void HelperProcess::await(short event) const {
  constexpr int millisecondsPerCheck = 50;
  pollfd wanted{socket_, event, 0};
  do {
    progress_.check();
  } while (poll(&wanted, 1, millisecondsPerCheck) <= 0);
}

std::int64_t HelperProcess::receiveSome(void* bytes, std::int64_t count) const {
  await(POLLIN);
  return std::max<std::int64_t>(recv(socket_, bytes, count, 0), 0);
}

void HelperProcess::awaitReady() {
  char answer = 0;
  receiveSome(&answer, 1);
  if (answer == failed) throw FileError("{}", receiveRest());
  if (answer != ready) failAsDamaged();
}

void HelperProcess::receive(std::byte* bytes, std::int64_t count) {
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t got = receiveSome(bytes + done, count - done);
    if (got == 0) failAsDamaged();
    done += got;
    progress_.report(static_cast<double>(done) / static_cast<double>(count));
  }
}

std::string HelperProcess::receiveRest() {
  std::string text;
  std::string piece(1 << 16, '\0');
  while (const std::int64_t got = receiveSome(piece.data(), std::ssize(piece))) {
    text.append(piece, 0, got);
    requireWithinMemoryLimit(16.0 * static_cast<double>(text.size()));  // Each line becomes an entry.
  }
  return text;
}

void HelperProcess::send(const void* bytes, std::int64_t count) {
  for (std::int64_t done = 0; done < count;) {
    await(POLLOUT);
    const auto sent =
        ::send(socket_, static_cast<const char*>(bytes) + done, count - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) {
      awaitReady();
      failAsDamaged();
    }
    done += std::max<std::int64_t>(sent, 0);
  }
}

}  // namespace td::mat
