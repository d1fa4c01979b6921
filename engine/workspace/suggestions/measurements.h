// The figures that fit a plot, and the steps that keep, label or cut out what is selected on it.
#pragma once

#include "engine/views/texts.h"
#include "engine/workspace/suggestions/selection.h"
#include "engine/workspace/workspace.h"

namespace td {

struct StepSketch {
  std::string operation;
  Arguments arguments = {};
  bool operator==(const StepSketch&) const = default;
};

/// Some operations, each on the result of the one before, whose last gives figures.
struct Measurement {
  std::vector<StepSketch> steps;
  std::vector<std::pair<std::string, std::string>> figures;  ///< Each an output and its title.
  bool operator==(const Measurement&) const = default;
};

/// What a plot has to measure: the selected or the newest range on it, or else that between its cursors, or
/// all of it.
struct Subject {
  /// Throws InputError if the view is not of data that are known.
  Subject(const Workspace::Snapshot& snapshot, const View& view, std::optional<Output> selected);

  Output drawn;
  /// What is measured. For a spectrogram that is its signal, since pooled columns do not add up.
  Output source;
  Region region;
  std::string extent;  ///< The region in words.
  std::vector<Measurement> measurements;
  /// The span that a label would have, and for a box its band in hertz.
  std::optional<Range> span;
  std::optional<Range> band;
  /// The way from the source to those samples, at the lowest rate that holds the band.
  std::vector<StepSketch> cut;
};

struct MeasuredFigure {
  std::size_t measurement;
  std::string output;
  std::string title;
  std::vector<NamedValue> values;
};

/// Those that the data support.
std::vector<MeasuredFigure> measured(const Tensor& source, const std::vector<Measurement>& measurements,
                                     const Progress& progress);

/// These are each one edit of the window, and use the steps that are there already.
StepId keepFigure(Workspace& workspace, Output source, const Measurement& measurement,
                  const std::string& output);
StepId addCut(Workspace& workspace, Output source, const std::vector<StepSketch>& steps);
/// The label goes to the earliest data that it would follow from, and so reaches all that comes of those.
void addLabel(Workspace& workspace, Output drawn, const Value::Map& label);
/// Throws InputError for one that no step has added.
void removeLabel(Workspace& workspace, Output drawn, const Value& label);

}  // namespace td
