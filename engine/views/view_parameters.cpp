#include "engine/views/view_plan.h"

namespace td {

bool isPlacement(const std::string& option) {
  return std::ranges::count(std::array{"tab", "pinned", "place", "size", "maximized", "window"}, option) > 0;
}

const Parameters& viewParameters() {
  using enum ParameterType;
  const auto count = [](const char* name, const char* label, const char* description, int fallback,
                        int minimum) {
    return Parameter{name, label, integer, description, fallback, {}, minimum};
  };
  const auto oneOf = [](const char* name, const char* label, const char* description, Value fallback,
                        Value::List choices) {
    return Parameter{name, label, choice, description, std::move(fallback), std::move(choices)};
  };
  const auto along = [](const char* name, const char* label, ParameterType type, const char* description) {
    return Parameter{.name = name,
                     .label = label,
                     .type = type,
                     .description = description,
                     .quantity = Quantity::coordinate};
  };
  const auto kinds = [] {
    Value::List names;
    for (const ViewKind& kind : viewKinds()) names.emplace_back(kind.name);
    return names;
  };
  const auto withFolds = [](Parameters all) {
    constexpr std::array rare{"decibels_of", "cursors",     "cursors_y",   "annotations", "letter",
                              "labels",      "colors",      "font_size",   "show_title",  "caption",
                              "in_report",   "right_range", "right_label", "square",      "linked",
                              "sidebands",   "confidence"};
    for (Parameter& each : all)
      each.folded = isPlacement(each.name) || std::ranges::count(rare, each.name) > 0;
    return new Parameters(std::move(all));
  };
  static const auto* const parameters = withFolds({
      oneOf("kind", "Kind", "By default an image where two axes are long, and lines otherwise.", {}, kinds()),
      {"title", "Title", text, "By default the name of the step."},
      {"x", "Across", axis, "The axis that runs across, or that has a point of a scatter for each element."},
      {"y", "Up", axis, "The axis that runs up an image or down a table, or has a line for each element."},
      {"z", "Through", axis,
       "The axis whose elements are the tiles of a montage, or up to three maps in colour."},
      {"at", "Position", map, "A position or label along each axis that is not shown. By default the first.",
       Value::Map{}},
      {"show", "Show", list,
       "The positions or labels that are drawn: along y as lines or the sides of a scatter, and along z as "
       "maps."},
      oneOf("part", "Part", "Of complex values. By default the magnitude.", {},
            {"magnitude", "phase", "real", "imag"}),
      oneOf("x_scale", "X scale", "The scale across. On a histogram, db applies to the values.", "linear",
            {"linear", "log", "db"}),
      oneOf("y_scale", "Y scale", "The upright scale. On an image, db applies to the colours.", "linear",
            {"linear", "log", "db"}),
      oneOf("color_scale", "Colour scale", "The scale of an image's values.", {}, {"linear", "log", "db"}),
      oneOf("decibels_of", "Decibels of",
            "20·log for amplitudes, or 10·log for powers. By default the data tell.", {},
            {"amplitude", "power"}),
      along("x_range", "X range", reals, "(low, high). By default all of the data."),
      along("y_range", "Y range", reals,
            "(low, high), in decibels on that scale. By default all of the data."),
      {"right", "On the right", texts,
       "The lines that the upright axis on the right is for. By default those in a second unit."},
      {"right_range", "Right range", reals, "(low, high) of that axis."},
      along("color_range", "Colour range", reals, "(low, high): the contrast of an image."),
      along("cursors", "Cursors", reals, "The coordinates of one or two cursors across."),
      along("cursors_y", "Cursor heights", reals, "Their upright coordinates, on an image."),
      along("harmonics", "Harmonics of", positiveReal, "A fundamental whose multiples are marked."),
      along("sidebands", "Sidebands", reals,
            "(centre, spacing): the centre is marked, and the multiples of the spacing on both sides of it."),
      oneOf("point_labels", "Label the points", "By default where they have labels, and are 30 at most.", {},
            {true, false}),
      {"color_by", "Colour by", text,
       "The column of the overlay that colours the points, whose rows it has by label. By default the "
       "first."},
      {"confidence", "Confidence", positiveReal,
       "A level such as 0.95, for a band around an averaged spectrum."},
      count("peaks", "Peaks", "How many of the highest peaks in view are marked on each line.", 0, 0),
      count("bins", "Bins", "Of a histogram, across the range in view.", 64, 1),
      {"levels", "Levels", reals, "The values at which contours run. By default about ten round ones."},
      oneOf("square", "Square pixels", "One scale on both sides. By default where both are lengths.", {},
            {true, false}),
      oneOf("scale_bar", "Scale bar", "By default where pixels are square and have a unit of length.", {},
            {true, false}),
      {"annotations", "Annotations", list, "Texts, arrows, reference lines and bands, each a dictionary."},
      {"letter", "Letter", text, "Stands at the top left, as on a panel of a figure."},
      {"linked", "Linked", boolean,
       "Shares the range across and the cursors with the other linked views that have the same unit there.",
       false},
      {"tab", "Tab", text, "The name of the tab that it is tiled on. By default the first."},
      oneOf("pinned", "Pinned",
            "Whether it stays when a step follows its own. By default if it shows opened data, or has been "
            "drawn on.",
            {}, {true, false}),
      {"place", "Place", integer, "Plots are tiled by rising place, and then those that have none."},
      {"size", "Size", reals, "(width, height), in proportion to the other plots on the tab.",
       Value::List{1, 1}},
      {"maximized", "Maximized", boolean, "Whether it fills its tab.", false},
      {"window", "Own window", boolean, "Whether it has a window of its own.", false},
      {"x_label", "X label", text, "The unit follows it, unless it ends in a bracket."},
      {"y_label", "Y label", text, "The same for the upright axis."},
      {"right_label", "Right label", text, "The same for the one on the right."},
      {"color_label", "Colour label", text, "The same for the colour bar."},
      oneOf("legend", "Legend", "By default above the plot, if there are two to eight lines.", {},
            {"none", "top right", "top left", "bottom left", "bottom right"}),
      {"labels", "Line names", texts, "What the legend calls the lines, in their order."},
      {"colors", "Line colours", texts,
       R"(For each line, "#rrggbb" or blue, red, green, orange, purple, sky, yellow, black or gray.)"},
      oneOf("color_map", "Colour map", "By default twilight for a phase, and otherwise viridis.", {},
            {"viridis", "magma", "gray", "coolwarm", "twilight"}),
      {"font_size", "Font size", positiveReal,
       "Of a figure's axis labels, in points. Lines and margins follow it.", 9},
      {"show_title", "Show title", boolean, "Whether a figure has its title above it.", true},
      {"caption", "Caption", text, "Beneath the figure in a report. By default it says what is drawn."},
      {"in_report", "In report", boolean, "Whether reports include it.", true},
  });
  return *parameters;
}

}  // namespace td
