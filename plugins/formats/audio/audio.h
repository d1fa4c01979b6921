#pragma once

#include <sndfile.h>

#include "engine/io/file_format.h"

namespace td {

struct SoundCloser {
  void operator()(SNDFILE* sound) const { sf_close(sound); }
};
using Sound = std::unique_ptr<SNDFILE, SoundCloser>;

/// Time × channel, or time alone for one channel, scaled to ±1.
std::vector<FileEntry> readAudio(const std::filesystem::path& path, const Arguments& options,
                                 const Progress& progress);
void writeAudio(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
                const Progress& progress);

}  // namespace td
