#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/io/atomic_write.h"
#include "plugins/formats/samples/samples.h"
#include "plugins/formats/shared/entries.h"
#include "plugins/formats/shared/exactness.h"

namespace td::samples {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* metaExtension = ".sigmf-meta";
constexpr const char* dataExtension = ".sigmf-data";
constexpr const char* descriptionField = "tensordesk:description";

struct Capture {
  std::int64_t firstSample = 0;
  std::int64_t headerBytes = 0;
  std::optional<double> frequency = {};
};

struct Metadata {
  fs::path data;
  SampleType type;
  std::int64_t channels;
  std::int64_t trailingBytes;
  std::optional<double> rate;
  std::vector<Capture> captures;
  std::string description;
};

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

bool isMeta(const fs::path& path) {
  return lowerCase(path.extension().string()) == metaExtension;
}

fs::path metaPath(const fs::path& path) {
  return isMeta(path) ? path : fs::path(path).replace_extension(metaExtension);
}

Metadata metadataFrom(const Json& root, const fs::path& path) {
  const Json& global = root.at("global");
  const auto datatype = global.at("core:datatype").get<std::string>();
  const auto type = sigmfType(datatype);
  if (!type) throw FileError(R"(core:datatype {} is not a type such as "cf32_le")", briefLiteral(datatype));
  const fs::path dataset = global.value("core:dataset", "");
  if (dataset != dataset.filename()) throw FileError("core:dataset must name a file in the same folder");
  Metadata metadata{.data = dataset.empty() ? fs::path(path).replace_extension(dataExtension)
                                            : path.parent_path() / dataset,
                    .type = *type,
                    .channels = countField(global, "core:num_channels", 1),
                    .trailingBytes = countField(global, "core:trailing_bytes", 0),
                    .rate = realField(global, "core:sample_rate"),
                    .captures = {},
                    .description = global.value(descriptionField, "")};
  if (metadata.rate && !(*metadata.rate > 0 && std::isnormal(1 / *metadata.rate)))
    throw FileError("core:sample_rate must be above 0, not {}", *metadata.rate);
  for (const Json& capture : root.value("captures", Json::array())) {
    metadata.captures.push_back({countField(capture, "core:sample_start", 0),
                                 countField(capture, "core:header_bytes", 0),
                                 realField(capture, "core:frequency")});
  }
  if (metadata.captures.empty()) metadata.captures.emplace_back();
  if (!std::ranges::is_sorted(metadata.captures, {}, &Capture::firstSample))
    throw FileError("its captures are not in the order of their samples");
  // Some programs count captures from the start of the whole recording, of which this file is a part.
  const std::int64_t offset = countField(global, "core:offset", 0);
  if (metadata.captures[0].firstSample >= offset) {
    for (Capture& capture : metadata.captures) capture.firstSample -= offset;
  }
  return metadata;
}

Metadata readMetadata(const fs::path& path) {
  const InputFile file(path);
  const Reservation textAndValues(16 * file.size());
  const auto limitNesting = [](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepestNesting) throw FileError("it nests more than {} deep", deepestNesting);
    return !(depth == 1 && event == Json::parse_event_t::key && parsed == "annotations");
  };
  try {
    return metadataFrom(Json::parse(file.read(0, file.size()), limitNesting), path);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw FileError("it is cut off, damaged or not SigMF: {}", reason.substr(reason.find(' ') + 1));
  }
}

/// The samples of a file without the headers between them.
class Stretches {
 public:
  Stretches(std::shared_ptr<const InputFile> file, const Metadata& metadata) : file_(std::move(file)) {
    const std::int64_t frame = elementCount({metadata.channels, metadata.type.bytes()});
    std::int64_t headers = 0;
    for (const Capture& capture : metadata.captures) {
      headers += capture.headerBytes;
      const std::int64_t bytes = file_->size() - metadata.trailingBytes - headers;
      if (bytes < 0 || capture.firstSample > bytes / frame)
        throw FileError("the data file is cut off before the capture at sample {}", capture.firstSample);
      headersBefore_[capture.firstSample * frame] = headers;
    }
    const std::int64_t bytes = file_->size() - metadata.trailingBytes - headers;
    if (bytes == 0) throw FileError("the data file is empty");
    if (bytes % frame != 0)
      throw FileError("the data file is cut off within a sample, or is not of its stated type");
    samples = bytes / frame;
  }

  void read(std::int64_t offset, std::int64_t count, void* destination) const {
    for (std::int64_t done = 0; done < count;) {
      const auto next = headersBefore_.upper_bound(offset + done);
      const std::int64_t stop = next == headersBefore_.end() ? count : std::min(count, next->first - offset);
      file_->read(offset + done + std::prev(next)->second, stop - done,
                  static_cast<char*>(destination) + done);
      done = stop;
    }
  }

  std::int64_t samples = 0;

 private:
  std::shared_ptr<const InputFile> file_;
  std::map<std::int64_t, std::int64_t> headersBefore_{{0, 0}};
};

Tensor stretchOf(const Tensor& whole, std::int64_t first, std::int64_t end, std::optional<double> frequency) {
  Description description = whole.description();
  description.axes[0] = description.axes[0].sliced(first, end - first, 1);
  if (frequency) description.attributes["carrier"] = *frequency;
  return {whole.array().sliced(0, first, end - first), description};
}

std::vector<FileEntry> readRecording(const fs::path& path, const Arguments& options,
                                     const Progress& /*progress*/) {
  const fs::path meta = metaPath(path);
  const Metadata metadata = isMeta(path)
                                ? readMetadata(meta)
                                : withContext(meta.filename().string(), [&] { return readMetadata(meta); });
  const auto stretches =
      std::make_shared<Stretches>(withContext(metadata.data.filename().string(),
                                              [&] { return std::make_shared<InputFile>(metadata.data); }),
                                  metadata);

  Description description{.axes = {{.name = "time", .size = stretches->samples}}};
  if (metadata.rate) description.axes[0] = description.axes[0].sampledAt(*metadata.rate);
  if (metadata.channels > 1) description.axes.push_back({.name = "channel", .size = metadata.channels});
  std::vector entries{
      sampleEntry(std::bind_front(&Stretches::read, stretches), metadata.type, description.shape(), options)};
  description.type = entries[0].tensor.array().type();
  const Tensor whole(entries[0].tensor.array(), description);

  const std::vector<Capture>& captures = metadata.captures;
  const bool oneCarrier =
      std::ranges::count(captures, captures[0].frequency, &Capture::frequency) == std::ssize(captures);
  entries[0].tensor =
      stretchOf(whole, 0, stretches->samples, oneCarrier ? captures[0].frequency : std::nullopt);
  restoreDescription(entries[0], metadata.description);
  if (oneCarrier) return entries;

  entries[0].key = "recording";
  entries[0].warnings.emplace_back(
      R"(its captures differ in frequency, so it has no carrier; key="captures/0" opens the first)");
  for (std::size_t index = 0; index < captures.size(); ++index) {
    const std::int64_t end =
        index + 1 < captures.size() ? captures[index + 1].firstSample : stretches->samples;
    entries.push_back(
        {.key = fmt::format("captures/{}", index),
         .tensor = stretchOf(whole, captures[index].firstSample, end, captures[index].frequency),
         .auxiliary = true});
  }
  return entries;
}

std::vector<fs::path> companions(const fs::path& path) {
  if (!isMeta(path)) return {metaPath(path)};
  try {
    return {readMetadata(path).data};
  } catch (const Error&) {  // Reading the file itself will say what is wrong with it.
    return {fs::path(path).replace_extension(dataExtension)};
  }
}

/// The nearest type that SigMF has.
DType savedType(DType type) {
  if (type == DType::boolean) return DType::int32;
  if (type == DType::float16) return DType::float32;
  return type == DType::int64 || type == DType::uint64 ? DType::float64 : type;
}

std::string metadataText(const Description& description, DType type) {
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
  const Json root{{"global", global}, {"captures", Json::array({capture})}, {"annotations", Json::array()}};
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

void write(const fs::path& path, const std::string& extension, const Tensor& tensor,
           const Progress& progress) {
  Description description = tensor.description();
  Array array = tensor.array();
  if (array.rank() < 1 || array.rank() > 2 || array.size() == 0)
    throw InputError("SigMF holds time × channel, or time alone; this is {}", summaryText(description));
  if (array.rank() == 2 && description.axes[1].isTime() && !description.axes[0].isTime()) {
    std::swap(description.axes[0], description.axes[1]);
    array = array.transposed();
  }
  const DType type = savedType(array.type());
  const std::string metadata = metadataText(description, type);  // First, since it may refuse the time axis.
  if (extension != metaExtension) requireExactAsFloat64(array, progress);
  if (extension == metaExtension && type != array.type())
    progress.warn(fmt::format("SigMF has no {}, so it is saved as {}", nameOf(array.type()), nameOf(type)));
  writeStream(path, [&](std::ostream& stream) {
    if (extension == metaExtension) {
      stream << metadata;
    } else {
      writeElements(stream, array, type, progress);
    }
  });
}

}  // namespace

FileFormat sigmfFormat() {
  return {.name = "SigMF",
          .extensions = {metaExtension, dataExtension},
          .options = scalingOptions(),
          .read = readRecording,
          .write = write,
          .companions = companions,
          .writesEveryExtension = true};
}

}  // namespace td::samples
