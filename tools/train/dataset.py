"""A seeded set of generated clips, with the product's groups."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from torch import Tensor

import noises
import pictures
from groups import Clip, Tap, padded
from scenes import SceneMaker

SIDE = 192
# Short clips stand for short scenes and stills, whose groups are mostly stand-ins.
LENGTHS = {1: 0.03, 2: 0.02, 3: 0.03, 5: 0.02, 12: 0.9}


def make_scenes(rng: np.random.Generator, still_count: int) -> SceneMaker:
    with multiprocessing.get_context("fork").Pool() as pool:
        drawings = pool.map(pictures.draw_labels, rng.integers(1 << 31, size=still_count).tolist(), 1)
    stills = [pictures.paint(drawing, rng) for drawing in drawings]
    return SceneMaker(rng, stills, [pictures.cloud(rng, 2.2, 2) for _ in range(still_count // 8 + 1)])


def make_clips(scenes: SceneMaker, tap: Tap, count: int) -> list[Clip]:
    """Clips of equal shapes. The CPU backend finds the groups on every core, while the next clips are generated."""

    def planes() -> tuple[list[Tensor], list[Tensor]]:
        frames = int(scenes.rng.choice(list(LENGTHS), p=list(LENGTHS.values())))
        return noises.degrade(scenes.video(frames, SIDE, SIDE), scenes.rng)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pending = [pool.submit(tap.clip, *planes()) for _ in range(count)]
    clips = [clip for future in pending if (clip := future.result())]
    del pending
    # A clip in which the product sees a cut has more groups than the rest, and is left out.
    usual = sorted(clips, key=lambda clip: len(clip.offsets))[len(clips) // 2]
    clips = [clip for clip in clips if len(clip.offsets) <= len(usual.offsets)]
    return [clip if len(clip.offsets) == len(usual.offsets) else padded(clip, usual) for clip in clips]
