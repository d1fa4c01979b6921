#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>

#include "engine/base/memory.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/cpu/linalg/blas.h"
#include "engine/cpu/linalg/complete_pivoting.h"
#include "engine/cpu/linalg/small_batches.h"
#include "engine/cpu/linalg/staged.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

/// One matrix at a time, in the column-major scratch that LAPACK overwrites. Each function returns its
/// `info`.
template <class Element>
class Factorizer {
  using Real = RealOf<Element>;
  using Complex = std::complex<Real>;

 public:
  Factorizer(int rows, int columns)
      : rows_(rows),
        columns_(columns),
        shorter_(std::min(rows, columns)),
        scratch_(bytesFor<Element>(std::int64_t{rows} * columns)),
        work_(bytesFor<Element>(3 * std::int64_t{shorter_} * shorter_)),
        a_(scratch_.data<Element>()) {}

  int run(Factorization kind, const Element* input, std::byte* first, std::byte* second) {
    load(input);
    auto* matrix = reinterpret_cast<Element*>(first);
    switch (kind) {
      case Factorization::singularValues:
        return TD_LAPACK(Element, gesdd)(LAPACK_COL_MAJOR, 'N', rows_, columns_, a_, rows_,
                                         reinterpret_cast<Real*>(first), nullptr, 1, nullptr, 1);
      case Factorization::qr: return qr(matrix, reinterpret_cast<Element*>(second));
      case Factorization::cholesky:
        return stored(TD_LAPACK(Element, potrf)(LAPACK_COL_MAJOR, 'L', rows_, a_, rows_), matrix, columns_);
      case Factorization::eigh: {
        const auto routine = TD_ROUTINE(Element, LAPACKE, syevd, heevd);
        const int info = routine(LAPACK_COL_MAJOR, second ? 'V' : 'N', 'L', rows_, a_, rows_,
                                 reinterpret_cast<Real*>(first));
        return stored(info, reinterpret_cast<Element*>(second), second ? columns_ : 0);
      }
      case Factorization::eig:
        return eig(reinterpret_cast<Complex*>(first), reinterpret_cast<Complex*>(second));
      default: return lu(input, matrix, reinterpret_cast<int*>(second));
    }
  }

 private:
  void load(const Element* input) {
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t column = 0; column < columns_; ++column) a_[column * rows_ + row] = *input++;
    }
  }

  int stored(int info, Element* output, int columns) const {
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) *output++ = a_[column * rows_ + row];
    }
    return info;
  }

  int qr(Element* q, Element* r) {
    std::vector<Element> reflectors(shorter_);
    if (const int info =
            TD_LAPACK(Element, geqrf)(LAPACK_COL_MAJOR, rows_, columns_, a_, rows_, reflectors.data()))
      return info;
    for (std::int64_t row = 0; row < shorter_; ++row) {
      for (std::int64_t column = 0; column < columns_; ++column)
        *r++ = column < row ? 0 : a_[column * rows_ + row];
    }
    const auto formQ = TD_ROUTINE(Element, LAPACKE, orgqr, ungqr);
    return stored(formQ(LAPACK_COL_MAJOR, rows_, shorter_, shorter_, a_, rows_, reflectors.data()), q,
                  shorter_);
  }

  int lu(const Element* input, Element* factors, int* swaps) {
    int info = TD_LAPACK(Element, getrf)(LAPACK_COL_MAJOR, rows_, columns_, a_, rows_, swaps);
    // OpenBLAS passes over a subnormal pivot without a word, and LAPACK's own routine does not.
    bool sound = true;
    for (std::int64_t index = 0; index < shorter_; ++index)
      sound = sound && std::abs(a_[index * (rows_ + 1)]) > 2 * std::numeric_limits<Real>::min();
    if (!sound) {
      load(input);
      info = TD_LAPACK(Element, getrf2)(LAPACK_COL_MAJOR, rows_, columns_, a_, rows_, swaps);
    }
    for (int index = 0; index < shorter_; ++index) --swaps[index];
    return stored(std::min(info, 0), factors, columns_);  // With a zero pivot the factors are still complete.
  }

  int eig(Complex* values, Complex* vectors) {
    const std::int64_t side = rows_;
    const Buffer right(vectors ? bytesFor<Element>(side * side) : 0);
    const auto* found = right.data<Element>();
    const char job = vectors ? 'V' : 'N';
    int info = 0;
    if constexpr (isComplexElement<Element>) {
      info = TD_LAPACK(Element, geev)(LAPACK_COL_MAJOR, 'N', job, rows_, a_, rows_, values, nullptr, 1,
                                      right.data<Element>(), rows_);
    } else {
      std::vector<Real> parts(2 * side);
      info = TD_LAPACK(Element, geev)(LAPACK_COL_MAJOR, 'N', job, rows_, a_, rows_, parts.data(),
                                      parts.data() + side, nullptr, 1, right.data<Element>(), rows_);
      for (std::int64_t index = 0; index < side; ++index) values[index] = {parts[index], parts[side + index]};
    }
    for (std::int64_t column = 0; vectors && info == 0 && column < side; ++column) {
      for (std::int64_t row = 0; row < side; ++row) {
        const Element* at = found + column * side + row;
        vectors[row * side + column] = *at;
        // A real matrix's conjugate pair shares two columns: the real and the imaginary part of its first
        // vector.
        if constexpr (!isComplexElement<Element>) {
          if (values[column].imag() > 0) vectors[row * side + column] = {at[0], at[side]};
          if (values[column].imag() < 0) vectors[row * side + column] = {at[-side], -at[0]};
        }
      }
    }
    return info;
  }

  int rows_;
  int columns_;
  int shorter_;
  Buffer scratch_;
  Reservation work_;  // LAPACKE allocates it.
  Element* a_;
};

template <class Element>
bool factorizeInStages(Factorization kind, const Matrix<Element>& input, std::byte* first, std::byte* second,
                       const Progress& progress) {
  auto* values = reinterpret_cast<RealOf<Element>*>(first);
  const auto packed = [&](std::byte* start, std::int64_t rows) {
    return Matrix<Element>{reinterpret_cast<Element*>(start), rows, input.columns, input.columns, 1};
  };
  switch (kind) {
    case Factorization::singularValues: return Staged<Element>::svd(input, {}, values, {}, progress);
    case Factorization::eigh:
      return Staged<Element>::eigh(input, values, packed(second, input.rows), progress);
    case Factorization::qr:
      return Staged<Element>::qr(input, packed(first, input.rows), packed(second, input.columns), progress);
    default: return false;
  }
}

}  // namespace

std::optional<std::int64_t> CpuBackend::runFactorize(Factorization kind, const Array& input,
                                                     const std::vector<MutableArray>& outputs,
                                                     const Progress& progress) const {
  const std::int64_t rows = input.extent(1);
  const std::int64_t columns = input.extent(2);
  requireLapackSize(rows, columns,
                    std::max(rows * columns, 3 * std::min(rows, columns) * std::min(rows, columns)));
  if (suitsJacobi(input) && (kind == Factorization::eigh || kind == Factorization::singularValues)) {
    kind == Factorization::eigh
        ? jacobiEigh(input, outputs[0], outputs.size() == 2 ? &outputs[1] : nullptr, progress)
        : jacobiSvd(input, nullptr, outputs[0], nullptr, progress);
    return std::nullopt;
  }
  if (kind == Factorization::fullPivotLu) {
    fullPivotLu(input, outputs, progress);
    return std::nullopt;
  }
  const Progress stages = input.extent(0) == 1 ? progress : progress.quiet();
  std::mutex mutex;
  std::optional<std::int64_t> failure;
  visitFractional(input.type(), [&]<class Element>(Element) {
    const Loop loop{.coreRank = outputs[0].rank() - 1,
                    .work = 300 + rows * columns * std::min(rows, columns)};
    forEachRun(outputs[0], {input}, loop, progress, [&](const Run& run) {
      std::optional<Factorizer<Element>> factorizer;
      for (std::int64_t index = 0; index < run.count; ++index) {
        const Element* matrix = run.start<Element>(1, index);
        const std::int64_t entry = (matrix - input.data<Element>()) / (rows * columns);
        const auto partOf = [&](const MutableArray& output) {
          return output.data() + entry * output.stride(0) * sizeOf(output.type());
        };
        std::byte* first = partOf(outputs[0]);
        std::byte* second = outputs.size() > 1 ? partOf(outputs[1]) : nullptr;
        if (factorizeInStages(kind, matrixIn<Element>(run, 1, index, input), first, second, stages)) continue;
        if (!factorizer) factorizer.emplace(static_cast<int>(rows), static_cast<int>(columns));
        if (factorizer->run(kind, matrix, first, second) == 0) continue;
        const std::scoped_lock lock(mutex);
        failure = std::min(failure.value_or(entry), entry);
      }
    });
  });
  return failure;
}

void CpuBackend::runSolveTriangular(const Array& matrices, bool lower, bool unitDiagonal,
                                    const MutableArray& values, const Progress& progress) const {
  requireLapackSize(values.extent(-2), values.extent(-1),
                    values.extent(-2) * std::max(values.extent(-2), values.extent(-1)));
  const auto side = static_cast<int>(values.extent(-2));
  const auto count = static_cast<int>(values.extent(-1));
  visitFractional(values.type(), [&]<class Element>(Element) {
    const auto solve = TD_BLAS(Element, trsm);
    forEachRun(values, {matrices}, {.coreRank = 2, .work = 100 + std::int64_t{side} * side * count}, progress,
               [&](const Run& run) {
                 for (std::int64_t entry = 0; entry < run.count; ++entry) {
                   solve(CblasRowMajor, CblasLeft, lower ? CblasLower : CblasUpper, CblasNoTrans,
                         unitDiagonal ? CblasUnit : CblasNonUnit, side, count, blasFactor<Element>(1),
                         run.start<Element>(1, entry), side, run.start<Element>(0, entry), count);
                 }
               });
  });
}

}  // namespace td
