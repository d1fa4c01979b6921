#include <algorithm>
#include <mutex>

#include "engine/base/literal.h"
#include "engine/workspace/view.h"

namespace td {
namespace {

struct FigureWriter {
  std::mutex mutex;
  std::function<void(const FigureRequest&)> write;
};

}  // namespace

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
  return {data, options, file, sides[0], sides[1], dots};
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
