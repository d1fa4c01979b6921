#include "engine/ops/common/reducer.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/base/parallel.h"
#include "engine/ops/common/contraction.h"
#include "engine/ops/common/matrix_axes.h"

namespace td {

Reducer::Reducer(const Call& call, Array input, AxisList axes, bool skipNan, double scale)
    : algebra(call),
      call_(call),
      input_(std::move(input)),
      axes_(std::move(axes)),
      skip_(skipNan && fractionalType(input_.type()) == kernelType(input_.type())),
      scale_(scale) {}

Array Reducer::operator()(Function function, DType from, DType to, double neutral, const Terms& terms,
                          const std::optional<Array>& beside) const {
  Shape shape = input_.shape();
  for (const int axis : axes_) shape[axis] = 1;
  const MutableArray output = algebra.backend.allocate(shape, to);
  const auto masked = [&](const Array& given, const Array& other) -> Array {
    Array block = algebra.backend.load(given, from, algebra.quiet);
    if (scale_ != 1) block = algebra.map(Binary::multiply, block, scale_);
    const Array values =
        algebra.backend.load(terms ? terms(block, other) : block, function ? to : from, algebra.quiet);
    return skip_ ? Array(algebra.select(algebra.map(Binary::equal, block, block), values, neutral)) : values;
  };
  reduce(function, masked, input_, beside.value_or(output).broadcastTo(input_.shape()), output,
         call_.progress);
  return output;
}

Array Reducer::counts(DType type) const {
  const auto present = [&](const Array& block, const Array&) {
    return algebra.map(Binary::equal, block, block);
  };
  if (skip_) return (*this)(Reduction::sum, type, realType(type), 0, present);
  double count = 1;
  for (const int axis : axes_) count *= static_cast<double>(input_.extent(axis));
  return algebra.filled({}, realType(type), count);
}

void Reducer::reduce(Function function, const Terms& terms, const Array& input, const Array& beside,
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
    return progress.report(std::min(1.0, (done_ += static_cast<double>(input.size())) /
                                             static_cast<double>(std::max<std::int64_t>(input_.size(), 1))));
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

/// Only the host looks, since a device would have to wait for it.
Array Reducer::withoutOverflow(const std::function<Array(const Reducer&)>& measure) const {
  Array result = measure(*this);
  if (!algebra.backend.isHost() || result.size() == 0 ||
      !firstNonFinite(algebra, result.reshaped({1, 1, result.size()})) ||
      !firstSet(algebra, algebra.map(Binary::equal, algebra.map(Unary::absolute, result), HUGE_VAL)))
    return result;
  const Array again =
      algebra.map(Binary::multiply, measure(Reducer(call_, input_, axes_, skip_, 0x1p-64)), 0x1p64);
  const MutableArray better = algebra.backend.allocate(result.shape(), result.type());
  algebra.backend.select(algebra.map(Unary::isFinite, result), result, again, better, algebra.quiet);
  return better;
}

Array Reducer::plainMean() const {
  const DType type = algebra.wide(fractionalType(input_.type()));
  return algebra.map(Binary::divide, (*this)(Reduction::sum, type, type, 0), counts(type));
}

Array Reducer::mean() const {
  return withoutOverflow(&Reducer::plainMean);
}

/// From the sum of the squares, which is exact for simple values, or from the norm, which is safe for any.
Array Reducer::plainSpread(std::optional<double> lost, bool byNorm) const {
  const DType type = algebra.wide(fractionalType(input_.type()));
  const auto terms = [&](const Array& block, const Array& centre) {
    const Array deviations = lost ? Array(algebra.map(Binary::subtract, block, centre)) : block;
    return byNorm ? deviations : Array(algebra.map(Unary::absoluteSquared, deviations));
  };
  const Array total = (*this)(byNorm ? Function() : Reduction::sum, type, realType(type), 0, terms,
                              lost ? std::optional(plainMean()) : std::nullopt);
  const Array freedom =
      algebra.map(Binary::maximum, algebra.map(Binary::subtract, counts(type), lost.value_or(0)), 0.0);
  return byNorm ? algebra.map(Binary::divide, total, algebra.map(Unary::sqrt, freedom))
                : algebra.map(Unary::sqrt, algebra.map(Binary::divide, total, freedom));
}

Array Reducer::spread(std::optional<double> lost) const {
  // The square of any narrower value fits in double precision.
  const bool roomy = realType(input_.type()) != DType::float64 && algebra.backend.supports(DType::float64);
  if (roomy || algebra.backend.isHost()) {
    Array result = plainSpread(lost, false);
    const auto isExtreme = [](double value) { return value < 1e-140 || std::isinf(value); };
    if (roomy || std::none_of(result.data<double>(), result.data<double>() + result.size(), isExtreme))
      return result;
  }
  return withoutOverflow([&](const Reducer& scaled) { return scaled.plainSpread(lost, true); });
}

}  // namespace td
