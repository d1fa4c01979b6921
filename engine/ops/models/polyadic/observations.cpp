#include "engine/ops/models/polyadic/observations.h"

#include <cmath>
#include <numeric>

#include "engine/base/parallel.h"
#include "engine/ops/common/matrix_axes.h"

namespace td {

std::vector<Array> asFactors(Loadings loadings) {
  for (Array& each : loadings) each = each.transposed();
  return loadings;
}

Observations::Observations(const Algebra& device, const Array& data)
    : device_(device),
      values_(device.backend.loadPacked(data, device.backend.widestReal(), device.quiet)),
      norm_(device.norm(values_)),
      count_(static_cast<double>(data.size())) {
  if (std::isnan(norm_)) {
    Array present = device.map(Binary::equal, values_, values_);
    values_ = device.select(present, values_, 0);
    norm_ = device.norm(values_);
    for (int axis = 0; axis < data.rank(); ++axis) {
      const Array first = present.sliced(axis, 0, 1);
      const Array differs = device.map(Binary::notEqual, present, first).reshaped({present.size()});
      if (!firstSet(device, device.reduce(Reduction::maximum, differs))) present = first;
    }
    present_ = device.backend.loadPacked(present, values_.type(), device.quiet);
    count_ *= std::pow(device.norm(*present_), 2) / static_cast<double>(present.size());
    if (count_ == 0) throw InputError("every element is missing");
  }
  if (!std::isfinite(norm_)) throw InputError("the input holds Inf; only NaN counts as missing");
}

Loadings Observations::sent(Loadings loadings) const {
  // Only those that are used need to cross, which happens as they are.
  if (values_.type() == DType::float64) return loadings;
  for (Array& each : loadings) each = device_.backend.load(each, values_.type(), device_.quiet);
  return loadings;
}

Array Observations::targets(MatchedProducts& products, const Loadings& loadings, int axis) const {
  const Array found = device_.backend.download(products(asFactors(sent(loadings)), axis), device_.quiet);
  return device_.onHost().map(Binary::divide, found.transposed(), arrayOf({norm_ > 0 ? norm_ : 1}));
}

Array Observations::grams(const Loadings& loadings, int axis) const {
  const Algebra host = device_.onHost();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only data with holes are asked.
  const Array& present = present_.value();
  const std::int64_t rank = loadings[0].extent(0);
  const MutableArray grams = allocateOnHost({present.extent(axis), rank, rank}, DType::float64);
  for (std::int64_t row = 0; row < rank; ++row) {
    Loadings pairs = loadings;
    for (int other = 0; other < present.rank(); ++other) {
      if (other == axis) continue;
      Array& pair = pairs[other];
      pair = host.map(Binary::multiply, pair.sliced(0, 0, row + 1), pair.sliced(0, row, 1));
      if (present.extent(other) == 1) pair = host.reduce(Reduction::sum, pair).withNewAxis(-1);
    }
    const Array sums =
        device_.backend.download(matchedProduct(device_, present, asFactors(sent(pairs)), axis), host.quiet);
    for (const int side : {1, 2})
      host.backend.copy(sums, grams.selected(side, row).sliced(1, 0, row + 1), host.quiet);
  }
  return grams;
}

MutableArray Observations::modelOf(const Loadings& given) const {
  const Loadings loadings = sent(given);
  // The last axis comes in as one matrix product with all the others.
  const int last = values_.rank() - 1;
  Contraction leading{{}, counting(values_.rank())};
  for (int axis = 0; axis < last; ++axis) leading.operands.push_back({last, axis});
  const Array rows = leading.run(device_, {loadings.begin(), loadings.end() - 1});
  return device_
      .product(device_.reshape(rows, {rows.size() / rows.extent(-1), rows.extent(-1)}),
               device_.map(Binary::multiply, loadings[last], norm_))
      .reshaped(withExtent(values_.shape(), 0, loadings[0].extent(1)));
}

MutableArray Observations::residuals(const Loadings& loadings, std::int64_t first) const {
  MutableArray difference = modelOf(loadings);
  const auto part = [&](const Array& whole) {
    return whole.broadcastTo(values_.shape()).sliced(0, first, difference.extent(0));
  };
  device_.backend.map(Binary::subtract, part(values_), difference, difference, device_.quiet);
  if (present_) device_.backend.map(Binary::multiply, difference, part(*present_), difference, device_.quiet);
  return difference;
}

double Observations::distance(const Loadings& loadings) const {
  const std::int64_t length = values_.extent(0);
  const bool onHost = device_.backend.isHost();
  // On the host each thread takes blocks that stay in its cache.
  const std::int64_t block =
      divideRoundingUp(device_.backend.blockScale() << (onHost ? 15 : 19), values_.size() / length);
  std::vector<double> parts(divideRoundingUp(length, block));
  const auto measure = [&](std::int64_t index) {
    Loadings part = loadings;
    part[0] = loadings[0].sliced(1, index * block, std::min(block, length - index * block));
    parts[index] = device_.norm(residuals(part, index * block));
  };
  if (onHost && std::ssize(parts) / 4 >= threadCount()) {
    parallelFor(std::ssize(parts), [&](std::int64_t index) { withoutHelpers([&] { measure(index); }); });
  } else {
    for (std::int64_t index = 0; index < std::ssize(parts); ++index) measure(index);
  }
  const double distance = std::accumulate(parts.begin(), parts.end(), 0.0,
                                          [](double all, double part) { return std::hypot(all, part); });
  return norm_ > 0 ? distance / norm_ : 0;
}

Array Observations::filledBy(const Loadings& loadings) const {
  if (!present_) return values_;
  MutableArray filled = modelOf(loadings);
  device_.backend.select(device_.map(Binary::equal, *present_, 0.0), filled, values_, filled, device_.quiet);
  return filled;
}

}  // namespace td
