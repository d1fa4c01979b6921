#include <utility>

#include "engine/base/parallel.h"
#include "plugins/cuda/backend/cuda_backend.h"

namespace td::cuda {
namespace {

// About as many as the largest cards run at once.
constexpr std::int64_t threadsWanted = 1 << 18;
constexpr std::int64_t threadsPerWarp = 32;
constexpr std::int64_t fewestPerThread = 16;

/// Enough to fill the card, and along a line enough for a warp to read neighbours.
std::int64_t partsFor(const Reduce& pass) {
  if (pass.length <= 2 * fewestPerThread) return 1;
  const std::int64_t wanted = std::max(threadsWanted / pass.lines, pass.acrossLines ? 1 : threadsPerWarp);
  return std::min(wanted, divideRoundingUp(pass.length, fewestPerThread));
}

void findLeadingPhases(const Backend& backend, const Array& input, const MutableArray& output,
                       const Progress& quiet) {
  const MutableArray sizes = backend.allocate(input.shape(), realType(input.type()));
  backend.map(Unary::absolute, input, sizes, quiet);
  const MutableArray floors = backend.allocate(output.shape(), sizes.type());
  backend.reduce(Reduction::maximum, sizes, floors, quiet);
  backend.map(Binary::multiply, floors, 1 - leadingTolerance, floors, quiet);
  const MutableArray leads = backend.allocate(input.shape(), DType::boolean);
  backend.map(Binary::lessEqual, floors.withNewAxis(-1), sizes, leads, quiet);
  const MutableArray places = backend.allocate(output.shape(), DType::int64);
  backend.reduce(Reduction::placeOfMaximum, leads, places, quiet);
  backend.take(input, places.withNewAxis(-1), output.withNewAxis(-1), quiet);
  backend.map(Unary::sign, output, output, quiet);

  const MutableArray found = backend.allocate(output.shape(), DType::boolean);
  backend.map(Binary::notEqual, floors, 0.0, found, quiet);
  const MutableArray one = backend.allocate({}, output.type());
  backend.fill(one, 1, quiet);
  backend.select(found, output, one, output, quiet);
}

}  // namespace

void CudaBackend::runReduce(Reduction function, const Array& input, const MutableArray& output,
                            const Progress& progress) const {
  if (function == Reduction::leadingPhase) return findLeadingPhases(*this, input, output, progress.quiet());
  if (isComplex(input.type()) && function >= Reduction::maximum && function <= Reduction::placeOfMinimum)
    throw UnsupportedError("complex values have no order");
  const Work work(card_, progress);
  Reduce pass{{input.type()},     walkOver(output, input.selected(-1, 0)),
              work.write(output), work.read(input),
              function,           output.size(),
              input.extent(-1),   input.stride(-1)};
  pass.acrossLines = pass.walk.rank > 0 && std::abs(pass.walk.strides[0].of[1]) < std::abs(pass.stride);
  std::shared_ptr<const Block> earlier;
  for (pass.parts = partsFor(pass); pass.parts > 1; pass.parts = partsFor(pass)) {
    const std::shared_ptr<const Block> partials = work.scratch(16 * pass.parts * pass.lines);
    pass.partials = partials->memory;
    work.run(pass, pass.parts * pass.lines);
    pass.earlier = std::exchange(pass.partials, nullptr);
    pass.length = pass.parts;
    pass.acrossLines = true;
    earlier = partials;
  }
  work.run(pass, pass.lines);
}

}  // namespace td::cuda
