#include "engine/ops/filters/sections.h"

#include <algorithm>
#include <cmath>

#include "engine/base/machine/vector_targets.h"

#define HWY_TARGET_INCLUDE "engine/ops/filters/sections.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace td::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A few sections at once, whose states stay in registers and whose waits overlap. Each lane has a stretch.
template <class Tag, std::size_t Count>
struct Group {
  using Vector = hn::Vec<Tag>;
  static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));

  /// Swaps the lanes and the vectors.
  static HWY_INLINE void transpose([[maybe_unused]] std::array<Vector, lanes>& tile) {
#if HWY_TARGET == HWY_AVX2
    if constexpr (lanes > 1) {
      const Tag tag;
      const std::array even{hn::InterleaveLower(tag, tile[0], tile[1]),
                            hn::InterleaveLower(tag, tile[2], tile[3])};
      const std::array odd{hn::InterleaveUpper(tag, tile[0], tile[1]),
                           hn::InterleaveUpper(tag, tile[2], tile[3])};
      tile = {hn::ConcatLowerLower(tag, even[1], even[0]), hn::ConcatLowerLower(tag, odd[1], odd[0]),
              hn::ConcatUpperUpper(tag, even[1], even[0]), hn::ConcatUpperUpper(tag, odd[1], odd[0])};
    }
#endif
  }

  template <std::int64_t step>
  static void run(const Section* given, SectionState* saved, std::int64_t pitch, double* const* starts,
                  std::int64_t count) {
    const Tag tag;
    std::array<std::array<Vector, 5>, Count> sections;
    std::array<std::array<Vector, 2>, Count> states;
    std::array<double, lanes> column{};
    for (std::size_t each = 0; each < Count; ++each) {
      const auto& [b0, b1, b2, a1, a2] = given[each];
      sections[each] = {hn::Set(tag, b0), hn::Set(tag, b1), hn::Set(tag, b2), hn::Set(tag, -a1),
                        hn::Set(tag, -a2)};
      for (std::size_t delay = 0; delay < 2; ++delay) {
        for (std::int64_t lane = 0; lane < lanes; ++lane) column[lane] = saved[lane * pitch + each][delay];
        states[each][delay] = hn::LoadU(tag, column.data());
      }
    }
    for (std::int64_t done = 0; done < count; done += lanes) {
      const std::int64_t first = step > 0 ? done : 1 - lanes - done;
      std::array<Vector, lanes> tile;
      for (std::int64_t lane = 0; lane < lanes; ++lane) tile[lane] = hn::LoadU(tag, starts[lane] + first);
      transpose(tile);
#pragma GCC unroll 4
      for (std::int64_t index = 0; index < lanes; ++index) {
        Vector& value = tile[step > 0 ? index : lanes - 1 - index];
#pragma GCC unroll 4
        for (std::size_t each = 0; each < Count; ++each) {
          const auto& [b0, b1, b2, a1, a2] = sections[each];
          const Vector input = value;
          value = hn::MulAdd(b0, input, states[each][0]);
          states[each][0] = hn::MulAdd(a1, value, hn::MulAdd(b1, input, states[each][1]));
          states[each][1] = hn::MulAdd(a2, value, b2 * input);
        }
      }
      transpose(tile);
      for (std::int64_t lane = 0; lane < lanes; ++lane) hn::StoreU(tile[lane], tag, starts[lane] + first);
    }
    for (std::size_t each = 0; each < Count; ++each) {
      for (std::size_t delay = 0; delay < 2; ++delay) {
        hn::StoreU(states[each][delay], tag, column.data());
        for (std::int64_t lane = 0; lane < lanes; ++lane) saved[lane * pitch + each][delay] = column[lane];
      }
    }
  }
};

template <class Tag, std::int64_t step>
void runGroups(std::span<const Section> sections, SectionState* states, double* const* starts,
               std::int64_t count) {
  constexpr std::array kernels{Group<Tag, 1>::template run<step>, Group<Tag, 2>::template run<step>,
                               Group<Tag, 3>::template run<step>, Group<Tag, 4>::template run<step>};
  for (std::size_t first = 0; first < sections.size(); first += kernels.size())
    kernels.at(std::min(kernels.size(), sections.size() - first) - 1)(&sections[first], states + first,
                                                                      std::ssize(sections), starts, count);
}

void runLanes(std::span<const Section> sections, SectionState* states, std::span<double* const> starts,
              std::int64_t count, std::int64_t step) {
  using Wide = hn::CappedTag<double, HWY_TARGET == HWY_AVX2 ? stretchesAtOnce : 1>;
  using Single = hn::CappedTag<double, 1>;
  if (starts.size() == hn::MaxLanes(Wide()))
    return (step > 0 ? runGroups<Wide, 1> : runGroups<Wide, -1>)(sections, states, starts.data(), count);
  for (std::size_t lane = 0; lane < starts.size(); ++lane)
    (step > 0 ? runGroups<Single, 1> : runGroups<Single, -1>)(sections, states + lane * sections.size(),
                                                              &starts[lane], count);
}

std::int64_t countFinite(std::span<const double> samples) {
  const hn::ScalableTag<double> tag;
  std::size_t count = 0;
  while (count + hn::MaxLanes(tag) <= samples.size() &&
         hn::AllTrue(tag, hn::IsFinite(hn::LoadU(tag, &samples[count]))))
    count += hn::MaxLanes(tag);
  while (count < samples.size() && std::isfinite(samples[count])) ++count;
  return static_cast<std::int64_t>(count);
}

}  // namespace
}  // namespace td::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace td {

HWY_EXPORT(runLanes);
HWY_EXPORT(countFinite);

void runSections(std::span<const Section> sections, SectionState* states, std::span<double* const> starts,
                 std::int64_t count, std::int64_t step) {
  HWY_DYNAMIC_DISPATCH(runLanes)(sections, states, starts, count, step);
}

std::int64_t finiteLength(std::span<const double> samples) {
  return HWY_DYNAMIC_DISPATCH(countFinite)(samples);
}

}  // namespace td
#endif
