#!/usr/bin/env bash
# The Windows download, cross-built with MinGW for the Universal C Runtime.
# shellcheck disable=SC2034,SC2154,SC2191 # Variables are shared with cache.sh, recipes.sh and tools/package.

use_windows() {
  system=windows
  host=x86_64-w64-mingw32
  tools=$cache/windows-tools
  prefix=$cache/windows
  conda_environment windows-tools gxx_impl_win-64=15.2
  PATH=$tools/bin:$PATH # Debian's MinGW has the same names, and is for another C runtime.
  export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
  cmake_system=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 -DCMAKE_C_COMPILER="$tools/bin/$host-gcc"
    -DCMAKE_CXX_COMPILER="$tools/bin/$host-g++" -DCMAKE_RC_COMPILER="$tools/bin/$host-windres"
    -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_PREFIX_PATH="$prefix")
  ffmpeg_system=(--target-os=mingw32 --arch=x86_64 --cross-prefix="$host-" --pkg-config=pkg-config --pkg-config-flags=--static
    --enable-{w32threads,bzlib} --optflags=-O2)
  # With -static, none of our files needs MinGW's DLLs. libtiff's own CMake files do not find the libraries that it needs.
  cmake_product=(-DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS=-static -DCMAKE_CROSSCOMPILING_EMULATOR=wine
    -DCMAKE_DISABLE_FIND_PACKAGE_Tiff=ON -DTIFF_EXTRA_LIBRARIES="$prefix/lib/libzstd.a;$prefix/lib/liblzma.a"
    -DPython_INCLUDE_DIR="$cache/windows-python/include"
    -DPython_LIBRARY="$cache/windows-python/libs/python312.lib" -DPython_SABI_LIBRARY="$cache/windows-python/libs/python3.lib")
}

build_windows_libraries() {
  "$root/tools/dev/install-packages" --only meson autoconf automake libtool llvm zip
  conda_environment windows-python --platform win-64 python=3.12
  conda_environment windows-runtime --platform win-64 --no-deps libwinpthread=12 # FFmpeg loads it, and the compiler lacks it.
  program_libraries=(highway fmtlib cli11 nlohmann-json3 zlib bzip2 xz-utils libzstd libpng1.6 libjpeg-turbo tiff imath
    openexr nv-codec-headers opus zimg dav1d libvpx aom svt-av1 x264 x265 ffmpeg)
  third_party "${program_libraries[@]}"
  gpl_libraries=(ffmpeg x264 x265)
}

pack_windows() {
  # Microsoft's linker can misread GNU's import libraries. LLVM writes Microsoft's own kind, which GNU's linker reads too.
  llvm-dlltool -m i386:x86-64 -D avdenoise.dll -d "$build/avdenoise.def" -l "$tree/lib/avdenoise.lib"
  rm -f "$root/dist/$name.zip"
  (cd "$build/download" && zip --quiet --recurse-paths -X "$root/dist/$name.zip" "$name")
}

# Lets `wine` run our programs, as on Windows 10.
use_wine() {
  "$root/tools/dev/install-packages" --only wine wine64
  export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  [[ -d $WINEPREFIX ]] || { wine wineboot --init && wine winecfg -v win10; } >/dev/null 2>&1
}
