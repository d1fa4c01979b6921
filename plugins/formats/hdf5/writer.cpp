#include <hdf5_hl.h>

#include <algorithm>
#include <mutex>

#include "plugins/formats/hdf5/common/driver.h"
#include "plugins/formats/hdf5/hdf5_format.h"
#include "plugins/formats/shared/entries.h"

namespace td::hdf5 {
namespace {

void requireNoFailure() {
  if (const std::string reason = takeFailure(); !reason.empty()) throw FileError("{}", reason);
}

/// UTF-8 of any length.
Handle textType() {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void writeAttribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Handle attribute(H5Acreate2(object, name, type, spaceOf({}), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, value));
}

void writeAttribute(hid_t object, const char* name, const std::string& text) {
  const char* pointer = text.c_str();
  if (!text.empty()) writeAttribute(object, name, textType(), static_cast<const void*>(&pointer));
}

void writeAttribute(hid_t object, const char* name, double value) {
  writeAttribute(object, name, H5T_NATIVE_DOUBLE, &value);
}

Handle created(hid_t file, const std::string& name, hid_t type, const Shape& shape) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(links, 1));
  return H5Dcreate2(file, name.c_str(), type, spaceOf(shape), links, H5P_DEFAULT, H5P_DEFAULT);
}

Handle writtenScale(hid_t file, const std::string& name, const Axis& axis) {
  const Handle type = axis.isCalibrated() ? typeFor(DType::float64) : textType();
  Handle scale = created(file, name, type, {axis.size});
  if (axis.isCalibrated()) {
    checked(H5Dwrite(scale, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, axis.coordinates().data()));
  } else {
    std::vector<const char*> labels(axis.size);
    std::ranges::transform(*axis.labels, labels.begin(),
                           [](const std::string& label) { return label.c_str(); });
    checked(H5Dwrite(scale, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(labels.data())));
  }
  writeAttribute(scale, "units", axis.unit.text());
  return scale;
}

void writeAxes(hid_t file, const std::string& group, hid_t dataset, const Description& description) {
  static std::mutex mutex;  // The library's lock does not cover its high-level part.
  const std::scoped_lock lock(mutex);
  for (int index = 0; index < description.rank(); ++index) {
    const Axis& axis = description.axes[index];
    if (!axis.name.empty()) checked(H5DSset_label(dataset, index, axis.name.c_str()));
    // The scale of a long recording would be larger than its samples.
    constexpr std::int64_t longestEvenScale = 1 << 22;
    if (axis.size > longestEvenScale && !axis.uneven && !axis.labels) {
      if (index > 0 || !axis.isEven()) continue;
      writeAttribute(dataset, "Xstart", axis.coordinate(0));
      writeAttribute(dataset, "Xspacing", axis.spacing);
      writeAttribute(dataset, "Xunits", axis.unit.text());
    } else if (axis.size > 0 && (axis.labels || axis.isCalibrated())) {
      const bool usable = !axis.name.empty() && axis.name != "data" && !axis.name.starts_with("axis_") &&
                          axis.name.find_first_of("/.") == std::string::npos;
      const Handle scale =
          writtenScale(file, group + (usable ? axis.name : fmt::format("axis_{}", index)), axis);
      checked(H5DSset_scale(scale, axis.name.empty() ? nullptr : axis.name.c_str()));
      checked(H5DSattach_scale(dataset, scale, index));
    }
  }
}

void writeDataset(hid_t file, const std::string& key, const Tensor& tensor, const Progress& progress) {
  const Description& description = tensor.description();
  const Handle type = typeFor(description.type);
  const Handle dataset = created(file, key, type, tensor.shape());
  // Those of several arrays have scales of the same names.
  writeAxes(file, key == "data" ? "" : "axes/" + key + "/", dataset, description);
  writeAttribute(dataset, "units", description.unit.text());
  writeAttribute(dataset, descriptionAttribute, descriptionText(description));
  requireNoFailure();
  std::int64_t written = 0;
  forEachBlock(tensor.array(), description.type, progress, [&](const Array& block) {
    const std::byte* next = block.data();
    for (const Box& box : boxesOfRange(tensor.shape(), written, block.size())) {
      checked(H5Dwrite(dataset, type, spaceOf(box.count), selection(dataset, box), H5P_DEFAULT, next));
      next += byteCount(box.count, description.type);
    }
    written += block.size();
    requireNoFailure();
  });
}

}  // namespace

void write(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
           const Progress& progress) {
  if (extension != ".h5" && extension != ".hdf5" && extension != ".hdf")
    throw UnsupportedError("{} files can only be read; save as .h5", extension);
  writeSeveral(path, {{"data", tensor}}, progress);
}

void writeSeveral(const std::filesystem::path& path, const NamedTensors& tensors, const Progress& progress) {
  silenceThisThread();
  {
    const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, driverList()));
    for (const auto& [key, tensor] : tensors) writeDataset(file, key, tensor, progress);
  }
  requireNoFailure();  // Closing writes too.
}

}  // namespace td::hdf5
