#include "plugins/formats/helpers/confinement.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <limits>
#include <string_view>

namespace td {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

constexpr suseconds_t microsecondsPerTick = 100'000;

// In seconds. A signal's handler uses them, so they are atomic.
std::atomic<double> spent = 0;
std::atomic<double> spentAtLastRead = 0;
std::atomic<double> allowed = 0;
std::atomic<double> allowedIfReading = 0;
std::atomic<int> statistics = -1;

/// Since the last call. Where the system does not tell, it is given the benefit of the doubt.
bool hasRead() {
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

void tick(int /*signal*/) {
  const int error = errno;
  spent += microsecondsPerTick / 1e6;
  if (hasRead()) spentAtLastRead = spent.load();
  if (spent > allowed + std::min<double>(spentAtLastRead, allowedIfReading)) _exit(1);
  errno = error;
}

bool startTicking() {
  statistics = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
  std::signal(SIGPROF, tick);
  sigset_t ticks;  // The thread that started this program may have blocked them.
  sigemptyset(&ticks);
  sigaddset(&ticks, SIGPROF);
  sigprocmask(SIG_UNBLOCK, &ticks, nullptr);
  const itimerval timer{{0, microsecondsPerTick}, {0, microsecondsPerTick}};
  return setitimer(ITIMER_PROF, &timer, nullptr) == 0;
}

void setLimit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_max, most);
  setrlimit(resource, &limit);
}

}  // namespace

void confine(std::int64_t memory) {
  constexpr rlim_t forTheProgram = 256 << 20;
  // A sanitizer maps terabytes for its own books.
  if (!sanitized) setLimit(RLIMIT_DATA, memory + forTheProgram);
  setLimit(RLIMIT_CORE, 0);
}

void watchStep(double seconds, double secondsIfReading) {
  spentAtLastRead = spent = 0;
  allowed = (2 + seconds) * (sanitized ? 3 : 1);
  allowedIfReading = secondsIfReading;
  [[maybe_unused]] static const bool ticking = startTicking();
}

void stopWatching() {
  allowed = std::numeric_limits<double>::infinity();
}

}  // namespace td
