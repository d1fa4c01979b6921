#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/base/parallel.h"
#include "engine/ops/contraction.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_axes.h"
#include "engine/ops/whole_numbers.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

AxisList reducedAxes(const Request& request) {
  return request["axis"].isNone() ? counting(request.inputs[0].rank())
                                  : request.inputs[0].axisIndices(request["axis"]);
}

Description describe(const Request& request, DType type, bool needsElements) {
  const Description& input = request.inputs[0];
  const AxisList reduced = reducedAxes(request);
  Description output = derivedFrom(input, type);
  raiseUnit(output, input, 1);
  output.axes.clear();
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool gone = std::ranges::count(reduced, axis) > 0;
    if (gone && needsElements && input.axes[axis].size == 0)
      throw InputError("the shape {} has no elements along axis {}", shapeText(input.shape()), axis);
    if (!gone || request["keepdims"].boolean())
      output.axes.push_back(gone ? Axis{.name = input.axes[axis].name, .size = 1} : input.axes[axis]);
  }
  return output;
}

double reducedCount(const Request& request) {
  double count = 1;
  for (const int axis : reducedAxes(request)) count *= static_cast<double>(request.inputs[0].axes[axis].size);
  return count;
}

/// Reduces by halves: on all threads, with pairwise accuracy, and a block at a time from a file.
class Reducer {
 public:
  /// What is reduced for a block, given the part of `beside` that goes with it.
  using Terms = std::function<Array(const Array& block, const Array& beside)>;

  /// Nothing stands for the Euclidean norm, whose squares neither overflow nor underflow.
  using Function = std::optional<Reduction>;

  /// The input is multiplied by `scale`.
  explicit Reducer(const Call& call, double scale = 1)
      : algebra(call),
        call_(call),
        scale_(scale),
        axes_(reducedAxes(call)),
        skip_(call["skipna"].boolean() &&
              fractionalType(call.arrays[0].type()) == kernelType(call.arrays[0].type())) {}

  /// Double precision where the device has it.
  DType wide(DType type) const {
    return algebra.backend.supports(DType::float64) && type == fractionalType(type)
               ? promote(type, DType::float64)
               : type;
  }

  /// With the reduced axes kept at length 1. With skipna, `neutral` stands in for the terms of NaN.
  Array operator()(Function function, DType from, DType to, double neutral, const Terms& terms = {},
                   const std::optional<Array>& beside = {}) const {
    Shape shape = call_.arrays[0].shape();
    for (const int axis : axes_) shape[axis] = 1;
    const MutableArray output = algebra.backend.allocate(shape, to);
    const auto masked = [&](const Array& given, const Array& other) -> Array {
      Array block = algebra.backend.load(given, from, algebra.quiet);
      if (scale_ != 1) block = algebra.map(Binary::multiply, block, scale_);
      const Array values =
          algebra.backend.load(terms ? terms(block, other) : block, function ? to : from, algebra.quiet);
      return skip_ ? Array(algebra.select(algebra.map(Binary::equal, block, block), values, neutral))
                   : values;
    };
    reduce(function, masked, call_.arrays[0], beside.value_or(output).broadcastTo(call_.arrays[0].shape()),
           output, call_.progress);
    return output;
  }

  /// How many elements count towards each result.
  Array counts(DType type) const {
    if (!skip_) return algebra.filled({}, realType(type), reducedCount(call_));
    return (*this)(Reduction::sum, type, realType(type), 0, [&](const Array& block, const Array&) {
      return algebra.map(Binary::equal, block, block);
    });
  }

  Array mean(DType type) const {
    return algebra.map(Binary::divide, (*this)(Reduction::sum, type, type, 0), counts(type));
  }

  const Algebra algebra;

 private:
  void reduce(Function function, const Terms& terms, const Array& input, const Array& beside,
              const MutableArray& output, const Progress& progress) const {
    const std::int64_t elementsPerBlock = algebra.backend.blockScale() << 16;
    const auto isReduced = [&](int axis) { return std::ranges::count(axes_, axis) > 0; };
    if (input.size() <= elementsPerBlock) {
      AxisList order = counting(input.rank());
      std::ranges::stable_sort(order, {}, isReduced);
      const Array lines =
          algebra.reshape(terms(input, beside).permuted(order),
                          {output.size(), output.size() == 0 ? 0 : input.size() / output.size()});
      if (function && output.layout().isPacked()) {
        algebra.backend.reduce(*function, lines, output.reshaped({output.size()}), algebra.quiet);
      } else {
        const Array reduced = function ? algebra.reduce(*function, lines) : algebra.norms(lines);
        algebra.backend.copy(reduced.reshaped(output.shape()), output, algebra.quiet);
      }
      return progress.report(
          std::min(1.0, (done_ += static_cast<double>(input.size())) /
                            static_cast<double>(std::max<std::int64_t>(call_.arrays[0].size(), 1))));
    }
    // The slowest axis, so that a file is read in order; but a large result is split first, and not held
    // twice.
    const auto merit = [&](int axis) {
      return std::tuple(input.extent(axis) > 1, output.size() > elementsPerBlock / 16 && !isReduced(axis),
                        std::abs(input.stride(axis)));
    };
    const int axis = std::ranges::max(std::views::iota(0, input.rank()), {}, merit);
    const std::int64_t half = input.extent(axis) / 2;
    const MutableArray second = isReduced(axis) ? algebra.backend.allocate(output.shape(), output.type())
                                                : output.sliced(axis, half, input.extent(axis) - half);
    const auto reduceHalf = [&](std::int64_t part) {
      const auto [first, count] = std::pair(part * half, part == 0 ? half : input.extent(axis) - half);
      reduce(function, terms, input.sliced(axis, first, count), beside.sliced(axis, first, count),
             part == 1 ? second : (isReduced(axis) ? output : output.sliced(axis, 0, half)), progress);
    };
    if (algebra.backend.isHost()) {
      parallelFor(2, reduceHalf);
    } else {  // A device has threads of its own, and orders the work of one of ours.
      for (const std::int64_t part : {0, 1}) reduceHalf(part);
    }
    if (!isReduced(axis)) return;
    if (!function) {
      const MutableArray both =
          algebra.copy(second.withNewAxis(-1).broadcastTo(withExtent(second.withNewAxis(-1).shape(), -1, 2)));
      algebra.backend.copy(output, both.selected(-1, 0), algebra.quiet);
      return algebra.backend.copy(algebra.norms(both), output, algebra.quiet);
    }
    constexpr std::array combinations{Binary::add, Binary::multiply, Binary::maximum,
                                      Binary::minimum};  // In the order of Reduction.
    algebra.backend.map(combinations.at(static_cast<std::size_t>(*function)), output, second, output,
                        algebra.quiet);
  }

  const Call& call_;
  double scale_;
  AxisList axes_;
  bool skip_;
  mutable std::atomic<double> done_ = 0;
};

void requireOrder(const Request& request) {
  td::requireOrder(request.inputs[0].type);
  request.target().requireSupport(kernelType(request.inputs[0].type));
}

Array extreme(const Call& call, bool largest) {
  const Reducer reducer(call);
  const DType type = call.outputs[0].type;
  Array found =
      reducer(largest ? Reduction::maximum : Reduction::minimum, type, type, largest ? -HUGE_VAL : HUGE_VAL);
  if (!call["skipna"].boolean() || type != fractionalType(type)) return found;
  return reducer.algebra.select(reducer.algebra.map(Binary::notEqual, reducer.counts(type), 0.0), found,
                                std::nan(""));
}

/// For a result in the unit of the input that fits although its sums may not. Only the host looks, since a
/// device would have to wait for it.
Array withoutOverflow(const Call& call, const std::function<Array(const Reducer&)>& measure) {
  Array result = measure(Reducer(call));
  const Algebra algebra(call);
  if (!call.backend.isHost() || result.size() == 0 ||
      !firstNonFinite(algebra, result.reshaped({1, 1, result.size()})) ||
      !firstSet(algebra, algebra.map(Binary::equal, algebra.map(Unary::absolute, result), HUGE_VAL)))
    return result;
  const Array again = algebra.map(Binary::multiply, measure(Reducer(call, 0x1p-64)), 0x1p64);
  const MutableArray better = call.backend.allocate(result.shape(), result.type());
  call.backend.select(algebra.map(Unary::isFinite, result), result, again, better, algebra.quiet);
  return better;
}

/// From the sum of the squares, which is exact for simple values, or from the norm, which is safe for any.
Array spread(const Call& call, const Reducer& reducer, bool aboutMean, bool byNorm) {
  const Algebra& algebra = reducer.algebra;
  const DType type = reducer.wide(fractionalType(call.arrays[0].type()));
  const auto terms = [&](const Array& block, const Array& mean) {
    const Array deviations = aboutMean ? Array(algebra.map(Binary::subtract, block, mean)) : block;
    return byNorm ? deviations : Array(algebra.map(Unary::absoluteSquared, deviations));
  };
  const Array total = reducer(byNorm ? Reducer::Function() : Reduction::sum, type, realType(type), 0, terms,
                              aboutMean ? std::optional(reducer.mean(type)) : std::nullopt);
  const Array freedom = algebra.map(
      Binary::maximum,
      algebra.map(Binary::subtract, reducer.counts(type), aboutMean ? call["ddof"].real() : 0), 0.0);
  return byNorm ? algebra.map(Binary::divide, total, algebra.map(Unary::sqrt, freedom))
                : algebra.map(Unary::sqrt, algebra.map(Binary::divide, total, freedom));
}

Array safeSpread(const Call& call, bool aboutMean) {
  const Reducer reducer(call);
  // The square of any narrower value fits in double precision.
  const bool roomy =
      realType(call.arrays[0].type()) != DType::float64 && call.backend.supports(DType::float64);
  if (roomy || call.backend.isHost()) {
    Array result = spread(call, reducer, aboutMean, false);
    const auto isExtreme = [](double value) { return value < 1e-140 || std::isinf(value); };
    if (roomy || std::none_of(result.data<double>(), result.data<double>() + result.size(), isExtreme))
      return result;
  }
  return withoutOverflow(call, [&](const Reducer& scaled) { return spread(call, scaled, aboutMean, true); });
}

Array placeOfExtreme(const Call& call, bool largest) {
  const Algebra algebra(call);
  const AxisList reduced = reducedAxes(call);
  AxisList order = counting(call.arrays[0].rank());
  std::ranges::stable_sort(order, {}, [&](int axis) { return std::ranges::count(reduced, axis); });
  const Array input = call.backend.load(call.arrays[0], kernelType(call.arrays[0].type()), algebra.quiet);
  Array lines = algebra.reshape(input.permuted(order), {elementCount(call.outputs[0].shape()),
                                                        static_cast<std::int64_t>(reducedCount(call))});
  if (!call["skipna"].boolean() || lines.type() != fractionalType(lines.type()))
    return algebra.reduce(largest ? Reduction::placeOfMaximum : Reduction::placeOfMinimum, lines);
  const Array present = algebra.map(Binary::equal, lines, lines);
  if (firstSet(algebra, algebra.map(Binary::equal, algebra.reduce(Reduction::maximum, present), 0.0)))
    throw InputError("a line holds nothing but NaN");
  const Array best = algebra.reduce(largest ? Reduction::maximum : Reduction::minimum,
                                    algebra.select(present, lines, largest ? -HUGE_VAL : HUGE_VAL));
  return algebra.reduce(Reduction::placeOfMaximum, algebra.map(Binary::equal, lines, best.withNewAxis(-1)));
}

/// Nothing for a bare array, which is flattened as in NumPy.
std::optional<int> runningAxis(const Request& request) {
  if (request["flatten"] == true && !request["axis"].isNone())
    throw InputError("flatten: cannot go with axis");
  if (request["axis"].isNone() && (request["flatten"] == true || isBare(request.inputs[0])))
    return std::nullopt;
  return signalAxis(request.inputs[0], request["axis"]);
}

Description describeRunningSum(const Request& request) {
  Description output = derivedFrom(request.inputs[0], summedType(request.inputs[0].type));
  raiseUnit(output, request.inputs[0], 1);
  if (!runningAxis(request) && output.rank() != 1) output.axes = {{.size = elementCount(output.shape())}};
  return output;
}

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

Array runningSumOnDevice(const Call& call, int axis) {
  const Reducer reducer(call);
  const Algebra& algebra = reducer.algebra;
  MutableArray totals = call.backend.copyOf(call.arrays[0], reducer.wide(call.outputs[0].type), algebra.quiet)
                            .reshaped(call.outputs[0].shape());
  if (call["skipna"].boolean())
    totals = algebra.select(algebra.map(Binary::equal, totals, totals), totals, 0);
  accumulateByPairs(algebra, totals.withAxisMoved(axis, -1));
  return call.backend.load(totals, call.outputs[0].type, algebra.quiet);
}

Array runningSum(const Call& call) {
  const int axis = runningAxis(call).value_or(0);
  if (!call.backend.isHost()) return runningSumOnDevice(call, axis);
  const MutableArray output = call.backend.copyOf(call.arrays[0], call.outputs[0].type, call.progress.quiet())
                                  .reshaped(call.outputs[0].shape());
  const MutableArray lines = output.withAxisMoved(axis, -1);
  const bool skip = call["skipna"].boolean();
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

}  // namespace

void addReductions(OperationRegistry& registry) {
  using enum ParameterType;
  const Parameter skipna{"skipna", "Skip NaN", boolean, "Leave NaN out, where it would otherwise spread.",
                         false};
  const auto add = [&](const std::string& name, const char* title, const char* description,
                       const std::function<Description(const Request&)>& infer,
                       const std::function<Array(const Call&)>& reduce) {
    Parameters parameters{{"axis", "Axes", axes, "The axes to reduce. By default all."},
                          {"keepdims", "Keep axes", boolean, "Keep them, at length 1.", false},
                          skipna};
    if (name == "std")
      parameters.push_back(
          {"ddof", "Degrees lost", integer, "The divisor is the count less this.", 0, {}, 0});
    const Operation operation{
        .name = name,
        .title = title,
        .menu = "Compute/Reductions",
        .description = description,
        .parameters = parameters,
        .stepName = name == "sum" ? "total" : (name == "max" || name == "min" ? name + "imum" : name),
        .infer = one(infer),
        .run = [reduce](const Call& call) { return asOutputs(call, {reduce(call)}); }};
    const auto bound = [product = name == "prod"](const Request& request, const std::vector<double>& sizes) {
      return product ? std::pow(sizes[0], reducedCount(request)) : sizes[0] * reducedCount(request);
    };
    registry.add(name == "sum" || name == "prod" ? withoutWrapping(operation, bound) : operation);
  };
  for (const bool product : {false, true}) {
    add(
        product ? "prod" : "sum", product ? "Product" : "Sum",
        product ? "The product of the elements." : "The sum, accumulated in double precision.",
        [product](const Request& request) {
          Description output = describe(request, summedType(request.inputs[0].type), false);
          if (product)
            raiseUnit(output, request.inputs[0], request["skipna"].boolean() ? 0 : reducedCount(request));
          return output;
        },
        [product](const Call& call) {
          const Reducer reducer(call);
          const DType type = reducer.wide(call.outputs[0].type);
          return reducer(product ? Reduction::product : Reduction::sum, type, type, product ? 1 : 0);
        });
  }
  add(
      "mean", "Mean", "The arithmetic mean.",
      [](const Request& request) { return describe(request, fractionalType(request.inputs[0].type), false); },
      [](const Call& call) {
        return withoutOverflow(
            call, [&](const Reducer& reducer) { return reducer.mean(reducer.wide(call.outputs[0].type)); });
      });
  for (const bool aboutMean : {true, false}) {
    add(
        aboutMean ? "std" : "rms", aboutMean ? "Standard deviation" : "Root mean square",
        aboutMean ? "The root mean square about the mean." : "The root of the mean squared magnitude.",
        [](const Request& request) {
          return derivedFrom(describe(request, request.inputs[0].type, false),
                             realType(fractionalType(request.inputs[0].type)));
        },
        [aboutMean](const Call& call) { return safeSpread(call, aboutMean); });
  }
  for (const bool largest : {true, false}) {
    add(
        largest ? "max" : "min", largest ? "Largest" : "Smallest",
        largest ? "The largest element." : "The smallest element.",
        [](const Request& request) {
          requireOrder(request);
          return describe(request, kernelType(request.inputs[0].type), true);
        },
        [largest](const Call& call) { return extreme(call, largest); });
    add(
        largest ? "argmax" : "argmin", largest ? "Position of the largest" : "Position of the smallest",
        "The first such position, counted through the reduced axes in order.",
        [](const Request& request) {
          requireOrder(request);
          return Description{.type = DType::int64, .axes = describe(request, DType::int64, true).axes};
        },
        [largest](const Call& call) { return placeOfExtreme(call, largest); });
  }
  registry.add(
      withoutWrapping({.name = "cumsum",
                       .title = "Running sum",
                       .menu = "Compute/Reductions",
                       .description = "The sum up to each element, accumulated in double precision.",
                       .parameters = {{"axis", "Axis", axis,
                                       "By default time, frequency or a table's rows; for a bare "
                                       "array, all elements in order as one axis."},
                                      skipna,
                                      {"flatten", "Flatten", boolean,
                                       "Run through all elements in order, as for a bare array.", false}},
                       .stepName = "running",
                       .infer = one(describeRunningSum),
                       .run = one(runningSum)},
                      [](const Request& request, const std::vector<double>& sizes) {
                        return sizes[0] * static_cast<double>(elementCount(request.inputs[0].shape()));
                      }));
}

}  // namespace td
