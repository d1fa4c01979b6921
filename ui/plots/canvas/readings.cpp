#include "ui/plots/canvas/readings.h"

#include <cmath>

#include "engine/tensor/units/conversion.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

const QString space = "    ";

QString quantity(double value, const Unit& unit, int digits = 6) {
  if (std::isnan(value)) return "none";
  const auto [prefixed, factor] = withSuitedPrefix(unit, std::abs(value));
  const QString number = QString::number(value / factor, 'g', digits).replace('-', "−");
  return unit.empty() ? number : number + " " + qString(prefixed.text());
}

/// A difference of levels is a plain ratio, whatever their reference.
Unit unitOfDifference(const Ruler& ruler) {
  return ruler.unit.text().starts_with("dB") ? Unit("dB") : ruler.unit;
}

QString symbolFor(const Ruler& ruler, const char* otherwise) {
  return ruler.unit.inSeconds() ? "t" : (ruler.unit.inHertz() ? "f" : otherwise);
}

QString reciprocal(double difference, const Unit& unit) {
  if (const auto seconds = unit.inSeconds()) return quantity(1 / (difference * *seconds), Unit("Hz"));
  if (const auto hertz = unit.inHertz()) return quantity(1 / (difference * *hertz), Unit("s"));
  return quantity(1 / difference, unit.power(-1));
}

bool readsColours(const Frame& frame) {
  return frame.colours && !frame.raster.isDensity && frame.points.empty();
}

QString coordinateText(double value, const Ruler& ruler) {
  const auto index = static_cast<std::size_t>(value);
  if (ruler.labels && !ruler.places && value >= 0 && index < ruler.labels->size())
    return qString((*ruler.labels)[index]);
  if (ruler.wholeNumbers && std::abs(value) < 1e15 && value == std::round(value))
    return QString::number(std::llround(value));
  return quantity(value, ruler.unit,
                  7 + static_cast<int>(std::log10(
                          std::clamp(std::abs(value) / (ruler.range.high - ruler.range.low), 1.0, 1e8))));
}

}  // namespace

QString valueText(double value, const Ruler& ruler) {
  const double across = ruler.logarithmic ? 1 : std::abs(value) / (ruler.range.high - ruler.range.low);
  return quantity(value, ruler.unit,
                  5 + static_cast<int>(std::floor(std::log10(std::clamp(across, 0.1, 1e10)))));
}

QString rangeText(const Ruler& ruler) {
  return quantity(ruler.range.low, ruler.unit, 3) + " to " + quantity(ruler.range.high, ruler.unit, 3);
}

QString levelText(const Reading& reading, const Frame& frame) {
  const Unit unit = unitOfDifference({.unit = reading.unit.value_or(frame.y.unit)});
  // Adding 0 takes the sign off a zero.
  return quantity(unit.text() == "dB" ? std::round(100 * reading.value) / 100 + 0 : reading.value, unit,
                  unit.text() == "dB" ? 5 : 4);
}

QString markText(const Reading& mark, const Frame& frame) {
  return valueText(mark.x, frame.x) + "\n" + levelText(mark, frame);
}

QString readingText(const Reading& reading, const Frame& frame) {
  if (frame.x.name.empty() && frame.colours)
    return qString(reading.series) + space + quantity(reading.value, frame.colours->unit, 7);
  QStringList parts{qString(frame.x.name) + " " + coordinateText(reading.x, frame.x)};
  if (readsColours(frame)) {
    parts << qString(frame.y.name) + " " + coordinateText(reading.y, frame.y);
    const Ruler values = frame.colours.value_or(Ruler());
    parts << qString(values.name) + " " + quantity(reading.value, values.unit, 7);
  } else {
    parts << (frame.y.labels ? "" : qString(frame.y.name) + " ") +
                 quantity(reading.value, reading.unit.value_or(frame.y.unit), 7);
  }
  if (!reading.series.empty()) parts << qString(reading.series);
  return parts.join(space);
}

QString cursorsText(const Frame& frame) {
  const bool image = readsColours(frame);
  Ruler values = image ? frame.colours.value_or(Ruler()) : frame.y;
  if (!frame.cursors.empty()) values.unit = frame.cursors[0].unit.value_or(values.unit);
  QStringList parts;
  for (const Reading& cursor : frame.cursors) {
    QStringList numbers{coordinateText(cursor.x, frame.x),
                        quantity(cursor.value, unitOfDifference(values), 5)};
    if (image) numbers.insert(1, coordinateText(cursor.y, frame.y));
    parts << (parts.isEmpty() ? "A " : "B ") + numbers.join(", ");
  }
  if (frame.cursors.size() == 2) {
    const Reading& first = frame.cursors[0];
    const Reading& second = frame.cursors[1];
    const QString across = "Δ" + symbolFor(frame.x, "x");
    parts << across + " " + quantity(second.x - first.x, frame.x.unit);
    if (second.x != first.x)
      parts << "1/" + across + " " + reciprocal(std::abs(second.x - first.x), frame.x.unit);
    if (image) parts << "Δ" + symbolFor(frame.y, "y") + " " + quantity(second.y - first.y, frame.y.unit);
    parts << (image ? "Δ" + qString(values.name) : "Δy") + " " +
                 quantity(second.value - first.value, unitOfDifference(values), 5);
  }
  if (!image && frame.curves.size() > 1 && !parts.isEmpty())
    parts << "on " + qString(frame.cursors[0].series);
  // A line breaks between readings, and never within one.
  return parts.replaceInStrings(" ", QString(QChar::Nbsp)).join(space);
}

}  // namespace td
