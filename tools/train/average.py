#!/usr/bin/env python3
"""Averages two weights files of one network, such as those before and after a short run on few clips."""

import argparse
from pathlib import Path

import numpy as np

from weights_file import split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("later", type=Path, help="read and written")
    parser.add_argument("--share", type=float, default=0.5, help="of the later weights")
    arguments = parser.parse_args()
    (start, earlier), (later_start, later) = (split(path.read_bytes()) for path in (arguments.earlier, arguments.later))
    if start != later_start:
        parser.error("the files are of different networks")
    arguments.later.write_bytes(
        start + (earlier + (later - earlier) * arguments.share).astype(np.dtype("<f2")).tobytes()
    )


if __name__ == "__main__":
    main()
