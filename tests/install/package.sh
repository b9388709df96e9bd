#!/usr/bin/env bash
# Usage: package.sh BUILD_FOLDER DEB|TGZ
# Makes a package, and uses it from where it is unpacked.
build=$1
generator=$2
# shellcheck source=tests/install/checks.sh
source "$(dirname "$0")/checks.sh"

[[ $generator != DEB ]] || need dpkg-deb dpkg-shlibdeps file
cpack --config "$build/CPackConfig.cmake" -G "$generator" -B "$scratch"

mkdir "un packed"
if [[ $generator == DEB ]]; then
  dpkg-deb --extract avdenoise_*.deb "un packed"
  dpkg-deb --field avdenoise_*.deb Depends | grep 'libavformat.*libhwy.*libstdc++'
  prefix="$scratch/un packed/usr"
else
  tar -xf avdenoise-*.tar.gz -C "un packed" --strip-components=1
  prefix="$scratch/un packed"
fi
grep -q 'MIT License' "$prefix/share/doc/avdenoise/copyright"
check_installation "$prefix"
