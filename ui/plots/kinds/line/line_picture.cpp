#include <algorithm>
#include <deque>

#include "ui/plots/kinds/kinds.h"
#include "ui/plots/kinds/line/lines.h"

namespace td {
namespace {

/// The lines of a view's data and of its overlays, on common axes.
class LinePicture : public Picture {
 public:
  LinePicture(const ViewData& data, const ViewPlan& plan, const Progress& progress) {
    Extremes extent;
    std::int64_t longest = 0;
    for (const auto& [name, tensor] : data.series) {
      const bool own = series_.empty();
      const Lines& lines = series_.emplace_back(
          tensor, own ? data.marks : nullptr,
          own ? plan : plan.forOverlay(data.main().description(), tensor.description()), progress);
      extent.add(lines.extent());
      longest = std::max(longest, lines.samples().columns().size);
    }
    x_ = rulerFor(series_[0].samples().columns(), plan.xScale);
    x_.range = extent.range(x_.logarithmic, longest < 100 ? 0.02 : 0);
    y_ = series_[0].samples().values();

    // Lines in different units share the numbers on the axis, so the units go to the legend.
    const bool mixed = std::ranges::any_of(
        series_, [&](const Lines& lines) { return lines.samples().values().unit.text() != y_.unit.text(); });
    if (mixed) y_ = {.name = "value", .logarithmic = y_.logarithmic};
    for (std::size_t index = 0; index < series_.size(); ++index) {
      const Lines& lines = series_[index];
      const Unit& unit = lines.samples().values().unit;
      for (std::size_t line = 0; line < lines.count(); ++line) {
        std::string label = lines.count() > 1 || !plan.chosen.empty() ? lines.label(line) : "";
        if (series_.size() > 1) label.insert(0, data.series[index].name + (label.empty() ? "" : ", "));
        if (mixed && !unit.empty()) label += " (" + unit.text() + ")";
        entries_.push_back({&lines, line, std::move(label)});
      }
    }
  }

  bool needsSurvey() const override { return std::ranges::any_of(series_, &Lines::needsSurvey); }

  void survey(const Progress& progress) override {
    const auto count = static_cast<double>(series_.size());
    for (double done = 0; Lines & lines : series_) {
      if (lines.needsSurvey()) lines.survey(progress.part(done / count, (done + 1) / count));
      ++done;
    }
  }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    const Framing& framing = viewport.framing;
    Frame frame{.x = x_, .y = y_, .columns = viewport.width, .fundamental = framing.fundamental};
    frame.x.range = framing.x.value_or(x_.range);
    Extremes visible;
    bool marked = framing.fundamental > 0;
    for (const auto& [lines, line, label] : entries_) {
      Curve curve = lines->reduce(line, frame.x, viewport.width, framing.peaks, frame.sampled, progress);
      curve.label = label;
      visible.add(Extremes::of(curve.y));
      marked |= !curve.marks.empty();
      frame.curves.push_back(std::move(curve));
    }
    frame.y.range = framing.y.value_or(
        visible.range(y_.logarithmic, marked ? std::clamp(32.0 / viewport.height, 0.05, 0.25) : 0.05));
    if (visible.empty())
      frame.remark = entries_.empty() ? "There are no values" : "No value here is finite on this scale";
    for (const double place : entries_.empty() ? std::vector<double>() : framing.cursors) {
      frame.cursors.push_back(entries_[0].lines->nearest(entries_[0].line, place));
      frame.cursors.back().series = entries_[0].label;
    }
    return frame;
  }

  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    Ruler across = x_;
    across.range = viewport.framing.x.value_or(x_.range);
    // Within a few pixels, so that pointing near a spike reads the spike.
    const double reach = 2.5 / viewport.width;
    const Range around{across.at(across.fractionOf(x) - reach), across.at(across.fractionOf(x) + reach)};
    std::optional<Reading> best;
    for (const auto& [lines, line, label] : entries_) {
      Reading reading = lines->nearest(line, around, y);
      reading.series = label;
      if (!best || std::isnan(best->y) || std::abs(reading.y - y) < std::abs(best->y - y)) best = reading;
    }
    return best;
  }

 private:
  struct Entry {
    const Lines* lines;
    std::size_t line;
    std::string label;
  };

  std::deque<Lines> series_;
  std::vector<Entry> entries_;
  Ruler x_;
  Ruler y_;
};

}  // namespace

std::shared_ptr<Picture> makeLinePicture(const ViewData& data, const ViewPlan& plan,
                                         const Progress& progress) {
  return std::make_shared<LinePicture>(data, plan, progress);
}

}  // namespace td
