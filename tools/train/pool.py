"""The latest examples, on the device, from which batches are drawn."""

import queue
from collections.abc import Callable

import torch
from torch import Tensor

import blocks
import refiner
from estimator import FREQUENCIES, Estimator
from estimator_loss import anchored
from examples import ERROR_CHANNELS, Examples
from refiner import SITE_LUMA, SITE_VALUES

LESSON = 16  # Frames that the teacher takes at once.


class Pool:
    """Other threads put tensors that are complete in `arrived`."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        self.capacity, self.added = capacity, 0
        self.filled = torch.ones((), dtype=torch.long, device=device)
        self.arrived: queue.Queue[list[Tensor]] = queue.Queue(32)

    def is_ready(self) -> bool:
        """Whether it holds enough for training to start."""
        return self.added >= self.capacity // 16

    def collect(self) -> None:
        """Takes in what has arrived, in order on the current stream."""
        for _ in range(self.arrived.qsize()):
            parts = self.arrived.get()
            if self.filled.is_cuda:
                for part in parts:
                    part.record_stream(torch.cuda.current_stream())
            self.added += self.add(parts)
            self.filled.fill_(max(min(self.added, self.capacity), 1))

    def add(self, parts: list[Tensor]) -> int:
        """Returns the number of new examples."""
        raise NotImplementedError

    def draw(self, count: int) -> Tensor:
        """Places of examples. It can be captured in a CUDA graph."""
        return torch.randint(1 << 30, (count,), device=self.filled.device) % self.filled


class BlockPool(Pool):
    """The estimator's examples, each padded with zeros to the largest shape."""

    def __init__(self, capacity: int, side: int, device: torch.device, anchor: Estimator | None) -> None:
        super().__init__(capacity, device)
        self.anchor = anchor
        start, (luma, chroma) = (capacity, blocks.FRAMES), blocks.most_cells(side)
        with device:
            self.store = blocks.Example(
                torch.zeros(*start, 1, luma, luma, blocks.CHANNELS, dtype=torch.half),
                torch.zeros(*start, 2, chroma, chroma, blocks.CHANNELS, dtype=torch.half),
                torch.zeros(*start, blocks.FRAMES),
                torch.zeros(*start, 3, 3 + FREQUENCIES),
            )

    def add(self, parts: list[Tensor]) -> int:
        clip = blocks.Example(*parts)
        for store, part in zip(self.store, anchored(self.anchor, clip) if self.anchor else clip, strict=True):
            store[self.added % self.capacity].zero_()[tuple(slice(size) for size in part.shape)] = part
        return 1

    def batch(self, size: int) -> blocks.Example:
        chosen = self.draw(size)
        return blocks.Example(*(store[chosen] for store in self.store))


class Symmetries:
    """Mirrors examples, swaps their U and V, and negates those, at random. Each result is as likely a video."""

    COUNT = 32

    def __init__(self, channels: int, lumas: list[int], chromas: list[int], device: torch.device) -> None:
        """A site's four values of luma start at each channel in `lumas`, and its U and V at each in `chromas`."""
        sources, signs = (
            torch.arange(channels).repeat(self.COUNT, 1),
            torch.ones(self.COUNT, channels, dtype=torch.int8),
        )
        choice = torch.arange(self.COUNT)[:, None]
        for first in lumas:
            sources[:, first : first + SITE_LUMA] = first + (torch.arange(SITE_LUMA) ^ choice % 4)
        for first in chromas:
            sources[:, first : first + 2] = first + (torch.arange(2) ^ choice // 4 % 2)
            signs[:, first : first + 2] = 1 - 2 * (choice // torch.tensor([8, 16]) % 2)
        self.sources, self.signs = sources.to(device), signs.to(device)

    def apply(self, frames: Tensor, choices: Tensor) -> Tensor:
        for bit, axis in ((1, 2), (2, 1)):
            frames = torch.where(choices[:, None, None, None] & bit > 0, frames.flip(axis), frames)
        sources, signs = (table[choices][:, None, None] for table in (self.sources, self.signs))
        return frames.gather(3, sources.expand(frames.shape)) * signs


class FramePool(Pool):
    """The refiners' examples. They arrive as the features and the errors of each refiner in turn."""

    def __init__(
        self, capacity: int, side: int, device: torch.device, teacher: Callable[[Tensor], Tensor] | None
    ) -> None:
        super().__init__(capacity // LESSON * LESSON, device)
        shape = (len(refiner.SIZES), self.capacity, side // 2, side // 2)
        self.features = torch.zeros(*shape, refiner.FEATURES, dtype=torch.int8, device=device)
        self.errors = torch.zeros(*shape, ERROR_CHANNELS, dtype=torch.half, device=device)
        pictures, taught = list(range(0, refiner.TRUST, SITE_VALUES)), ERROR_CHANNELS - SITE_VALUES
        self.symmetries = (
            Symmetries(refiner.FEATURES, pictures, [first + SITE_LUMA for first in pictures] + [refiner.PULL], device),
            Symmetries(ERROR_CHANNELS, [0, SITE_VALUES + 1, taught], [SITE_LUMA, taught + SITE_LUMA], device),
        )
        self.varied = torch.compile(self.vary, dynamic=False, disable=device.type != "cuda")
        self.teacher = teacher
        self.teach(self.features[:, :LESSON], self.errors[:, :LESSON])  # It compiles before other threads start.
        self.waiting: list[list[Tensor]] = []

    def add(self, parts: list[Tensor]) -> int:
        self.waiting.append(parts)
        if sum(len(parts[0]) for parts in self.waiting) < LESSON:
            return 0
        joined = [torch.cat(parts) for parts in zip(*self.waiting, strict=True)]
        self.waiting = [[part[LESSON:] for part in joined]]
        start = self.added % self.capacity
        features, errors = self.features[:, start : start + LESSON], self.errors[:, start : start + LESSON]
        for place in range(len(features)):
            features[place], errors[place] = (part[:LESSON] for part in joined[2 * place : 2 * place + 2])
        self.teach(features, errors)
        return LESSON

    def teach(self, features: Tensor, errors: Tensor) -> None:
        if self.teacher is not None:
            with torch.no_grad():  # Both refiners have the same noise model, and so the same units.
                errors[0, ..., -SITE_VALUES:] += self.teacher(features[1])

    def vary(self, features: Tensor, errors: Tensor, choices: Tensor) -> Examples:
        return self.symmetries[0].apply(features, choices), self.symmetries[1].apply(errors, choices)

    def batch(self, place: int, size: int) -> Examples:
        """For the refiner at this place in `SIZES`."""
        frames, choices = self.draw(size), torch.randint(Symmetries.COUNT, (size,), device=self.filled.device)
        return self.varied(self.features[place][frames], self.errors[place][frames], choices)
