#!/usr/bin/env bash
# Tests the Windows files in dist/ under Wine.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
use_system windows
use_wine
"$root/tools/dev/install-packages" --only unzip g++-mingw-w64-x86-64-posix

unzip -q "$root"/dist/avdenoise-*-windows-x86_64.zip -d "$scratch"
mv "$scratch"/avdenoise-* "$scratch/tree"
cd "$scratch/tree"
test_program "$PWD/bin/avdenoise.exe"

say "Programs from Debian's MinGW, which has another C and C++ library than ours"
/usr/bin/x86_64-w64-mingw32-gcc-posix "$root/examples/host_frames.c" -Iinclude lib/avdenoise.lib -o bin/c.exe
/usr/bin/x86_64-w64-mingw32-g++-posix -std=c++20 -static "$here/other_compiler.cpp" -Iinclude lib/avdenoise.lib -o bin/cpp.exe
wine bin/cpp.exe
ffmpeg -v error -f lavfi -i testsrc2=s=96x64:d=0.2 -f rawvideo -pix_fmt rgb24 in.rgb
wine bin/c.exe 96 64 strength 0 <in.rgb >out.rgb
cmp in.rgb out.rgb

say "The wheel"
install_wheel win_amd64
# NumPy needs more of the C runtime than Wine 8 has. Python under Wine can write only to a pipe.
PYTHONPATH=$scratch/site WINEDLLOVERRIDES="$WINEDLLOVERRIDES;ucrtbase=n" wine "$cache/windows-python/python.exe" \
  "$here/wheel_check.py" < <(:) 2>&1 | cat
wineserver --wait
say "The Windows download works"
