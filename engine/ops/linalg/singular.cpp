#include "engine/ops/linalg/singular.h"

#include <cmath>

#include "engine/device/fused_kernels.h"
#include "engine/ops/common/matrix_axes.h"

namespace td {
namespace {

void applySignConvention(const Algebra& algebra, const Svd& svd) {
  const std::int64_t paired = svd.s.extent(1);
  const Array phases = removePhases(algebra, svd.u).sliced(1, 0, paired);
  const MutableArray rows = svd.vh.sliced(1, 0, paired);
  algebra.backend.map(Binary::multiply, rows, phases.withNewAxis(-1), rows, algebra.quiet);
  removePhases(algebra, svd.vh.sliced(1, paired, svd.vh.extent(1) - paired).transposed());
}

std::vector<MutableArray> qrOf(const Algebra& algebra, const Array& matrices) {
  const Array packed = algebra.backend.loadPacked(matrices, matrices.type(), algebra.quiet);
  std::vector<MutableArray> factors = allocateFactors(algebra.backend, Factorization::qr, packed);
  if (algebra.backend.factorize(Factorization::qr, packed, factors, algebra.quiet))
    throw LinAlgError("the values overflowed; scale the input down");
  return factors;
}

Svd truncated(const Algebra& algebra, const Svd& svd, std::int64_t rank) {
  if (rank == svd.s.extent(1)) return svd;
  return {algebra.copy(svd.u.sliced(2, 0, rank)), algebra.copy(svd.s.sliced(1, 0, rank)),
          algebra.copy(svd.vh.sliced(1, 0, rank))};
}

/// The first components within the span of orthonormal `rows`, if they are those of `a` to rounding. `images`
/// is a·rowsᴴ.
std::optional<Svd> acceptedWithin(const Algebra& algebra, const Array& a, const Array& rows,
                                  const Array& images, std::int64_t rank) {
  Svd found = truncated(algebra, svdOf(algebra, images), rank);
  found.vh = algebra.product(found.vh, rows);
  const Array misfit = algebra.map(Binary::subtract, algebra.product(algebra.adjoint(found.u), a),
                                   algebra.map(Binary::multiply, found.vh, found.s.withNewAxis(-1)));
  const double rounding = 10 * std::sqrt(std::max(a.extent(1), a.extent(2))) * epsilonOf(a.type());
  const Array allowed = algebra.map(Binary::multiply, found.s.sliced(1, 0, 1), rounding);
  if (firstSet(algebra, algebra.map(Binary::less, allowed, algebra.norms(misfit)))) return std::nullopt;
  const Array overlap = algebra.map(Binary::subtract, algebra.product(found.vh, algebra.adjoint(found.vh)),
                                    algebra.identity({rank, rank}, a.type()));
  return algebra.norm(overlap) <= rounding * std::sqrt(a.extent(0)) ? std::optional(found) : std::nullopt;
}

/// Block Lanczos with full reorthogonalization. It gives up once its basis is so large that it would save
/// little.
std::optional<Svd> byKrylov(const Algebra& algebra, const Array& a, std::int64_t rank, std::int64_t block,
                            const Progress& progress) {
  const auto [batch, rows, columns] = std::tuple(a.extent(0), a.extent(1), a.extent(2));

  const std::int64_t mostBlocks = std::min(rows, columns) / 3 / block;
  const std::int64_t fewestBlocks = 2 + 2 * rank / block;
  if (mostBlocks < 2 * fewestBlocks) return std::nullopt;
  const MutableArray basis =
      algebra.backend.allocate({batch, mostBlocks * block, columns}, a.type()).transposed();
  const MutableArray images =
      algebra.backend.allocate({batch, mostBlocks * block, rows}, a.type()).transposed();
  const auto adjointTimes = [&](const Array& left, const Array& right) {
    return algebra.adjoint(algebra.product(algebra.adjoint(right), left));
  };

  Array next = algebra.gaussian({columns, block}, a.type(), 0).broadcastTo({batch, columns, block});
  for (std::int64_t count = 1, checkAt = fewestBlocks; count <= mostBlocks; ++count) {
    const Array known = basis.sliced(2, 0, (count - 1) * block);
    for (int pass = 0; pass < 2; ++pass) {
      next = orthonormalized(
          algebra, algebra.map(Binary::subtract, next, algebra.product(known, adjointTimes(known, next))));
    }
    const Array image = algebra.product(a, next);
    algebra.backend.copy(next, basis.sliced(2, known.extent(2), block), algebra.quiet);
    algebra.backend.copy(image, images.sliced(2, known.extent(2), block), algebra.quiet);
    next = adjointTimes(a, orthonormalized(algebra, image));
    progress.report(static_cast<double>(count) / static_cast<double>(mostBlocks));
    if (count != checkAt && count != mostBlocks) continue;
    checkAt += count / 2;

    if (auto found = acceptedWithin(algebra, a, algebra.adjoint(basis.sliced(2, 0, count * block)),
                                    images.sliced(2, 0, count * block), rank))
      return found;
  }
  return std::nullopt;
}

/// By a kernel of the device, if it has one.
std::optional<Svd> byLanczos(const Algebra& algebra, const Array& a, std::int64_t rank,
                             const Progress& progress) {
  const Backend& backend = algebra.backend;
  if (!backend.fused() || !backend.isHost()) return std::nullopt;
  const bool byColumns = a.stride(1) == 1;
  Array lines = backend.load(byColumns ? a.transposed() : a, a.type(), algebra.quiet);
  if (lines.stride(2) != 1) lines = algebra.copy(lines);
  const MutableArray rows = backend.allocate({a.extent(0), rank, lines.extent(2)}, a.type());
  if (!backend.fused()->leadingRows(lines, algebra.gaussian({2, lines.extent(2)}, a.type(), 0), rows,
                                    progress))
    return std::nullopt;
  std::optional<Svd> found =
      acceptedWithin(algebra, lines, rows, algebra.product(lines, algebra.adjoint(rows)), rank);
  if (!found || !byColumns) return found;
  Svd turned{algebra.copy(found->vh.transposed()), found->s, algebra.copy(found->u.transposed())};
  applySignConvention(algebra, turned);
  return turned;
}

}  // namespace

Array removePhases(const Algebra& algebra, const MutableArray& vectors) {
  Array phases = algebra.reduce(Reduction::leadingPhase, vectors.transposed());
  algebra.backend.map(Binary::multiplyConjugate, phases.withNewAxis(-2), vectors, vectors, algebra.quiet);
  return phases;
}

Svd svdOf(const Algebra& algebra, const Array& matrices, bool full, const Progress* progress) {
  const Backend& backend = algebra.backend;
  const auto [batch, rows, columns] = std::tuple(matrices.extent(0), matrices.extent(1), matrices.extent(2));
  const std::int64_t shorter = std::min(rows, columns);
  const DType type = matrices.type();
  Svd svd{backend.allocate({batch, rows, full ? rows : shorter}, type),
          backend.allocate({batch, shorter}, realType(type)),
          backend.allocate({batch, full ? columns : shorter, columns}, type)};
  const Array packed = backend.loadPacked(matrices, type, algebra.quiet);
  // An iteration on finite input may still overflow, and LAPACK would then never return.
  if (firstNonFinite(algebra, packed)) throw LinAlgError("the values overflowed; scale the input down");
  backend.svd(packed, svd.u, svd.s, svd.vh, progress ? *progress : algebra.quiet);
  applySignConvention(algebra, svd);
  return svd;
}

std::optional<Svd> fewComponents(const Algebra& algebra, const Array& matrices, std::int64_t rank,
                                 const Progress* progress) {
  // Narrow blocks need the smallest basis, but find a repeated value no more often than they are wide.
  constexpr std::int64_t narrow = 3;
  const Progress part = progress ? progress->part(0, 0.5) : algebra.quiet;
  const std::int64_t shorter = std::min(matrices.extent(1), matrices.extent(2));
  if (shorter < 12 * rank + 36 || matrices.extent(0) == 0) return std::nullopt;
  std::optional<Svd> found = byLanczos(algebra, matrices, rank, part);
  if (found) return found;
  found = byKrylov(algebra, matrices, rank, narrow, part);
  if (found && rank > narrow) {
    const Array values = found->s;
    const Array gaps = algebra.map(Binary::subtract, values.sliced(1, 0, rank - narrow),
                                   values.sliced(1, narrow - 1, rank - narrow));
    const Array alike =
        algebra.map(Binary::multiply, values.sliced(1, 0, 1), std::sqrt(epsilonOf(values.type())));
    if (firstSet(algebra, algebra.map(Binary::lessEqual, gaps, alike)))
      found = byKrylov(algebra, matrices, rank, rank + 1, part);
  }
  return found;
}

Svd leadingSvd(const Algebra& algebra, const Array& matrices, std::int64_t rank, const Progress* progress) {
  const std::optional<Svd> found = fewComponents(algebra, matrices, rank, progress);
  return found ? *found : truncated(algebra, svdOf(algebra, matrices, false, progress), rank);
}

Array narrowed(const Algebra& algebra, const Array& matrix) {
  const auto [rows, columns] = std::pair(matrix.extent(1), matrix.extent(2));
  const std::int64_t block = std::max(rows, (algebra.backend.blockScale() << 17) / rows);
  if (columns < 2 * rows) return matrix;
  Array triangle = matrix.sliced(2, 0, 0).transposed();
  for (std::int64_t first = 0; first < columns; first += block) {
    const Array next = matrix.sliced(2, first, std::min(block, columns - first)).transposed();
    const MutableArray stacked =
        algebra.backend.allocate({1, triangle.extent(1) + next.extent(1), rows}, matrix.type());
    algebra.backend.copy(triangle, stacked.sliced(1, 0, triangle.extent(1)), algebra.quiet);
    algebra.backend.copy(next, stacked.sliced(1, triangle.extent(1), next.extent(1)), algebra.quiet);
    triangle = qrOf(algebra, stacked)[1];
  }
  return triangle.transposed();
}

MutableArray orthonormalized(const Algebra& algebra, const Array& matrices) {
  return qrOf(algebra, matrices)[0];
}

MutableArray invertedValues(const Algebra& algebra, const Array& values, double cutoff) {
  const Array floor =
      algebra.map(Binary::multiply, algebra.reduce(Reduction::maximum, values), cutoff).withNewAxis(-1);
  return algebra.select(algebra.map(Binary::less, floor, values), algebra.map(Binary::power, values, -1.0),
                        0);
}

MutableArray conditionsOf(const Algebra& algebra, const Array& values) {
  const Array smallest = values.selected(-1, values.extent(-1) - 1);
  return algebra.select(algebra.map(Binary::notEqual, smallest, 0.0),
                        algebra.map(Binary::divide, values.selected(-1, 0), smallest), HUGE_VAL);
}

MutableArray pseudoInverse(const Algebra& algebra, const Array& matrices, double cutoff) {
  const Svd svd = svdOf(algebra, matrices);
  return algebra.product(algebra.map(Binary::multiply, algebra.adjoint(svd.vh),
                                     invertedValues(algebra, svd.s, cutoff).withNewAxis(-2)),
                         algebra.adjoint(svd.u));
}

}  // namespace td
