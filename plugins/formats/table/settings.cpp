#include "plugins/formats/table/settings.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/base/text.h"
#include "engine/tensor/units/unit.h"
#include "plugins/formats/table/heading.h"

namespace td::table {
namespace {

using Fields = std::vector<std::string>;

/// Cuts at separators, and at "=" and ":" too, but not inside "1,5", "1,000 Hz" or "00:10".
Fields fieldsOf(std::string_view line, Dialect dialect) {
  Fields fields(1);
  const auto digitAt = [&](std::size_t index) { return index < line.size() && isDigit(line[index]); };
  bool quoted = false;
  for (std::size_t index = 0; index < line.size(); ++index) {
    const char character = line[index];
    const bool inNumber = index > 0 && digitAt(index - 1) && digitAt(index + 1);
    const bool groups = digitAt(index + 2) && digitAt(index + 3) &&
                        line.substr(std::min(index + 4, line.size())).starts_with(' ');
    const bool inClock = inNumber && !std::ranges::any_of(fields.back(), isLetter);
    const bool parts =
        character == ','
            ? !inNumber || (dialect.delimiter == ',' && !groups && !quoted)
            : (character == ':' ? !inClock : std::string_view("\t;|={}").find(character) != npos);
    quoted ^= character == '"';
    if (parts) fields.emplace_back();
    if (!parts && character != '"') fields.back() += character;
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  std::erase(fields, "");
  // In "Rate 250 Hz", only blanks part the name from its value.
  for (std::size_t index = 1; fields.size() == 1 && index < fields[0].size(); ++index) {
    if (fields[0][index - 1] == ' ' && isDigit(fields[0][index]))
      fields = {fields[0].substr(0, index - 1), fields[0].substr(index)};
  }
  return fields;
}

struct Quantity {
  double value;
  std::string unit;
};

std::optional<Quantity> quantityFrom(std::string_view text, char decimal) {
  if (const auto clock = parseMoment(text); clock && !clock->hasDate)
    return Quantity{clock->readings[dayFirst], "s"};
  const std::size_t end = std::min(text.find_first_not_of("0123456789+-.,eE"), text.size());
  // Settings need not share the table's decimal mark.
  for (const char mark : {decimal, decimal == '.' ? ',' : '.'}) {
    const Cell cell = parseCell(text.substr(0, end), mark);
    if (cell.kind == Cell::Kind::number && std::isfinite(cell.real))
      return Quantity{cell.real, withoutBrackets(trimmed(text.substr(end)))};
  }
  return std::nullopt;
}

std::optional<double> secondsIn(const std::string& unit) {
  const auto seconds = Unit(unit).inSeconds();
  return seconds ? seconds : Unit(lowerCase(unit)).inSeconds();
}

/// Also of "kSa/s" and "samples per second".
std::optional<double> hertzIn(const std::string& unit) {
  if (const auto hertz = Unit(unit).inHertz()) return hertz;
  const auto isPerSecond = [](std::string_view key) {
    return isAmong(key, {"hz", "ss", "sas", "sps", "fps", "sampless", "samplessec", "samplessecond",
                         "samplespersecond", "scanss"});
  };
  const std::string key = keyOf(unit);
  if (isPerSecond(key)) return 1;
  const auto prefix = key.empty() ? npos : std::string_view("kmg").find(key[0]);
  return prefix != npos && isPerSecond(std::string_view(key).substr(1))
             ? std::optional(std::pow(1000, prefix + 1))
             : std::nullopt;
}

bool endsInAny(std::string_view key, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return key.ends_with(ending); });
}

bool isChannelTag(const std::string& field) {
  const std::string key = keyOf(field);
  return key.size() > 2 && key.starts_with("ch") && std::all_of(key.begin() + 2, key.end(), isDigit);
}

class SettingsReader {
 public:
  explicit SettingsReader(char decimal) : decimal_(decimal) {}

  void read(const std::string& name, std::span<const std::string> values) {
    Heading heading = headingFrom(name, true);
    if (const auto mark = name.find_last_of("_ "); heading.unit.empty() && mark != npos) {
      const std::string last = name.substr(mark + 1);
      if (secondsIn(last) || hertzIn(last)) heading = {name.substr(0, mark), last};
    }
    const std::string key = keyOf(heading.name);
    if (isAmong(key, {"source", "label", "labels"})) settings_.names.assign(values.begin(), values.end());
    Fields words;
    std::ranges::remove_copy_if(values, std::back_inserter(words), isChannelTag);
    if (words.empty()) return;
    if (isAmong(key, {"verticalunit", "verticalunits", "yunit", "yunits", "yunitlabel", "yaxisunit",
                      "yaxisunits"}) ||
        (isAmong(key, {"unit", "units"}) && std::ranges::all_of(words, isKnownUnit))) {
      settings_.units = words;
    } else if (isAmong(key, {"horizontalunit", "horizontalunits", "xunit", "xunits", "xunitlabel",
                             "xaxisunit", "xaxisunits"})) {
      settings_.axisUnit = secondsIn(lowerCase(words[0])) ? lowerCase(words[0]) : words[0];
    } else if (key == "xdimension" && settings_.axisUnit.empty()) {
      settings_.axisUnit = keyOf(words[0]) == "time" ? "s" : (keyOf(words[0]) == "frequency" ? "Hz" : "");
    } else if (key == "timezone") {
      settings_.zone = zoneIn(join(words, ":"));
    }
    for (std::size_t index = 0; index < words.size(); ++index) {
      auto quantity = quantityFrom(words[index], decimal_);
      if (!quantity) break;
      if (quantity->unit.empty()) quantity->unit = heading.unit;
      if (index + 1 < words.size() && quantity->unit.empty() &&
          (secondsIn(words[index + 1]) || hertzIn(words[index + 1])))
        quantity->unit = words[index + 1];
      readQuantity(key, *quantity);
    }
  }

  Settings settled() && {
    // A rate is usually exact, and an interval rounded.
    const std::vector<double>& steps =
        inverseRates_.empty() || isOfOtherQuantity() ? intervals_ : inverseRates_;
    settings_.stepsDiffer =
        std::ranges::any_of(steps, [&](double step) { return std::abs(step / steps[0] - 1) > 1e-3; });
    if (!steps.empty() && !settings_.stepsDiffer && (&steps == &intervals_ || !isOfOtherQuantity()))
      settings_.step = steps[0];
    return std::move(settings_);
  }

 private:
  bool isOfOtherQuantity() const { return !settings_.axisUnit.empty() && !secondsIn(settings_.axisUnit); }

  void readQuantity(const std::string& key, const Quantity& quantity) {
    // A short name, such as "rate", counts only with a unit that bears it out.
    const bool bare = quantity.unit.empty();
    const bool rate = endsInAny(key, {"samplerate", "samplingrate", "samplefrequency", "samplingfrequency",
                                      "samplefreq", "samplingfreq", "acquisitionrate"}) ||
                      isAmong(key, {"fs", "srate", "sfreq"});
    const bool interval =
        endsInAny(key, {"sampleinterval", "samplinginterval", "sampleperiod", "samplingperiod"}) ||
        isAmong(key, {"deltax", "xincrement", "increment", "tinc", "xinc", "xincr"});
    const bool perhapsRate =
        isAmong(key, {"rate", "scanrate", "datarate", "framerate", "loggingrate", "recordingrate"}) ||
        key.ends_with("sampledat");
    const bool perhapsInterval =
        isAmong(key, {"interval", "dt", "deltat", "timestep", "timeinterval", "timeincrement", "sampling",
                      "sampletime", "samplingtime", "logginginterval", "loginterval", "recordinginterval",
                      "scaninterval", "epochperiod"});
    const auto hertz = hertzIn(quantity.unit);
    const auto seconds = secondsIn(quantity.unit);
    const auto add = [](std::vector<double>& steps, double step) {
      if (std::isnormal(step) && step > 0) steps.push_back(step);
    };
    if ((rate && bare) || (hertz && (rate || perhapsRate || key == "sampling"))) {
      add(inverseRates_, 1 / (quantity.value * hertz.value_or(1)));
    } else if ((interval && bare) || (seconds && (interval || perhapsInterval || rate || perhapsRate))) {
      add(intervals_, quantity.value * seconds.value_or(1));
    } else if ((bare || seconds) && !settings_.start &&
               isAmong(key, {"x0", "t0", "xzero", "xorigin", "xstart", "start"})) {
      settings_.start = quantity.value * seconds.value_or(1);
    }
  }

  char decimal_;
  Settings settings_;
  std::vector<double> inverseRates_;
  std::vector<double> intervals_;
};

}  // namespace

Settings readSettings(const std::vector<std::string>& lines, Dialect dialect) {
  constexpr std::size_t longestSetting = 4096;
  constexpr std::size_t mostValues = 128;
  SettingsReader reader(dialect.decimal);
  std::string words;
  Row above;
  Row row;
  for (const std::string& whole : lines) {
    const std::string_view line = std::string_view(whole).substr(0, longestSetting);
    words += lowerCase(line) + '\n';
    const Fields fields = fieldsOf(line, dialect);
    for (std::size_t index = 0; index + 1 < fields.size(); ++index) {
      if (!isDigit(fields[index][0]))
        reader.read(fields[index],
                    std::span(fields).subspan(index + 1, std::min(fields.size() - index - 1, mostValues)));
    }
    row.read(line, dialect);
    for (std::size_t index = 0; dialect.delimiter != blanks && above.values() == 0 &&
                                index < std::min(above.cells.size(), row.cells.size());
         ++index) {
      if (row.cells[index].kind == Cell::Kind::number)
        reader.read(std::string(above.texts[index]), Fields{std::string(row.texts[index])});
    }
    std::swap(above, row);
  }
  Settings settings = std::move(reader).settled();
  settings.words = std::move(words);
  return settings;
}

}  // namespace td::table
