#pragma once

// What an operation is written against.

#include <functional>
#include <span>
#include <vector>

#include "engine/base/parameter.h"
#include "engine/device/backend.h"
#include "engine/tensor/snapshots.h"

namespace td {

class Declaration;
class Operands;

/// What an operation knows before any data is touched.
struct Request {
  const std::vector<Description>& inputs;
  const Backend& backend;
  /// For each input, the number or the axis that was given in its place, if any was.
  std::span<const Value> constants = {};
  /// Whether the work includes a library call that cannot be stopped.
  mutable bool blocksInLibrary = false;

  const Value& constant(std::size_t input) const;
  /// Unless the device `can`, throws the UnsupportedError that it cannot do `work`, naming the CPU.
  void requireOfDevice(bool can, std::string_view work) const;
  /// The same for factorizing the first input, in the type that has its fractions.
  void requireFactorizations() const;
};

/// For a step that follows live data.
struct Earlier {
  Results results;  ///< Its own, for the window before. Null at first.
  double seconds;   ///< How much of its input is new since.
};

/// What an operation has while it runs.
struct Call : Request {
  /// The samples of `inputs`, which may be on the host or in their files: see Backend::load.
  const std::vector<Array>& arrays;
  /// Those of the plan.
  const std::vector<Description>& outputs;
  Progress progress;
  Snapshots* snapshots = nullptr;
  const Earlier* earlier = nullptr;  ///< Null unless the data are live, and the operation `remembers`.
  /// Attributes of the first result that only the work can tell.
  mutable Value::Map findings = {};
  /// Where a block of a pointwise result is wanted. The first output of its type is allocated there.
  mutable const MutableArray* destination = nullptr;

  MutableArray allocateOutput(std::size_t index = 0) const;
  bool wantsPartial() const { return snapshots && snapshots->due(); }
  /// The arrays must not be written afterwards.
  void publishPartial(const std::vector<Array>& results) const;
};

/// An operation resolved for some inputs. The recipe and the request outlive it.
struct Plan {
  /// `work` takes a Call, and gives an array for each output, or the only one.
  template <class Work>
  Plan(std::vector<Description> described, Work work) : outputs(std::move(described)) {
    if constexpr (std::is_convertible_v<std::invoke_result_t<Work, const Call&>, Array>) {
      run = [work = std::move(work)](const Call& call) { return std::vector<Array>{work(call)}; };
    } else {
      run = std::move(work);
    }
  }
  template <class Work>
  Plan(Description output, Work work) : Plan(std::vector<Description>(), std::move(work)) {
    outputs.push_back(std::move(output));
  }

  using Evaluate = std::function<std::vector<Tensor>(const std::vector<Tensor>&, const Progress&)>;
  /// For code that cannot say beforehand what it will give. It runs on the host, and may keep its inputs.
  static Plan opaque(const Request& request, std::size_t outputCount, Evaluate evaluate);

  /// Shapes, types, axes and units. An extent that depends on the data is unknown.
  std::vector<Description> outputs;
  std::function<std::vector<Array>(const Call&)> run;
  /// Fills in an axis whose labels or coordinates depend on the data.
  std::function<void(const Call&, std::vector<Description>&)> complete;
  /// Floating-point operations, if that is far from one for each element of the result.
  std::function<double()> cost;
  Evaluate evaluate;  ///< In place of `run`.
  /// If it is pointwise: for each input, the axis of the result that each of its own lies along. By default
  /// the same.
  std::vector<AxisList> places;
  /// Of a filter: its gain at a frequency, in the unit of its parameters. It outlives the recipe.
  std::function<double(double frequency)> gain;
  /// For a result that is pooled.
  std::function<Detail(const Call&)> detail;
};

/// An operation with its settings, which are its members. Each call has a new one.
class Recipe {
 public:
  virtual ~Recipe() = default;

  /// States its names, inputs, parameters, outputs and plots. The members' values are the defaults.
  virtual void declare(Declaration& declaration) = 0;
  /// Says which inputs must be in one unit. `plan` then sees them converted.
  virtual void harmonize(Operands& /*operands*/) {}
  /// Checks the settings against the inputs, or throws InputError, and gives each automatic one the value
  /// that it came to.
  virtual Plan plan(const Request& request) = 0;
  /// Changes the settings for a click on one input, where the defaults would do nothing useful.
  virtual void suggest(const Request& /*request*/) {}
};

/// A model as samples, each of which is `offset` + `scale` · (its scores times the rows of `basis`).
struct Scoring {
  struct Terms {
    Array scores;                      ///< (samples, components).
    Array basis;                       ///< (components, all other elements).
    std::optional<Array> offset = {};  ///< These have those elements alone.
    std::optional<Array> scale = {};
  };

  AxisList samples;  ///< Among the axes of the rebuilt data.
  Axis components;
  Unit unit;  ///< Of the scores.
  /// From a call that has the parts.
  std::function<Terms(const Call&)> terms;
  bool nonNegative = false;
};

/// An operation whose outputs stand for its input: a fitted model or a factorization.
class Model : public Recipe {
 public:
  /// The plan that gives the data back from its parts, with the axes in the order of `matrixAxes`.
  virtual Plan rebuild(const Request& parts) = 0;
  /// Whether parts that do not say what made them can be told for its own by their shapes.
  virtual bool recognizes(const std::vector<Description>& /*parts*/) const { return false; }
  /// The (rows, columns) as which it sees `data`. Any other axis is a batch.
  virtual Value::List matrixAxes(const Description& data) const;

  /// It follows `rebuild`. A model that treats all axes alike takes `axis` of the rebuilt data for that of
  /// its samples. By default it throws UnsupportedError.
  virtual Scoring scoring(const Request& parts, int axis);

  /// What it claims beside its data. These follow `rebuild`, and their call has the parts.
  /// Matrices, as (batch, rows, columns), whose columns are orthonormal.
  virtual std::vector<Array> orthonormal(const Call& /*parts*/) const { return {}; }
  /// What should be zero for `data`, where that is not their difference from the rebuilt ones.
  virtual std::optional<Array> misfit(const Call& /*parts*/, const Array& /*data*/) const { return {}; }
};

}  // namespace td
