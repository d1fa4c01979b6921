#pragma once

// What a .sigmf-meta file says.

#include "plugins/formats/samples/samples.h"

namespace td::samples {

inline constexpr const char* metaExtension = ".sigmf-meta";
inline constexpr const char* dataExtension = ".sigmf-data";

struct Moment {
  std::int64_t seconds;  ///< Since 1970.
  double fraction;
  double resolution;  ///< What its last digit is worth.
};

struct Capture {
  std::int64_t firstSample = 0;
  std::int64_t headerBytes = 0;
  std::optional<double> frequency = {};
  std::optional<double> globalIndex = {};  ///< Of its first sample, among all that the receiver took.
  std::optional<Moment> moment = {};
};

struct Annotation {
  std::int64_t firstSample;
  std::optional<std::int64_t> samples;  ///< Without it, it lasts to the end of its capture.
  Value::Map fields;                    ///< As `attrs["annotations"]` has them, but for start and stop.
};

struct Metadata {
  std::filesystem::path data;
  SampleType type;
  std::int64_t channels;
  std::int64_t trailingBytes;
  std::optional<double> rate;
  std::vector<Capture> captures;
  std::vector<Annotation> annotations;
  std::string description;
};

Metadata readMetadata(const std::filesystem::path& path);

/// For samples of `type` that lie along the first axis.
std::string metadataText(Description description, DType type);

}  // namespace td::samples
