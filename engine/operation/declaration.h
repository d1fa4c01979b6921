#pragma once

// How a Recipe describes itself, and how it comes to be known.

#include "engine/operation/operation.h"
#include "engine/operation/settings.h"

namespace td {

/// Adds to the parameter that was just declared.
class Declared {
 public:
  explicit Declared(Parameter& parameter) : parameter_(parameter) {}

  Declared& atLeast(std::int64_t minimum);
  Declared& atMost(std::int64_t maximum);
  Declared& positive();
  Declared& in(Quantity quantity);
  /// For a Value these are suggestions. For any other type, nothing else is allowed.
  Declared& among(Value::List choices);
  Declared& whenGiven(std::string other);
  Declared& unlessGiven(std::string other);
  Declared& whenAmong(std::string other, Value::List values);
  Declared& whenComplex();
  Declared& whenUncalibrated();
  Declared& noneMeans(Value choice);
  Declared& rare();
  Declared& folded();
  /// For a Value or an AxesSetting: one of `type`, or a list of such.
  Declared& oneOrSeveral(ParameterType type);

 private:
  Parameter& parameter_;
};

class Declaration {
 public:
  Declaration(Operation& operation, const Recipe& recipe) : operation_(operation), recipe_(recipe) {}

  void about(std::string name, std::string title, std::string menu, std::string stepName,
             std::string description);
  /// What else people search for.
  void alsoCalled(std::vector<std::string> names) { operation_.otherNames = std::move(names); }
  void inputs(std::vector<Input> inputs, Arity arity = Arity::fixed);
  void outputs(std::vector<std::string> names, std::string perAxis = {});
  void unpacks(int count) { operation_.unpacked = count; }
  void kin(std::string name) { operation_.kin = std::move(name); }
  void hostOnly() { operation_.hostOnly = true; }
  void remembers() { operation_.remembers = true; }
  void returnsViews() { operation_.returnsViews = true; }
  /// Its work gives an array from `inBlocks`, which stays lazy if an input is.
  void streams() { operation_.streams = true; }
  /// Each element of its one result follows from those of the inputs at the same place, so its work can be
  /// run on any block.
  void pointwise() { operation_.streams = operation_.pointwise = true; }

  /// `setting` is a member of the recipe, of a type that has a Codec.
  template <class Setting>
  Declared parameter(Setting& setting, std::string name, std::string label, std::string description) {
    return add({std::move(name), std::move(label), Codec<Setting>::type, std::move(description)},
               fieldOf(setting, Codec<Setting>::read, Codec<Setting>::write));
  }

  /// The same for an enumeration, or an optional one, with what users call each of its values.
  template <class Setting>
  Declared choice(Setting& setting, std::string name, std::string label, std::string description,
                  const std::vector<std::pair<Value, std::type_identity_t<Setting>>>& choices) {
    Value::List names;
    for (const auto& each : choices) names.push_back(each.first);
    const auto read = [choices, names](const Value& value) {
      return choices[std::ranges::find(names, value) - names.begin()].second;
    };
    const auto write = [choices](const Setting& chosen) {
      const auto found = std::ranges::find(choices, chosen, &std::pair<Value, Setting>::second);
      return found == choices.end() ? Value() : found->first;
    };
    return add({std::move(name), std::move(label), ParameterType::choice, std::move(description), {}, names},
               fieldOf(setting, read, write));
  }

  /// The first is of the output that stands for the step.
  void plot(std::string output, Arguments options = {});
  void plotWith(std::string output, DefaultPlot::Options options);
  void plotSeveral(std::string output, decltype(DefaultPlot::options) options);
  void plotOverInput(std::string output, DefaultPlot::Options options);
  /// For figures that read better as numbers.
  void plotNothing() { operation_.isPlotted = false; }
  void marksInput(std::string along) { operation_.marksAlong = std::move(along); }
  void judges() { operation_.judges = true; }
  void report(std::vector<std::string> outputs) { operation_.reported = std::move(outputs); }
  /// For a Model.
  void model(ModelTraits traits) { operation_.model = std::move(traits); }

 private:
  template <class Setting, class Read, class Write>
  Operation::Field fieldOf(const Setting& setting, Read read, Write write) const {
    // Each recipe of a type has the member at the same distance.
    const std::ptrdiff_t offset =
        reinterpret_cast<const char*>(&setting) - reinterpret_cast<const char*>(&recipe_);
    return {
        [offset, read](Recipe& recipe, const Value& value) {
          *reinterpret_cast<Setting*>(reinterpret_cast<char*>(&recipe) + offset) = read(value);
        },
        [offset, write](const Recipe& recipe) {
          return write(*reinterpret_cast<const Setting*>(reinterpret_cast<const char*>(&recipe) + offset));
        }};
  }
  Declared add(Parameter parameter, Operation::Field field);

  Operation& operation_;
  const Recipe& recipe_;
};

/// The operation whose recipes `create` makes.
Operation declared(std::function<std::unique_ptr<Recipe>(const Arguments&)> create);

/// The same for a type of recipe, and the arguments of its constructor.
template <class Type, class... Variant>
Operation operationOf(Variant... variant) {
  return declared([variant...](const Arguments&) { return std::make_unique<Type>(variant...); });
}

/// A constant of this type in a file of the engine adds its operations. The menus go by `place`.
struct Family {
  Family(int place, void (*add)(OperationRegistry&)) noexcept;
};
void addBuiltInOperations(OperationRegistry& registry);

}  // namespace td
