#include "engine/ops/common/quantile_finder.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/base/parallel.h"
#include "engine/tensor/shape.h"

namespace td {
namespace {

constexpr std::int64_t byteValues = 256;
constexpr std::uint64_t signBit = std::uint64_t{1} << 63;

/// Whole numbers in the same order as the values.
std::uint64_t keyOf(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return (bits & signBit) != 0 ? ~bits : bits | signBit;
}

double valueOf(std::uint64_t key) {
  return std::bit_cast<double>((key & signBit) != 0 ? key & ~signBit : ~key);
}

}  // namespace

QuantileFinder::QuantileFinder(const std::vector<std::int64_t>& counts, double share)
    : slotsEach_(counts.empty() ? 0 : std::min(std::ranges::max(counts), byteValues)),
      quantiles_(counts.size()) {
  const auto placeIn = [&](std::int64_t count) {
    return share * static_cast<double>(std::max<std::int64_t>(count - 1, 0));
  };
  for (const std::int64_t count : counts) {
    if (fractions_.emplace_back(std::fmod(placeIn(count), 1)) > 0) sides_ = 2;
  }
  slots_ = std::make_unique<Buffer>(
      byteCount({static_cast<std::int64_t>(counts.size() * sides_), slotsEach_}, DType::uint64));
  for (std::size_t index = 0; index < counts.size() * sides_; ++index) {
    const std::int64_t count = counts[index / sides_];
    searches_.push_back(
        {.rank = std::llround(index % sides_ == 0 ? std::floor(placeIn(count)) : std::ceil(placeIn(count))),
         .candidates = count,
         .prefix = count == 0 ? keyOf(std::nan("")) : 0});
    std::fill_n(slotsOf(index), slotsEach_, 0);
  }
}

std::uint64_t* QuantileFinder::slotsOf(std::size_t search) const {
  return slots_->data<std::uint64_t>() + search * slotsEach_;
}

void QuantileFinder::add(const double* values, std::int64_t rows) {
  constexpr std::int64_t columnsPerTask = 64;
  const auto columns = std::ssize(quantiles_);
  parallelFor(divideRoundingUp(columns, columnsPerTask), [&](std::int64_t task) {
    const std::size_t end = std::min((task + 1) * columnsPerTask, columns) * sides_;
    for (std::size_t index = task * columnsPerTask * sides_; index < end; ++index) {
      Search& search = searches_[index];
      std::uint64_t* slots = slotsOf(index);
      for (std::int64_t row = 0; row < rows && search.candidates > 0; ++row) {
        const double value = values[row * columns + index / sides_];
        const std::uint64_t key = keyOf(value);
        if (std::isnan(value) ||
            (search.knownBits > 0 && (key ^ search.prefix) >> (64 - search.knownBits) != 0))
          continue;
        if (search.candidates > byteValues) {
          ++slots[key << search.knownBits >> 56];
        } else if (search.collected < search.candidates) {
          slots[search.collected++] = key;
        }
      }
    }
  });
}

void QuantileFinder::narrow(Search& search, std::uint64_t* slots) const {
  if (search.candidates <= byteValues) {
    std::nth_element(slots, slots + search.rank, slots + search.candidates);
    search = {.rank = 0, .candidates = 0, .prefix = slots[search.rank]};
    return;
  }
  std::uint64_t byte = 0;
  for (; byte + 1 < byteValues && search.rank >= static_cast<std::int64_t>(slots[byte]); ++byte)
    search.rank -= static_cast<std::int64_t>(slots[byte]);
  search.knownBits += 8;
  search.prefix |= byte << (64 - search.knownBits);
  search.candidates = search.knownBits == 64 ? 0 : static_cast<std::int64_t>(slots[byte]);
  std::fill_n(slots, slotsEach_, 0);
}

bool QuantileFinder::endPass() {
  std::ranges::fill(quantiles_, 0);
  for (std::size_t index = 0; index < searches_.size(); ++index) {
    if (searches_[index].candidates > 0) narrow(searches_[index], slotsOf(index));
    const double fraction = fractions_[index / sides_];
    const double weight = index % sides_ == 0 ? 1 - fraction : fraction;
    if (weight > 0) quantiles_[index / sides_] += weight * valueOf(searches_[index].prefix);
  }
  return std::ranges::all_of(searches_, [](const Search& search) { return search.candidates == 0; });
}

}  // namespace td
