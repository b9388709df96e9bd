#!/usr/bin/env bash
# The Linux download. conda-forge's compiler and libraries run on glibc 2.28, so of the large ones only FFmpeg is built.
# shellcheck disable=SC2034,SC2154,SC2191 # Variables are shared with cache.sh, recipes.sh and tools/package.

use_linux() {
  system=linux
  host=x86_64-conda-linux-gnu
  tools=$cache/linux-tools
  prefix=$cache/linux
  conda_environment linux-tools gxx_impl_linux-64=14 sysroot_linux-64=2.28 'x264=1!164' x265=3.5 svt-av1=3.1 aom=3.14 \
    dav1d=1.2 libvpx=1.17 libopus=1.6 zimg=3.0 openexr=3.4 libtiff=4.7 libpng=1.6 libjpeg-turbo=3 zlib bzip2 liblzma-devel
  export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$tools/lib/pkgconfig
  cmake_system=(-DCMAKE_C_COMPILER="$tools/bin/$host-gcc" -DCMAKE_CXX_COMPILER="$tools/bin/$host-g++"
    -DCMAKE_FIND_ROOT_PATH="$prefix;$tools;$tools/$host/sysroot" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_PREFIX_PATH="$prefix;$tools")
  ffmpeg_system=(--cc="$tools/bin/$host-gcc" --cxx="$tools/bin/$host-g++" --enable-{pthreads,bzlib,iconv}
    --extra-cflags="-I$tools/include" --extra-ldflags="-L$tools/lib -Wl,-rpath,$tools/lib -Wl,-rpath,$prefix/lib")
  # Other programs load the library, the plugin and Python's module, and may have an older C++ library than ours.
  cmake_product=(-DCMAKE_{SHARED,MODULE}_LINKER_FLAGS=-static-libstdc++ -DCMAKE_CXX_STANDARD_LIBRARIES=-pthread
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$prefix/lib:$tools/lib" -DPython_INCLUDE_DIR="$python/include/python3.12")
}

build_linux_libraries() {
  "$root/tools/dev/install-packages" --only patchelf xz-utils
  program_libraries=(nv-codec-headers ffmpeg highway fmtlib cli11 nlohmann-json3)
  third_party "${program_libraries[@]}"
  # Debian 12 has the releases that conda-forge built. Its patches are among the download's notices.
  gpl_libraries=(ffmpeg bookworm/x264 bookworm/x265)
}

pack_linux() {
  # The AV1 codecs' patent licence must come with them, and conda-forge's packages lack it.
  local codec
  for codec in aom svt-av1; do
    tar --extract --file "$(dirname "$(debian_source $codec)")"/*.orig.tar.*z --directory "$tree/licenses/$codec" \
      --strip-components=1 --wildcards --no-wildcards-match-slash '*/PATENTS*'
  done
  tar --directory "$build/download" --sort=name --owner=0 --group=0 --numeric-owner --create "$name" |
    xz --threads="$jobs" --x86 --lzma2=preset=6 >"$root/dist/$name.tar.xz"
}
