"""The refiner's U-Net, as `unet.hpp` describes it, and the use of its output, as in `refiner_output.hpp`."""

import struct
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# The channels of `refiner_features.hpp`.
SITE_LUMA = 4
SITE_VALUES = 6
NEIGHBORS = 6
REMOVED = SITE_VALUES
ALIGNED = REMOVED + SITE_VALUES
TRUST = ALIGNED + 2 * NEIGHBORS * SITE_VALUES
NOISE = TRUST + NEIGHBORS + 3
FEATURES = NOISE + 3
SILENT_VARIANCE = 0.015
FURTHEST_LUMA = 3.5
FOREIGN_LUMA = 7
OUTPUTS = SITE_VALUES + 2 * (1 + 2 * NEIGHBORS)

# Each level's channels and residual pairs.
SIZES = {"small": ((32, 1), (64, 1), (96, 1), (128, 1)), "large": ((64, 1), (96, 2), (128, 2), (192, 2))}


class Pair(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.second.weight.data /= 4

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(functional.relu(self.first(x)))


class Descent(nn.Module):
    """Adds what the levels below find. Its layers are registered in the order in which they run."""

    def __init__(self, width: int, below: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        self.down = nn.Conv2d(width, below[0][0], 2, stride=2)
        self.level = level(below)
        self.up = nn.Conv2d(below[0][0], 4 * width, 1)

    def forward(self, x: Tensor) -> Tensor:
        squares = self.up(self.level(self.down(x))).permute(0, 2, 3, 1).unflatten(3, (2, 2, -1))
        return x + squares.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def level(levels: Sequence[tuple[int, int]]) -> nn.Sequential:
    (width, pairs), *below = levels
    layers: list[nn.Module] = [Pair(width) for _ in range(pairs)]
    if below:
        layers += [Descent(width, below), *(Pair(width) for _ in range(pairs))]
    return nn.Sequential(*layers)


class Refiner(nn.Module):
    def __init__(self, levels: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        counts = (FEATURES, OUTPUTS, len(levels), *(count for pair in levels for count in pair))
        self.header = b"AVDU" + struct.pack(f"<{len(counts)}I", *counts)
        self.stem = nn.Conv2d(FEATURES, levels[0][0], 3, padding=1)
        self.body = level(levels)
        self.head = nn.Conv2d(levels[0][0], OUTPUTS, 3, padding=1)
        # It starts by changing almost nothing.
        self.head.weight.data /= 50
        for part in self.head.parameters():
            part.data *= part.dim() > 1

    def forward(self, features: Tensor) -> Tensor:
        """From (batch, rows, columns, FEATURES) to what is added to each site's values, in levels."""
        with torch.autocast(features.device.type, torch.bfloat16, features.is_cuda, cache_enabled=False):
            inputs = features.permute(0, 3, 1, 2).to(torch.bfloat16 if features.is_cuda else torch.float32)
            outputs = self.head(self.body(self.stem(inputs)))
        return mixed(features.float(), outputs.permute(0, 2, 3, 1).float())

    def stored(self) -> list[Tensor]:
        """Views of the parameters in the file's order."""
        return [part.data.permute(0, 2, 3, 1) if part.dim() == 4 else part.data for part in self.parameters()]

    def export(self) -> bytes:
        values = torch.cat([part.flatten() for part in self.stored()])
        return self.header + values.cpu().numpy().astype("<f2").tobytes()

    def load(self, exported: bytes) -> None:
        if not exported.startswith(self.header):
            raise ValueError("the weights are those of a network of another shape")
        values = torch.as_tensor(np.frombuffer(exported, "<f2", offset=len(self.header)).astype(np.float32))
        parts = self.stored()
        for part, flat in zip(parts, values.split([part.numel() for part in parts]), strict=True):
            part.copy_(flat.view(part.shape))


def mixed(features: Tensor, outputs: Tensor) -> Tensor:
    pictures = features[..., REMOVED:TRUST].unflatten(-1, (-1, SITE_VALUES))
    parts = []
    for part, values in enumerate((slice(0, SITE_LUMA), slice(SITE_LUMA, SITE_VALUES))):
        shares = outputs[..., SITE_VALUES + part :: 2, None]
        counted, own = pictures[..., values], pictures[..., :1, values]
        if part == 0:
            furthest = (FOREIGN_LUMA - counted.abs()).clamp(0, FURTHEST_LUMA)
            counted = counted.clamp(own - furthest, own + furthest)
        sums = 0.5 * outputs[..., values] + 0.25 * (shares * counted).sum(-2)
        variance = torch.exp(4 * features[..., NOISE + part, None])
        energy = pictures[..., values].square().sum((-2, -1))[..., None]
        presence = (1 - SILENT_VARIANCE / variance).clamp(0) * energy / (energy + 0.02)
        parts.append(sums * (variance + 1).sqrt() * presence)
    return torch.cat(parts, -1)
