#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace td {

/// The ring of samples between a sound device's callback and one thread of ours. Neither side allocates,
/// locks or waits.
class SoundPort {
 public:
  SoundPort(int channelCount, double frameRate, std::int64_t capacity);

  /// For an input's callback. Frames that were `lost` before these, or that find no room, become NaN in their
  /// own place.
  void capture(const float* samples, std::int64_t frames, std::int64_t lost) noexcept;
  /// For an output's callback. It gives silence where the ring is empty.
  void render(float* samples, std::int64_t frames) noexcept;

  /// These two take as many frames as they can, and return that number. Null `samples` are written as NaN.
  std::int64_t write(const float* samples, std::int64_t frames) noexcept;
  std::int64_t read(float* samples, std::int64_t frames) noexcept;
  /// Has the output die away within one callback, whatever the ring still holds.
  void silence() { silenced_ = true; }

  std::int64_t available() const { return written_ - read_; }
  std::int64_t room() const { return capacity_ - available(); }
  std::int64_t framesRead() const { return read_; }
  std::int64_t framesLost() const { return lost_; }

  const int channels;
  const double rate;

 private:
  const std::int64_t capacity_;
  std::vector<float> ring_;
  std::atomic<std::int64_t> written_ = 0;
  std::atomic<std::int64_t> read_ = 0;
  std::atomic<std::int64_t> lost_ = 0;
  std::atomic<bool> silenced_ = false;
  // The callback's own.
  std::int64_t owed_ = 0;
  bool faded_ = false;
};

}  // namespace td
