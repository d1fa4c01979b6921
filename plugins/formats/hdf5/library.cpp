#include "plugins/formats/hdf5/library.h"

#include <algorithm>

#include "plugins/formats/hdf5/driver.h"

namespace td::hdf5 {
namespace {

std::vector<hsize_t> sizes(const Shape& shape) {
  return {shape.begin(), shape.end()};
}

Handle accessList(bool followsLinks) {
  silenceThisThread();
  Handle list(H5Pcreate(H5P_DATASET_ACCESS));
  const H5L_elink_traverse_t refuse = [](const char*, const char*, const char* file, const char*, unsigned*,
                                         hid_t, void*) -> herr_t {
    noteFailure(fmt::format("it links to another file, {}; {}", file, askToFollow));
    return -1;
  };
  if (!followsLinks) checked(H5Pset_elink_cb(list, refuse, nullptr));
  return list;
}

Handle realType(std::int64_t size) {
  Handle type(H5Tcopy(size == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE));
  if (size == 2) {
    checked(H5Tset_fields(type, 15, 10, 5, 0, 10));
    checked(H5Tset_size(type, 2));
    checked(H5Tset_ebias(type, 15));
  }
  return type;
}

}  // namespace

void fail() {
  std::string reason = takeFailure();
  const H5E_walk2_t keepFirst = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    if (auto& kept = *static_cast<std::string*>(text); kept.empty() && error->desc) kept = error->desc;
    return 0;
  };
  if (!reason.empty()) throw FileError("{}", reason);
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepFirst, &reason);
  throw FileError("the file is cut off, damaged or not HDF5; the library says: {}", reason);
}

void silenceThisThread() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  takeFailure();
}

File::File(const std::filesystem::path& path, bool followsLinks)
    : input(path),
      followsLinks(followsLinks),
      access(accessList(followsLinks)),
      root(H5Fopen(std::filesystem::absolute(path).c_str(), H5F_ACC_RDONLY, driverList())) {}

bool File::has(hid_t parent, const std::string& path) const {
  const bool found = H5Oexists_by_name(parent, path.c_str(), access) > 0;
  takeFailure();
  return found;
}

std::filesystem::path fileNameOf(hid_t object) {
  std::string name(checked(H5Fget_name(object, nullptr, 0)), '\0');
  checked(H5Fget_name(object, name.data(), name.size() + 1));
  return name;
}

Shape shapeOfSpace(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

Handle typeFor(DType type, const char* real, const char* imaginary) {
  const std::int64_t size = sizeOf(type);
  if (kindOf(type) == 'f') return realType(size);
  if (isComplex(type)) {
    Handle pair(H5Tcreate(H5T_COMPOUND, size));
    checked(H5Tinsert(pair, real, 0, realType(size / 2)));
    checked(H5Tinsert(pair, imaginary, size / 2, realType(size / 2)));
    return pair;
  }
  if (type == DType::boolean) {
    Handle choice(H5Tenum_create(H5T_NATIVE_INT8));
    for (const bool value : {false, true}) checked(H5Tenum_insert(choice, value ? "TRUE" : "FALSE", &value));
    return choice;
  }
  Handle whole(H5Tcopy(
      size == 1 ? H5T_STD_I8LE : (size == 2 ? H5T_STD_I16LE : (size == 4 ? H5T_STD_I32LE : H5T_STD_I64LE))));
  if (kindOf(type) == 'u') checked(H5Tset_sign(whole, H5T_SGN_NONE));
  return whole;
}

Handle Box::selectedIn(hid_t dataset) const {
  Handle space(H5Dget_space(dataset));
  if (!count.empty())
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, sizes(start).data(), sizes(step).data(),
                                sizes(count).data(), nullptr));
  return space;
}

Handle Box::memorySpace() const {
  return count.empty() ? H5Screate(H5S_SCALAR)
                       : H5Screate_simple(static_cast<int>(count.size()), sizes(count).data(), nullptr);
}

std::vector<Box> boxesOfRange(const Shape& shape, std::int64_t first, std::int64_t count) {
  const Shape strides = Layout::packed(shape).strides;
  std::vector<Box> boxes;
  while (count > 0) {
    Box box{shape, shape, Shape(shape.size(), 1)};
    std::int64_t taken = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      box.start[axis] = first / strides[axis] % shape[axis];
      if (taken > 0) continue;
      const bool whole = first % strides[axis] == 0 && strides[axis] <= count;
      box.count[axis] = whole ? std::min(count / strides[axis], shape[axis] - box.start[axis]) : 1;
      if (whole) taken = box.count[axis] * strides[axis];
    }
    first += elementCount(box.count);
    count -= elementCount(box.count);
    boxes.push_back(std::move(box));
  }
  return boxes;
}

}  // namespace td::hdf5
