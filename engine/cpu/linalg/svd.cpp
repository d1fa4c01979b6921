#include <algorithm>
#include <limits>
#include <optional>

#include "engine/base/memory.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/cpu/linalg/blas.h"
#include "engine/cpu/linalg/small_batches.h"
#include "engine/cpu/linalg/staged.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

/// LAPACK is column-major, so it sees the transpose of a packed matrix. Its U is then our Vh and its Vᵀ our
/// U, both already row-major, and nothing needs transposing.
template <class Element>
class SvdSolver {
  using Real = RealOf<Element>;

 public:
  SvdSolver(int rows, int columns, int uColumns)
      : rows_(rows),
        columns_(columns),
        uColumns_(uColumns),
        shorter_(std::min(rows, columns)),
        matrix_(bytesFor<Element>(std::int64_t{columns} * rows)),
        integers_(bytesFor<int>(8 * shorter_)),
        reals_(isComplexElement<Element> ? bytesFor<Real>(realWorkSize()) : 0) {}

  bool solve(bool full, const Element* input, Element* u, Real* s, Element* vh) const {
    const char job = full ? 'A' : 'S';
    auto* matrix = matrix_.data<Element>();
    const auto divideAndConquer = [&](Element* work, int size, auto... reals) {
      return TD_LAPACK(Element, gesdd_work)(LAPACK_COL_MAJOR, job, columns_, rows_, matrix, columns_, s, vh,
                                            columns_, u, uColumns_, work, size, reals...,
                                            integers_.data<int>());
    };
    const auto iterate = [&](Element* work, int size, auto... reals) {
      return TD_LAPACK(Element, gesvd_work)(LAPACK_COL_MAJOR, job, job, columns_, rows_, matrix, columns_, s,
                                            vh, columns_, u, uColumns_, work, size, reals...);
    };
    // QR iteration is slower, but converges for the rare matrices on which the first fails.
    return attempt(input, divideAndConquer) || attempt(input, iterate);
  }

 private:
  std::int64_t realWorkSize() const {
    return shorter_ *
           std::max(5 * shorter_ + 7, 2 * std::int64_t{std::max(rows_, columns_)} + 2 * shorter_ + 1);
  }

  template <class Routine>
  bool attempt(const Element* input, Routine routine) const {
    const auto call = [&](Element* work, int size) {
      if constexpr (isComplexElement<Element>) {
        return routine(work, size, reals_.data<Real>());
      } else {
        return routine(work, size);
      }
    };
    std::copy_n(input, std::int64_t{rows_} * columns_, matrix_.data<Element>());
    Element wanted = 0;
    call(&wanted, -1);
    // The size comes back as a floating-point number, which single precision may have rounded down.
    const auto size = static_cast<int>(
        std::min<double>(std::real(wanted) * (1 + 1e-6) + 1, std::numeric_limits<int>::max()));
    const Buffer work(bytesFor<Element>(size));
    return call(work.data<Element>(), size) == 0;
  }

  int rows_;
  int columns_;
  int uColumns_;
  std::int64_t shorter_;
  Buffer matrix_;
  Buffer integers_;
  Buffer reals_;
};

}  // namespace

void CpuBackend::runSvd(const Array& input, const MutableArray& u, const MutableArray& s,
                        const MutableArray& vh, const Progress& progress) const {
  const std::int64_t rows = input.extent(1);
  const std::int64_t columns = input.extent(2);
  const std::int64_t shorter = std::min(rows, columns);
  const std::int64_t largestArray =
      std::max({rows * columns, rows * u.extent(2), vh.extent(1) * columns, 5 * shorter * (shorter + 2)});
  requireLapackSize(rows, columns, largestArray);
  const bool full = u.extent(2) != shorter || vh.extent(1) != shorter;
  if (suitsJacobi(input)) return jacobiSvd(input, &u, s, &vh, progress);
  const Progress stages = input.extent(0) == 1 ? progress : progress.quiet();
  visitFractional(input.type(), [&]<class Element>(Element) {
    // Even a tiny matrix costs LAPACK a few microseconds.
    const Loop loop{.coreRank = 2, .work = 1000 + rows * columns * shorter};
    forEachRun(u, {input, s, vh}, loop, progress, [&](const Run& run) {
      std::optional<SvdSolver<Element>> solver;
      for (std::int64_t entry = 0; entry < run.count; ++entry) {
        const Element* matrix = run.start<Element>(1, entry);
        auto* values = run.start<RealOf<Element>>(2, entry);
        if (Staged<Element>::svd(matrixIn<Element>(run, 1, entry, input), matrixIn<Element>(run, 0, entry, u),
                                 values, matrixIn<Element>(run, 3, entry, vh), stages)) {
          continue;
        }
        if (!solver)
          solver.emplace(static_cast<int>(rows), static_cast<int>(columns), static_cast<int>(u.extent(2)));
        if (!solver->solve(full, matrix, run.start<Element>(0, entry), values,
                           run.start<Element>(3, entry))) {
          throw LinAlgError("no convergence for matrix {} of the batch",
                            (matrix - input.data<Element>()) / (rows * columns));
        }
      }
    });
  });
}

}  // namespace td
