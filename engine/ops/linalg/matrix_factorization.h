#pragma once

#include "engine/ops/common/matrix_axes.h"

namespace td {

/// What the factorizations of a batch of matrices have in common. Each part has the batch axes first.
class MatrixFactorization : public Model {
 public:
  Value::List matrixAxes(const Description& /*data*/) const override {
    return axes.value_or(Value::List{-2, -1});
  }
  Scoring scoring(const Request& parts, int axis) override;

 protected:
  /// Its input, its last parameter, and its outputs, which are all parts of the model.
  void declareFactors(Declaration& d, std::vector<std::string> outputs);
  /// The input, on a device that can factorize it.
  MatrixAxes matrixOf(const Request& request);

  /// For `rebuild`, which first takes its parts, then says what shape each must have, and then gives the
  /// plan.
  void takeParts(const Request& parts, std::size_t count, int batchRank);
  /// The axes of a part after those of the batch, without some at either end.
  std::vector<Axis> axesOf(std::size_t part, int withoutFirst = 0, int withoutLast = 0) const;
  /// The length of the first of those, or of the last with −1.
  std::int64_t extentOf(std::size_t part, int axis = 0) const;
  void requireMatrices(std::size_t part, std::int64_t rows, std::int64_t columns);
  /// The data as the product of two sides, of which the left one is the scores of the rows.
  struct Sides {
    std::int64_t inner;
    std::function<Scoring::Terms(const Call&)> terms;  ///< With a batch axis.
    std::size_t carrier;  ///< The unit of the data is that of this part, to the power `exponent`.
    bool carriedByScores = false;
    double exponent = 1;
  };
  Plan rebuilt(const std::vector<Axis>& rows, const std::vector<Axis>& columns, const Sides& sides);
  /// A part as (batch, rows, columns).
  Array matricesOf(const Call& parts, std::size_t part) const;
  /// How many of the input's axes make up its rows, or with 1 its columns.
  int rankOfSide(std::size_t side) const;

  MatrixSetting axes;

 private:
  std::vector<Description> parts_;
  std::vector<Shape> shapes_;
  std::vector<Axis> batch_;
  Scoring scoring_;
};

std::int64_t sizeOf(const std::vector<Axis>& axes);

Declared declareRank(Declaration& d, std::optional<std::int64_t>& rank);
/// By default all. Throws InputError for more.
std::int64_t keptRank(std::optional<std::int64_t>& rank, const MatrixAxes& matrix);

/// The options that draw the vectors along `components` as lines: all of them, or the first or last few.
enum class Vectors { all, first, last };
Arguments vectorsAsLines(const Description& data, int components, Vectors shown);

}  // namespace td
