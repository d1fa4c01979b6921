#pragma once

#include <functional>
#include <set>

#include "plugins/formats/hdf5/helper/scale.h"

namespace td::hdf5 {

/// What the conventions of netCDF, NeXus, HyperSpy and others say about the datasets of one file.
class Conventions {
 public:
  Conventions(const File& file, const Value::Map& options);

  /// With its values' packing, its axes and its unit, but without a key.
  Listed describe(const Dataset& dataset, std::size_t element);

  /// Whether it is the signal of a NeXus group or the data of a HyperSpy experiment.
  bool isSignal(const Dataset& dataset);
  /// Whether one of those described so far has its coordinates, bounds or grid there.
  bool serves(const std::string& path) const { return servants_.contains(path); }

 private:
  NexusGroup& groupAround(const std::string& path);
  std::string pathAt(haddr_t address);
  /// Gives an axis the coordinates in the dataset at `path`, or the entry a warning. The name stays.
  void applyScale(Listed& entry, std::size_t axis, const std::string& path);
  void applyDimensionScales(Listed& entry, const Dataset& dataset);
  void applyCoordinates(Listed& entry, const Dataset& dataset);
  void applyNexus(Listed& entry, const Dataset& dataset);
  void applyHyperSpy(Listed& entry, const Dataset& dataset);

  const File& file_;
  const Value::Map& options_;
  bool isNetCdf_;
  std::map<std::string, NexusGroup> groups_;
  std::map<std::tuple<std::string, std::int64_t, bool>, Scale> scales_;  ///< Many datasets share a few.
  std::map<haddr_t, std::string> paths_;
  std::set<std::string> servants_;
  std::size_t axisWithOrigin_ = 0;  ///< In the dataset that is being described.
};

/// Whether it is only a netCDF dimension, with no values.
bool isBareDimension(const Attributes& attributes);

}  // namespace td::hdf5
