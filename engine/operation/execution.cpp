#include "engine/operation/execution.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/operation/constants.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

std::string commonDevice(const std::vector<Description>& inputs) {
  for (const Description& input : inputs) {
    if (input.device != inputs[0].device) {
      throw InputError("the inputs are on {} and on {}; choose one with device=", inputs[0].device,
                       input.device);
    }
  }
  return inputs.empty() ? hostDevice : inputs[0].device;
}

/// Complete, on the device and in memory of their own, so that any thread may take them.
std::vector<Tensor> handedOver(const Call& call, std::vector<Array> arrays,
                               std::vector<Description> descriptions) {
  const Backend& backend = call.backend;
  for (Array& array : arrays) {
    if (array.storage()->isBorrowed() || array.storage()->device != backend.name())
      array = backend.copyOf(array, array.type(), call.progress.quiet());
  }
  backend.finish();
  std::vector<Tensor> tensors;
  tensors.reserve(descriptions.size());
  for (std::size_t index = 0; index < descriptions.size(); ++index) {
    for (int axis = 0; axis < descriptions[index].rank(); ++axis) {
      std::int64_t& size = descriptions[index].axes[axis].size;
      if (size == unknownExtent) size = arrays.at(index).extent(axis);
    }
    tensors.emplace_back(std::move(arrays.at(index)), std::move(descriptions[index]));
  }
  return tensors;
}

std::vector<Tensor> evaluated(const Plan& plan, const Call& call) {
  const Progress quiet = call.progress.quiet();
  std::vector<Tensor> inputs;
  for (std::size_t index = 0; index < call.arrays.size(); ++index) {
    const Array& array = call.arrays[index];
    Description description = call.inputs[index];
    description.device = hostDevice;
    inputs.emplace_back(array.storage()->isBorrowed() ? packedCopy(array, array.type(), quiet) : array,
                        description);
  }
  std::vector<Tensor> results = plan.evaluate(inputs, call.progress);
  if (results.size() != plan.outputs.size())
    throw InputError("it declares {}, and gave {}", counted(std::ssize(plan.outputs), "output"),
                     results.size());
  for (Tensor& result : results) result = movedTo(result, hostDevice, quiet);
  return results;
}

/// One call, checked and planned.
class Preparation {
 public:
  Preparation(const Operation& operation, std::vector<Description> given, const Arguments& arguments,
              const std::string& device)
      : recipe(operation.recipeFor(arguments)),
        inputs_(std::move(given)),
        request{inputs_, backendNamed(device.empty() ? commonDevice(inputs_) : device)},
        plan(planned(operation, arguments)) {
    const Backend& backend = request.backend;
    double bytes = 0;
    for (Description& output : plan.outputs) {
      output.device = backend.name();
      output.validate();
      backend.requireSupport(output.type);
      if (output.isKnown()) bytes += static_cast<double>(byteCount(output.shape(), output.type));
    }
    if (!operation.returnsViews && backend.isHost()) requireWithinMemoryLimit(bytes);
  }
  Preparation(const Preparation&) = delete;
  Preparation& operator=(const Preparation&) = delete;

  const std::unique_ptr<Recipe> recipe;
  /// Each input that is a constant, after its place among all.
  std::vector<std::pair<std::ptrdiff_t, Tensor>> constants;

 private:
  Plan planned(const Operation& operation, const Arguments& arguments) {
    for (std::ptrdiff_t place = 0; place < std::ssize(operation.inputs); ++place) {
      const Input& input = operation.inputs[place];
      if (input.constant == Input::Constant::never || lookUp(arguments, input.name).isNone()) continue;
      values_.resize(operation.inputs.size());
      const Value& value = values_[place] = arguments.at(input.name);
      constants.emplace_back(place, withParameter(input.name, [&] {
                               return input.constant == Input::Constant::axis
                                          ? axisConstant(value)
                                          : numberConstant(value, inputs_);
                             }));
    }
    const auto wanted = std::ssize(operation.inputs) - std::ssize(constants);
    if (operation.arity == Arity::fixed ? std::ssize(inputs_) != wanted : inputs_.empty())
      throw InputError("takes {}, not {}", counted(wanted, "input"), inputs_.size());
    for (const auto& [place, constant] : constants)
      inputs_.insert(inputs_.begin() + place, constant.description());
    request.constants = values_;
    request.requireOfDevice(!operation.hostOnly || request.backend.isHost(), "run it");
    try {
      return recipe->plan(request);
    } catch (InputError& error) {
      blameUnknownAxis(operation, arguments, error);
      throw;
    }
  }

  /// An axis is looked up deep inside, where nobody knows which parameter named it.
  void blameUnknownAxis(const Operation& operation, const Arguments& arguments, Error& error) const {
    for (const Parameter& each : operation.parameters) {
      const Value& given = lookUp(arguments, each.name);
      const bool namesAxes = each.type == ParameterType::axis || each.type == ParameterType::axes;
      if (!namesAxes || given.isNone() || inputs_.empty() || !error.parameter().empty()) continue;
      const auto lacks = [&](const Description& input) {
        return refusalOf([&] { input.axisIndices(given); }).has_value();
      };
      if (std::ranges::all_of(inputs_, lacks)) error.concern(each.name);
    }
  }

  std::vector<Description> inputs_;
  std::vector<Value> values_;

 public:
  Request request;
  Plan plan;
};

}  // namespace

const Value& Request::constant(std::size_t input) const {
  static const Value none;
  return input < constants.size() ? constants[input] : none;
}

void Request::requireOfDevice(bool can, std::string_view work) const {
  if (!can) throw UnsupportedError("{} cannot {}; use device=\"{}\"", backend.name(), work, hostDevice);
}

void Request::requireFactorizations() const {
  requireOfDevice(backend.factorizes(), "factorize or solve");
  backend.requireSupport(fractionalType(inputs.at(0).type));
  blocksInLibrary = true;
}

MutableArray Call::allocateOutput(std::size_t index) const {
  return backend.allocate(outputs.at(index).shape(), outputs[index].type);
}

void Call::publishPartial(const std::vector<Array>& results) const {
  if (snapshots)
    snapshots->publish(std::make_shared<const std::vector<Tensor>>(handedOver(*this, results, outputs)));
}

Plan Plan::opaque(const Request& request, std::size_t outputCount, Evaluate evaluate) {
  request.requireOfDevice(request.backend.isHost(), "run it");
  Plan plan(std::vector(outputCount, Description::opaque()), decltype(run)());
  plan.evaluate = std::move(evaluate);
  return plan;
}

Value::List Model::matrixAxes(const Description& data) const {
  Value::List others;
  for (int axis = 1; axis < data.rank(); ++axis) others.emplace_back(axis);
  return {0, others};
}

Inference infer(const Operation& operation, const std::vector<Description>& inputs,
                const Arguments& arguments, const std::string& device) {
  return withContext(operation.name, [&]() -> Inference {
    const Preparation prepared(operation, inputs, arguments, device);
    const Plan& plan = prepared.plan;
    return {plan.outputs, operation.argumentsOf(*prepared.recipe, arguments),
            plan.cost ? std::optional(plan.cost()) : std::nullopt, prepared.request.blocksInLibrary};
  });
}

std::vector<Tensor> carriedOut(const Plan& plan, const Call& call) {
  if (plan.evaluate) return evaluated(plan, call);
  std::vector<Description> described = plan.outputs;
  for (Description& each : described) each.device = call.backend.name();
  if (plan.complete) plan.complete(call, described);
  return handedOver(call, plan.run(call), std::move(described));
}

std::vector<Tensor> execute(const Operation& operation, const std::vector<Tensor>& inputs,
                            const Arguments& arguments, const std::string& device, const Progress& progress,
                            Snapshots* snapshots) {
  std::vector<Description> descriptions;
  descriptions.reserve(operation.inputs.size());
  for (const Tensor& input : inputs) descriptions.push_back(input.description());
  return withContext(operation.name, [&] {
    const Preparation prepared(operation, std::move(descriptions), arguments, device);
    std::vector<Array> arrays;
    for (const Tensor& input : inputs) {
      const std::string& home = input.description().device;
      arrays.push_back(home == prepared.request.backend.name() || home == hostDevice
                           ? input.array()
                           : onHost(input.array(), progress.quiet()));
    }
    for (const auto& [place, constant] : prepared.constants)
      arrays.insert(arrays.begin() + place, constant.array());
    return carriedOut(prepared.plan, {prepared.request, arrays, prepared.plan.outputs, progress, snapshots});
  });
}

Tensor compute(const std::string& operation, const std::vector<Tensor>& inputs, const Arguments& arguments) {
  return execute(operationNamed(operation), inputs, arguments).at(0);
}

Tensor movedTo(const Tensor& tensor, const std::string& device, const Progress& progress) {
  const Backend& backend = backendNamed(device);
  if (backend.name() == tensor.description().device) return tensor;
  Description description = tensor.description();
  description.device = backend.name();
  const Array moved = backend.load(onHost(tensor.array(), progress.quiet()), description.type, progress);
  backend.finish();
  return {moved, description};
}

}  // namespace td
