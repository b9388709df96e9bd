"""Clips that are made while training runs. The device draws the scenes, and the CPU's cores do the rest.

A network soon knows a clip that it has seen some tens of times, so the supply of new ones bounds what it can learn.
"""

import math
import multiprocessing
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import blocks
from channel import Channel
from fields import Planes, log_uniform, pick
from footage import LARGEST_MASTER, Footage, Mix, choose_subsampling, make_footage, mastered

LENGTH = 14
FRAMES_TAKEN = 6
TAKES = 4  # Clips that are made of each scene.
GIVEN_SIGMA_SHARE = 0.15
PROCESSES = max((os.cpu_count() or 1) - 3, 1)


class Setting(NamedTuple):
    """The product's options, in the order in which the tap takes them."""

    temporal_radius: int = 4
    max_delay: int = 1000


SETTING_ODDS = {
    Setting(): 0.88,
    Setting(max_delay=0): 0.05,
    Setting(max_delay=2): 0.01,
    Setting(max_delay=8): 0.01,
    Setting(temporal_radius=0): 0.02,
    Setting(temporal_radius=1): 0.015,
    Setting(temporal_radius=2): 0.015,
}


class Task(NamedTuple):
    """What to do with a clip. The pairs are for luma and for chroma."""

    frames: list[int]  # Those that become examples.
    setting: Setting
    sigmas: tuple[float, float]  # As a user gives them, or 0.
    overstatements: tuple[float, float]  # The same over the true ones.
    has_stuck_pixels: bool


class Clip(NamedTuple):
    """But for `noisy`, it has only the frames of its task."""

    task: Task
    noisy: Planes
    target: Planes
    has_particle: Tensor  # For each site.
    is_stuck: Tensor  # For each pixel of luma.


def choose_overstatements(rng: np.random.Generator) -> tuple[float, float]:
    if rng.random() > GIVEN_SIGMA_SHARE:
        return 0, 0
    ratio = log_uniform(rng, 0.8, 1.25) if rng.random() < 0.45 else log_uniform(rng, 0.15, 8)
    return [(ratio, ratio * log_uniform(rng, 0.7, 1.4)), (ratio, 0), (0, ratio)][rng.choice(3, p=[0.8, 0.1, 0.1])]


def make_clip(footage: Footage, noisy: Planes, rng: np.random.Generator) -> Clip:
    length = len(noisy[0])
    # Most frames of real video are far from a cut.
    odds = np.minimum(np.minimum(np.arange(length), np.arange(length)[::-1]), 4) + 2.0
    if footage.coding:  # A frame that was coded better than those round it is the likeliest to be harmed.
        errors = (noisy[0] - footage.target[0]).square().mean((1, 2)) + 0.1
        odds *= (errors.mean() / errors).clamp(1, 2).square().numpy()
    frames = rng.choice(length, min(FRAMES_TAKEN, length), False, odds / odds.sum()).tolist()
    ratios = choose_overstatements(rng)
    luma, chroma = (
        r and r * float((noisy[i] - footage.target[i]).square().mean().sqrt()) for i, r in enumerate(ratios)
    )
    return Clip(
        Task(frames, pick(rng, SETTING_ODDS), (luma, chroma), ratios, footage.stuck is not None),
        noisy,
        [plane[frames] for plane in footage.target],
        functional.max_pool2d(footage.is_particle[frames].float(), 2),
        torch.zeros_like(noisy[0][0]) if footage.stuck is None else (footage.stuck != 0).float(),
    )


class Supply:
    """Processes that turn the scenes that they are sent into examples. Make it before CUDA starts, since it forks."""

    def __init__(self, side: int, seed: int, tap: Path, mix: Mix, *, has_blocks: bool, has_frames: bool) -> None:
        """The blocks are for the estimator, and the frames for the refiners."""
        self.side, self.tap, self.mix, self.has_blocks, self.has_frames = side, tap, mix, has_blocks, has_frames
        self.scenes: Channel[None] = Channel(4, 4 * 3 * LENGTH * math.ceil(side * LARGEST_MASTER + 8) ** 2)
        self.clips: Channel[Task] = Channel(2 * PROCESSES, 4 * (3 * LENGTH + 4 * FRAMES_TAKEN + 1) * side**2)
        luma, chroma = blocks.most_cells(side)
        cells = luma**2 + 2 * chroma**2
        self.blocks: Channel[None] = Channel(2 * PROCESSES, 2 * blocks.FRAMES * (cells + 3) * blocks.CHANNELS)
        for index in range(PROCESSES):
            multiprocessing.get_context("fork").Process(target=self.work, args=([seed, index],), daemon=True).start()

    def work(self, seed: list[int]) -> None:
        torch.set_num_threads(1)
        rng = np.random.default_rng(seed)
        torch.default_generator.manual_seed(int(rng.integers(1 << 31)))
        tap = blocks.BlockTap(self.tap) if self.has_blocks else None
        while True:
            scene = mastered(self.scenes.receive(torch.device("cpu"))[0], rng, self.side, self.side)
            for _ in range(TAKES):
                footage = make_footage(scene, rng, choose_subsampling(rng), self.mix, stuck_share=0.15)
                noisy = footage.noisy()
                if self.has_frames:
                    clip = make_clip(footage, noisy, rng)
                    self.clips.send([*clip.noisy, *clip.target, clip.has_particle, clip.is_stuck], clip.task)
                if tap:
                    self.blocks.send(blocks.draw_example(tap, footage, noisy, rng), None)

    def next_clip(self, device: torch.device, timeout: float) -> Clip:
        tensors, task = self.clips.receive(device, timeout)
        return Clip(task, tensors[:3], tensors[3:6], *tensors[6:])
