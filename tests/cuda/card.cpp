#include "tests/cuda/card.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>

#include "engine/base/registry.h"

namespace td::stand_in {

struct Moment {
  cudaStream_t stream;
  std::int64_t step;

  bool isIn(const Clock& clock) const { return clock.contains(stream) && clock.at(stream) >= step; }
};

struct Access {
  Moment moment;
  bool wrote;
  std::int64_t first;
  std::int64_t end;
};

struct Step::Allocation {
  int card;
  std::intptr_t start;
  std::vector<unsigned char> bytes;
  std::vector<Access> accesses = {};
};

namespace {

constexpr std::intptr_t firstAddress = std::intptr_t{1} << 62;
constexpr int rubbish = 0xFF;

struct State {
  std::recursive_mutex mutex;
  Faults faults;
  Usage usage;
  Clock awaited;
  std::list<std::pair<Moment, std::function<void()>>> pending;
  std::map<std::intptr_t, Step::Allocation> allocations;
  std::intptr_t nextAddress = firstAddress;
  Step* present = nullptr;
};

State& state() {
  return immortal<State>();
}

}  // namespace

Faults& faults() {
  return state().faults;
}

Usage& usage() {
  return state().usage;
}

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "A contract of CUDA was broken: %s\n", rule);
  std::abort();
}

std::unique_lock<std::recursive_mutex> lockCards() {
  return std::unique_lock(state().mutex);
}

bool fails() {
  const auto lock = lockCards();
  if (faults().callsLeft < 0) return false;
  return faults().callsLeft-- == 0;
}

bool converges() {
  return faults().easyMatrices-- > 0 || faults().stubbornMatrices-- <= 0;
}

int& currentCard() {
  thread_local int card = -1;
  return card;
}

bool isOnCard(const void* address) {
  return reinterpret_cast<std::intptr_t>(address) >= firstAddress;
}

void merge(Clock& into, const Clock& other) {
  for (const auto& [stream, step] : other) into[stream] = std::max(into[stream], step);
}

void arriveAt(const Clock& clock) {
  merge(state().awaited, clock);
  std::erase_if(state().pending, [](const auto& each) {
    if (!each.first.isIn(state().awaited)) return false;
    each.second();
    return true;
  });
}

Step::Step(cudaStream_t stream) : lock_(lockCards()), stream_(stream) {
  require(stream != nullptr, "work goes on a stream of its own, not the default one");
  require(stream->card == currentCard(), "a stream's card is the current one");
  merge(stream->clock, state().awaited);
  ++stream->clock[stream];
  state().present = this;
}

Step::~Step() {
  for (const Touch& touch : touches_) {
    std::vector<Access>& accesses = touch.allocation->accesses;
    for (const Access& earlier : accesses) {
      const bool conflicts =
          (touch.writes || earlier.wrote) && touch.first < earlier.end && earlier.first < touch.end;
      require(!conflicts || earlier.moment.isIn(stream_->clock),
              "streams that share memory wait for each other");
    }
    std::erase_if(accesses, [&](const Access& earlier) {
      const bool covered = earlier.moment.stream == stream_ && touch.writes >= earlier.wrote &&
                           touch.first <= earlier.first && earlier.end <= touch.end;
      return covered || earlier.moment.isIn(state().awaited);
    });
    accesses.push_back({{stream_, stream_->clock[stream_]}, touch.writes, touch.first, touch.end});
  }
  if (released_) state().allocations.erase(reinterpret_cast<std::intptr_t>(released_));
  state().present = nullptr;
}

Step& Step::present() {
  return *state().present;
}

void* Step::allocate(std::int64_t bytes) {
  if (bytes > faults().memory - usage().bytesInUse) return nullptr;
  usage().bytesInUse += bytes;
  const std::intptr_t start = state().nextAddress;
  state().nextAddress += (bytes / 256 + 16) * 256;
  state().allocations.insert({start, {stream_->card, start, std::vector<unsigned char>(bytes, rubbish)}});
  void* address = reinterpret_cast<void*>(start);  // NOLINT(performance-no-int-to-ptr)
  reach(address, bytes, 1, true);
  return address;
}

void Step::release(void* address) {
  const auto found = state().allocations.find(reinterpret_cast<std::intptr_t>(address));
  require(found != state().allocations.end(), "what is freed was allocated");
  reach(address, std::ssize(found->second.bytes), 1, true);
  usage().bytesInUse -= std::ssize(found->second.bytes);
  released_ = address;
}

void* Step::reach(const void* address, std::int64_t bytes, std::int64_t alignment, bool writes) {
  const auto wanted = reinterpret_cast<std::intptr_t>(address);
  require((wanted & (alignment - 1)) == 0, "an address is aligned");
  const auto holds = [&](const Allocation& allocation) {
    return wanted >= allocation.start && wanted + bytes <= allocation.start + std::ssize(allocation.bytes);
  };
  for (Touch& touch : touches_) {
    if (touch.writes != writes || !holds(*touch.allocation)) continue;
    const std::int64_t offset = wanted - touch.allocation->start;
    touch.first = std::min(touch.first, offset);
    touch.end = std::max(touch.end, offset + bytes);
    return touch.allocation->bytes.data() + offset;
  }
  require(isOnCard(address), "this address is one on the card");
  const auto after = state().allocations.upper_bound(wanted);
  require(after != state().allocations.begin() && holds(std::prev(after)->second),
          "an access stays within a live allocation");
  Allocation& allocation = std::prev(after)->second;
  require(allocation.card == stream_->card, "memory is used on its own card");
  const std::int64_t offset = wanted - allocation.start;
  touches_.push_back({&allocation, writes, offset, offset + bytes});
  return allocation.bytes.data() + offset;
}

void Step::spoil(const void* address, std::int64_t bytes) {
  std::memset(reach(address, bytes, 1, true), rubbish, bytes);
}

void Step::whenAwaited(std::function<void()> action) {
  state().pending.emplace_back(Moment{stream_, stream_->clock[stream_]}, std::move(action));
}

}  // namespace td::stand_in
