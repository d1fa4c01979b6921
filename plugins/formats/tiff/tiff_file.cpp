#include "plugins/formats/tiff/tiff_file.h"

#include <array>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/memory.h"

namespace td::tiff {

TiffFile::TiffFile(const std::filesystem::path& path, const char* mode) : writing_(mode[0] == 'w') {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  const TIFFErrorHandlerExtR keep = [](TIFF*, void* kept, const char*, const char* pattern, va_list values) {
    std::array<char, 256> message{};
    std::vsnprintf(message.data(), message.size(), pattern, values);
    if (kept && static_cast<std::string*>(kept)->empty()) *static_cast<std::string*>(kept) = message.data();
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, &error);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep, nullptr);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), memoryLimit());
  tiff_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
  require(tiff_ != nullptr);
}

void TiffFile::require(bool succeeded) {
  const std::string reason = std::exchange(error, {});
  if (!succeeded)
    throw FileError("{}; libtiff says: {}",
                    writing_ ? "cannot write" : "it is cut off, damaged or no TIFF file", reason);
}

}  // namespace td::tiff
