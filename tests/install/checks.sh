#!/usr/bin/env bash
# What must hold for an installation, however it was made. Sourcing this moves to a folder outside the checkout.
set -euo pipefail
export LC_ALL=C
trap 'echo "Failed at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
set -o errtrace

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

need() {
  for program in "$@"; do
    command -v "$program" >/dev/null || { echo "Skipped: $program is missing" && exit 77; }
  done
}

psnr() { ffmpeg -nostdin -i "$1" -i clean.y4m -lavfi psnr -f null - 2>&1 | sed -n 's/.*PSNR.* average:\([0-9]*\).*/\1/p'; }

check_program_denoises() {
  ffmpeg -nostdin -v error -f lavfi -i mandelbrot=size=64x48:end_scale=2.9 -frames:v 6 -pix_fmt yuv420p clean.y4m
  ffmpeg -nostdin -v error -i clean.y4m -vf noise=alls=20:allf=t -c:v ffv1 noisy.mkv
  "$1/bin/avdenoise" noisy.mkv denoised.mkv --preset veryfast
  local before after
  before=$(psnr noisy.mkv)
  after=$(psnr denoised.mkv)
  echo "PSNR went from $before to $after dB"
  ((before > 0 && after >= before + 3))
}

# The words that bash offers for the last argument.
completions() {
  _avdenoise avdenoise "${*: -1}" "${*: -2:1}"
  printf '%s\n' "${COMPREPLY[@]}"
}

check_manual_and_completion_match_help() {
  "$1/bin/avdenoise" --help-all | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , '\n' >options
  grep -qx -- --strength options

  MANWIDTH=200 man --warnings=w -l "$1/share/man/man1/avdenoise.1" 2>warnings >page
  diff /dev/null warnings
  sed 's/^ *\(-.\), /\1\n/' page | sed -n '/^OPTIONS/,/^EXIT/s/^ *\(-[^ ]*\).*/\1/p' | diff options -

  # shellcheck source=/dev/null
  source "$1/share/bash-completion/completions/avdenoise"
  completions avdenoise - | diff options -
  [[ $(completions avdenoise --algorithm nl) == $'nl4d\nnlmeans' ]]
  [[ $(completions avdenoise --quiet --skip-e) == --skip-existing ]]
}

# The shared library exports the classes and functions that the headers mark, and nothing else.
check_exports() {
  local prefix=$1 library=$2 version
  version=$(pkg-config --modversion avdenoise)
  readelf -d "$library" >dynamic
  grep -F "soname: [libavdenoise.so.${version%.*}]" dynamic

  sed -nE 's/^(class|struct) AVDENOISE_API (\w+).*/\2/p; s/^[^#]*AVDENOISE_(C_)?API [^(]* (\w+)\(.*/\2/p' \
    "$prefix"/include/avdenoise/* | sort -u >marked
  nm -DC --defined-only "$library" | cut -d' ' -f3- |
    sed -E 's/^[a-z ]+ for //; s/\[abi:\w+\]//; s/^avdenoise::(\w+)(::[^:(]+)?(\(.*)?$/\1/' | sort -u | diff marked -
}

# Builds the installed examples as a separate project, once by find_package and once by pkg-config, and runs them.
check_library_links() {
  local prefix=$1 libdir flags hidden=()
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name avdenoise.pc)")
  export PKG_CONFIG_PATH
  libdir=$(dirname "$PKG_CONFIG_PATH")
  if [[ -e $libdir/libavdenoise.so ]]; then
    check_exports "$prefix" "$libdir/libavdenoise.so"
    hidden=(-DCMAKE_DISABLE_FIND_PACKAGE_{hwy,CUDAToolkit}"=ON")
  fi

  cp -r "$prefix/share/doc/avdenoise/examples" examples
  cmake -S examples -B examples/build -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON "${hidden[@]}" \
    --no-warn-unused-cli
  grep -F "avdenoise_DIR:PATH=$prefix/" examples/build/CMakeCache.txt
  cmake --build examples/build
  examples/build/avdenoise_host_frames
  if [[ -e $prefix/bin/avdenoise ]]; then
    "$prefix/bin/avdenoise" --list-devices >devices
    if grep -q cuda: devices; then examples/build/avdenoise_device_frames; fi
  fi

  # shellcheck disable=SC2162 # pkg-config puts a backslash before a space in a path.
  read -a flags < <(pkg-config --cflags --libs avdenoise)
  "$CXX" -std=c++20 examples/host_frames.cpp "${flags[@]}" -Wl,-rpath,"$libdir" -o by_pkg_config
  ./by_pkg_config
  cc -std=c99 -Wall -Werror examples/host_frames.c "${flags[@]}" -Wl,-rpath,"$libdir" -o from_c
  ./from_c 8 8 </dev/null
}

# Follows `check_program_denoises` and `check_library_links`.
check_c_matches_program() {
  ffmpeg -nostdin -v error -i noisy.mkv -pix_fmt bgr0 -c:v ffv1 rgb.mkv
  "$1/bin/avdenoise" rgb.mkv denoised_rgb.mkv
  for name in rgb denoised_rgb; do ffmpeg -nostdin -v error -i $name.mkv -f rawvideo -pix_fmt rgb24 $name.raw; done
  ./from_c 64 48 <rgb.raw | cmp - denoised_rgb.raw
}

# Follows `check_program_denoises`. The farm finds its modules and programs by itself, even through a link.
check_farm_matches_program() {
  need parallel python3
  ln -s "$1/bin/avdenoise-farm" farm
  PARALLEL_HOME=$scratch ./farm noisy.mkv farmed.mkv --parts 2 --preset veryfast
  for name in denoised farmed; do ffmpeg -nostdin -v error -i $name.mkv -f framemd5 $name.md5; done
  diff denoised.md5 farmed.md5
}

check_installation() {
  check_program_denoises "$1"
  check_manual_and_completion_match_help "$1"
  check_library_links "$1"
  check_c_matches_program "$1"
  check_farm_matches_program "$1"
}

need ffmpeg man pkg-config
