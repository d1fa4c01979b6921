#pragma once

#include <map>

#include "engine/io/file_format.h"
#include "plugins/formats/hdf5/dataset.h"

namespace td::hdf5 {

/// What the conventions of netCDF, NeXus, HyperSpy and others say about the datasets of one file.
class Conventions {
 public:
  Conventions(std::shared_ptr<const File> file, const Progress& progress)
      : file_(std::move(file)), progress_(progress) {}

  /// Gives `entry` the axes and unit of the dataset at `path`.
  void describe(FileEntry& entry, const std::string& path, hid_t dataset);

  /// The path that NeXus's `default` attributes lead to, if they do.
  std::string defaultPath() const;
  /// Whether it is the signal of a NeXus group or the data of a HyperSpy experiment.
  bool isSignal(const std::string& path, hid_t dataset) const;

 private:
  /// Runs a step, and turns its failure into a warning.
  using Attempt = std::function<void(const std::function<void()>&)>;

  Axis axisFromScale(hid_t scale, const std::string& path, std::int64_t size);
  Axis readScale(hid_t scale, const std::string& path, std::int64_t size) const;
  void applyDimensionScales(Description& description, hid_t dataset, const Attempt& attempt);
  void applyNexus(Description& description, const std::string& path, hid_t dataset, const Attempt& attempt);
  void applyHyperSpy(Description& description, const std::string& path);

  std::shared_ptr<const File> file_;
  Progress progress_;
  std::map<std::pair<std::string, std::int64_t>, Axis> scales_;  ///< Many datasets share a few.
  std::map<hobj_ref_t, std::string> pathsOfScales_;
};

/// Whether it is only a netCDF dimension, with no values.
bool isBareDimension(hid_t dataset);
/// Whether it is the dimension scale of another dataset.
bool isAttachedScale(hid_t dataset);

/// `unpack` is the option: by default, whole numbers that only mark their gaps stay whole.
std::optional<Unpacking> unpackingOf(hid_t dataset, const Element& element, const Value& unpack);

}  // namespace td::hdf5
