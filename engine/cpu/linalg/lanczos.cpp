// Leading singular vectors by the bidiagonalization of Golub and Kahan. Only one of its two bases is kept,
// and kept orthogonal (Simon and Zha, 2000), so that a step reads the matrix once.
#include <atomic>

#include "engine/cpu/cpu_fused_kernels.h"
#include "engine/cpu/linalg/divide_and_conquer.h"
#include "engine/cpu/linalg/shared_pass.h"
#include "engine/cpu/vector/column_passes.h"

namespace td {
namespace {

/// Mᴴ·U = V·B, where B has `diagonal` and, above it, `beside`. U follows the first `locked` columns of
/// `basis`, and stays orthogonal to them.
template <class Element>
class Bidiagonalization {
  using Real = RealOf<Element>;

 public:
  Bidiagonalization(const Matrix<Element>& matrix, const ColumnMajor<Element>& basis, std::int64_t locked,
                    const Element* start)
      : matrix_(matrix),
        basis_(basis),
        columns_(locked),
        pass_(matrix.rows),
        v_(matrix.columns),
        dots_(matrix.columns),
        overlaps_(basis.columns) {
    std::copy_n(start, matrix.rows, basis.at(0, locked));
    finishColumn();
  }

  bool hasRoom() const { return columns_ < basis_.columns; }

  /// An entry under `negligible` is taken for zero, after which no step may follow.
  void step(double negligible) {
    const Element* u = basis_.at(0, columns_ - 1);
    const Element* image = thereAndBack(matrix_, u, v_);
    const double length = diagonal.emplace_back(lengthOf(v_.data(), matrix_.columns));
    beside.push_back(0);
    if (!(length > negligible)) return;
    Element* next = basis_.at(0, columns_);
    std::copy_n(image, matrix_.rows, next);
    scaleBy<Element>(static_cast<Real>(1 / length), next, matrix_.rows);
    addMultiple<Element>(static_cast<Real>(-length), u, next, matrix_.rows);
    if (const double link = finishColumn(); link > negligible) beside.back() = link;
    scaleBy<Element>(static_cast<Real>(-beside.back() / length), v_.data(), matrix_.columns);
  }

  std::vector<double> diagonal;
  std::vector<double> beside;

 private:
  /// Adds matrixᴴ·with to `weights`, and returns matrix·weights, which lasts until the next call.
  const Element* thereAndBack(const Matrix<Element>& matrix, const Element* with,
                              std::vector<Element>& weights) {
    return pass_.run(matrix, false, [&](std::int64_t first, std::int64_t end, Element* sum) {
      columnPasses<Element>().thereAndBack(matrix.tile(0, first, matrix.rows, end - first), with,
                                           &dots_[first], 1, &weights[first], sum);
    });
  }

  /// Makes the next column orthogonal to those before, and of unit length. Returns the length that it had.
  double finishColumn() {
    const Matrix<Element> known = basis_.below(0, columns_);
    Element* column = basis_.at(0, columns_++);
    double length = lengthOf(column, known.rows);
    // Once is enough unless much is removed, and twice is always enough.
    for (int round = 0; round < 2 && known.columns > 0; ++round) {
      std::ranges::fill(overlaps_, Element());
      addMultiple<Element>(-1, thereAndBack(known, column, overlaps_), column, known.rows);
      const double before = std::exchange(length, lengthOf(column, known.rows));
      if (length > 0.7 * before) break;
    }
    if (length > 0) scaleBy<Element>(static_cast<Real>(1 / length), column, known.rows);
    return length;
  }

  Matrix<Element> matrix_;
  const ColumnMajor<Element>& basis_;
  std::int64_t columns_;
  SharedPass<Element> pass_;
  std::vector<Element> v_;  ///< The last column of V, times what the next step subtracts of it.
  std::vector<Element> dots_;
  std::vector<Element> overlaps_;
};

template <class Element>
class LeadingVectors {
 public:
  LeadingVectors(const Matrix<Element>& matrix, const Matrix<Element>& found, const Progress& progress)
      : matrix_(matrix),
        found_(found),
        progress_(progress),
        // Half as many steps as there are values cost as much as finding all of those.
        basis_(matrix.rows, std::min(matrix.rows, matrix.columns) / 2),
        rounding_(std::sqrt(std::max(matrix.rows, matrix.columns)) *
                  std::numeric_limits<RealOf<Element>>::epsilon()) {}

  bool converge(const Element* start) {
    const std::int64_t rank = found_.columns;
    Bidiagonalization<Element> run(matrix_, basis_, 0, start);
    double largest = 0;
    for (std::int64_t steps = 1, checkAt = rank + 4; run.hasRoom(); ++steps) {
      progress_.report(static_cast<double>(steps) / basis_.columns);
      run.step(rounding_ * largest);
      largest = std::max({run.diagonal.back(), run.beside.back(), largest});
      const double link = run.beside.back();
      if (!isOfOrdinaryScale<Element>(run.diagonal[0]) || !isOfOrdinaryScale<Element>(largest) ||
          (link == 0 && steps < rank))
        return false;
      if (steps < checkAt && link != 0 && run.hasRoom()) continue;

      const ColumnMajor<double> left(steps, steps);
      const ColumnMajor<double> right(steps, steps);
      values_ = run.diagonal;
      const Buffer room(bytesFor<double>(steps * steps));
      solveBidiagonal(values_, run.beside.data(), left.view(), right.view(), room.data<double>(), progress_);
      double misfit = 0;
      for (std::int64_t index = 0; index < rank; ++index)
        misfit = std::max(misfit, link * std::abs(*left.at(steps - 1, index)) / values_[0]);
      if (misfit <= rounding_) {
        const ColumnMajor<Element> weights(steps, rank);
        copyMatrix(right.below(0, rank), weights.view());
        multiply(basis_.below(0, steps), asItIs, weights.view(), asItIs, found_);
        return true;
      }
      // The digits come ever faster, and a check costs as much as several steps.
      const double toCome = 1 - std::log(misfit) / std::log(rounding_);
      checkAt = steps + 3 + static_cast<std::int64_t>(static_cast<double>(steps) * toCome * toCome * 0.7);
    }
    return false;
  }

  /// One start finds a repeated value once. From a second one, without the vectors found, a step multiplies
  /// the part along a missed vector by a known factor. As that part cannot pass 1, the factors bound it.
  bool missedNone(const Element* start) {
    const std::int64_t rank = found_.columns;
    const double last = values_[rank - 1];
    const double negligible = rounding_ * values_[0];
    const auto above =
        std::ranges::count_if(values_, [&](double value) { return value > last + 10 * negligible; });
    if (above == 0) return true;  // Another copy of the last value would change none of them.
    const double square = std::pow(0.9 * values_[above - 1] + 0.1 * last, 2);
    constexpr double chanceOfMissing = 1e-7;
    copyMatrix(found_, basis_.below(0, rank));
    Bidiagonalization<Element> run(matrix_, basis_, rank, start);
    double bound = std::sqrt(matrix_.rows);
    for (double link = 0, carried = 0; run.hasRoom() && bound > chanceOfMissing;) {
      progress_.check();
      run.step(negligible);
      const double length = run.diagonal.back();
      const double pivot = square - length * length - link * link - carried;
      if (pivot <= 0) return false;
      link = run.beside.back();
      const double ratio = length * link / pivot;
      carried = length * link * ratio;
      bound *= ratio;
    }
    return bound <= chanceOfMissing;
  }

 private:
  Matrix<Element> matrix_;
  Matrix<Element> found_;
  Progress progress_;
  ColumnMajor<Element> basis_;
  double rounding_;
  std::vector<double> values_;
};

}  // namespace

bool CpuFusedKernels::leadingRows(const Array& matrices, const Array& starts, const MutableArray& rows,
                                  const Progress& progress) const {
  requireLapackSize(matrices.extent(1), matrices.extent(2), std::max(matrices.extent(1), matrices.extent(2)));
  std::atomic<bool> succeeded = true;
  visitFractional(matrices.type(), [&]<class Element>(Element) {
    const Progress stages = matrices.extent(0) == 1 ? progress : progress.quiet();
    forEachRun(rows, {matrices}, {.coreRank = 2, .longestRun = 1}, progress.quiet(), [&](const Run& run) {
      for (std::int64_t entry = 0; entry < run.count && succeeded; ++entry) {
        // The rows of Vᴴ are the left vectors of the transpose.
        LeadingVectors<Element> search(matrixIn<Element>(run, 1, entry, matrices).transposed(),
                                       matrixIn<Element>(run, 0, entry, rows).transposed(), stages);
        const Element* start = starts.data<Element>();
        if (!search.converge(start) || !search.missedNone(start + starts.extent(1))) succeeded = false;
      }
    });
  });
  return succeeded;
}

}  // namespace td
