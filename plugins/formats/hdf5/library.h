#pragma once

#include <hdf5.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "engine/io/input_file.h"
#include "engine/tensor/shape.h"

namespace td::hdf5 {

/// Throws FileError, with the library's innermost reason.
[[noreturn]] void fail();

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

/// An open file, with the rule for links that leave it.
class File {
 public:
  File(const std::filesystem::path& path, bool followsLinks);

  /// Any group or dataset, by a path from `parent`.
  Handle open(hid_t parent, const std::string& path) const { return H5Oopen(parent, path.c_str(), access); }
  /// Also false for a link that leads nowhere.
  bool has(hid_t parent, const std::string& path) const;

  const InputFile input;
  const bool followsLinks;
  const Handle access;  ///< For links and datasets.
  const Handle root;
};

inline constexpr const char* askToFollow = "follow_links=True allows that";
inline constexpr const char* descriptionAttribute = "tensordesk_description";

std::filesystem::path fileNameOf(hid_t object);
Shape shapeOfSpace(hid_t space);
/// As it lies in memory, in the layout that h5py gives booleans, half precision and complex numbers.
Handle typeFor(DType type, const char* real = "r", const char* imaginary = "i");

/// A part of a dataset that one call can read or write.
struct Box {
  Shape start;
  Shape count;
  Shape step;

  /// The dataset's space with this part selected.
  Handle selectedIn(hid_t dataset) const;
  Handle memorySpace() const;
};

/// The boxes that make up `count` elements from `first`, in row-major order.
std::vector<Box> boxesOfRange(const Shape& shape, std::int64_t first, std::int64_t count);

}  // namespace td::hdf5
