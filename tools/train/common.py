"""What the training programs share."""

import argparse
from pathlib import Path

import numpy as np
import torch

import pictures
from scenes import SceneMaker

ROOT = Path(__file__).resolve().parents[2]
ESTIMATOR = ROOT / "src/library/stages/noise/estimator.bin"
SHRINKAGE = ROOT / "src/library/stages/nl4d/shrinkage.bin"
REFINERS = ROOT / "src/library/stages/refiner"


def add_tap_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tap", type=Path, default=ROOT / "build/lib/libavdenoise_tap.so", help="the built tap")


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_tap_argument(parser)
    parser.add_argument("--photographs", type=Path, help="the folder that fetch_photographs.py filled")
    parser.add_argument("--seed", type=int, default=1, help="change it for each run that resumes")
    parser.add_argument("--stills", type=int, default=200, help="drawings to make the clips from")
    parser.add_argument("--afresh", action="store_true", help="start from random weights, not from the stored ones")
    return parser


def prepare(arguments: argparse.Namespace) -> tuple[torch.device, SceneMaker]:
    rng = np.random.default_rng(arguments.seed)
    drawings = pictures.draw_many(rng, arguments.stills)
    torch.manual_seed(arguments.seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    with device:
        return device, SceneMaker(rng, drawings, arguments.photographs)
