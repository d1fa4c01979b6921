// Reads a file as version 1 did.
#include <algorithm>
#include <array>
#include <numeric>

#include "engine/base/text.h"
#include "engine/tensor/default_axis.h"
#include "engine/workspace/file_step.h"
#include "engine/workspace/storage/version1.h"

namespace td::version1 {
namespace {

/// An option that version 1 lacked, with the value under which a file reads as it did then.
struct FormerReading {
  std::string_view format;
  const char* option;
  bool value;
  std::string_view fault;
  bool (*applies)(const Description& asRead) = [](const Description&) { return true; };
};

bool isWholeWithoutScale(const Description& stored) {
  return fractionalType(stored.type) != stored.type && !stored.attributes.contains("scale_factor") &&
         !stored.attributes.contains("add_offset");
}

constexpr std::string_view passesOver = "passes over the time, rate or units that the file states";
constexpr std::array formerReadings{
    FormerReading{"Text table", "interpret", false, passesOver},
    FormerReading{"Excel workbook", "interpret", false, passesOver},
    FormerReading{"HDF5", "dates", false, "loses the date that an axis counts from"},
    FormerReading{"HDF5", "unpack", false, "takes fill values for numbers", isWholeWithoutScale},
    FormerReading{"TIFF", "unpack", false,
                  "leaves out the palette, the calibration or the value for no data"},
    FormerReading{"SigMF", "close_gaps", true, "hides the gaps between captures"}};

bool isSameReading(const Description& one, const Description& other) {
  return one.type == other.type && one.unit == other.unit &&
         std::ranges::equal(one.axes, other.axes, {}, &Axis::toMap, &Axis::toMap);
}

std::optional<Step> readIfPossible(const Step& step, const Progress& progress) {
  try {
    return readAgain(step, progress);
  } catch (const FileError&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// It keeps a former reading only for a file to which that makes a difference.
Step readAsBefore(const Step& step, const std::string& format, const Progress& progress) {
  std::optional<Step> best = readIfPossible(step, progress);
  for (const FormerReading& former : formerReadings) {
    if (former.format != format || step.arguments.contains(former.option)) continue;
    Step changed = best.value_or(step);
    keep(changed, former.option, former.value, former.fault);
    const std::optional<Step> kept = readIfPossible(changed, progress);
    if (kept && former.applies(kept->asRead) && !(best && isSameReading(best->asRead, kept->asRead)))
      best = kept;
  }
  return best ? *best : readAgain(step, progress);
}

/// The reader of raw samples named no axis, and the steps that follow chose theirs accordingly.
Step withoutNamesOfAxes(Step step) {
  if (isBare(step.asRead)) return step;
  Value& given = step.arguments["axes"];
  if (given.isNone()) step.inherited.insert("axes");
  Value::List axes = given.isNone() ? Value::List(step.asRead.rank()) : given.list();
  std::ranges::replace(axes, Value(), Value(""));
  given = axes;
  return relabelled(std::move(step));
}

/// Version 1 read a file whose format it did not know as a table, or as raw samples.
void keepFormat(Step& step) {
  const std::filesystem::path path = step.paths().at(0);
  const FileFormat& today = formatFor(path);
  std::vector compiled = formats().all();
  std::erase_if(compiled, [](const FileFormat* format) { return format->isPython; });
  std::string former = "Text table";
  if (!isAmong(lowerCase(path.extension().string()), ".csv .tsv .txt"))
    former = step.arguments.contains("dtype") ? "Raw samples" : formatAmong(compiled, path).name;
  if (former != today.name) keep(step, "format", former, "does not read this file as " + today.name);
}

}  // namespace

Step read(Step step, const Progress& progress) {
  step.fromVersion1 = false;
  if (lookUp(step.arguments, "format").isNone()) keepFormat(step);
  const std::string format = formatFor(step.paths().at(0), step.arguments).name;
  for (const auto& [option, former] : readingDefaults(format)) {
    if (step.arguments.try_emplace(option, former).second) step.inherited.insert(option);
  }
  const Value rate = lookUp(step.arguments, "fs");
  step.arguments.erase("fs");
  step = readAsBefore(step, format, progress);
  if (format == "Raw samples") step = withoutNamesOfAxes(std::move(step));
  if (rate.isNone()) return step;

  // The rate went to the time axis, or else to the longest.
  const Description data = labelled(step.asRead, step.arguments);
  auto axis = std::ranges::find_if(data.axes, &Axis::isTime);
  if (axis == data.axes.end()) axis = std::ranges::max_element(data.axes, {}, &Axis::size);
  const auto index = static_cast<int>(axis - data.axes.begin());
  if (data.rank() > 1) {
    AxisList all(data.rank());
    std::iota(all.begin(), all.end(), 0);
    if (const AxisChoice today = chooseAxis(data, all); today.axis != index || today.rival >= 0) {
      const Value& given = lookUp(step.arguments, "axes");
      Value::List axes = given.isNone() ? Value::List(data.rank()) : given.list();
      const bool renamed = axis->name.empty() || axis->name == "row";
      Axis sampled = axis->sampledAt(rate.real());
      if (renamed) sampled.name = data.unusedAxisName("time");
      axes[index] = renamed && !axes[index].is<Value::Map>() ? Value(sampled.name) : sampled.toMap();
      keep(step, "axes", axes, "gives fs to the longest axis");
    }
  }
  step.arguments["fs"] = rate;
  return relabelled(std::move(step));
}

}  // namespace td::version1
