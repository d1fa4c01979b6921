#include "engine/ops/operation.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/ops/constants.h"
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

Arguments boundArguments(const Operation& operation, const Arguments& arguments) {
  // Copying the declared parameters would be much of the cost of a tiny operation.
  const auto isGiven = [&](const std::string& input) { return arguments.contains(input); };
  return std::ranges::any_of(operation.inputs, isGiven)
             ? bindArguments(operation.parametersFor(arguments), arguments)
             : bindArguments(operation.parameters, arguments);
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

std::vector<Tensor> evaluated(const Operation& operation, std::vector<Tensor> inputs,
                              const Arguments& arguments, const Progress& progress) {
  for (Tensor& input : inputs) {
    input = movedTo(input, hostDevice, progress.quiet());
    if (input.array().storage()->isBorrowed())
      input = {packedCopy(input.array(), input.array().type(), progress.quiet()), input.description()};
  }
  std::vector<Tensor> results =
      operation.evaluate(inputs, bindArguments(operation.parameters, arguments), progress);
  if (results.size() != operation.outputs.size())
    throw InputError("it declares {}, and gave {}", counted(std::ssize(operation.outputs), "output"),
                     results.size());
  for (Tensor& result : results) result = movedTo(result, hostDevice, progress.quiet());
  return results;
}

/// Each input that `arguments` gives as a constant, after its place among all inputs.
std::vector<std::pair<std::ptrdiff_t, Tensor>> constantsOf(const Operation& operation,
                                                           const std::vector<Description>& inputs,
                                                           const Arguments& arguments) {
  std::vector<std::pair<std::ptrdiff_t, Tensor>> constants;
  for (std::ptrdiff_t place = 0; place < std::ssize(operation.inputs); ++place) {
    const std::string& name = operation.inputs[place];
    if (lookUp(arguments, name).isNone()) continue;
    const bool isAxis = std::ranges::count(operation.axisInputs, name) > 0;
    constants.emplace_back(place, withContext(name, [&] {
                             return isAxis ? axisConstant(arguments.at(name))
                                           : numberConstant(arguments.at(name), inputs);
                           }));
  }
  return constants;
}

}  // namespace

const Backend& Request::target() const {
  return device ? *device : backendNamed(hostDevice);
}

void Request::requireOfDevice(bool can, std::string_view work) const {
  if (!can) throw UnsupportedError("{} cannot {}; use device=\"{}\"", target().name(), work, hostDevice);
}

void Request::requireFactorizations() const {
  requireOfDevice(target().factorizes(), "factorize or solve");
  target().requireSupport(fractionalType(inputs.at(0).type));
}

MutableArray Call::allocateOutput(std::size_t index) const {
  return backend.allocate(outputs.at(index).shape(), outputs[index].type);
}

void Call::publishPartial(const std::vector<Array>& results) const {
  if (snapshots)
    snapshots->publish(std::make_shared<const std::vector<Tensor>>(handedOver(*this, results, outputs)));
}

bool Operation::takesConstant(const std::string& input) const {
  return std::ranges::count(numberInputs, input) + std::ranges::count(axisInputs, input) > 0;
}

std::vector<std::string> Operation::inputsLeftBy(const Arguments& arguments) const {
  std::vector<std::string> left = inputs;
  std::erase_if(left, [&](const std::string& input) {
    return !lookUp(arguments, input).isNone() && takesConstant(input);
  });
  return left;
}

Parameters Operation::parametersFor(const Arguments& arguments) const {
  Parameters all;
  for (const std::string& input : inputs) {
    if (takesConstant(input) && !lookUp(arguments, input).isNone())
      all.push_back({input, input, ParameterType::any, "A constant."});
  }
  all.insert(all.end(), parameters.begin(), parameters.end());
  return all;
}

Arguments Operation::argumentsForClick(const Description& input, int across) const {
  Arguments arguments;
  const auto axis = std::ranges::find(parameters, "axis", &Parameter::name);
  if (across >= 0 && axis != parameters.end() && axis->fallback.isNone())
    arguments["axis"] = input.axisReference(across);
  if (suggest) arguments = overlaid(arguments, suggest({{input}, arguments}));
  std::erase_if(arguments, [](const auto& entry) { return entry.second.isNone(); });
  return arguments;
}

OperationRegistry& operations() {
  return immortal<OperationRegistry>();
}

const Operation& operationNamed(const std::string& name) {
  if (const Operation* operation = operations().find(name)) return *operation;
  throw InputError("there is no operation {}", literal(name));
}

std::vector<Description> infer(const Operation& operation, const std::vector<Description>& inputs,
                               const Arguments& arguments, const std::string& device) {
  return withContext(operation.name, [&] {
    const Arguments bound = boundArguments(operation, arguments);
    const auto wanted = std::ssize(operation.inputsLeftBy(bound));
    if (operation.arity == Operation::Arity::fixed ? std::ssize(inputs) != wanted : inputs.empty()) {
      throw InputError("takes {}, not {}", counted(wanted, "input"), inputs.size());
    }
    const Backend& backend = backendNamed(device.empty() ? commonDevice(inputs) : device);
    std::vector<Description> completed;
    for (const auto& [place, constant] : constantsOf(operation, inputs, bound)) {
      if (completed.empty()) completed = inputs;
      completed.insert(completed.begin() + place, constant.description());
    }
    const std::vector<Description>& all = completed.empty() ? inputs : completed;
    const Request request{all, bound, &backend};
    request.requireOfDevice(!(operation.hostOnly || operation.evaluate) || backend.isHost(), "run it");
    if (operation.evaluate)
      return std::vector(operation.outputs.size(), Description{.axes = {{.size = unknownExtent}}});
    if (operation.factorizes) request.requireFactorizations();
    std::vector<Description> outputs = operation.infer(request);
    double bytes = 0;
    for (Description& output : outputs) {
      output.device = backend.name();
      output.validate();
      backend.requireSupport(output.type);
      if (output.isKnown()) bytes += static_cast<double>(byteCount(output.shape(), output.type));
    }
    if (!operation.returnsViews && backend.isHost()) requireWithinMemoryLimit(bytes);
    return outputs;
  });
}

double costOf(const Operation& operation, const std::vector<Description>& inputs,
              const Arguments& arguments) {
  if (operation.cost) return operation.cost({inputs, bindArguments(operation.parameters, arguments)});
  double elements = 0;
  for (const Description& output : infer(operation, inputs, arguments, hostDevice)) {
    if (output.isKnown() && !operation.returnsViews)
      elements += static_cast<double>(elementCount(output.shape()));
  }
  return elements;
}

std::vector<Tensor> execute(const Operation& operation, const std::vector<Tensor>& inputs,
                            const Arguments& arguments, const std::string& device, const Progress& progress,
                            Snapshots* snapshots) {
  std::vector<Description> descriptions;
  descriptions.reserve(inputs.size());
  for (const Tensor& input : inputs) descriptions.push_back(input.description());
  const std::vector<Description> outputs = infer(operation, descriptions, arguments, device);
  const Backend& backend = backendNamed(outputs.at(0).device);

  return withContext(operation.name, [&] {
    if (operation.evaluate) return evaluated(operation, inputs, arguments, progress);
    std::vector<Array> arrays;
    for (const Tensor& input : inputs) {
      const std::string& home = input.description().device;
      arrays.push_back(home == backend.name() || home == hostDevice
                           ? input.array()
                           : onHost(input.array(), progress.quiet()));
    }
    const Arguments bound = boundArguments(operation, arguments);
    for (const auto& [place, constant] : constantsOf(operation, descriptions, bound)) {
      arrays.insert(arrays.begin() + place, constant.array());
      descriptions.insert(descriptions.begin() + place, constant.description());
    }
    const Call call{{descriptions, bound, &backend}, arrays, outputs, backend, progress, snapshots};
    std::vector<Description> described = outputs;
    if (operation.complete) operation.complete(call, described);
    return handedOver(call, operation.run(call), std::move(described));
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
