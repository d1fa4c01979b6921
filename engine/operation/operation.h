#pragma once

#include <memory>

#include "engine/base/registry.h"
#include "engine/operation/recipe.h"

namespace td {

struct Input {
  /// A number takes the precision and device of the other inputs, and may be text with a unit. An axis, or a
  /// list of coordinates, stands for data along that axis.
  enum class Constant { never, number, axis };

  std::string name;
  Constant constant = Constant::never;  ///< What may be given in place of a tensor.
  Value suggestion = {};                ///< The constant that a click gives.
  Value lastResort = {};                ///< The same, only where no step fits.
  /// If set, Python takes it after so many parameters, and has the suggestion for its default.
  int after = 0;
};

enum class Arity {
  fixed,
  list,          ///< Its one input stands for any number, which Python takes as a list.
  spread,        ///< The same, which Python takes after the first parameter.
  model,         ///< A list of the parts of a model.
  dataAndModel,  ///< The same, after the data that they stand for.
  modelAndData,  ///< The same, before some data.
};

/// The plots that a new step gets, of an output or of each that there is for an axis.
struct DefaultPlot {
  using Options = std::function<Arguments(const Description& data, const std::vector<Description>& outputs)>;
  std::string output;
  std::function<std::vector<Arguments>(const Description&, const std::vector<Description>&)>
      options;             ///< For each.
  bool overInput = false;  ///< It is drawn over the first input, whose plot the options are for.
};

struct ModelTraits {
  std::vector<std::string> parts;  ///< The outputs that `rebuild` takes.
  /// The parameter that says how the axes of the data were arranged, if there is one.
  std::string arrangement = {};
};

/// What a Recipe has declared. The menu entry, the form, the Python function, the script line, the default
/// plots and the report all derive from it.
struct Operation {
  std::string name = {};
  std::string title = {};
  std::string menu = {};  ///< "Menu" or "Menu/Submenu". Empty for none.
  std::string description = {};
  std::string stepName = "result";  ///< What a new step is called, unless the user names it.
  std::vector<std::string> otherNames = {};

  std::vector<Input> inputs = {{"x"}};
  Arity arity = Arity::fixed;
  Parameters parameters = {};
  std::vector<std::string> outputs = {"result"};
  /// If set, one more output of this name follows the others for each axis of the input.
  std::string outputPerAxis = {};
  /// If set, only so many outputs make its tuple in Python, and with none it is a record. The others are
  /// attributes, so that more may come.
  std::optional<int> unpacked = {};
  /// Operations of one kin fit the same model. A click on one takes over the data and settings of another.
  std::string kin = {};

  bool returnsViews = false;  ///< Of its input, which take no memory and stay in their file.
  bool streams = false;       ///< On the host, its result is lazy if an input is.
  bool pointwise = false;
  bool remembers = false;  ///< On live data it builds on its last results, until it is restarted.
  bool hostOnly = false;   ///< Its kernel is plain code on host memory.

  bool isPlotted = true;
  std::vector<DefaultPlot> plots = {};  ///< The first is of the output that stands for the step.
  /// The outputs that an analyst would quote. If it does not say, they are those of a step that ends a chain.
  std::optional<std::vector<std::string>> reported = {};
  /// If set, its first outputs are places on its input and their heights, along an axis of this name. Its
  /// plot is then the input with those marked.
  std::string marksAlong = {};
  /// Its outputs are a figure for the table of results, and whether that is within the limits that it states.
  bool judges = false;
  std::optional<ModelTraits> model = {};

  /// Where each of `parameters` lies in a Recipe, if it has typed settings.
  struct Field {
    std::function<void(Recipe&, const Value&)> set;
    std::function<Value(const Recipe&)> get;
  };
  std::vector<Field> fields = {};
  /// A new Recipe, which needs the arguments only if there are no `fields`.
  std::function<std::unique_ptr<Recipe>(const Arguments&)> create = {};
  bool isExternal = false;      ///< It comes from Python or from a plugin, and may be defined anew.
  std::string definition = {};  ///< The Python that defines it, for a script to repeat.

  /// A Recipe with these settings. Throws InputError for an unknown name or a wrong value.
  std::unique_ptr<Recipe> recipeFor(const Arguments& arguments) const;
  /// Every parameter, with the value that `recipe` has for it now.
  Arguments argumentsOf(const Recipe& recipe, const Arguments& given) const;

  int mainOutput() const;
  bool isDrawnOverInput(int output) const;
  /// The positions among `count` outputs of the one with this name, or of those that there are for each axis.
  std::vector<int> outputsNamed(const std::string& output, int count) const;
  /// The outputs that are plotted by default, the main one first, with their options.
  std::vector<std::pair<int, Arguments>> plotsOf(const std::vector<Description>& results) const;
  const Input* inputNamed(const std::string& input) const;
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

/// The work of an operation from Python or from a plugin, which gets an argument for every parameter.
using ExternalWork =
    std::function<std::vector<Tensor>(const std::vector<Tensor>&, const Arguments&, const Progress&)>;
/// Completes such an operation. A model's `rebuild` takes its parts, and no arguments.
Operation externalOperation(Operation operation, ExternalWork work, ExternalWork rebuild = {});

}  // namespace td
