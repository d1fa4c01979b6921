#pragma once

// Vectors of a matrix of two diagonals, from those of its halves. LAPACK does the same on one thread.

#include <span>

#include "engine/cpu/linalg/matrix.h"

namespace td {

/// The diagonal becomes the eigenvalues, which rise. The vectors' columns are contiguous, and `room` is
/// scratch for as many values.
template <class Real>
void solveTridiagonal(std::span<double> diagonal, const double* beside, const Matrix<Real>& vectors,
                      Real* room, const Progress& progress);

/// Of an upper one. The diagonal becomes the singular values, which fall.
template <class Real>
void solveBidiagonal(std::span<double> diagonal, const double* beside, const Matrix<Real>& u,
                     const Matrix<Real>& v, Real* room, const Progress& progress);

}  // namespace td
