#include "ui/plots/picture.h"

#include "ui/plots/kinds/kinds.h"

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

void makeSquare(Frame& frame, const Viewport& viewport) {
  const double perPixel = std::max((frame.x.range.high - frame.x.range.low) / viewport.width,
                                   (frame.y.range.high - frame.y.range.low) / viewport.height);
  for (const auto& [ruler, pixels] : {std::pair(&frame.x, viewport.width), {&frame.y, viewport.height}})
    ruler->range = {ruler->at(0.5) - perPixel * pixels / 2, ruler->at(0.5) + perPixel * pixels / 2};
}

std::shared_ptr<Picture> makePicture(const ViewData& data, const ViewPlan& plan, bool exact,
                                     const Progress& progress) {
  const auto* const kind = std::ranges::find(pictureKinds, plan.kind->name, &PictureKind::name);
  if (kind == pictureKinds.end()) throw UnsupportedError("a {} is no picture", plan.kind->name);
  const std::shared_ptr<Picture> picture = kind->make(data, plan, progress);
  if (exact && picture->needsSurvey()) picture->survey(progress);
  return std::make_shared<StyledPicture>(picture, plan.look);
}

}  // namespace td
