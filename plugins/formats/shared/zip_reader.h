#pragma once

#include <vector>

#include "plugins/formats/shared/packed_source.h"

namespace td {

struct ZipMember {
  std::string name;
  std::int64_t size;
  bool compressed;
  /// Going back in a compressed member starts it again. Reading all of it in order tests its checksum.
  ByteReader read;
};

/// The members of a zip file, which stays open while any of them is kept. Throws FileError.
std::vector<ZipMember> zipMembers(const std::filesystem::path& path);

}  // namespace td
