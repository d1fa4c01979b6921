#pragma once

namespace td {

/// The convolution of a Gaussian with a Lorentzian, with a height of 1 and a full width of 1 at half of that.
class VoigtProfile {
 public:
  /// Beyond it the derivatives lose their digits, and it is a Lorentzian to six.
  static constexpr double mostLorentzian = 0.999;

  /// `shape` is the Lorentzian's width over the sum of both widths.
  explicit VoigtProfile(double shape);

  struct Point {
    double value;
    double byPlace;
    double byShape;
  };
  Point operator()(double place) const;

 private:
  /// With half widths that add up to 1, and with any height.
  Point unscaled(double place) const;
  Point ofUnitHeight(double place) const;

  double shape_;
  Point centre_;
  double halfWidth_ = 1;
  double halfWidthByShape_ = 0;
};

}  // namespace td
