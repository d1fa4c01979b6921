#pragma once

#include <vector>

#include "engine/io/packed_source.h"

namespace td {

struct ZipMember {
  std::string name;
  std::int64_t size;
  bool compressed;
  /// Going back in a compressed member starts it again. Reading all of it in order tests its checksum.
  ByteReader read;
  std::uint32_t checksum;
};

/// The members of a zip file, which stays open while any of them is kept. Throws FileError, naming its
/// `kind`.
std::vector<ZipMember> zipMembers(const std::filesystem::path& path, const char* kind = "zip file");

}  // namespace td
