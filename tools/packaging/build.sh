#!/usr/bin/env bash
# Builds avdenoise for a download. Sourcing it also brings in the other files of this folder.
# shellcheck source-path=SCRIPTDIR
set -Eeuo pipefail
shopt -s inherit_errexit
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
source "$root/tools/packaging/cache.sh"
source "$root/tools/packaging/recipes.sh"
source "$root/tools/packaging/linux.sh"
source "$root/tools/packaging/windows.sh"

cmake() { "$python/bin/cmake" "$@"; } # Debian 12's cannot build for Python's stable ABI.

# use_system linux|windows: installs the tools, and sets the variables that the other functions read.
use_system() {
  "$root/tools/dev/install-packages" --only g++ make pkg-config ninja-build ccache dpkg-dev debian-archive-keyring nasm
  python=$cache/python
  conda_environment python python=3.12 pip
  "$python/bin/pip" install --quiet --root-user-action=ignore 'cmake==3.28.*' 'nanobind>=2.7,<3' 'scikit-build-core>=0.11' \
    wheel vapoursynth
  "use_$1"
  build=$root/build/package/$system
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}

# Kernels from CUDA 12 load on older drivers than those from CUDA 13. Both systems embed the same ones.
build_kernels() {
  "$root/tools/dev/install-packages" --only libfmt-dev libhwy-dev
  conda_environment cuda cuda-nvcc-impl=12.9 cuda-nvtx-dev=12.9
  say "Building the kernels"
  local folder=$root/build/package/kernels
  cmake_cuda=(-DCMAKE_CUDA_COMPILER="$cache/cuda/bin/nvcc")
  cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "${cmake_cuda[@]}" -UCMAKE_CUDA_ARCHITECTURES \
    -DAVDENOISE_CUDA=ON -DAVDENOISE_BUILD_{CLI,VAPOURSYNTH,TESTS,BENCHMARKS,EXAMPLES}=OFF
  cmake --build "$folder" --parallel "$jobs" --target avdenoise_fatbins
  cmake_cuda+=(-DAVDENOISE_FATBIN_DIR="$folder/kernels/fatbins")
}

# build_avdenoise CMAKE_OPTIONS...
build_avdenoise() {
  say "Building avdenoise for $system"
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING --no-warn-unused-cli "${cmake_system[@]}" "${cmake_product[@]}" \
    "${cmake_cuda[@]}" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DCMAKE_INSTALL_LIBDIR=lib \
    -DAVDENOISE_BUILD_{BENCHMARKS,EXAMPLES}=OFF -DPython_EXECUTABLE="$python/bin/python" \
    -DSKBUILD_SABI_COMPONENT=Development.SABIModule \
    -DVapourSynth_INCLUDE_DIR="$("$python/bin/python" -c 'import vapoursynth; print(vapoursynth.get_include())')" "$@"
  cmake --build "$build" --parallel "$jobs" -- -k 0
}

# Packs the archives of the libraries that are under the GPL, for whoever passes the download on.
pack_sources() {
  local package
  for package in "${gpl_libraries[@]}"; do debian_source "$package" >/dev/null; done
  tar --directory "$cache/sources" --sort=name --owner=0 --group=0 --numeric-owner --create \
    --file "$root/dist/$name-gpl-sources.tar" "${gpl_libraries[@]}"
}
