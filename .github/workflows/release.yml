# Makes and tests the downloads. A tag such as v0.3.0 also drafts a release with them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        system: [linux, windows]
    runs-on: ubuntu-24.04
    container: debian:12 # tools/package takes others' sources from the machine's Debian mirror.
    env:
      AVDENOISE_CACHE: /cache
      CCACHE_DIR: /cache/ccache
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git zstd
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-root-path: /cache/micromamba
      - uses: actions/cache@v4
        with:
          path: /cache
          key: ${{ matrix.system }}-${{ hashFiles('tools/packaging/*.sh') }}
      - run: tools/package ${{ matrix.system }}
      - run: tests/download/${{ matrix.system }}.sh
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum -- * >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md." -- *
        env:
          GH_TOKEN: ${{ github.token }}
