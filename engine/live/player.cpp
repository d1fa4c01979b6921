#include "engine/live/player.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "engine/base/changes.h"
#include "engine/live/pacer.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

constexpr std::int64_t playedBlock = 1024;

/// Frames for the device's channels, and where they lie in the data.
struct Stretch {
  std::vector<double> samples = {};
  double time = 0;
  double secondsPerFrame = 0;

  /// The largest factor under which it stays below the ceiling.
  double headroom() const {
    double peak = soundCeiling;
    for (const double value : samples) peak = std::max(peak, std::abs(value));
    return soundCeiling / peak;
  }
};

/// Reads a sound at its level, and fades its ends and any change of it, so that nothing clicks.
class Reel {
 public:
  Reel(Audible sound, int channels, const Progress& progress)
      : sound_(std::move(sound)), channels_(channels), progress_(progress) {}

  /// Empty at the end.
  Stretch next(std::optional<Audible> other, bool loops) {
    const std::vector<double> leaving = other ? read().samples : std::vector<double>();
    if (other) {
      const double place = std::round((time() - other->start) / other->secondsPerFrame);
      place_ = place >= 0 && place < static_cast<double>(other->frames.extent(0))
                   ? static_cast<std::int64_t>(place)
                   : 0;
      sound_ = *std::move(other);
    }
    if (loops && place_ == sound_.frames.extent(0)) place_ = 0;
    Stretch stretch = read();
    place_ += std::ssize(stretch.samples) / channels_;
    stretch.samples.resize(std::max(stretch.samples.size(), leaving.size()));
    for (std::size_t index = 0; index < leaving.size(); ++index)
      stretch.samples[index] = std::lerp(leaving[index], stretch.samples[index],
                                         static_cast<double>(index) / static_cast<double>(leaving.size()));
    return stretch;
  }

 private:
  double time() const { return sound_.start + static_cast<double>(place_) * sound_.secondsPerFrame; }

  Stretch read() const {
    const std::int64_t length = sound_.frames.extent(0);
    const std::int64_t count = std::min(playedBlock, length - place_);
    if (count == 0) return {};
    const Array frames = packedCopy(sound_.frames.sliced(0, place_, count), DType::float64, progress_);
    const double fade = std::min(240.0, static_cast<double>(length) / 8);
    Stretch stretch{std::vector<double>(count * channels_), time(), sound_.secondsPerFrame};
    for (std::int64_t index = 0; index < count; ++index) {
      const double* frame = frames.data<double>() + index * frames.extent(1);
      const std::array sides{frame[0], frame[frames.extent(1) - 1]};
      const auto fromEdge = static_cast<double>(std::min(place_ + index, length - 1 - place_ - index));
      for (int channel = 0; channel < channels_; ++channel) {
        const double value = (channels_ == 1 ? (sides[0] + sides[1]) / 2 : sides.at(channel)) * sound_.gain *
                             std::min(fromEdge / fade, 1.0);
        stretch.samples[index * channels_ + channel] = std::isfinite(value) ? value : 0;
      }
    }
    return stretch;
  }

  Audible sound_;
  int channels_;
  Progress progress_;
  std::int64_t place_ = 0;
};

/// Lowers the level in time for a peak in the next stretch, and raises it again by 6 dB a second.
std::vector<float> limited(const Stretch& stretch, const Stretch& next, double& factor) {
  constexpr double recovery = 1.015;
  const double from = std::min(factor, stretch.headroom());
  factor = std::min({from * recovery, stretch.headroom(), next.headroom()});
  std::vector<float> samples(stretch.samples.size());
  for (std::size_t index = 0; index < samples.size(); ++index)
    samples[index] = static_cast<float>(
        stretch.samples[index] *
        std::lerp(from, factor, static_cast<double>(index) / static_cast<double>(samples.size())));
  return samples;
}

}  // namespace

std::shared_ptr<Player> Player::start(const SoundDevice& device, Audible sound, bool loops) {
  // Long enough for a lazy chain to compute a block, and short enough for a change to be heard at once.
  constexpr double ahead = 0.3;
  auto output =
      std::make_shared<OpenSound>(device, SoundFlow::output, std::min(device.outputs, 2), device.rate, ahead);
  auto player = std::make_shared<Player>(loops);
  player->position_ = sound.start;
  startLiveThread([player, output = std::move(output), sound = std::move(sound)]() mutable {
    std::exception_ptr error;
    try {
      player->run(*output, sound);
    } catch (const Cancelled&) {
      output->port.silence();
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    // What the device still holds is heard to its end.
    std::this_thread::sleep_for(std::chrono::duration<double>(output->latency() + 0.05));
    output = nullptr;
    const std::scoped_lock lock(player->mutex_);
    player->hasEnded_ = true;
    player->error_ = error;
    player->ended_.notify_all();
    announceChange();
  });
  return player;
}

void Player::run(OpenSound& output, Audible sound) {
  SoundPort& port = output.port;
  const Progress progress(stopping_);
  std::deque<std::pair<std::int64_t, Stretch>> written;  // By their first frames.
  const auto waitUntil = [&](const auto& condition) {
    for (int polls = 0;; ++polls, std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      progress.check();
      // Not at once, since the device may have stood still for want of samples.
      if (polls >= 200) output.requireAlive();
      const std::int64_t heard =
          std::max<std::int64_t>(port.framesRead() - std::llround(output.latency() * port.rate), 0);
      while (written.size() > 1 && written[1].first <= heard) written.pop_front();
      if (!written.empty())
        position_ = written[0].second.time +
                    static_cast<double>(heard - written[0].first) * written[0].second.secondsPerFrame;
      if (condition()) return;
    }
  };
  Reel reel(std::move(sound), port.channels, progress);
  double factor = 1;
  std::int64_t frames = 0;
  for (Stretch stretch = reel.next({}, false); !stretch.samples.empty();) {
    waitUntil([&] { return port.room() >= playedBlock; });
    Stretch next = reel.next(takeChange(), loops_);
    written.emplace_back(frames, Stretch{{}, stretch.time, stretch.secondsPerFrame});
    frames += port.write(limited(stretch, next, factor).data(), std::ssize(stretch.samples) / port.channels);
    stretch = std::move(next);
  }
  waitUntil([&] { return port.available() == 0; });
  const auto& [first, last] = written.back();
  position_ = last.time + static_cast<double>(frames - first) * last.secondsPerFrame;
}

void Player::change(Audible sound) {
  const std::scoped_lock lock(mutex_);
  change_ = std::move(sound);
}

std::optional<Audible> Player::takeChange() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(change_, std::nullopt);
}

void Player::stop() {
  stopping_.requestStop();
}

bool Player::wait(std::chrono::milliseconds longest) const {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, longest, [this] { return hasEnded_; });
  if (error_) std::rethrow_exception(error_);
  return hasEnded_;
}

}  // namespace td
