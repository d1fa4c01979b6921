#include <algorithm>
#include <limits>
#include <mutex>
#include <span>

#include "engine/base/memory.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/source.h"
#include "plugins/formats/hdf5/dataset.h"
#include "plugins/formats/shared/packed_source.h"

namespace td::hdf5 {
namespace {

/// Reads boxes of one dataset, which it opens on first use, since a file may list thousands.
class BoxReader {
 public:
  BoxReader(std::shared_ptr<const File> file, std::string path, hid_t dataset, const Element& element,
            std::optional<Unpacking> unpacking)
      : shape(shapeOfSpace(Handle(H5Dget_space(dataset)))),
        chunk(shape.size(), 1),
        type(unpacking ? unpacking->type : element.type.value_or(DType::float64)),
        file_(std::move(file)),
        path_(std::move(path)),
        inMemory_(element.inMemory),
        unpacking_(std::move(unpacking)) {
    const Handle creation(H5Dget_create_plist(dataset));
    external_ = H5Pget_external_count(creation) > 0;
    if (H5Pget_layout(creation) != H5D_CHUNKED) return;
    std::vector<hsize_t> extents(shape.size(), 1);
    checked(H5Pget_chunk(creation, static_cast<int>(extents.size()), extents.data()));
    chunk.assign(extents.begin(), extents.end());
    chunkBytes_ = elementCount(
        {elementCount(chunk), static_cast<std::int64_t>(H5Tget_size(Handle(H5Dget_type(dataset))))});
    if (chunkBytes_ == 0) throw FileError("its chunks are empty, so it is damaged");
    withContext("one chunk", [&] { requireWithinMemoryLimit(static_cast<double>(chunkBytes_)); });
  }

  /// `destination` is packed, of `type`.
  void read(const Box& box, std::byte* destination) const {
    silenceThisThread();
    const std::int64_t count = elementCount(box.count);
    if (!unpacking_) {
      readAs(*inMemory_, box, destination);
      if (type == DType::boolean) normaliseBooleans(destination, count);
      return;
    }
    const Buffer wide(bytesFor<double>(count));
    readAs(H5T_NATIVE_DOUBLE, box, wide.data());
    const std::span values(wide.data<double>(), count);
    for (double& value : values) {
      const bool missing = std::ranges::find(unpacking_->missing, value) != unpacking_->missing.end();
      value =
          missing ? std::numeric_limits<double>::quiet_NaN() : value * unpacking_->scale + unpacking_->offset;
    }
    if (type == DType::float32) {
      std::ranges::copy(values, reinterpret_cast<float*>(destination));
    } else {
      std::ranges::copy(values, reinterpret_cast<double*>(destination));
    }
  }

  Shape shape;
  Shape chunk;
  DType type;

 private:
  void readAs(hid_t memoryType, const Box& box, void* destination) const {
    const std::scoped_lock lock(mutex_);
    if (!dataset_) {
      // Blocks that follow each other share chunks, which must not be decompressed again for each.
      constexpr std::int64_t smallestCache = 64 << 20;
      constexpr std::size_t slots = 10007;  // The manual asks for a prime, well above the number of chunks.
      const Handle access(H5Pcopy(file_->access));
      checked(H5Pset_chunk_cache(access, slots, std::max(smallestCache, chunkBytes_),
                                 H5D_CHUNK_CACHE_W0_DEFAULT));
      if (external_) checked(H5Pset_efile_prefix(access, "${ORIGIN}"));  // Not the working folder.
      dataset_.emplace(H5Dopen2(file_->root, path_.c_str(), access));
    }
    if (shapeOfSpace(Handle(H5Dget_space(*dataset_))) != shape)
      throw FileError("{} has changed since it was opened", path_);
    checked(H5Dread(*dataset_, memoryType, box.memorySpace(), box.selectedIn(*dataset_), H5P_DEFAULT,
                    destination));
    file_->input.requireUnchanged();  // Even if the cache had it all.
  }

  std::shared_ptr<const File> file_;
  std::string path_;
  std::shared_ptr<const Handle> inMemory_;
  std::optional<Unpacking> unpacking_;
  bool external_ = false;
  std::int64_t chunkBytes_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<Handle> dataset_;
};

/// For views that are no box, such as reshaped ones.
class Ranges : public SequentialSource {
 public:
  explicit Ranges(const BoxReader& boxes)
      : SequentialSource(boxes.type, elementCount(boxes.shape)), boxes_(boxes) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    for (const Box& box : boxesOfRange(boxes_.shape, first, count)) {
      boxes_.read(box, destination);
      destination += byteCount(box.count, type());
    }
  }

  const BoxReader& boxes_;
};

/// Reads slices as boxes, so that only the chunks that they touch are decompressed.
class DatasetSource : public Source {
 public:
  explicit DatasetSource(std::unique_ptr<BoxReader> boxes)
      : Source(boxes->type, elementCount(boxes->shape)), boxes_(std::move(boxes)), ranges_(*boxes_) {}

  void read(const Layout& region, const MutableArray& destination, const Progress& progress) const override {
    const Shape& shape = boxes_->shape;
    const Shape strides = Layout::packed(shape).strides;
    MutableArray forward = destination;
    std::int64_t lowest = region.offset;
    for (int axis = 0; axis < destination.rank(); ++axis) {
      if (region.strides[axis] >= 0) continue;
      lowest += (region.shape[axis] - 1) * region.strides[axis];
      forward = forward.flipped(axis);
    }
    Box box{shape, Shape(shape.size(), 1), Shape(shape.size(), 1)};
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      box.start[axis] = lowest / strides[axis] % shape[axis];

    Layout target{{}, Shape(shape.size(), 1), forward.layout().offset};
    for (int axis = 0; axis < destination.rank(); ++axis) {
      if (region.shape[axis] == 1) continue;
      const std::int64_t stride = std::abs(region.strides[axis]);
      const auto own =
          std::ranges::find_if(strides, [&](std::int64_t each) { return each <= stride; }) - strides.begin();
      if (stride == 0 || stride % strides[own] != 0 || box.count[own] != 1 ||
          box.start[own] + (region.shape[axis] - 1) * (stride / strides[own]) >= shape[own]) {
        return ranges_.read(region, destination, progress);
      }
      box.count[own] = region.shape[axis];
      box.step[own] = stride / strides[own];
      target.strides[own] = forward.stride(axis);
    }
    target.shape = box.count;
    readInParts(box, {destination.storage(), destination.type(), target}, progress);
  }

 private:
  /// Parts between chunks where it can, and small enough to report progress and stop.
  void readInParts(Box box, const MutableArray& destination, const Progress& progress) const {
    constexpr std::int64_t elementsPerPart = 1 << 20;
    if (destination.size() <= elementsPerPart) {
      const bool direct = destination.type() == type() && destination.layout().isPacked();
      const MutableArray packed = direct ? destination : allocateOnHost(box.count, type());
      boxes_->read(box, packed.data());
      if (!direct) copyOnHost(packed, destination);
      return progress.report(1);
    }
    const auto chunkAt = [&](int axis, std::int64_t index) {
      return (box.start[axis] + index * box.step[axis]) / boxes_->chunk[axis];
    };
    int axis = 0;
    while (axis < destination.rank() && chunkAt(axis, 0) == chunkAt(axis, box.count[axis] - 1)) ++axis;
    std::int64_t half = 0;
    if (axis < destination.rank()) {
      const std::int64_t edge =
          (chunkAt(axis, 0) + chunkAt(axis, box.count[axis] - 1) + 1) / 2 * boxes_->chunk[axis];
      half = (edge - box.start[axis] - 1) / box.step[axis] + 1;
    } else {
      for (axis = 0; box.count[axis] == 1;) ++axis;
      half = box.count[axis] / 2;
    }
    const std::int64_t rest = box.count[axis] - half;
    box.count[axis] = half;
    readInParts(box, destination.sliced(axis, 0, half), progress.part(0, 0.5));
    box.start[axis] += half * box.step[axis];
    box.count[axis] = rest;
    readInParts(box, destination.sliced(axis, half, rest), progress.part(0.5, 1));
  }

  std::unique_ptr<BoxReader> boxes_;
  Ranges ranges_;
};

}  // namespace

Array datasetArray(std::shared_ptr<const File> file, const std::string& path, hid_t dataset,
                   const Element& element, const std::optional<Unpacking>& unpacking) {
  auto boxes = std::make_unique<BoxReader>(std::move(file), path, dataset, element, unpacking);
  const Shape shape = boxes->shape;
  return lazyArray(std::make_shared<DatasetSource>(std::move(boxes)), shape);
}

}  // namespace td::hdf5
