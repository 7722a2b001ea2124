# shellcheck shell=bash
# What the parts of `make test-systems` share. They run from the project's root.
set -euo pipefail

BUILD=$(realpath "${BUILD:-build}")
SYSTEMS=$BUILD/systems
export BUILD DOWNLOADS=$SYSTEMS/downloads
# Nothing of the calling make's may reach a build for another system.
unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS CPPFLAGS LDFLAGS

# An ordinary user can enter it, wherever the project is.
scratch=$(mktemp -d)
chmod 755 "$scratch"
trap 'rm -rf "$scratch"' EXIT

# unpack SUITE ARCH FOLDER PACKAGE...: unpacks Debian packages, and all that they
# depend on, into the folder.
unpack() {
	tests/systems/unpack "$@"
}

# skip PART REASON
skip() {
	printf 'skip  %s: %s\n0 passed, 0 failed, 1 skipped\n' "$1" "$2"
	exit 0
}
