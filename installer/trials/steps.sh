# What the routes of prove.sh do inside their clean roots. PROGRAM and PYTHON are paths from the user's home, or names on PATH.
set -euxo pipefail
export DEBIAN_FRONTEND=noninteractive PIP_CERT=/trials/ca-certificates.crt MAMBA_SSL_VERIFY=/trials/ca-certificates.crt
mount -t tmpfs shared /dev/shm
apt-get update -qq
cd /home/user

add() { apt-get install -y -qq --no-install-recommends "$@" >/dev/null; }
add_desktop() { add xvfb xauth weston libsm6 libx11-xcb1 fonts-dejavu-core pulseaudio libasound2-plugins; }
as_user() { runuser --user user -- "$@"; }
wait_for() { timeout 60 sh -c "until [ -e $1 ]; do sleep 0.1; done"; }

has_no_build_path() {
  if grep --recursive --files-with-matches --fixed-strings "$BUILT_IN" "$@"; then return 1; fi
}

finds_nvidias_libraries() {
  ldd "$1"/lib/python3.??/site-packages/tensordesk/lib/tensordesk/cuda_backend.so >/tmp/libraries
  grep "libcusolver.* => .*$1/" /tmp/libraries
  if grep 'not found' /tmp/libraries; then return 1; fi
}

# without_a_screen PROGRAM PYTHON: the README's example, the formats and the demo.
without_a_screen() {
  rm -rf samples psd.pdf demo
  as_user "$1" samples
  cp samples/motor.wav .
  sed -n '/^```python/,/^```$/{/^```/!p}' /trials/README.md >example.py
  as_user "$2" example.py
  as_user "$2" /trials/formats.py
  as_user "$1" demo -o demo
  test -s psd.pdf -a -s demo/report.pdf
  as_user "$1" devices | grep '^cuda: unavailable: .'
}

# in_window PROGRAM SCRIPT PLATFORM [COMMAND...]: runs the script in the console of a window that the command starts.
in_window() {
  rm -f console.tdesk
  as_user "${@:4}" timeout 90 "$1" --script "$2" motor.wav
  test -s console.tdesk -a "$(cat platform.txt)" = "$3"
}

# whole_workbench PROGRAM PYTHON
whole_workbench() {
  without_a_screen "$@"
  in_window "$1" /trials/console.py xcb xvfb-run --auto-servernum
  local session=/tmp/session
  install -d -m 700 -o user $session
  as_user env XDG_RUNTIME_DIR=$session weston --backend=headless-backend.so --use-pixman --socket=trial &
  wait_for $session/trial
  in_window "$1" /trials/console.py wayland env XDG_RUNTIME_DIR=$session XDG_SESSION_TYPE=wayland WAYLAND_DISPLAY=trial
  as_user /trials/sound_server.sh $session &
  wait_for $session/socket
  test "$(runuser --user user -- env ALSA_CONFIG_PATH=$session/alsa.conf "$2" -c 'import tensordesk as td; print(td.sound_devices()[0].name)' 2>&1)" = default
  as_user "$1" report console.tdesk -o report.pdf
  as_user "$1" batch console.tdesk --input 'motor=samples/*.wav' -o results
  test -s report.pdf -a -s results/motor/report.pdf
}

# beside PROGRAM PYTHON BINDING: our figures in the process of PySide6 or PyQt6, and its library in our console.
beside() {
  as_user env QT_QPA_PLATFORM=offscreen "$2" -c "from $3.QtWidgets import *; app = QApplication([]); exec(open('example.py').read())"
  { echo "from $3.QtGui import QImage; assert QImage(2, 3, QImage.Format.Format_RGB32).height() == 3"; cat /trials/console.py; } >beside.py
  in_window "$1" beside.py xcb xvfb-run --auto-servernum
}
