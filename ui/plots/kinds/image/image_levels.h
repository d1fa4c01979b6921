#pragma once

#include "engine/base/memory.h"
#include "engine/views/samples.h"

namespace td {

/// Which of several samples stands for them all.
struct Pick {
  enum class Rule {
    highest,
    farthest,  ///< From `centre`, so that dark specks survive as well as bright ones.
    first,     ///< For a phase, whose extremes are always ±π.
  };
  Rule rule = Rule::highest;
  double centre = 0;

  double from(const Extremes& ends) const {
    if (ends.empty()) return gap;
    return rule == Rule::farthest && centre - ends.low > ends.high - centre ? ends.low : ends.high;
  }
};

/// An image at several sizes, in each of which a cell holds the pick of the samples that it covers.
class ImageLevels {
 public:
  /// Reads all the samples once. It holds on to `samples`.
  ImageLevels(const Samples& samples, Pick pick, const Progress& progress);

  const Extremes& extremes() const { return extremes_; }

  /// Fills a row of cells for each of `rows`, with one for each of `columns`, from the smallest level that is
  /// fine enough. Both are rising ranges of samples. Rows that are equal come once, with their number.
  using RowVisitor = std::function<void(std::int64_t first, std::int64_t count, std::span<const double>)>;
  void reduce(std::vector<Span> rows, std::vector<Span> columns, const Progress& progress,
              const RowVisitor& visit) const;

  /// The same from the samples alone.
  static void reduce(const Samples& samples, Pick pick, const std::vector<Span>& rows,
                     const std::vector<Span>& columns, const Progress& progress, const RowVisitor& visit);

 private:
  struct Level {
    Level(std::int64_t down, std::int64_t across, const Samples& samples);

    std::int64_t rowsPerCell;
    std::int64_t columnsPerCell;
    std::int64_t height;
    std::int64_t width;
    Buffer cells;
  };

  void addLevel(std::int64_t down, std::int64_t across, const Progress& progress);

  const Samples& samples_;
  Pick pick_;
  Extremes extremes_;
  std::vector<std::unique_ptr<const Level>> levels_;  ///< From fine to coarse.
};

}  // namespace td
