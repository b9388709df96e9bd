"""Random numbers and random fields that several parts of the generator use. Videos are (frames, height, width)."""

import math
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

Planes = list[Tensor]  # Y, U and V of a video, in 8-bit levels.
Subsampling = tuple[int, int]  # How much smaller chroma is than luma, across and down, in powers of two.
Choice = TypeVar("Choice")


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def pick(rng: np.random.Generator, odds: dict[Choice, float]) -> Choice:
    """One of the keys. The odds must add up to 1."""
    return list(odds)[rng.choice(len(odds), p=list(odds.values()))]


def blurred(video: Tensor, across: float, down: float) -> Tensor:
    """A Gaussian blur with these deviations in pixels. It wraps round at the edges."""
    _, height, width = video.shape
    exponent = (torch.fft.rfftfreq(width) * across) ** 2 + (torch.fft.fftfreq(height)[:, None] * down) ** 2
    return torch.fft.irfft2(torch.fft.rfft2(video) * torch.exp(exponent * (-2 * math.pi**2)), (height, width))


def grain(like: Tensor, across: float, down: float) -> Tensor:
    """Blurred noise of unit variance."""
    noise = blurred(torch.randn_like(like), across, down)
    return noise / noise.std()


def lingering(noise: Tensor, correlation: float) -> Tensor:
    """Noise of the same variance that has this correlation from each frame to the next."""
    if correlation == 0:
        return noise
    times = torch.arange(float(len(noise)))
    factor = (correlation ** (times[:, None] - times).abs()).tril()
    factor[:, 1:] *= math.sqrt(1 - correlation**2)
    return (factor @ noise.flatten(1)).view_as(noise)


def rectangle(like: Tensor, rng: np.random.Generator) -> Tensor:
    """One frame that is 1 inside a rectangle of even corners, which may reach the edges, and 0 outside."""
    mask = torch.zeros_like(like[:1])
    spans = []
    for side in like.shape[1:]:
        length = rng.uniform(0.2, 1) * side
        start = np.clip(rng.uniform(-0.3 * side, 1.3 * side - length), 0, side - length)
        spans.append(slice(int(start) // 2 * 2, int(start + length) // 2 * 2))
    mask[0, spans[0], spans[1]] = 1
    return mask


def subsampling_of(planes: Planes) -> Subsampling:
    (_, height, width), (_, rows, columns) = planes[0].shape, planes[1].shape
    return (width // columns).bit_length() - 1, (height // rows).bit_length() - 1


def shrunk(video: Tensor, subsampling: Subsampling) -> Tensor:
    return functional.avg_pool2d(video, (1 << subsampling[1], 1 << subsampling[0]))


def for_planes(luma: Tensor, like: Planes) -> Planes:
    """Something of luma's size, at the size of each plane."""
    chroma = shrunk(luma, subsampling_of(like))
    return [luma, chroma, chroma]
