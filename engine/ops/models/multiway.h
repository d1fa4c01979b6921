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

void declareSeeds(Declaration& d, std::int64_t& starts, std::int64_t& seed);

/// Throws InputError unless the model recognizes its parts.
void requireParts(const Model& model, const Request& parts);
/// Whether those after the first all have this many axes.
bool restHaveRank(const std::vector<Description>& parts, int rank);
/// The plan for a model that is a contraction of its first parts.
Plan contractionOf(const Request& parts, const Contraction& contraction);

/// A model that is a contraction of its parts, of which the last ones each have an axis of the data.
class ProductModel : public Model {
 public:
  Plan rebuild(const Request& parts) override;
  /// The scores are the part that has the axis, times any weights.
  Scoring scoring(const Request& parts, int axis) override;

 private:
  virtual Contraction productOf(const Request& parts) const = 0;
};

/// Draws one element of an axis.
Arguments mapOf(const Description& data, int axis, const Value& element);
/// Draws every column of a factor.
Arguments loadingsAsLines(const Description& factor, const std::vector<Description>& outputs);

/// `explained`, `errors` and `converged`, which every fit reports, in the widest type of the device.
std::vector<Description> describeFitReport(const Request& request, const char* stepAxis);
std::vector<Array> fitReport(const Algebra& algebra, const std::vector<double>& errors, bool converged);
/// Whether the last error differs from the one before by no more than `tolerance` of itself, or is rounding.
bool hasSettled(const std::vector<double>& errors, double tolerance, double epsilon);

/// These two warn, where `iterating` has a tolerance or there were several starts.
void warnUnlessConverged(const Progress& progress, const Iterating& iterating, const Shape& rank,
                         bool converged);
void warnUnlessAgreed(const Progress& progress, std::int64_t rank, std::int64_t agreeing,
                      std::int64_t starts);

/// Throws InputError unless all of the falling singular `values` stand out from the rounding of `type`.
void requireRank(const Algebra& algebra, const Array& values, DType type);
/// The positions of `values`, from the largest down.
Array fallingOrder(const std::vector<double>& values);
/// With zeros for NaN.
Array withoutGaps(const Algebra& algebra, const Array& values);
/// A value or a row for each element of an axis of `data`, with NaN where that has only NaN. A zero would
/// read as a finding.
Array unlessUnseen(const Algebra& algebra, const Array& rows, const Array& data, int axis = 0);
/// The same for the one of a multiway model's `factors` that belongs to the samples. The others stay unit
/// vectors.
std::vector<Array> withoutUnseenSamples(const Call& call, std::vector<Array> factors);
/// The diagonal of the projection on the columns of a matrix: how much each row pulls on them.
Array leverageOf(const Algebra& algebra, const Array& matrix);
/// One axis as rows and all others as columns, as a batch of one.
Array unfolding(const Algebra& algebra, const Array& tensor, int axis);
/// Each axis but `except` times the matrix (new × old) for it.
Array modeProducts(const Algebra& algebra, const Array& tensor, const std::vector<Array>& matrices,
                   int except = -1);
/// The leading left singular vectors of one (1, m, n), as rows, by a few rounds of subspace iteration. They
/// are near enough to start from.
Array sketchedVectors(const Algebra& algebra, const Array& matrix, std::int64_t count);

}  // namespace td
