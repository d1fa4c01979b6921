// Reads a file as version 1 did.
#include <algorithm>
#include <array>
#include <numeric>

#include "engine/base/text.h"
#include "engine/tensor/default_axis.h"
#include "engine/workspace/file_step.h"
#include "engine/workspace/version1.h"

namespace td::version1 {
namespace {

/// An option that version 1 lacked, with the value under which a file reads as it did then.
struct FormerReading {
  std::string_view format;
  const char* option;
  bool value;
  std::string_view fault;
};

constexpr std::array formerReadings{
    FormerReading{"TIFF", "unpack", false,
                  "leaves out the palette, the calibration or the value for no data"},
    FormerReading{"SigMF", "close_gaps", true, "hides the gaps between captures"}};

bool isSameReading(const Description& one, const Description& other) {
  return one.type == other.type && one.unit == other.unit &&
         std::ranges::equal(one.axes, other.axes, {}, &Axis::toMap, &Axis::toMap);
}

/// It keeps a former reading only for a file to which that makes a difference.
Step readAsBefore(Step step, const std::string& format, const Progress& progress) {
  const auto former = std::ranges::find(formerReadings, format, &FormerReading::format);
  if (former == formerReadings.end() || step.arguments.contains(former->option))
    return readAgain(std::move(step), progress);
  Step kept = step;
  keep(kept, former->option, former->value, former->fault);
  kept = readAgain(std::move(kept), progress);
  try {
    step = readAgain(std::move(step), progress);
  } catch (const FileError&) {
    return kept;
  } catch (const InputError&) {
    return kept;
  }
  return isSameReading(step.asRead, kept.asRead) ? step : kept;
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
  step = readAsBefore(std::move(step), format, progress);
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
