#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "engine/views/samples.h"
#include "ui/plots/canvas/colour_map.h"
#include "ui/plots/kinds/kinds.h"

namespace td {
namespace {

// More points than this would hide each other, and are drawn as their density.
constexpr std::int64_t mostPoints = 5000;

Samples sideOf(const Tensor& data, ViewPlan plan, bool upright, const Progress& progress) {
  const bool complex = isComplex(data.array().type());
  plan.part = complex && upright ? Part::imaginary : Part::real;
  plan.valueScale = upright ? plan.yScale : plan.xScale;
  if (!complex || plan.chosen.size() == 1)
    plan.at[std::exchange(plan.y, -1)] = plan.chosen.at(upright && !complex ? 1 : 0);
  return {data, plan, progress};
}

/// Imaginary parts against real ones, or one column against another.
class ScatterPicture : public Picture {
 public:
  ScatterPicture(const Tensor& data, const ViewPlan& plan, const ViewData::Series* table,
                 const Progress& progress)
      : across_(sideOf(data, plan, false, progress)),
        up_(sideOf(data, plan, true, progress)),
        x_(across_.values()),
        y_(up_.values()),
        complex_(isComplex(data.array().type())),
        map_(plan.look.map),
        labelled_(plan.labelsPoints) {
    if (!complex_ && across_.count() > 0) {
      const Samples columns(data, plan, progress);
      x_.name = columns.labelOfRow(plan.chosen.at(0));
      y_.name = columns.labelOfRow(plan.chosen.at(1));
    }
    if (table && across_.count() <= mostPoints) {
      const Description& other = table->tensor.description();
      const ViewPlan own = plan.forOverlay(data.description(), other);
      tints_ = pointColours(across_.columns(), table->tensor, own, progress);
      tint_ = {
          .name = table->name, .unit = unitShown(other, own), .range = Extremes::of(tints_).range(false, 0)};
      for (const auto& [axis, position] : own.at) {
        if (other.axes[axis].labels)
          tint_.name = other.axes[axis].labels->at(position).substr(
              0, other.axes[axis].labels->at(position).rfind(" ("));
      }
    }
    measure(across_.count() > samplesReadAtOnce, progress);
  }

  bool needsSurvey() const override { return known().sampled; }
  void survey(const Progress& progress) override { measure(false, progress); }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    const auto [xs, ys, sampled] = known();
    Frame frame{.x = x_, .y = y_, .columns = viewport.width, .map = map_, .sampled = sampled};
    frame.x.range = xs.range(x_.logarithmic, 0.06);
    frame.y.range = ys.range(y_.logarithmic, 0.06);
    if (complex_ && !x_.logarithmic && !y_.logarithmic) {
      // Real eigenvalues have no height of their own, and must not be given one that dwarfs their spread.
      if (ys.low == ys.high && xs.low < xs.high) frame.y.range = {ys.low, ys.high};
      makeSquare(frame, viewport);
    }
    frame.x.range = viewport.framing.x.value_or(frame.x.range);
    frame.y.range = viewport.framing.y.value_or(frame.y.range);
    if (xs.empty()) frame.remark = "No point is finite on these scales";
    if (across_.count() > mostPoints) {
      paintDensity(frame, viewport, progress);
      return frame;
    }
    const bool apart = across_.rows().size <= mostCurves;
    frame.curves.resize(apart ? across_.rows().size : 1, {{}, Curve::Style::points});
    for (std::int64_t row = 0; apart && row < across_.rows().size; ++row)
      frame.curves[row].label = across_.labelOfRow(row);
    const std::vector<std::size_t> tinted =
        tints_.empty() ? std::vector<std::size_t>() : addTintedCurves(frame);
    std::mutex mutex;
    forEachPoint(false, progress, [&](std::int64_t row, std::int64_t column, double x, double y) {
      const std::scoped_lock lock(mutex);
      Curve& curve = frame.curves[tinted.empty() ? (apart ? row : 0) : tinted[column]];
      curve.x.push_back(x);
      curve.y.push_back(y);
      frame.points.push_back(
          {x, y, across_.columns().coordinate(column), coordinateText(across_.columns(), column)});
    });
    if (labelled_) frame.captions = frame.points;
    return frame;
  }

  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    if (across_.count() > samplesReadAtOnce) return std::nullopt;
    Ruler across = x_;
    Ruler up = y_;
    across.range = viewport.framing.x.value_or(x_.range);
    up.range = viewport.framing.y.value_or(y_.range);
    std::mutex mutex;
    std::optional<Reading> best;
    std::atomic<double> least = 30 * 30;  // Pixels squared.
    forEachPoint(false, {}, [&](std::int64_t, std::int64_t column, double px, double py) {
      const double distance =
          std::norm(std::complex((across.fractionOf(px) - across.fractionOf(x)) * viewport.width,
                                 (up.fractionOf(py) - up.fractionOf(y)) * viewport.height));
      if (distance >= least) return;
      const std::scoped_lock lock(mutex);
      if (distance >= least) return;
      least = distance;
      best = {px, py, py, labelOf(across_.columns(), column)};
    });
    return best;
  }

 private:
  struct Known {
    Extremes xs;
    Extremes ys;
    bool sampled;
  };

  /// A few whole numbers are groups, with a legend. Other values are on a scale, in as many steps as can be
  /// told apart.
  std::vector<std::size_t> addTintedCurves(Frame& frame) const {
    std::set<double> groups;
    std::ranges::copy_if(tints_, std::inserter(groups, groups.end()),
                         [](double value) { return std::isfinite(value); });
    const bool grouped = std::ssize(groups) < mostCurves &&
                         std::ranges::all_of(groups, [](double value) { return value == std::round(value); });
    constexpr std::size_t steps = 32;
    frame.curves.clear();
    for (const double group : grouped ? groups : std::set<double>())
      frame.curves.push_back({tint_.name + " " + quantityText(group, tint_.unit), Curve::Style::points});
    for (std::size_t step = 0; !grouped && step < steps; ++step)
      frame.curves.push_back({.label = {},
                              .style = Curve::Style::points,
                              .colour = paletteOf(map_)[(2 * step + 1) * 128 / steps]});
    if (!grouped) frame.colours = tint_;
    const std::size_t unknown = frame.curves.size();
    std::vector<std::size_t> curves;
    for (const double value : tints_) {
      const auto place = grouped ? static_cast<double>(std::distance(groups.begin(), groups.find(value)))
                                 : std::min(tint_.fractionOf(value) * steps, steps - 1.0);
      curves.push_back(std::isfinite(value) ? static_cast<std::size_t>(place) : unknown);
    }
    if (std::ranges::count(curves, unknown) > 0)
      frame.curves.push_back({.label = "no value", .style = Curve::Style::points, .colour = Qt::gray});
    return curves;
  }

  Known known() const {
    const std::scoped_lock lock(mutex_);
    return known_;
  }

  template <class Visitor>
  void forEachPoint(bool sampled, const Progress& progress, const Visitor& visit) const {
    across_.forEachBlock(sampled, progress, [&](Span rows, Span columns) {
      std::vector<double> xs;
      std::vector<double> ys;
      across_.read(rows, columns, xs);
      up_.read(rows, columns, ys);
      for (std::int64_t row = rows.first, index = 0; row < rows.end; ++row) {
        for (std::int64_t column = columns.first; column < columns.end; ++column, ++index) {
          if (!std::isnan(xs[index]) && !std::isnan(ys[index])) visit(row, column, xs[index], ys[index]);
        }
      }
    });
  }

  void measure(bool sampled, const Progress& progress) {
    const Known found{across_.extremes(sampled, progress.part(0, 0.5)),
                      up_.extremes(sampled, progress.part(0.5, 1)), sampled};
    const std::scoped_lock lock(mutex_);
    known_ = found;
  }

  /// Cells of two pixels, so that a lone point can be seen.
  void paintDensity(Frame& frame, const Viewport& viewport, const Progress& progress) const {
    const int width = std::max(viewport.width / 2, 1);
    const int height = std::max(viewport.height / 2, 1);
    std::vector<std::atomic<std::int64_t>> counts(static_cast<std::size_t>(width) * height);
    forEachPoint(frame.sampled, progress, [&](std::int64_t, std::int64_t, double x, double y) {
      const double column = frame.x.fractionOf(x) * width;
      const double row = (1 - frame.y.fractionOf(y)) * height;
      if (column >= 0 && column < width && row >= 0 && row < height)
        counts[static_cast<std::size_t>(row) * width + static_cast<std::size_t>(column)].fetch_add(
            1, std::memory_order_relaxed);
    });
    std::int64_t highest = 2;
    for (const auto& count : counts) highest = std::max(highest, count.load());
    const Ruler colours{.name = "points",
                        .logarithmic = true,
                        .wholeNumbers = true,
                        .range = {1, static_cast<double>(highest)}};
    frame.colours = colours;
    frame.raster = {QImage(width, height, QImage::Format_ARGB32_Premultiplied), frame.x.range, frame.y.range};
    frame.raster.isDensity = true;
    const Palette& palette = paletteOf(frame.map);
    std::ranges::transform(counts, reinterpret_cast<QRgb*>(frame.raster.image.bits()),
                           [&](const auto& count) {
                             return count == 0 ? 0
                                               : palette[static_cast<std::size_t>(
                                                     255 * colours.fractionOf(static_cast<double>(count)))];
                           });
  }

  Samples across_;
  Samples up_;
  Ruler x_;
  Ruler y_;
  bool complex_;
  ColourMap map_;
  bool labelled_;
  std::vector<double> tints_;  ///< For each column, if an overlay gives colours.
  Ruler tint_;
  mutable std::mutex mutex_;
  Known known_{};
};

}  // namespace

std::shared_ptr<Picture> makeScatterPicture(const ViewData& data, const ViewPlan& plan,
                                            const Progress& progress) {
  return std::make_shared<ScatterPicture>(data.main(), plan,
                                          data.series.size() > 1 ? &data.series[1] : nullptr, progress);
}

}  // namespace td
