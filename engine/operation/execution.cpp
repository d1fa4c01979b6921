#include "engine/operation/execution.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/operation/amounts.h"
#include "engine/operation/constants.h"
#include "engine/operation/operands.h"
#include "engine/tensor/annotations.h"
#include "engine/tensor/computed.h"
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
                               std::vector<Description> descriptions,
                               const std::shared_ptr<const Detail>& detail = {}) {
  // Each stage takes stack and a block of memory, and one whose result is used twice is computed twice.
  constexpr int mostStages = 64;
  const Backend& backend = call.backend;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    Array& array = arrays[index];
    const bool due = array.isInFile() &&
                     (!descriptions.at(index).isLazy || array.storage()->source->stages() > mostStages);
    if (due || array.storage()->isBorrowed() || array.storage()->device != backend.name())
      array = backend.copyOf(array, array.type(), due ? call.progress : call.progress.quiet());
  }
  backend.finish();
  std::vector<Tensor> tensors;
  tensors.reserve(descriptions.size());
  for (std::size_t index = 0; index < descriptions.size(); ++index) {
    for (int axis = 0; axis < descriptions[index].rank(); ++axis) {
      std::int64_t& size = descriptions[index].axes[axis].size;
      if (size == unknownExtent) size = arrays.at(index).extent(axis);
    }
    tensors.emplace_back(std::move(arrays.at(index)), std::move(descriptions[index]),
                         index == 0 ? detail : nullptr);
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

/// Lazy results are left to large work. A few values are quicker to compute than to keep track of.
bool isWorthStreaming(const std::vector<Description>& inputs, const Description& output) {
  constexpr std::int64_t fewValues = 1 << 12;
  const auto isLarge = [](const Description& data) {
    return data.isKnown() && elementCount(data.shape()) > fewValues;
  };
  return isLarge(output) || std::ranges::any_of(inputs, isLarge);
}

/// One call, checked and planned.
class Preparation {
 public:
  Preparation(const Operation& operation, std::vector<Description> given, const Arguments& arguments,
              const std::string& device)
      : numbers_(withoutAmounts(operation, given, arguments)),
        recipe(operation.recipeFor(numbers_ ? *numbers_ : arguments)),
        inputs_(std::move(given)),
        request{inputs_, backendNamed(device.empty() ? commonDevice(inputs_) : device)},
        plan(planned(operation, numbers_ ? *numbers_ : arguments)) {
    const Backend& backend = request.backend;
    const bool anyLazy = backend.isHost() && std::ranges::any_of(inputs_, &Description::isLazy);
    double bytes = 0;
    for (Description& output : plan.outputs) {
      output.device = backend.name();
      output.settleUnits();
      output.validate();
      output.isLazy =
          anyLazy && (operation.returnsViews || (operation.streams && isWorthStreaming(inputs_, output)));
      backend.requireSupport(output.type);
      if (output.isKnown() && !output.isLazy)
        bytes += static_cast<double>(byteCount(output.shape(), output.type));
    }
    if (!operation.returnsViews && backend.isHost()) requireWithinMemoryLimit(bytes);
  }
  Preparation(const Preparation&) = delete;
  Preparation& operator=(const Preparation&) = delete;

  /// The samples of all inputs, as the plan expects them.
  std::vector<Array> arraysOf(const std::vector<Tensor>& inputs, const Progress& progress) const {
    const bool kept = std::ranges::any_of(plan.outputs, &Description::isLazy);
    std::vector<Array> arrays;
    for (const Tensor& input : inputs) {
      const Array& array = input.array();
      const std::string& home = input.description().device;
      if (home != request.backend.name() && home != hostDevice) {
        arrays.push_back(onHost(array, progress));
      } else {
        const bool copied = kept && array.storage()->isBorrowed();
        arrays.push_back(copied ? packedCopy(array, array.type(), progress) : array);
      }
    }
    for (const auto& [place, constant] : constants_) arrays.insert(arrays.begin() + place, constant.array());
    for (std::size_t index = 0; index < arrays.size(); ++index)
      arrays[index] = operands_.converted(index, std::move(arrays[index]), request.backend, progress);
    return arrays;
  }

 private:
  Plan planned(const Operation& operation, const Arguments& arguments) {
    for (std::ptrdiff_t place = 0; place < std::ssize(operation.inputs); ++place) {
      const Input& input = operation.inputs[place];
      if (input.constant == Input::Constant::never || lookUp(arguments, input.name).isNone()) continue;
      values_.resize(operation.inputs.size());
      const Value& value = values_[place] = arguments.at(input.name);
      constants_.emplace_back(place, withParameter(input.name, [&] {
                                return input.constant == Input::Constant::axis
                                           ? axisConstant(value)
                                           : numberConstant(value, inputs_);
                              }));
    }
    const auto wanted = std::ssize(operation.inputs) - std::ssize(constants_);
    if (operation.arity == Arity::fixed ? std::ssize(inputs_) != wanted : inputs_.empty())
      throw InputError("takes {}, not {}", counted(wanted, "input"), inputs_.size());
    for (const auto& [place, constant] : constants_)
      inputs_.insert(inputs_.begin() + place, constant.description());
    request.constants = values_;
    request.requireOfDevice(!operation.hostOnly || request.backend.isHost(), "run it");
    try {
      recipe->harmonize(operands_);
      Plan result = recipe->plan(request);
      for (Description& output : result.outputs) followAnnotations(output, inputs_);
      if (operation.returnsViews || result.complete) return result;
      followColumnUnits(result.outputs, inputs_, [&](const std::vector<Description>& uniform) {
        return operation.recipeFor(arguments)->plan({uniform, request.backend, values_}).outputs;
      });
      return result;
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

  std::optional<Arguments> numbers_;

 public:
  const std::unique_ptr<Recipe> recipe;

 private:
  std::vector<Description> inputs_;
  Operands operands_{inputs_};
  std::vector<Value> values_;
  /// Each input that is a constant, after its place among all.
  std::vector<std::pair<std::ptrdiff_t, Tensor>> constants_;

 public:
  Request request;
  Plan plan;
};

/// The result of a pointwise operation, whose work is run on each block as that is read.
Array pointwiseResult(const std::string& name, const std::shared_ptr<const Preparation>& prepared,
                      const std::vector<Array>& arrays, bool fromMemory = false) {
  const auto fill = [name, prepared, arrays](const Shape& start, const MutableArray& block,
                                             const Progress& progress) {
    const Plan& plan = prepared->plan;
    std::vector<Array> parts;
    for (Array part : arrays) {
      for (int axis = 0; axis < part.rank(); ++axis) {
        const int place = plan.places.empty() ? axis : plan.places[parts.size()][axis];
        if (part.extent(axis) > 1) part = part.sliced(axis, start[place], block.extent(place));
      }
      parts.push_back(std::move(part));
    }
    const std::vector outputs{Description::plain(block.shape(), block.type())};
    Call call{prepared->request, parts, outputs, progress};
    if (block.layout().isPacked()) call.destination = &block;
    const Array result = withContext(name, [&] { return plan.run(call)[0]; });
    if (result.storage() != block.storage()) copyOnHost(result, block, progress);
  };
  const Description& output = prepared->plan.outputs[0];
  return computedArray(output.shape(), output.type,
                       {.fill = fill, .inputs = arrays, .isCheapToEnter = fromMemory});
}

/// What is done to each value can be done to the detail too.
Tensor withDetailOf(const Tensor& input, const Tensor& result, const Operation& operation,
                    const Arguments& arguments) {
  Detail detail = *input.detail();
  detail.within = [within = detail.within, &operation, arguments](double low, double high, std::int64_t count,
                                                                  const Progress& progress) {
    return execute(operation, {within(low, high, count, progress)}, arguments, {}, progress.quiet())[0];
  };
  return {result.array(), result.description(), std::make_shared<Detail>(std::move(detail))};
}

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
  if (destination && destination->type() == outputs.at(index).type)
    return *std::exchange(destination, nullptr);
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

Scoring Model::scoring(const Request& /*parts*/, int /*axis*/) {
  throw UnsupportedError("this model does not say what its scores are; reconstruct gives its data");
}

Inference infer(const Operation& operation, const std::vector<Description>& inputs,
                const Arguments& arguments, const std::string& device) {
  return withContext(operation.name, [&]() -> Inference {
    const Preparation prepared(operation, inputs, arguments, device);
    const Plan& plan = prepared.plan;
    return {plan.outputs, operation.argumentsOf(*prepared.recipe, arguments),
            plan.cost ? std::optional(plan.cost()) : std::nullopt, prepared.request.blocksInLibrary,
            plan.gain};
  });
}

std::vector<Tensor> carriedOut(const Plan& plan, const Call& call) {
  if (plan.evaluate) return evaluated(plan, call);
  std::vector<Description> described = plan.outputs;
  for (Description& each : described) each.device = call.backend.name();
  if (plan.complete) plan.complete(call, described);
  std::vector<Array> arrays = plan.run(call);
  for (const auto& [name, value] : call.findings) described[0].attributes[name] = value;
  // It goes on reading the input.
  const bool hasDetail = plan.detail && !call.arrays[0].storage()->isBorrowed();
  return handedOver(call, std::move(arrays), std::move(described),
                    hasDetail ? std::make_shared<Detail>(plan.detail(call)) : nullptr);
}

Tensor executeLazily(const Operation& operation, const std::vector<Tensor>& inputs,
                     const Arguments& arguments) {
  std::vector<Description> descriptions;
  descriptions.reserve(inputs.size());
  for (const Tensor& input : inputs) descriptions.emplace_back(input.description()).isLazy = true;
  return withContext(operation.name, [&] {
    const auto prepared =
        std::make_shared<const Preparation>(operation, std::move(descriptions), arguments, hostDevice);
    return Tensor(pointwiseResult(operation.name, prepared, prepared->arraysOf(inputs, {}), true),
                  prepared->plan.outputs[0]);
  });
}

std::vector<Tensor> execute(const Operation& operation, const std::vector<Tensor>& inputs,
                            const Arguments& arguments, const std::string& device, const Progress& progress,
                            Snapshots* snapshots, const Earlier* earlier) {
  std::vector<Description> descriptions;
  descriptions.reserve(operation.inputs.size());
  for (const Tensor& input : inputs) descriptions.push_back(input.description());
  return withContext(operation.name, [&] {
    const auto prepared =
        std::make_shared<const Preparation>(operation, std::move(descriptions), arguments, device);
    const Plan& plan = prepared->plan;
    const std::vector<Array> arrays = prepared->arraysOf(inputs, progress.quiet());
    const Call call{prepared->request, arrays, plan.outputs, progress, snapshots, earlier};
    std::vector<Tensor> results =
        operation.pointwise && plan.outputs[0].isLazy
            ? handedOver(call, {pointwiseResult(operation.name, prepared, arrays)}, plan.outputs)
            : carriedOut(plan, call);
    if (operation.pointwise && inputs.size() == 1 && inputs[0].detail() && !arguments.contains("order"))
      results[0] = withDetailOf(inputs[0], results[0], operation, arguments);
    return results;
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
  return {moved, description, tensor.detail()};
}

}  // namespace td
