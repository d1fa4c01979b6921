#!/usr/bin/env bash
# sound_server.sh FOLDER: runs a PulseAudio whose only input hears its only output. With ALSA_CONFIG_PATH=FOLDER/alsa.conf,
# it is a program's only sound device. It is ready once FOLDER/socket is there.
set -euo pipefail
folder=$1
echo "pcm.default { type pulse server \"unix:$folder/socket\" }" >"$folder/alsa.conf"
exec env HOME="$folder" XDG_RUNTIME_DIR="$folder" XDG_CONFIG_HOME="$folder" DBUS_SESSION_BUS_ADDRESS=none LD_PRELOAD= \
  pulseaudio -n --daemonize=no --use-pid-file=no --exit-idle-time=300 --disable-shm --log-target="file:$folder/log" \
  --load="module-null-sink format=float32le rate=48000 channels=2 norewinds=1" \
  --load="module-native-protocol-unix auth-anonymous=1 socket=$folder/socket" 2>/dev/null
