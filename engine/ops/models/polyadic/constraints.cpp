#include "engine/ops/models/polyadic/constraints.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "engine/base/memory.h"

namespace td {
namespace {

/// The best rising fit that is not negative, by pooling adjacent violators, as points are added one by one.
class RisingFit {
 public:
  void add(double value, double weight) {
    Pool pool{weight * value, weight, 1, 0};
    for (; !pools_.empty() && pools_.back().level() >= pool.level(); pools_.pop_back()) {
      pool.sum += pools_.back().sum;
      pool.weight += pools_.back().weight;
      pool.count += pools_.back().count;
    }
    pool.gain = gain() + pool.level() * pool.sum;
    pools_.push_back(pool);
  }

  /// By how much its weighted sum of squared misfits is below that of zeros.
  double gain() const { return pools_.empty() ? 0 : pools_.back().gain; }

  template <class Iterator>
  void writeTo(Iterator place) const {
    for (const Pool& pool : pools_) place = std::fill_n(place, pool.count, pool.level());
  }

 private:
  struct Pool {
    double sum;
    double weight;
    std::int64_t count;
    double gain;  ///< Of this pool and those before it.

    double level() const { return std::max(sum / weight, 0.0); }
  };
  std::vector<Pool> pools_;
};

/// Stout's method: a rising fit from each end, which meet where they gain most.
void makeUnimodal(std::span<double> values, const double* weights, std::int64_t weightStride) {
  const auto count = std::ssize(values);
  const auto fromEnd = [&](bool reversed, std::int64_t length, std::vector<double>& gains) {
    RisingFit fit;
    for (std::int64_t taken = 1; taken <= length; ++taken) {
      const std::int64_t index = reversed ? count - taken : taken - 1;
      fit.add(values[index], std::max(weights[index * weightStride], 1e-100));
      gains[reversed ? index : taken] += fit.gain();
    }
    return fit;
  };
  std::vector<double> gains(count + 1);
  for (const bool reversed : {false, true}) fromEnd(reversed, count, gains);
  const auto turn = std::ranges::max_element(gains) - gains.begin();
  fromEnd(false, turn, gains).writeTo(values.begin());
  fromEnd(true, count - turn, gains).writeTo(values.rbegin());
}

/// The best row `row` without a constraint, with the others as they are. The stride is a constant, so that
/// both forms become vector code.
template <int gramStride>
void freeRow(const Array& grams, const Array& targets, const Array& values, std::int64_t row,
             std::span<double> free) {
  const std::int64_t count = std::ssize(free);
  const double* line = grams.data<double>() + row * grams.stride(0);
  std::copy_n(targets.data<double>() + row * count, count, free.begin());
  for (std::int64_t other = 0; other < values.extent(0); ++other) {
    if (other == row) continue;
    const double* gram = line + other * grams.extent(2);
    const double* loading = values.data<double>() + other * count;
    for (std::int64_t index = 0; index < count; ++index)
      free[index] -= gram[index * gramStride] * loading[index];
  }
  const double* own = line + row * grams.extent(2);
  // Where nothing is observed, the weight and the sum are both zero.
  for (std::int64_t index = 0; index < count; ++index) free[index] /= own[index * gramStride] + 1e-300;
}

}  // namespace

void descend(Constraint constraint, const Array& grams, const Array& targets, const MutableArray& values,
             std::int64_t sweeps, const Progress& progress) {
  const auto [rank, count] = std::pair(values.extent(0), values.extent(1));
  const bool shared = grams.extent(2) == 1;
  const Buffer room(bytesFor<double>(count));
  const std::span free(room.data<double>(), count);
  double firstChange = 0;
  for (std::int64_t sweep = 0; sweep < sweeps; ++sweep) {
    progress.check();
    double change = 0;
    for (std::int64_t row = 0; row < rank; ++row) {
      (shared ? freeRow<0> : freeRow<1>)(grams, targets, values, row, free);
      if (constraint == Constraint::unimodal)
        makeUnimodal(free, grams.data<double>() + row * (rank + 1) * grams.extent(2), shared ? 0 : 1);
      double* loading = values.data<double>() + row * count;
      for (std::int64_t index = 0; index < count; ++index) {
        const double next = std::max(free[index], 0.0);
        change += std::abs(next - loading[index]);
        loading[index] = next;
      }
    }
    if (sweep == 0) firstChange = change;
    if (change <= 1e-3 * firstChange) break;
  }
}

}  // namespace td
