#!/usr/bin/env bash
# How each library is built for the downloads, with only the parts that they hold. See third_party in cache.sh.
# shellcheck disable=SC2154,SC2191 # The system's own file sets prefix, host, cmake_system and ffmpeg_system.

# The codecs spend their time in assembly and intrinsics, so -O3 would lengthen the build for little.
with_cmake() {
  local source=$1
  shift
  cmake -S "$source" -B .build -G Ninja "${cmake_system[@]}" -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR:PATH=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG' "$@"
  cmake --build .build --parallel "$jobs"
  cmake --install .build
}

with_configure() {
  ./configure --prefix="$prefix" "$@"
  make -j "$jobs" install
}

recipe_fmtlib() { with_cmake . -DFMT_DOC=OFF -DFMT_TEST=OFF; }
recipe_cli11() { with_cmake . -DCLI11_BUILD_{DOCS,TESTS,EXAMPLES}=OFF; }
recipe_nlohmann_json3() { with_cmake . -DJSON_BuildTests=OFF; }
recipe_googletest() { with_cmake .; }
recipe_nv_codec_headers() { make install PREFIX="$prefix"; }

recipe_highway() {
  with_cmake . -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
  install -D -t "$prefix/include/hwy/contrib/math" hwy/contrib/math/math-inl.h # The only part of contrib that we use.
}

# Debian's source lacks the folder that zlib's CMake files want for Windows.
recipe_zlib() { CHOST=$host with_configure --static --uname=linux; }
recipe_xz_utils() { with_cmake . -DXZ_TOOL_{XZ,XZDEC,LZMADEC,LZMAINFO,SCRIPTS}=OFF -DXZ_{DOC,NLS}=OFF -DXZ_THREADS=no; }
recipe_libzstd() { with_cmake build/cmake -DZSTD_BUILD_{PROGRAMS,SHARED,TESTS,DICTBUILDER}=OFF -DZSTD_{LEGACY,MULTITHREAD}_SUPPORT=OFF; }
recipe_libpng1_6() { with_cmake . -DPNG_{SHARED,TESTS,TOOLS}=OFF; }
recipe_libjpeg_turbo() { with_cmake . -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF -DREQUIRE_SIMD=ON; }
recipe_tiff() { with_cmake . -Dtiff-{tools,tests,contrib,docs}=OFF -Dcxx=OFF; }
recipe_imath() { with_cmake .; }

recipe_openexr() {
  sed -i 's/codecvt_utf8</codecvt_utf8_utf16</' src/lib/OpenEXR/ImfMisc.cpp # Or a name with an emoji cannot be opened.
  with_cmake . -DOPENEXR_{BUILD_TOOLS,INSTALL_TOOLS,INSTALL_EXAMPLES}=OFF -DCMAKE_CXX_FLAGS='-include cstdint'
}

recipe_bzip2() {
  make CC="$host-gcc" AR="$host-ar" RANLIB="$host-ranlib" libbz2.a
  install -D -t "$prefix/lib" libbz2.a
  install -D -t "$prefix/include" bzlib.h
}

recipe_opus() { with_cmake . -DOPUS_STACK_PROTECTOR=OFF -DOPUS_FORTIFY_SOURCE=OFF; }
recipe_x264() { with_configure --host="$host" --cross-prefix="$host-" --enable-static --disable-{cli,opencl}; }
recipe_svt_av1() { with_cmake . -DBUILD_APPS=OFF -DSVT_AV1_LTO=OFF -DREPRODUCIBLE_BUILDS=ON; }
recipe_aom() { with_cmake . -DENABLE_{DOCS,EXAMPLES,TESTDATA,TESTS,TOOLS}=OFF -DENABLE_NASM=ON -DCONFIG_{AV1_DECODER,WEBM_IO,LIBYUV}=0; }

recipe_zimg() {
  ./autogen.sh
  with_configure --host="$host" --disable-shared CXXFLAGS='-O2 -include cstdint -Wa,-muse-unaligned-vector-move'
}

recipe_libvpx() {
  CROSS=$host- with_configure --target=x86_64-win64-gcc --as=nasm --enable-vp9-highbitdepth \
    --disable-{examples,tools,docs,unit-tests,webm-io,libyuv}
}

recipe_dav1d() {
  meson setup .build --cross-file package/crossfiles/x86_64-w64-mingw32.meson --prefix "$prefix" --libdir lib \
    --buildtype release --default-library static -Denable_{tools,tests}=false
  ninja -C .build -j "$jobs" install
}

# x265 is compiled once for each depth. The 8-bit library calls the other two, and all three go into one archive.
recipe_x265() {
  local common=(-DENABLE_{SHARED,CLI}=OFF) deep=(-DHIGH_BIT_DEPTH=ON -DEXPORT_C_API=OFF)
  with_cmake source "${common[@]}" "${deep[@]}" -DMAIN12=ON -DENABLE_ASSEMBLY=OFF
  mv .build 12
  with_cmake source "${common[@]}" "${deep[@]}"
  mv .build 10
  # Its pkg-config file is written only where it finds a release's tag.
  with_cmake source "${common[@]}" -DEXTRA_LIB=m -DLINKED_{10,12}BIT=ON
  {
    echo "create $prefix/lib/libx265.a"
    printf 'addlib %s/libx265.a\n' .build 10 12
    echo save
  } | "$host-ar" -M
}

recipe_ffmpeg() {
  with_configure "${ffmpeg_system[@]}" --enable-shared --disable-{static,autodetect,programs,doc,debug,network,avdevice,postproc} \
    --enable-{gpl,zlib,lzma,libx264,libx265,libsvtav1,libaom,libdav1d,libvpx,libopus,libzimg,ffnvcodec,cuda,cuvid,nvdec,nvenc} \
    --disable-decoder=libaom_av1 --extra-cflags="-I$prefix/include" --extra-ldflags="-L$prefix/lib"
}
