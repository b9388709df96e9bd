#!/usr/bin/env bash
# Tests the Linux files in dist/: here, and in bare systems of an old and a new Debian. That needs root.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
use_system linux
"$root/tools/dev/install-packages" --only debootstrap

mkdir "$scratch/a folder"
tar -xf "$root"/dist/avdenoise-*-linux-x86_64.tar.xz -C "$scratch/a folder" --strip-components=1
install_wheel manylinux_2_28_x86_64 manylinux_2_27_x86_64
test_program "$scratch/a folder/bin/avdenoise"

say "Starting with other libraries of the same names on LD_LIBRARY_PATH"
mkdir "$scratch/impostors"
for library in "$scratch/a folder"/lib/avdenoise/*; do echo >"$scratch/impostors/${library##*/}"; done
LD_LIBRARY_PATH=$scratch/impostors "$scratch/a folder/bin/avdenoise" --version

say "Building the examples against the library, with this system's compiler"
cmake -S "$root/examples" -B "$scratch/examples" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/a folder" -DCMAKE_CUDA_COMPILER=OFF >/dev/null
cmake --build "$scratch/examples" >/dev/null
"$scratch/examples/avdenoise_host_frames"

ffmpeg -v error -f lavfi -i testsrc2=s=192x128:d=0.2,noise=alls=10:allf=t -f lavfi -i sine=d=0.2 "$scratch/in.mp4"
cp "$here/wheel_check.py" "$scratch"
for release in bullseye trixie; do
  say "Testing in $release"
  bare=$cache/$release
  if [[ ! -d $bare ]]; then
    rm -rf "$bare.part"
    debootstrap --variant=minbase "$release" "$bare.part" >/dev/null
    cp -a "$python" "$bare.part/opt/python"
    mv "$bare.part" "$bare"
  fi
  rm -rf "$bare/test"
  cp -a "$scratch" "$bare/test"
  # The loader finds the program's folder through this link. A container may not mount /proc.
  mkdir -p "$bare/proc/self"
  ln -sf "/test/a folder/bin/avdenoise" "$bare/proc/self/exe"
  chroot "$bare" "/test/a folder/bin/avdenoise" /test/in.mp4 /test/out.mp4
  ffmpeg -v error -xerror -i "$bare/test/out.mp4" -f null -
  ln -sf /opt/python/bin/python3.12 "$bare/proc/self/exe"
  PYTHONPATH=/test/site chroot "$bare" /opt/python/bin/python3.12 /test/wheel_check.py
done
say "The Linux download works"
