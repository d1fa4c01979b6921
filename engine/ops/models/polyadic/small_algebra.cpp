#include "engine/ops/models/polyadic/small_algebra.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace td {
namespace {

std::span<double> packedRow(const MutableArray& rows, std::int64_t row) {
  return {rows.data<double>() + row * rows.extent(-1), static_cast<std::size_t>(rows.extent(-1))};
}

void scaleRow(std::span<double> row, double factor) {
  for (double& each : row) each *= factor;
}

}  // namespace

bool solvePositive(const Array& matrices, double ridge, const MutableArray& sides) {
  const std::int64_t side = matrices.extent(1);
  std::vector<double> lower(side * side);  // Cholesky's factor.
  for (std::int64_t entry = 0; entry < matrices.extent(0); ++entry) {
    const auto eliminate = [&](std::int64_t row, std::int64_t other, double share) {
      const std::span<double> own = packedRow(sides, entry * side + row);
      std::ranges::transform(own, packedRow(sides, entry * side + other), own.begin(),
                             [share](double value, double known) { return value - share * known; });
    };
    for (std::int64_t row = 0; row < side; ++row) {
      const double* given = matrices.data<double>() + entry * matrices.stride(0) + row * matrices.stride(1);
      double* own = &lower[row * side];
      for (std::int64_t column = 0; column < row; ++column) {
        const double* above = &lower[column * side];
        own[column] =
            (given[column * matrices.stride(2)] - std::inner_product(own, own + column, above, 0.0)) /
            above[column];
        eliminate(row, column, own[column]);
      }
      own[row] =
          std::sqrt(given[row * matrices.stride(2)] + ridge - std::inner_product(own, own + row, own, 0.0));
      if (!(own[row] > 0)) return false;
      scaleRow(packedRow(sides, entry * side + row), 1 / own[row]);
    }
    for (std::int64_t row = side - 1; row >= 0; --row) {
      for (std::int64_t below = row + 1; below < side; ++below)
        eliminate(row, below, lower[below * side + row]);
      scaleRow(packedRow(sides, entry * side + row), 1 / lower[row * side + row]);
    }
  }
  return true;
}

void moveLengths(const MutableArray& from, const MutableArray& to) {
  for (std::int64_t row = 0; row < from.extent(0); ++row) {
    const std::span<double> own = packedRow(from, row);
    const double length = std::sqrt(std::transform_reduce(own.begin(), own.end(), own.begin(), 0.0));
    scaleRow(packedRow(to, row), length);
    length > 0 ? scaleRow(own, 1 / length) : void(std::ranges::fill(own, 1 / std::sqrt(own.size())));
  }
}

}  // namespace td
