// The ring of a sound device, and the player on a device that the test turns by hand.
#include <cmath>
#include <numbers>
#include <thread>

#include "engine/live/feed_kinds.h"
#include "engine/live/player.h"
#include "engine/runtime/runtime.h"
#include "engine/tensor/computed.h"
#include "tests/support/helpers.h"

using namespace td;
using namespace td::test;

namespace {

constexpr double rate = 48000;
std::atomic<SoundPort*> opened = nullptr;

struct HandTurned : SoundStream {
  bool isActive() const override { return true; }
  double latency() const override { return 0; }
};

/// Computed as it is read.
Tensor waveform(double seconds, const std::function<double(double time)>& value) {
  const auto length = static_cast<std::int64_t>(seconds * rate);
  const auto fill = [value](const Shape& start, const MutableArray& block, const Progress&) {
    Values values(block.size());
    for (std::int64_t index = 0; index < block.size(); ++index)
      values[index] = value(static_cast<double>(start[0] + index) / rate);
    copyOnHost(arrayOf(values), block);
  };
  return {computedArray({length}, DType::float64, {fill, {}}),
          {.axes = {{.name = "time", .size = length, .unit = Unit("s"), .spacing = 1 / rate}}}};
}

double tone(double frequency, double time) {
  return std::sin(2 * std::numbers::pi * frequency * time);
}

std::shared_ptr<Player> play(const Tensor& data, bool loops = false) {
  return Player::start(soundDeviceFor({}, SoundFlow::output), audible(data, rate, 1, {}, {}), loops);
}

/// Adds so many seconds of the output to `heard`.
void listen(std::vector<float>& heard, double seconds) {
  const std::size_t end = heard.size() + static_cast<std::size_t>(seconds * rate);
  std::size_t done = heard.size();
  heard.resize(end);
  while (done < end) {
    WAIT_UNTIL(opened.load()->available() > 0);
    done += opened.load()->read(heard.data() + done, static_cast<std::int64_t>(end - done));
  }
}

float largestStep(const std::vector<float>& heard) {
  float largest = std::abs(heard[0]);
  for (std::size_t index = 1; index < heard.size(); ++index)
    largest = std::max(largest, std::abs(heard[index] - heard[index - 1]));
  return largest;
}

void end(Player& player) {
  player.stop();
  WAIT_UNTIL(player.wait({}));
}

}  // namespace

class SoundTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void initTestCase() {
    startEngine();
    soundSystems().add({"By hand", [] { return std::vector<SoundDevice>{{"hand", 1, 1, rate, true, true}}; },
                        [](const std::string&, SoundFlow, SoundPort& port) {
                          opened = &port;
                          return std::make_unique<HandTurned>();
                        }});
  }

  void everyFrameKeepsItsPlaceBetweenTwoThreadsOrIsCountedAsLost() {
    constexpr int frames = 300'000;
    SoundPort port(2, rate, 101);
    std::atomic<bool> hasEnough = false;
    std::thread device([&] {
      for (int next = 0, call = 0; !hasEnough; ++call) {
        const int lost = call % 50 == 0 ? 3 : 0;
        const int count = next < frames ? std::min(1 + call % 37, frames - next) : 0;
        next += count > 0 ? lost : 0;
        std::array<float, 74> block{};
        for (int index = 0; index < 2 * count; ++index) block[index] = static_cast<float>(2 * next + index);
        port.capture(block.data(), count, count > 0 ? lost : 0);
        next += count;
        if (call % 3 == 0) std::this_thread::yield();
      }
    });
    std::vector<float> all(std::size_t{2} * frames);
    for (std::int64_t done = 0; done < frames; std::this_thread::yield())
      done += port.read(all.data() + 2 * done, std::min<std::int64_t>(29, frames - done));
    hasEnough = true;
    device.join();
    std::int64_t gaps = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
      gaps += std::isnan(all[index]) ? 1 : 0;
      QVERIFY(std::isnan(all[index]) || all[index] == static_cast<float>(index));
    }
    // The last call may have lost some beyond the end.
    QVERIFY(gaps > 0 && port.framesLost() >= gaps / 2 && port.framesLost() <= gaps / 2 + 3);
  }

  void whatADeviceDropsWithoutAWordDuringAStallIsMarked() {
    const FeedKind& kind = feedKindNamed("listen");
    const auto feed = kind.create(bindArguments(kind.parameters({}), {{"seconds", 100}}));
    feed->resume();
    feed->onNews([once = std::make_shared<std::once_flag>()] {
      std::call_once(*once, [] { std::this_thread::sleep_for(std::chrono::milliseconds(600)); });
    });
    const std::vector<float> ones(512, 1);
    opened.load()->capture(ones.data(), 512, 0);
    WAIT_UNTIL(feed->status().dropped > 0);
    const Values window = valuesIn(feed->window()->results->at(0));
    const auto gaps = std::ranges::count_if(window, [](double each) { return std::isnan(each); });
    QVERIFY(gaps > 1.6 * rate && gaps == feed->status().dropped && std::ssize(window) == 512 + gaps &&
            window[511] == 1);
    feed->close();
    feed->catchUp();
  }

  void aStoppedOutputDiesAway() {
    SoundPort port(1, rate, 16);
    std::array<float, 4> block{1, 1, 1, 1};
    for (int count = 0; count < 3; ++count) port.write(block.data(), 4);
    port.silence();
    port.render(block.data(), 4);
    QVERIFY(block == (std::array{0.75F, 0.5F, 0.25F, 0.0F}));
    port.render(block.data(), 4);
    QVERIFY(block == (std::array<float, 4>{}));
  }

  void anotherSoundTakesOverAtTheSameTimeAndLevelWithoutAClick() {
    const Audible other =
        audible(waveform(3, [](double time) { return 1e-9 * tone(99.5, time); }), rate, 1, {}, {});
    const auto player =
        play(waveform(3, [](double time) { return 7 + 900 * tone(100, time + 0.0025); }), true);
    std::vector<float> heard;
    listen(heard, 0.5);
    player->change(other);
    listen(heard, 1.5);
    for (std::size_t index = 60'000; index < heard.size(); ++index)
      QVERIFY(std::abs(heard[index] - 0.1 * tone(99.5, static_cast<double>(index) / rate)) < 1e-3);
    WAIT_UNTIL(std::abs(player->position() - 2) < 1e-6);
    listen(heard, 1.5);
    WAIT_UNTIL(std::abs(player->position() - 0.5) < 1e-6);
    QVERIFY(largestStep(heard) < 0.002);
    end(*player);
  }

  void aRatioThatTakesSeveralFiltersKeepsPitchAndTime() {
    const Tensor data = waveform(0.002, [](double time) { return tone(4000, time); });
    const Audible sound = audible(data, rate, 0.003, {}, {});
    QVERIFY(std::abs(sound.secondsPerFrame * rate / 0.003 - 1) < 1.3e-4);
    const Values frames = valuesOf(sound.frames.sliced(0, 10'000, 9000));
    for (int index = 0; index < 9000; ++index)
      QVERIFY(std::abs(frames[index] - tone(4000, (10'000 + index) * sound.secondsPerFrame)) < 0.01);
  }

  void aBangThatTheEstimateMissedInTenHoursNeitherClipsNorClicks() {
    const auto player = play(waveform(36'000, [](double time) {
      return time > 1.2 && time < 1.21 ? std::nan("") : tone(100, time) * (time > 0.5 && time < 1 ? 1e4 : 1);
    }));
    std::vector<float> heard;
    listen(heard, 1.5);
    QVERIFY(std::abs(*std::max_element(heard.begin(), heard.begin() + 20'000) - 0.1) < 2e-3);
    QVERIFY(std::abs(std::ranges::max(heard) - soundCeiling) < 1e-3);
    QVERIFY(largestStep(heard) < 0.01 &&
            std::ranges::none_of(heard, [](float each) { return std::isnan(each); }));
    end(*player);
  }
};

QTEST_GUILESS_MAIN(SoundTest)
#include "test_sound.moc"
