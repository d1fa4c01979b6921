#include <utility>

#include "engine/tensor/host_copy.h"
#include "plugins/cuda/backend/cuda_backend.h"

namespace td::cuda {
namespace {

MutableArray viewOf(void* memory, const Shape& shape, DType type) {
  const Storage storage{.bytes = byteCount(shape, type), .memory = static_cast<std::byte*>(memory)};
  return {std::make_shared<Storage>(storage), type, Layout::packed(shape)};
}

/// From the host or a file into a packed array, a slab at a time.
void sendInSlabs(const Work& work, Staging& staging, const Array& from, const MutableArray& to,
                 const Progress& progress) {
  const std::int64_t bytes = byteCount(to.shape(), to.type());
  if (bytes <= Staging::bytes) {
    std::byte* pinned = staging.next();
    copyOnHost(from, viewOf(pinned, to.shape(), to.type()), progress);
    check(cudaMemcpyAsync(work.write(to), pinned, bytes, cudaMemcpyHostToDevice, work.lane.stream()),
          "copy to the card");
    return staging.markBusy(work.lane.stream());
  }
  int axis = 0;
  while (to.extent(axis) == 1) ++axis;
  const std::int64_t extent = to.extent(axis);
  const std::int64_t step = std::max<std::int64_t>(Staging::bytes / (bytes / extent), 1);
  const auto share = [extent](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(extent);
  };
  for (std::int64_t first = 0; first < extent; first += step) {
    const std::int64_t count = std::min(step, extent - first);
    sendInSlabs(work, staging, from.sliced(axis, first, count), to.sliced(axis, first, count),
                progress.part(share(first), share(first + count)));
  }
}

void send(const CudaBackend& backend, const Work& work, const Array& from, const MutableArray& to,
          const Progress& progress) {
  Array distinct = from;  // What is broadcast crosses only once.
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from.stride(axis) == 0) distinct = distinct.sliced(axis, 0, 1);
  }
  if (distinct.size() == 1) {
    alignas(16) std::uint64_t bits[2] = {};
    copyOnHost(distinct, viewOf(bits, distinct.shape(), to.type()));
    return work.run(Fill{{to.type()}, walkOver(to), work.write(to), {bits[0], bits[1]}}, to.size());
  }
  const bool direct = distinct.size() == to.size() && to.layout().isPacked();
  const MutableArray packed = direct ? to : backend.allocate(distinct.shape(), to.type());
  sendInSlabs(work, *work.lane.staging(), distinct, packed, progress);
  if (!direct) backend.copy(packed, to, progress.quiet());
}

/// Between packed arrays of one type.
void receive(const Work& work, const Array& from, const MutableArray& to, const Progress& progress) {
  const std::shared_ptr<Staging> staging = work.lane.staging();
  const std::int64_t bytes = byteCount(to.shape(), to.type());
  std::byte* pinned = staging->next();
  // Each round asks for one slab, and takes the one before it.
  for (std::int64_t asked = 0, taken = -Staging::bytes; taken < bytes;
       taken = std::exchange(asked, asked + Staging::bytes)) {
    if (asked < bytes) {
      check(cudaMemcpyAsync(pinned, work.read(from) + asked, std::min(Staging::bytes, bytes - asked),
                            cudaMemcpyDeviceToHost, work.lane.stream()),
            "copy from the card");
      staging->markBusy(work.lane.stream());
    }
    pinned = staging->next();
    if (taken >= 0) {
      const Shape slab{std::min(Staging::bytes, bytes - taken) / sizeOf(to.type())};
      copyOnHost(viewOf(pinned, slab, to.type()), viewOf(to.data() + taken, slab, to.type()));
    }
    progress.report(static_cast<double>(std::min(asked, bytes)) / static_cast<double>(bytes));
  }
}

/// As on the host: into a type that has kernels, and never to a lower kind.
void requireLossless(DType from, DType to) {
  const bool loses = isComplex(from) ? !isComplex(to) : kindOf(from) == 'f' && to != fractionalType(to);
  if (loses || to != kernelType(to))
    throw InputError("converting {} to {} would lose data", nameOf(from), nameOf(to));
}

}  // namespace

void CudaBackend::runCopy(const Array& from, const MutableArray& to, const Progress& progress) const {
  if (from.storage()->device == hostDevice && to.storage()->device == hostDevice)
    return copyOnHost(from, to, progress);
  const Work work(card_, progress);
  if (from.storage()->device == hostDevice) return send(*this, work, from, to, progress);
  if (to.storage()->device == hostDevice)
    return receive(work, loadPacked(from, to.type(), progress.quiet()), to, progress);
  if (from.type() == to.type())
    return work.run(Move{{to.type()}, walkOver(to, from), work.write(to), work.read(from)}, to.size());
  requireLossless(from.type(), to.type());
  work.run(Convert{{to.type()}, walkOver(to, from), work.write(to), work.read(from), from.type()}, to.size());
}

}  // namespace td::cuda
