#include <QPainter>
#include <algorithm>
#include <numeric>

#include "engine/base/parallel.h"
#include "ui/plots/canvas/colour_map.h"
#include "ui/plots/canvas/graphs.h"
#include "ui/plots/kinds/image/image_picture.h"
#include "ui/plots/kinds/kinds.h"

namespace td {
namespace {

constexpr std::int64_t mostCellsOnASide = 200;

/// The samples in view and one beyond, in groups, with the coordinate of the middle of each.
struct GridSide {
  GridSide(const Axis& axis, const Range& shown) {
    const Span all{std::max<std::int64_t>(axis.countBefore(shown.low) - 1, 0),
                   std::min(axis.countBefore(shown.high) + 1, axis.size)};
    const std::int64_t step = std::max<std::int64_t>(divideRoundingUp(all.size(), mostCellsOnASide), 1);
    for (std::int64_t first = all.first; first < all.end; first += step) {
      groups.push_back({first, std::min(first + step, all.end)});
      places.push_back(std::midpoint(axis.coordinate(first), axis.coordinate(groups.back().end - 1)));
    }
  }

  std::vector<Span> groups;
  std::vector<double> places;
};

/// About ten round values within the range.
std::vector<double> roundLevels(const Ruler& colours) {
  std::vector<double> levels;
  const double rough = colours.range.high / 10 - colours.range.low / 10;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step =
      decade * (rough > 7 * decade ? 10 : (rough > 3 * decade ? 5 : (rough > 1.4 * decade ? 2 : 1)));
  for (int index = 1; index < (colours.logarithmic ? 10 : 20); ++index) {
    const double level = colours.logarithmic ? colours.at(index / 10.0)
                                             : (std::floor(colours.range.low / step) + index) * step;
    if (level < colours.range.high) levels.push_back(level);
  }
  return levels;
}

/// By marching squares. A cell with a gap at a corner has none.
std::vector<QLineF> piecesAt(double level, const std::vector<double>& values, const GridSide& across,
                             const GridSide& up) {
  std::vector<QLineF> pieces;
  const std::size_t width = across.places.size();
  for (std::size_t cell = 0; cell + width + 1 < values.size(); ++cell) {
    if (cell % width == width - 1) continue;
    const std::array corners{cell, cell + 1, cell + width + 1, cell + width};
    if (std::ranges::any_of(corners, [&](std::size_t corner) { return std::isnan(values[corner]); }))
      continue;
    std::array<QPointF, 4> crossings;
    int count = 0;
    double mean = 0;
    for (std::size_t side = 0; side < corners.size(); ++side) {
      const auto [from, to] = std::pair(corners.at(side), corners.at((side + 1) % corners.size()));
      mean += values[from] / 4;
      if ((values[from] < level) == (values[to] < level)) continue;
      const double share = Ruler{.range = {values[from], values[to]}}.fractionOf(level);
      crossings.at(count++) = {std::lerp(across.places[from % width], across.places[to % width], share),
                               std::lerp(up.places[from / width], up.places[to / width], share)};
    }
    // At a saddle, the middle decides which corners are joined.
    if (count == 4 && (mean < level) != (values[cell] < level)) std::swap(crossings[1], crossings[3]);
    for (int first = 0; first < count; first += 2)
      pieces.emplace_back(crossings.at(first), crossings.at(first + 1));
  }
  return pieces;
}

class ContourPicture : public ImagePicture {
 public:
  ContourPicture(const Tensor& data, const ViewPlan& plan, const Progress& progress)
      : ImagePicture(data, plan, progress), given_(plan.levels) {}

 protected:
  void paint(Frame& frame, const Ruler& colours, const Viewport& viewport,
             const Progress& progress) const override {
    const Samples& source = sourceOf(frame);
    const GridSide across(source.columns(), frame.x.range);
    const GridSide up(source.rows(), frame.y.range);
    if (across.groups.empty() || up.groups.empty()) return;
    const auto width = std::ssize(across.groups);
    std::vector<double> values(width * up.groups.size());
    forEachRowOfCells(frame, up.groups, across.groups, progress,
                      [&](std::int64_t first, std::int64_t count, std::span<const double> cells) {
                        for (std::int64_t row = first; row < first + count; ++row)
                          std::ranges::transform(cells, values.begin() + row * width,
                                                 [&](double value) { return source.scaled(value); });
                      });
    for (const double level : given_.empty() ? roundLevels(colours) : given_) {
      const auto shade =
          static_cast<std::size_t>(255 * std::fmin(std::fmax(colours.fractionOf(level), 0), 1));
      frame.contours.push_back({paletteOf(frame.map).at(shade), piecesAt(level, values, across, up)});
    }
    rasterize(frame, viewport, progress);
  }

 private:
  /// Noise has a hundred thousand pieces, which would hold up the GUI thread.
  static void rasterize(Frame& frame, const Viewport& viewport, const Progress& progress) {
    frame.raster = {QImage(viewport.width, viewport.height, QImage::Format_ARGB32_Premultiplied),
                    frame.x.range, frame.y.range};
    frame.raster.image.fill(Qt::transparent);
    QPainter painter(&frame.raster.image);
    painter.setRenderHint(QPainter::Antialiasing);
    const auto pixelOf = [&](QPointF point) {
      const double height = frame.y.fractionOf(point.y());
      return QPointF(frame.x.fractionOf(point.x()) * viewport.width,
                     (frame.y.downward ? height : 1 - height) * viewport.height);
    };
    for (const auto& [colour, pieces] : frame.contours) {
      progress.check();
      painter.setPen(QPen(colour, pieces.size() > 5000 ? 1 : 1.5, Qt::SolidLine, Qt::RoundCap));
      for (const QLineF& piece : pieces) {
        if (const auto line = clipped({pixelOf(piece.p1()), pixelOf(piece.p2())}, frame.raster.image.rect()))
          painter.drawLine(*line);
      }
    }
  }

  std::vector<double> given_;
};

}  // namespace

std::shared_ptr<Picture> makeContourPicture(const ViewData& data, const ViewPlan& plan,
                                            const Progress& progress) {
  return std::make_shared<ContourPicture>(data.main(), plan, progress);
}

}  // namespace td
