#include <algorithm>
#include <deque>
#include <mutex>

#include "ui/plots/canvas/readings.h"
#include "ui/plots/kinds/kinds.h"
#include "ui/plots/kinds/line/lines.h"
#include "ui/plots/kinds/line/markers.h"

namespace td {
namespace {

/// From the values of a line that has a scale of its own to the heights that it is drawn at.
struct Lane {
  Ruler values;
  Ruler heights;

  double heightOf(double value) const { return heights.at(values.fractionOf(value)); }
  double valueAt(double height) const { return values.at(heights.fractionOf(height)); }
};

/// The lines of a view's data and of its overlays: on common axes, one beneath another, or as bars.
class LinePicture : public Picture {
 public:
  LinePicture(const ViewData& data, const ViewPlan& plan, const Progress& progress)
      : isStacked_(plan.kind->name == "stacked"),
        hasBars_(plan.kind->name == "bar"),
        inDecibels_(plan.valueScale == Scale::decibels || data.main().description().isLevel()) {
    const std::vector<Layer> layers = layersOf(data, plan);
    if (data.marks) guides_ = guidesFor(data.marks->at(0), data.main().description(), plan.x);
    confidence_ = plan.confidence;
    for (const Note& note : plan.labels) {
      if (note.outline.x.empty()) limits_.add(note.outline.y[0]);
    }
    for (const auto& [name, tensor, own] : layers) {
      const Lines& lines = series_.emplace_back(
          tensor, series_.empty() && guides_.empty() ? data.marks : nullptr, own, progress);
      for (std::size_t line = 0; line < lines.count(); ++line) {
        std::string label = lines.count() > 1 || !own.chosen.empty() ? lines.label(line) : "";
        if (layers.size() > 1) label.insert(0, name + (label.empty() ? "" : ", "));
        if (entries_.size() < plan.look.labels.size()) label = plan.look.labels[entries_.size()];
        const bool named =
            plan.right && std::ranges::any_of(*plan.right, [&, &step = name](const std::string& each) {
              return each == step || lines.isNamed(line, each);
            });
        entries_.push_back(
            {&lines, line, std::move(label), lines.values(line), named && plan.kind->takes("right")});
      }
    }
    setAcross(plan);
    setUpright(plan.kind->takes("right") && !plan.right);
  }

  bool needsSurvey() const override { return std::ranges::any_of(series_, &Lines::needsSurvey); }
  void survey(const Progress& progress) override { surveyEach(series_, progress); }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    const Framing& framing = viewport.framing;
    Frame frame{
        .x = x_, .y = y_, .columns = viewport.width, .right = right_, .fundamental = framing.fundamental};
    frame.x.range = framing.x.value_or(x_.range);
    frame.guides = guides_;
    std::ranges::move(sidebandGuides(framing.sidebands), std::back_inserter(frame.guides));
    for (const Entry& entry : entries_) {
      Curve& curve = frame.curves.emplace_back(
          entry.lines->reduce(entry.line, frame.x, viewport.width, framing.peaks, frame.sampled, progress));
      curve.label = entry.label;
      if (confidence_ && entry.lines == &series_.front() && !entry.isOnRight) {
        frame.shades.push_back(bandAround(curve, *confidence_, inDecibels_));
        frame.shades.back().curve = frame.curves.size() - 1;
      }
      if (hasBars_ && 2 * std::ssize(curve.x) * std::ssize(entries_) <= viewport.width)
        curve.style = Curve::Style::columns;
    }
    if (std::ranges::all_of(frame.curves, [](const Curve& curve) { return Extremes::of(curve.y).empty(); }))
      frame.remark = entries_.empty() ? "There are no values" : "No value here is finite on this scale";

    const std::vector<std::optional<Lane>> lanes =
        isStacked_ ? stack(frame, framing) : share(frame, viewport);
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      Curve& curve = frame.curves[index];
      for (Reading& mark : curve.marks) mark = placed(mark, entries_[index], lanes[index]);
      if (const std::optional<Lane>& lane = lanes[index]) {
        for (double& height : curve.y) height = lane->heightOf(height);
      }
    }
    for (const double place : entries_.empty() ? std::vector<double>() : framing.cursors)
      frame.cursors.push_back(
          placed(entries_[0].lines->nearest(entries_[0].line, place), entries_[0], lanes[0]));
    const std::scoped_lock lock(mutex_);
    lanes_ = lanes;
    return frame;
  }

  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    Ruler across = x_;
    across.range = viewport.framing.x.value_or(x_.range);
    // Within a few pixels, so that pointing near a spike reads the spike.
    const double reach = 2.5 / viewport.width;
    const Range around{across.at(across.fractionOf(x) - reach), across.at(across.fractionOf(x) + reach)};
    std::unique_lock lock(mutex_);
    std::vector<std::optional<Lane>> lanes = lanes_;
    lock.unlock();
    lanes.resize(entries_.size());
    std::optional<Reading> best;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const auto& [entry, lane] = std::tie(entries_[index], lanes[index]);
      const Reading reading =
          placed(entry.lines->nearest(entry.line, around, lane ? lane->valueAt(y) : y), entry, lane);
      if (!best || std::isnan(best->y) || std::abs(reading.y - y) < std::abs(best->y - y)) best = reading;
    }
    return best;
  }

 private:
  struct Entry {
    const Lines* lines;
    std::size_t line;
    std::string label;
    Ruler values;
    bool isOnRight;
  };

  static Reading placed(Reading reading, const Entry& entry, const std::optional<Lane>& lane) {
    reading.series = entry.label;
    reading.unit = entry.values.unit;
    if (lane) reading.y = lane->heightOf(reading.value);
    return reading;
  }

  void setAcross(const ViewPlan& plan) {
    Extremes extent;
    std::int64_t longest = 0;
    for (const Lines& lines : series_) {
      extent.add(lines.extent());
      longest = std::max(longest, lines.samples().columns().size);
    }
    const Axis& columns = series_[0].samples().columns();
    x_ = rulerFor(columns, plan.xScale);
    // The frame would hide a peak in a spectrum's first or last bin.
    const double margin = longest < 100 ? 0.02 : (columns.isFrequency() ? 0.005 : 0);
    x_.range = extent.range(x_.logarithmic,
                            hasBars_ ? 0.6 / std::max(static_cast<double>(longest) - 1, 1.0) : margin);
    // Named places would otherwise crowd into a corner.
    if (!guides_.empty() && !x_.logarithmic)
      x_.range.high =
          std::clamp(1.1 * std::ranges::max(guides_, {}, &Guide::x).x, x_.at(1e-6), x_.range.high);
  }

  /// Lines in different units that share an axis share its numbers, so the units go to the legend.
  void setUpright(bool partsByUnit) {
    std::vector<std::string> units;
    for (const Entry& entry : entries_) {
      if (std::ranges::count(units, entry.values.unit.text()) == 0) units.push_back(entry.values.unit.text());
    }
    for (Entry& entry : entries_)
      entry.isOnRight |= partsByUnit && units.size() == 2 && entry.values.unit.text() == units[1];
    const auto rulerOn = [&](bool onRight) {
      std::optional<Ruler> ruler;
      for (const Entry& entry : entries_) {
        if (entry.isOnRight != onRight) continue;
        if (ruler && ruler->unit.text() != entry.values.unit.text())
          return std::optional(Ruler{.name = "value", .logarithmic = ruler->logarithmic});
        if (!ruler) ruler = entry.values;
      }
      return ruler;
    };
    y_ = rulerOn(false).value_or(series_[0].samples().values());
    right_ = rulerOn(true);
    for (Entry& entry : entries_) {
      const std::string unit = " (" + entry.values.unit.text() + ")";
      if (units.size() > 1 && !entry.values.unit.empty() && !entry.label.ends_with(unit)) entry.label += unit;
      if (entry.isOnRight) entry.label += ", right";
    }
  }

  /// Of the curves whose entries are `wanted`.
  template <class Predicate>
  Range rangeOf(const Frame& frame, double margin, Predicate wanted) const {
    // Beneath that lies only the rounding of the arithmetic, which would squeeze all else.
    constexpr double deepestDecibels = 160;
    Extremes visible;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      if (!wanted(entries_[index])) continue;
      visible.add(Extremes::of(frame.curves[index].y));
      for (const Reading& mark : frame.curves[index].marks) visible.add(mark.y);
    }
    if (!entries_.empty() && wanted(entries_[0])) {
      visible.add(limits_);
      for (const Shade& shade : frame.shades)
        visible.add({Extremes::of(shade.low).low, Extremes::of(shade.high).high});
    }
    if (inDecibels_) visible.low = std::max(visible.low, visible.high - deepestDecibels);
    if (!hasBars_ || inDecibels_ || y_.logarithmic) return visible.range(y_.logarithmic, margin);
    visible.add(0);
    const Range range = visible.range(false, std::max(margin, 0.15));
    return {visible.low == 0 ? 0 : range.low, range.high};
  }

  std::vector<std::optional<Lane>> share(Frame& frame, const Viewport& viewport) const {
    const bool marked =
        frame.fundamental > 0 || !frame.guides.empty() || !limits_.empty() ||
        std::ranges::any_of(frame.curves, [](const Curve& curve) { return !curve.marks.empty(); });
    const double margin = marked ? std::clamp(48.0 / viewport.height, 0.05, 0.35) : 0.05;
    frame.y.range = viewport.framing.y.value_or(rangeOf(frame, margin, std::not_fn(&Entry::isOnRight)));
    std::vector<std::optional<Lane>> lanes(entries_.size());
    if (!frame.right) return lanes;
    frame.right->range =
        viewport.framing.right.value_or(rangeOf(frame, margin, std::mem_fn(&Entry::isOnRight)));
    for (std::size_t index = 0; index < lanes.size(); ++index) {
      if (entries_[index].isOnRight) lanes[index] = {*frame.right, frame.y};
    }
    return lanes;
  }

  /// Lines in one unit have one scale, which the first of them states.
  std::vector<std::optional<Lane>> stack(Frame& frame, const Framing& framing) const {
    std::vector<std::optional<Lane>> lanes;
    std::vector<std::string> labels;
    std::map<std::string, Range> ranges;
    for (const Entry& entry : entries_) {
      const auto middle = static_cast<double>(lanes.size());
      const std::string unit = entry.values.unit.text();
      Ruler values = entry.values;
      const bool isFirst = !ranges.contains(unit);
      if (isFirst)
        ranges[unit] =
            rangeOf(frame, 0, [&](const Entry& other) { return other.values.unit.text() == unit; });
      values.range = ranges[unit];
      if (isFirst)
        frame.captions.push_back(
            {frame.x.range.low, middle - (middle == 0 ? 0.8 : 0.5), 0, rangeText(values).toStdString()});
      lanes.emplace_back(Lane{values, {.range = {middle + 0.45, middle - 0.45}}});
      labels.push_back(entry.label);
    }
    frame.y = {
        .name = series_.size() == 1 ? series_[0].samples().rows().name : "",
        .wholeNumbers = true,
        .range = framing.y.value_or(Range{-0.8, std::max(static_cast<double>(lanes.size()), 1.0) - 0.5}),
        .labels = std::make_shared<const std::vector<std::string>>(std::move(labels)),
        .downward = true};
    frame.legend = LegendPlace::none;
    return lanes;
  }

  bool isStacked_;
  bool hasBars_;
  bool inDecibels_;
  std::vector<Guide> guides_;
  std::optional<std::pair<double, double>> confidence_;
  Extremes limits_;
  std::deque<Lines> series_;
  std::vector<Entry> entries_;
  Ruler x_;
  Ruler y_;
  std::optional<Ruler> right_;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<Lane>> lanes_;  ///< Of the last frame.
};

}  // namespace

std::shared_ptr<Picture> makeLinePicture(const ViewData& data, const ViewPlan& plan,
                                         const Progress& progress) {
  return std::make_shared<LinePicture>(data, plan, progress);
}

}  // namespace td
