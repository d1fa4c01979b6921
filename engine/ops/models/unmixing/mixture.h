#pragma once

#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/models/multiway.h"

namespace td {

/// A model of samples as mixtures of components. Its parts are the scores and the components, and then any
/// mean and scale: x ≈ mean + scale·(scores·components).
class MixtureModel : public Model {
 public:
  Value::List matrixAxes(const Description& data) const override;
  /// The pixels of a spectrum image are its samples.
  void suggest(const Request& request) override;
  Plan rebuild(const Request& parts) override;
  Scoring scoring(const Request& parts, int axis) override;

 protected:
  void declareSamples(Declaration& d);
  /// With the plots of the first two parts.
  static void declareMixture(Declaration& d, std::vector<std::string> outputs,
                             const std::vector<std::string>& parts);
  /// Samples as rows. Throws InputError for fewer than two.
  MatrixAxes matrixOf(const Request& request, int leastRank = 2) const;

  AxesSetting samples{0};
};

/// The share of each component.
Description describeShares(const MatrixAxes& matrix, const std::vector<Axis>& components);

}  // namespace td
