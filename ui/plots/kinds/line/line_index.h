#pragma once

#include "engine/base/memory.h"
#include "engine/views/samples.h"

namespace td {

/// The extremes of lines in buckets of rising size, so that those of any range take few steps to find.
class LineIndex {
 public:
  /// Reads all the samples of `rows` once.
  LineIndex(const Samples& samples, const std::vector<std::int64_t>& rows, const Progress& progress);

  /// The number of samples in each of the smallest buckets.
  std::int64_t bucketSize() const { return bucketSize_; }
  /// Of a range of those buckets, on the line that `rows` had at `line`.
  Extremes over(std::size_t line, Span buckets) const;

 private:
  std::int64_t bucketSize_;
  Reservation reservation_;
  std::vector<std::vector<std::vector<Extremes>>> levels_;  // By line, and then from fine to coarse.
};

}  // namespace td
