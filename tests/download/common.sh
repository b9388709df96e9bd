#!/usr/bin/env bash
# What the tests of both systems' downloads share.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/packaging/build.sh"
export here=$root/tests/download
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$root/tools/dev/install-packages" --only ffmpeg

[[ -z $(find "$root/dist" -size +80000000c) ]] || fail "A file in dist/ is larger than 80 MB."

# install_wheel PLATFORM: puts the wheel, NumPy and VapourSynth in $scratch/site.
install_wheel() {
  "$python/bin/pip" install --quiet --root-user-action=ignore --target "$scratch/site" --only-binary=:all: --platform "$1" \
    --platform "${2:-$1}" --no-compile "$root"/dist/avdenoise-*-"$1".whl vapoursynth
}

test_program() {
  AVDENOISE_PROGRAM=$1 "$python/bin/python" -B -m unittest discover -s "$here" -p program_test.py
}
