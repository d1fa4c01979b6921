#include "plugins/formats/hdf5/conventions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/tensor/host_copy.h"
#include "plugins/formats/hdf5/attributes.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td::hdf5 {
namespace {

constexpr auto npos = std::string::npos;

std::string groupOf(const std::string& path) {
  return path.find('/') == npos ? "." : path.substr(0, path.rfind('/'));
}

std::string nameOf(const std::string& path) {
  return validText(path.substr(path.rfind('/') + 1));
}

/// "days since 1970-01-01" is in days.
Unit unitOf(hid_t object) {
  const std::string text = textAttribute(object, {"units", "unit", "Units", "Unit", "Yunits"});
  return Unit(text == "_None_" || text == "<undefined>" ? "" : text.substr(0, text.find(" since ")));
}

void setEven(Axis& axis, std::optional<double> start, std::optional<double> step) {
  if (!step || !std::isnormal(*step) || !std::isfinite(start.value_or(0))) return;
  axis.base = start.value_or(0);
  axis.spacing = *step;
}

/// Attributes that state a spacing, as LIGO, GWpy, Fiji and many loggers write them.
void applySpacing(Description& description, hid_t dataset) {
  if (const auto sizes = realsAttribute(dataset, "element_size_um");
      sizes.size() == description.axes.size()) {
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      setEven(description.axes[index], 0, sizes[index]);
      description.axes[index].unit = Unit("µm");
    }
  }
  if (description.rank() == 0) return;
  const auto step = realAttribute(dataset, {"Xspacing", "dx"});
  const auto rate =
      realAttribute(dataset, {"sample_rate", "sampling_rate", "samplerate", "sampling_frequency", "fs"});
  Axis& axis = step ? description.axes[0] : *std::ranges::max_element(description.axes, {}, &Axis::size);
  if (step) {
    setEven(axis, realAttribute(dataset, {"Xstart", "x0"}), step);
    axis.unit = Unit(textAttribute(dataset, {"Xunits", "xunit"}));
    axis.name = axis.isTime() ? "time" : textAttribute(dataset, {"Xlabel"});
  } else if (rate && std::isnormal(*rate) && *rate > 0) {
    setEven(axis, 0, 1 / *rate);
    axis.unit = Unit("s");
    axis.name = "time";
  }
}

/// For each axis, the scales attached to it. Read here, since H5DS trusts the attribute to have that length.
std::vector<std::vector<hobj_ref_t>> attachedScales(hid_t dataset, std::int64_t rank) {
  if (H5Aexists(dataset, "DIMENSION_LIST") <= 0) return {};
  const Handle attribute(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
  if (shapeOfSpace(Handle(H5Aget_space(attribute))) != Shape{rank}) return {};
  std::vector<hvl_t> lists(rank);
  checked(H5Aread(attribute, Handle(H5Tvlen_create(H5T_STD_REF_OBJ)), lists.data()));
  std::vector<std::vector<hobj_ref_t>> scales;
  for (const hvl_t& list : lists) {
    scales.emplace_back(static_cast<hobj_ref_t*>(list.p), static_cast<hobj_ref_t*>(list.p) + list.len);
    H5free_memory(list.p);
  }
  return scales;
}

std::vector<std::string> nexusAxisNames(hid_t group, hid_t dataset, bool isSignal) {
  std::vector<std::string> names = textsAttribute(dataset, "axes");
  if (names.empty() && isSignal) names = textsAttribute(group, "axes");
  if (names.size() != 1) return names;
  const std::string joined = std::exchange(names, {})[0];
  for (std::size_t start = 0; (start = joined.find_first_not_of(":,[] ", start)) != npos;
       start += names.back().size())
    names.push_back(joined.substr(start, joined.find_first_of(":,]", start) - start));
  return names;
}

/// A long scale is taken as even if its start and its end agree on that, so that opening need not read it.
std::optional<Axis> longEvenAxis(const Array& coordinates) {
  constexpr std::int64_t longestRead = 1 << 22;
  constexpr std::int64_t probes = 16;
  const std::int64_t size = coordinates.size();
  if (size <= longestRead) return std::nullopt;
  const std::int64_t stride = (size - 1) / probes;
  const Axis spread = Axis::withCoordinates("", valuesOf(coordinates.sliced(0, 0, probes + 1, stride)), {});
  if (!spread.isEven()) return std::nullopt;
  const Axis axis{.size = size, .base = spread.base, .spacing = spread.spacing / static_cast<double>(stride)};
  const double last = valuesOf(coordinates.sliced(0, size - 1, 1))[0];
  return std::abs(last - axis.coordinate(size - 1)) < 1e-3 * std::abs(axis.spacing) ? std::optional(axis)
                                                                                    : std::nullopt;
}

}  // namespace

Axis Conventions::readScale(hid_t scale, const std::string& path, std::int64_t size) const {
  requireReadable(*file_, scale);
  if (isBareDimension(scale)) return {.size = size};
  const Shape shape = shapeOfSpace(Handle(H5Dget_space(scale)));
  if (shape != Shape{size} && shape != Shape{size + 1})
    throw FileError("{} has the shape {}, for an axis of {}", path, shapeText(shape), size);
  const std::vector<Element> elements = elementsOf(scale);
  if (elements.size() != 1) throw FileError("{} holds records", path);
  const Element& element = elements[0];
  if (element.isText && shape[0] == size && element.field.empty())
    return Axis::withLabels("", textsOfDataset(scale));
  if (!element.type || isComplex(*element.type)) throw FileError("{} holds no real numbers", path);

  const Array coordinates = datasetArray(file_, path, scale, element, unpackingOf(scale, element, {}));
  std::optional<Axis> axis = shape[0] == size ? longEvenAxis(coordinates) : std::nullopt;
  if (!axis) {
    std::vector<double> values = valuesOf(packedCopy(coordinates, DType::float64, progress_.quiet()));
    // One more than there are samples: the edges of bins.
    for (std::int64_t index = 0; shape[0] > size && index < size; ++index)
      values[index] = std::midpoint(values[index], values[index + 1]);
    values.resize(size);
    axis = Axis::withCoordinates("", std::move(values), {});
  }
  axis->unit = unitOf(scale);
  return *axis;
}

Axis Conventions::axisFromScale(hid_t scale, const std::string& path, std::int64_t size) {
  auto known = scales_.find({path, size});
  if (known == scales_.end())
    known = scales_.emplace(std::pair(path, size), readScale(scale, path, size)).first;
  Axis axis = known->second;
  axis.name = nameOf(path);
  return axis;
}

void Conventions::applyDimensionScales(Description& description, hid_t dataset, const Attempt& attempt) {
  // The paths of scales in a linked file mean nothing in this one.
  if (fileNameOf(dataset) != fileNameOf(file_->root)) {
    if (H5Aexists(dataset, "DIMENSION_LIST") > 0)
      throw FileError("its scales are in {}; open that file for them", fileNameOf(dataset).string());
    return;
  }
  const auto scales = attachedScales(dataset, description.rank());
  for (std::size_t index = 0; index < scales.size(); ++index) {
    if (scales[index].empty()) continue;
    attempt([&] {
      const Handle scale(H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, scales[index].data()));
      // Finding the path of a reference searches the file, so it is done once.
      std::string& path = pathsOfScales_[scales[index][0]];
      std::array<char, 4096> found{};
      if (path.empty() && checked(H5Iget_name(scale, found.data(), found.size() - 1)) > 0)
        path = found.data();
      Axis& axis = description.axes[index];
      axis.name = nameOf(path);
      axis = axisFromScale(scale, path, axis.size);
      if (const std::string name = textAttribute(scale, {"NAME"}); !name.empty() && !isBareDimension(scale))
        axis.name = name;
    });
  }
  const auto labels = textsAttribute(dataset, "DIMENSION_LABELS");
  for (std::size_t index = 0; index < std::min(labels.size(), description.axes.size()); ++index) {
    if (!labels[index].empty()) description.axes[index].name = labels[index];
  }
}

void Conventions::applyNexus(Description& description, const std::string& path, hid_t dataset,
                             const Attempt& attempt) {
  const Handle group = file_->open(file_->root, groupOf(path));
  const std::vector<std::string> names = nexusAxisNames(group, dataset, isSignal(path, dataset));
  for (std::size_t place = 0; place < names.size(); ++place) {
    const double index =
        realAttribute(group, {(names[place] + "_indices").c_str()}).value_or(static_cast<double>(place));
    if (names[place] == "." || !(index >= 0 && index < description.rank())) continue;
    Axis& axis = description.axes[static_cast<std::size_t>(index)];
    axis.name = names[place];
    const std::string scale = groupOf(path) + "/" + names[place];
    if (file_->has(file_->root, scale))
      attempt([&] { axis = axisFromScale(file_->open(file_->root, scale), scale, axis.size); });
  }
}

void Conventions::applyHyperSpy(Description& description, const std::string& path) {
  for (int index = 0; index < description.rank(); ++index) {
    const std::string place = fmt::format("{}/axis-{}", groupOf(path), index);
    if (!file_->has(file_->root, place)) continue;
    const Handle group = file_->open(file_->root, place);
    Axis& axis = description.axes[index];
    setEven(axis, realAttribute(group, {"offset"}), realAttribute(group, {"scale"}));
    if (auto values = realsAttribute(group, "axis"); std::ssize(values) == axis.size)
      axis = Axis::withCoordinates("", std::move(values), {});
    if (file_->has(group, "axis"))
      axis = axisFromScale(file_->open(group, "axis"), place + "/axis", axis.size);
    const std::string name = textAttribute(group, {"name"});
    axis.name = name == "_None_" || name == "<undefined>" ? "" : name;
    axis.unit = unitOf(group);
  }
}

void Conventions::describe(FileEntry& entry, const std::string& path, hid_t dataset) {
  Description description = entry.tensor.description();
  // The values are worth having even where their axes are damaged.
  const Attempt attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      entry.warnings.push_back(fmt::format("an axis has no coordinates: {}", error.what()));
    }
  };
  description.unit = unitOf(dataset);
  if (const auto missing = realAttribute(dataset, {"_FillValue", "missing_value"});
      missing && fractionalType(description.type) != description.type)
    description.attributes["missing_value"] = *missing;
  attempt([&] { applySpacing(description, dataset); });
  attempt([&] { applyDimensionScales(description, dataset, attempt); });
  attempt([&] { applyNexus(description, path, dataset, attempt); });
  if (nameOf(path) == "data") attempt([&] { applyHyperSpy(description, path); });
  Description named = description;
  for (Axis& axis : named.axes) axis.name.clear();
  for (int index = 0; index < named.rank(); ++index)
    named.axes[index].name = named.unusedAxisName(description.axes[index].name);
  entry.tensor = Tensor(entry.tensor.array(), named);
  restoreDescription(entry, textAttribute(dataset, {descriptionAttribute}));
}

std::string Conventions::defaultPath() const {
  std::string path;
  for (int depth = 0; depth < deepestNesting && file_->has(file_->root, path.empty() ? "." : path); ++depth) {
    const Handle object = file_->open(file_->root, path.empty() ? "." : path);
    const std::string next =
        H5Iget_type(object) == H5I_GROUP ? textAttribute(object, {"signal", "default"}) : "";
    if (next.empty()) break;
    path = nestedKey(path, next);
  }
  return path;
}

bool Conventions::isSignal(const std::string& path, hid_t dataset) const {
  const Handle group = file_->open(file_->root, groupOf(path));
  return textAttribute(group, {"signal"}) == nameOf(path) ||
         (realAttribute(dataset, {"signal"}) == 1 && textAttribute(group, {"NX_class"}) == "NXdata") ||
         (nameOf(path) == "data" && file_->has(group, "axis-0"));
}

bool isBareDimension(hid_t dataset) {
  return textAttribute(dataset, {"NAME"}).starts_with("This is a netCDF dimension but not a netCDF variable");
}

bool isAttachedScale(hid_t dataset) {
  return H5Aexists(dataset, "REFERENCE_LIST") > 0;
}

std::optional<Unpacking> unpackingOf(hid_t dataset, const Element& element, const Value& unpack) {
  if (unpack == false || !element.type || !element.field.empty() || isComplex(*element.type) ||
      element.type == DType::boolean)
    return std::nullopt;
  const auto scale = realAttribute(dataset, {"scale_factor"});
  const auto offset = realAttribute(dataset, {"add_offset"});
  Unpacking unpacking{scale.value_or(1), offset.value_or(0), realsAttribute(dataset, "_FillValue"),
                      element.type == DType::float32 ? DType::float32 : DType::float64};
  std::ranges::copy(realsAttribute(dataset, "missing_value"), std::back_inserter(unpacking.missing));
  std::erase_if(unpacking.missing, [](double value) { return std::isnan(value); });
  if (element.type == DType::float32) {  // The attribute may be wider than the values.
    for (double& value : unpacking.missing) value = static_cast<float>(value);
  }
  const bool marksGaps = !unpacking.missing.empty() && (kindOf(*element.type) == 'f' || unpack == true);
  return scale || offset || marksGaps ? std::optional(unpacking) : std::nullopt;
}

}  // namespace td::hdf5
