#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/base/parameter.h"
#include "engine/base/registry.h"
#include "engine/device/backend.h"
#include "engine/tensor/snapshots.h"

namespace td {

/// What an operation knows before any data is touched.
struct Request {
  const std::vector<Description>& inputs;
  const Arguments& arguments;
  /// Where it will run. Null stands for the host.
  const Backend* device = nullptr;

  const Value& operator[](const std::string& name) const { return lookUp(arguments, name); }
  const Backend& target() const;
  /// Unless the device `can`, throws the UnsupportedError that it cannot do `work`, naming the CPU.
  void requireOfDevice(bool can, std::string_view work) const;
  /// The same for factorizing the first input, in the type that has its fractions.
  void requireFactorizations() const;
};

/// What an operation has while it runs.
struct Call : Request {
  /// The samples of `inputs`, which may be on the host or in their files: see Backend::load.
  const std::vector<Array>& arrays;
  /// What `infer` gave.
  const std::vector<Description>& outputs;
  const Backend& backend;
  Progress progress;
  Snapshots* snapshots;

  MutableArray allocateOutput(std::size_t index = 0) const;
  bool wantsPartial() const { return snapshots && snapshots->due(); }
  /// The arrays must not be written afterwards.
  void publishPartial(const std::vector<Array>& results) const;
};

/// The one declaration from which the menu entry, the form, the Python function and the script line derive.
struct Operation {
  std::string name;
  std::string title;
  std::string menu;  ///< "Menu" or "Menu/Submenu". Empty for none.
  std::string description;
  std::vector<std::string> inputs = {"x"};
  Parameters parameters = {};
  std::vector<std::string> outputs = {"result"};
  /// What a new step is called, unless the user names it.
  std::string stepName = "result";
  /// The output that stands for the step in a plot, and the options of that plot.
  int mainOutput = 0;
  Arguments plotOptions = {};
  /// It returns views of its input, which take no memory and stay in their file.
  bool returnsViews = false;
  /// Its kernel is plain code on host memory, so no other device can run it.
  bool hostOnly = false;
  /// It factorizes its first input, or solves with it, which not every device can.
  bool factorizes = false;
  /// Its outputs are places on its input, so its plot is the input with those places marked.
  bool marksInput = false;
  /// Inputs that may be given as an argument of the same name instead. A number there takes the precision and
  /// device of the other inputs; an axis or a list of coordinates stands for data along that axis.
  std::vector<std::string> numberInputs = {};
  std::vector<std::string> axisInputs = {};
  /// With `list` or `spread`, its one input stands for any number. Python takes them as a list, or after the
  /// first parameter.
  enum class Arity { fixed, list, spread } arity = Arity::fixed;
  /// If set, one more output of this name follows the others for each axis of the input.
  std::string outputPerAxis = {};
  /// The outputs that `reconstruct` takes. The result of such an operation is a record, and may gain fields.
  std::vector<std::string> modelOutputs = {};
  bool hasEvidence = false;
  /// Floating-point operations, if that is far from one for each element of the result.
  std::function<double(const Request&)> cost = {};
  /// Arguments for a click, where the defaults alone would do nothing useful. The request has the first input
  /// alone, and the `axis` that the click gives.
  std::function<Arguments(const Request&)> suggest = {};

  /// Shapes, types, axes and units, or the InputError. Never touches data, so an extent may be unknown.
  std::function<std::vector<Description>(const Request&)> infer = {};
  std::function<std::vector<Array>(const Call&)> run = {};
  /// For an axis whose labels or coordinates depend on the data: fills it in among the outputs of `infer`,
  /// which has left its extent unknown.
  std::function<void(const Call&, std::vector<Description>&)> complete = {};
  /// Instead of those, for code that cannot say beforehand what it will give. It runs on the host, and
  /// may keep its inputs.
  std::function<std::vector<Tensor>(const std::vector<Tensor>&, const Arguments&, const Progress&)> evaluate =
      {};
  /// The Python that defines it, if it is a user's function, for a script to repeat.
  std::string definition = {};

  bool takesConstant(const std::string& input) const;
  /// The inputs that `arguments` does not give as constants.
  std::vector<std::string> inputsLeftBy(const Arguments& arguments) const;
  /// The declared parameters, after one for each input that `arguments` gives as a constant.
  Parameters parametersFor(const Arguments& arguments) const;
  /// The arguments of a click on `input`, whose plot has the axis `across`, or −1 for none.
  Arguments argumentsForClick(const Description& input, int across) const;
};

using OperationRegistry = Registry<Operation>;
OperationRegistry& operations();
/// Throws InputError.
const Operation& operationNamed(const std::string& name);

/// Checks the arguments, that the device can do the work, and the memory that the results need. An empty
/// `device` means where the inputs are.
std::vector<Description> infer(const Operation& operation, const std::vector<Description>& inputs,
                               const Arguments& arguments, const std::string& device = {});

/// Floating-point operations for a call that `infer` accepts.
double costOf(const Operation& operation, const std::vector<Description>& inputs, const Arguments& arguments);

/// For `infer` or `run` of an operation with one output.
template <class Function>
auto one(Function function) {
  return [function = std::move(function)](const auto& request) {
    using Result = decltype(function(request));
    return std::vector<std::conditional_t<std::is_same_v<Result, Description>, Description, Array>>{
        function(request)};
  };
}

/// Computes on the calling thread and the shared pool. No result refers to borrowed memory, and the device
/// has finished them all.
std::vector<Tensor> execute(const Operation& operation, const std::vector<Tensor>& inputs,
                            const Arguments& arguments, const std::string& device = {},
                            const Progress& progress = {}, Snapshots* snapshots = nullptr);

/// Shorthand for an operation with one output.
Tensor compute(const std::string& operation, const std::vector<Tensor>& inputs,
               const Arguments& arguments = {});

Tensor movedTo(const Tensor& tensor, const std::string& device, const Progress& progress = {});

}  // namespace td
