#!/usr/bin/env bash
# Tries what users install in a clean Debian 12, where a missing dependency shows: the wheel, the .deb, the GPU bundle
# and the README's two commands, or those of `wheel deb bundle checkout` that are named. It takes root, and what wheel.sh,
# package.sh and gpu-bundle.sh have made. MIRROR names a Debian mirror other than debootstrap's own.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages package
base=$root/build/clean-root
system=$base.in-use
if [[ ! -e $base/.whole ]]; then
  rm -rf "$base"
  debootstrap --variant=minbase bookworm "$base" ${MIRROR:-}
  touch "$base/.whole"
fi

afresh() {
  rm -rf "$system"
  cp -a "$base" "$system"
}

# Runs standard input there, with none of this environment. The mount ends with the command.
inside() {
  { echo 'set -euxo pipefail'; cat; } >"$system/tmp/trial.sh"
  unshare --mount --pid --fork --mount-proc="$system/proc" chroot "$system" \
    env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive bash /tmp/trial.sh </dev/null
}

try_wheel() {
  cp "$root"/build/packages/*.whl "$root/installer/trials/formats.py" "$system/tmp"
  /usr/bin/python3 -m venv "$root/build/wheel/tools"
  "$root/build/wheel/tools/bin/pip" download --quiet --dest "$system/tmp" "numpy>=2"
  inside <<'END'
apt-get update -qq
apt-get install -y -qq --no-install-recommends python3-venv >/dev/null
python3 -m venv /tmp/fresh
/tmp/fresh/bin/pip install --quiet --no-index /tmp/*.whl
cd /root
/tmp/fresh/bin/python /tmp/formats.py
END
}

try_deb() {
  cp "$root"/build/packages/tensordesk_*.deb "$root"/installer/trials/*.py "$system/tmp"
  inside <<'END'
apt-get update -qq
apt-get install -y -qq --no-install-recommends /tmp/tensordesk_*.deb >/dev/null
if command -v c++ || command -v cmake; then exit 1; fi
cd /root
tensordesk demo -o demo
test -s demo/report.pdf
python3 /tmp/formats.py
QT_QPA_PLATFORM=offscreen timeout 60 tensordesk --script /tmp/console.py demo/bearing.wav
tensordesk report console.tdesk -o report.pdf
test -s report.pdf
tensordesk-selftest --device cpu
apt-get install -y -qq --no-install-recommends xvfb xauth python3-distributed python3-tqdm >/dev/null
rm console.tdesk
xvfb-run timeout 60 tensordesk --script /tmp/console.py demo/bearing.wav
tensordesk batch console.tdesk --input 'bearing=demo/*.wav' -o results
test -s results/bearing/report.pdf
apt-get remove -y -qq tensordesk >/dev/null
test ! -e /usr/lib/tensordesk
END
}

try_bundle() {
  cp -r "$root/build/gpu-bundle" "$system/root"
  /usr/bin/python3 -m venv "$root/build/wheel/tools"
  # NumPy's wheel, since Debian's would bring the LAPACK that the bundle must not need.
  "$root/build/wheel/tools/bin/pip" download --quiet --dest "$system/tmp" numpy
  inside <<'END'
apt-get update -qq
apt-get install -y -qq --no-install-recommends python3-venv >/dev/null
python3 -m venv /tmp/fresh
/tmp/fresh/bin/pip install --quiet --no-index /tmp/*.whl
cd /root
PYTHON=/tmp/fresh/bin/python gpu-bundle/run --device cpu
END
}

try_checkout() {
  git clone --quiet "$root" "$system/root/tensordesk"
  inside <<'END'
cd /root/tensordesk
installer/run.sh
test -s tensordesk-demo/report.pdf
installer/test.sh
END
}

(($# > 0)) || set -- wheel deb bundle checkout
for trial; do
  afresh
  "try_$trial"
  echo "The $trial works in a clean Debian 12."
done
