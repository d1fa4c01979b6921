#include "plugins/formats/samples/sigmf_metadata.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <nlohmann/json.hpp>

#include "engine/base/json_text.h"
#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td::samples {
namespace {

using Json = nlohmann::json;

constexpr const char* descriptionField = "tensordesk:description";
// An annotation's other fields keep their own names, each of which has a colon.
constexpr std::array<std::pair<const char*, const char*>, 3> annotationNames{
    {{"label", "core:label"}, {"low", "core:freq_lower_edge"}, {"high", "core:freq_upper_edge"}}};

std::optional<double> realField(const Json& object, const char* name) {
  if (!object.contains(name) || object[name].is_null()) return std::nullopt;
  if (!object[name].is_number()) throw FileError("{} must be a number", name);
  return object[name].get<double>();
}

std::int64_t countField(const Json& object, const char* name, double fallback) {
  constexpr double largestExact = 0x1p53;
  const double value = realField(object, name).value_or(fallback);
  if (value < fallback || value > largestExact || value != std::floor(value))
    throw FileError("{} must be a whole number from {} up, not {}", name, fallback, value);
  return static_cast<std::int64_t>(value);
}

/// Nothing, unless it is in UTC and spelt as the specification says.
std::optional<Moment> momentOf(const Json& capture) {
  const Json field = capture.value("core:datetime", Json());
  const std::string text = field.is_string() ? field.get<std::string>() : "";
  std::tm parts{};
  const char* end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (!end || !text.ends_with('Z')) return std::nullopt;
  const std::string decimals(end, std::strlen(end) > 0 ? std::strlen(end) - 1 : 0);
  const double digits = decimals.empty() ? 0 : static_cast<double>(decimals.size() - 1);
  return Moment{timegm(&parts), decimals.starts_with('.') ? realFrom("0" + decimals).value_or(0) : 0,
                std::pow(10, -digits)};
}

Annotation annotationFrom(const Json& note) {
  Annotation annotation{countField(note, "core:sample_start", 0), {}, parseJson(note.dump()).map()};
  if (note.contains("core:sample_count")) annotation.samples = countField(note, "core:sample_count", 0);
  Value::Map& fields = annotation.fields;
  fields.erase("core:sample_start");
  fields.erase("core:sample_count");
  for (const auto& [ours, theirs] : annotationNames) {
    if (const auto field = fields.extract(theirs)) fields[ours] = field.mapped();
  }
  const Value comment = lookUp(fields, "core:comment");
  fields.try_emplace("label", comment.isNone() ? "" : comment);
  return annotation;
}

bool isAnnotation(const Value& note) {
  return note.is<Value::Map>() && lookUp(note.map(), "start").isNumber() &&
         lookUp(note.map(), "stop").isNumber();
}

/// Those that reach into the samples along `time`, in their order.
Json annotationsFor(const Value::List& notes, const Axis& time) {
  const auto sampleAt = [&](const Value& coordinate) {
    return std::round((coordinate.real() - time.coordinate(0)) / time.samplingInterval());
  };
  const auto size = static_cast<double>(time.size);
  std::vector<Json> written;
  for (const Value& note : notes) {
    Value::Map fields = note.map();
    const auto [first, end] = std::minmax({sampleAt(fields.at("start")), sampleAt(fields.at("stop"))});
    if (!(first < size && (end > 0 || first == 0))) continue;
    const Value& label = lookUp(fields, "label");
    if (label == "" || label == lookUp(fields, "core:comment")) fields.erase("label");
    for (const auto& [ours, theirs] : annotationNames) {
      if (fields.contains(ours)) fields[theirs] = fields.at(ours);
    }
    std::erase_if(fields, [](const auto& field) { return field.first.find(':') == std::string::npos; });
    fields["core:sample_start"] = static_cast<std::int64_t>(std::max(first, 0.0));
    fields["core:sample_count"] = static_cast<std::int64_t>(std::min(end, size) - std::max(first, 0.0));
    written.push_back(Json::parse(jsonText(fields)));
  }
  std::ranges::stable_sort(written, {},
                           [](const Json& each) { return each.at("core:sample_start").get<std::int64_t>(); });
  return written;
}

Metadata metadataFrom(const Json& root, const std::filesystem::path& path) {
  const Json& global = root.at("global");
  const auto datatype = global.at("core:datatype").get<std::string>();
  const auto type = sigmfType(datatype);
  if (!type) throw FileError(R"(core:datatype {} is not a type such as "cf32_le")", briefLiteral(datatype));
  const std::filesystem::path dataset = global.value("core:dataset", "");
  if (dataset != dataset.filename()) throw FileError("core:dataset must name a file in the same folder");
  Metadata metadata{.data = dataset.empty() ? std::filesystem::path(path).replace_extension(dataExtension)
                                            : path.parent_path() / dataset,
                    .type = *type,
                    .channels = countField(global, "core:num_channels", 1),
                    .trailingBytes = countField(global, "core:trailing_bytes", 0),
                    .rate = realField(global, "core:sample_rate"),
                    .captures = {},
                    .annotations = {},
                    .description = global.value(descriptionField, "")};
  if (metadata.rate && !(*metadata.rate > 0 && std::isnormal(1 / *metadata.rate)))
    throw FileError("core:sample_rate must be above 0, not {}", *metadata.rate);
  for (const Json& capture : root.value("captures", Json::array())) {
    metadata.captures.push_back(
        {countField(capture, "core:sample_start", 0), countField(capture, "core:header_bytes", 0),
         realField(capture, "core:frequency"), realField(capture, "core:global_index"), momentOf(capture)});
  }
  if (metadata.captures.empty()) metadata.captures.emplace_back();
  if (!std::ranges::is_sorted(metadata.captures, {}, &Capture::firstSample))
    throw FileError("its captures are not in the order of their samples");
  for (const Json& note : root.value("annotations", Json::array()))
    metadata.annotations.push_back(annotationFrom(note));
  // Some programs count captures from the start of the whole recording, of which this file is a part.
  const std::int64_t offset = countField(global, "core:offset", 0);
  if (metadata.captures[0].firstSample >= offset) {
    for (Capture& capture : metadata.captures) capture.firstSample -= offset;
  }
  if (std::ranges::all_of(metadata.annotations,
                          [&](const Annotation& each) { return each.firstSample >= offset; })) {
    for (Annotation& annotation : metadata.annotations) annotation.firstSample -= offset;
  }
  return metadata;
}

}  // namespace

Metadata readMetadata(const std::filesystem::path& path) {
  const InputFile file(path);
  const Reservation textAndValues(16 * file.size());
  const auto limitNesting = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > deepestNesting) throw FileError("it nests more than {} deep", deepestNesting);
    return true;
  };
  try {
    return metadataFrom(Json::parse(file.read(0, file.size()), limitNesting), path);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw FileError("it is cut off, damaged or not SigMF: {}", reason.substr(reason.find(' ') + 1));
  }
}

std::string metadataText(Description description, DType type) {
  const Axis& time = description.axes[0];
  Json annotations = Json::array();
  // They have a place of their own, where other programs may edit them.
  if (const Value& notes = lookUp(description.attributes, "annotations");
      notes.is<Value::List>() && !notes.list().empty() && std::ranges::all_of(notes.list(), isAnnotation) &&
      (time.isTime() || time.unit.empty())) {
    annotations = annotationsFor(notes.list(), time);
    description.attributes.erase("annotations");
  }
  const DType part = realType(type);
  Json global{
      {"core:version", "1.2.0"},
      {"core:datatype", fmt::format("{}{}{}{}", isComplex(type) ? 'c' : 'r', kindOf(part), 8 * sizeOf(part),
                                    sizeOf(part) > 1 ? "_le" : "")},
      {"core:num_channels", description.rank() == 2 ? description.axes[1].size : 1},
      {"core:extensions", Json::array({{{"name", "tensordesk"}, {"version", "1.0.0"}, {"optional", true}}})},
      {descriptionField, descriptionText(description, true)}};
  if (const auto seconds = description.axes[0].unit.inSeconds())
    global["core:sample_rate"] = 1 / std::abs(description.axes[0].samplingInterval() * *seconds);
  Json capture{{"core:sample_start", 0}};
  if (const Value& carrier = lookUp(description.attributes, "carrier"); carrier.isNumber())
    capture["core:frequency"] = carrier.real();
  const Value& start = lookUp(description.attributes, "start_time");
  if (start.isNumber() && time.isTime()) {
    constexpr double latest = 9e15;  // Microseconds that a double holds exactly.
    const double moment =
        std::round(1e6 * (start.real() + time.coordinate(0) * time.unit.inSeconds().value_or(1)));
    if (const auto whole = moment > 86'400e6 && moment < latest ? static_cast<std::int64_t>(moment) : 0)
      capture["core:datetime"] =
          fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z", fmt::gmtime(whole / 1'000'000), whole % 1'000'000);
  }
  const Json root{{"global", global}, {"captures", Json::array({capture})}, {"annotations", annotations}};
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace td::samples
