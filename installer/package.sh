#!/usr/bin/env bash
# Builds the .deb packages into build/packages, and checks them with lintian.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages build package
# Debian's usual variables say who packed it, or else the last commit does.
packager="${DEBFULLNAME:-$(git -C "$root" log -1 --format=%an)} <${DEBEMAIL:-$(git -C "$root" log -1 --format=%ae)}>"
build programs -DTD_PACKAGER="$packager" "$for_all_cards"
rm -f "$root"/build/packages/*.deb
(cd "$root/build" && cpack)
lintian --allow-root --fail-on error "$root"/build/packages/*.deb
ls "$root"/build/packages/*.deb
