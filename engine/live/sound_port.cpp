#include "engine/live/sound_port.h"

#include <algorithm>
#include <limits>

namespace td {

SoundPort::SoundPort(int channelCount, double frameRate, std::int64_t capacity)
    : channels(channelCount), rate(frameRate), capacity_(capacity), ring_(capacity * channelCount) {}

std::int64_t SoundPort::write(const float* samples, std::int64_t frames) noexcept {
  frames = std::min(frames, room());
  for (std::int64_t done = 0, place = written_ % capacity_; done < frames; place = 0) {
    const std::int64_t count = std::min(frames - done, capacity_ - place);
    float* target = ring_.data() + place * channels;
    if (samples) {
      std::copy_n(samples + done * channels, count * channels, target);
    } else {
      std::fill_n(target, count * channels, std::numeric_limits<float>::quiet_NaN());
    }
    done += count;
  }
  written_ += frames;
  return frames;
}

std::int64_t SoundPort::read(float* samples, std::int64_t frames) noexcept {
  frames = std::min(frames, available());
  const std::int64_t place = read_ % capacity_;
  const std::int64_t beforeEnd = std::min(frames, capacity_ - place);
  float* rest = std::copy_n(ring_.data() + place * channels, beforeEnd * channels, samples);
  std::copy_n(ring_.data(), (frames - beforeEnd) * channels, rest);
  read_ += frames;
  return frames;
}

void SoundPort::capture(const float* samples, std::int64_t frames, std::int64_t lost) noexcept {
  owed_ += lost;
  owed_ -= write(nullptr, owed_);
  const std::int64_t refused = frames - (owed_ == 0 ? write(samples, frames) : 0);
  owed_ += refused;
  lost_ += lost + refused;
}

void SoundPort::render(float* samples, std::int64_t frames) noexcept {
  const std::int64_t count = faded_ ? 0 : read(samples, frames);
  std::fill(samples + count * channels, samples + frames * channels, 0.0F);
  if (!silenced_) return;
  faded_ = true;
  for (std::int64_t index = 0; index < count * channels; ++index) {
    const std::int64_t framesLeft = count - 1 - index / channels;
    samples[index] *= static_cast<float>(framesLeft) / static_cast<float>(count);
  }
}

}  // namespace td
