#include <QtMath>
#include <complex>

#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "engine/views/samples.h"
#include "ui/plots/canvas/readings.h"
#include "ui/plots/kinds/kinds.h"
#include "ui/plots/kinds/polar/polar_painter.h"

namespace td {
namespace {

// A longer path would hide itself, and is drawn as its density.
constexpr std::int64_t longestPath = 20'000;

/// 1, 2 or 5 times a power of ten, of which five at most cover `span`.
double ringStep(double span) {
  const double decade = std::pow(10.0, std::floor(std::log10(span / 5)));
  for (const double digit : {1, 2, 5}) {
    if (5 * digit * decade >= span * (1 - 1e-9)) return digit * decade;
  }
  return 10 * decade;
}

/// Complex values, one column against another, or values along angles, as paths around an origin.
class PolarPicture : public Picture {
 public:
  PolarPicture(const Tensor& data, const ViewPlan& plan, const Progress& progress) {
    const Samples samples(data, plan, progress);
    const Tensor values = samples.drawn(plan, {}, progress);
    rings_.radii = {.unit = data.description().unit};
    Description description = values.description();
    const bool complex = isComplex(description.type);
    const std::optional<double> radians = complex ? std::nullopt : samples.columns().unit.inRadians();
    paired_ = !complex && !radians;
    if (paired_) description.axes[0] = {.size = std::min<std::int64_t>(description.axes[0].size, 1)};
    description.type = DType::complex128;
    const MutableArray points = allocateOnHost(description.shape(), description.type);
    place(values, radians, points, progress);
    points_ = Tensor(points, description);

    ViewPlan asPoints(description, {{"kind", "scatter"}, {"x", 1}, {"y", 0}});
    asPoints.look = plan.look;
    scatter_ = makeScatterPicture({{{"", points_}}}, asPoints, progress);
  }

  bool needsSurvey() const override { return scatter_->needsSurvey(); }
  void survey(const Progress& progress) override { scatter_->survey(progress); }

  Frame reduce(const Viewport& viewport, const Progress& progress) const override {
    // With room for the angles around the outer ring.
    const double reach =
        (rings_.radii.range.high - rings_.radii.range.low) /
        std::max(std::min({1 - 76.0 / viewport.width, 1 - 40.0 / viewport.height, 0.86}), 0.5);
    Frame frame{.x = {.name = paired_ ? "x" : "real part", .unit = rings_.radii.unit},
                .y = {.name = paired_ ? "y" : "imaginary part", .unit = rings_.radii.unit},
                .columns = viewport.width};
    frame.x.range = viewport.framing.x.value_or(Range{-reach, reach});
    frame.y.range = viewport.framing.y.value_or(Range{-reach, reach});
    makeSquare(frame, viewport);

    PolarPainter painter = rings_;
    const Array& points = points_.array();
    if (points.size() > longestPath) {
      const Frame density =
          scatter_->reduce({viewport.width, viewport.height, {frame.x.range, frame.y.range}}, progress);
      std::tie(frame.raster, frame.colours, frame.map, frame.sampled) =
          std::tie(density.raster, density.colours, density.map, density.sampled);
    }
    for (std::int64_t row = 0; !frame.colours && row < points.extent(0); ++row) {
      frame.curves.push_back({labelOf(points_.axis(0), row)});
      QPolygonF& path = painter.paths.emplace_back();
      for (const auto point : std::span(points.data<Point>() + row * points.extent(1), points.extent(1)))
        path.append({point.real(), point.imag()});
    }
    frame.paint = std::move(painter);
    return frame;
  }

  std::optional<Reading> probe(double x, double y, const Viewport& viewport) const override {
    std::optional<Reading> reading = scatter_->probe(x, y, viewport);
    if (!reading) return reading;
    const Point point(reading->x, reading->y);
    reading->series =
        fmt::format("{} ∠ {:.4g}°, at {}",
                    valueText(rings_.radii.range.low + std::abs(point), rings_.radii).toStdString(),
                    qRadiansToDegrees(std::arg(point)), reading->series);
    return reading;
  }

 private:
  using Point = std::complex<double>;

  /// Fills `points`, and sets the rings around them.
  void place(const Tensor& values, std::optional<double> radians, const MutableArray& points,
             const Progress& progress) {
    const std::span all(points.data<Point>(), points.size());
    const std::int64_t length = points.extent(1);
    copyOnHost(values.array().sliced(0, 0, points.extent(0)), points, progress.quiet());
    if (paired_ && !all.empty()) {
      const std::vector<double> heights = valuesOf(values.array().sliced(0, 1, 1));
      for (std::int64_t index = 0; index < length; ++index) all[index].imag(heights[index]);
    }
    Extremes radii;
    radii.add(0);
    for (const Point point : all) {
      if (std::isfinite(std::abs(point))) radii.add(radians ? point.real() : std::abs(point));
    }
    if (const double span = radii.high - radii.low; span > 1e150 || (span > 0 && span < 1e-150))
      throw InputError("radii of {:g} are beyond a polar plot; scale the values", span);
    // Levels below 0 put the lowest of them at the centre.
    const double step = rings_.step = ringStep(radii.high > radii.low ? radii.high - radii.low : 1);
    const double centre = std::floor(radii.low / step) * step;
    rings_.radii.range = {centre, std::max(std::ceil(radii.high / step - 1e-9) * step, centre + step)};
    for (std::int64_t index = 0; radians && index < std::ssize(all); ++index) {
      const double angle = *radians * values.axis(1).coordinate(index % length);
      all[index] = (all[index].real() - centre) * Point(std::cos(angle), std::sin(angle));
    }
  }

  bool paired_;
  Tensor points_{arrayOf({})};
  std::shared_ptr<Picture> scatter_;
  PolarPainter rings_{};
};

}  // namespace

std::shared_ptr<Picture> makePolarPicture(const ViewData& data, const ViewPlan& plan,
                                          const Progress& progress) {
  return std::make_shared<PolarPicture>(data.main(), plan, progress);
}

}  // namespace td
