#include "engine/cpu/fft/lane_plan.h"

#include "engine/base/machine/wide_vectors.h"
#include "engine/cpu/fft/roots.h"

namespace td {
namespace {

/// Empty if it has another factor. A 2 or an 8 comes only last, where it needs no twiddles.
std::vector<int> radicesOf(std::int64_t length) {
  std::vector<int> radices;
  for (const int radix : {13, 11, 7, 5, 3, 4}) {
    for (; length % radix == 0 && length != 8; length /= radix) radices.push_back(radix);
  }
  if (length == 2 || length == 8) radices.push_back(static_cast<int>(std::exchange(length, 1)));
  return length == 1 ? radices : std::vector<int>();
}

}  // namespace

template <class Real>
std::shared_ptr<const LanePlan<Real>> LanePlan<Real>::of(std::int64_t length) {
  // FFTW has one kernel for a shorter line, and a longer one would leave the cache.
  constexpr std::int64_t shortest = 16;
  constexpr std::int64_t longest = 32768;
  if (length < shortest || length > longest || !hasWideVectors() || radicesOf(length).empty()) return nullptr;
  return std::static_pointer_cast<const LanePlan>(planCache().get(
      {hostDevice, "lane fft", {sizeof(Real), length}}, [&] { return std::make_shared<LanePlan>(length); }));
}

template <class Real>
LanePlan<Real>::LanePlan(std::int64_t length) : schedule_{length} {
  constexpr std::int64_t longestBlock = 256;
  const std::vector<int> radices = radicesOf(length);
  std::int64_t& block = schedule_.block = length;
  for (auto radix = radices.begin(); block > longestBlock; ++radix) block /= *radix;
  const auto placeOf = [&](std::int64_t index) { return static_cast<std::int32_t>(index + index / block); };
  for (std::int64_t index = 0; index < length; ++index) schedule_.entries.push_back(placeOf(index));
  schedule_.entries.push_back(placeOf(length));

  const Roots<long double> roots(2 * length);
  std::vector<std::int32_t>& places = schedule_.places = {0};
  std::int64_t span = length;
  for (const int radix : radices) {
    const std::int64_t parts = length / span;
    span /= radix;
    auto& pass =
        schedule_.passes.emplace_back(typename LaneSchedule<Real>::Pass{radix, placeOf(span), {}, {}});
    for (int power = 0; power < radix; ++power)
      pass.roots.emplace_back(std::conj(roots(2 * length / radix * power)));
    auto& twiddles = pass.twiddles;
    twiddles.resize(placeOf(span) * (radix - 1));
    for (std::int64_t index = 0; index < span; ++index) {
      for (int power = 1; power < radix; ++power)
        twiddles[placeOf(index) * (radix - 1) + power - 1] =
            std::complex<Real>(roots(2 * parts * index * power));
    }
    // This pass takes the next digit of a bin's number, from the lowest.
    places.resize(parts * radix);
    for (std::int64_t bin = parts; bin < parts * radix; ++bin)
      places[bin] = places[bin - parts] + placeOf(span);
  }
  places.push_back(placeOf(length));
  for (std::int64_t bin = 0; 2 * bin <= length; ++bin) schedule_.halfTurns.emplace_back(roots(bin));
}

template class LanePlan<float>;
template class LanePlan<double>;

}  // namespace td
