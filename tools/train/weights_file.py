"""The file that holds a network's layers and weights. `src/library/chain/weights_file.hpp` describes it."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

VERSION = 1
START, DESCRIPTION = struct.Struct("<4sI16sI"), struct.Struct("<3I")


class Kind(IntEnum):
    DENSE = 0
    SQUARE = 1
    GATED_SQUARE = 2
    RESIDUAL = 3
    DOWN = 4
    UP = 5
    GATED_POINT = 6


class Layer(NamedTuple):
    kind: Kind
    module: nn.Linear | nn.Conv2d

    def description(self) -> bytes:
        sums, inputs = self.module.weight.shape[:2]
        sums_an_output = {Kind.UP: 4, Kind.GATED_SQUARE: 2, Kind.GATED_POINT: 2}.get(self.kind, 1)
        return DESCRIPTION.pack(self.kind, inputs, sums // sums_an_output)


def header(purpose: str, layers: Sequence[Layer]) -> bytes:
    start = START.pack(b"AVDW", VERSION, purpose.encode(), len(layers))
    return start + b"".join(layer.description() for layer in layers)


def split(exported: bytes) -> tuple[bytes, NDArray[np.float32]]:
    """The header, and all the values."""
    size = START.size + DESCRIPTION.size * START.unpack_from(exported)[-1]
    return exported[:size], np.frombuffer(exported, "<f2", offset=size).astype(np.float32)


def stored(layers: Sequence[Layer]) -> list[Tensor]:
    """Views of the parameters in the file's order."""
    parts = [part.data for layer in layers for part in layer.module.parameters()]
    return [part.permute(0, 2, 3, 1) if part.dim() == 4 else part for part in parts]


class StoredNetwork(nn.Module):
    """A network that the library embeds."""

    purpose: str

    def layers(self) -> list[Layer]:
        raise NotImplementedError

    def export(self) -> bytes:
        values = torch.cat([part.flatten() for part in stored(self.layers())])
        return header(self.purpose, self.layers()) + values.cpu().numpy().astype("<f2").tobytes()

    def load(self, exported: bytes) -> None:
        (start, values), parts = split(exported), stored(self.layers())
        if start != header(self.purpose, self.layers()):
            raise ValueError("the weights are those of a network of another shape")
        for part, flat in zip(parts, torch.as_tensor(values).split([part.numel() for part in parts]), strict=True):
            part.copy_(flat.view(part.shape))
