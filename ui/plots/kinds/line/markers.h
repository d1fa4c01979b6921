// What is drawn with a spectrum beside its lines.
#pragma once

#include "ui/plots/frame.h"

namespace td {

/// The named places among `marks` with their first multiples, if they lie along axis `across` of `data`.
std::vector<Guide> guidesFor(const Tensor& marks, const Description& data, int across);
/// `sidebands` is a centre and a spacing, or empty.
std::vector<Guide> sidebandGuides(const std::vector<double>& sidebands);
/// Around a curve, from what its values have added, or are multiplied by.
Shade bandAround(const Curve& curve, std::pair<double, double> ends, bool added);

}  // namespace td
