#pragma once

#include "plugins/formats/hdf5/common/library.h"

namespace td::hdf5 {

/// An open file, with the rule for links that leave it.
class File {
 public:
  File(const InputFile& input, const std::filesystem::path& path, bool followsLinks);

  /// Any group or dataset, by its path from the root.
  Handle open(const std::string& path) const;
  /// Also false for a link that leads nowhere.
  bool has(const std::string& path) const;
  /// Whether an object lies in this file, and not in one that it links to.
  bool holds(hid_t object) const;

  const std::int64_t size;
  const bool followsLinks;
  const Handle access;  ///< For links and datasets.
  const Handle root;
};

inline constexpr const char* askToFollow = "follow_links=True allows that";

std::filesystem::path fileNameOf(hid_t object);
/// The root's path is ".".
std::string groupOf(const std::string& path);
std::string nameOf(const std::string& path);
/// The path of `name` in the group that holds `path`.
std::string besidePath(const std::string& path, const std::string& name);

struct Link {
  std::string name;
  H5L_type_t type;
  haddr_t address;  ///< Of a hard link's object.
};
/// In the order of their names.
std::vector<Link> linksIn(hid_t group);
/// Also those in its groups, as far as they can be read.
std::vector<Link> linksBeneath(hid_t group);

}  // namespace td::hdf5
