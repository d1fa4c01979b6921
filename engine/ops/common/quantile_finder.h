#pragma once

#include <memory>
#include <vector>

#include "engine/base/memory.h"

namespace td {

/// An exact quantile of each column of a table that is too long to keep. It takes the rows several times, and
/// each time narrows every column down by one more byte of its values, until few enough are left to sort.
class QuantileFinder {
 public:
  /// For each column, how many of its values are not NaN.
  QuantileFinder(const std::vector<std::int64_t>& counts, double share);

  /// Rows one after another. Every pass must give the same ones.
  void add(const double* values, std::int64_t rows);
  /// Returns whether the quantiles are known; if not, the rows are needed again.
  bool endPass();
  /// NaN for a column that holds nothing else.
  const std::vector<double>& quantiles() const { return quantiles_; }

 private:
  /// The hunt for the value of one rank in one column.
  struct Search {
    std::int64_t rank;        ///< Among the candidates.
    std::int64_t candidates;  ///< 0 once the value is found.
    std::uint64_t prefix = 0;
    int knownBits = 0;
    int collected = 0;
  };

  std::uint64_t* slotsOf(std::size_t search) const;
  void narrow(Search& search, std::uint64_t* slots) const;

  std::int64_t slotsEach_;
  std::size_t sides_ = 1;          ///< Two if any quantile lies between two values.
  std::vector<double> fractions_;  ///< Of the way from the lower of those to the higher.
  /// For each search, a count for each value of the next byte, or the candidates themselves.
  std::unique_ptr<Buffer> slots_;
  std::vector<Search> searches_;
  std::vector<double> quantiles_;
};

}  // namespace td
