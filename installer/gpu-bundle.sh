#!/usr/bin/env bash
# Makes build/gpu-bundle, which checks and times the GPUs of another machine. It serves this machine's Python, and the
# version that GPU_PYTHON names (3.12).
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages build package
version=${GPU_PYTHON:-3.12}
install_from_conda_forge "$root/build/python-$version" "python=$version"
build gpu_bundle_parts -DTD_BUNDLE_PYTHON="$version" "$for_all_cards"
exec "$root/installer/gpu/pack.sh"
