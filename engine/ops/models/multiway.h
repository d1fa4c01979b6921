#pragma once

#include "engine/operation/declaration.h"
#include "engine/ops/common/contraction.h"

namespace td {

/// Throws unless the input has elements and at least two axes, and the device can factorize.
void requireMultiway(const Request& request);

/// When an iterative fit ends.
struct Iterating {
  std::int64_t mostIterations;
  double tolerance = 1e-8;

  void declareIterations(Declaration& d);
};

/// Throws InputError unless the model recognizes its parts.
void requireParts(const Model& model, const Request& parts);
/// Whether those after the first all have this many axes.
bool restHaveRank(const std::vector<Description>& parts, int rank);
/// The plan for a model that is a contraction of its first parts.
Plan contractionOf(const Request& parts, const Contraction& contraction);
/// Draws every column of a factor.
Arguments loadingsAsLines(const Description& factor, const std::vector<Description>& outputs);

/// `explained`, `errors` and `converged`, which every fit reports, in the widest type of the device.
std::vector<Description> describeFitReport(const Request& request, const char* stepAxis);
std::vector<Array> fitReport(const Algebra& algebra, const std::vector<double>& errors, bool converged);
/// Whether the last error differs from the one before by no more than `tolerance` of itself, or is rounding.
bool hasSettled(const std::vector<double>& errors, double tolerance, double epsilon);

/// One axis as rows and all others as columns, as a batch of one.
Array unfolding(const Algebra& algebra, const Array& tensor, int axis);
/// Each axis but `except` times the matrix (new × old) for it.
Array modeProducts(const Algebra& algebra, const Array& tensor, const std::vector<Array>& matrices,
                   int except = -1);
/// The leading left singular vectors of one (1, m, n), as rows, by a few rounds of subspace iteration. They
/// are near enough to start from.
Array sketchedVectors(const Algebra& algebra, const Array& matrix, std::int64_t count);
/// Overwrites packed `sides` (batch, n, k) with their solutions for the (batch, n, n) plus `ridge` on each
/// diagonal. False if one of those is not positive definite.
bool solvePositive(const Algebra& algebra, const Array& matrices, double ridge, const MutableArray& sides);

}  // namespace td
