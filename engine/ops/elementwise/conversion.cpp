#include "engine/ops/elementwise/conversion.h"

#include <cmath>
#include <limits>

#include "engine/device/device.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/whole_numbers.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

template <class To, class From>
To convertedExactly(From value) {
  if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && std::is_floating_point_v<From>) {
    const auto [lowest, highest] = std::pair(static_cast<From>(std::numeric_limits<To>::min()),
                                             static_cast<From>(std::numeric_limits<To>::max()));
    if (!(std::trunc(value) >= lowest && value < highest + 1))
      throw InputError("{:g} does not fit that type; clip the values first", value);
  }
  return static_cast<To>(value);
}

/// Whether `Backend::copy` makes the conversion: no value then needs a check.
bool isPlainCopy(DType from, DType to) {
  return to == from || to == fractionalType(to) ||
         (to == kernelType(to) && to != DType::boolean && kindOf(from) != 'f');
}

bool couldWrap(DType from, DType to) {
  const auto isWhole = [](DType type) { return kindOf(type) == 'i' || kindOf(type) == 'u'; };
  return isWhole(from) && isWhole(to) && promote(from, to) != to;
}

Description describeConverted(const Request& request, DType type) {
  const DType from = request.inputs[0].type;
  Description output = request.inputs[0];
  output.type = type;
  if (isComplex(from) && !isComplex(output.type))
    throw InputError("that would drop the imaginary part; take real or abs first");
  if (couldWrap(from, output.type)) request.backend.requireSupport(kernelType(from));
  if (isPlainCopy(from, output.type)) return output;
  request.requireOfDevice(request.backend.isHost() || output.type == DType::boolean,
                          fmt::format("convert {} to {}", nameOf(from), nameOf(output.type)));
  request.backend.requireSupport(kernelType(from));
  return output;
}

void requireRoom(const Call& call) {
  const auto [from, to] = std::pair(call.arrays[0].type(), call.outputs[0].type);
  if (!couldWrap(from, to)) return;
  const auto [lowest, highest] = rangeOf(call, call.arrays[0]);
  const auto [floor, ceiling] = rangeOf(to);
  // Beyond 2⁵³ the ends of the range are rounded, and only uint64 can lie above that of int64.
  const bool above = highest > ceiling || (from == DType::uint64 && highest >= 0x1p63);
  if (lowest < floor || above)
    throw InputError("{:.0f} does not fit that type; clip the values first", above ? highest : lowest);
}

Array converted(const Call& call) {
  const DType type = call.outputs[0].type;
  requireRoom(call);
  if (isPlainCopy(call.arrays[0].type(), type)) return call.backend.load(call.arrays[0], type, call.progress);
  if (type == DType::boolean) return Algebra(call).map(Binary::notEqual, call.arrays[0], 0.0);
  const bool fractions = kindOf(call.arrays[0].type()) == 'f' || type == DType::float16;
  const Array wide =
      call.backend.load(call.arrays[0], fractions ? DType::float64 : DType::int64, call.progress.quiet());
  const MutableArray output = call.allocateOutput();
  visitAnyType(type, [&]<class To>(To) {
    if constexpr (!isComplexElement<To>) {
      forEachRun(output, {wide}, {}, call.progress, [fractions](const Run& run) {
        for (std::int64_t index = 0; index < run.count; ++index) {
          *run.start<To>(0, index) = fractions ? convertedExactly<To>(*run.start<double>(1, index))
                                               : convertedExactly<To>(*run.start<std::int64_t>(1, index));
        }
      });
    }
  });
  return output;
}

struct Conversion : Recipe {
  DType type = DType::float64;

  void declare(Declaration& d) override {
    d.about("astype", "Convert the type", "Compute/Structure", "converted",
            "The values in another type. Fractions are cut towards zero.");
    d.alsoCalled({"cast", "precision"});
    declareType(d, type, true);
    d.pointwise();
  }
  Plan plan(const Request& request) override { return {describeConverted(request, type), converted}; }
};

const Family conversion(280, [](OperationRegistry& registry) { registry.add(operationOf<Conversion>()); });

}  // namespace

Array convertedOnHost(const Array& array, DType type) {
  const std::vector<Description> inputs{Tensor(array).description()};
  const Request request{inputs, backendNamed(hostDevice)};
  return converted({request, {array}, {describeConverted(request, type)}, {}});
}

}  // namespace td
