#!/usr/bin/env python3
"""Fetches the training photographs from Debian 12's packages, and writes them to a folder as RGB JPEG files.

photographs.csv lists and credits them. Its `shrink` divides a picture's sides, so that sensor noise and JPEG blocks
vanish and detail is sharp at the pixel level. The factors are model-labelled, from enlarged crops.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

CREDITS = Path(__file__).with_name("photographs.csv")
JPEG_QUALITY = 98  # A network learns to keep whatever error its clean pictures have, so this is nearly lossless.


@dataclass(frozen=True)
class Photograph:
    path: Path  # Within its package.
    shrink: float


def photographs_by_package() -> dict[str, list[Photograph]]:
    packages = defaultdict(list)
    with CREDITS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            packages[row["package"]].append(Photograph(Path(row["path"]), float(row["shrink"])))
    return packages


def unpack(package: str, empty_folder: Path) -> None:
    """Downloads a package and unpacks its files, which installs nothing and needs no privileges."""
    subprocess.run(["apt-get", "download", "-qq", package], cwd=empty_folder, check=True)
    (archive,) = empty_folder.glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", archive, empty_folder], check=True)


def write_shrunk(source: Path, shrink: float, target: Path) -> None:
    with Image.open(source) as original:
        size = (round(original.width / shrink), round(original.height / shrink))
        picture = original.convert("RGB").resize(size, Image.Resampling.LANCZOS)
    picture.save(target, quality=JPEG_QUALITY, subsampling="4:4:4", optimize=True)


def fetch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for package, photographs in photographs_by_package().items():
        with tempfile.TemporaryDirectory() as temporary:
            root = Path(temporary)
            unpack(package, root)
            for photograph in photographs:
                name = f"{package}_{photograph.path.stem}.jpg".replace(" ", "_")
                write_shrunk(root / photograph.path, photograph.shrink, folder / name)
        print(f"{package}: {len(photographs)} photographs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write them; it is made if it is missing")
    arguments = parser.parse_args()
    try:
        fetch(arguments.folder)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
