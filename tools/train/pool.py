"""The refiners' latest examples, on the device, and the threads that add to them."""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import torch
from torch import Tensor

import refiner
from examples import ERROR_CHANNELS, Examples, FeatureTap
from footage import draw_scene
from refiner import SITE_LUMA, SITE_VALUES
from scenes import SceneMaker
from supply import LENGTH, PROCESSES, Supply

THREADS = (PROCESSES + 1) // 2
LESSON = 16  # Frames that the teacher takes at once.
PATIENCE = 0.2  # Seconds after which a waiting thread looks whether training is over.


def use_own_stream() -> None:
    """Lets this thread's small kernels go ahead of the training's."""
    if torch.cuda.is_available():
        torch.cuda.set_stream(torch.cuda.Stream(priority=-1))


def finish_stream() -> None:
    if torch.cuda.is_available():
        torch.cuda.current_stream().synchronize()


class Symmetries:
    """Mirrors examples, swaps their U and V, and negates those, at random. Each result is as likely a video."""

    COUNT = 32

    def __init__(self, channels: int, pictures: list[int], lumas: list[int], device: torch.device) -> None:
        """A site's values start at each channel in `pictures`, and its luma alone at each in `lumas`."""
        sources, signs = (
            torch.arange(channels).repeat(self.COUNT, 1),
            torch.ones(self.COUNT, channels, dtype=torch.int8),
        )
        choice = torch.arange(self.COUNT)[:, None]
        for first in pictures + lumas:
            sources[:, first : first + SITE_LUMA] = first + (torch.arange(SITE_LUMA) ^ choice % 4)
        for first in pictures:
            chroma = slice(first + SITE_LUMA, first + SITE_VALUES)
            sources[:, chroma] = chroma.start + (torch.arange(2) ^ choice // 4 % 2)
            signs[:, chroma] = 1 - 2 * (choice // torch.tensor([8, 16]) % 2)
        self.sources, self.signs = sources.to(device), signs.to(device)

    def apply(self, frames: Tensor, choices: Tensor) -> Tensor:
        for bit, axis in ((1, 2), (2, 1)):
            frames = torch.where(choices[:, None, None, None] & bit > 0, frames.flip(axis), frames)
        sources, signs = (table[choices][:, None, None] for table in (self.sources, self.signs))
        return frames.gather(3, sources.expand(frames.shape)) * signs


class Pool:
    def __init__(self, capacity: int, side: int, device: torch.device, teacher: Callable[[Tensor], Tensor]) -> None:
        shape = (len(refiner.SIZES), capacity, side // 2, side // 2)
        self.features = torch.zeros(*shape, refiner.FEATURES, dtype=torch.int8, device=device)
        self.errors = torch.zeros(*shape, ERROR_CHANNELS, dtype=torch.half, device=device)
        self.symmetries = (
            Symmetries(refiner.FEATURES, list(range(0, refiner.TRUST, SITE_VALUES)), [], device),
            Symmetries(ERROR_CHANNELS, [0, ERROR_CHANNELS - SITE_VALUES], [SITE_VALUES + 1], device),
        )
        self.varied = torch.compile(self.vary, dynamic=False, disable=device.type != "cuda")
        self.teacher = teacher
        with torch.no_grad():
            teacher(self.features[1, :LESSON])  # It compiles before any other thread uses the device.
        self.waiting: list[list[Tensor]] = []  # The features and the errors of each refiner in turn.
        self.added = 0
        self.filled = torch.ones((), dtype=torch.long, device=device)
        self.finished: queue.Queue[list[Examples]] = queue.Queue(4 * THREADS)
        self.threads: list[Future[None]] = []

    def vary(self, features: Tensor, errors: Tensor, choices: Tensor) -> Examples:
        return self.symmetries[0].apply(features, choices), self.symmetries[1].apply(errors, choices)

    def batch(self, place: int, size: int) -> Examples:
        """For the refiner at this place in `SIZES`. It can be captured in a CUDA graph."""
        frames, choices = torch.randint(1 << 30, (2, size), device=self.filled.device)
        frames = frames % self.filled
        return self.varied(self.features[place][frames], self.errors[place][frames], choices % Symmetries.COUNT)

    def collect(self, least: int = 0) -> int:
        """Takes in the examples that are ready, in order on the current stream, and waits until there were `least`."""
        ready = self.finished.qsize()  # More may come faster than the teacher takes them.
        while self.added < least or ready > 0:
            parts = [part for examples in self.finished.get(timeout=120) for part in examples]
            self.waiting.append(parts)
            ready -= 1
            if self.filled.is_cuda:
                for part in parts:
                    part.record_stream(torch.cuda.current_stream())
            if sum(len(parts[0]) for parts in self.waiting) >= LESSON:
                joined = [torch.cat(parts) for parts in zip(*self.waiting, strict=True)]
                self.waiting = [[part[LESSON:] for part in joined]]
                self.add([part[:LESSON] for part in joined])
        for thread in self.threads:
            if thread.done():
                thread.result()  # It raises what ended the thread.
        return self.added

    def add(self, parts: list[Tensor]) -> None:
        capacity = self.errors.shape[1]
        start = min(self.added % capacity, capacity - LESSON)
        features, errors = self.features[:, start : start + LESSON], self.errors[:, start : start + LESSON]
        for place in range(len(features)):
            features[place], errors[place] = parts[2 * place : 2 * place + 2]
        with torch.no_grad():  # Both refiners have the same noise model, and so the same units.
            errors[0, ..., -SITE_VALUES:] += self.teacher(features[1])
        self.added += LESSON
        self.filled.fill_(min(self.added, capacity))

    @contextmanager
    def supplied(self, supply: Supply, scenes: SceneMaker, tap: FeatureTap) -> Iterator[None]:
        """Within this, one thread draws scenes for the supply, and others describe the clips that come back."""
        is_over = threading.Event()

        def draw() -> None:
            with self.filled.device:
                scene = draw_scene(scenes, LENGTH, supply.side, supply.side)
            patiently(lambda: supply.scenes.send(scene, None, PATIENCE))

        def describe() -> None:
            if examples := tap.describe(supply.next_clip(self.filled.device, PATIENCE)):
                finish_stream()
                patiently(lambda: self.finished.put(examples, timeout=PATIENCE))

        def patiently(action: Callable[[], None], repeats: bool = False) -> None:
            while not is_over.is_set():
                with suppress(queue.Empty, queue.Full):
                    action()
                    if not repeats:
                        return

        finish_stream()
        with ThreadPoolExecutor(THREADS + 1, initializer=use_own_stream) as workers:
            self.threads = [workers.submit(patiently, action, True) for action in [draw] + [describe] * THREADS]
            try:
                yield
            finally:
                is_over.set()
