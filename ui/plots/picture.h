#pragma once

#include "ui/plots/frame.h"

namespace td {

/// A view's data, from which any part can be reduced to pixels. All that it does belongs on worker threads.
class Picture {
 public:
  virtual ~Picture() = default;

  /// A large picture gives sampled frames until `survey` has read all of its data once. The two may overlap.
  virtual bool needsSurvey() const = 0;
  virtual void survey(const Progress& progress) = 0;

  virtual Frame reduce(const Viewport& viewport, const Progress& progress) const = 0;

  /// The sample that is drawn at or nearest to a point. `viewport` gives both ranges.
  virtual std::optional<Reading> probe(double /*x*/, double /*y*/, const Viewport& /*viewport*/) const {
    return std::nullopt;
  }
};

/// Surveys those of several pictures that need it.
template <class Parts>
void surveyEach(Parts&& parts, const Progress& progress) {
  const auto count = static_cast<double>(std::ranges::size(parts));
  for (double done = 0; auto& part : parts) {
    if (part.needsSurvey()) part.survey(progress.part(done / count, (done + 1) / count));
    ++done;
  }
}

/// More rows than this would be hard to tell apart in a histogram or a scatter, which then shows them as one.
inline constexpr std::int64_t mostCurves = 8;
/// Up to this many samples are read at once, rather than sampled first.
inline constexpr std::int64_t samplesReadAtOnce = 1 << 22;

/// Widens one of the frame's ranges, so that a unit is as long on both sides and a circle looks round.
/// `aspect` is the length of a unit up, in those across.
void makeSquare(Frame& frame, const Viewport& viewport, double aspect = 1);

/// Keeps the upright range of the frame `before` for as long as it suits, so that a live line does not shake.
void steady(Frame& frame, const Frame& before);

/// Surveyed already, if the data are few or `exact` is set. A table is no picture: UnsupportedError.
std::shared_ptr<Picture> makePicture(const ViewData& data, const ViewPlan& plan, bool exact,
                                     const Progress& progress);

}  // namespace td
