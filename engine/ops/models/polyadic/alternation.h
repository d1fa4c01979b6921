#pragma once

#include <functional>

#include "engine/ops/models/multiway.h"
#include "engine/ops/models/polyadic/constraints.h"
#include "engine/ops/models/polyadic/observations.h"

namespace td {

struct PolyadicFit {
  Loadings loadings;
  std::vector<double> errors = {};  ///< Relative, after each iteration.
  bool converged = false;
};
using ShowFit = std::function<void(const PolyadicFit&)>;

/// Alternating least squares. Only the products with the data run on their device, since a GPU takes longer
/// to start the rest than the host takes to do it.
class Alternation {
 public:
  /// With a constraint for each axis.
  Alternation(const Observations& data, std::vector<Constraint> constraints);

  /// `show` sees each iteration.
  PolyadicFit improved(Loadings start, const Iterating& iterating, const ShowFit& show) const;
  /// The best loadings along one axis, in the scale of the data, with the others as they are.
  Array solved(const Loadings& loadings, int axis) const;

 private:
  /// The normal equations of one axis. In the `weighted` matrices, missing elements count a little, as zeros.
  struct Equations {
    Array grams;
    Array targets;
    Array weighted;
  };

  /// Updates each axis in turn, and gives the error.
  double sweep(Loadings& loadings, MatchedProducts& products, double lastError, double tolerance) const;
  Equations equationsOf(const Loadings& loadings, int axis, MatchedProducts& products,
                        double weightOfMissing) const;
  void update(const Equations& equations, const MutableArray& loading, int axis) const;
  double weightOfMissing(std::int64_t rank, double error) const;
  Array joined(const Loadings& loadings) const;
  Loadings parted(const Array& vector) const;

  const Observations& data_;
  std::vector<Constraint> constraints_;
  Algebra host_;
  Shape shape_;
};

/// The elementwise product, over all axes but `except`, of each one's products with the `others` there.
Array overlaps(const Algebra& host, const Loadings& loadings, const Loadings& others, int except = -1);

}  // namespace td
