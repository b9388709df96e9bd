#!/usr/bin/env python3
"""Fits the dirt detector to the blobs that the product finds in generated, damaged clips. It needs no GPU."""

import argparse
import ctypes
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

import common
import fields
import film_damage
from film_damage import Video
from scenes import SceneMaker
from weights_file import Kind, Layer, StoredNetwork

DETECTOR = common.ROOT / "src/library/stages/repair/detector.bin"
FRAMES, HEIGHT, WIDTH = 6, 128, 192
QUICK_FEATURES, FEATURES, ERROR_FLOOR = 24, 76, 0.05
INNER_PIXELS = 2  # The place of that feature.
BLOB_RECORD = np.dtype(
    [("place", "i4", 3), ("peak", "f4"), ("energy", "f4"), ("match_error", "f4"), ("features", "f4", FEATURES)]
)
ENERGY_POWER = 0.7  # A mistake counts by this power of the energy at stake.
# Harm to the picture counts so many times as much as dirt that stays. Where there is no dirt, nothing makes up for it.
HARM_WEIGHT, CLEAN_HARM_WEIGHT = 0.13, 0.9
SHARING_POWER = 0.7  # A flood may stop short, so a blob of damage keeps more than an even share of the stake.
FEATURE_NOISE = 0.1  # In deviations. Real blobs differ from generated ones, so no verdict should rest on a fine line.
PRIOR_LOG_ODDS = 0.25  # Added to the fitted odds.
Examples = tuple[NDArray[Any], NDArray[np.bool_], NDArray[np.float64]]  # Blobs, which are damage, and their weights.


class Detector(StoredNetwork):
    """`kernels/repair/dirt_network.hpp` is the same network."""

    purpose = "dirt"

    def __init__(self) -> None:
        super().__init__()
        self.quick_hidden, self.quick_output = nn.Linear(QUICK_FEATURES, 32), nn.Linear(32, 4)
        self.hidden, self.output = nn.Linear(FEATURES, 96), nn.Linear(96, 4)
        self.output.bias.data[1] = 1

    def layers(self) -> list[Layer]:
        return [Layer(Kind.DENSE, part) for part in (self.quick_hidden, self.quick_output, self.hidden, self.output)]

    def forward(self, features: Tensor, match_errors: Tensor) -> Tensor:
        """The log odds of the quick network and of the full one."""
        quick = self.quick_output(self.quick_hidden(features[:, :QUICK_FEATURES]).relu())[:, 0]
        full = self.output(self.hidden(features).relu())
        return torch.stack([quick, full[:, 0] + full[:, 1].abs() * torch.log(ERROR_FLOOR + match_errors)])

    def absorb(self, means: Tensor, deviations: Tensor) -> None:
        """Makes a network that was fitted to standardised features take them as they are."""
        for layer in (self.quick_hidden, self.hidden):
            layer.weight.data /= deviations[: layer.in_features]
            layer.bias.data -= layer.weight.data @ means[: layer.in_features]

    def release(self, means: Tensor, deviations: Tensor) -> None:
        """Undoes `absorb`."""
        self.absorb(-means / deviations, 1 / deviations)

    def add_log_odds(self, log_odds: float) -> None:
        for layer in (self.quick_output, self.output):
            layer.bias.data[0] += log_odds


def scene_of(maker: SceneMaker, step: int) -> Video:
    """With a step of 2, things move as they do between the fields of one parity, or in slowly cranked film."""
    return np.asarray(maker.video(step * (FRAMES - 1) + 1, HEIGHT, WIDTH)[0][::step].cpu().numpy())


def filmed(scene: Video, rng: np.random.Generator) -> tuple[Video, Video]:
    """A take of the scene with grain and flicker: without damage, and with it."""
    scene = np.flip(scene, [axis for axis in range(3) if rng.random() < 0.5])
    if rng.random() < 0.6:  # Prints and video have more contrast than the generated scenes.
        spread = scene.std() * rng.uniform(1, 3) + 5
        scene = 125 + 115 * np.tanh((scene - scene.mean()) / spread + rng.normal(-0.2, 0.4))
    video = film_damage.with_lookalikes(scene.astype(np.float32), rng)
    if rng.random() < 0.2:  # Shake and focus vary, so a fine line may be sharp in one frame alone.
        widths = 0.2 + rng.random((FRAMES, 1)) ** 2 * rng.uniform(0.5, 3.5, 2)
        video = np.concatenate([fields.blurred(torch.as_tensor(video[[i]]), *widths[i]) for i in range(FRAMES)])
    video *= 1 + rng.normal(0, 0.04 * (rng.random() < 0.15), (FRAMES, 1, 1)).astype(np.float32)
    width = rng.uniform(0.2, 0.9)
    grain = fields.grain(torch.as_tensor(video), width, width).numpy() * fields.log_uniform(rng, 0.5, 9)
    # A tape's noise lies over its damage, and a film's grain behind it.
    if rng.random() < 0.4:
        return video + grain, film_damage.damaged(video, rng) + grain
    return video + grain, film_damage.damaged(video + grain, rng)


def stakes_of(records: NDArray[Any], labels: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A verdict floods through the cells round its own. So one false alarm harms all the picture's blobs there, and
    one hit repairs all the damage, which leaves each of its blobs only a share of the stake."""
    frame, x, y = records["place"].T
    places = torch.as_tensor(np.stack([frame * 2 + labels, y // 8, x // 8])).long()
    cells = torch.zeros(2 * FRAMES, 2, HEIGHT // 8, WIDTH // 8)
    cells[places[0], 0, places[1], places[2]] = torch.as_tensor(records["energy"].copy())
    cells[:, 1] = cells[:, 0] > 0
    sums = functional.avg_pool2d(cells, 3, 1, 1, divisor_override=1)[places[0], :, places[1], places[2]]
    energies, counts = sums.double().numpy().T
    harm_weight = HARM_WEIGHT if labels.any() else CLEAN_HARM_WEIGHT
    # A flood seldom gets far along a hair, so a blob without inner pixels shares with none.
    shares = np.where(records["features"][:, INNER_PIXELS] > 0, counts**-SHARING_POWER, 1)
    return np.asarray(energies**ENERGY_POWER * np.where(labels, shares, harm_weight))


def examples_of(tap: ctypes.CDLL, scene: Video, rng: np.random.Generator) -> Examples:
    clean, dirty = (np.clip(video, 0, 255) for video in filmed(scene, rng))
    samples = np.ascontiguousarray(np.rint(dirty), np.uint8)
    room = np.zeros(samples.size // 64, BLOB_RECORD)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (samples, room)]
    sensitivity = ctypes.c_float(4 if rng.random() < 0.2 else 1)
    records = room[: tap.avdenoise_blobs(pointers[0], WIDTH, HEIGHT, FRAMES, sensitivity, pointers[1])].copy()
    frame, x, y = records["place"].T
    labels = (dirty - clean)[frame, y, x] / records["peak"] > 0.5
    return records, labels, stakes_of(records, labels)


def fit(examples: Examples, steps: int, stored: bytes | None) -> Detector:
    """Goes on from stored weights, if any. Prints the weighted loss and errors on the last tenth of the examples,
    which it does not learn from."""
    records, labels = examples[0], torch.as_tensor(examples[1]).float()
    features, errors = (torch.as_tensor(records[name].copy()) for name in ("features", "match_error"))
    means, deviations = features.mean(0), features.std(0)
    features = (features - means) / deviations
    weights = torch.as_tensor(examples[2]).float()
    count = len(labels) * 9 // 10
    detector = Detector()
    if stored:
        detector.load(stored)
        detector.release(means, deviations)
        detector.add_log_odds(-PRIOR_LOG_ODDS)
    optimizer = torch.optim.AdamW(detector.parameters(), weight_decay=0.05)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.003 if stored else 0.01, total_steps=steps)
    # Examples are drawn by their weights, so few steps go to grain.
    for batch in torch.multinomial(weights[:count], steps * 512, replacement=True).view(steps, -1):
        odds = detector(features[batch] + FEATURE_NOISE * torch.randn(len(batch), FEATURES), errors[batch])
        optimizer.zero_grad()
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(odds, labels[batch].expand(2, -1)))
        optimizer.step()
        rates.step()

    with torch.no_grad():
        odds, truth, weights = detector(features[count:], errors[count:])[1], labels[count:], weights[count:]
    loss = functional.binary_cross_entropy_with_logits(odds, truth, weights / weights.mean())
    missed, harmed = (
        float((weights * side * ((odds > 0) != truth)).sum() / (weights @ side)) for side in (truth, 1 - truth)
    )
    print(f"{len(labels)} blobs, {int(labels.sum())} of them damage. Loss {loss:.4f}")
    print(f"By weight, {missed:.1%} of the damage is missed, and {harmed:.1%} of the rest is taken for damage")
    detector.absorb(means, deviations)
    detector.add_log_odds(PRIOR_LOG_ODDS)
    return detector


def make_parser() -> argparse.ArgumentParser:
    parser = common.make_parser(__doc__)
    parser.set_defaults(stills=24)
    parser.add_argument("--scenes", type=int, default=360)
    parser.add_argument("--takes", type=int, default=8, help="of each scene, with different damage and look-alikes")
    parser.add_argument("--steps", type=int, default=48000)
    parser.add_argument("--output", type=Path, default=DETECTOR)
    return parser


def main() -> None:
    arguments = make_parser().parse_args()
    device, maker = common.prepare(arguments)
    with device:
        scenes = [scene_of(maker, 1 + (index % 3 == 0)) for index in range(arguments.scenes)]
    tap, rng = ctypes.CDLL(str(arguments.tap)), np.random.default_rng(arguments.seed)
    torch.manual_seed(arguments.seed)
    takes = [examples_of(tap, scene, rng) for scene in scenes for _ in range(arguments.takes)]
    records, labels, weights = (np.concatenate(part) for part in zip(*takes, strict=True))
    stored = None if arguments.afresh else DETECTOR.read_bytes()
    arguments.output.write_bytes(fit((records, labels, weights), arguments.steps, stored).export())


if __name__ == "__main__":
    main()
