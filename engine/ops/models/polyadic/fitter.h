#pragma once

#include "engine/ops/models/polyadic/alternation.h"

namespace td {

struct PolyadicSettings : Iterating {
  Value nonNegative = false;
  Value unimodal = false;
  bool startsFromSvd = true;
  std::int64_t starts = 1;
  std::int64_t seed = 0;

  PolyadicSettings() : Iterating{1000} {}

  /// All but `unimodal`, which comes last among an operation's parameters.
  void declareFit(Declaration& d);
  void declareStarts(Declaration& d);
  void declareUnimodal(Declaration& d);
  /// For each axis. Throws InputError.
  std::vector<Constraint> constraintsOf(const Description& input) const;
};

/// Throws unless the input is real, and has elements along at least two axes.
void requireRealMultiway(const Request& request);

/// Components by falling weight, in the scale of the data, with unit loadings.
struct Components {
  Array weights;
  Loadings loadings;
};

/// For each component of `loadings`, the one of `others` that is most like it along all axes but `except`,
/// with none taken twice. Both have unit rows.
std::vector<std::int64_t> counterparts(const Algebra& host, const Loadings& loadings, const Loadings& others,
                                       int except = -1);

/// Fits sums of outer products to one tensor, and judges them.
class PolyadicFitter {
 public:
  PolyadicFitter(const Algebra& device, const Array& data, const PolyadicSettings& settings,
                 std::vector<Constraint> constraints);

  /// The best of all starts. It warns where they disagree, or where that one has not converged.
  PolyadicFit best(std::int64_t rank, const Progress& progress, const ShowFit& show) const;
  const Observations& data() const { return data_; }
  Components componentsOf(const PolyadicFit& fit) const;
  /// Bro and Kiers's diagnostic, in percent: how near the best Tucker core for these factors is to the
  /// model's own.
  double coreConsistency(const PolyadicFit& fit) const;
  /// Two large components that nearly cancel are the sign that no best fit of this rank exists.
  void warnIfDegenerate(const PolyadicFit& fit) const;

 private:
  Loadings startFrom(const Array& seen, std::int64_t rank, std::int64_t start) const;
  bool agree(const PolyadicFit& one, const PolyadicFit& other) const;

  const PolyadicSettings& settings_;
  std::vector<Constraint> constraints_;
  Observations data_;
  Alternation alternation_;
  Algebra host_;
};

}  // namespace td
