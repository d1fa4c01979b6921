#include "plugins/formats/hdf5/helper/storage.h"

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <set>

#include "engine/base/memory.h"
#include "plugins/formats/shared/limits.h"

namespace td::hdf5 {
namespace {

namespace fs = std::filesystem;

void requireFilters(hid_t creation) {
  // From the HDF Group's register, for a file that does not name its filter.
  static const std::map<H5Z_filter_t, std::string> known{{307, "bzip2"}, {32001, "Blosc"},
                                                         {32004, "LZ4"}, {32008, "bitshuffle"},
                                                         {32013, "ZFP"}, {32015, "Zstandard"}};
  for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = checked(
        H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    throw FileError(
        "it needs the HDF5 filter {} ({}), which is not installed; set HDF5_PLUGIN_PATH to its folder, or "
        "save with gzip",
        filter, known.contains(filter) ? known.at(filter) : (name[0] != 0 ? name.data() : "unnamed"));
  }
}

/// A place that holds some of a dataset's values: a dataset in a file, or a file of plain bytes.
struct Store {
  std::string file;
  std::string dataset;
  bool isPattern = false;  ///< It stands for as many numbered sources as there are.

  auto operator<=>(const Store&) const = default;
};

/// In the names of sources, %b is a number and %% a per cent sign.
std::string withoutEscapes(std::string name, bool& isPattern) {
  for (std::size_t place = 0; (place = name.find('%', place)) != std::string::npos; ++place) {
    isPattern |= name[place + 1] == 'b';
    if (name[place + 1] == '%') name.erase(place, 1);
  }
  return name;
}

std::set<Store> storesOf(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  std::set<Store> stores;
  std::array<char, PATH_MAX> name{};
  std::size_t sources = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) checked(H5Pget_virtual_count(creation, &sources));
  for (std::size_t index = 0; index < sources; ++index) {
    Store store;
    checked(H5Pget_virtual_filename(creation, index, name.data(), name.size() - 1));
    store.file = withoutEscapes(name.data(), store.isPattern);
    checked(H5Pget_virtual_dsetname(creation, index, name.data(), name.size() - 1));
    store.dataset = withoutEscapes(name.data(), store.isPattern);
    stores.insert(std::move(store));
  }
  for (int index = 0; index < H5Pget_external_count(creation); ++index) {
    checked(H5Pget_external(creation, index, name.size() - 1, name.data(), nullptr, nullptr));
    stores.insert({name.data(), ""});
  }
  return stores;
}

/// Where the library looks for it, in order.
std::vector<fs::path> placesOf(const Store& store, const fs::path& home) {
  const fs::path name = store.file;
  if (name == ".") return {home};
  if (store.dataset.empty()) return {home.parent_path() / name};
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  std::error_code error;
  return {home.parent_path() / name, home.parent_path() / relative, fs::absolute(relative, error),
          fs::weakly_canonical(home, error).parent_path() / relative};
}

std::int64_t chunkBytesOf(hid_t dataset, const Shape& chunk) {
  return elementCount(
      {elementCount(chunk), static_cast<std::int64_t>(H5Tget_size(Handle(H5Dget_type(dataset))))});
}

/// Adds what a dataset needs to `stored`. The library would fill the place of a missing source in silence.
void addStorage(const File& file, hid_t dataset, Stored& stored, int depth) {
  if (depth > deepestNesting) throw FileError("its sources nest more than {} deep", deepestNesting);
  const Handle creation(H5Dget_create_plist(dataset));
  requireFilters(creation);
  if (const Shape chunk = chunkOf(dataset); !chunk.empty()) {
    const std::int64_t bytes = chunkBytesOf(dataset, chunk);
    if (bytes == 0) throw FileError("its chunks are empty, so it is damaged");
    withContext("one chunk", [&] { requireWithinMemoryLimit(static_cast<double>(bytes)); });
    constexpr std::int64_t largestPlainChunk = 16 << 20;  // Of a larger one, only what is wanted is read.
    if (H5Pget_nfilters(creation) > 0 || bytes <= largestPlainChunk) stored.chunk = chunk;
  }
  const fs::path home = fileNameOf(dataset);
  if (!file.holds(dataset)) stored.otherFiles.push_back(home);

  for (const Store& store : storesOf(dataset)) {
    if (!file.followsLinks)
      throw FileError(settledBy("follow_links"), "{}, so its values may lie in other files; {}",
                      store.dataset.empty() ? "its storage is external" : "it is virtual", askToFollow);
    if (store.isPattern) continue;
    const std::vector<fs::path> places = placesOf(store, home);
    const auto place = std::ranges::find_if(places, [](const fs::path& each) {
      std::error_code error;
      return fs::is_regular_file(each, error);
    });
    if (place == places.end()) throw FileError("its source {} is missing", store.file);
    if (*place != home) stored.otherFiles.push_back(*place);
    if (store.dataset.empty()) continue;
    const File source(InputFile(*place), *place, true);
    if (!source.has(store.dataset))
      throw FileError("its source {} is missing from {}", store.dataset, place->filename().string());
    addStorage(source, source.open(store.dataset), stored, depth + 1);
  }
}

}  // namespace

Shape chunkOf(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = std::min(checked(H5Pget_chunk(creation, H5S_MAX_RANK, extents.data())), H5S_MAX_RANK);
  return {extents.begin(), extents.begin() + rank};
}

Stored storageOf(const File& file, hid_t dataset) {
  Stored stored;
  addStorage(file, dataset, stored,
             0);  // First, since even the shape of a virtual dataset opens its sources.
  stored.shape = shapeOfSpace(Handle(H5Dget_space(dataset)));
  // A virtual dataset is read in the chunks of its sources, and may stack them along leading axes.
  if (!stored.chunk.empty()) {
    std::ranges::reverse(stored.chunk);
    stored.chunk.resize(stored.shape.size(), 1);
    std::ranges::reverse(stored.chunk);
  }
  return stored;
}

std::vector<std::string> filesLinkedFrom(const File& file) {
  std::vector<std::string> found{fileNameOf(file.root)};
  std::vector<std::string> stores;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const File linked(InputFile(found[next]), found[next], true);
    for (const Link& link : linksBeneath(linked.root)) {
      if (!linked.has(link.name)) continue;
      const Handle object = linked.open(link.name);
      const fs::path home = fs::weakly_canonical(fileNameOf(object));
      if (std::ranges::count(found, home.string()) == 0) found.push_back(home);
      if (H5Iget_type(object) != H5I_DATASET) continue;
      for (const Store& store : storesOf(object))
        std::ranges::copy(placesOf(store, home), std::back_inserter(stores));
    }
  }
  found.insert(found.end(), stores.begin(), stores.end());
  return found;
}

}  // namespace td::hdf5
