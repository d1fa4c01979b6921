#include <algorithm>
#include <cmath>

#include "engine/base/parallel_blocks.h"
#include "engine/ops/common/contraction.h"
#include "engine/ops/common/quantile_finder.h"
#include "engine/ops/reduce/reducing.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

struct Quantile : Reducing {
  bool isMedian;
  Value shares = 0.5;

  explicit Quantile(bool middle) : isMedian(middle) {}

  void declare(Declaration& d) override {
    d.hostOnly();
    if (isMedian)
      return declareReduction(d, "median", "Median", "median",
                              "The middle value, or the mean of the middle two.");
    d.parameter(shares, "q", "Share", "From 0 to 1. A list of them adds a first axis.")
        .oneOrSeveral(ParameterType::real);
    declareReduction(d, "quantile", "Quantile", "quantile",
                     "The value that this share of the elements lies below, linear between two.");
    d.alsoCalled({"percentile", "L90", "exceedance level"});
  }

  Plan plan(const Request& request) override {
    requireOrder(request.inputs[0].type);
    const bool listed = shares.is<Value::List>();
    const std::vector<double> all = listed ? shares.reals() : std::vector{shares.real()};
    if (std::ranges::any_of(all, [](double share) { return share < 0 || share > 1; }))
      throw InputError(concerning("q"), "must be from 0 to 1");
    Description output = describe(request.inputs[0], fractionalType(request.inputs[0].type), true);
    if (listed)
      output.axes.insert(output.axes.begin(),
                         Axis::withCoordinates(output.unusedAxisName("quantile"), all, {}));
    return {output, [=, this](const Call& call) {
              return call.backend.load(arrayOf(quantilesOf(call, all)).reshaped(call.outputs[0].shape()),
                                       call.outputs[0].type, {});
            }};
  }

  /// `table` is (count, columns).
  std::vector<double> bySorting(const Array& table, const std::vector<double>& all,
                                const Progress& progress) const {
    const auto length = static_cast<std::int64_t>(count);
    const std::int64_t columns = table.size() / length;
    const Array packed = packedCopy(table, DType::float64, progress.quiet());
    std::vector<double> found(all.size() * columns, std::nan(""));
    parallelForBlocks(columns, std::max<std::int64_t>((1 << 16) / length, 1), progress,
                      [&](std::int64_t first, std::int64_t some) {
                        std::vector<double> values;
                        for (std::int64_t column = first; column < first + some; ++column) {
                          values.clear();
                          for (std::int64_t row = 0; row < length; ++row)
                            values.push_back(packed.data<double>()[row * columns + column]);
                          const bool hasGaps =
                              std::erase_if(values, [](double value) { return std::isnan(value); }) > 0;
                          if (values.empty() || (hasGaps && !skipNan)) continue;
                          std::ranges::sort(values);
                          for (std::size_t index = 0; index < all.size(); ++index) {
                            const double place = all[index] * static_cast<double>(values.size() - 1);
                            const double below = values[static_cast<std::size_t>(place)];
                            const double above = values[static_cast<std::size_t>(std::ceil(place))];
                            found[index * columns + column] =
                                below == above ? below : std::lerp(below, above, place - std::floor(place));
                          }
                        }
                      });
    return found;
  }

  /// A file is read a few times for each share, and never held.
  std::vector<double> quantilesOf(const Call& call, const std::vector<double>& all) const {
    if (call.arrays[0].size() == 0) return {};
    const auto length = static_cast<std::int64_t>(count);
    const std::int64_t columns = call.arrays[0].size() / length;
    AxisList order = counting(call.arrays[0].rank());
    std::ranges::stable_sort(order, {}, [&](int axis) {
      return std::ranges::count(reduced, axis) > 0 ? -call.arrays[0].extent(axis) : 0;
    });
    const Array table = reduced.empty() ? call.arrays[0].withNewAxis(0) : call.arrays[0].permuted(order);
    if (!table.isInFile() && (all.size() > 1 || length < 1000)) return bySorting(table, all, call.progress);
    const auto pass = [&](const Progress& progress,
                          const std::function<void(const double*, std::int64_t rows)>& take) {
      const std::int64_t step = std::max<std::int64_t>((1 << 20) / (table.size() / table.extent(0)), 1);
      for (std::int64_t first = 0; first < table.extent(0); first += step) {
        const Array block = packedCopy(table.sliced(0, first, std::min(step, table.extent(0) - first)),
                                       DType::float64, progress.quiet());
        take(block.data<double>(), block.size() / columns);
        progress.report(static_cast<double>(first) / static_cast<double>(table.extent(0)));
      }
    };
    std::vector<std::int64_t> counts(columns);
    pass(call.progress.part(0, 0.2), [&](const double* values, std::int64_t rows) {
      for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t& present : counts) present += std::isnan(*values++) ? 0 : 1;
      }
    });
    for (std::int64_t& present : counts) present = skipNan || present == length ? present : 0;
    std::vector<double> found;
    Progress rest = call.progress.part(0.2, 1);
    for (const double share : all) {
      QuantileFinder finder(counts, share);
      do {
        pass(rest.part(0, 0.3), std::bind_front(&QuantileFinder::add, &finder));
        rest = rest.part(0.3, 1);
      } while (!finder.endPass());
      std::ranges::copy(finder.quantiles(), std::back_inserter(found));
    }
    return found;
  }
};

const Family quantiles(181, [](OperationRegistry& registry) {
  for (const bool middle : {true, false}) registry.add(operationOf<Quantile>(middle));
});

}  // namespace
}  // namespace td
