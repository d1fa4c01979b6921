#include "engine/ops/common/whole_numbers.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "engine/base/parallel_blocks.h"
#include "engine/ops/common/algebra.h"

namespace td {
namespace {

double magnitudeOf(std::pair<double, double> range) {
  return std::max(-range.first, range.second);
}

double limitOf(DType type) {
  return -rangeOf(type).first;
}

/// A constant counts by its value, and any other input by its type.
std::vector<double> possibleMagnitudes(const Request& request) {
  std::vector<double> magnitudes;
  for (const Description& input : request.inputs) {
    const Value& constant = request.constant(magnitudes.size());
    magnitudes.push_back(constant.isNumber() ? std::abs(constant.real()) : magnitudeOf(rangeOf(input.type)));
  }
  return magnitudes;
}

Array extremeOf(const Algebra& algebra, Reduction function, Array array) {
  if (array.layout().isPacked()) array = array.reshaped({array.size()});
  while (array.rank() > 0) array = algebra.reduce(function, array);
  return array;
}

/// Every bit that is set in any magnitude, which takes no comparison and so vectorises on any processor.
template <class Whole>
std::uint64_t bitsOf(const Whole* values, std::int64_t count) {
  constexpr std::int64_t run = 64;
  const auto magnitude = [](Whole value) { return value ^ (value >> std::numeric_limits<Whole>::digits); };
  Whole bits = 0;
  for (; count >= run; count -= run, values += run) {
    for (std::int64_t index = 0; index < run; ++index) bits |= magnitude(values[index]);
  }
  for (std::int64_t index = 0; index < count; ++index) bits |= magnitude(values[index]);
  return bits;
}

/// At least the largest magnitude, and at most about twice that.
double magnitudeOf(const Call& call, const Array& array) {
  const bool plain = array.type() == DType::int32 || array.type() == DType::int64;
  if (!plain || array.storage()->device != hostDevice || !array.layout().isPacked())
    return magnitudeOf(rangeOf(call, array));
  std::atomic<std::uint64_t> bits = 0;
  parallelForBlocks(
      array.size(), 1 << 16, call.progress.quiet(), [&](std::int64_t first, std::int64_t count) {
        bits |= array.type() == DType::int32 ? bitsOf(array.data<std::int32_t>() + first, count)
                                             : bitsOf(array.data<std::int64_t>() + first, count);
      });
  return static_cast<double>(bits) + 1;
}

/// A result that has wrapped around lies a whole turn from the same work done in fractions.
bool hasWrapped(const Call& call, const Array& result,
                const std::function<std::vector<Array>(const Call&)>& run) {
  std::vector<Description> outputs = call.outputs;
  outputs[0].type = call.backend.widestReal();
  const Algebra algebra(call);
  const Array rough = run({call, call.arrays, outputs, algebra.quiet})[0];
  const Array distances = algebra.map(
      Unary::absolute,
      algebra.map(Binary::subtract, rough, call.backend.load(result, rough.type(), algebra.quiet)));
  return !(algebra.values(extremeOf(algebra, Reduction::maximum, distances))[0] < limitOf(result.type()));
}

}  // namespace

std::pair<double, double> rangeOf(DType type) {
  if (type == DType::boolean) return {0, 1};
  const double count = std::ldexp(1, 8 * static_cast<int>(sizeOf(type)));
  return kindOf(type) == 'u' ? std::pair(0.0, count - 1) : std::pair(-count / 2, count / 2 - 1);
}

std::pair<double, double> rangeOf(const Call& call, const Array& array) {
  if (array.size() == 0) return {0, 0};
  const Algebra algebra(call);
  const Array values = call.backend.load(array, kernelType(array.type()), algebra.quiet);
  return {std::min(algebra.values(extremeOf(algebra, Reduction::minimum, values))[0], 0.0),
          std::max(algebra.values(extremeOf(algebra, Reduction::maximum, values))[0], 0.0)};
}

Plan withoutWrapping(const Request& request, Plan plan, const Bound& bound, Widening widening) {
  DType& type = plan.outputs[0].type;
  if (kindOf(type) != 'i') return plan;
  if (widening == Widening::toInt64 && type == DType::int32 && request.backend.supports(DType::int64) &&
      bound(possibleMagnitudes(request)) >= limitOf(DType::int32))
    type = DType::int64;
  plan.run = [bound, type, run = std::move(plan.run)](const Call& call) {
    std::vector<Array> results = run(call);
    if (results[0].size() == 0) return results;
    std::vector<double> magnitudes = possibleMagnitudes(call);
    for (std::size_t index = 0; index < magnitudes.size() && bound(magnitudes) >= limitOf(type); ++index) {
      if (!call.arrays[index].isInFile()) magnitudes[index] = magnitudeOf(call, call.arrays[index]);
    }
    if (bound(magnitudes) >= limitOf(type) && hasWrapped(call, results[0], run)) {
      throw InputError({Code::beyondRange},
                       R"(the result does not fit in {}; convert the input with astype(x, "float64") first)",
                       nameOf(type));
    }
    return results;
  };
  return plan;
}

}  // namespace td
