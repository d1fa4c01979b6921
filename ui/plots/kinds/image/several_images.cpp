// Pictures that are made of several images: side by side, or over each other in colour.
#include <QPainter>
#include <deque>
#include <ranges>

#include "ui/plots/canvas/readings.h"
#include "ui/plots/kinds/image/image_picture.h"
#include "ui/plots/kinds/kinds.h"

namespace td {
namespace {

class SeveralImages : public Picture {
 public:
  SeveralImages(const ViewData& data, const ViewPlan& plan, const Progress& progress,
                void (*adapt)(ViewPlan&)) {
    for (Layer& layer : layersOf(data, plan)) {
      adapt(layer.plan);
      images_.emplace_back(layer.tensor, layer.plan, progress);
      names_.push_back(layer.name);
    }
  }

  bool needsSurvey() const override { return std::ranges::any_of(images_, &ImagePicture::needsSurvey); }
  void survey(const Progress& progress) override { surveyEach(images_, progress); }

 protected:
  std::deque<ImagePicture> images_;
  std::vector<std::string> names_;
};

/// Each map is a light of its own colour, from its lowest value to its highest.
class CompositePicture : public SeveralImages {
 public:
  CompositePicture(const ViewData& data, const ViewPlan& plan, const Progress& progress)
      : SeveralImages(data, plan, progress, [](ViewPlan& own) { own.look.map = ColourMap::gray; }),
        // Magenta and green stay apart for those who cannot tell red from green.
        lights_(images_.size() > 2 ? std::vector<QRgb>{0xff0000, 0x00ff00, 0x0040ff}
                                   : std::vector<QRgb>{0xff00ff, 0x00ff00}) {
    std::copy_n(plan.look.colours.begin(), std::min(plan.look.colours.size(), lights_.size()),
                lights_.begin());
  }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    Frame frame = images_[0].reduce(viewport, progress);
    frame.hasColourBar = false;
    const QImage first = std::exchange(
        frame.raster.image, QImage(frame.raster.image.size(), QImage::Format_ARGB32_Premultiplied));
    frame.raster.image.fill(Qt::transparent);
    Viewport others = viewport;
    others.framing.colours.reset();
    for (std::size_t index = 0; index < std::min(images_.size(), lights_.size()); ++index) {
      const Frame own = index == 0 ? Frame{.colours = frame.colours, .raster = {first}}
                                   : images_[index].reduce(others, progress);
      frame.sampled |= own.sampled;
      frame.curves.push_back(
          {.label = names_[index] + ": " + rangeText(own.colours.value_or(Ruler())).toStdString(),
           .colour = lights_[index]});
      if (own.raster.image.size() == first.size())
        addLight(frame.raster.image, own.raster.image, lights_[index]);
    }
    return frame;
  }

  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    std::optional<Reading> reading = images_[0].probe(x, y, viewport);
    for (std::size_t index = 1; reading && index < images_.size(); ++index) {
      const double value = images_[index].probe(x, y, viewport).value_or(*reading).value;
      reading->series += fmt::format("{}{} {}", index > 1 ? "    " : "", names_[index],
                                     valueText(value, images_[index].colours()).toStdString());
    }
    return reading;
  }

 private:
  static void addLight(QImage& sum, const QImage& grays, QRgb light) {
    const auto* from = reinterpret_cast<const QRgb*>(grays.constBits());
    for (QRgb& pixel : std::span(reinterpret_cast<QRgb*>(sum.bits()), sum.sizeInBytes() / sizeof(QRgb))) {
      const QRgb gray = *from++;
      const auto added = [&](int (*channel)(QRgb)) {
        return std::min(channel(pixel) + channel(light) * qRed(gray) / 255, 255);
      };
      pixel = qRgba(added(qRed), added(qGreen), added(qBlue), qAlpha(pixel | gray));
    }
  }

  std::vector<QRgb> lights_;
};

/// Tiles on one scale of colours. Its coordinates are shares of the whole, from the top left.
class MontagePicture : public SeveralImages {
 public:
  MontagePicture(const ViewData& data, const ViewPlan& plan, const Progress& progress)
      : SeveralImages(data, plan, progress, [](ViewPlan& own) { own.aspect = 0; }), map_(plan.look.map) {
    const auto lengthOf = [](const Ruler& ruler) { return ruler.range.high - ruler.range.low; };
    const Description& whole = data.main().description();
    shape_ = plan.aspect > 0 ? lengthOf(images_[0].across()) / (lengthOf(images_[0].up()) * plan.aspect)
                             : std::clamp(static_cast<double>(whole.axes[plan.x].size + 1) /
                                              static_cast<double>(whole.axes[plan.y].size + 1),
                                          0.5, 2.0);
  }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    Extremes all;
    for (const ImagePicture& image : images_)
      all.add({image.colours().range.low, image.colours().range.high});
    Ruler colours = images_[0].colours();
    colours.range = viewport.framing.colours.value_or(Range{all.low, all.high});
    Frame frame{.y = {.downward = true},
                .columns = viewport.width,
                .colours = colours,
                .map = map_,
                .raster = {QImage(viewport.width, viewport.height, QImage::Format_ARGB32_Premultiplied)},
                .paint = [](auto&&...) {}};
    frame.raster.image.fill(Qt::transparent);
    QPainter painter(&frame.raster.image);
    for (std::size_t index = 0; index < images_.size(); ++index) {
      const QRect tile = tileOf(static_cast<int>(index), viewport);
      const Frame own =
          images_[index].reduce({tile.width(), tile.height(), {.colours = colours.range}}, progress);
      frame.sampled |= own.sampled;
      painter.drawImage(tile.topLeft(), own.raster.image);
      frame.captions.push_back(
          {1.0 * tile.left() / viewport.width, 1.0 * tile.top() / viewport.height, 0, names_[index]});
    }
    painter.end();
    return frame;
  }

  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    for (std::size_t index = 0; index < images_.size(); ++index) {
      const QRect tile = tileOf(static_cast<int>(index), viewport);
      const ImagePicture& image = images_[index];
      const double down = (y * viewport.height - tile.top()) / tile.height();
      const auto reading =
          image.probe(image.across().at((x * viewport.width - tile.left()) / tile.width()),
                      image.up().at(image.up().downward ? down : 1 - down), {tile.width(), tile.height()});
      if (!reading) continue;
      return Reading{
          x, y, reading->value,
          fmt::format("{}, at {}, {}", names_[index], valueText(reading->x, image.across()).toStdString(),
                      valueText(reading->y, image.up()).toStdString())};
    }
    return std::nullopt;
  }

 private:
  /// In the grid whose tiles are largest.
  QRect tileOf(int index, const Viewport& viewport) const {
    const int count = static_cast<int>(images_.size());
    const auto rowsOf = [&](int columns) { return (count + columns - 1) / columns; };
    const auto widthWith = [&](int columns) {
      return std::min(1.0 * viewport.width / columns, shape_ * viewport.height / rowsOf(columns));
    };
    const int columns = std::ranges::max(std::views::iota(1, count + 1), {}, widthWith);
    const QSize cell(static_cast<int>(widthWith(columns)), static_cast<int>(widthWith(columns) / shape_));
    const auto [row, column] = std::div(index, columns);
    return {QPoint((viewport.width - columns * cell.width()) / 2 + column * cell.width(),
                   (viewport.height - rowsOf(columns) * cell.height()) / 2 + row * cell.height()),
            (cell * 0.98).expandedTo({1, 1})};
  }

  ColourMap map_;
  double shape_;  ///< The width of a tile over its height.
};

}  // namespace

std::shared_ptr<Picture> makeImagePicture(const ViewData& data, const ViewPlan& plan,
                                          const Progress& progress) {
  if (plan.z >= 0 || data.series.size() > 1) return std::make_shared<CompositePicture>(data, plan, progress);
  return std::make_shared<ImagePicture>(data.main(), plan, progress);
}

std::shared_ptr<Picture> makeMontagePicture(const ViewData& data, const ViewPlan& plan,
                                            const Progress& progress) {
  return std::make_shared<MontagePicture>(data, plan, progress);
}

}  // namespace td
