#pragma once

// Tensordesk's interface for plugins, and its only installed header. A plugin that compiles against it will
// compile against every later release. It defines one entry point:
//
//   TENSORDESK_PLUGIN(registry) { registry.add(tensordesk::Operation{...}); }
//
// Any thread may call a plugin's functions, and several may at once. They report a failure by throwing a
// std::exception, whose text the user sees. Exceptions from this interface must be let through.

#include <complex>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace td {
class Progress;
class Tensor;
}  // namespace td

namespace tensordesk {

/// Its coordinates are `start + step · index`, unless `coordinates` lists them.
struct Axis {
  std::string name = {};
  std::int64_t size = 0;
  std::string unit = {};
  double start = 0;
  double step = 1;
  std::vector<double> coordinates = {};
  std::vector<std::string> labels = {};
};

/// An immutable array with axes and a unit. Values go in and out in row-major order, and an `Element` is
/// float, double, or a std::complex of either.
class Tensor {
 public:
  template <class Element>
  Tensor(const std::vector<Element>& values, const std::vector<Axis>& axes, const std::string& unit = {});

  std::vector<Axis> axes() const;
  std::string unit() const;
  bool isComplex() const;
  /// Converted from whatever type it holds. Complex values cannot become real ones.
  template <class Element>
  std::vector<Element> values() const;

 private:
  friend struct Bridge;
  explicit Tensor(std::shared_ptr<const td::Tensor> held) : held_(std::move(held)) {}

  std::shared_ptr<const td::Tensor> held_;
};

using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;
using Arguments = std::map<std::string, Value>;

/// One of Tensordesk's own operations, with the names that it has in Python.
std::vector<Tensor> apply(const std::string& operation, const std::vector<Tensor>& inputs,
                          const Arguments& arguments = {});

/// A field of the form, and a keyword in Python. Its values have the type of `fallback`, which is its
/// default. Without one, it chooses an axis of the first input, by default the one that built-in operations
/// take, and its value is the position of that axis.
struct Parameter {
  std::string name;
  std::string label;
  std::string description;
  Value fallback = {};
  std::vector<std::string> choices = {};  ///< For text, if not any will do.
};

class Progress {
 public:
  /// From 0 to 1. It throws if the user has cancelled.
  void report(double fraction) const;
  void warn(const std::string& message) const;

 private:
  friend struct Bridge;
  explicit Progress(const td::Progress& held) : held_(&held) {}

  const td::Progress* held_;
};

struct Operation {
  std::string name;  ///< In Python and in saved workspaces.
  std::string title;
  std::string menu;  ///< "Menu" or "Menu/Submenu".
  std::string description;
  std::vector<std::string> inputs = {"x"};
  std::vector<Parameter> parameters = {};
  std::vector<std::string> outputs = {"result"};
  /// Gets a checked value for every parameter, and returns a tensor for each output.
  std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs, const Arguments&, const Progress&)>
      run = {};
};

struct Format {
  std::string name;
  std::vector<std::string> extensions;  ///< In lower case, with the dot.
  std::function<Tensor(const std::filesystem::path&, const Progress&)> read = {};
  /// Optional. It is given a temporary file, which takes the place of the user's once it is whole.
  std::function<void(const std::filesystem::path&, const Tensor&, const Progress&)> write = {};
};

class Registry {
 public:
  void add(const Operation& operation);
  void add(const Format& format);
};

}  // namespace tensordesk

// The number changes whenever these types do, so a plugin that must be compiled again is never called.
#define TENSORDESK_PLUGIN_ENTRY_NAME "tensordesk_extension_v1"
#define TENSORDESK_PLUGIN(registry)                                               \
  extern "C" __attribute__((visibility("default"))) void tensordesk_extension_v1( \
      tensordesk::Registry& registry)
