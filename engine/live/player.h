#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>

#include "engine/live/audible.h"
#include "engine/live/sound.h"

namespace td {

/// Sound on its way to a device. It goes on by itself until it ends or is stopped, and is safe from any
/// thread.
class Player {
 public:
  /// `sound` is at the rate of the device. Throws if that cannot be opened.
  static std::shared_ptr<Player> start(const SoundDevice& device, Audible sound, bool loops);
  explicit Player(bool loops) : loops_(loops) {}

  /// Fades over to another sound, at the same time in the data.
  void change(Audible sound);
  void setLooping(bool loops) { loops_ = loops; }
  void stop();

  /// Whether it has ended within that time. Throws what ended it early.
  bool wait(std::chrono::milliseconds longest) const;
  /// The time in the data that is being heard.
  double position() const { return position_; }

 private:
  void run(OpenSound& output, Audible sound);
  std::optional<Audible> takeChange();

  std::atomic<bool> loops_;
  std::atomic<double> position_ = 0;
  Monitor stopping_;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  std::optional<Audible> change_;
  bool hasEnded_ = false;
  std::exception_ptr error_;
};

}  // namespace td
