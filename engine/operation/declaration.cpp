#include "engine/operation/declaration.h"

#include <cmath>
#include <numeric>

namespace td {
namespace {

using Families = std::multimap<int, void (*)(OperationRegistry&)>;

}  // namespace

Value plainNumber(double number) {
  constexpr double largestWhole = 1e15;
  if (number != std::trunc(number) || std::abs(number) > largestWhole) return number;
  return static_cast<std::int64_t>(number);
}

AxisList AxesSetting::in(const Description& input, std::optional<AxisList> chosen) {
  if (isGiven()) return input.axisIndices(references);
  if (!chosen) {
    chosen.emplace(input.axes.size());
    std::iota(chosen->begin(), chosen->end(), 0);
  }
  Value::List list;
  for (const int axis : *chosen) list.push_back(input.axisReference(axis));
  references = std::move(list);
  return *chosen;
}

AxisList AxesSetting::orDefaultIn(const Description& input) {
  if (!isGiven()) references = input.axisReference(defaultAxis(input));
  AxisList axes = input.axisIndices(references);
  if (axes.empty()) throw InputError(concerning("axis"), "name at least one");
  return axes;
}

Declared& Declared::atLeast(std::int64_t minimum) {
  parameter_.minimum = minimum;
  return *this;
}

Declared& Declared::atMost(std::int64_t maximum) {
  parameter_.maximum = maximum;
  return *this;
}

Declared& Declared::positive() {
  parameter_.type = ParameterType::positiveReal;
  return *this;
}

Declared& Declared::in(Quantity quantity) {
  parameter_.quantity = quantity;
  return *this;
}

Declared& Declared::among(Value::List choices) {
  if (parameter_.type != ParameterType::any) parameter_.type = ParameterType::choice;
  parameter_.choices = std::move(choices);
  return *this;
}

Declared& Declared::whenGiven(std::string other) {
  parameter_.condition = {Condition::Kind::otherIsGiven, std::move(other)};
  return *this;
}

Declared& Declared::unlessGiven(std::string other) {
  parameter_.condition = {Condition::Kind::otherIsLeftOut, std::move(other)};
  return *this;
}

Declared& Declared::whenAmong(std::string other, Value::List values) {
  parameter_.condition = {Condition::Kind::otherIsAmong, std::move(other), std::move(values)};
  return *this;
}

Declared& Declared::whenComplex() {
  parameter_.condition = {Condition::Kind::inputIsComplex};
  return *this;
}

Declared& Declared::whenUncalibrated() {
  parameter_.condition = {Condition::Kind::axisHasNoUnit};
  return *this;
}

Declared& Declared::noneMeans(Value choice) {
  parameter_.none = std::move(choice);
  return *this;
}

Declared& Declared::folded() {
  parameter_.folded = true;
  return *this;
}

Declared& Declared::rare() {
  parameter_.rare = parameter_.folded = true;
  return *this;
}

Declared& Declared::oneOrSeveral(ParameterType type) {
  parameter_.type = type;
  parameter_.several = true;
  return *this;
}

void Declaration::about(std::string name, std::string title, std::string menu, std::string stepName,
                        std::string description) {
  operation_.name = std::move(name);
  operation_.title = std::move(title);
  operation_.menu = std::move(menu);
  operation_.stepName = std::move(stepName);
  operation_.description = std::move(description);
}

void Declaration::inputs(std::vector<Input> inputs, Arity arity) {
  operation_.inputs = std::move(inputs);
  operation_.arity = arity;
}

void Declaration::outputs(std::vector<std::string> names, std::string perAxis) {
  operation_.outputs = std::move(names);
  operation_.outputPerAxis = std::move(perAxis);
}

void Declaration::plot(std::string output, Arguments options) {
  plotWith(std::move(output), [options = std::move(options)](
                                  const Description&, const std::vector<Description>&) { return options; });
}

void Declaration::plotWith(std::string output, DefaultPlot::Options options) {
  plotSeveral(std::move(output),
              [options = std::move(options)](const Description& data, const auto& outputs) {
                return std::vector{options(data, outputs)};
              });
}

void Declaration::plotSeveral(std::string output, decltype(DefaultPlot::options) options) {
  operation_.plots.push_back({std::move(output), std::move(options)});
}

void Declaration::plotOverInput(std::string output, DefaultPlot::Options options) {
  plotWith(std::move(output), std::move(options));
  operation_.plots.back().overInput = true;
}

Declared Declaration::add(Parameter parameter, Operation::Field field) {
  parameter.fallback = field.get(recipe_);
  operation_.fields.push_back(std::move(field));
  Declared added(operation_.parameters.emplace_back(std::move(parameter)));
  const Parameter& last = operation_.parameters.back();
  // A tick has no state for "automatic".
  if (last.type == ParameterType::boolean && last.fallback.isNone()) added.among({true, false});
  return added;
}

Operation declared(std::function<std::unique_ptr<Recipe>(const Arguments&)> create) {
  Operation operation{.create = std::move(create)};
  const std::unique_ptr<Recipe> recipe = operation.create({});
  Declaration declaration(operation, *recipe);
  recipe->declare(declaration);
  return operation;
}

Family::Family(int place, void (*add)(OperationRegistry&)) noexcept {
  immortal<Families>().emplace(place, add);
}

void addBuiltInOperations(OperationRegistry& registry) {
  for (const auto& [place, add] : immortal<Families>()) add(registry);
}

}  // namespace td
