#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// What a file was like when it was read. A folder counts as all the files in it.
struct Fingerprint {
  std::filesystem::path path;
  std::int64_t size = 0;
  std::int64_t modified = 0;  ///< Nanoseconds since 1970.
  std::string digest = {};    ///< SHA-256 of a small file, and of evenly spread blocks of a large one.

  /// Throws FileError.
  static Fingerprint of(const std::filesystem::path& path);

  /// Only `size` and `modified`, for which it reads none of the file. Nothing, if the file is away.
  static std::optional<Fingerprint> stampOf(const std::filesystem::path& path);

  /// Whether the file is there, and has been written since.
  bool isOutdated() const;
};

/// The SHA-256 of a whole file, and of an array's elements in row-major order.
std::string digestOf(const std::filesystem::path& path, const Progress& progress);
std::string digestOf(const Array& array, const Progress& progress);

/// A warning if the files that are `found` differ from those that were `saved`, or nothing.
std::string changeBetween(const std::vector<Fingerprint>& saved, const std::vector<Fingerprint>& found);

}  // namespace td
