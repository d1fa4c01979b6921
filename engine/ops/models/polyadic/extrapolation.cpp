#include "engine/ops/models/polyadic/extrapolation.h"

#include "engine/ops/models/polyadic/small_algebra.h"

namespace td {

Extrapolation::Extrapolation(const Algebra& host, std::int64_t length)
    : host_(host),
      endChanges_(allocateOnHost({depth, length}, DType::float64)),
      moveChanges_(allocateOnHost({depth, length}, DType::float64)),
      end_(arrayOf({})),
      move_(end_) {}

std::optional<Array> Extrapolation::after(const Array& start, const Array& end) {
  const Array earlierEnd = std::exchange(end_, end);
  const Array earlierMove = std::exchange(move_, host_.map(Binary::subtract, end, start));
  if (++count_ == 0) return std::nullopt;
  const MutableArray latest = endChanges_.selected(0, (count_ - 1) % depth);
  host_.backend.map(Binary::subtract, end, earlierEnd, latest, host_.quiet);
  host_.backend.map(Binary::subtract, move_, earlierMove, moveChanges_.selected(0, (count_ - 1) % depth),
                    host_.quiet);

  // The blend of the last rounds that would move least.
  const Array changes = moveChanges_.sliced(0, 0, std::min(count_, depth));
  const Array gram = host_.product(changes, changes.transposed()).withNewAxis(0);
  const MutableArray shares = host_.product(changes, move_.withNewAxis(-1)).withNewAxis(0);
  if (!solvePositive(gram, 1e-10 * host_.norm(gram), shares)) return std::nullopt;
  const Array back = host_.product(shares.selected(-1, 0), endChanges_.sliced(0, 0, changes.extent(0)));
  // That is also true of a saddle, which the iteration is leaving. There, keeping its pace does better.
  const bool retreats = host_.values(host_.product(back, move_.withNewAxis(-1)))[0] > 0;
  return retreats ? host_.map(Binary::add, end, latest)
                  : host_.map(Binary::subtract, end, back.selected(0, 0));
}

}  // namespace td
