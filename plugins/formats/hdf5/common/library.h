#pragma once

#include <hdf5.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "engine/io/input_file.h"
#include "engine/tensor/box_source.h"

namespace td::hdf5 {

/// Throws FileError, with the library's innermost reason.
[[noreturn]] void fail();
/// Whether that has happened in this process.
bool hasFailed();

template <class Result>
Result checked(Result result) {
  if (result < 0) fail();
  return result;
}

/// Owns an identifier of any kind. Throws FileError for one that reports a failure.
class Handle {
 public:
  Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Stops the library from printing its errors, which it decides for each thread.
void silenceThisThread();

inline constexpr const char* descriptionAttribute = "tensordesk_description";

Shape shapeOfSpace(hid_t space);
/// As it lies in memory, in the layout that h5py gives booleans, half precision and complex numbers.
Handle typeFor(DType type, const char* real = "r", const char* imaginary = "i");

Handle spaceOf(const Shape& shape);
/// The dataset's space, with `box` selected.
Handle selection(hid_t dataset, const Box& box);

}  // namespace td::hdf5
