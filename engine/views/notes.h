#pragma once

// What users draw on a plot.

#include <optional>

#include "engine/base/value.h"
#include "engine/tensor/units/unit.h"

namespace td {

/// The first four are regions, which are steps. The others are notes, which belong to a view.
enum class Form { rectangle, ellipse, polygon, profile, text, arrow, line, band };
const char* nameOf(Form form);

/// In the coordinates of the data. A side without any spans the whole plot.
struct Outline {
  Form form = Form::text;
  std::vector<double> x = {};
  std::vector<double> y = {};

  bool isRegion() const { return form <= Form::profile; }
  bool operator==(const Outline&) const = default;
};

struct Note {
  Outline outline;
  std::string text = {};
  std::optional<std::uint32_t> colour = {};

  /// From an entry of the `annotations` option. Nothing if it states that it was placed in other units.
  /// Throws InputError.
  static std::optional<Note> from(const Value& entry, const Unit& across, const Unit& up);
  Value entry() const;
  bool operator==(const Note&) const = default;
};

/// As 0xRRGGBB, from that or from a name. Throws InputError.
std::uint32_t colourFrom(const std::string& given);

}  // namespace td
