#pragma once

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// Whether the matrices of a (batch, m, n) are small enough for the two functions below.
bool suitsJacobi(const Array& matrices);

/// As the Backend's, by Jacobi rotations of one matrix in each vector lane. Null factors are left out.
void jacobiEigh(const Array& input, const MutableArray& values, const MutableArray* vectors,
                const Progress& progress);
void jacobiSvd(const Array& input, const MutableArray* u, const MutableArray& s, const MutableArray* vh,
               const Progress& progress);

}  // namespace td
