#pragma once

#include <filesystem>
#include <string>

namespace td {

/// A shared library that stays loaded for good, and whose names no other library binds to.
class Library {
 public:
  /// A name without a folder is looked for where the system keeps libraries.
  explicit Library(const std::filesystem::path& path);

  /// Why it did not load. It is empty if it did.
  const std::string& failure() const { return failure_; }

  /// Null if it has none of that name, or did not load.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }
  /// The same, but it throws where that is null.
  template <class Function>
  Function* required(const char* name) const {
    return reinterpret_cast<Function*>(requiredSymbol(name));
  }

 private:
  void* symbol(const char* name) const;
  void* requiredSymbol(const char* name) const;

  void* handle_;
  std::string failure_;
};

/// The folder of the engine library.
std::filesystem::path libraryFolder();
/// That of our own plugins and their helpers.
std::filesystem::path pluginFolder();

/// Call it at start-up: it changes the environment, which is unsafe once our threads run.
void useSystemsAlsaPlugins();

}  // namespace td
