#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include <ctime>
#include "engine/live/feed_kinds.h"
#include "engine/live/sound.h"

namespace td {
namespace {

constexpr std::chrono::milliseconds soundPollInterval{8};
/// Samples come in whole multiples of this, so that the segments of a waterfall mostly stay the same ones as
/// it scrolls.
constexpr std::int64_t soundBlock = 512;

/// Unlike the steady clock, it goes on while the computer sleeps.
double secondsSinceBoot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

class DeviceInlet : public Inlet {
 public:
  DeviceInlet(SoundDevice device, int channels, double rate)
      : device_(std::move(device)), channels_(channels), rate_(rate) {
    open();
  }

  std::chrono::milliseconds poll(Feed& feed) override {
    // A sound server drops samples without a word once its queue is full. So after a stall, the clock is
    // asked, when the queue has had time to arrive.
    const double now = secondsSinceBoot();
    if (now - std::exchange(polled_, now) > 0.5 && sound_->port.framesRead() > 0) doubtEnds_ = now + 1;
    if (now < doubtEnds_) return soundPollInterval;
    if (std::exchange(doubtEnds_, 0) > 0 &&
        now - drained_ - static_cast<double>(sound_->port.available()) / rate_ > 0.25)
      bridge(feed);

    SoundPort& port = sound_->port;
    const std::int64_t available = port.available();
    drained_ = now - static_cast<double>(available % soundBlock) / rate_;
    if (const std::int64_t frames = available - available % soundBlock; frames > 0) {
      const MutableArray block = allocateOnHost({frames, channels_}, DType::float32);
      port.read(block.data<float>(), frames);
      feed.push(block);
    }
    if (const std::int64_t lost = port.framesLost(); lost > lost_)
      feed.countLost(lost - std::exchange(lost_, lost));
    sound_->requireAlive();
    return soundPollInterval;
  }

  std::string soundDevice() const override { return device_.name; }

 private:
  /// The ring outlasts a disk that keeps a recording waiting for seconds.
  void open() {
    sound_ = nullptr;
    sound_ = std::make_unique<OpenSound>(device_, SoundFlow::input, channels_, rate_, 10);
    lost_ = 0;
  }

  /// Nothing tells where the gap lies, so all since the stall began counts as lost.
  void bridge(Feed& feed) {
    constexpr double longestGap = 60;
    if (polled_ - drained_ > longestGap)
      throw FileError("it heard nothing for {:.0f} s, as when the computer sleeps", polled_ - drained_);
    open();
    feed.push(allocateOnHost({0, channels_}, DType::float32),
              std::llround((secondsSinceBoot() - drained_) * rate_));
  }

  SoundDevice device_;
  int channels_;
  double rate_;
  std::unique_ptr<OpenSound> sound_;
  std::int64_t lost_ = 0;
  double polled_ = 0;
  double drained_ = 0;  ///< The time of the last sample that the feed has.
  double doubtEnds_ = 0;
};

class SimulatedInlet : public Inlet {
 public:
  SimulatedInlet(std::int64_t channels, double rate) : channels_(channels), rate_(rate) {}

  std::chrono::milliseconds poll(Feed& feed) override {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    // After the computer has slept, it goes on from there.
    const auto due = static_cast<std::int64_t>(elapsed.count() * rate_) / soundBlock * soundBlock;
    done_ = std::max(done_, due - 1024 * soundBlock);
    const MutableArray block = allocateOnHost({due - done_, channels_}, DType::float32);
    for (float* sample = block.data<float>(); done_ < due; ++done_) {
      const double turns = 2 * std::numbers::pi * static_cast<double>(done_) / rate_;
      const double hum =
          0.2 * std::sin(50 * turns) + 0.06 * std::sin(150 * turns) + 0.03 * std::sin(250 * turns);
      const double whistle =
          0.05 * (1.1 + std::sin(0.7 * turns)) * std::sin(rate_ / 16 * (turns + 2 * std::sin(0.3 * turns)));
      for (std::int64_t channel = 0; channel < channels_; ++channel)
        *sample++ = static_cast<float>(hum + whistle / static_cast<double>(channel + 1)) + noise_(random_);
    }
    feed.push(block);
    return soundPollInterval;
  }

 private:
  std::int64_t channels_;
  double rate_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::int64_t done_ = 0;
  std::minstd_rand random_{1};
  std::uniform_real_distribution<float> noise_{-0.005F, 0.005F};
};

}  // namespace

std::unique_ptr<Inlet> openSoundInput(Feed& feed, const Arguments& arguments) {
  // ALSA's plugins, which lead to a sound server, claim at least this many channels whatever the microphone
  // has.
  constexpr int claimedByServers = 32;
  const Value& source = arguments.at("source");
  const SoundDevice device = source == simulatedInput
                                 ? SoundDevice{simulatedInput, 1, 0, 48000, false, false}
                                 : soundDeviceFor(source.isNone() ? "" : source.text(), SoundFlow::input);
  const Value& given = arguments.at("channels");
  const bool isServer = device.inputs >= claimedByServers && device.name.find("(hw:") == std::string::npos;
  const int channels = given.isNone() ? (isServer ? 1 : device.inputs) : static_cast<int>(given.integer());
  const double rate = rateIn(arguments, device.rate);
  if (rate < 1000 || rate > 1e6)
    throw InputError(concerning("fs"), "sound has from 1 kHz to 1 MHz, not {:g} Hz", rate);
  const Description whole = describeWindow(rate, channels, arguments.at("seconds"), DType::float32);
  std::unique_ptr<Inlet> inlet;
  if (source == simulatedInput) {
    inlet = std::make_unique<SimulatedInlet>(channels, rate);
  } else {
    inlet = std::make_unique<DeviceInlet>(device, channels, rate);
  }
  feed.begin(whole);
  return inlet;
}

}  // namespace td
