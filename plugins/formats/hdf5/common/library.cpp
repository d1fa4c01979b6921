#include "plugins/formats/hdf5/common/library.h"

#include <atomic>

#include "plugins/formats/hdf5/common/driver.h"

namespace td::hdf5 {
namespace {

std::atomic<bool> failed = false;

std::vector<hsize_t> sizes(const Shape& shape) {
  return {shape.begin(), shape.end()};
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

bool hasFailed() {
  return failed;
}

void fail() {
  failed = true;
  std::string reason = takeFailure();
  const H5E_walk2_t keepFirst = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    if (auto& kept = *static_cast<std::string*>(text); kept.empty() && error->desc) kept = error->desc;
    return 0;
  };
  if (!reason.empty()) throw FileError("{}", reason);
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepFirst, &reason);
  if (reason.starts_with("bad version number for datatype") ||
      reason.starts_with("bad version number for layout")) {
    throw FileError(
        "it is damaged, or uses the complex type or the newest layout of HDF5 2.0, which HDF5 {}.{} cannot "
        "read; "
        "copy it to a new file with h5py 3.16 or later, as new[name] = old[name][()]",
        H5_VERS_MAJOR, H5_VERS_MINOR);
  }
  throw FileError("the file is cut off, damaged or not HDF5; the library says: {}", reason);
}

void silenceThisThread() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  takeFailure();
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

Handle spaceOf(const Shape& shape) {
  return shape.empty() ? H5Screate(H5S_SCALAR)
                       : H5Screate_simple(static_cast<int>(shape.size()), sizes(shape).data(), nullptr);
}

Handle selection(hid_t dataset, const Box& box) {
  Handle space(H5Dget_space(dataset));
  if (!box.count.empty())
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, sizes(box.start).data(), sizes(box.step).data(),
                                sizes(box.count).data(), nullptr));
  return space;
}

}  // namespace td::hdf5
