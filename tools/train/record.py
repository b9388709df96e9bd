#!/usr/bin/env python3
"""Records what PyTorch makes of one small clip with the stored weights. The tests hold both backends to it."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import blocks
import common
import encoders
import noises
import pictures
import shrinkage
from estimator import FREQUENCIES, Estimator, weighted_mean
from examples import FeatureTap
from fields import Planes
from footage import SAMPLES_PER_LEVEL
from groups import Tap
from refiner import SITE_LUMA, SIZES, Refiner
from scenes import SceneMaker, retake
from supply import Setting
from train_shrinkage import filtered

FOLDER = common.ROOT / "tests/library/recordings"
SHAPE = (7, 32, 48)  # Frames, height and width. `recordings_test.cpp` has the same.
SEED = 5


def make_clip() -> Planes:
    """It has both noise and a codec's error."""
    rng = np.random.default_rng(SEED)
    torch.manual_seed(SEED)
    clean = retake(SceneMaker(rng, [pictures.draw_labels(SEED)], None).video(*SHAPE), rng, (1, 1))
    noisy = [plane + 6 * noises.Texture(0.7, 0.7, white=0.3).draw(plane) for plane in clean]
    return encoders.round_trip(noisy, encoders.Coding([["-c:v", "mpeg2video", "-q:v", "4", "-g", "1"]]))


def as_samples(planes: Planes) -> bytes:
    """All Y planes, then U, then V, in 16 bits."""
    samples = torch.cat([plane.flatten() for plane in planes]) * SAMPLES_PER_LEVEL
    return samples.round().clamp(0, 65535).numpy().astype("<u2").tobytes()


def estimates(clip: Planes, tap: Path) -> Tensor:
    """For each frame and plane, the sigmas of the noise and of the codec, and the spectrum."""
    network = Estimator()
    network.load(common.ESTIMATOR.read_bytes())
    unknown = blocks.Errors(clip, clip, clip)
    example = blocks.make_example(unknown, blocks.BlockTap(tap).records(clip), 0, len(clip[0]))
    sampled = [blocks.unpacked(planes[None])[0] for planes in (example.luma, example.chroma)]
    rows = []
    for estimate, planes in zip(network(*sampled, example.windows[None]), sampled, strict=True):
        variances = torch.stack([weighted_mean(estimate.cells.exp(), planes.presence), estimate.log_codec.exp()], -1)
        rows.append(torch.cat([variances.sqrt(), estimate.spectrum.softmax(-1) * FREQUENCIES], -1)[0])
    return torch.cat(rows, 1)


def shrunk(clip: Planes, path: Path) -> Planes:
    network, tap = shrinkage.Network(), Tap(path)
    network.load(common.SHRINKAGE.read_bytes())
    groups = tap.clip(clip, clip)
    assert groups, "noisy frames are no repeats"
    return [filtered(network.eval(), groups, tap)]


def refined(clip: Planes, tap: Path, size: str) -> Planes:
    network = Refiner(SIZES[size]).eval()
    network.load((common.REFINERS / f"{size}.bin").read_bytes())
    view = FeatureTap(tap).view(size, clip, list(range(len(clip[0]))), Setting())
    added = (network(view.features) * view.units).permute(0, 3, 1, 2)
    planes = [functional.pixel_shuffle(added[:, :SITE_LUMA], 2)[:, 0], *added[:, SITE_LUMA:].unbind(1)]
    return [first + refinement for first, refinement in zip(view.filtered, planes, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_tap_argument(parser)
    tap, clip = parser.parse_args().tap, make_clip()
    with torch.no_grad():
        videos = {"clip": clip, "shrinkage": shrunk(clip, tap)} | {size: refined(clip, tap, size) for size in SIZES}
        (FOLDER / "estimator.bin").write_bytes(estimates(clip, tap).numpy().astype("<f4").tobytes())
    for name, planes in videos.items():
        (FOLDER / f"{name}.bin").write_bytes(as_samples(planes))


if __name__ == "__main__":
    main()
