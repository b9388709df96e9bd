"""The estimator's training examples: the blocks that the product samples from a clip, and the clip's true errors."""

import ctypes
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

import encoders
from estimator import FEATURES, FREQUENCIES, Blocks
from fields import Planes, pick, subsampling_of
from footage import SAMPLES_PER_LEVEL, Footage

BLOCKS, TABLE = 1024, 1024 + 32
PLANE_RECORD = np.dtype(
    [
        ("tables", "f4", (FEATURES + 2 * FREQUENCIES, TABLE)),
        ("log_energies", "f4", BLOCKS),
        ("means_and_variances", "f4", (2, BLOCKS)),
        ("brightness", "i4", BLOCKS),
        ("grid", "i4", 4),
        ("places", "i4", (BLOCKS, 2)),
        ("matches", "i4", (BLOCKS, 2)),
    ]
)
FRAME_RECORD = np.dtype([("frames", "i4", 2), ("window", "i4", 2), ("planes", PLANE_RECORD, 3)])
KNOT_BRIGHTNESS = (0, 1, 2, 4, 8, 16, *range(32, 257, 32))
Records = NDArray[Any]

PART_LENGTH, FRAMES = 9, 7  # The frames that the tap is given, and those of them that become an example.
LARGEST_SIDE = 256  # Up to this, a plane has a cell for each 8x8 pixels.
CHANNELS = FEATURES + 2 * FREQUENCIES + 5
SIDE_ODDS = {(2, 7): 0.12, (6, 17): 0.58, (14, 17): 0.3}  # Ranges of a part's sides, in steps of 16 pixels.
# The product's temporal radius and its cap on the delay.
SETTING_ODDS = {(4, 1000): 0.87, (4, 0): 0.07, (0, 1000): 0.06}


class Errors(NamedTuple):
    whole: Planes
    codec: Planes  # What the encoder would have done to the picture without its noise.
    variances: Planes  # Those of the noise are in proportion to these.


class Example(NamedTuple):
    """A run of frames. With a first axis of clips, it is a batch."""

    luma: Tensor  # (frames, 1, rows, columns, channels): the parts of `Blocks`, then the log of the noise's variance.
    chroma: Tensor  # The same for two planes.
    windows: Tensor
    truth: Tensor  # (frames, 3, values): the variances of the noise and of the codec, the correlation, the spectrum.


def most_cells(side: int) -> tuple[int, int]:
    """On each side of an example's grids for luma and for chroma, where the clips have this side."""
    return min(side, LARGEST_SIDE) // 8, min(side, LARGEST_SIDE) // 16


def unpacked(planes: Tensor) -> tuple[Blocks, Tensor]:
    features, magnitudes, rest = planes.float().split([FEATURES, 2 * FREQUENCIES, 5], -1)
    *others, true_levels = rest.unbind(-1)
    return Blocks(features, magnitudes, *others), true_levels


def dct_matrix() -> Tensor:
    steps = torch.arange(8.0)
    return functional.normalize(torch.cos(torch.pi / 8 * steps[:, None] * (steps + 0.5)))


def patches(video: Tensor, frames: Tensor, places: Tensor) -> Tensor:
    """(frames, blocks, 8, 8), at places of (frames, blocks, x and y)."""
    return video.unfold(1, 8, 1).unfold(2, 8, 1)[frames[:, None], places[..., 1], places[..., 0]]


class BlockTap:
    """Part of the library that the `avdenoise_tap` target builds. It runs on the CPU."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))

    def records(self, video: Planes, temporal_radius: int = 4, max_delay: int = 1000) -> Records:
        frames, height, width = video[0].shape
        samples = (torch.cat([plane.flatten() for plane in video]) * SAMPLES_PER_LEVEL).numpy().astype(np.uint16)
        records = np.zeros(frames, FRAME_RECORD)
        shape = (width, height, *subsampling_of(video), frames)
        return records[
            : self.library.avdenoise_blocks(samples.ctypes, *shape, temporal_radius, max_delay, records.ctypes)
        ]


def plane_example(records: Records, plane: int, errors: Errors) -> tuple[Tensor, Tensor]:
    planes = records["planes"][:, plane]
    columns, rows = planes["grid"][0, :2].tolist()
    frames, other_frames = torch.as_tensor(records["frames"].copy()).long().unbind(1)
    places, matches = (
        torch.as_tensor(planes[name][:, : rows * columns].copy()).long() for name in ("places", "matches")
    )
    brightness = planes["brightness"][:, : rows * columns]
    presence = torch.as_tensor(brightness >= 0).float()

    def mean(values: Tensor) -> Tensor:
        return (values * presence).sum(1) / presence.sum(1).clamp(1)

    whole, of_codec, variances = (patches(video[plane], frames, places) for video in errors)
    total, codec = (mean(error.square().mean((2, 3))) for error in (whole, of_codec))
    codec = codec.minimum(total)
    expected = variances.mean((2, 3))
    levels = expected * ((total - codec) / mean(expected).clamp(1e-12))[:, None]

    # Each block with noise counts about alike in the spectrum and the correlation, and a clean one hardly at all.
    scales = (presence / (levels + (codec + 0.1 * total)[:, None] + 1e-12)).sqrt()[..., None, None]
    own, other, dct = whole * scales, patches(errors.whole[plane], other_frames, matches) * scales, dct_matrix()
    spectrum = (dct @ own @ dct.T).square().mean((0, 1)).flatten()
    correlation = (own * other).sum() / (own.norm() * other.norm() + 1e-12)
    correlations = torch.where(frames == other_frames, 0, correlation)
    truth = torch.cat([torch.stack([total - codec, codec, correlations], 1), spectrum.expand(len(frames), -1)], 1)

    rest = [
        torch.as_tensor(planes["log_energies"][:, : rows * columns].copy()),
        torch.as_tensor(np.interp(brightness, KNOT_BRIGHTNESS, np.arange(len(KNOT_BRIGHTNESS)))),
        presence,
        torch.ones_like(presence),
        (levels + 1e-12).log(),
    ]
    tables = torch.as_tensor(planes["tables"][..., : rows * columns]).half().mT
    return torch.cat([tables, torch.stack(rest, -1).half()], -1).unflatten(1, (rows, columns)), truth


def errors_of(footage: Footage, noisy: Planes) -> Errors:
    if footage.coding is None:
        coded = footage.target
    elif any((a - b).abs().max() > 1 for a, b in zip(footage.unencoded, footage.target, strict=True)):
        coded = encoders.round_trip(footage.target, footage.coding)
    else:
        coded = noisy
    whole = [a - b for a, b in zip(noisy, footage.noise_free, strict=True)]
    if footage.stuck is not None:  # They may be stars.
        whole[0] *= footage.stuck == 0
    return Errors(whole, [a - b for a, b in zip(coded, footage.target, strict=True)], footage.variances)


def make_example(errors: Errors, records: Records, first: int, count: int) -> Example:
    """Of `count` records from `first` on, or as many as there are."""
    records = records[first : first + count]
    planes, truths = [], []
    for plane in range(3):
        blocks, truth = plane_example(records, plane, errors)
        planes.append(blocks)
        truths.append(truth)
    starts, counts = torch.as_tensor(records["window"].copy()).unbind(1)
    places = torch.arange(len(records)) + first - starts[:, None]
    windows = ((places >= 0) & (places < counts[:, None])).float()
    return Example(planes[0][:, None], torch.stack(planes[1:], 1), windows, torch.stack(truths, 1))


def draw_example(tap: BlockTap, footage: Footage, noisy: Planes, rng: np.random.Generator) -> Example:
    """Of a random part of the clip, which keeps its place on a codec's grid."""
    (length, *sides), shifts = noisy[0].shape, subsampling_of(noisy)[::-1]
    start = int(rng.integers(max(length - PART_LENGTH, 0) + 1)) * (rng.random() < 0.7)
    spans = []
    for side, shift, wanted in zip(sides, shifts, rng.integers(*pick(rng, SIDE_ODDS), 2), strict=True):
        size = min(16 * int(wanted), 8 * most_cells(side)[1] << shift)
        spans.append((16 * int(rng.integers((side - size) // 16 + 1)), size))

    def part(video: Planes) -> Planes:
        planes = [plane[start : start + PART_LENGTH] for plane in video]
        for axis, (first, size), shift in zip((1, 2), spans, shifts, strict=True):
            planes = [p.narrow(axis, first >> shift * (i > 0), size >> shift * (i > 0)) for i, p in enumerate(planes)]
        return planes

    records = tap.records(part(noisy), *pick(rng, SETTING_ODDS))
    first = int(rng.integers(max(len(records) - FRAMES, 0) + 1))
    return make_example(Errors(*map(part, errors_of(footage, noisy))), records, first, FRAMES)
