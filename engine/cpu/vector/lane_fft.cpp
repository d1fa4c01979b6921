#include "engine/cpu/vector/lane_fft.h"

#include <array>
#include <numbers>

#include "engine/base/machine/vector_targets.h"
#include "engine/base/memory.h"
#include "engine/base/parallel.h"

#define HWY_TARGET_INCLUDE "engine/cpu/vector/lane_fft.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2
#include "engine/cpu/vector/butterflies-inl.h"

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

/// Moves lines into the lanes of scratch, has them transformed, and moves them out.
template <class Real>
class LaneTransform {
  using Steps = Butterflies<Real>;
  using Tag = typename Steps::Tag;
  using Vector = typename Steps::Vector;
  using Number = typename Steps::Number;

  static constexpr std::int64_t lanes = linesInLanes<Real>;
  static constexpr std::int64_t pairsPerVector = lanes / 2;
  using Tile = std::array<Vector, lanes>;

  /// Swaps lanes and vectors within each half of the vectors, for the first and for the last vectors.
  static HWY_INLINE Tile transposedHalves(const Tile& tile) {
    const Tag tag;
    if constexpr (lanes == 4) {
      return {hn::InterleaveLower(tag, tile[0], tile[1]), hn::InterleaveUpper(tag, tile[0], tile[1]),
              hn::InterleaveLower(tag, tile[2], tile[3]), hn::InterleaveUpper(tag, tile[2], tile[3])};
    } else {
      Tile mixed = tile;
      for (int round = 0; round < 2; ++round) {
        const Tile before = mixed;
        for (int index = 0; index < lanes; index += 2) {
          const int first = index / 4 * 4 + index % 4 / 2;
          mixed[index] = hn::InterleaveLower(tag, before[first], before[first + 2]);
          mixed[index + 1] = hn::InterleaveUpper(tag, before[first], before[first + 2]);
        }
      }
      return mixed;
    }
  }

  static HWY_INLINE Tile swappedHalves(const Tile& tile) {
    Tile swapped;
    for (int index = 0; index < pairsPerVector; ++index) {
      swapped[index] = hn::ConcatLowerLower(Tag(), tile[index + pairsPerVector], tile[index]);
      swapped[index + pairsPerVector] =
          hn::ConcatUpperUpper(Tag(), tile[index + pairsPerVector], tile[index]);
    }
    return swapped;
  }

  /// Lanes beyond `count` repeat the last line.
  static std::array<Real*, lanes> startsOf(const PairLines<Real>& lines, std::int64_t first,
                                           std::int64_t count) {
    std::array<Real*, lanes> starts;
    for (std::int64_t lane = 0; lane < lanes; ++lane)
      starts[lane] = lines.start + std::min(first + lane, count - 1) * lines.distance;
    return starts;
  }

  static void gatherLines(const PairLines<Real>& from, std::int64_t first, std::int64_t count,
                          Number* numbers, const std::int32_t* entries) {
    const auto starts = startsOf(from, first, count);
    const auto [stride, length] = std::pair(from.stride, from.length);
    const hn::Half<Tag> half;
    std::int64_t index = 0;
    for (; stride == 2 && index + pairsPerVector <= length; index += pairsPerVector) {
      Tile tile;
      for (int place = 0; place < lanes; ++place) {
        const std::int64_t offset = 2 * index + place / pairsPerVector * pairsPerVector;
        tile[place] =
            hn::Combine(Tag(), hn::LoadU(half, starts[place % pairsPerVector + pairsPerVector] + offset),
                        hn::LoadU(half, starts[place % pairsPerVector] + offset));
      }
      tile = transposedHalves(tile);
      for (int pair = 0; pair < pairsPerVector; ++pair)
        numbers[entries[index + pair]] = {tile[2 * pair], tile[2 * pair + 1]};
    }
    for (; index < length; ++index) {
      auto* parts = reinterpret_cast<Real*>(numbers + entries[index]);
      numbers[entries[index]] = {hn::Zero(Tag()), hn::Zero(Tag())};
      for (int lane = 0; lane < std::min(lanes, count - first); ++lane) {
        parts[lane] = starts[lane][index * stride];
        parts[lanes + lane] = starts[lane][index * stride + 1];
      }
    }
  }

  static void scatterLines(const Number* numbers, const std::int32_t* places, const LaneWork<Real>& work,
                           std::int64_t first) {
    const auto starts = startsOf(work.to, first, work.count);
    const auto [stride, length] = std::pair(work.to.stride, work.to.length);
    const Vector scale = hn::Set(Tag(), work.scale);
    const std::int64_t used = std::min(lanes, work.count - first);
    const auto tileAt = [&](std::int64_t index) HWY_ATTR {
      Tile tile;
      for (int pair = 0; pair < pairsPerVector; ++pair) {
        const Number& number = numbers[places[index + pair]];
        tile[2 * pair] = number.real * scale;
        tile[2 * pair + 1] = number.imaginary * scale;
      }
      return transposedHalves(swappedHalves(tile));
    };
    std::int64_t index = 0;
    // A whole cache line of each at a time.
    for (; stride == 2 && index + lanes <= length; index += lanes) {
      const std::array tiles{tileAt(index), tileAt(index + pairsPerVector)};
      for (int lane = 0; lane < lanes && lane < used; ++lane) {
        hn::StoreU(tiles[0][lane], Tag(), starts[lane] + 2 * index);
        hn::StoreU(tiles[1][lane], Tag(), starts[lane] + 2 * index + lanes);
      }
    }
    for (; index < length; ++index) {
      const auto* parts = reinterpret_cast<const Real*>(numbers + places[index]);
      for (int lane = 0; lane < used; ++lane) {
        starts[lane][index * stride] = parts[lane] * work.scale;
        starts[lane][index * stride + 1] = parts[lanes + lane] * work.scale;
      }
    }
  }

  /// Calls `move(row, group, values)` for whole vectors of neighbouring columns, in the order of memory.
  template <class Move>
  static HWY_INLINE void forEachRow(const PairLines<Real> columns, std::int64_t groups, bool fetches,
                                    Move move) {
    // Rows a power of two apart share a cache set, which holds eight.
    constexpr std::int64_t ahead = 8;
    for (std::int64_t row = 0; row < columns.length; ++row) {
      Real* values = columns.start + row * columns.stride;
      const Real* later = columns.start + std::min(row + ahead, columns.length - 1) * columns.stride;
      for (std::int64_t group = 0; group < groups; ++group) {
        if (fetches) __builtin_prefetch(later + 2 * lanes * group);
        move(row, group, values + 2 * lanes * group);
      }
      if (fetches) __builtin_prefetch(later + 2 * lanes * groups - 1);
    }
  }

  /// Columns gain nothing from it, since they would crowd a few sets of the cache.
  static Fetcher fetcherOf(const PairLines<Real>& side, std::int64_t group) {
    if (side.stride != 2) return {};
    const std::int64_t distance = bytesFor<Real>(side.distance);
    return {reinterpret_cast<std::uintptr_t>(side.start) + group * lanes * distance,
            bytesFor<Real>(2 * side.length), distance, lanes};
  }

 public:
  static void run(const LaneSchedule<Real>& schedule, const LaneWork<Real>& work) {
    const auto wholeGroups = [&](const PairLines<Real>& side) {
      return side.distance == 2 ? work.count / lanes : 0;
    };
    const std::int64_t groups = divideRoundingUp(work.count, lanes);
    const std::int64_t gathered = wholeGroups(work.from);
    const std::int64_t scattered = wholeGroups(work.to);
    const std::int64_t room = schedule.entries.back() + 1;
    // Columns need room for all groups. Otherwise each takes the place of the one before.
    const std::int64_t pitch = gathered + scattered > 0 ? room | 1 : 0;
    const Buffer scratch(bytesFor<Number>((groups - 1) * pitch + room));
    auto* numbers = scratch.data<Number>();
    const std::int32_t* entries = schedule.entries.data();
    const std::int32_t* places = schedule.places.data();

    if (gathered > 0)
      forEachRow(work.from, gathered, true,
                 [=](std::int64_t row, std::int64_t group, const Real* values) HWY_ATTR {
                   Number& number = numbers[group * pitch + entries[row]];
                   hn::LoadInterleaved2(Tag(), values, number.real, number.imaginary);
                 });
    for (std::int64_t group = 0; group < groups; ++group) {
      Number* own = numbers + group * pitch;
      if (group >= gathered) gatherLines(work.from, group * lanes, work.count, own, entries);
      Steps(schedule, work.kind, {fetcherOf(work.from, group + 1), fetcherOf(work.to, group)})
          .transform(own, work.from.length);
      if (group >= scattered) scatterLines(own, places, work, group * lanes);
    }
    const Vector scale = hn::Set(Tag(), work.scale);
    const bool streamed =
        work.streamed &&
        (reinterpret_cast<std::uintptr_t>(work.to.start) | bytesFor<Real>(work.to.stride)) % 64 == 0;
    if (scattered > 0)
      forEachRow(work.to, scattered, !streamed,
                 [=](std::int64_t row, std::int64_t group, Real* values) HWY_ATTR {
                   const Number& number = numbers[group * pitch + places[row]];
                   const Tag tag;
                   const Vector lower = hn::InterleaveLower(tag, number.real, number.imaginary) * scale;
                   const Vector upper = hn::InterleaveUpper(tag, number.real, number.imaginary) * scale;
                   const std::array both{hn::ConcatLowerLower(tag, upper, lower),
                                         hn::ConcatUpperUpper(tag, upper, lower)};
                   for (int which = 0; which < 2; ++which)
                     streamed ? hn::Stream(both[which], tag, values + which * lanes)
                              : hn::StoreU(both[which], tag, values + which * lanes);
                 });
    if (streamed) hwy::FlushStream();
  }
};

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace td {

template <class Real>
void transformInLanes([[maybe_unused]] const LaneSchedule<Real>& schedule,
                      [[maybe_unused]] const LaneWork<Real>& work) {
#if HWY_TARGETS & HWY_AVX2
  N_AVX2::LaneTransform<Real>::run(schedule, work);
#else
  throw UnsupportedError("this processor has no wide vectors");
#endif
}

template void transformInLanes(const LaneSchedule<float>&, const LaneWork<float>&);
template void transformInLanes(const LaneSchedule<double>&, const LaneWork<double>&);

}  // namespace td
#endif
