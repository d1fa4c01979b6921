#pragma once

#include <optional>

#include "engine/ops/common/algebra.h"
#include "engine/ops/models/polyadic/matched_products.h"

namespace td {

/// For each axis, a float64 (components, extent) on the host. They stand for the sum of the outer products of
/// their rows.
using Loadings = std::vector<Array>;

/// What a fit asks of the data, which stay on their device and count as having a norm of 1. NaN is missing.
/// The answers are small, and are on the host.
class Observations {
 public:
  /// Throws InputError for an infinity, or if nothing is observed.
  Observations(const Algebra& device, const Array& data);

  const Algebra& device() const { return device_; }
  /// Packed, in their own scale, and with zeros where they are missing.
  const Array& values() const { return values_; }
  double norm() const { return norm_; }
  /// The number of elements that are not missing.
  double count() const { return count_; }
  bool hasHoles() const { return present_.has_value(); }

  /// The right sides (components, extent) of the normal equations of one axis. See MatchedProducts.
  Array targets(MatchedProducts& products, const Loadings& loadings, int axis) const;
  /// Their matrices, if there are holes: one for each element of the axis, or one that all share.
  Array grams(const Loadings& loadings, int axis) const;
  /// From the model, over what is observed.
  double distance(const Loadings& loadings) const;
  /// The values, with the model's where they are missing.
  Array filledBy(const Loadings& loadings) const;
  /// The values less the model, with zeros where they are missing. Its first axis may start at `first`.
  MutableArray residuals(const Loadings& loadings, std::int64_t first = 0) const;

 private:
  /// Of the part of the first axis that is `given`, in the scale of the values.
  MutableArray modelOf(const Loadings& given) const;
  /// In the type of the values.
  Loadings sent(Loadings loadings) const;

  Algebra device_;
  Array values_;
  /// Ones and zeros. An axis along which they repeat has a length of 1, as the samples' has under a mask of
  /// scatter, and then the normal matrices cost next to nothing.
  std::optional<Array> present_;
  double norm_;
  double count_;
};

/// Each as (extent, components).
std::vector<Array> asFactors(Loadings loadings);

}  // namespace td
