#include "engine/platform/confinement.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <ctime>
#include <fstream>
#include <latch>
#include <limits>
#include <mutex>
#include <string_view>
#include <thread>

namespace td {
namespace {

#ifdef TD_SANITIZED
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

// In seconds.
std::atomic<double> spent = 0;
std::atomic<double> spentAtLastRead = 0;
std::atomic<double> allowed = 0;
std::atomic<double> allowedIfReading = 0;
std::latch watching(1);

/// Since the last call. Where the system does not tell, it is given the benefit of the doubt.
bool hasRead(int statistics) {
  static std::int64_t before = 0;
  constexpr std::string_view label = "syscr: ";
  std::array<char, 256> text{};
  const auto length = pread(statistics, text.data(), text.size(), 0);
  const std::size_t place = std::string_view(text.data(), std::max<ssize_t>(length, 0)).find(label);
  if (place == std::string_view::npos) return true;
  const std::int64_t withOwnRead = before + 1;
  std::from_chars(text.data() + place + label.size(), text.data() + length, before);
  return before != withOwnRead;
}

/// On a thread of its own, which wakes whenever the process has used another tick of processor time.
[[noreturn]] void watch() {
  constexpr timespec tick{0, 100'000'000};
  const int statistics = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
  watching.count_down();
  while (true) {
    if (clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &tick, nullptr) != 0) continue;
    spent += tick.tv_nsec / 1e9;
    if (hasRead(statistics)) spentAtLastRead = spent.load();
    if (spent > allowed + std::min<double>(spentAtLastRead, allowedIfReading)) _exit(1);
  }
}

/// Never above what the process was started with, which is the user's choice.
template <int resource>
void setLimit(rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  static const rlim_t inherited = limit.rlim_cur;
  limit.rlim_cur = std::min(inherited, most);
  setrlimit(resource, &limit);
}

}  // namespace

void confine(std::int64_t memory) {
  constexpr rlim_t forTheProgram = 256 << 20;
  // What is mapped already counts for nothing: NumPy's BLAS, for one, reserves much for each core.
  rlim_t pages = 0;
  std::ifstream sizes("/proc/self/statm");
  for (int field = 0; field < 6; ++field) sizes >> pages;
  // A sanitizer maps terabytes for its own books.
  if (!sanitized) setLimit<RLIMIT_DATA>(pages * sysconf(_SC_PAGESIZE) + memory + forTheProgram);
  setLimit<RLIMIT_CORE>(0);
}

void ignoreSignals() {
  for (const int number : {SIGINT, SIGXFSZ}) std::signal(number, SIG_IGN);
}

void discardOutput() {
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void forbidOpening() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_NOFILE, &none);
}

void watchStep(double seconds, double secondsIfReading) {
  spentAtLastRead = spent = 0;
  allowed = (2 + seconds) * (sanitized ? 3 : 1);
  allowedIfReading = secondsIfReading;
  static std::once_flag started;
  std::call_once(started, [] { std::thread(watch).detach(); });
  watching.wait();  // It opens a file, which the caller may forbid next.
}

void stopWatching() {
  allowed = std::numeric_limits<double>::infinity();
}

}  // namespace td
