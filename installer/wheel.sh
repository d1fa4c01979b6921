#!/usr/bin/env bash
# Builds a wheel into build/packages, with the libraries that it needs inside it. PYTHON names the Python that it is for.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages build package
install_wgpu
work=$root/build/wheel
rm -rf "$work/plain" "$work/unpacked" "$work/repaired"
"${PYTHON:-/usr/bin/python3}" -m venv "$work/tools"
export PATH=$work/tools/bin:$PATH
pip install --quiet auditwheel patchelf wheel
# NVIDIA's libraries are not ours to pass on.
pip wheel "$root" --no-deps --wheel-dir "$work/plain" --config-settings cmake.define.CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
# PortAudio must be the system's own, which knows its sound server.
auditwheel repair --exclude libportaudio.so.2 --plat "manylinux_$(getconf GNU_LIBC_VERSION | tr -dc 0-9. | tr . _)_$(uname -m)" --wheel-dir "$work/repaired" "$work"/plain/*.whl

# Each library that was copied in brings its licence.
wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl
licences=$(echo "$work"/unpacked/*/*.dist-info)/licenses
for library in "$work"/unpacked/*/tensordesk.libs/*; do
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}//')
  package=$(dpkg-query --search "*/$name" | sed -n '1s/:.*//p')
  cp "/usr/share/doc/$package/copyright" "$licences/$package"
done
mkdir -p "$root/build/packages"
wheel pack --dest-dir "$root/build/packages" "$work"/unpacked/*
