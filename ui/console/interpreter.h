#pragma once

#include <string>
#include <vector>

namespace td {

/// Python, as the window sees it: something that runs elsewhere. No call waits for it.
class Interpreter {
 public:
  struct Text {
    std::string content;
    bool isError;
  };
  enum class Status { ready, needsMore, busy };

  virtual ~Interpreter() = default;

  /// These queue up, and run in order.
  virtual void enter(const std::string& source) = 0;
  virtual void runFile(const std::string& path) = 0;
  /// Raises KeyboardInterrupt in what is running, or drops an unfinished statement.
  virtual void interrupt() = 0;

  /// Lets go of all variables, which closes the files among them.
  virtual void finish() = 0;

  virtual Status status() const = 0;
  /// What was printed since the last call.
  virtual std::vector<Text> takeOutput() = 0;
};

}  // namespace td
