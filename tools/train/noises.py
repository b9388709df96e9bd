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


def through_codec(plane: Tensor, step: float, side: int = 8, keeps_means: bool = True) -> Tensor:
    """Quantises the DCT of blocks with a dead zone, which leaves some blocks flat and others ringing."""
    positions = torch.arange(float(side))
    dct = functional.normalize(torch.cos(math.pi / side * positions[:, None] * (positions + 0.5)))
    blocks = plane.unflatten(1, (-1, side)).unflatten(3, (-1, side))
    coefficients = torch.einsum("vy,tiyjx,ux->tivju", dct, blocks, dct)
    coded = coefficients.sign() * torch.floor(coefficients.abs() / step + 0.35) * step
    if keeps_means:
        coded[:, :, 0, :, 0] = coefficients[:, :, 0, :, 0]
    return torch.einsum("vy,tivju,ux->tiyjx", dct, coded, dct).reshape(plane.shape)


def block_gains(like: Tensor, spread: float, side: int) -> Tensor:
    """A log-normal factor for each block of each frame."""
    logs = torch.randn(len(like), 1, math.ceil(like.shape[1] / side), math.ceil(like.shape[2] / side)) * spread
    return torch.exp(functional.interpolate(logs, scale_factor=side)[:, 0, : like.shape[1], : like.shape[2]])


def blotches(noise: Tensor, rng: np.random.Generator) -> Tensor:
    """What a starved encoder leaves of unit noise: a few coarse waves a block, held from frame to frame."""
    side, step = int(rng.choice([4, 8])), rng.uniform(2, 6)
    noise = noise * block_gains(noise, rng.uniform(0.1, 0.45), int(rng.choice([8, 16])))
    coded = through_codec(noise, step, side, keeps_means=False)
    held = (torch.log(block_gains(noise, 1, 8)) < rng.uniform(-1, 0.8)) * rng.uniform(0.6, 1)
    for frame in range(1, len(coded)):
        coded[frame] += held[frame] * (coded[frame - 1] - coded[frame] * 0.7)
    # Deblocking and motion compensation soften it, and the picture may have been cropped.
    softness = rng.uniform(0.25, 0.7)
    coded = blurred(coded, softness, softness).roll((rng.integers(2, size=2) * rng.integers(8)).tolist(), (1, 2))
    return coded / coded.std().clamp(0.05)


def unit_noise(like: Tensor, rng: np.random.Generator, is_colored: bool) -> Tensor:
    noise = torch.randn_like(like)
    if not is_colored:
        return noise
    width = rng.uniform(0.3, 1.6)
    white_share = rng.uniform(0, 0.6) ** 2
    noise = blurred(noise, width * 1.2 ** rng.normal(), width) * math.sqrt(1 - white_share)
    noise += torch.randn_like(like) * math.sqrt(white_share)
    temporal_correlation = rng.uniform(0, 0.6) * (rng.random() < 0.5)
    for frame in range(1, len(noise)):
        noise[frame] = temporal_correlation * noise[frame - 1] + math.sqrt(1 - temporal_correlation**2) * noise[frame]
    return noise


def degrade(clean: list[Tensor], rng: np.random.Generator) -> tuple[list[Tensor], list[Tensor]]:
    """The planes to aim for, and the same with noise, in 8-bit levels."""
    low, high = SIGMA_RANGE if rng.random() < 0.35 else (2, 24)
    luma_sigma = low * (high / low) ** rng.random()
    chroma_sigma = luma_sigma * (1 if rng.random() < 0.6 else rng.uniform(0.35, 1.2))
    is_colored = rng.random() < 0.5
    is_blotchy = rng.random() < 0.25
    if is_blotchy:
        luma_sigma = 1.2 * 6 ** rng.random()
        chroma_sigma = luma_sigma * rng.uniform(0.5, 1.4)
    slope = rng.normal(-0.5, 1) * (rng.random() < 0.35)
    step = rng.uniform(0.5, 3) * (rng.random() < 0.2 and not is_blotchy)
    unevenness = rng.uniform(0, 0.45) * (rng.random() < 0.2)
    levels = 1 if rng.random() < 0.75 else 4

    targets, noisy = [], []
    for index, plane in enumerate(clean):
        sigma = luma_sigma if index == 0 else chroma_sigma
        luma = clean[0] if index == 0 else functional.avg_pool2d(clean[0], 2)
        # Real pictures have fine detail that changes from frame to frame, and that is not to be removed.
        fine_detail = 0 if is_blotchy else min(1.8, 0.6 * sigma) * rng.random()
        target = plane + blurred(torch.randn_like(plane), 0.5, 0.5) * fine_detail
        gain = torch.exp((luma - 128) / 255 * slope) * block_gains(plane, unevenness, 8)
        noise = unit_noise(plane, rng, is_colored or is_blotchy)
        value = target + (blotches(noise, rng) if is_blotchy else noise) * sigma * gain
        if step:
            value = through_codec(value, step * min(sigma, 10))
        targets.append(target)
        noisy.append((value * levels).round().clamp(0, 255 * levels) / levels)
    return targets, noisy
