#include <algorithm>

#include "plugins/formats/hdf5/dataset_source.h"
#include "plugins/formats/hdf5/hdf5_format.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td::hdf5 {
namespace {

FileEntry entryFor(const std::shared_ptr<const RemoteFile>& file, const Listed& listed) {
  if (!listed.problem.empty()) return unreadableEntry(listed.key, validText(listed.problem), listed.remedy);
  return entryOrProblem(listed.key, [&] {
    const Array stored = datasetArray(file, listed.stored);
    FileEntry entry{listed.key, Tensor(listed.unpacking ? unpacked(stored, *listed.unpacking) : stored,
                                       listed.description)};
    for (const std::string& warning : listed.warnings)
      entry.warnings.push_back({Code::leftOut, validText(warning)});
    restoreDescription(entry, listed.savedDescription);
    return entry;
  });
}

}  // namespace

std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& options,
                            const Progress& progress) {
  const auto file = std::make_shared<const RemoteFile>(path, options);
  const std::string opening = file->input->read(0, std::min<std::int64_t>(file->input->size(), 4));
  if (opening.starts_with("CDF")) throw FileError("it is netCDF-3, which is not HDF5");
  if (opening == "\x0e\x03\x13\x01") throw FileError("it is HDF4; h4toh5 turns it into HDF5");
  std::vector<FileEntry> entries;
  for (const Listed& listed : file->entries(progress))
    entries.emplace_back(entryFor(file, listed)).auxiliary = listed.auxiliary;
  return entries;
}

std::vector<std::filesystem::path> linkedFiles(const std::filesystem::path& path, const Arguments& options) {
  if (lookUp(options, "follow_links") != true) return {};
  const std::vector<std::string> names = RemoteFile(path, {{"follow_links", true}}).linkedFiles();
  return {names.begin(), names.end()};
}

}  // namespace td::hdf5
