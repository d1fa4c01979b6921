// The sound devices, which a plugin brings.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "engine/base/registry.h"
#include "engine/live/sound_port.h"

namespace td {

struct SoundDevice {
  std::string name;
  int inputs;  ///< Channels, as are the outputs.
  int outputs;
  double rate;  ///< The one that it is opened at, unless another is asked for.
  bool isDefaultInput;
  bool isDefaultOutput;
};

enum class SoundFlow { input, output };

/// A device that is calling its port. Its end stops that.
class SoundStream {
 public:
  virtual ~SoundStream() = default;
  virtual bool isActive() const = 0;
  /// Seconds between the port and the air.
  virtual double latency() const = 0;
};

struct SoundSystem {
  std::string name;
  /// It opens each device for a moment, so only what the user asks of sound may call it.
  std::function<std::vector<SoundDevice>()> devices;
  std::function<std::unique_ptr<SoundStream>(const std::string& device, SoundFlow, SoundPort&)> open;
};
Registry<SoundSystem>& soundSystems();

std::vector<SoundDevice> soundDevices();
/// By its name or a part of that, or else the default. Throws, and lists those that there are.
SoundDevice soundDeviceFor(const std::string& name, SoundFlow flow);
/// The names of the inputs when they were last listed.
std::vector<std::string> knownSoundInputs();

/// A device with its port.
class OpenSound {
 public:
  OpenSound(const SoundDevice& device, SoundFlow flow, int channels, double rate, double seconds);

  /// Throws FileError if the device has stopped, or the port's reader has long had nothing to do.
  void requireAlive();
  double latency() const { return stream_->latency(); }

  SoundPort port;

 private:
  std::string name_;
  std::unique_ptr<SoundStream> stream_;
  std::int64_t frames_ = 0;
  std::chrono::steady_clock::time_point moved_ = std::chrono::steady_clock::now();
};

}  // namespace td
