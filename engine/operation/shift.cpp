#include "engine/operation/shift.h"

#include <span>

namespace td {
namespace {

void copyRuns(const Backend& backend, const Array& from, const MutableArray& to,
              std::span<const Rearrangement> moves, const Progress& progress) {
  if (moves.empty() || to.size() == 0) return backend.copy(from, to, progress);
  const auto& [axis, length, runs] = moves.front();
  const auto share = 1 / static_cast<double>(runs.size());
  double done = 0;
  for (const Rearrangement::Run& run : runs) {
    copyRuns(backend, from.sliced(axis, run.from, run.count, run.step), to.sliced(axis, run.to, run.count),
             moves.subspan(1), progress.part(done, done + share));
    done += share;
  }
}

}  // namespace

MutableArray rearranged(const Backend& backend, const Array& array, DType type,
                        const std::vector<Rearrangement>& moves, const Progress& progress) {
  Shape shape = array.shape();
  bool gaps = false;
  for (const Rearrangement& move : moves) {
    std::int64_t filled = 0;
    for (const Rearrangement::Run& run : move.runs) filled += run.count;
    gaps |= filled < move.length;
    shape[move.axis] = move.length;
  }
  MutableArray result = backend.allocate(shape, type);
  if (gaps) backend.fill(result, 0, progress.quiet());
  if (result.size() > 0) copyRuns(backend, array, result, moves, progress);
  return result;
}

Rearrangement shiftOf(int axis, std::int64_t length, bool inverse) {
  const std::int64_t shift = shiftFor(length, inverse);
  return {axis, length, {{0, shift, length - shift}, {length - shift, 0, shift}}};
}

MutableArray shifted(const Backend& backend, const Array& array, DType type, const AxisList& axes,
                     bool inverse, const Progress& progress) {
  std::vector<Rearrangement> moves;
  for (const int axis : axes) moves.push_back(shiftOf(axis, array.extent(axis), inverse));
  return rearranged(backend, array, type, moves, progress);
}

}  // namespace td
