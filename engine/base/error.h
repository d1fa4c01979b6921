#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace td {

/// The base of every failure that is reported to users. A message names the value and the remedy.
class Error : public std::exception {
 public:
  template <class... Values>
  explicit Error(fmt::format_string<Values...> pattern, Values&&... values)
      : message_(fmt::format(pattern, std::forward<Values>(values)...)) {}

  const char* what() const noexcept override { return message_.c_str(); }
  void addContext(std::string_view context) { message_ = fmt::format("{}: {}", context, message_); }

 private:
  std::string message_;
};

class InputError : public Error {
 public:
  using Error::Error;
};

class FileError : public Error {
 public:
  using Error::Error;
};

class LinAlgError : public Error {
 public:
  using Error::Error;
};

class UnsupportedError : public Error {
 public:
  using Error::Error;
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

/// Runs `work`, and opens the message of any Error from it with `context`: an operation or a file.
template <class Work>
decltype(auto) withContext(std::string_view context, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (Error& error) {
    error.addContext(context);
    throw;
  }
}

inline std::string messageOf(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& caught) {
    return caught.what();
  }
}

}  // namespace td
