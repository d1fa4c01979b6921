#include "engine/workspace/view.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/ops/conventions.h"

namespace td {
namespace {

// Beyond the first, lines are hard to tell apart and an image is the default. Beyond the second they get a
// slider.
constexpr std::int64_t mostLinesByDefault = 8;
constexpr std::int64_t mostLines = 64;

Scale scaleNamed(const Value& name) {
  if (name == "log") return Scale::log;
  return name == "db" ? Scale::decibels : Scale::linear;
}

std::optional<Range> rangeFrom(const Arguments& options, const std::string& name, Scale scale) {
  if (options.at(name).isNone()) return std::nullopt;
  const std::vector<double> ends = options.at(name).reals();
  if (ends.size() != 2 || ends[0] >= ends[1] || (scale == Scale::log && ends[0] <= 0)) {
    throw InputError("{}: give (low, high){}, not {}", name, scale == Scale::log ? " above 0" : "",
                     briefLiteral(options.at(name)));
  }
  return Range{ends[0], ends[1]};
}

Part partFrom(const Value& name, const Description& data) {
  if (name.isNone()) return isComplex(data.type) ? Part::magnitude : Part::real;
  if (name == "magnitude") return Part::magnitude;
  if (name == "phase") return Part::phase;
  return name == "real" ? Part::real : Part::imaginary;
}

/// An axis without a name is given by its position, as text.
int axisForKey(const Description& data, const std::string& key) {
  const bool position = !key.empty() && std::ranges::all_of(key, isDigit) &&
                        std::ranges::count(data.axes, key, &Axis::name) == 0;
  return data.axisIndex(position ? parseLiteral(key) : Value(key));
}

struct FigureWriter {
  std::mutex mutex;
  std::function<void(const FigureRequest&)> write;
};

}  // namespace

const Parameters& viewParameters() {
  using enum ParameterType;
  static const auto* const parameters = new Parameters{
      {"kind",
       "Kind",
       choice,
       "By default an image where two axes are long, and lines otherwise.",
       {},
       {"line", "image"}},
      {"title", "Title", text, "By default the name of the step."},
      {"x", "Across", axis, "The axis that runs across."},
      {"y", "Up", axis, "The axis that runs up an image, or that has a line for each element."},
      {"at", "Position", map, "A position or label along each axis that is not shown. By default the first.",
       Value::Map{}},
      {"part",
       "Part",
       choice,
       "Of complex values. By default the magnitude.",
       {},
       {"magnitude", "phase", "real", "imag"}},
      {"x_scale", "X scale", choice, "The scale across.", "linear", {"linear", "log"}},
      {"y_scale",
       "Y scale",
       choice,
       "The upright scale. On an image, db applies to the colours.",
       "linear",
       {"linear", "log", "db"}},
      {"x_range", "X range", reals, "(low, high). By default all of the data."},
      {"y_range", "Y range", reals, "(low, high), in decibels on that scale. By default all of the data."},
  };
  return *parameters;
}

ViewPlan::ViewPlan(const Description& data, const Arguments& options) {
  const Arguments bound = bindArguments(viewParameters(), options);
  const auto given = [&](const std::string& name) {
    return bound.at(name).isNone() ? -1 : withContext(name, [&] { return data.axisIndex(bound.at(name)); });
  };
  x = given("x");
  y = given("y");
  if (x >= 0 && x == y) throw InputError("x and y are the same axis");
  for (const auto& [key, position] : bound.at("at").map()) {
    const int index = axisForKey(data, key);
    const Axis& axis = data.axes[index];
    if (index == x || index == y) continue;
    // Clamped, so that a view survives its data becoming shorter.
    at[index] = position.is<std::string>()
                    ? axis.indexOfLabel(position.text())
                    : std::max<std::int64_t>(std::min(position.integer(), axis.size - 1), 0);
  }

  // A position on an axis that must now be drawn dates from data of another shape.
  const int shownAxes = std::min(data.rank(), bound.at("kind") == "image" ? 2 : 1);
  if (data.rank() - std::ssize(at) < shownAxes) at.clear();

  AxisList free;
  for (int axis = 0; axis < data.rank(); ++axis) {
    if (axis != x && axis != y && !at.contains(axis)) free.push_back(axis);
  }
  const auto size = [&](int axis) { return data.axes[axis].size; };
  const auto isLong = [&](int axis) { return axis >= 0 && size(axis) > mostLinesByDefault; };
  const auto longAxes = std::ranges::count_if(free, isLong) + (isLong(x) ? 1 : 0) + (isLong(y) ? 1 : 0);
  image = bound.at("kind").isNone() ? longAxes >= 2 : bound.at("kind") == "image";
  const auto take = [&](auto merit) {
    if (free.empty()) return -1;
    const int best = std::ranges::max(free, {}, [&](int axis) { return std::pair(merit(axis), axis); });
    std::erase(free, best);
    return best;
  };
  const auto acrossMerit = [&](int axis) {
    const bool signal = size(axis) > 1 && (data.axes[axis].isTime() || data.axes[axis].isFrequency());
    return image ? std::pair(isLong(axis), std::int64_t{isLong(axis) && data.axes[axis].isTime() ? 1 : 0})
                 : std::pair(signal, size(axis));
  };
  if (x < 0) x = take(acrossMerit);
  if (y < 0)
    y = take([&](int axis) { return image ? isLong(axis) : size(axis) > 1 && size(axis) <= mostLines; });
  if (image && (x < 0 || y < 0))
    throw InputError("an image needs two axes, and the shape is {}", shapeText(data.shape()));
  if (!image && y >= 0 && size(y) > mostLines) free.push_back(std::exchange(y, -1));
  for (const int axis : free) at[axis] = 0;

  if (!bound.at("title").isNone()) title = bound.at("title").text();
  part = partFrom(bound.at("part"), data);
  xScale = scaleNamed(bound.at("x_scale"));
  valueScale = scaleNamed(bound.at("y_scale"));
  if (image && valueScale == Scale::log) std::swap(yScale, valueScale);
  if (valueScale == Scale::decibels && (data.isLevel() || part == Part::phase)) valueScale = Scale::linear;
  xRange = rangeFrom(bound, "x_range", xScale);
  yRange = rangeFrom(bound, "y_range", image ? yScale : valueScale);
}

FigureRequest FigureRequest::savedAs(const std::filesystem::path& file, const Arguments& size) const {
  const Arguments bound =
      bindArguments({{"size_mm", "Size", ParameterType::reals, "Width and height.", Value::List{160, 100}},
                     {"dpi", "Resolution", ParameterType::positiveReal, "Dots per inch.", 200}},
                    size);
  const std::vector<double> sides = bound.at("size_mm").reals();
  const double dots = bound.at("dpi").real();
  constexpr double shortestSide = 20;
  constexpr double mostPixels = 16384;
  if (sides.size() != 2 || std::ranges::min(sides) < shortestSide || std::ranges::max(sides) > 2000) {
    throw InputError("size_mm: give (width, height), each from 20 to 2000, not {}",
                     briefLiteral(bound.at("size_mm")));
  }
  if (dots < 10 || std::ranges::max(sides) / millimetresPerInch * dots > mostPixels) {
    throw InputError("dpi: {:g} is under 10, or makes a side longer than {} pixels", dots, mostPixels);
  }
  return {data, marks, options, file, sides[0], sides[1], dots};
}

void setFigureWriter(std::function<void(const FigureRequest&)> writer) {
  const std::scoped_lock lock(immortal<FigureWriter>().mutex);
  immortal<FigureWriter>().write = std::move(writer);
}

void saveFigure(const FigureRequest& request) {
  std::unique_lock lock(immortal<FigureWriter>().mutex);
  const auto write = immortal<FigureWriter>().write;
  lock.unlock();
  if (!write)
    throw UnsupportedError("plain Python cannot draw figures; run the script with `tensordesk run`");
  write(request);
}

}  // namespace td
