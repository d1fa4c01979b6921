#pragma once

// LU with complete pivoting, which cuSOLVER lacks.

#include "plugins/cuda/kernels/elements.h"

namespace td::cuda {

template <class Element>
TD_ANYWHERE void exchange(void* start, std::int64_t one, std::int64_t other) {
  const auto kept = load<Element>(start, one);
  store(start, one, load<Element>(start, other));
  store(start, other, kept);
}

/// One matrix of the batch.
template <class Element>
struct Elimination {
  const Eliminate& kernel;
  std::int64_t entry;

  TD_ANYWHERE std::int64_t placeOf(std::int64_t row, std::int64_t column) const {
    return (entry * kernel.rows + row) * kernel.columns + column;
  }
  TD_ANYWHERE Element at(std::int64_t row, std::int64_t column) const {
    return load<Element>(kernel.matrices, placeOf(row, column));
  }

  /// The rows, and then the columns.
  TD_ANYWHERE void number(std::int64_t line) const {
    const std::int64_t column = line - kernel.rows;
    column < 0
        ? store(kernel.rowOrders, entry * kernel.rows + line, static_cast<std::int32_t>(line))
        : store(kernel.columnOrders, entry * kernel.columns + column, static_cast<std::int32_t>(column));
  }

  TD_ANYWHERE void search(std::int64_t column) const {
    const std::int64_t step = kernel.step;
    if (column < step) return;
    std::int64_t best = step;
    PartOf<Element> largest = 0;
    for (std::int64_t row = step; row < kernel.rows; ++row) {
      Element value = at(row, column);
      if (step > 0) {
        value -= at(row, step - 1) * at(step - 1, column);
        store(kernel.matrices, placeOf(row, column), value);
      }
      if (const auto size = math::abs(value); size > largest) {
        largest = size;
        best = row;
      }
    }
    store(kernel.largestRows, entry * kernel.columns + column, best);
  }

  TD_ANYWHERE void choose() const {
    std::int64_t bestRow = kernel.step;
    std::int64_t bestColumn = kernel.step;
    PartOf<Element> largest = 0;
    for (std::int64_t column = kernel.step; column < kernel.columns; ++column) {
      const auto row = load<std::int64_t>(kernel.largestRows, entry * kernel.columns + column);
      if (const auto size = math::abs(at(row, column)); size > largest) {
        largest = size;
        bestRow = row;
        bestColumn = column;
      }
    }
    store(kernel.choices, 2 * entry, bestRow);
    store(kernel.choices, 2 * entry + 1, bestColumn);
    store(kernel.pivots, entry, at(bestRow, bestColumn));
    exchange<std::int32_t>(kernel.rowOrders, entry * kernel.rows + kernel.step,
                           entry * kernel.rows + bestRow);
    exchange<std::int32_t>(kernel.columnOrders, entry * kernel.columns + kernel.step,
                           entry * kernel.columns + bestColumn);
  }

  TD_ANYWHERE void swapRows(std::int64_t column) const {
    const auto chosen = load<std::int64_t>(kernel.choices, 2 * entry);
    exchange<Element>(kernel.matrices, placeOf(kernel.step, column), placeOf(chosen, column));
  }

  TD_ANYWHERE void swapColumns(std::int64_t row) const {
    const auto chosen = load<std::int64_t>(kernel.choices, 2 * entry + 1);
    exchange<Element>(kernel.matrices, placeOf(row, kernel.step), placeOf(row, chosen));
    // Where the pivot is zero, so is all that is left.
    const auto pivot = load<Element>(kernel.pivots, entry);
    if (row > kernel.step && pivot != Element())
      store(kernel.matrices, placeOf(row, kernel.step), at(row, kernel.step) / pivot);
  }
};

template <class Element>
TD_ANYWHERE void apply(const Eliminate& kernel, std::int64_t index) {
  using Matrix = Elimination<Element>;
  const std::int64_t lines = kernel.rows + kernel.columns;
  switch (kernel.phase) {
    case Eliminate::Phase::number: return Matrix{kernel, index / lines}.number(index % lines);
    case Eliminate::Phase::search:
      return Matrix{kernel, index / kernel.columns}.search(index % kernel.columns);
    case Eliminate::Phase::choose: return Matrix{kernel, index}.choose();
    case Eliminate::Phase::swapRows:
      return Matrix{kernel, index / kernel.columns}.swapRows(index % kernel.columns);
    case Eliminate::Phase::swapColumns:
      return Matrix{kernel, index / kernel.rows}.swapColumns(index % kernel.rows);
  }
}

}  // namespace td::cuda
