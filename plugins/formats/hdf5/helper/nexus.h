#pragma once

#include "plugins/formats/hdf5/helper/dataset.h"

namespace td::hdf5 {

/// What NeXus says about the fields of one group.
class NexusGroup {
 public:
  NexusGroup(const File& file, const std::string& path);

  /// Whether it is the group's main array.
  bool isSignal(const Dataset& dataset) const;
  /// The field that gives each axis its coordinates, or an empty name.
  std::vector<std::string> axisNames(const Dataset& dataset, const Shape& shape);
  /// Sets the shift and scale that are stated for it, and tells whether any is.
  bool applyScaling(const Dataset& dataset, Unpacking& unpacking) const;

 private:
  /// A field that gives the number of its axis, as the oldest files do.
  struct Numbered {
    std::string name;
    double axis;
    double choice;
    std::int64_t size;
  };

  bool hasShapeOfSignal(const Dataset& dataset) const;
  std::vector<std::string> numberedAxes(const Shape& shape);

  const File& file_;
  std::string path_;
  Handle group_;
  Attributes attributes_;
  std::optional<std::vector<Numbered>> numbered_;
};

/// The path that NeXus's `default` attributes lead to, if they do.
std::string defaultPath(const File& file);

}  // namespace td::hdf5
