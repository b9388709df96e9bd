#!/usr/bin/env python3
"""Trains the estimator for a given time, on examples that the CPU's cores make meanwhile."""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import queue
import threading
import time
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import common
import pictures
from blocks import BlockTap, Example, make_example, unpacked
from estimator import CELLS, FEATURES, FREQUENCIES, Estimate, Estimator, on_cells, weighted_mean
from fields import pick
from footage import USUAL_MIX, choose_subsampling, draw_scene, make_footage, mastered
from scenes import SceneMaker
from trainer import Trainer, train

LENGTH, FRAMES_TAKEN = 12, 7
LUMA_CELLS, CHROMA_CELLS = 32, 16  # The most on each side of a grid.
TAKES = 8  # Clips that are made of each scene.
SCENES_A_DRAWING = 12
# The product's temporal radius and its cap on the delay.
SETTING_ODDS = {(4, 1000): 0.87, (4, 0): 0.07, (0, 1000): 0.06}
# In a level's loss, variances under these shares of the whole error do not matter, nor those under the rounding of
# 8-bit video. A cell's may be far lower, as in the shadows of linear light.
NEGLIGIBLE_SHARE, NEGLIGIBLE_CELL_SHARE = 0.03, 0.002
# Too high a variance at some frequency costs more detail than too low a one leaves noise.
EXCESS_WEIGHT = 0.5
CHROMA_SHARE = 0.5


def supply(sender: Connection, seed: list[int], arguments: argparse.Namespace) -> None:
    """Sends examples for ever."""
    torch.set_num_threads(1)
    rng = np.random.default_rng(seed)
    torch.manual_seed(int(rng.integers(1 << 31)))
    tap, scenes = BlockTap(arguments.tap), SceneMaker(rng, [], arguments.photographs)
    while True:
        scenes.add_drawing(pictures.draw_labels(int(rng.integers(1 << 31))), arguments.stills)
        for _ in range(min(len(scenes.stills), SCENES_A_DRAWING)):
            height, width = (16 * rng.integers(*((2, 7) if rng.random() < 0.15 else (6, 17)), 2)).tolist()
            scene = mastered(draw_scene(scenes, LENGTH, height, width), rng, height, width)
            for _ in range(TAKES):
                across, down = choose_subsampling(rng)
                part = [plane[:, : 8 * CHROMA_CELLS << down, : 8 * CHROMA_CELLS << across] for plane in scene]
                footage = make_footage(part, rng, (across, down), USUAL_MIX)
                noisy = footage.noisy()
                setting = pick(rng, SETTING_ODDS)
                records = tap.records(noisy, *setting)
                first = int(rng.integers(max(len(records) - FRAMES_TAKEN, 0) + 1))
                sender.send([part.numpy() for part in make_example(footage, noisy, records, first, FRAMES_TAKEN)])


class Pool:
    """The latest examples, on the device, each padded with zeros to the largest shape."""

    def __init__(self, capacity: int, device: torch.device, receivers: list[Connection]) -> None:
        channels, start = FEATURES + 2 * FREQUENCIES + 5, (capacity, FRAMES_TAKEN)
        with device:
            self.store = Example(
                torch.zeros(*start, 1, LUMA_CELLS, LUMA_CELLS, channels, dtype=torch.half),
                torch.zeros(*start, 2, CHROMA_CELLS, CHROMA_CELLS, channels, dtype=torch.half),
                torch.zeros(*start, FRAMES_TAKEN),
                torch.zeros(*start, 3, 3 + FREQUENCIES),
            )
            self.filled = torch.ones((), dtype=torch.long)
        self.added = 0
        self.arrived: queue.Queue[list[NDArray[np.float32]]] = queue.Queue(256)
        threading.Thread(target=self.receive, args=(receivers,), daemon=True).start()

    def receive(self, receivers: list[Connection]) -> None:
        with contextlib.suppress(EOFError, OSError):  # The processes have been ended.
            while True:
                for receiver in wait(receivers):
                    self.arrived.put(cast("Connection", receiver).recv())

    def collect(self, least: int = 0) -> int:
        while self.added < least or not self.arrived.empty():
            for store, part in zip(self.store, self.arrived.get(timeout=120), strict=True):
                slot = store[self.added % len(store)].zero_()
                slot[tuple(slice(size) for size in part.shape)] = torch.as_tensor(part, device=slot.device)
            self.added += 1
            self.filled.fill_(min(self.added, len(self.store.truth)))
        return self.added

    def batch(self, size: int) -> Example:
        """It can be captured in a CUDA graph."""
        chosen = torch.randint(1 << 30, (size,), device=self.filled.device) % self.filled
        return Example(*(store[chosen] for store in self.store))


def distance(estimate: Tensor, truth: Tensor, negligible: Tensor | float) -> Tensor:
    """About the absolute log of the ratio, which makes the estimate a median where the truth is in doubt."""
    return ((estimate + negligible).log() - (truth + negligible).log()).square().add(0.05**2).sqrt() - 0.05


def losses(estimate: Estimate, planes: Tensor, truth: Tensor) -> Tensor:
    """Of the cells, the noise's level, the codec's, their sum, the spectrum and the correlation."""
    blocks, true_cells = unpacked(planes)
    (true_noise, true_codec, true_correlation), true_spectrum = truth[..., :3].unbind(-1), truth[..., 3:]
    # Rounding is judged against the picture's own energy, so that dim video counts like any other.
    rounding = (weighted_mean(blocks.log_energies.exp(), blocks.presence) / 4).clamp(1e-9, 0.05)
    negligible = rounding + NEGLIGIBLE_SHARE * (true_noise + true_codec)
    cells, codec = estimate.cells.clamp(-30, 15).exp(), estimate.log_codec.clamp(-30, 15).exp()
    noise = weighted_mean(cells, blocks.presence)
    for_cells = on_cells(rounding / 8 + NEGLIGIBLE_CELL_SHARE * true_noise + NEGLIGIBLE_SHARE * true_codec)
    spectrum = estimate.spectrum.softmax(-1) * FREQUENCIES
    true_spectrum = true_spectrum / (true_spectrum.mean(-1, keepdim=True) + 1e-12)
    is_excess = spectrum > true_spectrum
    terms = [
        weighted_mean(distance(cells, true_cells.exp(), for_cells), blocks.presence),
        distance(noise, true_noise, negligible) / 2,
        distance(codec, true_codec, negligible) / 2,
        distance(noise + codec, true_noise + true_codec, rounding),
        (distance(spectrum, true_spectrum, 0.004) * (1 + true_spectrum / 2 + EXCESS_WEIGHT * is_excess)).mean(-1),
        (estimate.correlation - true_correlation).abs(),
    ]
    # A short clip counts for more than its few frames.
    is_shown = blocks.presence.amax(CELLS)
    weights = is_shown * torch.rsqrt(is_shown.sum(1, keepdim=True).clamp(1))
    return (torch.stack(terms) * weights).sum((1, 2, 3)) / weights.sum().clamp(1)


def loss_of(network: Estimator, batch: Example) -> tuple[Tensor, Tensor]:
    luma, chroma = network(unpacked(batch.luma)[0], unpacked(batch.chroma)[0], batch.windows)
    of_luma = losses(luma, batch.luma, batch.truth[:, :, :1])
    return of_luma.sum() + CHROMA_SHARE * losses(chroma, batch.chroma, batch.truth[:, :, 1:]).sum(), of_luma


def main() -> None:
    started = time.monotonic()
    parser = common.make_parser(__doc__)
    parser.add_argument("--weights", type=Path, default=common.ESTIMATOR, help="the file to resume from")
    parser.add_argument("--output", type=Path, help="the file to write, if it is another")
    parser.add_argument("--seconds", type=float, default=300, help="until the end, start-up included")
    parser.add_argument("--rate", type=float, default=0.008, help="Muon's at its peak; it falls to zero")
    parser.add_argument("--batch", type=int, default=32, help="clips in a step")
    parser.add_argument("--pool", type=int, default=14000, help="clips to keep; each takes 4.3 MB")
    parser.add_argument("--reuse", type=float, default=40, help="steps wait, so that a clip is seen about so often")
    arguments = parser.parse_args()

    # The processes start before CUDA does, which a fork does not survive.
    context = multiprocessing.get_context("fork")
    pipes = [context.Pipe(duplex=False) for _ in range(max((os.cpu_count() or 1) - 1, 1))]
    for index, (_, sender) in enumerate(pipes):
        context.Process(target=supply, args=(sender, [arguments.seed, index], arguments), daemon=True).start()
    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)
    torch.backends.cuda.matmul.allow_tf32 = True
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    pool, network = Pool(arguments.pool, device, [receiver for receiver, _ in pipes]), Estimator()
    if not arguments.afresh:
        network.load(arguments.weights.read_bytes())
    network.to(device)
    pool.collect(arguments.pool // 30)
    matrices: list[Tensor] = [part for part in network.parameters() if part.dim() == 2]
    trainer = Trainer(network, lambda: loss_of(network, pool.batch(arguments.batch)), matrices, steps=2)
    seen = itertools.count(step=trainer.steps * arguments.batch)
    train(
        {arguments.output or arguments.weights: trainer},
        arguments.rate,
        started + arguments.seconds,
        lambda: pool.collect(int(next(seen) / arguments.reuse)),
    )


if __name__ == "__main__":
    main()
