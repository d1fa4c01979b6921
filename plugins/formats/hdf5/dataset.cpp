#include "plugins/formats/hdf5/dataset.h"

#include <algorithm>
#include <array>
#include <map>

#include "engine/base/text.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td::hdf5 {
namespace {

namespace fs = std::filesystem;

void requireFilters(hid_t creation) {
  // From the HDF Group's register, for a file that does not name its filter.
  static const std::map<H5Z_filter_t, std::string> known{
      {307, "bzip2"},        {32000, "LZF"}, {32001, "Blosc"},    {32004, "LZ4"},
      {32008, "bitshuffle"}, {32013, "ZFP"}, {32015, "Zstandard"}};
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

/// The library would fill the place of a missing source in silence.
void requireVirtualSources(hid_t dataset, hid_t creation) {
  std::array<char, 4096> name{};
  const fs::path folder = fileNameOf(dataset).parent_path();
  std::size_t count = 0;
  checked(H5Pget_virtual_count(creation, &count));
  for (std::size_t index = 0; index < count; ++index) {
    checked(H5Pget_virtual_filename(creation, index, name.data(), name.size() - 1));
    const fs::path source = name.data();
    std::error_code error;
    const bool pattern = source.string().find('%') != std::string::npos;
    if (!pattern && !fs::exists(folder / source, error) && !fs::exists(folder / source.filename(), error))
      throw FileError("its source {} is missing", source.string());
  }
}

std::string memberName(hid_t type, unsigned index) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, index), H5free_memory);
  return name ? name.get() : "";
}

Element number(DType type, Handle inMemory) {
  return {.field = "", .type = type, .inMemory = std::make_shared<Handle>(std::move(inMemory))};
}

std::optional<Element> complexElement(hid_t type) {
  if (H5Tget_nmembers(type) != 2) return std::nullopt;
  for (const unsigned first : {0, 1}) {
    const std::string real = memberName(type, first);
    const std::string imaginary = memberName(type, 1 - first);
    const std::string names = lowerCase(real) + " " + lowerCase(imaginary);
    if (names != "r i" && names != "re im" && names != "real imag" && names != "real imaginary") continue;
    const Handle part(H5Tget_member_type(type, first));
    const H5T_class_t kind = H5Tget_class(part);
    if ((kind != H5T_FLOAT && kind != H5T_INTEGER) || H5Tget_size(part) > 8) break;
    const DType whole =
        H5Tget_size(part) <= (kind == H5T_FLOAT ? 4 : 2) ? DType::complex64 : DType::complex128;
    return number(whole, typeFor(whole, real.c_str(), imaginary.c_str()));
  }
  return std::nullopt;
}

Element plainElement(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  const auto size = static_cast<std::int64_t>(H5Tget_size(type));
  std::optional<DType> found;
  if (kind == H5T_FLOAT) found = findType('f', size);
  if (kind == H5T_INTEGER || kind == H5T_ENUM)
    found = findType(H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', size);
  if (kind == H5T_BITFIELD) found = findType('u', size);
  if (!found) return {.field = "", .type = {}, .isText = kind == H5T_STRING};
  if (kind == H5T_ENUM && size == 1 && H5Tget_nmembers(type) == 2 &&
      H5Tget_member_index(type, "FALSE") >= 0 && H5Tget_member_index(type, "TRUE") >= 0) {
    found = DType::boolean;
  }
  return number(*found,
                kind == H5T_BITFIELD ? Handle(H5Tget_native_type(type, H5T_DIR_ASCEND)) : typeFor(*found));
}

std::vector<Element> elementsOfType(hid_t type, int depth) {
  if (H5Tget_class(type) != H5T_COMPOUND) return {plainElement(type)};
  if (depth > deepestNesting) throw FileError("its records nest more than {} deep", deepestNesting);
  if (const auto pair = complexElement(type)) return {*pair};
  std::vector<Element> elements;
  for (int index = 0; index < H5Tget_nmembers(type); ++index) {
    const std::string name = memberName(type, index);
    for (Element& element : elementsOfType(Handle(H5Tget_member_type(type, index)), depth + 1)) {
      element.field = nestedKey(validText(name), element.field);
      if (element.type) {  // The library picks a field out when asked for a record that has no other.
        Handle record(H5Tcreate(H5T_COMPOUND, sizeOf(*element.type)));
        checked(H5Tinsert(record, name.c_str(), 0, *element.inMemory));
        element.inMemory = std::make_shared<Handle>(std::move(record));
      }
      elements.push_back(std::move(element));
    }
  }
  return elements;
}

}  // namespace

void requireReadable(const File& file, hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  const bool isVirtual = H5Pget_layout(creation) == H5D_VIRTUAL;
  if (!file.followsLinks && (isVirtual || H5Pget_external_count(creation) > 0))
    throw FileError("{} may lie in other files; {}",
                    isVirtual ? "it is virtual, so its values" : "its storage is external, so its values",
                    askToFollow);
  if (isVirtual) requireVirtualSources(dataset, creation);
  requireFilters(creation);
}

std::vector<Element> elementsOf(hid_t dataset) {
  return elementsOfType(Handle(H5Dget_type(dataset)), 0);
}

}  // namespace td::hdf5
