#include "engine/cpu/linalg/complete_pivoting.h"

// Its vector code for complex division overflows.
#define EIGEN_DONT_VECTORIZE
#include <Eigen/LU>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

template <class Element>
using RowMajor = Eigen::Matrix<Element, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

}  // namespace

void fullPivotLu(const Array& input, const std::vector<MutableArray>& outputs, const Progress& progress) {
  const auto [rows, columns] = std::pair(input.extent(1), input.extent(2));
  visitFractional(input.type(), [&]<class Element>(Element) {
    const Loop loop{.coreRank = 2, .work = 100 + rows * columns * std::min(rows, columns)};
    forEachRun(outputs[0], {input, outputs[1], outputs[2]}, loop, progress,
               [&, rows = rows, columns = columns](const Run& run) {
                 const Reservation copy(bytesFor<Element>(rows * columns));
                 for (std::int64_t entry = 0; entry < run.count; ++entry) {
                   auto* rowOrder = run.start<std::int32_t>(2, entry);
                   auto* columnOrder = run.start<std::int32_t>(3, entry);
                   std::iota(rowOrder, rowOrder + rows, 0);
                   std::iota(columnOrder, columnOrder + columns, 0);
                   if (rows * columns == 0) continue;
                   const Eigen::FullPivLU<RowMajor<Element>> solver(
                       Eigen::Map<RowMajor<Element>>(run.start<Element>(1, entry), rows, columns));
                   std::copy_n(solver.matrixLU().data(), rows * columns, run.start<Element>(0, entry));
                   for (int row = 0; row < rows; ++row) rowOrder[solver.permutationP().indices()[row]] = row;
                   std::copy_n(solver.permutationQ().indices().data(), columns, columnOrder);
                 }
               });
  });
}

}  // namespace td
