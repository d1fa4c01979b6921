#include <portaudio.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "engine/platform/libraries.h"
#include "engine/runtime/plugin.h"

namespace td {
namespace {

/// No function of PortAudio may run beside another.
std::recursive_mutex& libraryMutex() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

void require(PaError code) {
  if (code < 0)
    throw UnsupportedError("{}", code == paUnanticipatedHostError ? Pa_GetLastHostErrorInfo()->errorText
                                                                  : Pa_GetErrorText(code));
}

/// ALSA and JACK print a line for each device that PortAudio looks for in vain.
void quietenHosts() {
  const Library linked(pluginFolder() / "sound_portaudio.so");
  void (*const ignore)() = [] {};
  for (const char* name :
       {"snd_lib_error_set_handler", "jack_set_error_function", "jack_set_info_function"}) {
    if (const auto setter = linked.function<void(void (*)())>(name)) setter(ignore);
  }
}

/// PortAudio counts these, and looks for devices anew once all have ended.
class LibraryUse {
 public:
  LibraryUse() {
    const std::scoped_lock lock(libraryMutex());
    quietenHosts();
    require(Pa_Initialize());
  }
  ~LibraryUse() {
    const std::scoped_lock lock(libraryMutex());
    Pa_Terminate();
  }
  LibraryUse(const LibraryUse&) = delete;
  LibraryUse& operator=(const LibraryUse&) = delete;
};

std::vector<SoundDevice> listDevices() {
  const LibraryUse use;
  const std::scoped_lock lock(libraryMutex());
  std::vector<SoundDevice> devices;
  for (PaDeviceIndex index = 0; index < Pa_GetDeviceCount(); ++index) {
    const PaDeviceInfo& info = *Pa_GetDeviceInfo(index);
    // PortAudio tries 44.1 kHz first, where most cards and sound servers run at 48.
    constexpr double usual = 48000;
    const bool plays = info.maxOutputChannels > 0;
    const PaStreamParameters probe{index, std::min(plays ? info.maxOutputChannels : info.maxInputChannels, 2),
                                   paFloat32, 0.05, nullptr};
    const bool hasUsual = Pa_IsFormatSupported(plays ? nullptr : &probe, plays ? &probe : nullptr, usual) ==
                          paFormatIsSupported;
    devices.push_back({info.name, info.maxInputChannels, info.maxOutputChannels,
                       hasUsual ? usual : info.defaultSampleRate, index == Pa_GetDefaultInputDevice(),
                       index == Pa_GetDefaultOutputDevice()});
  }
  return devices;
}

class Stream : public SoundStream {
 public:
  Stream(const std::string& device, SoundFlow flow, SoundPort& port) : port_(port) {
    const std::scoped_lock lock(libraryMutex());
    PaDeviceIndex index = 0;
    while (index < Pa_GetDeviceCount() && Pa_GetDeviceInfo(index)->name != device) ++index;
    if (index == Pa_GetDeviceCount()) require(paDeviceUnavailable);
    // The device's own buffer. An input is read as each block arrives, so a long one costs it no time.
    constexpr double buffered = 0.08;
    constexpr unsigned long block = 512;
    const bool isInput = flow == SoundFlow::input;
    const PaStreamParameters side{index, port.channels, paFloat32, buffered, nullptr};
    PaStream* opened = nullptr;
    require(Pa_OpenStream(&opened, isInput ? &side : nullptr, isInput ? nullptr : &side, port.rate, block,
                          paNoFlag, &Stream::exchange, this));
    stream_.reset(opened);
    const PaStreamInfo& info = *Pa_GetStreamInfo(opened);
    if (std::abs(info.sampleRate / port.rate - 1) > 1e-4)
      throw InputError(concerning("fs"), "the device has {:g} Hz, and not {:g}", info.sampleRate, port.rate);
    latency_ = isInput ? info.inputLatency : info.outputLatency;
    require(Pa_StartStream(opened));
  }

  bool isActive() const override {
    // Listing the devices can take longer than a player has samples for.
    const std::unique_lock lock(libraryMutex(), std::try_to_lock);
    return !lock || Pa_IsStreamActive(stream_.get()) == 1;
  }
  double latency() const override { return latency_; }

 private:
  static int exchange(const void* input, void* output, unsigned long frames,
                      const PaStreamCallbackTimeInfo* time, PaStreamCallbackFlags flags,
                      void* user) noexcept {
    auto& self = *static_cast<Stream*>(user);
    const auto count = static_cast<std::int64_t>(frames);
    if (output) self.port_.render(static_cast<float*>(output), count);
    if (!input) return paContinue;
    // The device says only that it has lost some. Its clock tells how many.
    const double late = self.due_ > 0 ? std::clamp(time->inputBufferAdcTime - self.due_, 0.0, 3600.0) : 0;
    self.due_ = time->inputBufferAdcTime + static_cast<double>(count) / self.port_.rate;
    const std::int64_t lost =
        (flags & paInputOverflow) != 0 ? std::max<std::int64_t>(std::llround(late * self.port_.rate), 1) : 0;
    self.port_.capture(static_cast<const float*>(input), count, lost);
    return paContinue;
  }

  struct Closer {
    void operator()(PaStream* stream) const {
      const std::scoped_lock lock(libraryMutex());
      Pa_CloseStream(stream);
    }
  };

  LibraryUse use_;
  SoundPort& port_;
  double latency_ = 0;
  double due_ = 0;  ///< The callback's own.
  std::unique_ptr<PaStream, Closer> stream_;
};

}  // namespace
}  // namespace td

TD_PLUGIN(registries) {
  // conda's ALSA lacks the plugins that lead to PipeWire and PulseAudio, and the system's serve it.
  if (TD_OWN_ALSA) td::useSystemsAlsaPlugins();
  registries.sound.add(
      {"PortAudio", td::listDevices, [](const std::string& device, td::SoundFlow flow, td::SoundPort& port) {
         return std::make_unique<td::Stream>(device, flow, port);
       }});
}
