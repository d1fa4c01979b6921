#pragma once

// How a view goes on when what it draws changes beneath it.

#include "engine/workspace/document.h"

namespace td {

/// What a view draws, and the options that a new plot of that would get.
struct Drawn {
  Description data;
  Arguments usual = {};
};

/// The options that a view of `before` goes on with for `after`.
Arguments refitted(const Arguments& given, const Drawn& before, const Drawn& after);

/// `options`, whose annotations were placed under `earlier`. Where the sides have other units now, each
/// states those that it was placed in, and waits out of sight for them to come back.
Arguments withNotesInPlace(Arguments options, const Description& data, const Arguments& earlier,
                           const Description& earlierData);

/// Without the overlays and the names in `right` that no longer fit, and with labels for positions that could
/// be taken for such. A view whose data are not known is left as it is.
View mended(View view, const Document& document, const Evaluator& results);

/// Whether `name` is that of one of the view's steps or lines.
bool namesLine(const std::string& name, const View& view, const Document& document, const Description& data,
               const ViewPlan& plan);

/// Those of the views that refer to a step by the name that it had in `before`, with its new one.
Views followingRename(const Document& document, StepId id, const Step& before);

}  // namespace td
