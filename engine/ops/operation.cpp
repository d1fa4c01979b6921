#include "engine/ops/operation.h"

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/device.h"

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

std::vector<Tensor> described(const std::vector<Array>& arrays,
                              const std::vector<Description>& descriptions) {
  std::vector<Tensor> tensors;
  tensors.reserve(descriptions.size());
  for (std::size_t index = 0; index < descriptions.size(); ++index) {
    tensors.emplace_back(arrays.at(index), descriptions[index]);
  }
  return tensors;
}

}  // namespace

MutableArray Call::allocateOutput(std::size_t index) const {
  return backend.allocate(outputs.at(index).shape(), outputs[index].type);
}

void Call::publishPartial(const std::vector<Array>& results) const {
  if (snapshots) snapshots->publish(std::make_shared<const std::vector<Tensor>>(described(results, outputs)));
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
    if (inputs.size() != operation.inputs.size()) {
      throw InputError("takes {}, not {}", counted(std::ssize(operation.inputs), "input"), inputs.size());
    }
    const Backend& backend = backendNamed(device.empty() ? commonDevice(inputs) : device);
    std::vector<Description> outputs =
        operation.infer({inputs, bindArguments(operation.parameters, arguments)});
    double bytes = 0;
    for (Description& output : outputs) {
      output.device = backend.name();
      output.validate();
      backend.requireSupport(output.type);
      bytes += static_cast<double>(byteCount(output.shape(), output.type));
    }
    if (!operation.returnsViews && backend.name() == hostDevice) requireWithinMemoryLimit(bytes);
    return outputs;
  });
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
    std::vector<Array> arrays;
    for (const Tensor& input : inputs) {
      const std::string& home = input.description().device;
      arrays.push_back(home == backend.name() || home == hostDevice
                           ? input.array()
                           : onHost(input.array(), progress.quiet()));
    }
    const Arguments bound = bindArguments(operation.parameters, arguments);
    std::vector<Array> results =
        operation.run({{descriptions, bound}, arrays, outputs, backend, progress, snapshots});
    for (Array& result : results) {
      if (result.storage()->isBorrowed() || result.storage()->device != backend.name()) {
        result = backend.copyOf(result, result.type(), progress.quiet());
      }
    }
    return described(results, outputs);
  });
}

Tensor compute(const std::string& operation, const std::vector<Tensor>& inputs, const Arguments& arguments) {
  return execute(operationNamed(operation), inputs, arguments).at(0);
}

Tensor movedTo(const Tensor& tensor, const std::string& device, const Progress& progress) {
  if (device == tensor.description().device) return tensor;
  const Backend& backend = backendNamed(device);
  Description description = tensor.description();
  description.device = device;
  return {backend.load(onHost(tensor.array(), progress.quiet()), description.type, progress), description};
}

}  // namespace td
