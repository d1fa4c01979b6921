// Shapes and lines on an image.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/reducer.h"
#include "engine/tensor/computed.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

using Corner = std::array<double, 2>;

/// An axis in the order of rising coordinates, which is how a plot shows it.
struct RisingAxis {
  explicit RisingAxis(const Axis& axis) : order(axis.risingOrder()) {
    for (const std::int64_t position : order) places.push_back(axis.coordinate(position));
  }

  std::int64_t countBelow(double place) const {
    return std::ranges::lower_bound(places, place) - places.begin();
  }
  /// In elements from the lowest. Beyond the ends it goes on as it was there.
  double fractionalRank(double place) const {
    if (places.size() < 2) return place - places[0];
    const std::int64_t after = std::clamp<std::int64_t>(countBelow(place), 1, std::ssize(places) - 1);
    return static_cast<double>(after) - (places[after] - place) / (places[after] - places[after - 1]);
  }

  std::vector<std::int64_t> order;
  std::vector<double> places;
};

struct OnImage : Recipe {
  std::optional<Value::List> points;
  AxesSetting axes;
  int across = 0;
  int up = 0;
  std::vector<Corner> corners;

  void declarePlaces(Declaration& d, const char* aboutPoints) {
    d.parameter(points, "points", "Points", aboutPoints);
    d.parameter(
         axes, "axes", "Axes",
         "The two that each point gives a coordinate on. By default x and y, or the last and the one before.")
        .folded();
  }

  AxisList sidesOf(const Description& input) {
    if (input.rank() < 2) throw InputError("needs an image, not the shape {}", shapeText(input.shape()));
    AxisList sides;
    for (const char* name : {"x", "kx", "y", "ky"}) {
      const auto found = std::ranges::find(input.axes, name, &Axis::name);
      if (found != input.axes.end()) sides.push_back(static_cast<int>(found - input.axes.begin()));
    }
    sides = axes.in(input, sides.size() == 2 ? sides : AxisList{input.rank() - 1, input.rank() - 2});
    if (sides.size() != 2) throw InputError(concerning("axes"), "give two");
    return sides;
  }

  void harmonize(Operands& operands) override {
    if (operands.inputs[0].axisOfUnits() >= 0) operands.shareUnitAlong(0, sidesOf(operands.inputs[0]));
  }

  /// Without points, they are the corners of the middle half.
  void place(const Description& input) {
    const AxisList sides = sidesOf(input);
    std::tie(across, up) = std::pair(sides[0], sides[1]);
    if (input.axes[across].size < 1 || input.axes[up].size < 1) throw InputError("the image is empty");
    if (!points) {
      const std::vector<double> x = RisingAxis(input.axes[across]).places;
      const std::vector<double> y = RisingAxis(input.axes[up]).places;
      points = {Value::List{x[x.size() / 4], y[y.size() / 4]},
                Value::List{x[x.size() * 3 / 4], y[y.size() * 3 / 4]}};
    }
    withParameter("points", [&] {
      for (const Value& point : *points) {
        if (!point.is<Value::List>() || point.list().size() != 2)
          throw InputError("each is a pair of coordinates, not {}", briefLiteral(point));
        corners.push_back({input.axes[across].coordinateFrom(point.list()[0]),
                           input.axes[up].coordinateFrom(point.list()[1])});
        if (!std::isfinite(corners.back()[0] + corners.back()[1]))
          throw InputError("must be finite, not {}", briefLiteral(point));
      }
    });
  }

  Description withoutImage(const Description& input) const {
    Description output = derivedFrom(input, fractionalType(input.type));
    raiseUnit(output, input, 1);
    output.axes.erase(output.axes.begin() + std::max(across, up));
    output.axes.erase(output.axes.begin() + std::min(across, up));
    return output;
  }
};

struct ShapedRegion : OnImage {
  enum class Border { rectangle, ellipse, polygon } border = Border::rectangle;
  enum class Result { mean, mask, inside, outside } result = Result::mean;
  struct Patch {
    Span rows;
    Span columns;
  };
  std::vector<Patch> patches;

  void declare(Declaration& d) override {
    d.about("region", "Region of an image", "Compute", "region",
            "The pixels whose centres lie in a shape: their mean, their mask, or the data with zeros outside "
            "or inside it.");
    d.alsoCalled({"ROI", "region of interest", "mask", "ellipse", "polygon", "mean spectrum", "aperture"});
    declarePlaces(
        d, "Two opposite corners, or the vertices of a polygon, in coordinates. By default the middle half.");
    d.choice(border, "shape", "Shape", "An ellipse fills the rectangle between its corners.",
             {{"rectangle", Border::rectangle}, {"ellipse", Border::ellipse}, {"polygon", Border::polygon}});
    d.choice(result, "gives", "Gives",
             "The mean along the other axes, a mask, or the data that are inside or outside.",
             {{"mean", Result::mean},
              {"mask", Result::mask},
              {"inside", Result::inside},
              {"outside", Result::outside}});
  }

  /// Where the border crosses a row, rising. Each stretch holds its start and not its end, as in `sel`.
  std::vector<double> crossingsAt(double height) const {
    std::vector<double> crossings;
    const bool isPolygon = border == Border::polygon;
    for (std::size_t index = 0; index < (isPolygon ? corners.size() : 1); ++index) {
      const auto [x0, y0] = corners[index];
      const auto [x1, y1] = corners[(index + 1) % corners.size()];
      if ((y0 <= height) == (y1 <= height)) continue;
      const double share = (height - y0) / (y1 - y0);
      const double half = std::sqrt(share * (1 - share));
      if (isPolygon) crossings.push_back(std::lerp(x0, x1, share));
      if (border == Border::rectangle) crossings = {x0, x1};
      if (border == Border::ellipse)
        crossings = {std::lerp(x0, x1, 0.5 - half), std::lerp(x0, x1, 0.5 + half)};
    }
    std::ranges::sort(crossings);
    return crossings;
  }

  void addPatches(std::int64_t row, Span ranks, const RisingAxis& columns, bool isInOrder) {
    for (std::int64_t rank = ranks.first; rank < ranks.end;) {
      Span run{columns.order[rank++], 0};
      run.end = run.first + 1;
      if (isInOrder) run.end += ranks.end - std::exchange(rank, ranks.end);
      for (; rank < ranks.end && (columns.order[rank] == run.end || columns.order[rank] == run.first - 1);
           ++rank)
        columns.order[rank] == run.end ? ++run.end : --run.first;
      Patch* last = patches.empty() ? nullptr : &patches.back();
      if (last && last->rows.end == row && last->columns.first == run.first && last->columns.end == run.end) {
        ++last->rows.end;
      } else {
        patches.push_back({{row, row + 1}, run});
      }
    }
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    place(input);
    if (border == Border::polygon ? corners.size() < 3 : corners.size() != 2)
      throw InputError(concerning("points"), "give {}",
                       border == Border::polygon ? "three or more for a polygon" : "two opposite corners");
    const RisingAxis columns(input.axes[across]);
    const bool isInOrder = input.axes[across].direction() > 0;
    for (std::int64_t row = 0; row < input.axes[up].size; ++row) {
      const std::vector<double> crossings = crossingsAt(input.axes[up].coordinate(row));
      for (std::size_t index = 0; index < crossings.size(); index += 2)
        addPatches(row, {columns.countBelow(crossings[index]), columns.countBelow(crossings[index + 1])},
                   columns, isInOrder);
    }
    if (patches.empty()) throw InputError(concerning("points"), "the region holds no pixel");
    if (result == Result::mean)
      return {withoutImage(input), [this](const Call& call) { return meanOf(call); }};
    if (result != Result::mask) return {input, [this](const Call& call) { return masked(call); }};
    return {Description{.type = DType::boolean,
                        .axes = {input.axes[std::min(across, up)], input.axes[std::max(across, up)]}},
            [this](const Call& call) {
              MutableArray mask = call.allocateOutput();
              call.backend.fill(mask, 0, call.progress.quiet());
              for (const Patch& patch : patches)
                call.backend.fill(partOf(mask, patch, across < up ? 0 : 1, across < up ? 1 : 0), 1,
                                  call.progress.quiet());
              return mask;
            }};
  }

  template <class AnyArray>
  static AnyArray partOf(const AnyArray& array, const Patch& patch, int columns, int rows) {
    return array.sliced(rows, patch.rows.first, patch.rows.size())
        .sliced(columns, patch.columns.first, patch.columns.size());
  }

  Array masked(const Call& call) const {
    const Progress quiet = call.progress.quiet();
    MutableArray output = call.allocateOutput();
    result == Result::inside ? call.backend.fill(output, 0, quiet)
                             : call.backend.copy(call.arrays[0], output, quiet);
    for (const Patch& patch : patches) {
      const MutableArray part = partOf(output, patch, across, up);
      result == Result::inside ? call.backend.copy(partOf(call.arrays[0], patch, across, up), part, quiet)
                               : call.backend.fill(part, 0, quiet);
    }
    return output;
  }

  Array meanOf(const Call& call) const {
    const Algebra algebra(call);
    const DType wide = algebra.wide(call.outputs[0].type);
    const MutableArray total = algebra.filled(call.outputs[0].shape(), wide);
    const auto sizeOfPatch = [](const Patch& patch) {
      return static_cast<double>(patch.rows.size() * patch.columns.size());
    };
    const double count = std::transform_reduce(patches.begin(), patches.end(), 0.0, std::plus(), sizeOfPatch);
    double done = 0;
    for (const Patch& patch : patches) {
      Call part = call;
      part.progress = call.progress.part(done / count, (done + sizeOfPatch(patch)) / count);
      done += sizeOfPatch(patch);
      const Reducer reducer(part, partOf(call.arrays[0], patch, across, up),
                            {std::min(across, up), std::max(across, up)});
      call.backend.map(Binary::add, total,
                       algebra.reshape(reducer(Reduction::sum, wide, wide, 0), total.shape()), total,
                       algebra.quiet);
    }
    return call.backend.load(algebra.map(Binary::divide, total, count), call.outputs[0].type, algebra.quiet);
  }
};

struct LineProfile : OnImage {
  std::vector<Corner> ranks;  ///< Where each sample lies, in elements from the lowest.

  void declare(Declaration& d) override {
    d.about("profile", "Profile along a line", "Compute", "profile",
            "The values along a path on an image, about a pixel apart, each between its four neighbours. NaN "
            "outside the image.");
    d.alsoCalled({"line profile", "line scan", "cross-section", "transect"});
    declarePlaces(d, "Two or more, in coordinates. By default the diagonal of the middle half.");
    d.plot("result", {{"kind", "line"}, {"x", -1}});
  }

  Plan plan(const Request& request) override {
    constexpr double mostSamples = 1e6;
    const Description& input = request.inputs[0];
    place(input);
    const std::array sides{RisingAxis(input.axes[across]), RisingAxis(input.axes[up])};
    const auto rankOf = [&](const Corner& at) {
      return Corner{sides[0].fractionalRank(at[0]), sides[1].fractionalRank(at[1])};
    };
    // Sides of unlike dimensions have no distance but in pixels.
    const std::optional<Rescaling> shared =
        findRescaling(input.axes[up].unit, input.axes[across].unit, Zero::cancels);
    std::vector<double> distances{0};
    double pixels = 0;
    for (std::size_t index = 1; index < corners.size(); ++index) {
      const auto [from, to] = std::pair(corners[index - 1], corners[index]);
      const double inPixels = std::hypot(rankOf(to)[0] - rankOf(from)[0], rankOf(to)[1] - rankOf(from)[1]);
      pixels += inPixels;
      distances.push_back(
          distances.back() +
          (shared ? std::hypot(to[0] - from[0], (to[1] - from[1]) * shared->scale()) : inPixels));
    }
    if (!(pixels > 0 && pixels < mostSamples))
      throw InputError(concerning("points"), "give two or more that differ, on a path of under {:.0f} pixels",
                       mostSamples);
    const double steps = std::max(std::ceil(pixels - 1e-9), 1.0);
    const Axis distance{.name = "distance",
                        .size = static_cast<std::int64_t>(steps) + 1,
                        .unit = shared ? input.axes[across].unit : Unit(),
                        .spacing = distances.back() / steps};
    for (std::int64_t index = 0, leg = 1; index < distance.size; ++index) {
      const double far = distance.coordinate(index);
      while (leg + 1 < std::ssize(distances) && distances[leg] <= far) ++leg;
      const double share = std::fmin((far - distances[leg - 1]) / (distances[leg] - distances[leg - 1]), 1);
      ranks.push_back(rankOf({std::lerp(corners[leg - 1][0], corners[leg][0], share),
                              std::lerp(corners[leg - 1][1], corners[leg][1], share)}));
    }
    Description output = withoutImage(input);
    appendAxis(output, distance);
    return {output, [this, sides](const Call& call) {
              // A stretch at a time, so that little more is read than the path crosses.
              constexpr std::int64_t stretch = 64;
              MutableArray samples = call.allocateOutput();
              for (std::int64_t first = 0; first < std::ssize(ranks); first += stretch) {
                const std::int64_t count = std::min(stretch, std::ssize(ranks) - first);
                call.backend.copy(sampled(call, sides, std::span(ranks).subspan(first, count)),
                                  samples.sliced(-1, first, count), call.progress.quiet());
                call.progress.report(static_cast<double>(first + count) / static_cast<double>(ranks.size()));
              }
              return samples;
            }};
  }

  Array sampled(const Call& call, const std::array<RisingAxis, 2>& sides,
                std::span<const Corner> places) const {
    const Algebra algebra(call);
    std::array<std::vector<std::int64_t>, 2> positions;
    std::vector<double> weights;
    for (const Corner& place : places) {
      for (const int neighbour : {0, 1, 2, 3}) {
        double weight = 1;
        for (const int side : {0, 1}) {
          const auto last = static_cast<double>(sides[side].order.size() - 1);
          const double rank = std::clamp(place[side], 0.0, last);
          const bool isAfter = (neighbour >> side & 1) != 0;
          positions[side].push_back(
              sides[side].order[std::llround(isAfter ? std::ceil(rank) : std::floor(rank))]);
          const double share = rank - std::floor(rank);
          weight *= std::abs(place[side] - rank) > 0.5 ? std::nan("") : (isAfter ? share : 1 - share);
        }
        weights.push_back(weight);
      }
    }
    const auto [left, right] = std::ranges::minmax(positions[0]);
    const auto [top, bottom] = std::ranges::minmax(positions[1]);
    for (std::size_t index = 0; index < weights.size(); ++index)
      positions[0][index] += (positions[1][index] - top) * (right - left + 1) - left;
    const DType type = call.outputs[0].type;
    const Array box = call.arrays[0]
                          .sliced(across, left, right - left + 1)
                          .sliced(up, top, bottom - top + 1)
                          .withAxisMoved(up, -1)
                          .withAxisMoved(across < up ? across : across - 1, -1);
    Shape shape = withExtent(call.outputs[0].shape(), -1, (right - left + 1) * (bottom - top + 1));
    const Array neighbours = algebra.take(algebra.reshape(call.backend.load(box, type, algebra.quiet), shape),
                                          indexArray(positions[0], {std::ssize(weights)}));
    shape.back() = std::ssize(places);
    shape.push_back(4);
    const Array terms =
        algebra.map(Binary::multiply, neighbours, call.backend.load(arrayOf(weights), type, algebra.quiet));
    return algebra.reduce(Reduction::sum, algebra.reshape(terms, shape));
  }
};

const Family regions(203, [](OperationRegistry& registry) {
  registry.add(operationOf<ShapedRegion>());
  registry.add(operationOf<LineProfile>());
});

}  // namespace
}  // namespace td
