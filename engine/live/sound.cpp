#include "engine/live/sound.h"

#include <algorithm>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {
namespace {

struct KnownInputs {
  std::mutex mutex;
  std::vector<std::string> names;
};

}  // namespace

Registry<SoundSystem>& soundSystems() {
  return immortal<Registry<SoundSystem>>();
}

std::vector<SoundDevice> soundDevices() {
  const auto systems = soundSystems().all();
  std::vector devices = systems.empty() ? std::vector<SoundDevice>() : systems.back()->devices();
  auto& known = immortal<KnownInputs>();
  const std::scoped_lock lock(known.mutex);
  known.names.clear();
  for (const SoundDevice& device : devices) {
    if (device.inputs > 0) known.names.push_back(device.name);
  }
  return devices;
}

std::vector<std::string> knownSoundInputs() {
  const std::scoped_lock lock(immortal<KnownInputs>().mutex);
  return immortal<KnownInputs>().names;
}

SoundDevice soundDeviceFor(const std::string& name, SoundFlow flow) {
  const bool isInput = flow == SoundFlow::input;
  const char* noun = isInput ? "input" : "output";
  std::vector devices = soundDevices();
  std::erase_if(devices,
                [&](const SoundDevice& each) { return (isInput ? each.inputs : each.outputs) == 0; });
  if (devices.empty())
    throw UnsupportedError("there is no sound {}{}", noun,
                           soundSystems().all().empty() ? ", since PortAudio is not installed" : "");
  std::vector<SoundDevice> matches;
  std::vector<std::string> names;
  for (const SoundDevice& each : devices) {
    if (name.empty() ? (isInput ? each.isDefaultInput : each.isDefaultOutput) : each.name == name)
      return each;
    if (lowerCase(each.name).find(lowerCase(name)) != std::string::npos) matches.push_back(each);
    names.push_back(literal(each.name));
  }
  if (matches.size() == 1 || name.empty()) return matches[0];
  throw InputError("{} sound {} is called {}; choose {}", matches.empty() ? "no" : "more than one", noun,
                   literal(name), alternatives(names));
}

OpenSound::OpenSound(const SoundDevice& device, SoundFlow flow, int channels, double rate, double seconds)
    : port(channels, rate, std::llround(std::ceil(rate * seconds))),
      name_(device.name),
      stream_(withContext(name_, [&] { return soundSystems().all().back()->open(name_, flow, port); })) {}

void OpenSound::requireAlive() {
  // A sound server may take two seconds to wake an idle device.
  constexpr std::chrono::seconds patience{5};
  const auto now = std::chrono::steady_clock::now();
  if (const std::int64_t frames = port.framesRead(); std::exchange(frames_, frames) != frames) moved_ = now;
  if (!stream_->isActive() || now - moved_ > patience)
    throw FileError("the sound device {} has stopped; it may be unplugged", literal(name_));
}

}  // namespace td
