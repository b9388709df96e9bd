#!/usr/bin/env bash
# Usage: c_abi.sh LIBRARY [--record]
# Fails if a function of the C interface, or a type that one takes, differs from the record. New functions pass.
# Record again only after adding a function, or after giving a name to a reserved field.
set -euo pipefail
command -v abidiff >/dev/null || { echo "Skipped: abidiff is missing" && exit 77; }
record=$(dirname "$0")/c_interface.abi

if [[ ${2:-} == --record ]]; then
  abidw --exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture \
    --no-elf-needed --short-locs --out-file "$record" "$1"
fi
abidiff --exported-interfaces-only --no-added-syms --no-architecture "$record" "$1"
