"""Noise as cameras, film and codecs leave it: coloured, tied to brightness, carried between frames, and uneven."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

SIGMA_RANGE = (0.5, 50)


def blurred(noise: Tensor, width_x: float, width_y: float) -> Tensor:
    """White noise after a Gaussian blur, with its variance kept."""
    distances = torch.arange(-5.0, 6)
    kernel = torch.exp(-((distances[:, None] / width_y) ** 2 + (distances / width_x) ** 2) / 2)
    padded = functional.pad(noise[:, None], (5, 5, 5, 5), "circular")
    return functional.conv2d(padded, (kernel / kernel.norm())[None, None])[:, 0]


def through_codec(plane: Tensor, step: float) -> Tensor:
    """Quantises the DCT of 8x8 blocks with a dead zone, which leaves some blocks flat and others ringing."""
    positions = torch.arange(8.0)
    dct = functional.normalize(torch.cos(math.pi / 8 * positions[:, None] * (positions + 0.5)))
    blocks = plane.unflatten(1, (-1, 8)).unflatten(3, (-1, 8))
    coefficients = torch.einsum("vy,tiyjx,ux->tivju", dct, blocks, dct)
    coded = coefficients.sign() * torch.floor(coefficients.abs() / step + 0.35) * step
    coded[:, :, 0, :, 0] = coefficients[:, :, 0, :, 0]
    return torch.einsum("vy,tivju,ux->tiyjx", dct, coded, dct).reshape(plane.shape)


def unit_noise(like: Tensor, rng: np.random.Generator, is_colored: bool) -> Tensor:
    noise = torch.randn_like(like)
    if not is_colored:
        return noise
    width = rng.uniform(0.3, 1.6)
    white_share = rng.uniform(0, 0.6) ** 2
    noise = blurred(noise, width * 1.2 ** rng.normal(), width) * math.sqrt(1 - white_share)
    noise += torch.randn_like(like) * math.sqrt(white_share)
    carry_over = rng.uniform(0, 0.6) * (rng.random() < 0.5)
    for frame in range(1, len(noise)):
        noise[frame] = carry_over * noise[frame - 1] + math.sqrt(1 - carry_over**2) * noise[frame]
    return noise


def degrade(clean: list[Tensor], rng: np.random.Generator) -> tuple[list[Tensor], list[Tensor]]:
    """The planes to aim for, and the same with noise, in 8-bit levels."""
    low, high = SIGMA_RANGE if rng.random() < 0.35 else (2, 24)
    luma_sigma = low * (high / low) ** rng.random()
    chroma_sigma = luma_sigma * (1 if rng.random() < 0.6 else rng.uniform(0.35, 1.2))
    is_colored = rng.random() < 0.55
    slope = rng.normal(-0.5, 1) * (rng.random() < 0.35)
    step = rng.uniform(0.5, 3) * (rng.random() < 0.2)
    unevenness = rng.uniform(0, 0.45) * (rng.random() < 0.2)
    levels = 1 if rng.random() < 0.75 else 4

    targets, noisy = [], []
    for index, plane in enumerate(clean):
        sigma = luma_sigma if index == 0 else chroma_sigma
        luma = clean[0] if index == 0 else functional.avg_pool2d(clean[0], 2)
        # Real pictures have fine detail that changes from frame to frame, and that is not to be removed.
        target = plane + blurred(torch.randn_like(plane), 0.5, 0.5) * min(1.8, 0.6 * sigma) * rng.random()
        gain = torch.exp((luma - 128) / 255 * slope)
        if unevenness:
            patches = torch.randn(len(plane), 1, plane.shape[1] // 8, plane.shape[2] // 8) * unevenness
            gain *= torch.exp(functional.interpolate(patches, plane.shape[1:])[:, 0])
        value = target + unit_noise(plane, rng, is_colored) * sigma * gain
        if step:
            value = through_codec(value, step * min(sigma, 10))
        targets.append(target)
        noisy.append((value * levels).round().clamp(0, 255 * levels) / levels)
    return targets, noisy
