#include <utility>

#include "engine/tensor/host_copy.h"
#include "plugins/cuda/backend/cuda_backend.h"

namespace td::cuda {
namespace {

// About as many as the largest cards run at once.
constexpr std::int64_t threadsWanted = 1 << 18;
constexpr std::int64_t threadsPerWarp = 32;
constexpr std::int64_t elementsPerThread = 32;

/// Neighbouring threads should read neighbouring elements, and enough of them should be at work.
void shareOut(Reduce& pass) {
  const std::int64_t lines = pass.lines.value;
  const bool linesAreNeighbours =
      pass.earlier || (pass.walk.rank > 0 && std::abs(pass.walk.strides[0].of[1]) < std::abs(pass.stride));
  if (lines * pass.length <= threadsWanted) {
    pass.teamSize = teamSizeFor(pass.length);
  } else if (linesAreNeighbours && lines >= threadsPerWarp) {
    pass.teamSize = 1;
  } else {
    pass.teamSize =
        std::max(teamSizeFor(std::min(pass.length, 8 * threadsPerWarp)), teamSizeFor(pass.length / 4));
  }
  const std::int64_t threads = std::min(threadsWanted / lines, pass.length / elementsPerThread);
  pass.parts = std::max<std::int64_t>(threads / pass.teamSize, 1);
}

void reduceLines(Card& card, Reduction function, bool isNorm, const Array& input, const MutableArray& output,
                 const Progress& progress) {
  const Work work(card, progress);
  Reduce pass{{input.type()},     walkOver(output, input.selected(-1, 0)),
              work.write(output), work.read(input),
              function,           isNorm,
              output.size(),      input.extent(-1),
              input.stride(-1)};
  std::shared_ptr<const Block> earlier;
  for (shareOut(pass); pass.parts > 1; shareOut(pass)) {
    const std::shared_ptr<const Block> partials = work.scratch(stateBytes * pass.parts * output.size());
    pass.partials = partials->memory;
    work.run(pass, pass.parts * output.size());
    pass.earlier = std::exchange(pass.partials, nullptr);
    pass.length = pass.parts;
    earlier = partials;
  }
  work.run(pass, output.size());
}

}  // namespace

void CudaBackend::runReduce(Reduction function, const Array& input, const MutableArray& output,
                            const Progress& progress) const {
  if (isComplex(input.type()) && function >= Reduction::maximum && function <= Reduction::placeOfMinimum)
    throw UnsupportedError("complex values have no order");
  if (function != Reduction::leadingPhase)
    return reduceLines(card_, function, false, input, output, progress);
  const Work work(card_, progress);
  work.run(FindPhase{{input.type()},
                     walkOver(output, input.selected(-1, 0)),
                     work.write(output),
                     work.read(input),
                     input.extent(-1),
                     input.stride(-1),
                     1 - leadingTolerance,
                     teamSizeFor(input.extent(-1))},
           output.size());
}

void CudaBackend::norms(const Array& input, const MutableArray& output, const Progress& progress) const {
  reduceLines(card_, Reduction::sum, true, input, output, progress);
}

bool CudaBackend::isFinite(const Array& input, const Progress& progress) const {
  const MutableArray count = allocate({}, realType(input.type()));
  reduce(Reduction::countNonFinite, input.reshaped({input.size()}), count, progress);
  return valuesOf(download(count, progress))[0] == 0;
}

}  // namespace td::cuda
