#include "engine/tensor/array.h"

#include <algorithm>

#include "engine/base/memory.h"

namespace td {

template <class Byte>
BasicArray<Byte>::BasicArray(std::shared_ptr<const Storage> storage, DType type, Layout layout)
    : storage_(std::move(storage)), type_(type), layout_(std::move(layout)) {
  if (!layout_.fitsIn(storage_->bytes / sizeOf(type_))) {
    throw InputError("a view of shape {} reaches outside its {} bytes", shapeText(shape()), storage_->bytes);
  }
  if (size() == 0) layout_.offset = 0;
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::sliced(int axis, std::int64_t start, std::int64_t count,
                                          std::int64_t step) const {
  Layout layout = layout_;
  if (count > 0) layout.offset += start * stride(axis);
  if (count > 1) layout.strides[position(axis)] *= step;
  layout.shape[position(axis)] = count;
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::selected(int axis, std::int64_t index) const {
  Layout layout = layout_;
  layout.offset += index * stride(axis);
  layout.shape.erase(layout.shape.begin() + position(axis));
  layout.strides.erase(layout.strides.begin() + position(axis));
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::permuted(const AxisList& order) const {
  Layout layout{Shape(order.size()), Shape(order.size()), layout_.offset};
  for (std::size_t place = 0; place < order.size(); ++place) {
    layout.shape[place] = extent(order[place]);
    layout.strides[place] = stride(order[place]);
  }
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::withAxisMoved(int from, int to) const {
  Layout layout = layout_;
  for (Shape* values : {&layout.shape, &layout.strides}) {
    values->erase(values->begin() + position(from));
    values->insert(values->begin() + position(to), values == &layout.shape ? extent(from) : stride(from));
  }
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::withNewAxis(int axis) const {
  const int place = axis < 0 ? axis + rank() + 1 : axis;
  Layout layout = layout_;
  layout.shape.insert(layout.shape.begin() + place, 1);
  layout.strides.insert(layout.strides.begin() + place, 0);
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::broadcastTo(const Shape& target) const {
  Layout layout{target, Shape(target.size(), 0), layout_.offset};
  const auto added = std::ssize(target) - rank();
  for (int axis = 0; axis < rank(); ++axis) {
    if (added < 0 || (extent(axis) != 1 && extent(axis) != target[axis + added])) {
      throw InputError("the shape {} does not broadcast to {}", shapeText(shape()), shapeText(target));
    }
    if (extent(axis) != 1) layout.strides[axis + added] = stride(axis);
  }
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::reshaped(const Shape& target) const {
  std::optional<Layout> layout = layout_.reshaped(target);
  if (!layout) {
    throw InputError("this view of shape {} cannot be seen as {}", shapeText(shape()), shapeText(target));
  }
  return with(std::move(*layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::diagonal(std::int64_t offset) const {
  const std::int64_t top = -std::clamp<std::int64_t>(offset, -extent(-2), 0);
  const std::int64_t left = std::clamp<std::int64_t>(offset, 0, extent(-1));
  const std::int64_t length = std::min(extent(-2) - top, extent(-1) - left);
  Layout layout = sliced(-2, top, length).sliced(-1, left, length).layout();
  layout.shape.pop_back();
  layout.strides.pop_back();
  layout.strides.back() += stride(-1);
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::segmented(std::int64_t length, std::int64_t hop) const {
  Layout layout = layout_;
  layout.shape.back() = (extent(-1) - length) / hop + 1;
  layout.strides.back() *= hop;
  layout.shape.push_back(length);
  layout.strides.push_back(stride(-1));
  return with(std::move(layout));
}

template <class Byte>
BasicArray<Byte> BasicArray<Byte>::parts() const {
  if (!isComplex(type_)) return withNewAxis(-1);
  Layout layout = layout_;
  layout.offset *= 2;
  for (std::int64_t& each : layout.strides) each *= 2;
  layout.shape.push_back(2);
  layout.strides.push_back(1);
  return {storage_, realType(type_), std::move(layout)};
}

template class BasicArray<const std::byte>;
template class BasicArray<std::byte>;

MutableArray allocateOnHost(const Shape& shape, DType type) {
  const std::int64_t bytes = byteCount(shape, type);
  const auto buffer = std::make_shared<Buffer>(bytes);
  return {std::make_shared<Storage>(Storage{.bytes = bytes, .memory = buffer->data(), .owner = buffer}), type,
          Layout::packed(shape)};
}

Array arrayOf(const std::vector<double>& values) {
  const MutableArray array = allocateOnHost({std::ssize(values)}, DType::float64);
  std::ranges::copy(values, array.data<double>());
  return array;
}

}  // namespace td
