#include "ui/plots/picture.h"

#include <cmath>

namespace td {
namespace {

/// A picture in the user's wording and colours.
class StyledPicture : public Picture {
 public:
  StyledPicture(std::shared_ptr<Picture> plain, Look look)
      : plain_(std::move(plain)), look_(std::move(look)) {}

  bool needsSurvey() const override { return plain_->needsSurvey(); }
  void survey(const Progress& progress) override { plain_->survey(progress); }
  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    return plain_->probe(x, y, viewport);
  }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    Frame frame = plain_->reduce(viewport, progress);
    frame.x.label = look_.xLabel;
    frame.y.label = look_.yLabel;
    if (frame.colours) frame.colours->label = look_.colourLabel;
    frame.legend = look_.legend;
    const std::size_t count = frame.curves.size();
    if (frame.legend == LegendPlace::automatic && look_.labels.empty() && (count < 2 || count > mostCurves))
      frame.legend = LegendPlace::none;
    for (std::size_t index = 0; index < count; ++index) {
      if (index < look_.labels.size()) frame.curves[index].label = look_.labels[index];
      if (index < look_.colours.size()) frame.curves[index].colour = look_.colours[index];
    }
    return frame;
  }

 private:
  std::shared_ptr<Picture> plain_;
  Look look_;
};

}  // namespace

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
    case ViewKind::table: throw UnsupportedError("a table is no picture");
  }
  if (exact && picture->needsSurvey()) picture->survey(progress);
  return std::make_shared<StyledPicture>(picture, plan.look);
}

}  // namespace td
