#include "ui/plots/picture.h"

#include <cmath>

namespace td {

double Ruler::at(double fraction) const {
  return logarithmic ? std::exp(std::lerp(std::log(range.low), std::log(range.high), fraction))
                     : std::lerp(range.low, range.high, fraction);
}

double Ruler::fractionOf(double value) const {
  return logarithmic ? std::log(value / range.low) / std::log(range.high / range.low)
                     : (value - range.low) / (range.high - range.low);
}

void makeSquare(Frame& frame, const Viewport& viewport) {
  const double perPixel = std::max((frame.x.range.high - frame.x.range.low) / viewport.width,
                                   (frame.y.range.high - frame.y.range.low) / viewport.height);
  for (const auto& [ruler, pixels] : {std::pair(&frame.x, viewport.width), {&frame.y, viewport.height}})
    ruler->range = {ruler->at(0.5) - perPixel * pixels / 2, ruler->at(0.5) + perPixel * pixels / 2};
}

std::shared_ptr<Picture> makePicture(const ViewData& data, const ViewPlan& plan, bool exact,
                                     const Progress& progress) {
  std::shared_ptr<Picture> picture;
  switch (plan.kind) {
    case ViewKind::line: picture = makeLinePicture(data, plan, progress); break;
    case ViewKind::image: picture = makeImagePicture(data.main(), plan, progress); break;
    case ViewKind::scatter: picture = makeScatterPicture(data.main(), plan, progress); break;
    case ViewKind::histogram: picture = makeHistogramPicture(data.main(), plan, progress); break;
    case ViewKind::table: throw UnsupportedError("a table is no figure; export its data instead");
  }
  if (exact && picture->needsSurvey()) picture->survey(progress);
  return picture;
}

}  // namespace td
