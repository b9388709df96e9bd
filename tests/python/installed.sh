#!/usr/bin/env bash
# Usage: installed.sh PROGRAM
# Builds a wheel from the last commit by its git URL, installs it outside the checkout, and runs the package's tests.
# It compiles the whole library again, so CI leaves it out.
set -euo pipefail
AVDENOISE_PROGRAM=$(realpath "$1")
export AVDENOISE_PROGRAM
checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m venv venv
venv/bin/pip wheel --quiet "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
venv/bin/pip install --quiet ./avdenoise-*.whl
# All that it needs beyond the C and C++ runtimes must have come in the wheel.
ldd venv/lib/python*/site-packages/avdenoise/_native*.so >needed
cat needed
if grep -vE "site-packages|linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so" needed; then exit 1; fi
cp "$checkout/tests/python/"*_test.py .
venv/bin/python -m unittest discover -v -p '*_test.py'
