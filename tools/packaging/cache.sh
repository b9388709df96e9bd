#!/usr/bin/env bash
# Fetches compilers and others' sources into a cache, and builds each library there once.
# shellcheck disable=SC2034 # The other files of this folder read its variables.

cache=${AVDENOISE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/avdenoise}
jobs=${AVDENOISE_JOBS:-$(nproc)}

say() { echo "== $*, after $SECONDS s" >&2; }
fail() {
  echo "$*" >&2
  exit 1
}

# conda_environment NAME [OPTIONS] PACKAGES...: makes $cache/NAME, unless it was made from the same list.
conda_environment() {
  local folder=$cache/$1
  shift
  [[ ! -f $folder/.packages || $(<"$folder/.packages") != "$*" ]] || return 0
  command -v micromamba >/dev/null || fail "This needs micromamba on the PATH, to fetch compilers from conda-forge."
  say "Installing $*"
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@" >&2
  echo "$*" >"$folder/.packages"
}

# apt_for_sources RELEASE ARGUMENTS...: apt-get for a release's sources, from this machine's own mirror. The system's
# lists stay as they are.
apt_for_sources() {
  local release=$1 state=$cache/apt/$1 mirror
  shift
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o APT::Sandbox::User=root)
  if [[ -z $(find "$state/updated" -mtime -1 2>/dev/null) ]]; then
    # shellcheck disable=SC2016 # apt expands it.
    mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
    [[ -n $mirror ]] || fail "This machine has no Debian mirror. Set DEBIAN_MIRROR to the address of one."
    mkdir -p "$state/lists/partial"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$state/sources.list"
    "${apt[@]}" update --error-on=any
    touch "$state/updated"
  fi
  "${apt[@]}" "$@"
}

# debian_source [RELEASE/]PACKAGE: prints the path of its .dsc, which lists its archives and their checksums.
debian_source() {
  local folder=$cache/sources/$1 release=trixie
  [[ $1 != */* ]] || release=${1%/*}
  if [[ ! -d $folder ]]; then
    mkdir -p "$folder.part"
    (cd "$folder.part" && apt_for_sources "$release" source --only-source --download-only "${1#*/}" >&2)
    mv "$folder.part" "$folder"
  fi
  echo "$folder"/*.dsc
}

# third_party PACKAGES...: runs recipe_PACKAGE in the unpacked source of each, which installs it in $prefix, unless the
# same recipe has been run on the same source. Its licence and the list of its archives go to $prefix/notices/PACKAGE.
third_party() {
  local package dsc recipe key notices work
  for package; do
    dsc=$(debian_source "$package")
    recipe=recipe_${package//[-.]/_}
    key=$({ declare -f "$recipe" && cat "$dsc"; } | sha256sum)
    notices=${prefix:?}/notices/$package
    [[ ! -f $notices/.key || $(<"$notices/.key") != "$key" ]] || continue

    say "Building $package for ${system:?}"
    work=$cache/work/$system-$package
    rm -rf "$work" "$notices"
    mkdir -p "$cache/work" "$notices"
    (
      trap 'tail -n 30 "$work.log" >&3; echo "The whole log is $work.log" >&3' ERR
      dpkg-source --no-copy --extract "$dsc" "$work"
      cd "$work" || exit
      "$recipe"
    ) 3>&2 >"$work.log" 2>&1
    find "$work" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'patents*' \) -exec cp {} "$notices" \;
    cp "$work/debian/copyright" "$dsc" "$notices"
    echo "$key" >"$notices/.key"
    rm -rf "$work" "$work.log"
  done
}
