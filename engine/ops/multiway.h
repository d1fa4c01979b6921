#pragma once

#include "engine/ops/contraction.h"

namespace td {

/// Throws InputError unless the input has elements and at least two axes.
void requireMultiway(const Description& input);

Parameter iterationsParameter(std::int64_t fallback);
Parameter toleranceParameter();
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
/// The sum of the outer products of the factors' columns.
Array sumOfOuterProducts(const Algebra& algebra, const std::vector<Array>& factors);

}  // namespace td
