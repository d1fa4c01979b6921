// Arrays on the device, and the way to and from it.
#include "engine/base/text.h"
#include "engine/tensor/host_copy.h"
#include "plugins/webgpu/backend/webgpu_backend.h"

namespace td::webgpu {
namespace {

// Transfers go in blocks, which bounds the staging memory and lets them stop.
constexpr std::int64_t bytesPerTransfer = 1 << 24;

DType storedType(DType type) {
  return type == DType::boolean ? DType::int32 : type;
}

Region regionOf(const Array& packed) {
  const std::int64_t size = storedSize(packed.type());
  return {bufferOf(packed), packed.layout().offset * size, packed.size() * size};
}

bool isReady(const Array& host, DType stored) {
  return !host.isInFile() && host.type() == stored && host.layout().isPacked();
}

/// As an expression in `a`.
std::string conversion(DType from, DType to) {
  const auto kind = [](DType type) { return isComplex(type) ? 2 : (kindOf(type) == 'f' ? 1 : 0); };
  if (kind(to) < kind(from))
    throw InputError("converting {} to {} would lose data", nameOf(from), nameOf(to));
  if (from == to) return "a";
  std::string wide = from == DType::int64 ? "a" : "widened(a)";
  if (to == DType::int64) return wide;
  if (to == DType::int32) return wide + ".x";
  if (to == DType::boolean) return fmt::format("any({} != vec2u())", wide);
  const std::string real = from == DType::float32 ? "a" : fmt::format("float32_from_int64({})", wide);
  return isComplex(to) ? fmt::format("vec2({}, 0u)", real) : real;
}

}  // namespace

Array withoutRepeats(Array array, int rank) {
  for (int axis = 0; axis < rank; ++axis) {
    if (array.stride(axis) == 0) array = array.sliced(axis, 0, 1);
  }
  return array;
}

int firstLongAxis(const Array& array) {
  int axis = 0;
  while (axis < array.rank() && array.extent(axis) == 1) ++axis;
  return axis;
}

MutableArray WebGpuBackend::runAllocate(const Shape& shape, DType type) const {
  const std::int64_t bytes = byteCount(shape, storedType(type));
  if (bytes > limits().buffer) {
    throw UnsupportedError("{} holds at most {} in one array, and {} {} takes {}; use device=\"{}\"", name(),
                           byteText(static_cast<double>(limits().buffer)), shapeText(shape), nameOf(type),
                           byteText(static_cast<double>(bytes)), hostDevice);
  }
  const Storage storage{.device = name(), .bytes = byteCount(shape, type), .owner = gpu_.allocate(bytes)};
  return {std::make_shared<Storage>(storage), type, Layout::packed(shape)};
}

void WebGpuBackend::runCopy(const Array& from, const MutableArray& to, const Progress& progress) const {
  if (to.storage()->device != name()) return transfer(from, to, progress);
  if (from.storage()->device == name())
    return evaluate(conversion(from.type(), to.type()), {from}, to, progress);
  const Array distinct = withoutRepeats(from, from.rank());
  if (distinct.size() == to.size()) return transfer(from, to, progress);
  copy(copyOf(distinct, to.type(), progress.quiet()), to, progress);
}

void WebGpuBackend::transfer(const Array& from, const MutableArray& to, const Progress& progress) const {
  const bool upward = to.storage()->device == name();
  const DType type = upward ? to.type() : from.type();
  const DType stored = storedType(type);
  if (to.size() > std::min(bytesPerTransfer, limits().buffer) / sizeOf(stored)) {
    const int axis = firstLongAxis(to);
    return forEachHalf(to.extent(axis), progress,
                       [&](std::int64_t first, std::int64_t count, const Progress& part) {
                         transfer(from.sliced(axis, first, count), to.sliced(axis, first, count), part);
                       });
  }

  const Progress quiet = progress.quiet();
  if (upward) {
    Array host = isReady(from, type) ? from : Array(packedCopy(from, type, quiet));
    if (stored != type) host = packedCopy(host, stored, quiet);
    const MutableArray packed = to.layout().isPacked() ? to : allocate(to.shape(), type);
    gpu_.write(regionOf(packed), host.data());
    if (packed.storage() != to.storage()) copy(packed, to, quiet);
  } else {
    const Array packed = loadPacked(from, type, quiet);
    const MutableArray host = isReady(to, stored) ? to : allocateOnHost(to.shape(), stored);
    gpu_.read(regionOf(packed), host.data());
    if (host.storage() != to.storage()) copyOnHost(host, to, quiet);
  }
  progress.report(1);
}

}  // namespace td::webgpu
