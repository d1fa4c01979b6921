#include "engine/cpu/linalg/eigen_kernels.h"

// Its vector code for complex division overflows, and matrices this small gain nothing from it.
#define EIGEN_DONT_VECTORIZE
#ifndef __clang__
// GCC 12 cannot see that a matrix with a largest size uses only the part that was filled.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/SVD>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

template <class Element>
using Small = Eigen::Matrix<Element, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor, largestSmallSide,
                            largestSmallSide>;
template <class Visitor>
void visitComplex(DType type, Visitor visitor) {
  type == DType::complex64 ? visitor(std::complex<float>{}) : visitor(std::complex<double>{});
}

template <class Element>
using Large = Eigen::Matrix<Element, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

}  // namespace

void smallSvd(const Array& input, const MutableArray& u, const MutableArray& s, const MutableArray& vh,
              const Progress& progress) {
  const std::int64_t side = input.extent(1);
  visitComplex(input.type(), [&]<class Element>(Element) {
    using View = Eigen::Map<Small<Element>>;
    forEachRun(u, {input, s, vh}, {.coreRank = 2, .work = 500}, progress, [&](const Run& run) {
      for (std::int64_t entry = 0; entry < run.count; ++entry) {
        const Eigen::JacobiSVD<Small<Element>, Eigen::NoQRPreconditioner> solver(
            View(run.start<Element>(1, entry), side, side), Eigen::ComputeFullU | Eigen::ComputeFullV);
        View(run.start<Element>(0, entry), side, side) = solver.matrixU();
        std::copy_n(solver.singularValues().data(), side, run.start<RealOf<Element>>(2, entry));
        View(run.start<Element>(3, entry), side, side) = solver.matrixV().adjoint();
      }
    });
  });
}

void smallEigh(const Array& input, const MutableArray& values, const MutableArray& vectors,
               const Progress& progress) {
  const std::int64_t side = input.extent(1);
  visitComplex(input.type(), [&]<class Element>(Element) {
    using View = Eigen::Map<Small<Element>>;
    forEachRun(vectors, {input, values}, {.coreRank = 2, .work = 500}, progress, [&](const Run& run) {
      for (std::int64_t entry = 0; entry < run.count; ++entry) {
        const Eigen::SelfAdjointEigenSolver<Small<Element>> solver(
            Small<Element>(View(run.start<Element>(1, entry), side, side)));
        if (solver.info() != Eigen::Success) {
          throw LinAlgError("no convergence for matrix {} of the batch",
                            (run.start<Element>(1, entry) - input.data<Element>()) / (side * side));
        }
        View(run.start<Element>(0, entry), side, side) = solver.eigenvectors();
        std::copy_n(solver.eigenvalues().data(), side, run.start<RealOf<Element>>(2, entry));
      }
    });
  });
}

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
                   const Eigen::FullPivLU<Large<Element>> solver(
                       Eigen::Map<Large<Element>>(run.start<Element>(1, entry), rows, columns));
                   std::copy_n(solver.matrixLU().data(), rows * columns, run.start<Element>(0, entry));
                   for (int row = 0; row < rows; ++row) rowOrder[solver.permutationP().indices()[row]] = row;
                   std::copy_n(solver.permutationQ().indices().data(), columns, columnOrder);
                 }
               });
  });
}

}  // namespace td
