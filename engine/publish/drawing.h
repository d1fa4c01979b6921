#pragma once

// The engine cannot draw, so it hands figures and reports to `tensordesk draw`. That child has a Qt of its
// own, with no screen and no settings. It asks for the samples that it needs block by block, so that none are
// copied whole.

#include <filesystem>

#include "engine/base/progress.h"
#include "engine/views/view_plan.h"

namespace td {

inline constexpr double millimetresPerInch = 25.4;

struct Plot {
  ViewData data;
  Arguments options;
};

struct Figure {
  std::vector<Plot> plots;
  int columns = 1;
  double widthMillimetres = 0;
  double heightMillimetres = 0;
  double dotsPerInch = 0;  ///< Of a PNG, and of the images inside other formats.
};

struct Drawing {
  std::string format;  ///< ".pdf", ".svg", ".png" or ".html".
  std::vector<Figure> figures;
  /// Empty for one figure alone. Otherwise the body of a report, in which `figureMark` stands for each figure
  /// and `toolkitMark` for the versions of the libraries that draw.
  std::string html = {};
  std::string title = {};
  std::string paper = {};
};

std::string figureMark(std::size_t index);
inline constexpr const char* toolkitMark = "<!--toolkit-->";

/// The content of the file. Throws UnsupportedError if the program is not installed.
std::string drawn(const Drawing& drawing, const Progress& progress);

/// The child's side: receives a drawing on standard input, and answers with what `draw` gives or throws.
void serveDrawing(const std::function<std::string(const Drawing&)>& draw);

}  // namespace td
