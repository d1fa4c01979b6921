#include "engine/platform/processes.h"

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>

namespace td {

StartedProcess startProcess(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // It would hold the locks and pipes of libraries that leave their files open across exec. One call would
  // close them all, but not before glibc 2.34.
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unlisted)) {
    if (const int descriptor = std::stoi(entry.path().filename()); descriptor > STDERR_FILENO)
      posix_spawn_file_actions_addclose(&actions, descriptor);
  }
  pid_t number = 0;
  const int code = posix_spawn(&number, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (code == 0) return {number, ends[0]};
  close(ends[0]);
  throw std::system_error(code, std::generic_category());
}

void killProcess(int number) {
  // If the host program has reaped it already, its number may be another's by now.
  if (waitpid(number, nullptr, WNOHANG) != 0) return;
  kill(number, SIGKILL);
  while (waitpid(number, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void leadProcessGroup() {
  setpgid(0, 0);
}

void killProcessGroup(std::int64_t leader) {
  if (leader > 0) kill(-static_cast<pid_t>(leader), SIGKILL);
}

void aroundForks(void (*before)(), void (*inParent)(), void (*inChild)()) {
  pthread_atfork(before, inParent, inChild);
}

void atExit(void (*handler)(int, void*)) {
  // Handlers run from the last to the first, and each static object adds its own when it is first used.
  // The objects of the exiting thread end before any of them, which is the time to add ours again.
  struct Renewal {
    explicit Renewal(void (*given)(int, void*)) : renewed(given) { on_exit(renewed, nullptr); }
    ~Renewal() { on_exit(renewed, nullptr); }
    void (*renewed)(int, void*);
  };
  thread_local const Renewal renewal(handler);
}

void setVariable(const char* name, const char* value) {
  setenv(name, value, 1);
}

void lowerThreadPriority() {
  // On Linux, each thread has its own, and 0 stands for the caller.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + 10);
}

std::function<void()> signallerOfThisThread(int signal) {
  return [thread = pthread_self(), signal] { pthread_kill(thread, signal); };
}

int nvidiaCardCount() {
  std::error_code error;
  return static_cast<int>(
      std::distance(std::filesystem::directory_iterator("/proc/driver/nvidia/gpus", error), {}));
}

}  // namespace td
