// The installed interface, in terms of the engine's own types, which are free to change.
#include "engine/sdk/tensordesk/plugin.h"

#include <algorithm>

#include "engine/device/device.h"
#include "engine/io/file_format.h"
#include "engine/operation/execution.h"
#include "engine/operation/names.h"
#include "engine/tensor/default_axis.h"
#include "engine/tensor/host_copy.h"

namespace tensordesk {

struct Bridge {
  static Tensor outward(const td::Tensor& tensor) {
    return Tensor(std::make_shared<const td::Tensor>(tensor));
  }
  static td::Tensor inward(const Tensor& tensor) { return *tensor.held_; }
  static Progress progressOf(const td::Progress& progress) { return Progress(progress); }
};

namespace {

template <class From, class Convert>
auto mapped(const std::vector<From>& items, Convert convert) {
  std::vector<std::invoke_result_t<Convert, const From&>> results;
  results.reserve(items.size());
  std::ranges::transform(items, std::back_inserter(results), convert);
  return results;
}

template <class Element>
td::DType typeOf() {
  const td::DType real = std::is_same_v<td::RealOf<Element>, float> ? td::DType::float32 : td::DType::float64;
  return td::isComplexElement<Element> ? td::complexType(real) : real;
}

td::Axis engineAxis(const Axis& axis) {
  td::Value::Map fields{{"name", axis.name},
                        {"size", axis.size},
                        {"unit", axis.unit},
                        {"start", axis.start},
                        {"step", axis.step}};
  if (!axis.coordinates.empty()) fields["coords"] = td::Value::listOf(axis.coordinates);
  if (!axis.labels.empty()) fields["labels"] = td::Value::listOf(axis.labels);
  return td::Axis::fromMap(fields);
}

Axis pluginAxis(const td::Axis& axis) {
  Axis plain{axis.name, axis.size, axis.unit.text()};
  if (axis.isEven())
    std::tie(plain.start, plain.step) =
        std::pair(axis.size > 0 ? axis.coordinate(0) : axis.base, axis.spacing);
  if (!axis.isEven()) plain.coordinates = axis.coordinates();
  if (axis.labels) plain.labels = *axis.labels;
  return plain;
}

td::Value engineValue(const Value& value) {
  return std::visit(
      []<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          return td::Value();
        } else {
          return td::Value(held);
        }
      },
      value);
}

td::Parameter engineParameter(const Parameter& parameter) {
  using enum td::ParameterType;
  constexpr std::array types{axis, boolean, integer, real, text};  // In the order of Value.
  return {parameter.name,
          parameter.label,
          parameter.choices.empty() ? types.at(parameter.fallback.index()) : choice,
          parameter.description,
          engineValue(parameter.fallback),
          td::Value::listOf(parameter.choices).list()};
}

Value pluginValue(const Parameter& parameter, const td::Value& given, const std::vector<td::Tensor>& inputs) {
  if (std::holds_alternative<bool>(parameter.fallback)) return given.boolean();
  if (std::holds_alternative<std::int64_t>(parameter.fallback)) return given.integer();
  if (std::holds_alternative<double>(parameter.fallback)) return given.real();
  if (std::holds_alternative<std::string>(parameter.fallback)) return given.text();
  const td::Description& data = inputs.at(0).description();
  return std::int64_t{given.isNone() ? td::defaultAxis(data, td::Role::time, "give " + parameter.name + "=")
                                     : data.axisIndex(given)};
}

/// A plugin's own exceptions become the kind of error that callers expect of it.
template <class Failure, class Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const td::Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Failure("{}", error.what());
  }
}

}  // namespace

template <class Element>
Tensor::Tensor(const std::vector<Element>& values, const std::vector<Axis>& axes, const std::string& unit) {
  const td::Description description{typeOf<Element>(), mapped(axes, engineAxis), td::Unit(unit)};
  description.validate();
  if (std::ssize(values) != td::elementCount(description.shape()))
    throw td::InputError("{} values do not fill the shape {}", values.size(),
                         td::shapeText(description.shape()));
  const td::MutableArray array = td::allocateOnHost(description.shape(), description.type);
  std::ranges::copy(values, array.data<Element>());
  held_ = std::make_shared<const td::Tensor>(array, description);
}

template <class Element>
std::vector<Element> Tensor::values() const {
  const td::Array packed = td::packedCopy(td::onHost(held_->array()), typeOf<Element>());
  return {packed.data<Element>(), packed.data<Element>() + packed.size()};
}

#define TD_INSTANTIATE(Element)                                                                       \
  template Tensor::Tensor(const std::vector<Element>&, const std::vector<Axis>&, const std::string&); \
  template std::vector<Element> Tensor::values<Element>() const;
TD_INSTANTIATE(float)
TD_INSTANTIATE(double)
TD_INSTANTIATE(std::complex<float>)
TD_INSTANTIATE(std::complex<double>)

std::vector<Axis> Tensor::axes() const {
  return mapped(held_->description().axes, pluginAxis);
}

std::string Tensor::unit() const {
  return held_->description().unit.text();
}

bool Tensor::isComplex() const {
  return td::isComplex(held_->description().type);
}

std::vector<Tensor> apply(const std::string& operation, const std::vector<Tensor>& inputs,
                          const Arguments& arguments) {
  td::Arguments given;
  for (const auto& [name, value] : arguments) given[name] = engineValue(value);
  return mapped(td::execute(td::operationNamed(operation), mapped(inputs, Bridge::inward), given),
                Bridge::outward);
}

void Progress::report(double fraction) const {
  held_->report(fraction);
}

void Progress::warn(const std::string& message) const {
  held_->warn(td::Code::remark, message);
}

void Registry::add(const Operation& operation) {
  const auto evaluate = [operation](const std::vector<td::Tensor>& inputs, const td::Arguments& given,
                                    const td::Progress& progress) {
    Arguments arguments;
    for (const Parameter& each : operation.parameters)
      arguments[each.name] = pluginValue(each, given.at(each.name), inputs);
    return mapped(guarded<td::InputError>([&] {
                    return operation.run(mapped(inputs, Bridge::outward), arguments,
                                         Bridge::progressOf(progress));
                  }),
                  Bridge::inward);
  };
  td::Operation declared{.name = operation.name,
                         .title = operation.title,
                         .menu = operation.menu,
                         .description = operation.description,
                         .stepName = operation.name,
                         .inputs = {},
                         .parameters = mapped(operation.parameters, engineParameter),
                         .outputs = operation.outputs};
  for (const std::string& input : operation.inputs) declared.inputs.push_back({input});
  td::addExternalOperation(externalOperation(std::move(declared), evaluate));
}

void Registry::add(const Format& format) {
  td::FileFormat declared{.name = format.name, .extensions = format.extensions, .isUsersOwn = true};
  declared.read = [format](const std::filesystem::path& path, const td::Arguments&,
                           const td::Progress& progress) {
    return std::vector<td::FileEntry>{{"", Bridge::inward(guarded<td::FileError>([&] {
                                         return format.read(path, Bridge::progressOf(progress));
                                       }))}};
  };
  if (format.write) {
    declared.write = [format](const std::filesystem::path& path, const std::string&, const td::Tensor& tensor,
                              const td::Progress& progress) {
      guarded<td::FileError>(
          [&] { format.write(path, Bridge::outward(tensor), Bridge::progressOf(progress)); });
    };
  }
  td::formats().add(std::move(declared));
}

}  // namespace tensordesk
