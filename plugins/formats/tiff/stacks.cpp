#include "plugins/formats/tiff/stacks.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "engine/base/text.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/limits.h"
#include "plugins/formats/shared/xml_reader.h"

namespace td::tiff {
namespace {

Axis pageAxis(const char* name, std::string_view size, std::string_view step, std::string_view unit) {
  Axis axis{.name = name, .size = integerFrom(size).value_or(1)};
  if (axis.size < 1) throw FileError("its description gives {} a length of {}", name, axis.size);
  calibrate(axis, realFrom(step), unit);
  return axis;
}

Stack imageJStack(std::string_view text, double across, double down) {
  const auto value = [&](const char* name, std::string_view fallback = "") {
    return imageJField(text, name).empty() ? fallback : imageJField(text, name);
  };
  Stack stack{{pageAxis("time", value("frames"), value("finterval"), value("tunit", "s")),
               pageAxis("z", value("slices"), value("spacing", "1"), value("zunit", value("unit"))),
               pageAxis("channel", value("channels"), "", "")}};
  if (stack.pages() == 1) stack.leading = {pageAxis("page", value("images"), "", "")};
  calibrate(stack.y, 1 / down, value("yunit", value("unit")));
  calibrate(stack.x, 1 / across, value("unit"));
  return stack;
}

class OmeReader {
 public:
  void start(std::string_view name, const XmlAttributes& attributes) {
    if (name == "Pixels") addStack(attributes);
    if (stacks.empty()) return;
    Stack& stack = stacks.back();
    if (name == "Channel" && !std::exchange(hasChannel_, true)) {  // Colours share a page.
      std::ranges::find(stack.leading, "channel", &Axis::name)->size /=
          std::max<std::int64_t>(integerFrom(attributes["SamplesPerPixel"]).value_or(1), 1);
    }
    if (name != "TiffData" || attributes["IFD"].empty()) return;
    double page = 0;
    for (const Axis& axis : stack.leading) {
      const char* first = axis.name == "time" ? "FirstT" : (axis.name == "z" ? "FirstZ" : "FirstC");
      page = page * static_cast<double>(axis.size) + realFrom(attributes[first]).value_or(0);
    }
    if (realFrom(attributes["IFD"]) != pagesBefore_ + page)
      throw FileError("its OME planes are out of order, or in several files");
  }

  std::vector<Stack> stacks;

 private:
  void addStack(const XmlAttributes& attributes) {
    const auto unitOf = [&](const std::string& quantity, std::string_view fallback) {
      return attributes[quantity + "Unit"].empty() ? fallback : attributes[quantity + "Unit"];
    };
    const std::string_view order = attributes["DimensionOrder"];
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT")))
      throw FileError("its OME description has no order of dimensions");
    if (!stacks.empty()) pagesBefore_ += static_cast<double>(stacks.back().pages());
    hasChannel_ = false;
    Stack& stack = stacks.emplace_back();
    for (const char letter : {order[4], order[3], order[2]}) {
      const std::string step = letter == 'T' ? "TimeIncrement" : std::string("PhysicalSize") + letter;
      stack.leading.push_back(pageAxis(letter == 'T' ? "time" : (letter == 'Z' ? "z" : "channel"),
                                       attributes[std::string("Size") + letter], attributes[step],
                                       unitOf(step, letter == 'T' ? "s" : "µm")));
    }
    calibrate(stack.y, realFrom(attributes["PhysicalSizeY"]), unitOf("PhysicalSizeY", "µm"));
    calibrate(stack.x, realFrom(attributes["PhysicalSizeX"]), unitOf("PhysicalSizeX", "µm"));
  }

  double pagesBefore_ = 0;
  bool hasChannel_ = false;
};

std::vector<Stack> shapedStack(std::string_view text) {
  using Json = nlohmann::json;
  const auto shallow = [](int depth, Json::parse_event_t, const Json&) { return depth < deepestNesting; };
  const Json fields = Json::parse(text, shallow, false);
  if (!fields.contains("shape") || !fields["shape"].is_array()) return {};
  Stack stack;
  for (const Json& extent : fields["shape"])
    stack.whole.push_back(extent.is_number_integer() ? extent.get<std::int64_t>() : -1);
  if (fields.contains("tensordesk") && fields["tensordesk"].is_string())
    stack.description = fields["tensordesk"];
  if (stack.whole.empty()) stack.whole = {1};
  return {stack};
}

}  // namespace

std::int64_t Stack::pages() const {
  Shape extents(leading.size());
  std::ranges::transform(leading, extents.begin(), &Axis::size);
  return elementCount(extents);
}

void calibrate(Axis& axis, std::optional<double> step, std::string_view unit) {
  if (!step || !std::isnormal(*step) || unit.empty() || unit.starts_with("pixel")) return;
  axis.spacing = *step;
  axis.unit = imageJUnit(unit);
}

std::string_view imageJField(std::string_view text, std::string_view name) {
  const std::string opening = fmt::format("\n{}=", name);
  const auto found = text.find(opening);
  if (found == std::string_view::npos) return {};
  const std::string_view rest = text.substr(found + opening.size());
  return trimmed(rest.substr(0, rest.find('\n')));
}

Unit imageJUnit(std::string_view text) {
  if (text == "micron" || text == "microns" || text == "um") return Unit("µm");
  std::string plain;
  icu::UnicodeString::fromUTF8(text).unescape().toUTF8String(plain);
  return Unit(plain.empty() ? validText(text) : plain);
}

std::vector<Stack> stacksDescribedBy(std::string_view text, double across, double down) {
  if (text.starts_with("ImageJ=")) return {imageJStack(text, across, down)};
  if (text.starts_with('{')) return shapedStack(text);
  if (!text.starts_with('<') || !trimmed(text).ends_with("OME>")) return {};
  OmeReader ome;
  XmlReader reader;
  reader.onStart = std::bind_front(&OmeReader::start, &ome);
  reader.feed(text, true);
  return ome.stacks;
}

std::string shapeDescription(const Shape& shape, const std::string& description) {
  nlohmann::json fields{{"shape", shape}};
  if (!description.empty()) fields["tensordesk"] = description;
  return fields.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace td::tiff
