#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "engine/tensor/shape.h"

namespace td {

class Source;

inline constexpr const char* hostDevice = "cpu";

/// Where elements live: in the memory of a device, or in a Source that reads or computes them.
struct Storage {
  std::string device = hostDevice;
  std::int64_t bytes = 0;
  std::byte* memory = nullptr;             ///< An address on `device`.
  std::shared_ptr<const void> owner = {};  ///< Keeps `memory` alive. Null if it is only borrowed for a call.
  std::shared_ptr<const Source> source = {};  ///< Set instead of `memory`.

  bool isBorrowed() const { return !owner && !source; }
};

/// A strided view of storage, without axes or units: what kernels work on. Views copy nothing.
/// Only a MutableArray can be written, and nothing turns an Array back into one.
template <class Byte>
class BasicArray {
 public:
  /// Throws InputError if `layout` reaches outside `storage`.
  BasicArray(std::shared_ptr<const Storage> storage, DType type, Layout layout);

  template <class Other>
    requires(std::is_const_v<Byte> && !std::is_const_v<Other>)
  BasicArray(const BasicArray<Other>& other)
      : storage_(other.storage()), type_(other.type()), layout_(other.layout()) {}

  const std::shared_ptr<const Storage>& storage() const { return storage_; }
  DType type() const { return type_; }
  const Layout& layout() const { return layout_; }
  const Shape& shape() const { return layout_.shape; }
  int rank() const { return static_cast<int>(layout_.shape.size()); }
  std::int64_t size() const { return elementCount(layout_.shape); }
  /// A negative `axis` counts from the end, here and below.
  std::int64_t extent(int axis) const { return layout_.shape[position(axis)]; }
  std::int64_t stride(int axis) const { return layout_.strides[position(axis)]; }
  bool isInFile() const { return storage_->source != nullptr; }

  /// The address of the first element.
  template <class Element = std::byte>
  auto* data() const {
    using Pointee = std::conditional_t<std::is_const_v<Byte>, const Element, Element>;
    return reinterpret_cast<Pointee*>(storage_->memory + layout_.offset * sizeOf(type_));
  }

  BasicArray sliced(int axis, std::int64_t start, std::int64_t count, std::int64_t step = 1) const;
  BasicArray flipped(int axis) const { return sliced(axis, extent(axis) - 1, extent(axis), -1); }
  /// One element along `axis`, which is dropped.
  BasicArray selected(int axis, std::int64_t index) const;
  BasicArray permuted(const AxisList& order) const;
  BasicArray withAxisMoved(int from, int to) const;
  /// With an axis of length 1 that has position `axis` in the result.
  BasicArray withNewAxis(int axis) const;
  /// By NumPy's rule.
  BasicArray broadcastTo(const Shape& shape) const;
  /// These two act on the last two axes.
  BasicArray transposed() const { return withAxisMoved(-2, -1); }
  BasicArray diagonal(std::int64_t offset = 0) const;
  /// Throws InputError if that would take a copy.
  BasicArray reshaped(const Shape& shape) const;
  /// As real values, with a last axis of their parts: two if they are complex, and otherwise one.
  BasicArray parts() const;
  /// The last axis as segments × `length`, each `hop` after the one before.
  BasicArray segmented(std::int64_t length, std::int64_t hop) const;

 private:
  int position(int axis) const { return axis < 0 ? axis + rank() : axis; }
  BasicArray with(Layout layout) const { return {storage_, type_, std::move(layout)}; }

  std::shared_ptr<const Storage> storage_;
  DType type_;
  Layout layout_;
};

using Array = BasicArray<const std::byte>;
using MutableArray = BasicArray<std::byte>;
extern template class BasicArray<const std::byte>;
extern template class BasicArray<std::byte>;

template <class Byte>
BasicArray<Byte> blockAt(BasicArray<Byte> array, const Shape& starts, const Shape& sizes) {
  for (int axis = 0; axis < array.rank(); ++axis) array = array.sliced(axis, starts[axis], sizes[axis]);
  return array;
}

/// Packed and uninitialised.
MutableArray allocateOnHost(const Shape& shape, DType type);
/// A float64 vector with a copy of `values`.
Array arrayOf(const std::vector<double>& values);

}  // namespace td
