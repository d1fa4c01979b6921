#include "engine/io/file_format.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/io/atomic_write.h"
#include "engine/io/input_file.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

namespace fs = std::filesystem;

// Smaller arrays are loaded at once, so that they hold no file open and survive its being overwritten.
constexpr std::int64_t smallestLazyBytes = 16 << 20;

const Tensor& chosenEntry(const std::vector<FileEntry>& entries, const Value& key) {
  if (entries.empty()) throw FileError("it holds no array");
  if (key.isNone() && entries.size() == 1) return entries[0].tensor;
  std::vector<std::string> keys;
  for (const FileEntry& entry : entries) {
    if (key == entry.key) return entry.tensor;
    keys.push_back(literal(entry.key));
  }
  if (entries.size() == 1 && entries[0].key.empty())
    throw InputError("key: the file holds one array, without a name");
  throw InputError("key: choose {}", alternatives(keys));
}

void applyAxes(Description& description, const Value::List& axes) {
  if (std::ssize(axes) != description.rank()) {
    throw InputError("axes: {} given for the shape {}", axes.size(), shapeText(description.shape()));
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

/// The rate belongs to the time axis, or else to the longest.
void applyRate(Description& description, double rate) {
  if (description.axes.empty()) throw InputError("fs: a scalar has no axis");
  auto axis = std::ranges::find_if(description.axes, &Axis::isTime);
  if (axis == description.axes.end()) axis = std::ranges::max_element(description.axes, {}, &Axis::size);
  *axis = axis->sampledAt(rate);
  if (axis->name.empty() || axis->name == "row") axis->name = description.unusedAxisName("time");
}

std::vector<FileEntry> readEntries(const fs::path& path, const Arguments& options, const Progress& progress) {
  if (InputFile(path).size() == 0) throw FileError("the file is empty");
  const FileFormat& format = formatFor(path);
  return format.read(path, bindArguments(format.options, options), progress);
}

}  // namespace

FormatRegistry& formats() {
  return immortal<FormatRegistry>();
}

const FileFormat& formatFor(const fs::path& path) {
  const std::string extension = lowerCase(path.extension().string());
  std::vector<std::string> known;
  for (const FileFormat* format : formats().all()) {
    if (std::ranges::count(format->extensions, extension) > 0) return *format;
    known.push_back(fmt::format("{} ({})", format->name, join(format->extensions, " ")));
  }
  throw FileError("no format has the extension {}; known are {}", literal(extension), join(known, ", "));
}

std::vector<FileEntry> fileContents(const fs::path& path, const Arguments& options,
                                    const Progress& progress) {
  return withContext(path.string(), [&] { return readEntries(path, options, progress); });
}

Parameters openParameters(const fs::path& file) {
  using enum ParameterType;
  Parameters parameters{
      {"key", "Array", text, "Which array, in a file that holds several."},
      {"fs", "Sample rate", positiveReal, "In hertz, for the time axis or else the longest."},
      {"axes", "Axis names", list, "A name for each axis."},
      {"unit", "Unit", text, "The unit of the values."}};
  const Parameters& options = formatFor(file).options;
  parameters.insert(parameters.end(), options.begin(), options.end());
  return parameters;
}

Tensor openFile(const fs::path& path, const Arguments& arguments, const Progress& progress) {
  return withContext(path.string(), [&] {
    const InputFile exists(path);
    const Arguments bound = bindArguments(openParameters(path), arguments);
    Arguments options;
    for (const Parameter& option : formatFor(path).options) options[option.name] = bound.at(option.name);
    const Tensor entry = chosenEntry(readEntries(path, options, progress), bound.at("key"));

    Description description = entry.description();
    if (!bound.at("axes").isNone()) applyAxes(description, bound.at("axes").list());
    if (!bound.at("fs").isNone()) applyRate(description, bound.at("fs").real());
    if (!bound.at("unit").isNone()) description.unit = Unit(bound.at("unit").text());
    const bool small = byteCount(entry.shape(), description.type) < smallestLazyBytes;
    return Tensor(small ? onHost(entry.array(), progress) : entry.array(), description);
  });
}

void saveFile(const fs::path& path, const Tensor& tensor, const Progress& progress) {
  writeAtomically(path, [&](const fs::path& temporary) {
    const FileFormat& format = formatFor(path);
    if (!format.write) throw UnsupportedError("{} files can only be read", format.name);
    Description description = tensor.description();
    description.device = hostDevice;
    const Array array = tensor.array().isInFile() ? tensor.array() : onHost(tensor.array(), progress.quiet());
    format.write(temporary, lowerCase(path.extension().string()), {array, description}, progress);
  });
}

void forEachBlock(const Array& array, DType type, const Progress& progress,
                  const std::function<void(const Array&)>& visit) {
  constexpr std::int64_t elementsPerBlock = 1 << 20;
  if (array.size() <= elementsPerBlock) {
    visit(packedCopy(array, type, progress.quiet()));
    return progress.report(1);
  }
  const auto axis = static_cast<int>(
      std::ranges::find_if(array.shape(), [](auto extent) { return extent > 1; }) - array.shape().begin());
  const std::int64_t half = array.extent(axis) / 2;
  forEachBlock(array.sliced(axis, 0, half), type, progress.part(0, 0.5), visit);
  forEachBlock(array.sliced(axis, half, array.extent(axis) - half), type, progress.part(0.5, 1), visit);
}

}  // namespace td
