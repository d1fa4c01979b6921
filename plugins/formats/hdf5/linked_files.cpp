#include <algorithm>
#include <array>
#include <climits>

#include "plugins/formats/hdf5/hdf5_format.h"
#include "plugins/formats/hdf5/library.h"

namespace td::hdf5 {
namespace {

namespace fs = std::filesystem;

/// The other files that a dataset's values are kept in, as it names them.
std::vector<fs::path> storesOf(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  std::vector<fs::path> names;
  std::array<char, PATH_MAX> name{};
  std::size_t sources = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) checked(H5Pget_virtual_count(creation, &sources));
  for (std::size_t index = 0; index < sources; ++index) {
    checked(H5Pget_virtual_filename(creation, index, name.data(), name.size() - 1));
    names.emplace_back(name.data());
  }
  for (int index = 0; index < H5Pget_external_count(creation); ++index) {
    checked(H5Pget_external(creation, index, name.size() - 1, name.data(), nullptr, nullptr));
    names.emplace_back(name.data());
  }
  return names;
}

}  // namespace

std::vector<fs::path> linkedFiles(const fs::path& path, const Arguments& options) {
  if (lookUp(options, "follow_links") != true) return {};
  std::vector<fs::path> found{fs::absolute(path)};
  std::vector<fs::path> stores;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const File file(found[next], true);
    std::vector<std::string> names;
    const H5L_iterate_t add = [](hid_t, const char* name, const H5L_info_t*, void* all) -> herr_t {
      static_cast<std::vector<std::string>*>(all)->emplace_back(name);
      return 0;
    };
    checked(H5Lvisit(file.root, H5_INDEX_NAME, H5_ITER_NATIVE, add, &names));
    for (const std::string& name : names) {
      if (!file.has(file.root, name)) continue;
      const Handle object = file.open(file.root, name);
      const fs::path home = fs::weakly_canonical(fileNameOf(object));
      if (std::ranges::count(found, home) == 0) found.push_back(home);
      if (H5Iget_type(object) != H5I_DATASET) continue;
      // The library looks for a relative name beside the file, or in the working folder.
      for (const fs::path& store : storesOf(object))
        stores.insert(stores.end(), {home.parent_path() / store, store});
    }
  }
  found.insert(found.end(), stores.begin(), stores.end());
  return found;
}

}  // namespace td::hdf5
