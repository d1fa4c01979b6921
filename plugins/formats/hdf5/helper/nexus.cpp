#include "plugins/formats/hdf5/helper/nexus.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/tensor/host_copy.h"
#include "plugins/formats/shared/entries.h"

namespace td::hdf5 {

NexusGroup::NexusGroup(const File& file, const std::string& path)
    : file_(file), path_(path), group_(file.open(path)), attributes_(group_) {}

bool NexusGroup::isSignal(const Dataset& dataset) const {
  const std::string named = attributes_.text({"signal"});
  if (!named.empty()) return named == nameOf(dataset.path);
  return dataset.attributes.real({"signal"}) == 1 && lowerCase(attributes_.text({"NX_class"})) == "nxdata";
}

/// Further signals and the errors of any share the main one's axes.
bool NexusGroup::hasShapeOfSignal(const Dataset& dataset) const {
  std::vector<std::string> signals = attributes_.texts("auxiliary_signals");
  if (const std::string named = attributes_.text({"signal"}); !named.empty()) signals.push_back(named);
  const std::string name = nameOf(dataset.path);
  return dataset.attributes.real({"signal"}) >= 1 ||
         std::ranges::any_of(signals, [&](const std::string& signal) {
           return name == signal || name == signal + "_errors" || name == "errors";
         });
}

std::vector<std::string> NexusGroup::numberedAxes(const Shape& shape) {
  if (!numbered_) {
    std::vector<Numbered>& fields = numbered_.emplace();
    for (const Link& link : linksIn(group_)) {
      if (!file_.has(path_ + "/" + link.name)) continue;
      const Handle object = file_.open(path_ + "/" + link.name);
      const Attributes attributes(object);
      const auto axis = attributes.real({"axis"});
      if (!axis || H5Iget_type(object) != H5I_DATASET) continue;
      const double choice = attributes.real({"primary"}).value_or(0);
      if (const Shape extents = shapeOfSpace(Handle(H5Dget_space(object))); extents.size() == 1)
        fields.push_back({link.name, *axis, choice >= 1 ? choice : HUGE_VAL, extents[0]});
    }
    std::ranges::stable_sort(fields, {}, &Numbered::choice);
  }
  const double first = std::ranges::count(*numbered_, 0, &Numbered::axis) > 0 ? 0 : 1;
  const auto counted = [&](bool fromLast) {
    std::vector<std::string> names(shape.size());
    for (std::size_t index = 0; index < shape.size(); ++index) {
      const double number = first + static_cast<double>(fromLast ? shape.size() - 1 - index : index);
      const auto field = std::ranges::find_if(*numbered_, [&](const Numbered& each) {
        return each.axis == number && (each.size == shape[index] || each.size - 1 == shape[index]);
      });
      if (field != numbered_->end()) names[index] = field->name;
    }
    return names;
  };
  // The standard counts from the last axis, but instruments count from the first, so the lengths decide.
  return std::ranges::min({counted(false), counted(true)}, {},
                          [](const auto& names) { return std::ranges::count(names, ""); });
}

std::vector<std::string> NexusGroup::axisNames(const Dataset& dataset, const Shape& shape) {
  constexpr std::string_view separators = ":,[]";
  std::vector<std::string> listed = dataset.attributes.names("axes", separators);
  // In the older form, every field of the group shares its axes.
  if (listed.empty() && !attributes_.has("axes") && !dataset.attributes.has("axis") &&
      lowerCase(attributes_.text({"NX_class"})) == "nxdata")
    return numberedAxes(shape);
  if (listed.empty() && hasShapeOfSignal(dataset)) {
    listed = attributes_.names("axes", separators);
    if (listed.empty()) return numberedAxes(shape);
  }
  std::vector<std::string> names(shape.size());
  for (std::size_t place = 0; place < listed.size(); ++place) {
    const double index =
        attributes_.real({(listed[place] + "_indices").c_str()}).value_or(static_cast<double>(place));
    if (listed[place] != "." && index >= 0 && index < static_cast<double>(names.size()))
      names[static_cast<std::size_t>(index)] = listed[place];
  }
  return names;
}

bool NexusGroup::applyScaling(const Dataset& dataset, Unpacking& unpacking) const {
  const bool signal = isSignal(dataset);
  const bool isData = signal || lowerCase(attributes_.text({"NX_class"})) == "nxdata";
  const auto stated = [&](const char* term) -> std::optional<double> {
    std::string path = dataset.path + "_" + term;
    if (signal && !file_.has(path)) path = besidePath(dataset.path, term);
    // Elsewhere, an offset alone is a position or a date.
    if (!isData || path == dataset.path || !file_.has(path))
      return signal || dataset.attributes.has("scaling_factor") ? dataset.attributes.real({term})
                                                                : std::nullopt;
    const Dataset field(file_, path);
    const std::optional<DType> type = field.elements.size() == 1 ? field.elements[0].type : std::nullopt;
    if (!type || isComplex(*type) || elementCount(field.stored(0).shape) != 1)
      throw FileError(
          settledBy("unpack"),
          "{} is not one real number, so it cannot be applied; unpack=False gives the stored values", path);
    return valuesOf(field.array(field.stored(0)))[0];
  };
  const auto scale = stated("scaling_factor");
  const auto shift = stated("offset");
  unpacking.scale = scale.value_or(1);
  unpacking.shift = shift.value_or(0);
  return unpacking.scale != 1 || unpacking.shift != 0;
}

std::string defaultPath(const File& file) {
  std::string path;
  for (int depth = 0; depth < deepestNesting && file.has(path.empty() ? "." : path); ++depth) {
    const Handle object = file.open(path.empty() ? "." : path);
    const std::string next =
        H5Iget_type(object) == H5I_GROUP ? Attributes(object).text({"signal", "default"}) : "";
    if (next.empty()) break;
    path = nestedKey(path, next);
  }
  return path;
}

}  // namespace td::hdf5
