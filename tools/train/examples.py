"""The refiner's training examples: frames as the product's own kernels describe them, made while training runs."""

import ctypes
import os
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import refiner
from fields import Planes
from footage import Footage, make_footage
from groups import SAMPLES_PER_LEVEL
from scenes import SceneMaker

LENGTH = 14
FRAMES_TAKEN = 5
OCTET = 8  # The product keeps a plane for each run of this many channels.


class Setting(NamedTuple):
    """The product's options, in the order in which the tap takes them."""

    is_slow: bool = False
    temporal_radius: int = 4
    max_delay: int = 1000


SETTING_ODDS = {
    Setting(): 0.58,
    Setting(is_slow=True): 0.28,
    Setting(max_delay=0): 0.07,
    Setting(is_slow=True, max_delay=0): 0.01,
    Setting(max_delay=2): 0.01,
    Setting(temporal_radius=0): 0.02,
    Setting(temporal_radius=1): 0.015,
    Setting(temporal_radius=2): 0.015,
}

# Features, and the errors to be corrected, each (frames, rows, columns, channels). After the errors of a site comes 1
# if a fault there would catch the eye, and then for each luma pixel 1 if it lies on a stuck pixel's trail.
Examples = tuple[Tensor, Tensor]
ERROR_CHANNELS = refiner.SITE_VALUES + 1 + refiner.SITE_LUMA


def as_sites(planes: Planes) -> Tensor:
    squares = planes[0].unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).transpose(2, 3).flatten(3)
    return torch.cat([squares, planes[1][..., None], planes[2][..., None]], 3)


def has_intruder(features: Tensor) -> Tensor:
    """The sites where a neighbour shows something else altogether, such as a stuck pixel, if the frame has few."""
    differs = features[..., refiner.ALIGNED : refiner.TRUST].abs().amax(-1) > 6
    return differs & (differs.float().mean((1, 2), keepdim=True) < 0.1)


def has_bright_speck(features: Tensor) -> Tensor:
    """The luma pixels where a neighbour is far brighter, but for those among many others, as at an object's edge."""
    neighbors = features[..., refiner.ALIGNED : refiner.TRUST].unflatten(-1, (-1, refiner.SITE_VALUES))
    is_brighter = neighbors[..., : refiner.SITE_LUMA].amax(-2) > 6
    return is_brighter & (functional.avg_pool2d(is_brighter.float().mean(-1), 5, 1, 2) < 0.08)[..., None]


class FeatureTap:
    """Part of the library that the `avdenoise_tap` target builds. Each thread gets its own denoisers."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.avdenoise_open_features.restype = ctypes.c_void_p
        self.handles: dict[tuple[int, ...], ctypes.c_void_p] = {}

    def describe(self, footage: Footage, frames: list[int], setting: Setting) -> Examples:
        """Examples of these frames, but for any that are repeats. The work goes on the thread's current stream."""
        noisy, target = footage.noisy(), footage.target
        length, height, width = noisy[0].shape
        device = noisy[0].device
        key = (threading.get_ident(), width, height, *setting)
        if key not in self.handles:
            stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream if device.type == "cuda" else None)
            handle = self.library.avdenoise_open_features(*key[1:], noisy[0].is_cuda, stream)
            self.handles[key] = ctypes.c_void_p(handle)

        samples = (torch.cat([plane.flatten() for plane in noisy]) * SAMPLES_PER_LEVEL).int().short()
        filtered = torch.empty_like(samples)
        shape = (len(frames), refiner.FEATURES // OCTET, height // 2, width // 2, OCTET)
        features = torch.empty(shape, dtype=torch.half, device=device)
        wanted = (ctypes.c_void_p * length)()
        for place, frame in enumerate(frames):
            wanted[frame] = features.data_ptr() + place * features.stride(0) * features.element_size()
        pointers = (ctypes.c_void_p(tensor.data_ptr()) for tensor in (samples, filtered))
        self.library.avdenoise_features(self.handles[key], *pointers, length, wanted)
        features = features.permute(0, 2, 3, 1, 4).flatten(3)

        levels = ((filtered.int() & 0xFFFF) / SAMPLES_PER_LEVEL).split([plane.numel() for plane in target])
        errors = as_sites([aim - found.view(aim.shape) for aim, found in zip(target, levels, strict=True)]).half()
        # A stuck pixel may be a star, so it is left as NL4D has it. Putting it back would bring its site's noise too.
        has_stuck, errors = errors.isnan().any(), errors.nan_to_num()
        has_particle = functional.max_pool2d(footage.is_particle.float(), 2) > 0
        written = [place for place, frame in enumerate(frames) if wanted[frame] is None]
        if not written:
            return features[:0], errors.new_empty(0, *errors.shape[1:-1], ERROR_CHANNELS)
        if len(written) < len(frames):
            features = features[written]
        errors, has_particle = (
            torch.stack([part[frames[place]] for place in written]) for part in (errors, has_particle)
        )
        is_conspicuous = (has_particle | has_intruder(features))[..., None]
        return features, torch.cat([errors, is_conspicuous, has_bright_speck(features) & has_stuck], 3)


def use_own_stream() -> None:
    """Lets this thread's small kernels go ahead of the training's."""
    if torch.cuda.is_available():
        torch.cuda.set_stream(torch.cuda.Stream(priority=-1))


def finish_stream() -> None:
    if torch.cuda.is_available():
        torch.cuda.current_stream().synchronize()


class Pool:
    """The latest examples, on the device."""

    def __init__(self, capacity: int, side: int, device: torch.device) -> None:
        shape = (capacity, side // 2, side // 2)
        self.features = torch.zeros(*shape, refiner.FEATURES, dtype=torch.half, device=device)
        self.errors = torch.zeros(*shape, ERROR_CHANNELS, dtype=torch.half, device=device)
        self.side = side
        self.added = 0
        self.filled = torch.ones((), dtype=torch.long, device=device)
        self.finished: queue.SimpleQueue[Future[Examples]] = queue.SimpleQueue()

    def batch(self, size: int) -> Examples:
        """It can be captured in a CUDA graph."""
        chosen = torch.randint(1 << 30, (size,), device=self.filled.device) % self.filled
        return self.features[chosen], self.errors[chosen]

    def collect(self, waits: bool) -> None:
        """Takes in the examples that are ready, in order on the current stream."""
        while waits or not self.finished.empty():
            waits, examples = False, self.finished.get().result()
            count = len(examples[0])
            start = min(self.added % len(self.errors), len(self.errors) - count)
            for store, new in zip((self.features, self.errors), examples, strict=True):
                store[start : start + count] = new
                if new.is_cuda:
                    new.record_stream(torch.cuda.current_stream())
            self.added += count
            self.filled.fill_(min(self.added, len(self.errors)))

    @contextmanager
    def supplied(self, scenes: SceneMaker, tap: FeatureTap) -> Iterator[None]:
        """Within this, one thread draws clips, and others encode and describe them."""
        threads = min(os.cpu_count() or 1, 12)
        room, is_over = threading.Semaphore(threads + 2), threading.Event()

        def describe(footage: Footage, frames: list[int], setting: Setting) -> Examples:
            examples = tap.describe(footage, frames, setting)
            finish_stream()
            room.release()
            return examples

        def draw(workers: ThreadPoolExecutor) -> Examples:
            rng = scenes.rng
            with self.filled.device:
                while not is_over.is_set():
                    if not room.acquire(timeout=0.1):
                        continue
                    footage = make_footage(scenes, LENGTH, self.side, stuck_share=0.15)
                    length = len(footage.target[0])
                    # Most frames of real video are far from a cut.
                    odds = np.minimum(np.minimum(np.arange(length), np.arange(length)[::-1]), 4) + 2.0
                    frames = rng.choice(length, min(FRAMES_TAKEN, (length + 1) // 2), False, odds / odds.sum()).tolist()
                    setting = list(SETTING_ODDS)[rng.choice(len(SETTING_ODDS), p=list(SETTING_ODDS.values()))]
                    finish_stream()
                    task = workers.submit(describe, footage, frames, setting)
                    task.add_done_callback(self.finished.put)
            return self.features[:0], self.errors[:0]

        finish_stream()
        with ThreadPoolExecutor(threads + 1, initializer=use_own_stream) as workers:
            workers.submit(draw, workers).add_done_callback(self.finished.put)  # So that its failure is seen too.
            try:
                yield
            finally:
                is_over.set()
