#include <algorithm>
#include <set>

#include "plugins/formats/hdf5/conventions.h"
#include "plugins/formats/hdf5/driver.h"
#include "plugins/formats/hdf5/hdf5_format.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td::hdf5 {
namespace {

struct Link {
  std::string name;
  H5L_type_t type;
};

std::vector<Link> linksIn(hid_t group) {
  std::vector<Link> links;
  const H5L_iterate_t add = [](hid_t, const char* name, const H5L_info_t* link, void* all) -> herr_t {
    static_cast<std::vector<Link>*>(all)->push_back({name, link->type});
    return 0;
  };
  checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &links));
  return links;
}

class Lister {
 public:
  Lister(const std::filesystem::path& path, const Arguments& options, const Progress& progress)
      : file_(std::make_shared<File>(path, options.at("follow_links").boolean())),
        conventions_(file_, progress),
        options_(options),
        progress_(progress) {}

  std::vector<FileEntry> list() {
    if (const Value& key = lookUp(options_, "key"); !key.isNone()) {
      const std::string path = key.text().substr(key.text().starts_with('/') ? 1 : 0);
      if (file_->has(file_->root, path) && H5Iget_type(file_->open(file_->root, path)) == H5I_DATASET) {
        visit({path, H5L_TYPE_HARD}, 0);
        if (!entries_.empty()) return std::move(entries_);
      }
    }
    visitGroup(file_->open(file_->root, "."), "", 0);
    const std::string preferred = conventions_.defaultPath();
    std::ranges::stable_sort(entries_, {}, [&](const FileEntry& entry) {
      return std::tuple(entry.key != preferred, !signals_.contains(entry.key), entry.auxiliary);
    });
    return std::move(entries_);
  }

 private:
  void visitGroup(hid_t group, const std::string& path, int depth) {
    if (depth > deepestNesting) throw FileError("its groups nest more than {} deep", deepestNesting);
    H5O_info_t identity{};
    checked(H5Oget_info2(group, &identity, H5O_INFO_BASIC));
    std::error_code error;
    // Links may make a cycle, through other files too.
    if (!visited_.emplace(std::filesystem::canonical(fileNameOf(group), error), identity.addr).second) return;
    for (const Link& link : linksIn(group)) visit({nestedKey(path, link.name), link.type}, depth);
  }

  void visit(const Link& link, int depth) {
    progress_.check();
    try {
      if (link.type == H5L_TYPE_SOFT || (link.type == H5L_TYPE_EXTERNAL && file_->followsLinks))
        requireTarget(link.name);
      const Handle object = file_->open(file_->root, link.name);
      // A soft link to a group is only a second name for arrays that are listed under their own.
      if (H5Iget_type(object) == H5I_GROUP && link.type != H5L_TYPE_SOFT)
        visitGroup(object, link.name, depth + 1);
      if (H5Iget_type(object) == H5I_DATASET && !isBareDimension(object)) visitDataset(object, link.name);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      entries_.push_back(unreadableEntry(validText(link.name), error.what()));
    }
  }

  void requireTarget(const std::string& link) const {
    if (H5Oexists_by_name(file_->root, link.c_str(), file_->access) > 0) return;
    const std::string refusal = takeFailure();
    throw FileError("{}", refusal.empty() ? "it is a link to something that is not there" : refusal);
  }

  void visitDataset(hid_t dataset, const std::string& path) {
    requireReadable(*file_, dataset);
    if (conventions_.isSignal(path, dataset)) signals_.insert(validText(path));
    for (const Element& element : elementsOf(dataset)) {
      const std::string key = nestedKey(validText(path), element.field);
      if (element.isText) {
        entries_.push_back(textEntry(key));
      } else if (!element.type) {
        entries_.push_back(unreadableEntry(
            key, "its elements are not single numbers of up to 64 bits; save it as a plain numeric array"));
      } else {
        FileEntry entry{key, Tensor(datasetArray(file_, path, dataset, element,
                                                 unpackingOf(dataset, element, options_.at("unpack"))))};
        conventions_.describe(entry, path, dataset);
        entry.auxiliary = isAttachedScale(dataset);
        entries_.push_back(std::move(entry));
      }
    }
  }

  std::shared_ptr<const File> file_;
  Conventions conventions_;
  const Arguments& options_;
  Progress progress_;
  std::set<std::pair<std::filesystem::path, haddr_t>> visited_;
  std::set<std::string> signals_;
  std::vector<FileEntry> entries_;
};

}  // namespace

std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& options,
                            const Progress& progress) {
  const InputFile file(path);
  const std::string opening = file.read(0, std::min<std::int64_t>(file.size(), 4));
  if (opening.starts_with("CDF")) throw FileError("it is netCDF-3; nccopy -k nc4 turns it into netCDF-4");
  if (opening == "\x0e\x03\x13\x01") throw FileError("it is HDF4; h4toh5 turns it into HDF5");
  return Lister(path, options, progress).list();
}

}  // namespace td::hdf5
