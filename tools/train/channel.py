"""Tensors on their way from one process to another."""

import mmap
import multiprocessing
from collections.abc import Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor

ALIGNMENT = 16
Note = TypeVar("Note")


class Channel(Generic[Note]):
    """Carries tensors and a note between processes, in memory that they share. Make it before they fork."""

    def __init__(self, slots: int, size: int) -> None:
        """A message's tensors may have `size` bytes, and a page more for small ones and for alignment."""
        size = (size // mmap.PAGESIZE + 2) * mmap.PAGESIZE
        self.slots = torch.frombuffer(mmap.mmap(-1, slots * size), dtype=torch.uint8).view(slots, size)
        context = multiprocessing.get_context("fork")
        self.free, self.full = context.Queue(), context.Queue()
        for slot in range(slots):
            self.free.put(slot)

    def send(self, tensors: Sequence[Tensor], note: Note, timeout: float | None = None) -> None:
        """Raises `queue.Empty` if no slot comes free in time."""
        slot, end, layout = self.free.get(timeout=timeout), 0, []
        for tensor in tensors:
            span = slice(end, end + tensor.nbytes)
            self.slots[slot, span].view(tensor.dtype).view(tensor.shape).copy_(tensor)
            layout.append((span, tensor.dtype, tensor.shape))
            end = span.stop + -span.stop % ALIGNMENT
        self.full.put((slot, end, layout, note))

    def receive(self, device: torch.device, timeout: float | None = None) -> tuple[list[Tensor], Note]:
        """Raises `queue.Empty` if nothing comes in time."""
        slot, end, layout, note = self.full.get(timeout=timeout)
        data = self.slots[slot, :end].to(device, copy=True)
        self.free.put(slot)
        return [data[span].view(dtype).view(shape) for span, dtype, shape in layout], note
