#include "engine/io/file_format.h"

#include <algorithm>
#include <span>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/io/atomic_write.h"
#include "engine/io/input_file.h"
#include "engine/io/model_tables.h"
#include "engine/tensor/default_axis.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

namespace fs = std::filesystem;

bool isReadable(const FileEntry& entry) {
  return entry.problem.empty();
}

std::string aboutEntry(const FileEntry& entry, const std::string& message) {
  return entry.key.empty() ? message : fmt::format("{}: {}", literal(entry.key), message);
}

Cause causeOf(const FileEntry& entry) {
  return entry.remedy.empty() ? Cause{Code::file} : settledBy(entry.remedy);
}

/// Drops what cannot be read, and says so.
std::vector<FileEntry> readableEntries(std::vector<FileEntry> entries, const Progress& progress) {
  if (entries.empty()) throw FileError("it holds no array");
  constexpr std::size_t mostNamed = 5;
  const bool anyMain = std::ranges::count(entries, false, &FileEntry::auxiliary) > 0;
  std::vector<std::string> problems;
  for (const FileEntry& entry : entries) {
    if (!isReadable(entry) && !(anyMain && entry.auxiliary))
      problems.push_back(aboutEntry(entry, entry.problem));
  }
  if (problems.size() > mostNamed + 1) {
    problems[mostNamed] = fmt::format("{} more cannot be read", problems.size() - mostNamed);
    problems.resize(mostNamed + 1);
  }
  const Cause cause = causeOf(entries[0]);
  std::erase_if(entries, std::not_fn(isReadable));
  if (entries.empty()) throw FileError(cause, "{}", join(problems, ". "));
  for (const std::string& problem : problems) progress.warn(Code::leftOut, problem);
  return entries;
}

FileEntry chosenEntry(std::vector<FileEntry> entries, const Value& key, const Progress& progress) {
  const auto named = [&](const FileEntry& entry) { return key == entry.key || key == "/" + entry.key; };
  auto chosen = std::ranges::find_if(entries, named);
  const auto main = std::ranges::find(entries, false, &FileEntry::auxiliary);
  const auto mainCount = std::ranges::count(entries, false, &FileEntry::auxiliary);
  if (key.isNone() && mainCount == 1) chosen = main;
  if (chosen != entries.end()) {
    if (!isReadable(*chosen)) throw FileError(causeOf(*chosen), "{}", aboutEntry(*chosen, chosen->problem));
    return std::move(*chosen);
  }
  entries = readableEntries(std::move(entries), progress);
  if (key.isNone() && mainCount > 1 && std::ranges::count(entries, false, &FileEntry::auxiliary) == 1)
    return *std::ranges::find(entries, false, &FileEntry::auxiliary);
  if (entries.size() == 1 && entries[0].key.empty())
    throw InputError(concerning("key"), "the file holds one array, without a name");
  std::vector<std::string> keys(entries.size());
  std::ranges::transform(entries, keys.begin(), [](const FileEntry& entry) { return literal(entry.key); });
  throw InputError(concerning("key"), "choose {}", alternatives(keys));
}

Array openedArray(const FileEntry& entry, const Progress& progress) {
  const Array& array = entry.tensor.array();
  if (entry.load) return {entry.load(progress).storage(), array.type(), array.layout()};
  return byteCount(array.shape(), array.type()) < smallestLazyBytes ? onHost(array, progress) : array;
}

void applyAxes(Description& description, const Value::List& axes) {
  if (std::ssize(axes) != description.rank()) {
    throw InputError(concerning("axes"), "{} given for the shape {}", axes.size(),
                     shapeText(description.shape()));
  }
  for (int index = 0; index < description.rank(); ++index) {
    Axis& axis = description.axes[index];
    if (axes[index].is<Value::Map>()) {
      axis = Axis::fromMap(overlaid(axes[index].map(), {{"size", axis.size}}));
    } else if (!axes[index].isNone()) {
      axis.name = axes[index].text();
    }
  }
}

void applyRate(Description& description, double rate) {
  if (description.axes.empty()) throw InputError(concerning("fs"), "a scalar has no axis");
  if (rate <= 0) throw InputError(concerning("fs"), "must be above 0, not {}", rate);
  Axis& axis = description.axes[defaultAxis(description, Role::time, R"(name one "time" in axes=)")];
  axis = axis.sampledAt(rate);
  if (axis.name.empty() || axis.name == "row") axis.name = description.unusedAxisName("time");
}

/// A file that is missing or empty is told as such, whatever its name.
const FileFormat& formatForReading(const fs::path& path, const Arguments& arguments) {
  std::error_code error;
  const bool named = !lookUp(arguments, "format").isNone();
  const bool isFolder =
      named ? fs::is_directory(path, error) && formatFor(path, arguments).isPython : isDataFolder(path);
  if (!isFolder && InputFile(path).size() == 0) throw FileError("the file is empty");
  return formatFor(path, arguments);
}

std::vector<FileEntry> readEntries(const fs::path& path, const FileFormat& format, const Arguments& options,
                                   const Value& key, const Progress& progress) {
  return format.read(path, overlaid(bindArguments(format.options, options), {{"key", key}}), progress);
}

std::string extensionOf(const fs::path& path) {
  return lowerCase(path.extension().string());
}

/// No file is replaced until all are written.
void writeFiles(const FileFormat& format, std::span<const fs::path> paths, const Tensor& tensor,
                const Progress& progress) {
  if (paths.empty()) return;
  writeAtomically(paths[0], [&](const fs::path& temporary) {
    format.write(temporary, extensionOf(paths[0]), tensor, progress);
    writeFiles(format, paths.subspan(1), tensor, progress);
  });
}

Tensor writable(const Tensor& tensor, const Progress& progress) {
  Description description = tensor.description();
  description.device = hostDevice;
  return {tensor.array().isInFile() ? tensor.array() : onHost(tensor.array(), progress.quiet()), description};
}

void appendBlocks(const Array& array, std::vector<Array>& blocks) {
  constexpr std::int64_t elementsPerBlock = 1 << 20;
  if (array.size() <= elementsPerBlock) return blocks.push_back(array);
  const auto axis = static_cast<int>(
      std::ranges::find_if(array.shape(), [](auto extent) { return extent > 1; }) - array.shape().begin());
  const std::int64_t half = array.extent(axis) / 2;
  appendBlocks(array.sliced(axis, 0, half), blocks);
  appendBlocks(array.sliced(axis, half, array.extent(axis) - half), blocks);
}

}  // namespace

std::vector<FileEntry> fileContents(const fs::path& path, const Arguments& options,
                                    const Progress& progress) {
  return withContext(path.string(), [&] {
    const FileFormat& format = formatForReading(path, options);
    Arguments own = options;
    own.erase("format");
    std::vector<FileEntry> entries = readableEntries(readEntries(path, format, own, {}, progress), progress);
    for (const FileEntry& entry : entries) {
      for (const auto& [code, text, option] : entry.warnings)
        progress.warn(code, aboutEntry(entry, text), option);
    }
    return entries;
  });
}

Parameters openParameters(const FileFormat& format) {
  using enum ParameterType;
  Parameter choiceOfFormat{.name = "format",
                           .label = "Read as",
                           .type = choice,
                           .description = "The format, where the file's name and first bytes do not tell it.",
                           .rare = true};
  for (const FileFormat* each : formats().all()) choiceOfFormat.choices.emplace_back(each->name);
  Parameters parameters{
      {"key", "Array", text, "Which array, in a file that holds several."},
      {.name = "fs",
       .label = "Sample rate",
       .type = positiveReal,
       .description = "In hertz, for the default axis: time, a table's rows, or the only long one.",
       .quantity = Quantity::rate},
      {"axes", "Axis names", list, "A name for each axis."},
      {"unit", "Unit", text, "The unit of the values."},
      choiceOfFormat};
  parameters.insert(parameters.end(), format.options.begin(), format.options.end());
  return parameters;
}

Description labelled(Description description, const Arguments& arguments) {
  if (const Value& axes = lookUp(arguments, "axes"); !axes.isNone()) applyAxes(description, axes.list());
  if (const Value& rate = lookUp(arguments, "fs"); !rate.isNone())
    applyRate(description, withParameter("fs", [&] { return numberIn(rate, Unit("Hz")); }));
  if (const Value& unit = lookUp(arguments, "unit"); !unit.isNone()) {
    description.unit = Unit(unit.text());
    for (Axis& axis : description.axes) axis.units = nullptr;
  }
  return description;
}

Tensor openFile(const fs::path& path, const Arguments& arguments, const Progress& progress,
                Description* asRead) {
  return withContext(path.string(), [&] {
    const FileFormat& format = formatForReading(path, arguments);
    const Arguments bound = bindArguments(openParameters(format), arguments);
    Arguments options;
    for (const Parameter& option : format.options) options[option.name] = bound.at(option.name);
    const Value& key = bound.at("key");
    const FileEntry entry = chosenEntry(readEntries(path, format, options, key, progress), key, progress);
    for (const Warning& warning : entry.warnings) progress.warn(warning);

    if (asRead) *asRead = entry.tensor.description();
    const Description description = labelled(entry.tensor.description(), bound);
    return Tensor(openedArray(entry, progress), description);
  });
}

std::vector<fs::path> pathsSavedWith(const fs::path& path) {
  std::vector paths{path};
  for (const FileFormat* format : formats().all()) {
    if (!format->writesEveryExtension || std::ranges::count(format->extensions, extensionOf(path)) == 0)
      continue;
    for (const std::string& extension : format->extensions) {
      if (extension != extensionOf(path)) paths.push_back(fs::path(path).replace_extension(extension));
    }
  }
  return paths;
}

void saveFile(const fs::path& path, const Tensor& tensor, const Progress& progress) {
  const FileFormat* format = withContext(path.string(), [&] { return &formatForSaving(path); });
  writeFiles(*format, pathsSavedWith(path), writable(tensor, progress), progress);
}

void saveFile(const fs::path& path, NamedTensors tensors, const Progress& progress) {
  if (const std::string extension = lowerCase(path.extension().string());
      extension == ".csv" || extension == ".tsv" || extension == ".txt") {
    return writeTextAtomically(path, withContext(path.string(), [&] {
                                 return extension == ".txt"
                                            ? openFluorText(tensors)
                                            : loadingsTable(tensors, extension == ".csv" ? ',' : '\t');
                               }));
  }
  const FileFormat* format = withContext(path.string(), [&] { return &formatForSaving(path); });
  if (!format->writeSeveral)
    throw InputError("{}: such a file holds one array; save one output, or all as .npz or .h5",
                     path.string());
  for (auto& [key, tensor] : tensors) tensor = writable(tensor, progress);
  writeAtomically(path,
                  [&](const fs::path& temporary) { format->writeSeveral(temporary, tensors, progress); });
}

FileFormat::Append recordFile(const fs::path& path, const Description& data) {
  return withContext(path.string(), [&] {
    const FileFormat& format = formatForSaving(path);
    if (!format.record) throw UnsupportedError("a recording is a .wav, or for any samples a .sigmf-meta");
    return format.record(path, data);
  });
}

std::vector<Array> blocksOf(const Array& array) {
  std::vector<Array> blocks;
  appendBlocks(array, blocks);
  return blocks;
}

void forEachBlock(const Array& array, DType type, const Progress& progress,
                  const std::function<void(const Array&)>& visit) {
  const std::vector<Array> blocks = blocksOf(array);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    visit(packedCopy(blocks[index], type, progress.quiet()));
    progress.report(static_cast<double>(index + 1) / static_cast<double>(blocks.size()));
  }
}

void writeElements(std::ostream& stream, const Array& array, DType type, const Progress& progress) {
  forEachBlock(array, type, progress, [&](const Array& block) {
    if (!stream.write(block.data<char>(), byteCount(block.shape(), type)))
      throw FileError("cannot write: {}", std::generic_category().message(errno));
  });
}

}  // namespace td
