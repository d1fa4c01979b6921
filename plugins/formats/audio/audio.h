#pragma once

#include <sndfile.h>

#include "engine/io/file_format.h"
#include "engine/io/input_file.h"

namespace td {

struct SoundCloser {
  void operator()(SNDFILE* sound) const { sf_close(sound); }
};
using Sound = std::unique_ptr<SNDFILE, SoundCloser>;

/// Time × channel, or time alone for one channel.
Description recordingOf(DType type, std::int64_t frames, double rate, std::int64_t channels);

/// Where the samples of a WAV file begin, if they go on beyond the size that it states.
std::optional<std::int64_t> startOfUnfinishedSamples(const InputFile& file);

/// These two scale to ±1.
std::vector<FileEntry> readMpeg(const std::filesystem::path& path, const Arguments& options,
                                const Progress& progress);
std::vector<FileEntry> readAudio(const std::filesystem::path& path, const Arguments& options,
                                 const Progress& progress);
void writeAudio(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
                const Progress& progress);
FileFormat::Append recordAudio(const std::filesystem::path& path, const Description& data);

}  // namespace td
