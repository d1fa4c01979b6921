#include "plugins/cuda/backend/cuda_backend.h"

#include "engine/tensor/host_copy.h"
#include "plugins/cuda/entry.h"

namespace td::cuda {

CudaBackend::CudaBackend(std::string name, int ordinal, bool software)
    : Backend(std::move(name)), card_(ordinal) {
  card_.hardware.software = software;
}

void CudaBackend::finish() const {
  Work(card_, {}).lane.finish();
}

MutableArray CudaBackend::runAllocate(const Shape& shape, DType type) const {
  const std::int64_t bytes = byteCount(shape, type);
  const std::shared_ptr<const Block> block = Work(card_, {}).scratch(bytes);
  return {std::make_shared<Storage>(Storage{name(), bytes, static_cast<std::byte*>(block->memory), block}),
          type, Layout::packed(shape)};
}

void CudaBackend::runTake(const Array& input, const Array& indices, const MutableArray& output,
                          const Progress& progress) const {
  const Work work(card_, progress);
  work.run(Take{{input.type()},
                walkOver(output, startsOf(input, -1, output.shape()), indices),
                work.write(output),
                work.read(input),
                work.read(indices),
                input.stride(-1)},
           output.size());
}

void CudaBackend::runSelect(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                            const MutableArray& output, const Progress& progress) const {
  const Work work(card_, progress);
  work.run(Select{{output.type()},
                  walkOver(output, condition, ifTrue, ifFalse),
                  work.write(output),
                  work.read(condition),
                  work.read(ifTrue),
                  work.read(ifFalse)},
           output.size());
}

void CudaBackend::runMap(Unary function, const Array& input, const MutableArray& output,
                         const Progress& progress) const {
  const Work work(card_, progress);
  work.run(MapOne{{input.type()}, walkOver(output, input), work.write(output), work.read(input), function},
           output.size());
}

void CudaBackend::runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
                         const Progress& progress) const {
  const bool orders = function == Binary::maximum || function == Binary::minimum || function >= Binary::less;
  if (orders && isComplex(left.type())) throw UnsupportedError("complex values have no order");
  if (function == Binary::power && kindOf(right.type()) == 'i') {  // A kernel cannot throw.
    const MutableArray least = allocate({}, right.type());
    reduce(Reduction::minimum, loadPacked(right, right.type(), progress.quiet()).reshaped({right.size()}),
           least, progress.quiet());
    if (valuesOf(download(least, progress.quiet()))[0] < 0)
      throw InputError("a whole number has no negative power; multiply it by 1.0 first");
  }
  const Work work(card_, progress);
  if (function <= Binary::divide && kindOf(left.type()) == 'f') {
    if (const auto walk = walkOverPacks({output, left, right})) {
      return work.run(
          MapPacks{{left.type()}, *walk, work.write(output), work.read(left), work.read(right), function},
          output.size() * sizeOf(left.type()) / packBytes);
    }
  }
  work.run(MapTwo{{left.type()},
                  walkOver(output, left, right),
                  work.write(output),
                  work.read(left),
                  work.read(right),
                  function},
           output.size());
}

}  // namespace td::cuda

td::Backend* tensordesk_cuda_backend(const char* name, int card, bool software) {
  auto* backend = new td::cuda::CudaBackend(name, card, software);  // Its lanes outlive even a failure.
  // Only a kernel shows whether the driver takes our code, and whether the card is free to use.
  backend->fill(backend->allocate({}, td::DType::float32), 1, {});
  backend->finish();
  return backend;
}
