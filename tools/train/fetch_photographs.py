#!/usr/bin/env python3
"""Fetches the training photographs from Debian's packages, and writes them to a folder as RGB JPEG files.

photographs.csv lists and credits them. Its `shrink` divides a picture's sides, so that sensor noise and JPEG blocks
vanish and detail is sharp at the pixel level. The factors are model-labelled, from enlarged crops.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

CREDITS = Path(__file__).with_name("photographs.csv")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
JPEG_QUALITY = 98  # A network learns to keep whatever error its clean pictures have, so this is nearly lossless.


@dataclass(frozen=True)
class Photograph:
    path: Path  # Within its package.
    shrink: float


def photographs_by_release_and_package() -> dict[str, dict[str, list[Photograph]]]:
    releases: dict[str, dict[str, list[Photograph]]] = defaultdict(lambda: defaultdict(list))
    with CREDITS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            releases[row["release"]][row["package"]].append(Photograph(Path(row["path"]), float(row["shrink"])))
    return releases


def debian_mirror() -> str:
    """The one that this system's apt uses."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.run(query, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    if not mirrors:
        raise FileNotFoundError("apt knows no Debian mirror: run `apt-get update` on a Debian system")
    return mirrors[0]


@contextmanager
def apt_for(release: str) -> Iterator[list[str]]:
    """An `apt-get` command that sees one release, through package lists of its own. The system's stay as they are."""
    with tempfile.TemporaryDirectory() as folder:
        sources, lists = Path(folder, "debian.list"), Path(folder, "lists")
        lists.mkdir()
        sources.write_text(f"deb [signed-by={KEYRING}] {debian_mirror()} {release} main\n", encoding="utf-8")
        places = {"Etc::SourceList": os.devnull, "Etc::SourceParts": folder, "State::Lists": lists, "Cache": folder}
        apt = ["apt-get", "-qq", *(f"-oDir::{name}={place}" for name, place in places.items())]
        subprocess.run([*apt, "update", "--error-on=any"], check=True)
        yield apt


@contextmanager
def unpacked(apt: list[str], package: str) -> Iterator[Path]:
    """A folder with a package's files. This installs nothing and needs no privileges."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*apt, "download", package], cwd=folder, check=True)
        (archive,) = Path(folder).glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
        yield Path(folder)


def write_shrunk(source: Path, shrink: float, target: Path) -> None:
    with Image.open(source) as original:
        size = (round(original.width / shrink), round(original.height / shrink))
        picture = original.convert("RGB").resize(size, Image.Resampling.LANCZOS)
    picture.save(target, quality=JPEG_QUALITY, subsampling="4:4:4", optimize=True)


def fetch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for release, packages in photographs_by_release_and_package().items():
        with apt_for(release) as apt:
            for package, photographs in packages.items():
                with unpacked(apt, package) as root:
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
