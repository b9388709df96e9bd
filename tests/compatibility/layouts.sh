#!/usr/bin/env bash
# Usage: layouts.sh MINGW_G++ INCLUDE_FOLDER_OF_FMT
# Fails if a struct that passes between two compilers is laid out differently by them. The C interface's go from
# Microsoft's compiler, whose rules clang follows, to ours. The kernels' jobs go from ours to code compiled on Linux.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/dev/install-packages --only clang gdb
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# layouts COMPILER ARGUMENTS...
layouts() {
  "$@" -c -w -gdwarf-4 -fno-eliminate-unused-debug-types -I. -Iinclude -o "$scratch/types.o"
  gdb --batch --nx --command tests/compatibility/layouts.py "$scratch/types.o" | sort -u
}

# compare WHAT LAYOUTS LAYOUTS
compare() {
  [[ -n $2 ]] || { echo "No structs were found in $1" && exit 1; }
  diff <(echo "$2") <(echo "$3")
  echo "All $(wc -l <<<"$2") structs of $1 are laid out alike"
}

interface=(-x c include/avdenoise/avdenoise.h)
compare "the C interface" "$(layouts "$1" "${interface[@]}")" \
  "$(layouts clang --target=x86_64-pc-windows-msvc -ffreestanding "${interface[@]}")"

printf '#include "%s"\n' kernels/*/*.hpp kernels/*/cuda/geometry.hpp >"$scratch/jobs.cpp"
jobs=(-std=c++20 -femit-class-debug-always -idirafter "$2" "$scratch/jobs.cpp")
compare "the kernels" "$(layouts "$1" "${jobs[@]}")" "$(layouts g++ "${jobs[@]}")"
