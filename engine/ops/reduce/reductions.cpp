#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/common/contraction.h"
#include "engine/ops/common/whole_numbers.h"
#include "engine/ops/reduce/reducing.h"
#include "engine/tensor/computed.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

struct Total : Reducing {
  bool product;

  explicit Total(bool multiplies) : product(multiplies) {}

  void declare(Declaration& d) override {
    product ? declareReduction(d, "prod", "Product", "prod", "The product of the elements.")
            : declareReduction(d, "sum", "Sum", "total", "The sum, accumulated in double precision.");
  }

  Plan plan(const Request& request) override {
    Description output = describe(request.inputs[0], summedType(request.inputs[0].type));
    if (product) raiseUnit(output, request.inputs[0], skipNan ? 0 : count);
    const auto total = [this](const Call& call, const Reducer& reducer) {
      const DType type = reducer.algebra.wide(call.outputs[0].type);
      return reducer(product ? Reduction::product : Reduction::sum, type, type, product ? 1 : 0);
    };
    return withoutWrapping(request, planFor(output, total), [this](const auto& sizes) {
      return product ? std::pow(sizes[0], count) : sizes[0] * count;
    });
  }
};

struct Mean : Reducing {
  void declare(Declaration& d) override {
    declareReduction(d, "mean", "Mean", "mean", "The arithmetic mean.");
    d.alsoCalled({"average"});
  }

  Plan plan(const Request& request) override {
    return planFor(describe(request.inputs[0], fractionalType(request.inputs[0].type)),
                   [](const Call&, const Reducer& reducer) { return reducer.mean(); });
  }
};

void declareLoss(Declaration& d, std::int64_t& lost) {
  d.parameter(lost, "ddof", "Degrees lost", "The divisor is the count less this.").atLeast(0).folded();
}

struct Dispersion : Reducing {
  bool aboutMean;
  std::int64_t lost = 0;

  explicit Dispersion(bool centred) : aboutMean(centred) {}

  void declare(Declaration& d) override {
    d.alsoCalled(aboutMean ? std::vector<std::string>{"spread", "sigma"}
                           : std::vector<std::string>{"effective value", "overall level", "combine coils",
                                                      "root sum of squares"});
    if (!aboutMean)
      return declareReduction(d, "rms", "Root mean square", "rms", "The root of the mean squared magnitude.");
    declareReduction(d, "std", "Standard deviation", "std", "The root mean square about the mean.");
    declareLoss(d, lost);
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    Description output = derivedFrom(describe(input, input.type), realType(fractionalType(input.type)));
    if (aboutMean) markAsDifference(output);
    return planFor(output, [this](const Call&, const Reducer& reducer) {
      return reducer.spread(aboutMean ? std::optional<double>(lost) : std::nullopt);
    });
  }
};

struct Variance : Reducing {
  std::int64_t lost = 0;

  void declare(Declaration& d) override {
    declareReduction(d, "var", "Variance", "variance", "The mean square about the mean.");
    declareLoss(d, lost);
  }

  Plan plan(const Request& request) override {
    Description output = describe(request.inputs[0], realType(fractionalType(request.inputs[0].type)));
    raiseUnit(output, Description(output), 2);
    return planFor(output, [this](const Call&, const Reducer& reducer) {
      return reducer.algebra.map(Unary::absoluteSquared, reducer.spread(lost));
    });
  }
};

struct Extreme : Reducing {
  bool largest;
  bool place;

  Extreme(bool maximum, bool position) : largest(maximum), place(position) {}

  void declare(Declaration& d) override {
    if (place) {
      const char* name = largest ? "argmax" : "argmin";
      return declareReduction(d, name, largest ? "Position of the largest" : "Position of the smallest", name,
                              "The first such position, counted through the reduced axes in order.");
    }
    largest ? declareReduction(d, "max", "Largest", "maximum", "The largest element.")
            : declareReduction(d, "min", "Smallest", "minimum", "The smallest element.");
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    requireOrder(input.type);
    request.backend.requireSupport(kernelType(input.type));
    const Description output = describe(input, kernelType(input.type), true);
    if (!place) return planFor(output, std::bind_front(&Extreme::valuesIn, this));
    return planFor({.type = DType::int64, .axes = output.axes},
                   [this](const Call& call, const Reducer& reducer) {
                     const bool streamed = call.backend.isHost() && call.arrays[0].isInFile();
                     return streamed ? placesOf(call, valuesIn(call, reducer)) : placesIn(call);
                   });
  }

  Array valuesIn(const Call& call, const Reducer& reducer) const {
    const DType type = kernelType(call.inputs[0].type);
    Array found = reducer(largest ? Reduction::maximum : Reduction::minimum, type, type,
                          largest ? -HUGE_VAL : HUGE_VAL);
    if (!skipNan || type != fractionalType(type)) return found;
    return reducer.algebra.select(reducer.algebra.map(Binary::notEqual, reducer.counts(type), 0.0), found,
                                  std::nan(""));
  }

  /// A block at a time: the least of the positions that hold the `best` value.
  Array placesOf(const Call& call, const Array& best) const {
    const auto candidates = [&](const Shape& start, const MutableArray& block, const Progress& progress) {
      const Algebra algebra(call.backend, progress);
      const Array values = algebra.load(blockAt(call.arrays[0], start, block.shape()));
      const Array wanted = blockAt(best.broadcastTo(call.arrays[0].shape()), start, block.shape());
      Array matches = algebra.map(Binary::equal, values, wanted);
      if (!skipNan)
        matches = algebra.map(Binary::maximum, matches, algebra.map(Binary::notEqual, values, values));
      Array places = indexArray({0}, {});
      for (int axis = 0; axis < block.rank(); ++axis) {
        if (std::ranges::count(reduced, axis) == 0) continue;
        std::vector<std::int64_t> positions(block.extent(axis));
        std::iota(positions.begin(), positions.end(), start[axis]);
        places = algebra.map(Binary::multiply, places, indexArray({call.arrays[0].extent(axis)}, {}));
        places =
            algebra.map(Binary::add, places,
                        indexArray(positions, withExtent(Shape(block.rank(), 1), axis, block.extent(axis))));
      }
      copyOnHost(algebra.select(matches, places, count), block);
    };
    const Array all = computedArray(call.arrays[0].shape(), DType::int64, {candidates, {call.arrays[0]}});
    const Algebra algebra(call);
    Array places = Reducer(call, all, reduced)(Reduction::minimum, DType::int64, DType::int64, 0);
    if (firstSet(algebra, algebra.map(Binary::equal, places.reshaped({places.size()}), count)))
      throw InputError("a line holds nothing but NaN");
    return places;
  }

  Array placesIn(const Call& call) const {
    const Algebra algebra(call);
    AxisList order = counting(call.arrays[0].rank());
    std::ranges::stable_sort(order, {}, [&](int axis) { return std::ranges::count(reduced, axis); });
    const Array input = call.backend.load(call.arrays[0], kernelType(call.arrays[0].type()), algebra.quiet);
    Array lines = algebra.reshape(input.permuted(order),
                                  {elementCount(call.outputs[0].shape()), static_cast<std::int64_t>(count)});
    if (!skipNan || lines.type() != fractionalType(lines.type()))
      return algebra.reduce(largest ? Reduction::placeOfMaximum : Reduction::placeOfMinimum, lines);
    const Array present = algebra.map(Binary::equal, lines, lines);
    if (firstSet(algebra, algebra.map(Binary::equal, algebra.reduce(Reduction::maximum, present), 0.0)))
      throw InputError("a line holds nothing but NaN");
    const Array best = algebra.reduce(largest ? Reduction::maximum : Reduction::minimum,
                                      algebra.select(present, lines, largest ? -HUGE_VAL : HUGE_VAL));
    return algebra.reduce(Reduction::placeOfMaximum, algebra.map(Binary::equal, lines, best.withNewAxis(-1)));
  }
};

/// Sums pairs, runs along those sums, and fills in between: few steps, each of which a GPU does at once.
void accumulateByPairs(const Algebra& algebra, const MutableArray& lines) {
  const std::int64_t length = lines.extent(-1);
  if (length < 2) return;
  const MutableArray odd = lines.sliced(-1, 1, length / 2, 2);
  algebra.backend.map(Binary::add, odd, lines.sliced(-1, 0, length / 2, 2), odd, algebra.quiet);
  accumulateByPairs(algebra, odd);
  const MutableArray even = lines.sliced(-1, 2, (length - 1) / 2, 2);
  algebra.backend.map(Binary::add, even, odd.sliced(-1, 0, even.extent(-1)), even, algebra.quiet);
}

Array runningSumOnDevice(const Call& call, int axis, bool skip) {
  const Reducer reducer(call, call.arrays[0], {});
  const Algebra& algebra = reducer.algebra;
  MutableArray totals =
      call.backend.copyOf(call.arrays[0], reducer.algebra.wide(call.outputs[0].type), algebra.quiet)
          .reshaped(call.outputs[0].shape());
  if (skip) totals = algebra.select(algebra.map(Binary::equal, totals, totals), totals, 0);
  accumulateByPairs(algebra, totals.withAxisMoved(axis, -1));
  return call.backend.load(totals, call.outputs[0].type, algebra.quiet);
}

Array runningSum(const Call& call, int axis, bool skip) {
  if (!call.backend.isHost()) return runningSumOnDevice(call, axis, skip);
  const MutableArray output = call.backend.copyOf(call.arrays[0], call.outputs[0].type, call.progress.quiet())
                                  .reshaped(call.outputs[0].shape());
  const MutableArray lines = output.withAxisMoved(axis, -1);
  visitKernelType(output.type(), [&]<class Element>(Element) {
    using Total =
        std::conditional_t<std::is_integral_v<Element>, std::uint64_t,
                           std::conditional_t<isComplexElement<Element>, std::complex<double>, double>>;
    forEachRun(lines, {}, {.coreRank = 1, .work = lines.extent(-1)}, call.progress, [&](const Run& run) {
      const auto [length, stride] = std::pair(lines.extent(-1), lines.stride(-1));
      for (std::int64_t line = 0; line < run.count; ++line) {
        Total total{};
        for (std::int64_t index = 0; index < length; ++index) {
          Element& value = run.start<Element>(0, line)[index * stride];
          if (!skip || !(std::isnan(std::real(value)) || std::isnan(std::imag(value))))
            total += static_cast<Total>(value);
          value = static_cast<Element>(total);
        }
      }
    });
  });
  return output;
}

struct RunningSum : Recipe {
  AxisSetting axis;
  bool skipNan = false;
  bool flatten = false;

  void declare(Declaration& d) override {
    d.about("cumsum", "Running sum", "Compute/Reductions", "running",
            "The sum up to each element, accumulated in double precision.");
    d.alsoCalled({"cumulative sum"});
    d.parameter(
         axis, "axis", "Axis",
         "By default time, frequency or a table's rows; for a bare array, all elements in order as one axis.")
        .unlessGiven("flatten");
    declareSkipping(d, skipNan);
    d.parameter(flatten, "flatten", "Flatten", "Run through all elements in order, as for a bare array.")
        .unlessGiven("axis")
        .folded();
  }

  void harmonize(Operands& operands) override {
    const Description& input = operands.inputs[0];
    if (input.axisOfUnits() >= 0)
      operands.shareUnitAlong(0, {flatten ? input.axisOfUnits() : axis.in(input)});
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    if (flatten && axis.isGiven()) throw InputError(concerning("flatten"), "cannot go with axis");
    flatten = flatten || (!axis.isGiven() && isBare(input));  // As in NumPy.
    Description output = derivedFrom(input, summedType(input.type));
    raiseUnit(output, input, 1);
    const std::int64_t size = elementCount(input.shape());
    if (flatten && output.rank() != 1) output.axes = {{.size = size}};
    const int along = flatten ? 0 : axis.in(input);
    return withoutWrapping(request,
                           {output, [=, this](const Call& call) { return runningSum(call, along, skipNan); }},
                           [size](const auto& sizes) { return sizes[0] * static_cast<double>(size); });
  }
};

const Family reductions(180, [](OperationRegistry& registry) {
  for (const bool product : {false, true}) registry.add(operationOf<Total>(product));
  registry.add(operationOf<Mean>());
  for (const bool aboutMean : {true, false}) registry.add(operationOf<Dispersion>(aboutMean));
  registry.add(operationOf<Variance>());
  for (const bool largest : {true, false}) {
    for (const bool place : {false, true}) registry.add(operationOf<Extreme>(largest, place));
  }
  registry.add(operationOf<RunningSum>());
});

}  // namespace
}  // namespace td
