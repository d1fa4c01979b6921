#!/usr/bin/env bash
# Packs what gpu-bundle.sh has built.
set -euo pipefail
source "$(dirname "$0")/../common.sh"
cd "$root/build"

stage=$PWD/gpu-bundle-contents
rm -rf "$stage" gpu-bundle
mkdir -p "$stage"/{checks,licences,lib/others} gpu-bundle
cp --parents bin/tensordesk-selftest lib/libtensordesk.so lib/tensordesk/{cuda_backend.so,libscipy_openblas.*} python/tensordesk/{*.{py,so},*/*.py} \
  lib/tensordesk/plugins/{cuda.so,device_webgpu.so,webgpu/*.so} "$stage"
cp other-python/*.so "$stage/python/tensordesk"
cp "$root"/installer/gpu/*.py "$stage/checks"
cp "$root/LICENSE" "$root/installer/debian/copyright" "$stage/licences"

binaries() { find "$stage" -type f \( -name '*.so' -o -name '*.so.*' -o -path '*/bin/*' \); }
# The C and C++ libraries are the target's own, and NVIDIA's are not ours to pass on.
for library in $(ldd lib/libtensordesk.so | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so/ { print $3 }'); do
  cp --dereference "$library" "$stage/lib/others"
  package=$(dpkg-query --search "*/$(realpath "$library" | sed 's|.*/x86_64-linux-gnu/||')" | sed -n '1s/:.*//p')
  cp "/usr/share/doc/$package/copyright" "$stage/licences/$package"
done
# Each finds the others by relative paths, which leaves NumPy, CuPy and PyTorch with their own libraries.
for binary in $(binaries); do
  strip --strip-unneeded "$binary"
  lib=\$ORIGIN/$(realpath --relative-to="$(dirname "$binary")" "$stage/lib")
  patchelf --set-rpath "\$ORIGIN:$lib:$lib/others:/usr/local/cuda/lib64" "$binary"
done

tar --create --directory "$stage" . | xz -T0 -"${XZ_LEVEL:-6}" >gpu-bundle/tensordesk.tar.xz
cp "$root/installer/gpu/run" gpu-bundle
rm -rf "$stage"
size=$(du --summarize --block-size=1M gpu-bundle | cut -f1)
((size <= 45)) || { echo "The bundle has $size MiB, which is over 45." >&2; exit 1; }
echo "Copy build/gpu-bundle ($size MiB) to the machine with the card, and start gpu-bundle/run there."
