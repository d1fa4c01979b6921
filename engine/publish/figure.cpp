#include "engine/publish/figure.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/io/atomic_write.h"
#include "engine/io/file_format.h"
#include "engine/views/texts.h"

namespace td {

const Parameters& figureParameters() {
  using enum ParameterType;
  static const auto* const parameters =
      new Parameters{{"size_mm", "Size (mm)", reals,
                      "Width and height. By default 160×100, and taller for a grid of three rows or more."},
                     {"dpi", "Resolution", positiveReal,
                      "Dots per inch, of a PNG and of the images inside a PDF or an SVG.", 200},
                     {"columns",
                      "Columns",
                      integer,
                      "Of a grid. By default one for up to three plots, and otherwise two.",
                      {},
                      {},
                      1}};
  return *parameters;
}

Plot plotOf(const Workspace& workspace, ViewId id, const Progress& progress) {
  const auto view = workspace.view(id);
  const auto resultsOf = [&](Output output) {
    return workspace.results().wait(output.step, [&] { progress.check(); });
  };
  Plot plot;
  std::vector<Output> outputs = view->overlays;
  outputs.insert(outputs.begin(), workspace.drawnBy(*view));
  for (const Output output : outputs)
    plot.data.series.push_back({workspace.nameOf(output), resultsOf(output)->at(output.index)});
  if (outputs[0] != view->source) plot.data.marks = resultsOf(view->source);

  // A figure has no sliders to say which plane it shows.
  const Description& data = plot.data.main().description();
  std::string title = workspace.nameOf(view->source);
  plot.options = fittedOptions(data, view->options);
  const ViewPlan plan = withContext(title, [&] { return ViewPlan(data, plot.options); });
  for (const auto& [axis, position] : plan.at) {
    if (data.axes[axis].size > 1 && axis != plan.z) title += ", " + labelOf(data.axes[axis], position);
  }
  plot.options.try_emplace("title", title);
  Tensor& main = plot.data.series[0].tensor;
  constexpr std::int64_t figureColumns = 4096;
  if (const std::optional<Range> range = pooledRange(main, plan, plan.framing, figureColumns / 2))
    main = main.detail()->within(range->low, range->high, figureColumns, progress);
  return plot;
}

Figure figureOf(std::vector<Plot> plots, const Arguments& options) {
  constexpr double shortestSide = 20;
  constexpr double mostPixels = 16384;
  const Arguments bound = bindArguments(figureParameters(), options);
  const auto count = std::ssize(plots);
  if (count == 0) throw InputError("there is no plot to draw");
  const std::int64_t columns =
      std::min(bound.at("columns").isNone() ? (count > 3 ? 2 : 1) : bound.at("columns").integer(), count);
  const auto rows = static_cast<double>(divideRoundingUp(count, columns));
  const std::vector<double> sides = bound.at("size_mm").isNone()
                                        ? std::vector{160.0, std::clamp(55 * rows, 100.0, 2000.0)}
                                        : bound.at("size_mm").reals();
  if (sides.size() != 2 || std::ranges::min(sides) < shortestSide || std::ranges::max(sides) > 2000) {
    throw InputError(concerning("size_mm"), "give (width, height), each from 20 to 2000, not {}",
                     briefLiteral(bound.at("size_mm")));
  }
  if (std::min(sides[0] / static_cast<double>(columns), sides[1] / rows) < shortestSide)
    throw InputError(concerning("size_mm"), "each plot needs 20×20 mm, and the grid has {} by {:g}", columns,
                     rows);
  const double dots = bound.at("dpi").real();
  if (dots < 10 || std::ranges::max(sides) / millimetresPerInch * dots > mostPixels)
    throw InputError(concerning("dpi"), "{:g} is under 10, or makes a side longer than {} pixels", dots,
                     mostPixels);
  return {std::move(plots), static_cast<int>(columns), sides[0], sides[1], dots};
}

Figure figureOf(const Workspace& workspace, const std::vector<ViewId>& views, const Arguments& options,
                const Progress& progress) {
  std::vector<Plot> plots;
  plots.reserve(views.size());
  for (const ViewId id : views) plots.push_back(plotOf(workspace, id, progress));
  return figureOf(std::move(plots), options);
}

void saveFigure(const Figure& figure, const std::filesystem::path& path, const Progress& progress) {
  const std::string format = lowerCase(path.extension().string());
  if (format == ".pdf" || format == ".svg" || format == ".png")
    return writeTextAtomically(path, drawn({format, {figure}}, progress));
  if ((format != ".csv" && format != ".tsv") || figure.plots.size() != 1)
    throw UnsupportedError("{}: a figure is a .pdf, .svg or .png, and the data of one plot a .csv",
                           path.string());
  saveFile(path, dataBehind(figure.plots[0], progress), progress);
}

}  // namespace td
