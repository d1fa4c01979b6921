#include "engine/runtime/plugin.h"

#include "plugins/formats/audio/audio.h"

TD_PLUGIN(registries) {
  registries.formats.add(
      {.name = "Audio",
       .extensions = {".wav", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".au", ".ogg", ".oga", ".opus"},
       .read = td::readAudio,
       .write = td::writeAudio,
       .record = td::recordAudio,
       .growth = td::Growth::bySamples});
  registries.formats.add({.name = "MP3", .extensions = {".mp3", ".mp2"}, .read = td::readMpeg});
}
