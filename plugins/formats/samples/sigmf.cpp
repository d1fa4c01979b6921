#include <algorithm>
#include <cmath>

#include <fstream>
#include "engine/base/text.h"
#include "engine/io/atomic_write.h"
#include "plugins/formats/samples/sigmf_metadata.h"
#include "plugins/formats/shared/entries.h"
#include "plugins/formats/shared/exactness.h"

namespace td::samples {
namespace {

namespace fs = std::filesystem;
bool isMeta(const fs::path& path) {
  return lowerCase(path.extension().string()) == metaExtension;
}

fs::path metaPath(const fs::path& path) {
  return isMeta(path) ? path : fs::path(path).replace_extension(metaExtension);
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
    // A recording may have been killed in the middle of one.
    if (bytes % frame != 0 && !isOfRecording(metadata.description))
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

/// Where each capture lies in time. The receiver may have taken samples between two that were not kept.
class Timeline {
 public:
  Timeline(const Metadata& metadata, std::int64_t samples, bool closeGaps)
      : metadata_(metadata), samples_(samples) {
    const std::vector<Capture>& captures = metadata.captures;
    for (std::size_t index = 1; index < captures.size(); ++index)
      lost_.push_back(lost_.back() + (closeGaps ? 0 : lostBetween(captures[index - 1], captures[index])));
  }

  bool hasGaps() const { return lost_.back() > 0; }

  std::int64_t endOf(std::size_t capture) const {
    return capture + 1 < lost_.size() ? metadata_.captures[capture + 1].firstSample : samples_;
  }

  Axis axisOf(std::size_t capture) const {
    const std::int64_t first = metadata_.captures[capture].firstSample;
    Axis axis = even().sliced(first, endOf(capture) - first, 1);
    axis.base += lost_[capture] * axis.spacing;
    return axis;
  }

  Axis whole() const {
    if (!hasGaps()) return even();
    constexpr std::int64_t longestUneven = 1 << 24;
    if (samples_ > longestUneven)
      throw FileError(settledBy("close_gaps"),
                      "samples are missing between its captures, and it is too long to give each its time; "
                      "close_gaps=True joins them");
    std::vector<double> times(samples_);
    for (std::int64_t sample = 0; sample < samples_; ++sample)
      times[sample] = timeOf(sample, captureOf(sample));
    return Axis::withCoordinates("time", std::move(times), even().unit);
  }

  /// Those that reach into the samples from `first` to `end`, in the coordinates of their `axis`.
  Value::List annotations(std::int64_t first, std::int64_t end, const Axis& axis) const {
    Value::List notes;
    for (const Annotation& note : metadata_.annotations) {
      const std::int64_t stop =
          note.samples ? note.firstSample + *note.samples : endOf(captureOf(note.firstSample));
      if (note.firstSample >= end || (stop <= first && note.firstSample < first)) continue;
      const auto at = [&](std::int64_t sample, std::int64_t within) {
        if (hasGaps()) return timeOf(sample, captureOf(within));
        const double step = axis.isEven() ? axis.spacing : axis.samplingInterval();
        return axis.coordinate(0) + static_cast<double>(sample - first) * step;
      };
      notes.emplace_back(overlaid(note.fields, {{"start", at(note.firstSample, note.firstSample)},
                                                {"stop", at(stop, std::max(stop - 1, note.firstSample))}}));
    }
    return notes;
  }

 private:
  Axis even() const {
    const Axis counted{.name = "time", .size = samples_};
    return metadata_.rate ? counted.sampledAt(*metadata_.rate) : counted;
  }

  std::size_t captureOf(std::int64_t sample) const {
    const auto& captures = metadata_.captures;
    return std::max<std::ptrdiff_t>(
               std::ranges::upper_bound(captures, sample, {}, &Capture::firstSample) - captures.begin(), 1) -
           1;
  }

  double timeOf(std::int64_t sample, std::size_t capture) const {
    return (static_cast<double>(sample) + lost_[capture]) / metadata_.rate.value_or(1);
  }

  double lostBetween(const Capture& earlier, const Capture& later) const {
    const auto kept = static_cast<double>(later.firstSample - earlier.firstSample);
    if (later.globalIndex) {
      const double before = earlier.globalIndex.value_or(static_cast<double>(earlier.firstSample));
      return std::clamp(*later.globalIndex - before - kept, 0.0, 0x1p53);
    }
    if (!earlier.moment || !later.moment || !metadata_.rate) return 0;
    const double taken =
        *metadata_.rate * (static_cast<double>(later.moment->seconds - earlier.moment->seconds) +
                           later.moment->fraction - earlier.moment->fraction);
    // Less is the rounding of the stamps, or the drift between two clocks.
    constexpr double drift = 1e-4;
    const double doubt =
        *metadata_.rate * std::min(earlier.moment->resolution, later.moment->resolution) + drift * kept + 0.5;
    return taken - kept >= doubt ? std::min(std::round(taken - kept), 0x1p53) : 0;
  }

  const Metadata& metadata_;
  std::int64_t samples_;
  std::vector<double> lost_{0};  ///< Samples, before each capture.
};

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

  const Timeline timeline(metadata, stretches->samples, options.at("close_gaps").boolean());
  const std::vector<Capture>& captures = metadata.captures;
  Shape shape{stretches->samples};
  if (metadata.channels > 1) shape.push_back(metadata.channels);
  const FileEntry stored =
      sampleEntry(std::bind_front(&Stretches::read, stretches), metadata.type, shape, options);

  const auto stretchOf = [&](std::int64_t first, const Axis& time, std::optional<double> carrier,
                             std::string_view saved) {
    Description description{.type = stored.tensor.array().type(), .axes = {time}};
    if (metadata.channels > 1) description.axes.push_back({.name = "channel", .size = metadata.channels});
    if (carrier) description.attributes["carrier"] = *carrier;
    if (const auto& moment = captures[0].moment; moment && metadata.rate) {
      description.attributes["start_time"] = static_cast<double>(moment->seconds) + moment->fraction -
                                             static_cast<double>(captures[0].firstSample) / *metadata.rate;
    }
    FileEntry entry{"", Tensor(stored.tensor.array().sliced(0, first, time.size), description),
                    stored.guessed};
    restoreDescription(entry, saved);
    description = entry.tensor.description();
    if (description.rank() == 0) return entry;
    if (const Value::List notes = timeline.annotations(first, first + time.size, description.axes[0]);
        !notes.empty())
      description.attributes["annotations"] = notes;
    entry.tensor = Tensor(entry.tensor.array(), description);
    return entry;
  };

  const bool oneCarrier =
      std::ranges::count(captures, captures[0].frequency, &Capture::frequency) == std::ssize(captures);
  const auto whole = [&] {
    return stretchOf(0, timeline.whole(), oneCarrier ? captures[0].frequency : std::nullopt,
                     metadata.description);
  };
  if (oneCarrier && !timeline.hasGaps()) return {whole()};

  std::vector<FileEntry> entries;
  const std::string advice = R"(; key="captures/0" opens the first)";
  if (const Value& key = lookUp(options, "key"); key.isNone() || !key.text().starts_with("captures/")) {
    FileEntry& entry = entries.emplace_back(entryOrProblem("recording", whole));
    if (!entry.problem.empty()) entry.problem += advice;
    if (timeline.hasGaps())
      entry.warnings.push_back(
          {Code::guessed, "samples are missing between its captures, so its time is uneven" + advice});
    if (!oneCarrier)
      entry.warnings.push_back(
          {Code::leftOut, "its captures differ in frequency, so it has no carrier" + advice, "key"});
  }
  for (std::size_t index = 0; index < captures.size(); ++index) {
    FileEntry& entry = entries.emplace_back(
        stretchOf(captures[index].firstSample, timeline.axisOf(index), captures[index].frequency, ""));
    entry.key = fmt::format("captures/{}", index);
    entry.auxiliary = true;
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
    progress.warn(Code::approximated,
                  fmt::format("SigMF has no {}, so it is saved as {}", nameOf(array.type()), nameOf(type)));
  writeStream(path, [&](std::ostream& stream) {
    if (extension == metaExtension) {
      stream << metadata;
    } else {
      writeElements(stream, array, type, progress);
    }
  });
}

/// The metadata state no length, so they hold however far the samples get.
FileFormat::Append record(const fs::path& path, const Description& data) {
  if (data.rank() > 2)
    throw InputError("SigMF holds time × channel, or time alone; this is {}", summaryText(data));
  const DType type = savedType(data.type);
  writeTextAtomically(metaPath(path), metadataText(data, type));
  const auto stream =
      std::make_shared<std::ofstream>(fs::path(path).replace_extension(dataExtension), std::ios::binary);
  if (!*stream) throw FileError("cannot write: {}", std::generic_category().message(errno));
  return [stream, type](const Array& rows) {
    requireExactAsFloat64(rows, {});
    writeElements(*stream, rows, type, {});
    if (!stream->flush()) throw FileError("cannot write: {}", std::generic_category().message(errno));
  };
}

}  // namespace

FileFormat sigmfFormat() {
  Parameters options = scalingOptions();
  options.push_back({"close_gaps", "Close gaps", ParameterType::boolean,
                     "Whether captures follow each other in time, whatever was lost between them.", false});
  return {.name = "SigMF",
          .extensions = {metaExtension, dataExtension},
          .options = options,
          .read = readRecording,
          .write = write,
          .record = record,
          .companions = companions,
          .writesEveryExtension = true};
}

}  // namespace td::samples
