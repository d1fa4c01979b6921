#pragma once

#include "engine/publish/drawing.h"
#include "engine/workspace/workspace.h"

namespace td {

/// `size_mm`, `dpi` and `columns`.
const Parameters& figureParameters();

/// A view's data, once it is computed, with its options and its title.
Plot plotOf(const Workspace& workspace, ViewId id, const Progress& progress);

/// Throws InputError for options that figureParameters does not allow.
Figure figureOf(std::vector<Plot> plots, const Arguments& options);
Figure figureOf(const Workspace& workspace, const std::vector<ViewId>& views, const Arguments& options,
                const Progress& progress);

/// As PDF, SVG or PNG. With the extension of a text table, it writes the data behind its one plot.
void saveFigure(const Figure& figure, const std::filesystem::path& path, const Progress& progress = {});

/// The samples that a plot shows, as it shows them: the chosen plane, range, lines, part and decibels. Lines
/// are columns, and overlays further ones, with gaps where their coordinates differ.
Tensor dataBehind(const Plot& plot, const Progress& progress);

}  // namespace td
