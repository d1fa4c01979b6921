#include "ui/plots/picture.h"

#include "ui/plots/kinds/kinds.h"

namespace td {
namespace {

/// A picture in the user's wording and colours, with the labels of its data.
class StyledPicture : public Picture {
 public:
  StyledPicture(std::shared_ptr<Picture> plain, Look look, std::vector<Note> labels)
      : plain_(std::move(plain)), look_(std::move(look)), labels_(std::move(labels)) {}

  bool needsSurvey() const override { return plain_->needsSurvey(); }
  void survey(const Progress& progress) override { plain_->survey(progress); }
  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    return plain_->probe(x, y, viewport);
  }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    Frame frame = plain_->reduce(viewport, progress);
    // More would hide the data, and hold up the window.
    constexpr std::size_t mostLabels = 200;
    std::ranges::copy_if(labels_, std::back_inserter(frame.labels), [&](const Note& note) {
      const std::vector<double>& across = note.outline.x;
      return frame.labels.size() < mostLabels &&
             (across.empty() || (across.back() >= frame.x.range.low && across.front() <= frame.x.range.high));
    });
    frame.x.label = look_.xLabel;
    frame.y.label = look_.yLabel;
    if (frame.colours) frame.colours->label = look_.colourLabel;
    if (frame.right) frame.right->label = look_.rightLabel;
    if (frame.legend == LegendPlace::automatic) frame.legend = look_.legend;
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
  std::vector<Note> labels_;
};

}  // namespace

void makeSquare(Frame& frame, const Viewport& viewport, double aspect) {
  const auto halfOf = [](const Ruler& ruler) { return ruler.range.high / 2 - ruler.range.low / 2; };
  const double perPixel =
      std::max(halfOf(frame.x) / viewport.width, halfOf(frame.y) / viewport.height * aspect);
  constexpr double largest = std::numeric_limits<double>::max();
  for (const auto& [ruler, half] :
       {std::pair(&frame.x, perPixel * viewport.width), {&frame.y, perPixel / aspect * viewport.height}})
    ruler->range = {std::max(ruler->at(0.5) - half, -largest), std::min(ruler->at(0.5) + half, largest)};
}

void steady(Frame& frame, const Frame& before) {
  if (frame.right || frame.y.logarithmic || frame.y.unit != before.y.unit) return;
  Range& range = frame.y.range;
  const Range& earlier = before.y.range;
  const double height = range.high - range.low;
  const bool suits =
      earlier.low <= range.low && earlier.high >= range.high && earlier.high - earlier.low < 2 * height;
  range = suits ? earlier : Range{range.low - height / 10, range.high + height / 10};
}

std::shared_ptr<Picture> makePicture(const ViewData& data, const ViewPlan& plan, bool exact,
                                     const Progress& progress) {
  const auto* const kind = std::ranges::find(pictureKinds, plan.kind->name, &PictureKind::name);
  if (kind == pictureKinds.end()) throw UnsupportedError("a {} is no picture", plan.kind->name);
  const std::shared_ptr<Picture> picture = kind->make(data, plan, progress);
  if (exact && picture->needsSurvey()) picture->survey(progress);
  return std::make_shared<StyledPicture>(picture, plan.look, plan.labels);
}

}  // namespace td
