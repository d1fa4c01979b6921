#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace td {

struct StartedProcess {
  int number;
  int socket;  ///< The other end is its standard input and output.
};
/// The child has no other open file of ours. Throws std::system_error.
StartedProcess startProcess(std::vector<std::string> command);
void killProcess(int number);

/// A process that calls the first is killed by the second, with all that it has started.
void leadProcessGroup();
void killProcessGroup(std::int64_t leader);

/// Any of these may be null.
void aroundForks(void (*before)(), void (*inParent)(), void (*inChild)());
/// It gets the exit status. If this thread exits the process, that is before any clean-up. One per thread.
void atExit(void (*handler)(int status, void* unused));
/// No other thread may be reading the environment.
void setVariable(const char* name, const char* value);

void lowerThreadPriority();
/// A function that sends the calling thread that signal, from any other.
std::function<void()> signallerOfThisThread(int signal);

/// Asking their driver would add as much as a second to every start.
int nvidiaCardCount();

}  // namespace td
