#pragma once

#include "engine/ops/common/algebra.h"

namespace td {

struct Svd {
  MutableArray u;
  MutableArray s;
  MutableArray vh;
};

/// Of finite (batch, m, n), with the sign convention applied.
Svd svdOf(const Algebra& algebra, const Array& matrices, bool full = false,
          const Progress* progress = nullptr);
/// Its first `rank` components, to rounding. Far cheaper where they are few.
Svd leadingSvd(const Algebra& algebra, const Array& matrices, std::int64_t rank,
               const Progress* progress = nullptr);
/// The same, or nothing where that would take as long as all of them.
std::optional<Svd> fewComponents(const Algebra& algebra, const Array& matrices, std::int64_t rank,
                                 const Progress* progress = nullptr);
/// A matrix with the singular values and left vectors of a wide (1, m, n), and few columns. It takes the QR
/// of a block at a time, and so little memory.
Array narrowed(const Algebra& algebra, const Array& matrix);
/// Q of the thin QR.
MutableArray orthonormalized(const Algebra& algebra, const Array& matrices);
/// 1/s for the values above `cutoff` times the first, and 0 for the rest.
MutableArray invertedValues(const Algebra& algebra, const Array& values, double cutoff);
MutableArray pseudoInverse(const Algebra& algebra, const Array& matrices, double cutoff);
/// From singular values. Infinite for a singular matrix.
MutableArray conditionsOf(const Algebra& algebra, const Array& values);

/// Turns each column so that its leading element is real and positive. Returns the phases that were taken
/// out.
Array removePhases(const Algebra& algebra, const MutableArray& vectors);

}  // namespace td
