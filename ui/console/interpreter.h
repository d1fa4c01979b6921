#pragma once

#include <functional>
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
  struct Suggestions {
    std::vector<std::string> words;  ///< That complete the last word.
    std::string tip;                 ///< The signature of the call that is open.
  };
  enum class Status { ready, needsMore, busy };

  virtual ~Interpreter() = default;

  /// These queue up, and run in order.
  virtual void enter(const std::string& source) = 0;
  virtual void runFile(const std::string& path) = 0;
  virtual void runText(const std::string& script) = 0;
  /// For the end of `source`, in which strings and comments are blank. `answer` is called on another thread,
  /// and not at all while Python is busy.
  virtual void suggest(const std::string& source, std::function<void(const Suggestions&)> answer) = 0;
  /// Raises KeyboardInterrupt in what is running, or drops an unfinished statement.
  virtual void interrupt() = 0;

  /// Lets go of all variables, which closes the files among them.
  virtual void finish() = 0;

  virtual Status status() const = 0;
  /// What was printed since the last call.
  virtual std::vector<Text> takeOutput() = 0;
};

}  // namespace td
